"""The part of a task that a verifier reads. A task, in turn, chooses the verifier's methods."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from teachsim.core.authorship import is_ours
from teachsim.core.examples import Examples, Inputs, Labels, Mask
from teachsim.core.exceptions import InputError, Intractable
from teachsim.core.hypothesis import Hypothesis, outputs_of, predictions, scores_of
from teachsim.core.listing import first_unlisted
from teachsim.core.spaces import BIT, BitCoded, Space

_SOUGHT_IN_LISTING = 4096


class Target(ABC):
    """The base class of ``Task``, with the members that a verifier needs. ``Task`` describes the attributes."""

    distributions: tuple[str, ...] = ("uniform",)
    output_space: Space = BIT
    n_inputs: int | None = None

    @cached_property
    def input_space(self) -> Space:
        """The ``Space`` of the inputs. A subclass may set it. By default an input is any Python object."""
        return Space(self.n_inputs)

    @property
    def levels(self) -> tuple[str, ...]:
        """The names of the task's difficulty levels, from easy to hard. ``sample`` takes each as a distribution."""
        return ()

    @abstractmethod
    def label(self, inputs: Inputs) -> Labels:
        """Apply the target function to a batch of inputs.

        Args:
            inputs: An array with one input for each place on its first axis.

        Returns:
            One label for each input. A label is 0 or 1, unless the task has another ``output_space``.
        """

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator, distribution: str) -> Inputs:
        """Draw independent random inputs from the domain.

        Args:
            n: The number of inputs.
            rng: The generator from which all randomness must come.
            distribution: A name from the task's ``distributions`` or ``levels``.

        Returns:
            A batch of ``n`` inputs.
        """

    def all_inputs(self) -> Iterator[Inputs] | None:
        """List the whole domain, so that the verifier can prove a hypothesis by trying every input.

        Returns:
            Batches that together hold each input once, in the same order on every call. None, the default, means that
            the domain cannot be listed. The verifier raises ``InputError`` if its own draws from ``sample`` include
            an input that is not listed.
        """
        return None

    def contains(self, inputs: Inputs) -> Mask:
        """Tell which inputs are in the domain. By default all are.

        Args:
            inputs: A batch of inputs.

        Returns:
            One boolean for each input. It is false for a don't-care, on which a hypothesis may give any output.
        """
        return np.ones(len(inputs), np.bool_)

    def as_inputs(self, raw: object) -> Inputs:
        """Check the inputs that a teacher or a learner chose, and convert them to the task's own form.

        Args:
            raw: Inputs in any form that ``input_space.batch`` takes, such as a list of bit strings.

        Returns:
            The inputs as a new array.

        Raises:
            InputError: A value does not belong to the input space.
        """
        return self.input_space.batch(raw)

    def examples(self, inputs: Inputs) -> Examples:
        """Label a batch of inputs for the learner. A subclass may add further arrays, such as traces.

        Args:
            inputs: A batch of inputs, as ``as_inputs`` or ``sample`` returns it.

        Returns:
            The inputs with their labels.
        """
        return Examples(inputs, outputs_of(self.label, inputs, self.output_space))

    def mistakes(self, hypothesis: Hypothesis, examples: Examples) -> Mask:
        """Return one boolean for each example, which is true where the hypothesis is wrong."""
        space = self.output_space
        return space.differ(predictions(hypothesis, examples.inputs, space), examples.labels)

    def format_input(self, single_input: Any) -> str:
        """Write one input as text, as it appears in verdicts and records.

        Args:
            single_input: One input, not a batch.

        Returns:
            The text, such as ``"0110"`` for four bits.
        """
        return self.input_space.format(single_input)

    def count_inputs(self) -> int:
        """Return the number of inputs in the domain. Raises ``Intractable`` if they cannot be counted."""
        return sum(map(len, listed_inputs(self)))

    def covered_inputs(self) -> str:
        """Describe in words the inputs that a proof on this task covers."""
        return "every input of the task's domain"

    def spot_inputs(self, n: int, rng: np.random.Generator) -> Inputs:
        """Draw random inputs on which to look for errors or to spot-check a proof. They may include don't-cares."""
        return self.as_inputs(self.sample(n, rng, self.distributions[0]))

    def suspect_inputs(
        self, hypothesis: Hypothesis, drawn: Inputs, errors: Inputs | None, rng: np.random.Generator
    ) -> Iterator[Inputs]:
        """Yield batches that are likelier than random inputs to hold an error, made from draws and earlier errors."""
        return iter(())

    def simpler_inputs(self, single_input: Any) -> Inputs | None:
        """List the inputs that are one step simpler than this one. The verifier shrinks a counterexample by such steps.

        Args:
            single_input: One input, not a batch.

        Returns:
            A batch of the simpler inputs, or None if the task does not simplify its inputs.
        """
        return None

    def explain_error(self, hypothesis: Hypothesis, error: Examples) -> tuple[str | None, tuple[int, ...] | None]:
        """Describe one counterexample: a remark for the verdict, and the wrong outputs if there are several outputs."""
        if (space := self.output_space) == BIT:
            return None, None
        pair = predictions(hypothesis, error.inputs, space)[0], error.labels[0]
        return space.explain(*pair), space.wrong_parts(*pair)

    @cached_property
    def _unlisted_input(self) -> str | None:
        """An input of the domain that ``sample`` draws and ``all_inputs`` leaves out, as text, if one can be found."""
        drawn = self.spot_inputs(_SOUGHT_IN_LISTING, np.random.default_rng(0))
        drawn = drawn[in_domain(self, drawn)]
        place = first_unlisted(drawn, map(self.as_inputs, self.all_inputs() or ()))
        return None if place is None else self.format_input(drawn[place])


