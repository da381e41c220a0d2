"""The verdicts and error masses of one cell's trials at their checkpoints."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import pandas as pd

T = TypeVar("T")
NEARLY_EXACT = Fraction(1, 10_000)
_STOPPED = ("stopped at the time limit", "interrupted")


class State(NamedTuple):
    verdict: str
    mass: Fraction | None

    @property
    def nearly_exact(self) -> bool:
        """At least 99.99% accurate, and proved wrong."""
        return self.verdict == "refuted" and self.mass is not None and self.mass <= NEARLY_EXACT


Track = dict[int, State]
"""A trial's state at each of its checkpoints, in order. The last is that in which it ended."""


class CutTrack(NamedTuple):
    """The checkpoints of a trial that was cut short. It is censored after ``until`` samples."""

    track: Track
    until: int


Weighted = list[tuple[State, Fraction]]
"""The states of a cell's trials at one count, each with the share of the cell that it stands for."""


def tracks(trials: pd.DataFrame) -> list[Track]:
    """Return the track of each trial that has checkpoints, and neither failed nor was cut short."""
    trials = with_checkpoints(trials)
    finished = trials[~_are_cut_short(trials)]
    found = [_track(points) for points in finished["checkpoints"]]
    for track, total in zip(found, finished["total_samples"], strict=True):
        track.setdefault(int(total), State("refuted", None))  # an unrealizable trial ends with no hypothesis
    return found


def cut_tracks(trials: pd.DataFrame) -> list[CutTrack]:
    """Return the track of each trial that has checkpoints, and was cut short by a time limit or Ctrl-C."""
    trials = with_checkpoints(trials)
    cut = trials[_are_cut_short(trials)]
    pairs = zip(map(_track, cut["checkpoints"]), cut["samples"], strict=True)
    return [CutTrack(track, max([int(samples), *track])) for track, samples in pairs]


def with_checkpoints(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep the trials that have checkpoints, and either finished or were cut short."""
    is_usable = ~frame["outcome"].isin(["error", "interrupted"]) | _are_cut_short(frame)
    return frame[frame["checkpoints"].notna() & is_usable]


def _are_cut_short(trials: pd.DataFrame) -> pd.Series:
    before_exact = (trials["outcome"].eq("interrupted") | trials["failure"].eq("timeout")) & trials["samples"].notna()
    return before_exact | are_cut_short_after_exact(trials)


def are_cut_short_after_exact(trials: pd.DataFrame) -> pd.Series:
    """Find the trials that were cut short after they were exact, which only their message reveals.

    Their count is known, but not whether they would have stayed exact.
    """
    was_stopped = trials["message"].map(lambda message: str(message).startswith(_STOPPED)).astype(bool)
    return trials["outcome"].eq("exact") & trials["stop"].eq("budget") & was_stopped


def states_at(cell: list[Track], counts: Iterable[int]) -> Iterator[tuple[int, list[State]]]:
    """Every trial's state, at those counts where all are known. A trial that has ended keeps its last state."""
    return ((samples, [state for state, _ in states]) for samples, states in weighted_states(cell, [], counts))


def weighted_states(cell: list[Track], cut: list[CutTrack], counts: Iterable[int]) -> Iterator[tuple[int, Weighted]]:
    """Yield the trials' states at each count where all are known, leaving out the trials cut short before it.

    Other counts are skipped. A count at which one trial ended is usually not a checkpoint of the others, and the few
    trials with a state there would be a biased sample.
    """
    recorded = defaultdict(list)
    for track in (*cell, *(trial.track for trial in cut)):
        for samples, state in track.items():
            recorded[samples].append(state)
    ends = _ends(cell, cut)
    for samples in sorted(set(counts)) if ends else ():
        ended = bisect_left(ends, samples, key=lambda end: end.samples)
        # Once the last trial that was running is cut short, nothing stands for it.
        if len(recorded[samples]) + ended == len(ends) and (recorded[samples] or ends[-1].state is not None):
            running = [(state, ends[ended].weight) for state in recorded[samples]]
            yield samples, [*running, *((end.state, end.weight) for end in ends[:ended] if end.state is not None)]


class _End(NamedTuple):
    samples: int
    state: State | None
    """None for a trial that was cut short."""
    weight: Fraction


def _ends(cell: list[Track], cut: list[CutTrack]) -> list[_End]:
    """List how the trials ended, by count.

    One that is cut short hands its weight to the later ones, as in Kaplan-Meier.
    """
    last: list[tuple[int, State | None]] = [next(reversed(track.items())) for track in cell]
    last += [(trial.until, None) for trial in cut]
    ends, weight = [], Fraction(1, len(last) or 1)
    for samples, state in sorted(last, key=lambda end: end[0]):
        ends.append(_End(samples, state, weight))
        if state is None and (running := len(last) - len(ends)):
            weight += weight / running
    return ends


def share_of(verdict: str, states: Weighted) -> float:
    return float(sum(weight for state, weight in states if state.verdict == verdict))


def median_states(cell: list[Track], cut: list[CutTrack]) -> Track:
    """The state of the trial with the median error mass, the lower one of two, at the counts where that is known.

    Once half of the trials have ended exact the median is exact, whatever the others hold and however long they take.
    """
    medians = {}
    counts = (samples for track in (*cell, *(trial.track for trial in cut)) for samples in track)
    for samples, states in weighted_states(cell, cut, counts):
        middle = _at_half(sorted(states, key=lambda pair: (pair[0].verdict != "exact", pair[0].mass or 0)))
        # An exact trial's mass is always known, so a median of only the known masses would be too low.
        is_known = middle and (middle.verdict == "exact" or all(state.mass is not None for state, _ in states))
        medians[samples] = middle if middle and is_known else State("undecided", None)
    exact_ends = [(end.samples, end.weight) for end in _ends(cell, cut) if end.state and end.state.verdict == "exact"]
    if (half_exact := _at_half(exact_ends)) is not None:
        medians[half_exact] = State("exact", Fraction(0))
    return dict(sorted(medians.items()))


def _at_half(weighted: Sequence[tuple[T, Fraction]]) -> T | None:
    """Return the first item at which the running sum of the weights reaches one half."""
    totals = accumulate(weight for _, weight in weighted)
    return next((item for (item, _), total in zip(weighted, totals, strict=True) if 2 * total >= 1), None)


def _track(points: list[dict[str, Any]]) -> Track:
    return {point["samples"]: State(point["verdict"], _mass(point["error_mass"])) for point in points}


def _mass(text: str | None) -> Fraction | None:
    return None if text is None else Fraction(text)
