"""What a trial leaves behind."""

from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["exact", "budget", "unrealizable", "stalled", "undecided", "error"]


@dataclass(frozen=True, kw_only=True)
class Record:
    """One trial. Every count stops at the first exact hypothesis, except ``total_samples``."""

    task: str
    learner: str
    teacher: str
    seed: int
    outcome: Outcome
    samples: int
    """Labelled examples received by any route, repeats included."""
    last_inexact_at: int | None = None
    """The largest count at which the hypothesis was refuted. The true answer is above it, up to ``samples``."""
    membership_queries: int = 0
    counterexamples: int = 0
    draws: int = 0
    taught: int = 0
    distinct_samples: int | None = None
    equivalence_queries: int = 0
    teacher_probes: int = 0
    proof: str | None = None
    message: str | None = None
    """Why the trial ended, where the outcome does not say it all."""
    certificate: list[dict[str, Any]] | None = None
    """For ``unrealizable``, the inputs and labels that prove it."""
    inputs: int | None = None
    budget: int
    stop: str = "first-exact"
    schedule: str = "every"
    total_samples: int = 0
    exact_at_end: bool = False
    """Whether the last hypothesis was proved exact. With ``stop="budget"``, exactness can be lost again."""
    side_information: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    hypothesis: Any = None
    """The last one, as MODEL JSON where it is linear."""

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))
