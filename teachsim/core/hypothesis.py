"""Hypotheses: immutable predictors."""

import pkgutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from teachsim.core.arrays import own_copy, refuse_masked
from teachsim.core.bit_vectors import check_order
from teachsim.core.examples import Examples, Inputs, Labels
from teachsim.core.exceptions import InputError, NoProofFile
from teachsim.core.spaces import BIT, BitCoded, Space

_TORCH_READER = "teachsim.models.pytorch.modules:learned_hypothesis"
"""The function that reads a PyTorch module. It is named by text, because core may not import the domains."""


class Hypothesis(ABC):
    """The function that a learner predicts with at one moment. It must never change once it is made.

    A subclass must write ``predict``. The verifier can then run it on every input. The subclasses ``Linear``,
    ``Formula`` and ``ReluNetwork`` also show their structure, which lets the verifier prove them on much larger
    domains.

    Attributes:
        n_inputs: The number of input bits, if the hypothesis fixes it.
        judged_by: A remark on how the outputs are computed, such as by a float32 forward pass. A verdict of ``exact``
            repeats the remark, since the proof holds for those outputs.
        input_space: The ``Space`` of the inputs, if they are not ``n_inputs`` bits. ``teachsim predict`` parses its
            inputs with it.
        output_space: The ``Space`` of the outputs. It needs setting only for use without a task.

    Examples:
        >>> import teachsim
        >>> class AtLeastTwo(teachsim.Hypothesis):
        ...     def predict(self, inputs):
        ...         return inputs.sum(axis=1) >= 2
        >>> teachsim.verify("majority:d=3", AtLeastTwo()).status
        'exact'
    """

    n_inputs: int | None = None
    judged_by: str | None = None
    input_space: Space | None = None
    output_space: Space = BIT
    shows: frozenset[str] = frozenset()
    """The structure that proofs can rely on, such as ``"linear"`` or ``"formula"``."""
    _shares_nothing = False
    """Whether the checks and copies around ``predict`` can be skipped.

    That is safe if it gives valid outputs, never writes to its argument, and keeps no reference to its result.
    """

    @abstractmethod
    def predict(self, inputs: Inputs) -> Labels:
        """Predict the label of each input. A prediction must not depend on the rest of the batch.

        Args:
            inputs: An array with one input for each place on its first axis.

        Returns:
            One label for each input. A label is 0 or 1, unless the task has another output space.
        """

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        """Compute the real number behind each prediction. A score of 0 or more predicts 1.

        Args:
            inputs: A batch of inputs.

        Returns:
            One score for each input. With several outputs or classes, each input has a row with a score for each.

        Raises:
            InputError: The hypothesis has no scores, which is the default.
        """
        raise InputError(f"a hypothesis of type {type(self).__name__} has no scores")

    def same_as(self, other: "Hypothesis") -> bool:
        """Tell whether another hypothesis is certainly the same function, so that a trial can reuse its verdict.

        Args:
            other: The hypothesis to compare with.

        Returns:
            True only if both have the same scores and predictions on every input. False is always safe.
        """
        return False

    def to_json(self) -> Any:
        """Return the JSON value that a trial's record keeps of this hypothesis. The default is None."""
        return None


class Predictor(Hypothesis):
    """A hypothesis that wraps a plain function from a batch of inputs to their outputs."""

    _shares_nothing = True

    def __init__(self, function: Callable[[Inputs], Any], space: Space = BIT) -> None:
        self._function = function
        if space != BIT:  # sweeps know a user's objects by their attributes, so the usual case has no more
            self.output_space = space

    def predict(self, inputs: Inputs) -> Labels:
        return outputs_of(self._function, inputs, self.output_space)


class NamedInputs(Hypothesis):
    """A hypothesis that may know its inputs by name, so that they can be matched to a task's."""

    names: tuple[str, ...] | None = None


class CompiledHypothesis(Hypothesis):
    """A hypothesis that runs as compiled code, and has a second way to compute the same outputs."""

    @abstractmethod
    def check_compiled(self, examples: Examples) -> None:
        """Raise ``PieceError`` if the two ways disagree on these examples. Every proof ends with this check."""


def without_source_form(side: str, hypothesis: Hypothesis) -> NoProofFile:
    """Make the error that says why a task or a model that can only be run has no proof file."""
    if hypothesis.judged_by:
        return NoProofFile(f"the {side} uses floating point, which the checker never does ({hypothesis.judged_by})")
    named = "" if isinstance(hypothesis, Predictor) else f" ({type(hypothesis).__name__.lstrip('_')})"
    return NoProofFile(f"the {side} is an opaque predictor{named}, and the checker runs no code")


def is_torch_module(model: object) -> bool:
    """Tell whether the model is a PyTorch module, without importing PyTorch."""
    torch = sys.modules.get("torch")  # whoever has a module has imported it
    return torch is not None and isinstance(model, torch.nn.Module)


def as_hypothesis(candidate: object, space: Space = BIT, inputs: Space | None = None) -> Hypothesis:
    """Accept a hypothesis, an object with a ``predict`` method, a function of a batch or a PyTorch module."""
    if isinstance(candidate, Hypothesis):
        return candidate
    if inputs is not None and is_torch_module(candidate) and not hasattr(candidate, "predict"):
        return cast(Hypothesis, pkgutil.resolve_name(_TORCH_READER)(candidate, space, inputs))
    function = getattr(candidate, "predict", candidate)
    if not callable(function):
        raise InputError(f"expected a hypothesis or a function of a batch, not {type(candidate).__name__}")
    return Predictor(function, space)


def outputs_of(function: Callable[[Inputs], Any], inputs: Inputs, space: Space = BIT) -> Labels:
    """Call a user's function and check its outputs. Both arrays are copied, since the function may write to either."""
    return space.outputs(function(own_copy(inputs)), len(inputs)).copy()


def predictions(hypothesis: Hypothesis, inputs: Inputs, space: Space = BIT) -> Labels:
    """Call a hypothesis's ``predict``, and check the result unless the hypothesis is known to be safe."""
    if len(inputs) == 0:
        return space.empty()
    if hypothesis._shares_nothing and hypothesis.output_space is space:
        return hypothesis.predict(inputs)
    check_order(space, hypothesis.output_space, "outputs")
    return outputs_of(hypothesis.predict, inputs, space)


def scores_of(hypothesis: Hypothesis, inputs: Inputs, space: Space = BIT) -> NDArray[Any]:
    """Call a hypothesis's ``scores``, check the result, and return it with a column for each bit of the output."""
    given = hypothesis.scores(inputs if hypothesis._shares_nothing else own_copy(inputs))
    refuse_masked(given, "scores")
    scores, width = np.array(given), len(space.bit_names) if isinstance(space, BitCoded) else 1
    if scores.ndim == 1:
        scores = scores[:, None]
    if scores.shape != (len(inputs), width) or (scores != scores).any():
        raise InputError(f"expected {len(inputs) * width} scores that are not NaN, but got shape {np.shape(given)}")
    return scores
