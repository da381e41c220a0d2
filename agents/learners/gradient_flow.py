"""Logistic regression with no step size."""

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.learner import Domain, Learner
from teachsim.cube.functions.linear import Linear
from teachsim.cube.max_margin.active_set import check_dimension

from .flow import Flow, check_time


class GradientFlow(Learner):
    """Gradient flow on the mean logistic loss, from zero to the given time.

    The score is w . x + b on inputs of 0 and 1. Every fit starts again from zero, on all examples so far. With no
    examples it predicts 1.

    Args:
        time: How long the flow runs in each fit.

    Examples:
        >>> import teachsim
        >>> [teachsim.run("comparator:m=3", f"gradient-flow:time={t}", "teaching-set").outcome for t in (10, 1e6)]
        ['stalled', 'exact']
    """

    needs = frozenset({"cube"})
    offers = frozenset({"linear", "scores"})

    def __init__(self, time: float = 1e12) -> None:
        check_time(time)
        self._time = time

    def check(self, domain: Domain) -> None:
        check_dimension(domain.n_inputs or 0)

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._history = domain.new_history()
        self._fitted: Linear | None = Linear([0] * (domain.n_inputs or 0))

    def update(self, examples: Examples) -> None:
        if len(examples):
            self._history.append(examples)
            self._fitted = None

    def hypothesis(self) -> Linear:
        if self._fitted is None:
            self._fitted = Flow(self._history.examples(), self._time).hypothesis()
        return self._fitted
