"""The part of a task that a verifier reads. A task, in turn, chooses the verifier's methods."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples, Inputs, Labels, Mask
from teachsim.core.exceptions import InputError, Intractable
from teachsim.core.hypothesis import Hypothesis, outputs_of, predictions, scores_of
from teachsim.core.spaces import BIT, BitCoded, Space


class Target(ABC):
    distributions: tuple[str, ...] = ("uniform",)
    """The names that ``sample`` takes. The first is the default."""
    output_space: Space = BIT
    """What a label is."""
    n_inputs: int | None = None
    """The number of bits in an input, if inputs are bit vectors."""

    @cached_property
    def input_space(self) -> Space:
        """What an input is. A subclass may set it; by default an input is any object."""
        return Space(self.n_inputs)

    @property
    def levels(self) -> tuple[str, ...]:
        """Further names that ``sample`` takes: difficulty levels, from easy to hard."""
        return ()

    @abstractmethod
    def label(self, inputs: Inputs) -> Labels:
        """The target's output for each input: 0 or 1, unless the task has another ``output_space``."""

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
        return self.input_space.batch(raw)

    def examples(self, inputs: Inputs) -> Examples:
        """The batch that a learner receives for these inputs."""
        return Examples(inputs, outputs_of(self.label, inputs, self.output_space))

    def mistakes(self, hypothesis: Hypothesis, examples: Examples) -> Mask:
        """Which of the examples the hypothesis gets wrong."""
        space = self.output_space
        return space.differ(predictions(hypothesis, examples.inputs, space), examples.labels)

    def format_input(self, single_input: Any) -> str:
        """One input as text, for verdicts and records."""
        return self.input_space.format(single_input)

    def count_inputs(self) -> int:
        """The size of the domain. Raises ``Intractable`` if it cannot be counted."""
        return sum(map(len, listed_inputs(self)))

    def covered_inputs(self) -> str:
        """The inputs that a proof is about, in words."""
        return "every input of the task's domain"

    def spot_inputs(self, n: int, rng: np.random.Generator) -> Inputs:
        """Random inputs on which to look for errors, and to check a proof. They may include don't-cares."""
        return self.as_inputs(self.sample(n, rng, self.distributions[0]))

    def suspect_inputs(
        self, hypothesis: Hypothesis, drawn: Inputs, errors: Inputs | None, rng: np.random.Generator
    ) -> Iterator[Inputs]:
        """Batches that are likelier than random inputs to be errors, made from some draws and from earlier errors."""
        return iter(())

    def simpler_inputs(self, single_input: Any) -> Inputs | None:
        """Inputs that are one step simpler than this one. A counterexample is shrunk through them."""
        return None

    def explain_error(self, hypothesis: Hypothesis, error: Examples) -> tuple[str | None, tuple[int, ...] | None]:
        """What a verdict says of a batch of one counterexample, and which of several outputs are wrong on it."""
        if (space := self.output_space) == BIT:
            return None, None
        pair = predictions(hypothesis, error.inputs, space)[0], error.labels[0]
        return space.explain(*pair), space.wrong_parts(*pair)


T = TypeVar("T", bound=Target)


def check_spaces(task: T) -> T:
    """Return the task, unless it keeps something of its own under the name of one of its spaces."""
    for name in ("input_space", "output_space"):
        if not isinstance(space := getattr(task, name), Space):
            raise InputError(
                f"a task's {name} must be a teachsim.Space, not {type(space).__name__}; "
                "if the attribute means something else, rename it"
            )
    return task


def in_domain(task: Target, inputs: Inputs) -> Mask:
    """The checked answer of a task's ``contains``, which anyone may have written."""
    if task.contains.__module__.startswith("teachsim."):
        return task.contains(inputs)
    return outputs_of(task.contains, inputs).view(np.bool_)


def listed_inputs(task: Target) -> Iterator[Inputs]:
    """The checked batches of a task's ``all_inputs``. Raises ``Intractable`` if it has none."""
    if (batches := task.all_inputs()) is None:
        raise Intractable("the task cannot list its domain")
    count = 0
    for inputs in map(task.as_inputs, batches):
        inputs = inputs[in_domain(task, inputs)]
        count += len(inputs)
        yield inputs
    if count == 0:
        raise InputError("the task listed no inputs; all_inputs must list the whole domain on each call")


def are_errors(task: Target, hypothesis: Hypothesis, inputs: Inputs) -> Mask:
    """On which inputs the hypothesis is wrong. A don't-care is never an error."""
    return task.mistakes(hypothesis, task.examples(inputs)) & in_domain(task, inputs)


def error_sizes(task: Target, hypothesis: Hypothesis, errors: Inputs, order: str = "worst") -> NDArray[Any]:
    """Each error's |score|. Among several wrong outputs it is the largest, or for ``nearest`` the smallest."""
    scores = scores_of(hypothesis, errors, space := task.output_space)
    sizes: NDArray[Any] = np.abs(scores)
    if scores.shape[1] == 1 or not isinstance(space, BitCoded):
        return sizes[:, 0]
    wrong = space.to_bits(task.examples(errors).labels) == (scores < 0)
    nearest, worst = np.where(wrong, sizes, np.inf).min(axis=1), np.where(wrong, sizes, 0).max(axis=1)
    return np.asarray(nearest if order == "nearest" else worst)
