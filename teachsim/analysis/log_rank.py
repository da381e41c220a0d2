"""The log-rank test on two lists of counts, some of which are censored."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_SHUFFLES = 19_999
_ENOUGH_FOR_NORMAL = 50


class End(NamedTuple):
    """A trial was exact at ``samples``, or was ``censored``: not exact by then, and not watched any longer."""

    samples: float
    censored: bool


class LogRank:
    def __init__(self, first: Sequence[End], second: Sequence[End]) -> None:
        self.first, self.second = first, second
        # Only the order matters, and ranks keep counts past 2^53 apart.
        ends = sorted({*first, *second})
        rank = {end: place for place, end in enumerate(ends)}
        self._ranks = [np.array([rank[end] for end in side]) for side in (first, second)]
        ours, theirs = (np.bincount(side, minlength=len(rank)).astype(float) for side in self._ranks)
        exact = (ours + theirs) * [not end.censored for end in ends]
        self._exact_trials = exact.sum()
        self._watched_alike = not any(end.censored for end in ends[:-1])
        self.z, self._scores = _z_and_scores(ours, theirs, exact)

    def p_value(self) -> tuple[float, str]:
        """The two-sided p-value, and the name of the method that gave it."""
        normal = math.erfc(abs(self.z) / math.sqrt(2)), "normal"
        if min(self._exact_trials, len(self.first), len(self.second)) >= _ENOUGH_FOR_NORMAL:
            return normal
        scores, smaller_side = self._scores[np.concatenate(self._ranks)], self._scores[min(self._ranks, key=len)]
        shuffled = _permutation_test(scores, smaller_side)
        # Shuffling assumes that both sides are censored alike, which a time limit need not do.
        return shuffled if self._watched_alike else max(shuffled, normal)


def _z_and_scores(ours: Floats, theirs: Floats, exact: Floats) -> tuple[float, Floats]:
    """Return z and the log-rank score of each rank, given each side's trials and the exact trials at each rank."""
    at_risk, ours_at_risk = (ours + theirs)[::-1].cumsum()[::-1], ours[::-1].cumsum()[::-1]
    scores = (exact > 0) - (exact / at_risk).cumsum()
    share = ours_at_risk / at_risk
    variance = (exact * share * (1 - share) * (at_risk - exact) / (at_risk - 1).clip(1)).sum()  # allows for ties
    return float(ours @ scores / math.sqrt(variance)) if variance else 0.0, scores


def _permutation_test(scores: Floats, smaller_side: Floats) -> tuple[float, str]:
    """Test by shuffling trials between the sides. The scores sum to 0, so one side's sum measures the difference."""
    size, observed = len(smaller_side), abs(smaller_side.sum()) - 1e-9
    if math.comb(len(scores), size) <= _SHUFFLES:
        sums = np.array([sum(side) for side in itertools.combinations(scores.tolist(), size)])
        return float((abs(sums) >= observed).mean()), "exact permutation"
    values, counts = np.unique(scores, return_counts=True)
    rng = np.random.default_rng(0)  # fixed, so that a table is the same every time
    batches = (len(batch) for batch in np.array_split(np.arange(_SHUFFLES), 1 + len(values) // 100))
    draws = (rng.multivariate_hypergeometric(counts, size, batch, method="count") for batch in batches)
    extreme = sum(int((abs(drawn @ values) >= observed).sum()) for drawn in draws)
    return (extreme + 1) / (_SHUFFLES + 1), "sampled permutation"
