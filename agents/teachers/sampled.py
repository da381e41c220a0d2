"""An equivalence oracle that only samples, as in probably approximately correct learning."""

import math

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import Accepted, InputError
from teachsim.core.learner import BaseLearner
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View

from .iid import checked_distribution

_LARGEST_BATCH = 1 << 15


class SampledCounterexample(Teacher):
    """The first error among random inputs. If there is none it accepts the hypothesis, which may be wrong.

    The i-th query tries up to ceil((ln(1 / delta) + i ln 2) / epsilon) inputs (Angluin, 1987). A hypothesis that
    is wrong on a share above epsilon then survives it with a chance of at most delta / 2^i, so a trial accepts one
    with a chance of at most delta. The inputs tried count as probes, and only the counterexample as a sample.

    Args:
        epsilon: The chance of an error, under ``distribution``, that an accepted hypothesis may still have.
        delta: The greatest chance that a trial accepts a hypothesis which is worse than that.
        distribution: The distribution or level that inputs are drawn from. By default it is the task's first
            distribution.
    """

    offers = frozenset({"sampled-equivalence"})

    def __init__(self, epsilon: float = 0.01, delta: float = 0.05, distribution: str | None = None) -> None:
        if not (1e-8 <= epsilon < 1 and 0 < delta < 1):
            raise InputError(f"epsilon must lie in [1e-8, 1) and delta in (0, 1), not {epsilon} and {delta}")
        self._epsilon, self._delta, self._wanted = epsilon, delta, distribution

    def start(self, task: Task, learner: BaseLearner) -> None:
        self._distribution = checked_distribution(task, self._wanted)
        self._queries = 0

    def __call__(self, view: View) -> Inputs:
        self._queries += 1
        allowed = math.ceil((self._queries * math.log(2) - math.log(self._delta)) / self._epsilon)
        task, tried = view.task, 0
        while tried < allowed:
            size = min(allowed - tried, max(32, tried), _LARGEST_BATCH)
            inputs = task.as_inputs(task.sample(size, view.rng, self._distribution))
            errors = np.flatnonzero(task.mistakes(view.hypothesis, task.examples(inputs)))
            view.count_probes(int(errors[0]) + 1 if len(errors) else size)
            if len(errors):
                return inputs[errors[:1]]
            tried += size
        raise Accepted(f"the teacher accepted the hypothesis after {allowed:,} random inputs")
