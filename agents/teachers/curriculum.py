"""Teachers that only choose levels, and show whatever is drawn from them."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from teachsim.core.errors import InputError
from teachsim.core.examples import Inputs
from teachsim.core.learner import BaseLearner, Learner
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.loop.schedule import Every, Geometric, Schedule, parse_schedule
from teachsim.measures.probing import draw_from_levels
from teachsim.registry.specs import whole_number

Shares = NDArray[np.float64]


class Curriculum(Teacher):
    """Each round it gives the levels shares, and each input of the batch comes from a level drawn by them.

    ``batch`` is a size, or a schedule such as ``geometric:ratio=1.25`` on whose points the batches end. By default
    it is the schedule that the learner has under ``iid``, so that the two are refitted and checked at the same counts.
    """

    needs = frozenset({"levels"})
    answers_equivalence = False

    def __init__(self, batch: int | str | None = None) -> None:
        self._batch = None if batch is None else _as_schedule(str(batch))

    def start(self, task: Task, learner: BaseLearner) -> None:
        self._levels = task.levels
        if not self._levels:
            raise InputError("it has no levels")
        cheap = isinstance(learner, Learner) and learner.cheap and not learner.streaming
        self._schedule = self._batch or (Every() if cheap else Geometric())
        self._shown = 0

    @abstractmethod
    def shares(self, view: View) -> Shares:
        """A weight of 0 or more for each of ``view.levels``, not all 0."""

    def __call__(self, view: View) -> Inputs:
        size = min(self._schedule.after(self._shown) - self._shown, view.remaining)
        ends = np.cumsum(self.shares(view))
        chosen = (ends / ends[-1]).searchsorted(view.rng.random(size), "right")
        self._shown += size
        return draw_from_levels(view.task, chosen, view.rng)


def _as_schedule(batch: str) -> Schedule:
    if batch[:1].isalpha():
        return parse_schedule(batch)
    try:
        return Every(whole_number(batch))
    except InputError:
        raise InputError(
            f"batch must be a whole number from 1 up or a schedule such as geometric:ratio=1.25, not {batch[:60]!r}"
        ) from None


class UniformLevels(Curriculum):
    """Draws a level uniformly, and then an input in it."""

    def shares(self, view: View) -> Shares:
        return np.ones(len(self._levels))
