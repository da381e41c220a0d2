"""A teacher that searches for errors as a tester would, with no verifier."""

from collections.abc import Iterator

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import Accepted
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.target import in_domain
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View

_BATCH = 256
_REMEMBERED = 256


class Adversarial(Teacher):
    """An error found from the hypothesis's predictions alone. If it finds none it accepts, and may be wrong.

    The teacher alternates between random inputs and inputs that the task suspects. On the hypercube, the suspects are
    mutations of earlier errors, and the points of a bisection between two inputs that the hypothesis labels
    differently. It needs no verifier, so it works for any predictor, at any size.

    Args:
        probes: The most inputs to try on one hypothesis before accepting it.
    """

    offers = frozenset({"sampled-equivalence"})

    def __init__(self, probes: int = 200_000) -> None:
        self._probes = as_count(probes, "probes", 1, 10**18)

    def start(self, task: Task, learner: BaseLearner) -> None:
        self._errors: Inputs | None = None

    def __call__(self, view: View) -> Inputs:
        task, left = view.task, self._probes
        for inputs in self._suspects(view):
            inputs = inputs[in_domain(task, inputs)][:left]
            wrong = task.mistakes(view.hypothesis, task.examples(inputs))
            view.count_probes(len(inputs))
            if wrong.any():
                found = inputs[wrong][:1]
                self._errors = found if self._errors is None else np.concatenate([found, self._errors[:_REMEMBERED]])
                return found
            if (left := left - len(inputs)) == 0:
                break
        raise Accepted(f"the teacher found no error among {self._probes:,} inputs")

    def _suspects(self, view: View) -> Iterator[Inputs]:
        task = view.task
        while True:
            drawn = task.as_inputs(task.sample(_BATCH, view.rng, task.distributions[0]))
            yield drawn
            yield from task.suspect_inputs(view.hypothesis, drawn, self._errors, view.rng)
