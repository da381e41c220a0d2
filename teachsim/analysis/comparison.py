"""The log-rank test between two teachers."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from teachsim.analysis.frame import results_frame
from teachsim.analysis.summary import Cell, Summary, summarise
from teachsim.analysis.survival import COUNTED
from teachsim.core.errors import InputError, unknown
from teachsim.sweeps.schedules import ADVICE

_SHUFFLES = 19_999
_ENOUGH_FOR_NORMAL = 50


class Comparison(NamedTuple):
    first_wins: float
    statistic: float
    p_value: float
    method: str
    note: str


def compare_teachers(frame: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """A two-sided log-rank test for each task and learner that both teachers were run with.

    ``statistic`` is positive where ``first`` is exact sooner. ``first_wins`` is the share of pairs of trials in
    which it needs fewer samples, a tie counting half. Teachers on different schedules are refused.
    """
    summaries = summarise(frame)
    for teacher in (first, second):
        if teacher not in (teachers := {cell.teacher for cell in summaries}):
            raise unknown("teacher", str(teacher), teachers)
    if first == second:
        raise InputError(f"a comparison needs two different teachers, and both are {first!r}")
    rows = []
    for cell, summary in summaries.items():
        if cell.teacher == first and (other := summaries.get(Cell(cell.task, cell.learner, second))):
            try:
                rows.append((cell.task, cell.learner, first, second, *compare(summary, other)))
            except InputError as error:
                raise InputError(f"{first} and {second} with {cell.learner} on {cell.task}: {error}") from None
    if not rows:
        raise InputError(f"{first} and {second} were never run with the same task and learner")
    return results_frame(rows, ("task", "learner", "first", "second", *Comparison._fields))


def compare(first: Summary, second: Summary) -> Comparison:
    if first.schedule != second.schedule:
        raise InputError(
            f"the schedules differ ({first.schedule} and {second.schedule}), which favours the one that is "
            f"checked more often; {ADVICE}"
        )
    left_out = first.left_out + second.left_out
    notes = [f"left out: {', '.join(f'{n:,} {ending}' for ending, n in left_out.items())}"] if left_out else []
    if not (first.curve.trials and second.curve.trials):
        return Comparison(math.nan, math.nan, math.nan, "none", "; ".join(["a teacher has no usable trial", *notes]))

    # Both are cut where the first trial ran out, so that all are watched equally long and may be shuffled.
    limit = min(first.budget, second.budget, *first.ended_at("budget"), *second.ended_at("budget"))
    if any(count > limit for side in (first, second) for count in (*side.ended_at("exact"), *side.ended_at("budget"))):
        notes.append(f"compared up to {limit:,} samples")
    counts = [_counts(first, limit), _counts(second, limit)]
    # Only the order matters, and ranks keep counts past 2^53 apart.
    rank = {count: place for place, count in enumerate(sorted({*counts[0], *counts[1], limit + 1}))}
    ranks = [np.array([rank[count] for count in side]) for side in counts]
    ours, theirs = (np.bincount(side, minlength=len(rank)).astype(float) for side in ranks)
    wins = float(ours @ (theirs.sum() - theirs.cumsum() + theirs / 2) / (ours.sum() * theirs.sum()))
    statistic, scores = _log_rank(ours, theirs)

    # Trials that all ran out of budget look alike, but only because they were cut short.
    cut_short = any(side.outcomes["budget"] or len(side.ended_at("exact")) > 1 for side in (first, second))
    if len(rank) == 1 or (not cut_short and all(len(set(side)) == 1 for side in counts)):
        notes.insert(0, "no trial was exact" if len(rank) == 1 else "neither teacher's result varies with the seed")
        return Comparison(wins, math.nan, math.nan, "none", "; ".join(notes))
    for name, side in zip(("first", "second"), counts, strict=True):
        if len(set(side)) == 1 and len(side) > 1 and side[0] <= limit:
            notes.append(f"the {name} always needs {side[0]:,}")
    if min(ours[:-1].sum() + theirs[:-1].sum(), *map(len, ranks)) >= _ENOUGH_FOR_NORMAL:
        p_value, method = math.erfc(abs(statistic) / math.sqrt(2)), "normal"
    else:
        p_value, method = _permutation_test(scores[np.concatenate(ranks)], scores[min(ranks, key=len)])
    return Comparison(wins, statistic, p_value, method, "; ".join(notes))


def _counts(summary: Summary, limit: int) -> list[int]:
    """A trial that was not exact by the limit stands just past it."""
    ends = zip(summary.trials["outcome"], summary.trials["samples"], strict=True)
    return [min(int(n), limit + 1) if outcome == "exact" else limit + 1 for outcome, n in ends if outcome in COUNTED]


def _log_rank(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    """From the trials of each side at each rank, the last being not exact: z, and the score of each rank."""
    both = ours + theirs
    at_risk, ours_at_risk = both[::-1].cumsum()[::-1].clip(1), ours[::-1].cumsum()[::-1]
    exact = np.append(both[:-1], 0)
    scores = (exact > 0) - (exact / at_risk).cumsum()
    share = ours_at_risk / at_risk
    variance = (exact * share * (1 - share) * (at_risk - exact) / (at_risk - 1).clip(1)).sum()  # allows for ties
    return float(ours @ scores / math.sqrt(variance)) if variance else 0.0, scores


def _permutation_test(scores: NDArray[np.float64], smaller_side: NDArray[np.float64]) -> tuple[float, str]:
    """The scores sum to 0, so a side's sum is as far from 0 as that side is from chance."""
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
