"""Teachers that only choose levels, and show whatever is drawn from them."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.learner import BaseLearner, Learner
from teachsim.core.specs import whole_number
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.loop.schedule import Every, Geometric, Schedule, parse_schedule

Shares = NDArray[np.float64]


class Curriculum(Teacher):
    """The base of teachers that only choose how often each level is drawn. Subclass it, and write ``shares``.

    In each round, ``shares`` gives every level a weight. Each input of the batch then comes from a level that is drawn
    by those weights.

    Args:
        batch: The number of inputs in a round, or a schedule such as ``geometric:ratio=1.25`` on whose points the
            rounds end. The default is the schedule that the learner has under ``iid``, so that the learner is refitted
            and checked at the same counts under both teachers.

    Examples:
        >>> import teachsim
        >>> class HardestOnly(Curriculum):
        ...     def shares(self, view, size):
        ...         return [0] * (len(view.levels) - 1) + [1]
        >>> teachsim.run("comparator:m=2", "max-margin", HardestOnly()).outcome
        'exact'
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
        self.growing_batches = str(self._schedule) if isinstance(self._schedule, Geometric) else None
        self._shown = 0

    @abstractmethod
    def shares(self, view: View, size: int) -> Shares:
        """Choose how often each level is drawn in the next batch.

        Args:
            view: What the teacher sees of the trial. ``view.levels`` names the levels, from easy to hard.
            size: The number of inputs in the batch.

        Returns:
            A weight of 0 or more for each level. The weights need not add up to 1, but must not all be 0.
        """

    def _note(self, chosen: NDArray[np.int64]) -> None:
        """A hook that is told the level of each input of the batch that is about to be shown."""

    def __call__(self, view: View) -> Inputs:
        size = min(self._schedule.after(self._shown) - self._shown, view.remaining)
        ends = np.cumsum(self.shares(view, size))
        chosen = (ends / ends[-1]).searchsorted(view.rng.random(size), "right")
        self._note(chosen)
        self._shown += size
        return view.task.sample_levels(chosen, view.rng)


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
    """Draws a level uniformly, and then an input in it.

    Args:
        batch: The number of inputs in a round, or a schedule such as ``geometric:ratio=1.25`` on whose points the
            rounds end. The default is the schedule that the learner has under ``iid``.
    """

    def shares(self, view: View, size: int) -> Shares:
        return np.ones(len(self._levels))


class LevelMixture(Curriculum):
    """Draws levels by fixed weights. By default, the k-th easiest level has weight k.

    Args:
        weights: A weight for each level that is drawn from.
        levels: The names of the levels to draw from, by default all. Named levels are equally likely unless ``weights``
            is given.
        batch: The number of inputs in a round, or a schedule such as ``geometric:ratio=1.25`` on whose points the
            rounds end. The default is the schedule that the learner has under ``iid``.
    """

    def __init__(
        self, weights: list[float] | None = None, levels: list[str] | None = None, batch: int | str | None = None
    ) -> None:
        super().__init__(batch)
        if weights is not None and not (all(0 <= weight < np.inf for weight in weights) and any(weights)):
            raise InputError("the weights must be 0 or more, and not all 0")
        if levels is not None and not 0 < len(levels) == len(set(levels)):
            raise InputError("levels must name at least one level, and none twice")
        self._weights, self._named = weights, levels

    def start(self, task: Task, learner: BaseLearner) -> None:
        super().start(task, learner)
        names = self._named or self._levels
        for name in names:
            if name not in self._levels:
                raise unknown("level", name, self._levels)
        weights = self._weights or ([1] * len(names) if self._named else range(1, len(names) + 1))
        if len(weights) != len(names):
            raise InputError(f"there are {len(weights)} weights for {len(names)} levels: {', '.join(names)}")
        self._shares = np.zeros(len(self._levels))
        self._shares[[self._levels.index(name) for name in names]] = np.array(weights, float) / max(weights)

    def shares(self, view: View, size: int) -> Shares:
        return self._shares
