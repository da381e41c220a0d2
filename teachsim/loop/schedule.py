"""When a learner is refitted and checked."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction

from teachsim.core.exceptions import InputError, unknown
from teachsim.core.specs import Spec, bind, parameters


@dataclass(frozen=True)
class Every:
    """At each multiple of ``n`` samples."""

    n: int = 1
    first = 0

    def __post_init__(self) -> None:
        if self.n < 1:
            raise InputError(f"the n of a schedule must be at least 1, not {self.n}")

    def after(self, samples: int) -> int:
        return (samples // self.n + 1) * self.n

    def __str__(self) -> str:
        return "every" if self.n == 1 else f"every:n={self.n}"


@dataclass(frozen=True)
class Geometric:
    """At the powers of ``ratio``, rounded up. The grid is the same for every teacher."""

    ratio: float = 1.1
    first = 0

    def __post_init__(self) -> None:
        if not 1.001 <= self.ratio <= 1000:
            raise InputError(f"the ratio of a schedule must be between 1.001 and 1000, not {self.ratio}")

    def after(self, samples: int) -> int:
        power = max(0, math.floor(math.log(max(samples, 1), self.ratio)) - 1)
        ratio = self.ratio if samples < 10**300 else Fraction(self.ratio)  # a float would overflow
        while (point := math.ceil(ratio**power)) <= samples:
            power += 1
        return point

    def __str__(self) -> str:
        return f"geometric:ratio={self.ratio}"


@dataclass(frozen=True)
class Listed:
    """At the given counts, which are in increasing order."""

    counts: tuple[int, ...]

    @property
    def first(self) -> float:
        return self.after(-1)

    def after(self, samples: int) -> float:
        place = bisect_right(self.counts, samples)
        return self.counts[place] if place < len(self.counts) else math.inf


Schedule = Every | Geometric
Grid = Schedule | Listed
_SCHEDULES: dict[str, type[Schedule]] = {"every": Every, "geometric": Geometric}


def parse_schedule(text: str) -> Schedule:
    if not isinstance(text, str):
        raise InputError(f"a schedule is text, such as 'every:n=10' or 'geometric:ratio=2', not {text!r:.60}")
    spec = Spec.parse(text)
    if spec.name not in _SCHEDULES:
        raise unknown("schedule", spec.name, _SCHEDULES)
    return _SCHEDULES[spec.name](**bind(spec, parameters(_SCHEDULES[spec.name])))
