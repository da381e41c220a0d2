"""Margin problems in floating point, through cvxpy."""

import warnings
from typing import Any

import cvxpy
import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import unknown
from teachsim.cube.functions.linear import Linear

_DEFAULT_BACKEND = "CLARABEL"


class SolverFailure(Exception):
    """The float solver gave no usable answer."""


def check_backend(backend: str | None) -> None:
    if backend is not None and backend.upper() not in (installed := cvxpy.installed_solvers()):
        raise unknown("cvxpy backend", backend.lower(), [name.lower() for name in installed])


def count_mistakes(linear: Linear, examples: Examples) -> int:
    return int(np.count_nonzero(linear.predict(examples.inputs) != examples.labels))


def fit_hard_margin(examples: Examples, backend: str | None) -> Linear:
    if (constant := _constant_fit(examples)) is not None:
        return constant
    weights, bias, margins, _ = _margins(examples)
    linear = _solve(cvxpy.sum_squares(weights), [margins >= 1], weights, bias, backend)
    if wrong := count_mistakes(linear, examples):
        raise SolverFailure(f"cvxpy's solution misclassifies {wrong} of its {len(examples)} examples")
    return linear


def fit_soft_margin(examples: Examples, penalty: str, c: float, backend: str | None) -> Linear:
    if (constant := _constant_fit(examples)) is not None:
        return constant
    weights, bias, margins, repeats = _margins(examples)
    size = cvxpy.norm1(weights) if penalty == "l1" else cvxpy.sum_squares(weights) / 2
    return _solve(size + c * repeats @ cvxpy.pos(1 - margins), [], weights, bias, backend)


def _constant_fit(examples: Examples) -> Linear | None:
    """The constant to predict while only one label has been seen, or None once both have."""
    if 0 < np.count_nonzero(examples.labels) < len(examples):
        return None
    return Linear([0] * examples.inputs.shape[1], 1 if examples.labels.all() else -1)


def _margins(examples: Examples) -> tuple[Any, Any, Any, Any]:
    """The variables, the margin of each distinct example, and how often each occurs."""
    rows, repeats = np.unique(np.column_stack([examples.inputs, examples.labels]), axis=0, return_counts=True)
    weights, bias = cvxpy.Variable(rows.shape[1] - 1), cvxpy.Variable()
    return weights, bias, cvxpy.multiply(2.0 * rows[:, -1] - 1, rows[:, :-1] @ weights + bias), repeats


def _solve(objective: Any, constraints: list[Any], weights: Any, bias: Any, backend: str | None) -> Linear:
    solver = (backend or _DEFAULT_BACKEND).upper()
    problem = cvxpy.Problem(cvxpy.Minimize(objective), constraints)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # the status says the same
            problem.solve(solver=solver)
    except cvxpy.SolverError:
        raise SolverFailure(f"cvxpy's {solver} solver failed") from None
    if problem.status != cvxpy.OPTIMAL:
        raise SolverFailure(f"cvxpy's {solver} solver ended with the status {problem.status!r}")
    return Linear(weights.value, bias.value)
