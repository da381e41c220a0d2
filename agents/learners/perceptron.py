"""Rosenblatt's perceptron, in integers."""

import math
from fractions import Fraction

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.learner import Domain
from teachsim.cube.functions.bits import Bits
from teachsim.cube.functions.linear import Linear, linear_from_integers

from .mistake_driven import MistakeDriven, SeparabilityCheck
from .sgd import signed_inputs


def mistake_bound(target: Linear, margin: Fraction | int | None = None) -> int:
    """Bound the mistakes that the learner ``perceptron`` makes on a halfspace, by Novikoff's theorem.

    Args:
        target: The halfspace to learn.
        margin: A number that no |score| of the target is below. Without one, the target is scaled to integers and its
            bias is raised by 1/2, which gives a margin of 1/2.

    Returns:
        The most mistakes, under any teacher.

    Examples:
        >>> mistake_bound(Linear([1, -1], bias=0))
        27
    """
    *weights, bias = (*target.weights, target.bias) if margin else map(Fraction, target.numerators)
    if not margin:
        bias, margin = bias + Fraction(1, 2), Fraction(1, 2)
    return math.floor((target.n_inputs + 1) * sum(weight**2 for weight in (*weights, bias)) / margin**2)


class Perceptron(MistakeDriven):
    """Adds each missed positive to its weights, and subtracts each missed negative.

    It starts from zero, on 0/1 inputs with a constant 1 for the bias. If y (w . x + b) >= gamma > 0 on all
    examples, it makes at most (d + 1) (|w|^2 + b^2) / gamma^2 mistakes (Novikoff, 1962).
    """

    offers = frozenset({"gradients", "linear", "scores", "mistake-driven"})

    def symmetries(self, domain: Domain) -> frozenset[str]:
        return frozenset({"variables"})

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        # A weight moves by at most 1 a mistake, so no sum comes near the end of int64.
        self._weights, self._bias = np.zeros(domain.n_inputs or 0, np.int64), 0
        self._check = SeparabilityCheck(domain)
        self._current = self._linear()

    def _predict(self, inputs: Bits) -> Bits:
        return self._current.predict(inputs) if len(inputs) == 1 else inputs @ self._weights >= -self._bias

    def _correct(self, point: Bits, label: int) -> Linear:
        self._check.note(point, label)
        self._weights = self._weights + point if label else self._weights - point
        self._bias += 2 * label - 1
        return self._linear()

    def gradient_steps(self, hypothesis: Linear, examples: Examples) -> Bits:
        steps: Bits = signed_inputs(examples) * (hypothesis.predict(examples.inputs) != examples.labels)[:, None]
        return steps

    def _linear(self) -> Linear:
        return linear_from_integers([*self._weights.tolist(), self._bias])
