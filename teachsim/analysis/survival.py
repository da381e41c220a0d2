"""The share of trials that are exact by n samples, when some of them ran out of budget."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import pandas as pd

NEVER_EXACT = ("unrealizable", "stalled")
COUNTED = ("exact", "budget", *NEVER_EXACT)
"""Any other outcome says nothing about the samples needed, and is left out of the estimate."""


@dataclass(frozen=True)
class Step:
    samples: int
    at_risk: int
    newly_exact: int
    share_exact: Fraction


@dataclass(frozen=True)
class Curve:
    steps: tuple[Step, ...]
    trials: int
    """The trials that count."""
    never_exact: int
    horizon: int | None
    """The largest count at which a trial ran out of budget."""

    def quantile(self, share: Fraction) -> int | None:
        """The fewest samples by which this share of the trials is exact. None if that is not reached."""
        return next((step.samples for step in self.steps if step.share_exact >= share), None)

    def out_of_reach(self, share: Fraction) -> bool:
        """Whether so many trials can never be exact that no budget would reach this share."""
        return self.trials - self.never_exact < share * self.trials

    def spell(self, samples: int | None, share: Fraction) -> str:
        """A count that stands for this share's quantile, or what is known of it if it was not reached."""
        if samples is not None:
            return f"{samples:,}"
        return "never" if self.out_of_reach(share) else "∞" if self.horizon is None else f"> {self.horizon:,}"


def kaplan_meier(trials: pd.DataFrame) -> Curve:
    """The Kaplan-Meier estimate, in exact arithmetic, from the columns ``outcome`` and ``samples``.

    A trial that ran out of budget is censored there. One that is stalled or unrealizable stays at risk for ever:
    censoring it would credit it with the later successes of the others.
    """
    ended: dict[str, Counter[int]] = {outcome: Counter() for outcome in COUNTED}
    for outcome, samples in zip(trials["outcome"], trials["samples"], strict=True):
        if outcome in ended:
            ended[outcome][int(samples)] += 1
    exact, censored = ended["exact"], ended["budget"]
    total = sum(counts.total() for counts in ended.values())
    steps, at_risk, inexact = [], total, Fraction(1)
    for samples in sorted({*exact, *censored}):
        if exact[samples]:
            inexact *= 1 - Fraction(exact[samples], at_risk)
            steps.append(Step(samples, at_risk, exact[samples], 1 - inexact))
        at_risk -= exact[samples] + censored[samples]
    return Curve(tuple(steps), total, never_exact=at_risk, horizon=max(censored, default=None))
