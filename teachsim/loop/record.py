"""What a trial leaves behind."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["exact", "budget", "unrealizable", "stalled", "undecided", "error", "interrupted"]
Failure = Literal["raised", "timeout", "crashed"]
COUNT_FIELDS = (
    "samples",
    "membership_queries",
    "counterexamples",
    "draws",
    "taught",
    "equivalence_queries",
    "teacher_probes",
    "total_samples",
)


@dataclass(frozen=True, kw_only=True)
class Record:
    """One trial. Every count stops at the first exact hypothesis, except ``total_samples``."""

    task: str
    learner: str
    teacher: str
    seed: int
    outcome: Outcome
    samples: int
    """Labelled examples received by any route, repeats included.

    For a trial that was interrupted or timed out, it is the largest count at which it was known not to be exact yet.
    """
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
    failure: Failure | None = None
    """The kind of an ``error``. Only a sweep sees a ``timeout``, which keeps the last known counts, or a crash."""
    certificate: list[dict[str, Any]] | None = None
    """For ``unrealizable``, the inputs and labels that prove it."""
    inputs: int | None = None
    budget: int
    stop: str = "first-exact"
    schedule: str = "every"
    total_samples: int = 0
    exact_at_end: bool = False
    """Whether the last hypothesis was proved exact. With ``stop="budget"``, exactness can be lost again."""
    verdict: dict[str, Any] | None = None
    """The verifier's word on the last hypothesis, as ``teachsim verify --json`` prints it."""
    accepted: bool | None = None
    """Under a teacher that only samples, whether it took the last hypothesis for right."""
    side_information: dict[str, Any] = field(default_factory=dict)
    device: str | None = None
    """What the learner computed on: ``cpu``, or an accelerator's platform and kind. Null if the trial was lost."""
    seconds: float = 0.0
    hypothesis: Any = None
    """The last one, as MODEL JSON where it shows its structure."""
    checkpoints: list[dict[str, Any]] | None = None
    """If asked for: the ``verdict`` and ``error_mass`` of the hypothesis held after so many ``samples``."""
    transcript: list[dict[str, Any]] | None = None
    """If asked for: each ``input`` and ``label`` received, with its ``round`` and whether it was an ``error``."""
    output: str | None = None
    """If the task is one output of a file with several, which of how many, such as ``"0 (sum) of 2"``."""
    metrics: dict[str, Any] | None = None
    """If asked for: the value of each metric at the end. Each checkpoint has its own ``metrics`` too."""
    symbols: int | None = None
    """On words, the total length of the samples."""
    error_measure: str | None = None
    """On words of every length, what a random counterexample and an error mass mean, since no word is uniform."""
    proof_file: str | None = None
    """If a proof file was asked for and written, its path. In a sweep the path starts from the store's folder."""
    no_proof_file: str | None = None
    """If a proof file was asked for and there is none, the reason."""

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def plain_json(value: Any) -> Any:
    """The value with NumPy's arrays and numbers as Python's, and anything else unknown as its text."""
    return json.loads(json.dumps(value, default=lambda part: part.tolist() if hasattr(part, "tolist") else str(part)))
