"""What the trials of each task, learner and teacher come to."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import pandas as pd

from teachsim.analysis.survival import Curve, kaplan_meier

LOWER, MEDIAN, UPPER = Fraction(1, 4), Fraction(1, 2), Fraction(3, 4)


class Cell(NamedTuple):
    task: str
    learner: str
    teacher: str


@dataclass(frozen=True)
class Summary:
    trials: pd.DataFrame
    outcomes: Counter[str]
    curve: Curve

    def ended_at(self, outcome: str) -> list[int]:
        """The different counts at which trials ended with this outcome."""
        return sorted({int(count) for count in self.trials["samples"][self.trials["outcome"] == outcome]})


def summarise(frame: pd.DataFrame) -> dict[Cell, Summary]:
    """The cells, in the order in which they first appear."""
    return {
        Cell(*names): Summary(trials, Counter(trials["outcome"]), kaplan_meier(trials))
        for names, trials in frame.groupby(list(Cell._fields), sort=False)
    }
