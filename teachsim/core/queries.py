"""What an active learner may yield."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Membership:
    """Ask for the labels of a batch of inputs. A don't-care is labelled 0."""

    inputs: Any


@dataclass(frozen=True)
class Equivalence:
    """Submit a hypothesis. If it is exact the trial ends; if not, the answer starts with a counterexample."""

    hypothesis: Any


@dataclass(frozen=True)
class Draw:
    """Ask for ``n`` random examples."""

    n: int = 1


@dataclass(frozen=True)
class Propose:
    """Let the harness watch a hypothesis. It is free, and the answer is always an empty batch."""

    hypothesis: Any


Query = Membership | Equivalence | Draw | Propose