T = TypeVar("T", bound=Target)


def check_spaces(task: T) -> T:
    """Return the task. Raises ``InputError`` if its ``input_space`` or ``output_space`` is not a ``Space``."""
    for name in ("input_space", "output_space"):
        if not isinstance(space := getattr(task, name), Space):
            raise InputError(
                f"a task's {name} must be a teachsim.Space, not {type(space).__name__}; "
                "if the attribute means something else, rename it"
            )
    return task


def in_domain(task: Target, inputs: Inputs) -> Mask:
    """Call the task's ``contains``, and check the answer if a user wrote that method."""
    if is_ours(task.contains):
        return task.contains(inputs)
    return outputs_of(task.contains, inputs).view(np.bool_)


def listed_inputs(task: Target) -> Iterator[Inputs]:
    """Yield the checked batches of the task's ``all_inputs``. Raises ``Intractable`` if it lists none."""
    if (batches := task.all_inputs()) is None:
        raise Intractable("the task cannot list its domain")
    count = 0
    for inputs in map(task.as_inputs, batches):
        inputs = inputs[in_domain(task, inputs)]
        count += len(inputs)
        yield inputs
    if count == 0:
        raise InputError("the task listed no inputs; all_inputs must list the whole domain on each call")
    if not is_ours(task.all_inputs) and (unlisted := task._unlisted_input) is not None:
        raise InputError(
            f"the task's sample draws the input {unlisted}, which its all_inputs does not list; "
            "list the whole domain, or leave that input out of the domain with contains"
        )


def are_errors(task: Target, hypothesis: Hypothesis, inputs: Inputs) -> Mask:
    """Tell for each input whether the hypothesis is wrong on it. A don't-care is never an error."""
    return task.mistakes(hypothesis, task.examples(inputs)) & in_domain(task, inputs)


def error_sizes(task: Target, hypothesis: Hypothesis, errors: Inputs, order: str = "worst") -> NDArray[Any]:
    """Return each error's |score|. If several outputs are wrong, take the largest, or for ``nearest`` the smallest."""
    scores = scores_of(hypothesis, errors, space := task.output_space)
    sizes: NDArray[Any] = np.abs(scores)
    if scores.shape[1] == 1 or not isinstance(space, BitCoded):
        return sizes[:, 0]
    wrong = space.to_bits(task.examples(errors).labels) == (scores < 0)
    nearest, worst = np.where(wrong, sizes, np.inf).min(axis=1), np.where(wrong, sizes, 0).max(axis=1)
    return np.asarray(nearest if order == "nearest" else worst)
