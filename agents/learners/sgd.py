"""Online logistic regression: one gradient step for each example."""

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.learner import Domain, Learner
from teachsim.cube.functions.linear import Linear


def signed_inputs(examples: Examples) -> NDArray[np.float64]:
    """The rows y (x, 1). Their products with the weights and bias are the margins, and a gradient step follows them."""
    rows: NDArray[np.float64] = np.column_stack([examples.inputs, np.ones(len(examples))])
    return rows * (2.0 * examples.labels - 1)[:, None]


def logistic_steps(margins: NDArray[np.float64], rows: NDArray[np.float64], rate: float) -> NDArray[np.float64]:
    steps: NDArray[np.float64] = rate * np.exp(-np.logaddexp(0, margins))[:, None] * rows
    return steps


class Sgd(Learner):
    """A linear classifier that starts at zero, and takes one step down the logistic loss of each example.

    An example is used once, and then forgotten.

    Args:
        learning_rate: The factor by which the gradient is multiplied in a step.
    """

    needs = frozenset({"cube"})
    offers = frozenset({"gradients", "linear", "scores"})

    def __init__(self, learning_rate: float = 1.0) -> None:
        if not 0 < learning_rate < 1e100:
            raise InputError(f"learning_rate must be positive and below 1e100, not {learning_rate}")
        self._rate = learning_rate

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._parameters = np.zeros((domain.n_inputs or 0) + 1)

    def update(self, examples: Examples) -> None:
        for row in signed_inputs(examples)[:, None]:
            self._parameters = self._parameters + logistic_steps(row @ self._parameters, row, self._rate)[0]

    def hypothesis(self) -> Linear:
        return Linear(self._parameters[:-1].tolist(), float(self._parameters[-1]))

    def gradient_steps(self, hypothesis: Linear, examples: Examples) -> NDArray[np.float64]:
        margins = hypothesis.scores(examples.inputs) * (2.0 * examples.labels - 1)
        return logistic_steps(margins, signed_inputs(examples), self._rate)
