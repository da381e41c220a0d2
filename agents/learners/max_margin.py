"""The hard-margin linear classifier."""

from typing import Literal

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, PieceError
from teachsim.core.learner import Domain, Learner
from teachsim.cube.functions.linear import Linear
from teachsim.cube.max_margin.active_set import check_dimension
from teachsim.cube.max_margin.separator import Separator

from .tying import Tied, tied_symmetries, tying_matrix


class MaxMargin(Learner):
    """The hard-margin separator, in exact arithmetic; solver=cvxpy uses floats instead.

    It minimises |w|^2 subject to y (w . x + b) >= 1, with y = +1 or -1, inputs of 0 and 1, and a free bias. With no
    examples it predicts 1, and while all examples have one label it predicts that label.

    Args:
        solver: ``exact`` solves in integers, and ``cvxpy`` in floating point.
        backend: With ``solver=cvxpy``, the name of the solver that cvxpy should use.
        tied: A symmetry that the weights must have. ``halves`` gives opposite weights to the two halves of the inputs,
            and ``all`` gives every input the same weight. True takes the symmetry that the task hints. This needs the
            exact solver.

    Examples:
        >>> import teachsim
        >>> teachsim.run("comparator:m=2", "max-margin", "teaching-set").hypothesis
        {'weights': [4, 2, -4, -2], 'bias': 1}
    """

    needs = frozenset({"cube"})
    offers = frozenset({"linear", "margin-driven", "scores"})

    def __init__(
        self, solver: Literal["exact", "cvxpy"] = "exact", backend: str | None = None, tied: Tied = False
    ) -> None:
        self.cheap = solver == "exact"
        if self.cheap and backend is not None:
            raise InputError("backend goes with solver=cvxpy")
        if tied and not self.cheap:
            raise InputError("tied goes with the exact solver")
        self._backend, self._tied = backend, tied
        if not self.cheap:
            from .convex import check_backend

            check_backend(backend)

    def check(self, domain: Domain) -> None:
        tying = tying_matrix(self._tied, domain)
        check_dimension(domain.n_inputs or 0 if tying is None else tying.shape[1])

    def symmetries(self, domain: Domain) -> frozenset[str]:
        # Not labels, since a score of 0 predicts 1. In floats, rounding decides those ties.
        return tied_symmetries(self._tied, domain) if self.cheap else frozenset()

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._separator = Separator(domain.n_inputs or 0, tying_matrix(self._tied, domain))
        self._history = domain.new_history()

    def update(self, examples: Examples) -> None:
        self._separator.add(examples)
        if not self.cheap:
            self._history.append(examples)

    def hypothesis(self) -> Linear:
        return self._separator.solve() if self.cheap else self._solve_in_floats()

    def count_harmless(self, examples: Examples) -> int:
        return self._separator.count_satisfied(examples) if self.cheap else 0

    def _solve_in_floats(self) -> Linear:
        from .convex import SolverFailure, fit_hard_margin

        try:
            return fit_hard_margin(self._history.examples(), self._backend)
        except SolverFailure as failure:
            self._separator.solve()  # a float solver's "infeasible" proves nothing, and this does
            raise PieceError(f"learner 'max-margin': {failure}, though the examples are separable") from None
