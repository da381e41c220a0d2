"""Random examples."""

import numpy as np

from teachsim.core.exceptions import unknown
from teachsim.core.learner import BaseLearner
from teachsim.core.task import Task
from teachsim.core.teacher import StreamTeacher


class Iid(StreamTeacher):
    """Independent draws from one of the task's distributions, such as uniform or support.

    Args:
        distribution: The name of a distribution or a level of the task. By default it is the task's first distribution.
        skip: Whether the trial may count a long run of draws that cannot change the learner, without making them. This
            applies to the mistake-driven learners, such as ``perceptron``, and to ``max-margin``.
    """

    def __init__(self, distribution: str | None = None, skip: bool = True) -> None:
        self._wanted, self.skip = distribution, skip

    def start(self, task: Task, learner: BaseLearner) -> None:
        self.distribution = checked_distribution(task, self._wanted)


def checked_distribution(task: Task, wanted: str | None) -> str:
    distribution = wanted or task.distributions[0]
    if distribution.partition(":")[0] not in task.distributions and distribution not in task.levels:
        raise unknown("distribution", distribution, (*task.distributions, *task.levels))
    task.sample(1, np.random.default_rng(0), distribution)  # one that does not exist is refused now
    return distribution
