"""The soft-margin linear classifier."""

from typing import Literal

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, PieceError
from teachsim.core.learner import Domain, Learner
from teachsim.cube.functions.linear import Linear
from teachsim.cube.max_margin.active_set import check_dimension
from teachsim.cube.max_margin.separator import Separator

from .convex import SolverFailure, check_backend, count_mistakes, fit_soft_margin


class SoftMargin(Learner):
    """A support vector machine with hinge loss and an L2 or L1 penalty, solved by cvxpy.

    It minimises penalty(w) + c * sum of max(0, 1 - y (w . x + b)), so an example that is repeated weighs more.

    Args:
        penalty: ``l2`` for |w|^2 / 2, or ``l1`` for the sum of the |w_i|.
        c: The weight of the hinge loss against the penalty.
        backend: The name of the solver that cvxpy should use.
    """

    needs = frozenset({"cube"})
    offers = frozenset({"linear", "scores"})

    def __init__(self, penalty: Literal["l2", "l1"] = "l2", c: float = 1000.0, backend: str | None = None) -> None:
        if c <= 0:
            raise InputError(f"c must be positive, not {c}")
        check_backend(backend)
        self._penalty, self._c, self._backend = penalty, c, backend

    def check(self, domain: Domain) -> None:
        check_dimension(domain.n_inputs or 0)

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._separator = Separator(domain.n_inputs or 0)
        self._history = domain.new_history()

    def update(self, examples: Examples) -> None:
        self._separator.add(examples)
        self._history.append(examples)

    def hypothesis(self) -> Linear:
        examples = self._history.examples()
        try:
            linear = fit_soft_margin(examples, self._penalty, self._c, self._backend)
        except SolverFailure as failure:
            raise PieceError(f"learner 'soft-margin': {failure}") from None
        if count_mistakes(linear, examples):
            self._separator.solve()  # raises Unrealizable if no halfspace can ever be exact
        return linear
