"""What the trials of one cell held after fixed numbers of samples."""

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
    """Of the trials that have checkpoints, and neither failed nor were cut short."""
    trials = with_checkpoints(trials)
    finished = trials[~_are_cut_short(trials)]
    found = [_track(points) for points in finished["checkpoints"]]
    for track, total in zip(found, finished["total_samples"], strict=True):
        track.setdefault(int(total), State("refuted", None))  # an unrealizable trial ends with no hypothesis
    return found


def cut_tracks(trials: pd.DataFrame) -> list[CutTrack]:
    """Of the trials that have checkpoints, and were cut short."""
    trials = with_checkpoints(trials)
    cut = trials[_are_cut_short(trials)]
    pairs = zip(map(_track, cut["checkpoints"]), cut["samples"], strict=True)
    return [CutTrack(track, max([int(samples), *track])) for track, samples in pairs]


def with_checkpoints(frame: pd.DataFrame) -> pd.DataFrame:
    """The trials that give a track of either kind."""
    is_usable = ~frame["outcome"].isin(["error", "interrupted"]) | _are_cut_short(frame)
    return frame[frame["checkpoints"].notna() & is_usable]


def _are_cut_short(trials: pd.DataFrame) -> pd.Series:
    before_exact = (trials["outcome"].eq("interrupted") | trials["failure"].eq("timeout")) & trials["samples"].notna()
    return before_exact | are_cut_short_after_exact(trials)


def are_cut_short_after_exact(trials: pd.DataFrame) -> pd.Series:
    """Such a trial's count is known, but not whether it would have stayed exact. Only its message tells."""
    was_stopped = trials["message"].map(lambda message: str(message).startswith(_STOPPED)).astype(bool)
    return trials["outcome"].eq("exact") & trials["stop"].eq("budget") & was_stopped


def states_at(cell: list[Track], counts: Iterable[int]) -> Iterator[tuple[int, list[State]]]:
    """Every trial's state, at those counts where all are known. A trial that has ended keeps its last state."""
    return ((samples, [state for state, _ in states]) for samples, states in weighted_states(cell, [], counts))


def weighted_states(cell: list[Track], cut: list[CutTrack], counts: Iterable[int]) -> Iterator[tuple[int, Weighted]]:
    """The states at those counts where all are known, but for those of the trials that were cut short before.

    One trial's end is no checkpoint of the others, and the trials that happen to end there are no fair sample.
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
    """In order. A trial that is cut short hands its weight to those that run on, as in the Kaplan-Meier estimate."""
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
        # The mass of an exact trial is always known, so the known ones alone would flatter.
        is_known = middle and (middle.verdict == "exact" or all(state.mass is not None for state, _ in states))
        medians[samples] = middle if middle and is_known else State("undecided", None)
    exact_ends = [(end.samples, end.weight) for end in _ends(cell, cut) if end.state and end.state.verdict == "exact"]
    if (half_exact := _at_half(exact_ends)) is not None:
        medians[half_exact] = State("exact", Fraction(0))
    return dict(sorted(medians.items()))


def _at_half(weighted: Sequence[tuple[T, Fraction]]) -> T | None:
    """The item with which the weights add up to one half."""
    totals = accumulate(weight for _, weight in weighted)
    return next((item for (item, _), total in zip(weighted, totals, strict=True) if 2 * total >= 1), None)


def _track(points: list[dict[str, Any]]) -> Track:
    return {point["samples"]: State(point["verdict"], _mass(point["error_mass"])) for point in points}


def _mass(text: str | None) -> Fraction | None:
    return None if text is None else Fraction(text)
