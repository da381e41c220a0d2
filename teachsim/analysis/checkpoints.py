"""What the trials of one cell held after fixed numbers of samples."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

import pandas as pd

NEARLY_EXACT = Fraction(1, 10_000)


class State(NamedTuple):
    verdict: str
    mass: Fraction | None

    @property
    def nearly_exact(self) -> bool:
        """At least 99.99% accurate, and proved wrong."""
        return self.verdict == "refuted" and self.mass is not None and self.mass <= NEARLY_EXACT


Track = dict[int, State]
"""A trial's state at each of its checkpoints, in order. The last is that in which it ended."""


def tracks(trials: pd.DataFrame) -> list[Track]:
    """Of the trials that have checkpoints and did not fail."""
    found = []
    for outcome, points, total in zip(trials["outcome"], trials["checkpoints"], trials["total_samples"], strict=True):
        if outcome != "error" and isinstance(points, list):
            track = {point["samples"]: State(point["verdict"], _mass(point["error_mass"])) for point in points}
            track.setdefault(int(total), State("refuted", None))  # an unrealizable trial ends with no hypothesis
            found.append(track)
    return found


def states_at(cell: list[Track], counts: Iterable[int]) -> Iterator[tuple[int, list[State]]]:
    """Every trial's state, at those counts where all are known. A trial that has ended keeps its last state.

    One trial's end is no checkpoint of the others, and the trials that happen to end there are no fair sample.
    """
    recorded = defaultdict(list)
    for track in cell:
        for samples, state in track.items():
            recorded[samples].append(state)
    ends = sorted((next(reversed(track.items())) for track in cell), key=lambda end: end[0])
    for samples in sorted(set(counts)):
        ended = bisect_left(ends, samples, key=lambda end: end[0])
        if cell and len(recorded[samples]) + ended == len(cell):
            yield samples, [*recorded[samples], *(state for _, state in ends[:ended])]


def _mass(text: str | None) -> Fraction | None:
    return None if text is None else Fraction(text)
