"""Iterative machine teaching (Liu et al., 2017)."""

from typing import Any

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.cube.functions.linear import Linear
from teachsim.cube.max_margin.boundary import boundary
from teachsim.cube.tasks.task import CubeTask

MAX_POOL = 1_000_000  # they are all held in memory together
_WORST = 8


class Iterative(Teacher):
    """The example whose gradient step brings a linear learner's weights closest to the target's.

    With weights w and a step s, the teacher minimises |w + s - w*|^2 over a pool of candidates. The goal w* is the
    task's max-margin solution, and is doubled whenever no candidate brings the learner closer to it. The learner must
    say what its steps are, in a method ``gradient_steps(hypothesis, examples)``.

    Args:
        pool: The number of candidates that are drawn in each round, half from the support vectors and half uniformly.
            Up to 8 of the worst errors are added to them.
    """

    needs = frozenset({"cube", "gradients", "linear", "one-bit"})

    def __init__(self, pool: int = 128) -> None:
        self._pool = as_count(pool, "pool", 1, MAX_POOL)

    def start(self, task: Task, learner: BaseLearner) -> None:
        solution = boundary(task.structure).solution if isinstance(task, CubeTask) else None
        if solution is None:
            raise InputError("the task is not linear, so there are no weights to aim at")
        self._goal = _parameters(solution)
        self._learner: Any = learner

    def __call__(self, view: View) -> Inputs:
        task, hypothesis = view.task, view.hypothesis
        assert isinstance(hypothesis, Linear)
        worst = view.counterexamples(_WORST, "worst")
        if len(worst) == 0:
            return worst
        drawn = [task.sample((self._pool + 1) // 2, view.rng, name) for name in ("support", "uniform")]
        pool = np.concatenate([worst, *drawn])
        view.count_probes(len(pool))
        steps = self._learner.gradient_steps(hypothesis, task.examples(pool))
        overshoot = (steps * (steps + 2 * _parameters(hypothesis))).sum(axis=1)
        # A step on an error has a positive product with w*, so a large enough w* makes some change negative.
        while (change := overshoot - 2 * steps @ self._goal).min() >= 0 and steps.any():
            self._goal = 2 * self._goal
        return pool[change.argmin()][None]  # type: ignore[no-any-return]


def _parameters(linear: Linear) -> Any:
    return np.array([*linear.weights, linear.bias], float)
