"""What the trials of each task, learner and teacher come to."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from teachsim.analysis.survival import COUNTED, Curve, kaplan_meier
from teachsim.core.errors import InputError
from teachsim.sweeps.schedules import unequal_schedules

LOWER, MEDIAN, UPPER = Fraction(1, 4), Fraction(1, 2), Fraction(3, 4)
FAILURES = ("timeout", "crashed", "raised")
ENDINGS = (*COUNTED, "undecided", *FAILURES)
"""The outcomes, with ``error`` split by its kind."""


class ScheduleWarning(UserWarning):
    """Teachers that were checked on different schedules are shown together."""


class Cell(NamedTuple):
    task: str
    learner: str
    teacher: str


@dataclass(frozen=True)
class Summary:
    trials: pd.DataFrame
    outcomes: Counter[str]
    curve: Curve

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

    @property
    def left_out(self) -> Counter[str]:
        """The trials that say nothing about the samples needed."""
        return Counter({ending: count for ending, count in self.endings.items() if ending not in COUNTED})

    @property
    def failures(self) -> Counter[str]:
        return Counter({ending: count for ending, count in self.endings.items() if ending in FAILURES})

    def ended_at(self, outcome: str) -> list[int]:
        """The different counts at which trials ended with this outcome."""
        return sorted({int(count) for count in self.trials["samples"][self.trials["outcome"] == outcome]})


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
        summaries[cell] = Summary(trials, Counter(trials["outcome"]), kaplan_meier(trials))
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
