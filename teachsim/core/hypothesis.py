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
"""Named by text, as the built-ins are, since it needs PyTorch and the domains."""


class Hypothesis(ABC):
    """An immutable predictor. Subclasses that show their structure are proved without enumeration."""

    n_inputs: int | None = None
    """The number of input bits, where the hypothesis fixes it."""
    judged_by: str | None = None
    """What stands for its outputs where that needs saying, such as a float32 forward pass. A proof repeats it."""
    input_space: Space | None = None
    """What it reads, where that is not ``n_inputs`` bits. ``teachsim predict`` parses inputs with it."""
    output_space: Space = BIT
    """What it gives. Only a hypothesis that is used without a task needs to say so."""
    shows: frozenset[str] = frozenset()
    """The structure that proofs can rely on, such as ``"linear"`` or ``"formula"``."""
    _shares_nothing = False
    """It gives valid outputs, and neither writes to its argument nor keeps its result. So it needs no guard."""

    @abstractmethod
    def predict(self, inputs: Inputs) -> Labels:
        """One output for each input: a label of 0 or 1, unless the task has another output space."""

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        """One real score for each input, where the hypothesis has them. A score of 0 or more predicts 1.

        With several outputs or classes, each input has a row with a score for each.
        """
        raise InputError(f"a hypothesis of type {type(self).__name__} has no scores")

    def same_as(self, other: "Hypothesis") -> bool:
        """True only if ``other`` certainly has the same scores and predictions, so its verdict can be reused."""
        return False

    def to_json(self) -> Any:
        """What a trial record keeps of this hypothesis."""
        return None


class Predictor(Hypothesis):
    """A function from a batch of inputs to their outputs."""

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
    """Why a task or a model that can only be run has no proof file."""
    if hypothesis.judged_by:
        return NoProofFile(f"the {side} uses floating point, which the checker never does ({hypothesis.judged_by})")
    named = "" if isinstance(hypothesis, Predictor) else f" ({type(hypothesis).__name__.lstrip('_')})"
    return NoProofFile(f"the {side} is an opaque predictor{named}, and the checker runs no code")


def is_torch_module(model: object) -> bool:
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
    """The checked outputs of a user's function, which may write to its argument or reuse the array that it returns."""
    return space.outputs(function(own_copy(inputs)), len(inputs)).copy()


def predictions(hypothesis: Hypothesis, inputs: Inputs, space: Space = BIT) -> Labels:
    """The checked predictions of a hypothesis that anyone may have written."""
    if len(inputs) == 0:
        return space.empty()
    if hypothesis._shares_nothing and hypothesis.output_space is space:
        return hypothesis.predict(inputs)
    check_order(space, hypothesis.output_space, "outputs")
    return outputs_of(hypothesis.predict, inputs, space)


def scores_of(hypothesis: Hypothesis, inputs: Inputs, space: Space = BIT) -> NDArray[Any]:
    """The checked scores of a hypothesis that anyone may have written, with a column for each bit of the output."""
    given = hypothesis.scores(inputs if hypothesis._shares_nothing else own_copy(inputs))
    refuse_masked(given, "scores")
    scores, width = np.array(given), len(space.bit_names) if isinstance(space, BitCoded) else 1
    if scores.ndim == 1:
        scores = scores[:, None]
    if scores.shape != (len(inputs), width) or (scores != scores).any():
        raise InputError(f"expected {len(inputs) * width} scores that are not NaN, but got shape {np.shape(given)}")
    return scores
