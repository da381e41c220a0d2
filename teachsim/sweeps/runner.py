"""Running cells until the store holds every trial of theirs."""

import os
import queue
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.core.numbers import as_count
from teachsim.core.progress import Progress
from teachsim.sweeps.backlog import Backlog, count_outcomes
from teachsim.sweeps.cells import Cell, registered_methods
from teachsim.sweeps.cluster import ClusterPool
from teachsim.sweeps.jobs import Context
from teachsim.sweeps.pools import Finished, LocalPool, Pool, available_cores
from teachsim.sweeps.recording import SAVE_SECONDS, Recorder
from teachsim.sweeps.store import Store
from teachsim.sweeps.versions import other_code_warning

Work = Sequence[tuple[Cell, Sequence[int]]]
"""Cells, each with its seeds in increasing order."""


@dataclass(frozen=True)
class Execution:
    """How to run. None of this changes the result of a trial that finishes."""

    jobs: int | None = None
    scheduler: Any = None
    time_limit: float | None = None
    retry_failed: bool = False
    progress: bool = True

    def __post_init__(self) -> None:
        if self.jobs is not None and as_count(self.jobs, "jobs") == 0:
            raise InputError("jobs must be at least 1")
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("give jobs or a scheduler, not both: a cluster runs one trial for each of its threads")


@dataclass(frozen=True)
class SweepSummary:
    """What ``sweep`` returns.

    Attributes:
        ran: The number of trials that this call ran.
        outcomes: The number of trials of the grid with each outcome, including those that were stored before.
        superseded: The number of stored trials that were run with other settings or code. ``load`` leaves them out.
        failures: For each cell with failed trials, what went wrong in the first.
    """

    ran: int
    outcomes: dict[str, int]
    superseded: int
    failures: list[str]


def run_cells(
    out: str | os.PathLike[str], work: Work, execution: Execution, study: Mapping[str, Any], command: str | None = None
) -> SweepSummary:
    """Run the missing trials of these cells.

    ``study`` and ``command`` are stored, so a report can say how to repeat them.
    """
    methods = registered_methods()  # only here, since loading a cell's pieces may have registered some
    ordered = _merged([(replace(cell, watchers=cell.watchers + methods), seeds) for cell, seeds in work])
    cells = [cell for cell, _ in ordered]
    context = Context.of(cells)
    with closing(_open_pool(context, execution)) as pool, Store(out, write=True) as store:
        ids = store.begin_sweep(study, command, [(cell.key, cell.slot, cell.describe()) for cell in cells])
        _warn_of_stored_trials(store, ids)
        by_id = dict(zip(ids, ordered, strict=True))
        backlog = Backlog(store, by_id, execution.retry_failed, execution.time_limit)
        recorder = Recorder(store, cells)
        try:
            with Progress(backlog.size, "trials", execution.progress) as progress:
                ran = _drain(backlog, pool, recorder, progress)
        finally:
            recorder.save()
        for name in recorder.changed_files():
            _warn(
                f"{name} changed while the sweep ran, so the next sweep will repeat its trials; "
                "if they write that file, name its folder in the option instead"
            )
        outcomes = sum((count_outcomes(store, i, seeds) for i, (_, seeds) in by_id.items()), Counter[str]())
        failures = [
            f"{cell.task.given}, {cell.learner.given}, {cell.teacher.given}, seed {failed['seed']}: {failed['message']}"
            for i, (cell, seeds) in by_id.items()
            if (failed := store.first_failure(i, seeds))
        ]
        return SweepSummary(ran, dict(outcomes), store.count_superseded(), failures)


def _warn_of_stored_trials(store: Store, cells: list[int]) -> None:
    if warning := other_code_warning(store.count_by_versions(cells)):
        _warn(warning)
    for name in sorted(store.newly_tracked):
        _warn(f"the store does not say which version of {name} its trials read; they count as those of the present one")


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _merged(work: Work) -> Work:
    """Merge cells that are given twice. Each keeps its first spelling, and gets the seeds of both."""
    merged: dict[str, tuple[Cell, Sequence[int]]] = {}
    for cell, seeds in work:
        first, earlier = merged.setdefault(cell.key, (cell, seeds))
        if earlier is not seeds and earlier != seeds:
            merged[cell.key] = first, sorted({*earlier, *seeds})
    return list(merged.values())


def _open_pool(context: Context, execution: Execution) -> Pool:
    if execution.scheduler is None:
        return LocalPool(context, int(execution.jobs or available_cores()))
    pool = ClusterPool(context, execution.scheduler)
    if pool.workers() == 0:
        print("The cluster has no workers yet; waiting for one.", file=sys.stderr)
    return pool


def _drain(backlog: Backlog, pool: Pool, recorder: Recorder, progress: Progress) -> int:
    ran = in_flight = 0
    estimated_at = time.monotonic()
    while True:
        workers = max(1, pool.workers())
        while in_flight < 2 * workers and (job := backlog.next_job()) is not None:
            pool.submit(job)
            in_flight += 1
        if in_flight == 0:
            return ran
        if time.monotonic() - estimated_at > 1 and (seconds := backlog.seconds_of_work()) is not None:
            progress.expect(seconds / workers)
            estimated_at = time.monotonic()
        progress.refresh()
        recorder.save_if_due()
        try:
            event = pool.events.get(timeout=SAVE_SECONDS)
        except queue.Empty:
            continue
        if isinstance(event, BaseException):
            raise event
        if isinstance(event, Finished):
            backlog.note(event)
            in_flight -= 1
        else:
            recorder.add(*event)
            ran += 1
            progress.advance()
