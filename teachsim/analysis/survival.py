"""The share of trials that are exact by n samples, when some of them ran out of budget or of time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from teachsim.analysis.counts import COUNTED, CUT_SHORT, Count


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
    censored: Mapping[int, int]
    """How many trials ran out of budget, or were cut short, at each count."""

    @property
    def horizon(self) -> int | None:
        """The largest count at which a trial was censored or exact. None if no trial was censored."""
        return max([*self.censored, *(step.samples for step in self.steps)]) if self.censored else None

    def at_least(self, other: "Curve") -> "Curve":
        """This curve, raised to the other wherever that is higher."""
        steps: list[Step] = []
        for step in sorted([*self.steps, *other.steps], key=lambda step: (step.samples, -step.share_exact)):
            if not steps or step.share_exact > steps[-1].share_exact:
                steps.append(step)
        return replace(self, steps=tuple(steps))

    def quantile(self, share: Fraction) -> int | None:
        """The fewest samples by which this share of the trials is exact. None if that is not reached."""
        return next((step.samples for step in self.steps if step.share_exact >= share), None)

    def share_by(self, samples: int) -> float:
        """The share of the trials that are exact by this count."""
        passed = bisect_right(self.steps, samples, key=lambda step: step.samples)
        return float(self.steps[passed - 1].share_exact) if passed else 0.0

    def out_of_reach(self, share: Fraction) -> bool:
        """Whether so many trials can never be exact that no budget would reach this share."""
        return self.trials - self.never_exact < share * self.trials

    def spell(self, samples: int | None, share: Fraction) -> str:
        """Write ``samples``, the quantile at this share, as text.

        If it is None, write what is known of the quantile.
        """
        if samples is not None:
            return f"{samples:,}"
        return "never" if self.out_of_reach(share) else "∞" if self.horizon is None else f"> {self.horizon:,}"


def kaplan_meier(counts: Iterable[Count]) -> Curve:
    """The Kaplan-Meier estimate, in exact arithmetic, with each exact trial at the most that it can need.

    A trial that ran out of budget, or was cut short, is censored there. One that is stalled or unrealizable stays at
    risk for ever: censoring it would credit it with the later successes of the others.
    """
    counted = [count for count in counts if count.outcome in COUNTED]
    exact = Counter(int(count.most) for count in counted if count.outcome == "exact")
    censored = Counter(int(count.least) - 1 for count in counted if count.outcome in ("budget", *CUT_SHORT))
    total = len(counted)
    steps, at_risk, inexact = [], total, Fraction(1)
    for samples in sorted({*exact, *censored}):
        if exact[samples]:
            inexact *= 1 - Fraction(exact[samples], at_risk)
            steps.append(Step(samples, at_risk, exact[samples], 1 - inexact))
        at_risk -= exact[samples] + censored[samples]
    return Curve(tuple(steps), total, never_exact=at_risk, censored=censored)
