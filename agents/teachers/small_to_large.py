"""A curriculum over the size of logic problems."""

import math
from dataclasses import replace

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.logic.limits import MAX_PREDICATES
from teachsim.logic.tasks.finite import FiniteLogicTask
from teachsim.logic.tasks.task import LogicTask
from teachsim.logic.vocabulary import Rows

from .iid import checked_distribution


class SmallToLarge(Teacher):
    """A teacher that shows small logic problems first, and larger ones as the learner masters them.

    The limit on rules grows in proportion to the limit on predicates. All of the task's words are used from the start.

    Args:
        start: The most predicates in the first problems.
        threshold: The limit grows by one predicate whenever the share of wrong answers is at most this.
        probes: The number of fresh problems on which that share is measured, before each batch.
        batch: The number of problems in a round.
        distribution: The task's distribution that problems are drawn from, within the current limits.
    """

    needs = frozenset({"logic"})
    answers_equivalence = False

    def __init__(
        self,
        start: int = 4,
        threshold: float = 0.25,
        probes: int = 128,
        batch: int = 2000,
        distribution: str = "rp-by-depth",
    ) -> None:
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be between 0 and 1, not {threshold}")
        self._start, self._threshold = as_count(start, "start", 1, MAX_PREDICATES), threshold
        self._probes, self._batch = as_count(probes, "probes", 1, 10**6), as_count(batch, "batch", 1, 10**18)
        self._distribution = distribution

    def start(self, task: Task, learner: BaseLearner) -> None:
        assert isinstance(task, LogicTask)
        if isinstance(task, FiniteLogicTask):
            raise InputError("it needs the task logic, whose problems can be drawn at any size")
        checked_distribution(task, self._distribution)
        self._task = task
        self._stage = self._within(self._start)

    def __call__(self, view: View) -> Inputs:
        if self._stage is not self._task and self._error(view) <= self._threshold:
            self._stage = self._within(self._stage.limits.max_predicates + 1)
        return self._draw(min(self._batch, view.remaining), view)

    def _within(self, predicates: int) -> LogicTask:
        """The task, cut down to problems of at most this many predicates."""
        task, limits = self._task, self._task.limits
        if predicates >= limits.max_predicates:
            return task
        rules = math.ceil(limits.max_rules * predicates / limits.max_predicates)
        least = min(limits.min_predicates, predicates)
        smaller = replace(limits, min_predicates=least, max_predicates=predicates, max_rules=rules)
        stage = LogicTask(smaller, task.vocabulary, task.balance)
        is_too_shallow = self._distribution in task.levels and self._distribution not in stage.levels
        return self._within(predicates + 1) if is_too_shallow else stage

    def _draw(self, n: int, view: View) -> Rows:
        rows: Rows = self._task.as_inputs(self._stage.sample(n, view.rng, self._distribution))
        return rows

    def _error(self, view: View) -> float:
        view.count_probes(self._probes)
        return float(self._task.mistakes(view.hypothesis, self._task.examples(self._draw(self._probes, view))).mean())
