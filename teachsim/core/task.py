"""The task: a target function, its domain and its input distributions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from teachsim.core.errors import InputError, Intractable
from teachsim.core.examples import Examples, History, Inputs, Labels, Mask
from teachsim.core.hypothesis import Hypothesis, as_labels, predictions
from teachsim.core.verdict import Errors

Sampler = Callable[[np.random.Generator], Inputs]


class Task(ABC):
    """A target function, batch in and batch out. For functions of bits, use ``CubeTask``.

    A subclass needs ``label`` and ``sample``. With ``all_inputs`` too, hypotheses can be proved exact on it.
    """

    offers: frozenset[str] = frozenset()
    distributions: tuple[str, ...] = ("uniform",)
    """The names that ``sample`` takes. The first is the default."""
    n_inputs: int | None = None
    input_names: tuple[str, ...] | None = None
    tokens: tuple[str, ...] | None = None
    """Where an input is a row of token numbers, what each number stands for."""

    @property
    def levels(self) -> tuple[str, ...]:
        """Further names that ``sample`` takes: difficulty levels, from easy to hard."""
        return ()

    @abstractmethod
    def label(self, inputs: Inputs) -> Labels:
        """The target's label, 0 or 1, for each input."""

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator, distribution: str) -> Inputs:
        """``n`` independent inputs from the domain."""

    def all_inputs(self) -> Iterator[Inputs] | None:
        """The whole domain in batches, each input once and always in the same order. None if it is too large."""
        return None

    def contains(self, inputs: Inputs) -> Mask:
        """Which inputs are in the domain. The others are don't-cares."""
        return np.ones(len(inputs), np.bool_)

    def as_inputs(self, raw: object) -> Inputs:
        """A checked copy of the inputs that a teacher or a learner asked for."""
        if isinstance(raw, np.ndarray) and raw.ndim > 0:
            return raw.copy()
        if not isinstance(raw, list | tuple):
            raise InputError(f"expected a batch of inputs, not {type(raw).__name__}")
        return np.fromiter(raw, object, len(raw))

    def examples(self, inputs: Inputs) -> Examples:
        """The batch that a learner receives for these inputs."""
        return Examples(inputs, as_labels(self.label(inputs), len(inputs)))

    def mistakes(self, hypothesis: Hypothesis, examples: Examples) -> Mask:
        """Which of the examples the hypothesis gets wrong."""
        return np.not_equal(predictions(hypothesis, examples.inputs), examples.labels)

    def errors(self, hypothesis: Hypothesis) -> Errors:
        """The verifier's view of a hypothesis."""
        from teachsim.verification.general import GeneralErrors

        return GeneralErrors(self, hypothesis)

    def error_distribution(self, hypothesis: Hypothesis, errors: Errors, name: str) -> tuple[Fraction, Sampler]:
        """The exact chance that a draw from a distribution is an error, and a way to draw one that is."""
        raise Intractable("the errors of this hypothesis cannot be counted")

    def format_input(self, single_input: Any) -> str:
        """One input as text, for verdicts and records."""
        return str(single_input)

    def hints(self) -> Mapping[str, Any]:
        """Side information that a learner may ask for, as JSON values. What it takes is recorded."""
        return {}

    def new_history(self) -> History:
        return History()

    def describe(self) -> dict[str, Any]:
        """What ``teachsim inspect`` prints."""
        return {"inputs": self.n_inputs, "distributions": list(self.distributions)}
