"""Whether one group of trials needs fewer samples than another."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from scipy.special import bdtr

from teachsim.analysis.counts import COUNTED, FINISHED, Count, are_repeats, censoring_note, drew_nothing, tally
from teachsim.analysis.groups import Group, pair_up
from teachsim.analysis.log_rank import End, LogRank
from teachsim.analysis.summary import Cell, Summary, summarise
from teachsim.core.exceptions import InputError, unknown
from teachsim.sweeps.frame import results_frame
from teachsim.sweeps.schedules import ADVICE

_LEVEL, _Z_AT_LEVEL = 0.05, 1.96
"""These decide only whether a large p-value gets a note that explains it."""


class Comparison(NamedTuple):
    """The result of one test. ``compare_teachers`` explains the fields."""

    first_wins: float
    statistic: float
    p_value: float
    method: str
    note: str
    ties: float


def compare_teachers(frame: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """Test whether one teacher makes the learner exact with fewer samples than another, by a two-sided log-rank test.

    There is one test for each task and learner that both teachers were run with. If a trial's count is known only as a
    range, or the trial failed, the test assumes the count that shows the least difference. A trial that timed out or
    was interrupted is censored at its last known count.

    Args:
        frame: Trials, as ``teachsim.load`` gives them.
        first: A teacher, as the frame names it.
        second: The teacher to compare it with.

    Returns:
        A row for each task and learner. ``first_wins`` is the share of pairs of trials, one of each teacher, in which
        ``first`` needs fewer samples. A pair counts half if its counts are equal or their order is unknown, and
        ``ties`` is the share of such pairs. ``statistic`` is positive if ``first`` is exact sooner. ``method`` says how
        ``p_value`` was computed, and ``p_adjusted`` is ``p_value`` after Holm's correction for the number of tests. If
        no test is possible, both are NaN and ``note`` says why.

    Raises:
        InputError: A teacher is not in the frame, the two never met the same task and learner, or they were checked on
            different schedules.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> tests = analysis.compare_teachers(frame, "random-counterexample", "iid").set_index("task")
        >>> bool(tests.first_wins["point:d=5"] > 0.9), bool(tests.p_adjusted["point:d=5"] < 0.05)
        (True, True)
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
    table = results_frame(rows, ("task", "learner", "first", "second", *Comparison._fields))
    return table.assign(p_adjusted=holm(table["p_value"].tolist()))


