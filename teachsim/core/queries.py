"""What an active learner may yield."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Membership:
    """An active learner's query for the labels of inputs that it chooses.

    The answer is those inputs with their labels, and each counts as a sample. A don't-care is labelled 0.

    Attributes:
        inputs: A batch of inputs, in any form that the task's ``as_inputs`` takes.
    """

    inputs: Any


@dataclass(frozen=True)
class Equivalence:
    """An active learner's query whether a hypothesis is exact.

    If the hypothesis is exact, the trial ends. If it is refuted, the answer is the teacher's examples, of which the
    first is a counterexample. If the verifier cannot tell, the trial ends as ``undecided``.

    Attributes:
        hypothesis: A ``Hypothesis``, or a function from a batch of inputs to their labels.
    """

    hypothesis: Any


@dataclass(frozen=True)
class Draw:
    """An active learner's query for random examples. Each counts as a sample.

    They come from the distribution that the teacher ``iid`` names, or under another teacher from the task's default.

    Attributes:
        n: The number of examples.
    """

    n: int = 1


@dataclass(frozen=True)
class Propose:
    """An active learner's way to have a hypothesis checked without asking the teacher.

    A proposal can end the trial as ``exact``. It costs nothing and tells the learner nothing: the answer is always an
    empty batch.

    Attributes:
        hypothesis: A ``Hypothesis``, or a function from a batch of inputs to their labels.
    """

    hypothesis: Any


Query = Membership | Equivalence | Draw | Propose
