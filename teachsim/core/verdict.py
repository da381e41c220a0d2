"""What the verifier says about a hypothesis."""

from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from typing import Any, Literal, Self

Status = Literal["exact", "refuted", "undecided"]


@dataclass(frozen=True)
class Scope:
    """What a proof is about: which inputs, which outputs, and under which arithmetic. Each is given in words."""

    inputs: str
    outputs: str
    arithmetic: str


@dataclass(frozen=True)
class Verdict:
    """The verifier's answer about one hypothesis: proved exact, refuted or undecided.

    Attributes:
        status: ``"exact"`` if the hypothesis was proved right on the whole domain, ``"refuted"`` if an error was found,
            and otherwise ``"undecided"``.
        method: The name of the method that gave the proof, found the error, or searched last.
        counterexample: If refuted, an input on which the hypothesis is wrong, as text.
        detail: Anything else that a reader should know, such as the limits that left the verdict undecided.
        scope: If exact, what the proof covers. Its ``inputs``, ``outputs`` and ``arithmetic`` each say so in words.
        wrong_outputs: If refuted on a task with several outputs, the indices of those that are wrong on the
            counterexample.

    Examples:
        >>> import teachsim
        >>> verdict = teachsim.verify("comparator:m=2", "comparator:m=2,strict=true")
        >>> verdict.status, verdict.counterexample
        ('refuted', '0000')
    """

    status: Status
    method: str
    counterexample: str | None = None
    detail: str | None = None
    _: KW_ONLY
    scope: Scope | None = field(default=None, compare=False)
    wrong_outputs: tuple[int, ...] | None = field(default=None, compare=False)

    def noting(self, *notes: str | None) -> Self:
        """Return this verdict with further remarks in its ``detail``."""
        return replace(self, detail="; ".join(filter(None, [self.detail, *notes])) or None)

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a dictionary of JSON values, in which ``status`` has the key ``"verdict"``."""
        return {
            "verdict": self.status,
            "method": self.method,
            "counterexample": self.counterexample,
            "detail": self.detail,
            "scope": None if self.scope is None else asdict(self.scope),
            "wrong_outputs": None if self.wrong_outputs is None else list(self.wrong_outputs),
        }