def compare_groups(frame: pd.DataFrame, first: Group, second: Group) -> pd.DataFrame:
    """Run the test of ``compare_teachers`` between any two groups of trials, such as two learners or two widths.

    Nothing is pooled. There is one test for each setting of everything that the groups do not name.

    Args:
        frame: Trials, as ``teachsim.load`` gives them.
        first: A task, learner or teacher, such as ``"mlp:width=8"``, or the value of an option, such as ``"width=8"``.
            For several conditions that must all hold, give a list, or join them with ``" + "``.
        second: The group to compare it with, in the same form.

    Returns:
        A row for each test. ``task``, ``learner`` and ``teacher`` name the pieces that the two sides share, and are
        missing where they differ. ``first`` and ``second`` name the pieces that differ. The other columns are those of
        ``compare_teachers``.

    Raises:
        InputError: A group is empty, the groups overlap, they were never run with all else the same, or they were
            checked on different schedules.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> analysis.compare_groups(frame, "d=2", "d=5").teacher.tolist()
        ['iid', 'random-counterexample']
    """
    summaries, rows = summarise(frame), []
    for cells in pair_up(summaries, first, second):
        shared = [ours if ours == theirs else None for ours, theirs in zip(*cells, strict=True)]
        names = [" + ".join(name for name, same in zip(cell, shared, strict=True) if same is None) for cell in cells]
        try:
            rows.append((*shared, *names, *compare(summaries[cells[0]], summaries[cells[1]], "group")))
        except InputError as error:
            setting = "".join(f", {kind} {name}" for kind, name in zip(Cell._fields, shared, strict=True) if name)
            raise InputError(f"{names[0]} against {names[1]}{setting}: {error}") from None
    table = results_frame(rows, (*Cell._fields, "first", "second", *Comparison._fields))
    return table.assign(p_adjusted=holm(table["p_value"].tolist()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, which bounds the chance of any false finding. NaN stands for no test."""
    tested = sorted((p, place) for place, p in enumerate(p_values) if not math.isnan(p))
    adjusted, largest = [math.nan] * len(p_values), 0.0
    for rank, (p, place) in enumerate(tested):
        adjusted[place] = largest = max(largest, min(1.0, (len(tested) - rank) * p))
    return adjusted


def compare(first: Summary, second: Summary, noun: str = "teacher") -> Comparison:
    """Test two cells against each other. ``noun`` is what the notes call a side."""
    if first.schedule != second.schedule:
        raise InputError(
            f"the schedules differ ({first.schedule} and {second.schedule}), which favours the one that is "
            f"checked more often; {ADVICE}"
        )
    left_out = first.left_out + second.left_out
    notes = [f"left out: {tally(left_out)}"] if left_out else []
    if cut_short := first.cut_short + second.cut_short:
        notes.append(censoring_note(cut_short))
    if not (first.curve.trials and second.curve.trials):
        return _untested(math.nan, math.nan, [f"a {noun} has no usable trial", *notes])

    # Cut both sides at the lowest count at which a trial ran out. A permutation test needs all watched equally long.
    limit = min(first.budget, second.budget, *first.ended_at("budget"), *second.ended_at("budget"))
    if any(count > limit for side in (first, second) for count in (*side.ended_at("exact"), *side.ended_at("budget"))):
        notes.append(f"compared up to {limit:,} samples")
    ours, theirs = (_cut(side.counts, limit + 1) for side in (first, second))
    wins, ties = _wins_and_ties(_counted(ours), _counted(theirs))
    if reason := _why_no_test(first, second, _counted([*ours, *theirs]), limit, ties, noun):
        return _untested(wins, ties, [reason, *notes])

    weakest, strongest = _extreme_tests(ours, theirs, limit + 1)
    statistic, (p_value, method) = weakest.z, weakest.p_value()
    if weakest.z * strongest.z < 0:  # some counts within the ranges show no difference at all
        statistic, p_value = 0.0, 1.0
    for name, side, own, other in (
        ("first", first, weakest.first, weakest.second),
        ("second", second, weakest.second, weakest.first),
    ):
        if len(own) > 1 and _repeats_itself(side):
            notes.append(f"the {name} {'may have' if _never_finished(side) else 'has'} the same result on every seed")
            if (sign_p := _sign_test(own, other, limit + 1)) > p_value:
                p_value, method = sign_p, "sign"
    if p_value > _LEVEL and weakest.z != strongest.z and abs(strongest.z) > _Z_AT_LEVEL:
        notes.insert(0, "cannot tell: it depends on counts that are only known to lie in a range")
    elif p_value > _LEVEL and math.comb(len(ours) + len(theirs), len(ours)) < 2 / _LEVEL:
        notes.insert(0, "cannot tell: too few trials")
    return Comparison(wins, statistic, p_value, method, "; ".join(notes), ties)


def _untested(wins: float, ties: float, notes: list[str]) -> Comparison:
    return Comparison(wins, math.nan, math.nan, "none", "; ".join(notes), ties)


def _cut(counts: list[Count], beyond: int) -> list[Count]:
    """Cap the counts at ``beyond``, so that every trial that was not exact by the limit stands just past it."""
    return [Count(min(count.least, beyond), min(count.most, beyond), count.outcome) for count in counts]


def _counted(counts: list[Count]) -> list[Count]:
    return [count for count in counts if count.outcome in COUNTED]


def _wins_and_ties(ours: list[Count], theirs: list[Count]) -> tuple[float, float]:
    def surely_sooner(side: list[Count], other: list[Count]) -> int:
        ends = sorted(count.most for count in side)
        return sum(bisect_left(ends, count.least) for count in other)

    pairs, wins = len(ours) * len(theirs), surely_sooner(ours, theirs)
    ties = pairs - wins - surely_sooner(theirs, ours)
    return (wins + ties / 2) / pairs, ties / pairs


def _why_no_test(
    first: Summary, second: Summary, counts: list[Count], limit: int, ties: float, noun: str
) -> str | None:
    if all(count.least > limit or count.is_cut_short for count in counts):
        return "no trial was exact"
    if ties == 1 and any(count.is_rounded for count in counts):
        return "cannot tell: the checks were too far apart to put any pair of trials in order"
    if _is_constant(first) and _is_constant(second):
        return f"neither {noun}'s result varies with the seed"
    return None


def _is_constant(summary: Summary) -> bool:
    """Tell whether all trials have one result. If they only share a range, the rest of their records decides."""
    counts = set(_counted(summary.counts))
    return _repeats_itself(summary) or (len(counts) == 1 and all(c.least == c.most < math.inf for c in counts))


def _repeats_itself(summary: Summary) -> bool:
    if _never_finished(summary):  # where a clock stopped them says nothing of the seeds
        return drew_nothing(summary.trials[[count.is_cut_short for count in summary.counts]])
    return are_repeats(summary.trials[summary.trials["outcome"].isin(FINISHED)])


def _never_finished(summary: Summary) -> bool:
    return summary.cut_short.total() == summary.curve.trials


def _extreme_tests(ours: list[Count], theirs: list[Count], beyond: int) -> list[LogRank]:
    """Test the two cases that favour one side most. The test that shows less difference comes first."""
    if _on_one_grid(_counted([*ours, *theirs])):  # one grid favours neither side, so a shared range is a tie
        ours, theirs = ([c.at_earliest() if c.is_rounded else c for c in side] for side in (ours, theirs))

    def ends(side: list[Count], latest: bool) -> list[End]:
        needed = (count.most if latest else count.least for count in side)
        return [
            End(count.least - 1, True)
            if count.is_cut_short and count.least < beyond
            else End(samples, samples == beyond)
            for count, samples in zip(side, needed, strict=True)
        ]

    tests = LogRank(ends(ours, False), ends(theirs, True)), LogRank(ends(ours, True), ends(theirs, False))
    return sorted(tests, key=lambda test: abs(test.z))


def _on_one_grid(counts: list[Count]) -> bool:
    """Whether no two different ranges overlap, and no trial was cut short inside one."""
    ranges = sorted({count[:2] for count in counts if not count.is_cut_short})
    cuts = sorted(count.least - 1 for count in counts if count.is_cut_short)
    apart = all(most < least for (_, most), (least, _) in itertools.pairwise(ranges))
    return apart and all(bisect_left(cuts, least) == bisect_left(cuts, most) for least, most in ranges)


def _sign_test(repeated: Sequence[End], others: Sequence[End], beyond: int) -> float:
    """Test whether the other trials fall too often on one side of a count that every seed repeats."""
    finished = sorted(end for end in repeated if not end.censored or end.samples == beyond) or [max(repeated)]
    count = finished[len(finished) // 2]  # a trial that failed stands elsewhere
    below, above = sum(other < count and not other.censored for other in others), sum(other > count for other in others)
    return min(1.0, 2 * float(bdtr(min(below, above), below + above, 0.5)))
