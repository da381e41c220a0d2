"""The trials that are still missing, handed out as jobs."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import islice

from teachsim.sweeps.cells import Cell
from teachsim.sweeps.jobs import Job
from teachsim.sweeps.pools import Finished
from teachsim.sweeps.store import Store

_PAGE = 2048
_JOB_SECONDS = 0.1
"""Quick trials travel in groups that take about this long, which hides the cost of sending a job."""
_MAX_JOB_SEEDS = 256


def count_outcomes(store: Store, cell_id: int, seeds: Sequence[int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for page in _pages(seeds):
        counts.update(store.outcomes(cell_id, page).values())
    return counts


def _pages(seeds: Sequence[int]) -> Iterator[Sequence[int]]:
    return (seeds[start : start + _PAGE] for start in range(0, len(seeds), _PAGE))


class _CellBacklog:
    def __init__(self, store: Store, cell_id: int, cell: Cell, seeds: Sequence[int], retry_failed: bool) -> None:
        self.cell_id, self.cell = cell_id, cell
        stored = count_outcomes(store, cell_id, seeds)
        self.unfinished = len(seeds) - stored.total() + (stored["error"] if retry_failed else 0)
        self.seeds = self._missing(store, seeds, (None, "error") if retry_failed else (None,))
        self.timed, self.seconds = 0, 0.0

    def _missing(self, store: Store, seeds: Sequence[int], to_run: tuple[str | None, ...]) -> Iterator[int]:
        """Yield the seeds to run.

        Looking them up a page at a time saves memory, and skips much of another sweep's work.
        """
        for page in _pages(seeds):
            stored = store.outcomes(self.cell_id, page)
            yield from (seed for seed in page if stored.get(seed) in to_run)

    def job_size(self) -> int:
        """Choose the size of the next job: at most twice the trials timed so far, which may have been quick ones."""
        affordable = int(_JOB_SECONDS * self.timed / self.seconds) if self.seconds else 1
        return max(1, min(affordable, 2 * self.timed, _MAX_JOB_SEEDS))


class Backlog:
    """The trials left to run. Cells take turns, so an interrupted sweep has some of each, and each is timed early."""

    def __init__(
        self, store: Store, work: dict[int, tuple[Cell, Sequence[int]]], retry_failed: bool, time_limit: float | None
    ) -> None:
        self._cells = {i: _CellBacklog(store, i, cell, seeds, retry_failed) for i, (cell, seeds) in work.items()}
        self._turns = deque(cell for cell in self._cells.values() if cell.unfinished)
        self._time_limit = time_limit
        self.size = sum(cell.unfinished for cell in self._turns)

    def next_job(self) -> Job | None:
        while self._turns:
            turn = self._turns.popleft()
            if seeds := tuple(islice(turn.seeds, turn.job_size())):
                self._turns.append(turn)
                return Job(turn.cell_id, turn.cell, seeds, self._time_limit)
        return None

    def note(self, finished: Finished) -> None:
        cell = self._cells[finished.job.cell_id]
        cell.unfinished -= len(finished.job.seeds)
        cell.timed += len(finished.job.seeds)
        cell.seconds += finished.seconds

    def seconds_of_work(self) -> float | None:
        """Estimate the work left from each cell's pace. A cell that has not been timed gets the mean of the others."""
        paces = {i: cell.seconds / cell.timed for i, cell in self._cells.items() if cell.timed}
        if not paces:
            return None
        usual = sum(paces.values()) / len(paces)
        return sum(cell.unfinished * paces.get(i, usual) for i, cell in self._cells.items())
