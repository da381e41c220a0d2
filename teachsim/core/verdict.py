"""What the verifier says about a hypothesis."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from teachsim.core.examples import Inputs

Status = Literal["exact", "refuted", "undecided"]
ORDERS = ("first", "worst", "nearest", "random")


@dataclass(frozen=True)
class Verdict:
    """``exact`` with the proof's method, ``refuted`` with a counterexample, or ``undecided`` with the search."""

    status: Status
    method: str
    counterexample: str | None = None
    detail: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.status,
            "method": self.method,
            "counterexample": self.counterexample,
            "detail": self.detail,
        }


class Errors(ABC):
    """The inputs on which one hypothesis is wrong about one task. They are found on demand."""

    @abstractmethod
    def verdict(self) -> Verdict:
        """Whether there are none. This uses no randomness but its own."""

    @abstractmethod
    def counterexamples(self, n: int, order: str, rng: np.random.Generator) -> Inputs:
        """``n`` different errors in one of ``ORDERS``, or all of them if there are fewer."""

    @abstractmethod
    def mass(self) -> Fraction:
        """The exact share of the domain that is wrong."""

    def follow(self, previous: "Errors") -> None:  # noqa: B027
        """Take note of where the hypothesis before this one was wrong, as a first place to look."""

    def quick_mass(self) -> Fraction | None:
        """The same, where it is cheap enough to be taken at every checkpoint of a trial."""
        return None
