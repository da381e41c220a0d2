"""Curricula that measure the learner's error on each level. They never show an input because it is an error."""

import math

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.probing import level_errors as level_errors  # teachsim.agents exports it from here
from teachsim.core.task import Task
from teachsim.core.teacher import View

from .curriculum import Curriculum, Shares

MOST_PROBES = 4096
"""The most probes of one level in one round."""


class _Probing(Curriculum):
    """A curriculum that measures each level's error before a batch, on ``probes`` inputs for each of the batch's."""

    def __init__(self, probes: int, batch: int | str | None) -> None:
        super().__init__(batch)
        self._probes = as_count(probes, "probes", 1, MOST_PROBES)

    def _errors(self, view: View, size: int) -> Shares:
        return level_errors(view, min(self._probes * size, MOST_PROBES))


class EasyToHard(_Probing):
    """Stays on a level until its measured error is small, and then moves on to a harder one.

    After the hardest level it starts again, since a level can be passed by luck, or forgotten.

    Args:
        threshold: A level is passed when its measured error is at most this. Once all levels are that good, a level is
            passed only if no error is found in it.
        review: The share of the inputs that come from the levels already passed.
        probes: Before a batch, the error of each level is measured on this many fresh inputs for each input of the
            batch, up to 4,096 in all for a level.
        batch: The number of inputs in a round, or a schedule such as ``geometric:ratio=1.25`` on whose points the
            rounds end. The default is the schedule that the learner has under ``iid``.
    """

    def __init__(
        self, threshold: float = 0.002, review: float = 0.05, probes: int = 16, batch: int | str | None = None
    ) -> None:
        super().__init__(probes, batch)
        self._threshold, self._review = _share("threshold", threshold), _share("review", review)

    def start(self, task: Task, learner: BaseLearner) -> None:
        super().start(task, learner)
        self._stage = self._passed = 0

    def shares(self, view: View, size: int) -> Shares:
        count = len(self._levels)
        errors = np.roll(self._errors(view, size), -self._stage)
        failed = np.flatnonzero(errors > (self._threshold if errors.max() > self._threshold else 0))
        reached = self._stage + (int(failed[0]) if len(failed) else count)
        self._stage, self._passed = reached % count, min(max(self._passed, reached), count)
        shares = np.zeros(count)
        shares[: self._passed] = self._review / max(self._passed, 1)
        shares[self._stage] += 1 - self._review if self._passed else 1
        return shares


class _Scoring(_Probing):
    """A curriculum that keeps a moving average of some measurement for each level."""

    def __init__(self, memory: float, probes: int, batch: int | str | None) -> None:
        super().__init__(probes, batch)
        if not memory > 0:
            raise InputError(f"memory must be above 0, not {memory}")
        self._memory = memory

    def start(self, task: Task, learner: BaseLearner) -> None:
        super().start(task, learner)
        self._scores = np.zeros(len(self._levels))

    def _average(self, measured: Shares, size: int) -> Shares:
        # Counted in samples, not rounds, so that one setting suits single examples and growing batches.
        kept = math.exp(-size / (self._shown + size) / self._memory)
        self._scores = kept * self._scores + (1 - kept) * measured
        return self._scores


class LearningProgress(_Scoring):
    """Favours the levels whose measured error has lately changed most, up or down.

    This is a bandit whose arms are the levels (after Matiisen et al., 2017). It draws a level in proportion to a moving
    average of that change. So a level that is always right, or always wrong, gains no weight.

    Args:
        explore: The chance of drawing a level uniformly instead.
        memory: How slowly the average forgets. A measurement fades by about 1/e while the number of samples grows by
            this share.
        probes: Before a batch, the error of each level is measured on this many fresh inputs for each input of the
            batch, up to 4,096 in all for a level.
        batch: The number of inputs in a round, or a schedule such as ``geometric:ratio=1.25`` on whose points the
            rounds end. The default is the schedule that the learner has under ``iid``.
    """

    def __init__(
        self, explore: float = 0.1, memory: float = 0.1, probes: int = 16, batch: int | str | None = None
    ) -> None:
        super().__init__(memory, probes, batch)
        self._explore = _share("explore", explore)

    def start(self, task: Task, learner: BaseLearner) -> None:
        super().start(task, learner)
        self._before: Shares | None = None

    def shares(self, view: View, size: int) -> Shares:
        errors = self._errors(view, size)
        if self._before is not None:
            self._average(np.abs(errors - self._before), size)
        self._before = errors
        return (1 - self._explore) * _proportional(self._scores) + self._explore / len(errors)


class LevelReplay(_Scoring):
    """Draws levels by their error and by how long they have waited (after Jiang et al., 2021).

    Args:
        staleness: The chance that a level is drawn in proportion to the samples since it was last drawn. Otherwise it
            is drawn by a moving average of its error.
        temperature: That average is raised to the power 1 / ``temperature``, so a low value favours the worst level.
        memory: How slowly the average forgets. A measurement fades by about 1/e while the number of samples grows by
            this share.
        probes: Before a batch, the error of each level is measured on this many fresh inputs for each input of the
            batch, up to 4,096 in all for a level.
        batch: The number of inputs in a round, or a schedule such as ``geometric:ratio=1.25`` on whose points the
            rounds end. The default is the schedule that the learner has under ``iid``.
    """

    def __init__(
        self,
        staleness: float = 0.1,
        temperature: float = 1.0,
        memory: float = 0.1,
        probes: int = 16,
        batch: int | str | None = None,
    ) -> None:
        super().__init__(memory, probes, batch)
        if not temperature > 0:
            raise InputError(f"temperature must be above 0, not {temperature}")
        self._staleness, self._temperature = _share("staleness", staleness), temperature

    def start(self, task: Task, learner: BaseLearner) -> None:
        super().start(task, learner)
        self._last_drawn = np.zeros(len(self._levels))

    def shares(self, view: View, size: int) -> Shares:
        errors = self._average(self._errors(view, size), size)
        by_error = _proportional((errors / (errors.max() or 1)) ** (1 / self._temperature))
        return (1 - self._staleness) * by_error + self._staleness * _proportional(self._shown - self._last_drawn)

    def _note(self, chosen: NDArray[np.int64]) -> None:
        np.maximum.at(self._last_drawn, chosen, self._shown + 1 + np.arange(len(chosen)))


def _proportional(weights: Shares) -> Shares:
    """Scale the weights to a sum of 1. If all are 0, give equal shares."""
    total = float(weights.sum())
    return weights / total if total > 0 else np.full(len(weights), 1 / len(weights))


def _share(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{name} must be between 0 and 1, not {value}")
    return value
