"""A summary of the trials of each task, learner and teacher."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from teachsim.analysis.counts import FINISHED, Count, counts_of
from teachsim.analysis.survival import Curve, kaplan_meier
from teachsim.core.exceptions import InputError
from teachsim.sweeps.schedules import unequal_schedules

LOWER, MEDIAN, UPPER = Fraction(1, 4), Fraction(1, 2), Fraction(3, 4)
FAILURES = ("timeout", "crashed", "raised")
ENDINGS = (*FINISHED, "undecided", *FAILURES, "interrupted")
"""The outcomes, with ``error`` split by its kind."""


class ScheduleWarning(UserWarning):
    """Teachers that were checked on different schedules are shown together."""


class Cell(NamedTuple):
    task: str
    learner: str
    teacher: str


@dataclass(frozen=True)
class Summary:
    """The trials of one cell. Their true curve lies between ``curve`` and ``earliest``, which are often the same."""

    trials: pd.DataFrame
    outcomes: Counter[str]
    counts: list[Count]

    @cached_property
    def curve(self) -> Curve:
        """The share of trials that are proved exact."""
        return kaplan_meier(self.counts)

    @cached_property
    def earliest(self) -> Curve:
        """The share that would be exact if each had become so just after the last check that refuted it."""
        curve = kaplan_meier(count.at_earliest() if count.is_rounded else count for count in self.counts)
        # A trial that moves ahead of a censored one no longer inherits its weight, which could lower the curve.
        return curve.at_least(self.curve) if self.cut_short else curve

    @cached_property
    def is_rounded(self) -> bool:
        return any(count.is_rounded for count in self.counts)

    @property
    def checks(self) -> str:
        """When the trials were checked, such as ``on every:n=10``. It is empty if that hides nothing."""
        if self.schedule != "every":
            return f"on {self.schedule}"
        return "after each batch" if self.is_rounded else ""

    def median_text(self) -> str:
        """Write the median, such as ``319``, or ``≤ 400`` if the checks were too far apart to say more."""
        median = self.curve.quantile(MEDIAN)
        is_bound = median is not None and median != self.earliest.quantile(MEDIAN)
        return ("≤ " if is_bound else "") + self.curve.spell(median, MEDIAN)

    @cached_property
    def budget(self) -> int:
        return int(self.trials["budget"].iloc[0])

    @cached_property
    def schedule(self) -> str:
        return str(self.trials["schedule"].iloc[0])

    @cached_property
    def endings(self) -> Counter[str]:
        ends = zip(self.trials["outcome"], self.trials["failure"].fillna("raised"), strict=True)
        return Counter(failure if outcome == "error" else outcome for outcome, failure in ends)

    @cached_property
    def cut_short(self) -> Counter[str]:
        """The trials that timed out or were interrupted, and are censored at their last known counts."""
        return Counter(count.outcome for count in self.counts if count.is_cut_short)

    @property
    def left_out(self) -> Counter[str]:
        """The trials that failed, were undecided, or were cut short and kept no count."""
        return Counter({ending: n for ending, n in self.endings.items() if ending not in FINISHED}) - self.cut_short

    @property
    def failures(self) -> Counter[str]:
        return Counter({ending: count for ending, count in self.left_out.items() if ending != "undecided"})

    def ended_at(self, outcome: str) -> list[int]:
        """The different counts at which trials ended with this outcome, which is one of ``COUNTED``."""
        ends = zip(self.counts, self.trials["samples"].tolist(), strict=True)
        return sorted({int(samples) for count, samples in ends if count.outcome == outcome})


def all_cut_short(summaries: Iterable[Summary]) -> Counter[str]:
    return sum((summary.cut_short for summary in summaries), Counter[str]())


def summarise(frame: pd.DataFrame) -> dict[Cell, Summary]:
    """The cells, in the order in which they first appear. Trials that are not comparable are never pooled."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"expected the DataFrame of teachsim.load(DIR), not {frame!r:.60}")
    for column in (*Cell._fields, "seed", "outcome", "failure", "samples", "budget", "schedule", "stop"):
        if column not in frame:
            raise InputError(f"the frame has no column {column!r}; pass whole rows of teachsim.load(DIR)")
    for column in Cell._fields:
        if missing := frame[column].isna().sum():  # pandas would drop those rows without a word
            raise InputError(
                f"the {column} is missing in {missing:,} rows; to rename only some, use replace and not map"
            )
    summaries = {}
    for names, trials in frame.groupby(list(Cell._fields), sort=False, observed=True):
        _refuse_mixture(cell := Cell(*names), trials)
        summaries[cell] = Summary(trials, Counter(trials["outcome"]), counts_of(trials))
    return summaries


def _refuse_mixture(cell: Cell, trials: pd.DataFrame) -> None:
    subject = f"the trials of {cell.teacher} with {cell.learner} on {cell.task}"
    for column in ("budget", "schedule", "stop", "superseded"):
        if column in trials and len(values := trials[column].dropna().unique()) > 1:
            raise InputError(f"{subject} differ in {column} ({values[0]} and {values[1]}); select one of them")
    if len(repeated := trials["seed"][trials["seed"].duplicated()]):
        raise InputError(f"{subject} hold seed {repeated.iloc[0]} more than once, so they are not independent")


def schedule_warning(summaries: Mapping[Cell, Summary]) -> str | None:
    return unequal_schedules((*cell, summary.schedule) for cell, summary in summaries.items())


def warn_of_schedules(summaries: Mapping[Cell, Summary]) -> None:
    if warning := schedule_warning(summaries):
        warnings.warn(warning, ScheduleWarning, stacklevel=3)
