"""A space in which hypotheses travel whole."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from teachsim.core.arrays import own_copy
from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError, describe_exception, unknown
from teachsim.core.hypothesis import Hypothesis, as_hypothesis, predictions
from teachsim.core.per_output import PerOutput
from teachsim.core.spaces import BIT, BitCoded
from teachsim.core.task import Task

from . import cube, words
from .encodings import some_inputs, some_labels

STRUCTURES = frozenset({"automaton", "formula", "linear"})
TRAITS = STRUCTURES | {"scores"}


def as_traits(declared: str | Iterable[str]) -> frozenset[str]:
    """One name of ``TRAITS`` or several, checked."""
    names = [declared] if isinstance(declared, str) or not isinstance(declared, Iterable) else declared
    traits = frozenset(map(str, names))
    for name in sorted(traits - TRAITS):
        raise unknown("trait of hypotheses", name, TRAITS)
    return traits


class HypothesisSpace(Space[Any]):
    """The Gymnasium space of the hypotheses that an agent may submit in ``Queries-v0``.

    A member is a ``Linear``, a ``Formula``, an ``Automaton``, an object with ``predict``, or a function of a batch. For
    several outputs or classes, it may also be a list with a predictor for each.

    Args:
        n_inputs: The number of input bits, or None if the inputs of ``task`` are not bits.
        needs: What a member must be. With ``"scores"``, it must have scores. If any of ``"linear"``, ``"formula"`` and
            ``"automaton"`` are named, it must be one of those.
        seed: The seed for ``sample``.
        task: The task whose inputs and outputs a member must have. By default the output is one bit.

    Examples:
        >>> from teachsim import Linear
        >>> Linear(["1/3", -1]) in HypothesisSpace(2), Linear([1]) in HypothesisSpace(2)
        (True, False)
    """

    def __init__(
        self,
        n_inputs: int | None,
        needs: str | Iterable[str] = (),
        seed: int | None = None,
        *,
        task: Task | None = None,
    ) -> None:
        self.n_inputs = n_inputs
        self.needs = as_traits(needs)
        self._outputs = BIT if task is None else task.output_space
        self._words = task.input_space if task is not None and isinstance(task.input_space, words.Words) else None
        # Only a few values are kept, since the task holds the target.
        self._inputs = some_inputs(task)[:7] if task is not None and n_inputs is None else None
        self._labels = None if task is None or isinstance(self._outputs, BitCoded) else some_labels(task)
        if self._inputs is None:
            cube.check_input_count(n_inputs or 0)
        super().__init__(seed=seed)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> Hypothesis:
        """Draw a simple random hypothesis.

        Args:
            mask: Must be None. Gymnasium's interface has this argument.
            probability: Must be None too.

        Returns:
            On bits, a ``Linear`` with small integer weights, or a conjunction where only formulas will do, for each
            output. On words, a small automaton, unless scores are needed. In any other case, a constant.
        """
        if mask is not None or probability is not None:
            raise InputError("hypotheses are sampled without a mask or probabilities")
        outputs, rng = self._outputs, self.np_random
        if self._words and "scores" not in self.needs and outputs.kind in (BIT.kind, "classes", "words"):
            return words.random_automaton(self._words, outputs, rng)
        if not isinstance(outputs, BitCoded):
            assert self._labels is not None
            return _Constant(self._labels[rng.integers(len(self._labels), size=1)], np.zeros(1))
        if self.n_inputs is None:
            bits = rng.integers(0, 2, (1, len(outputs.bit_names)), np.int8)
            return _Constant(outputs.from_bits(bits), bits - 0.5)
        only_formulas = self.needs & STRUCTURES == {"formula"}
        return (cube.random_conjunctions if only_formulas else cube.random_halfspaces)(self.n_inputs, outputs, rng)

    def contains(self, x: Any) -> bool:
        """Test whether an object may be submitted. A predictor of your own is run on a few inputs to find out.

        Args:
            x: The object.

        Returns:
            Whether it is a hypothesis of this space.
        """
        try:
            self._checked(x)
        except InputError:
            return False
        return True

    def _checked(self, candidate: object) -> Hypothesis:
        """The candidate as a hypothesis, or an ``InputError`` that says why it is not in the space."""
        outputs = self._outputs
        if isinstance(candidate, list | tuple) and isinstance(outputs, BitCoded) and outputs != BIT:
            candidate = PerOutput(list(map(as_hypothesis, candidate)), outputs)
        hypothesis = as_hypothesis(candidate, outputs)
        if isinstance(hypothesis, PerOutput) and hypothesis.output_space != outputs:
            raise InputError("the hypothesis has other outputs than the task; give a list with a predictor for each")
        for part in hypothesis.parts if isinstance(hypothesis, PerOutput) else [hypothesis]:
            if part.n_inputs not in (None, self.n_inputs):
                raise InputError(
                    f"the hypothesis has {part.n_inputs} input bits and the task {self.n_inputs or 'no bits'}"
                )
        if (structures := self.needs & STRUCTURES) and structures.isdisjoint(hypothesis.shows):
            kinds = " or ".join(
                f"{'an' if name == 'automaton' else 'a'} {name.capitalize()}" for name in sorted(structures)
            )
            raise InputError(
                f"this teacher and task need {kinds}, as declared in offers, not a {type(candidate).__name__}"
            )
        if self._words and isinstance(hypothesis, words.Automaton) and "scores" not in self.needs:
            words.fitted(hypothesis, self._words, outputs)
        elif "linear" not in hypothesis.shows or hypothesis.output_space != outputs:
            self._try_out(hypothesis)
        return hypothesis

    def _try_out(self, hypothesis: Hypothesis) -> None:
        """Users' code shows its faults only when it runs, and inside the trial they would end the episode."""
        width = len(self._outputs.bit_names) if isinstance(self._outputs, BitCoded) else 1
        if self._inputs is not None:
            inputs = own_copy(self._inputs)
        else:  # more rows than columns, so that a result along the wrong axis cannot pass
            assert self.n_inputs is not None
            inputs = np.tri(max(self.n_inputs, width) + 1, self.n_inputs, -1, np.int8)
        try:
            predictions(hypothesis, inputs, self._outputs)
            if "scores" in self.needs and np.size(hypothesis.scores(inputs)) != len(inputs) * width:
                raise InputError(f"it must give one score for each input{' and output' if width > 1 else ''}")
        except InputError as error:
            raise InputError(f"the hypothesis cannot be used here: {error}") from None
        except Exception as error:
            raise InputError(f"the hypothesis raised {describe_exception(error)}") from error

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HypothesisSpace):
            return False
        same_inputs = (self.n_inputs, self._words) == (other.n_inputs, other._words)
        return same_inputs and (self.needs, self._outputs) == (other.needs, other._outputs)

    def __repr__(self) -> str:
        needs = f", needs={sorted(self.needs)}" if self.needs else ""
        outputs = "" if self._outputs == BIT else f", giving {self._outputs}"
        return f"HypothesisSpace({self.n_inputs}{needs}{outputs})"


class _Constant(Hypothesis):
    """The same output and scores for every input. Each is given as a batch of one."""

    def __init__(self, output: Labels, scores: NDArray[Any]) -> None:
        self._output, self._scores = output, scores

    def predict(self, inputs: Inputs) -> Labels:
        return self._output.repeat(len(inputs), axis=0)

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        return self._scores.repeat(len(inputs), axis=0)
