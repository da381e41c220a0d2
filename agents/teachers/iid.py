"""Random examples."""

import numpy as np

from teachsim.core.errors import unknown
from teachsim.core.learner import BaseLearner
from teachsim.core.task import Task
from teachsim.core.teacher import StreamTeacher


class Iid(StreamTeacher):
    """Independent draws from one of the task's distributions, such as uniform or support."""

    def __init__(self, distribution: str | None = None) -> None:
        self._wanted = distribution

    def start(self, task: Task, learner: BaseLearner) -> None:
        self.distribution = checked_distribution(task, self._wanted)


def checked_distribution(task: Task, wanted: str | None) -> str:
    distribution = wanted or task.distributions[0]
    if distribution not in (known := (*task.distributions, *task.levels)):
        raise unknown("distribution", distribution, known)
    task.sample(1, np.random.default_rng(0), distribution)  # one that does not exist is refused now
    return distribution
