"""Adapters that make learners and teachers out of plain functions and objects."""

from collections.abc import Callable
from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.hypothesis import Hypothesis, as_hypothesis
from teachsim.core.learner import ActiveLearner, BaseLearner, Dialogue, Domain, Learner
from teachsim.core.specs import parameters
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View


class CallableTeacher(Teacher):
    def __init__(self, policy: Callable[[View], Any]) -> None:
        self._policy = policy
        self.needs = getattr(policy, "needs", self.needs)
        self.offers = getattr(policy, "offers", self.offers)

    def start(self, task: Task, learner: BaseLearner) -> None:
        if hasattr(self._policy, "start"):
            self._policy.start(task, learner)

    def __call__(self, view: View) -> Any:
        return self._policy(view)


class FunctionLearner(Learner):
    """A learner that calls a function to fit all examples so far from scratch."""

    def __init__(self, fit: Callable[..., Any]) -> None:
        self._fit = fit

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._history, self._outputs, self._inputs = domain.new_history(), domain.output_space, domain.input_space
        self._extra = _rng_if_wanted(self._fit, rng)

    def update(self, examples: Examples) -> None:
        self._history.append(examples)

    def hypothesis(self) -> Hypothesis:
        return as_hypothesis(self._fit(self._history.examples(), **self._extra), self._outputs, self._inputs)


class GeneratorLearner(ActiveLearner):
    def __init__(self, generator: Callable[..., Dialogue]) -> None:
        self._generator = generator

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        return self._generator(domain, **_rng_if_wanted(self._generator, rng))


def _rng_if_wanted(function: Callable[..., Any], rng: np.random.Generator) -> dict[str, Any]:
    return {"rng": rng} if "rng" in parameters(function) else {}
