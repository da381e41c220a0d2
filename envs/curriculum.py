"""``teachsim/Curriculum-v0``: the agent picks the level that the learner's next batch is drawn from."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError, Intractable
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.probing import level_errors
from teachsim.core.task import Task
from teachsim.core.teacher import View
from teachsim.loop.setup import random_stream
from teachsim.registry.building import build_task

from .episodes import is_seeded, tasks_of
from .features import LevelFeatures, Rows, rows_space
from .teacher_seat import Codec, TeacherSeatEnv
from .trial_env import as_switch

_SEEDS_SURVEYED = 16
_FEATURE_ROWS = 64
"""The default number of actions with features. It is the same for all tasks, so that they have the same spaces."""
_MOST = {"batch": 1_000_000, "probes": 100_000, "n_levels": 10_000}


class CurriculumCodec(Codec):
    """The last action is the hardest level, the one before it the next easier, and so on.

    Tasks differ in their number of levels while a space has one size. So spare actions at the easy end repeat the
    easiest level, and spare levels there share action 0. Every action is then valid, and every level within reach.
    """

    needs = frozenset({"levels"})

    def __init__(self, n_levels: int, batch: int, probes: int) -> None:
        self._n_actions, self._batch, self._probes = n_levels, batch, probes

    def settings(self) -> dict[str, Any]:
        return {"n_levels": self._n_actions, "batch": self._batch, "probes": self._probes}

    def start(self, task: Task, learner: BaseLearner) -> None:
        if not (names := task.levels):
            raise InputError("it has no levels")
        self._level_of = np.arange(len(names) - self._n_actions, len(names)).clip(0)
        self._n_shared = int(self._level_of[0]) + 1
        self.levels = (names[: self._n_shared], *((names[level],) for level in self._level_of[1:]))
        self._budget: int | None = None
        self.action_space = spaces.Discrete(self._n_actions)
        self.observation_space = spaces.Box(0, 1, (self._n_actions + 1,), np.float32)

    def observe(self, view: View) -> NDArray[np.float32]:
        if self._budget is None:
            self._budget = view.remaining
        observation = np.empty(self._n_actions + 1, np.float32)
        observation[:-1] = self._errors_of_actions(view)
        observation[-1] = 1 - view.remaining / max(self._budget, 1)
        return observation

    def _errors_of_actions(self, view: View) -> NDArray[np.float64]:
        measured = level_errors(view, self._probes)
        errors: NDArray[np.float64] = measured[self._level_of]
        errors[0] = measured[: self._n_shared].mean()
        return errors

    def inputs(self, view: View, action: Any) -> Inputs:
        index = action.item() if isinstance(action, np.ndarray | np.generic) and action.size == 1 else action
        if type(index) is not int or not 0 <= index < self._n_actions:
            raise InputError(f"an action is the number of a level, from 0 to {self._n_actions - 1}, not {action!r:.60}")
        size = min(self._batch, view.remaining)
        shared = index == 0 and self._n_shared > 1
        chosen = view.rng.integers(self._n_shared, size=size) if shared else np.full(size, self._level_of[index])
        return view.task.sample_levels(chosen, view.rng)


class LevelFeatureCodec(CurriculumCodec):
    """The same actions, and a row of features for each. The rows of the spare actions are zeros."""

    feature_names = LevelFeatures.names

    def start(self, task: Task, learner: BaseLearner) -> None:
        super().start(task, learner)
        self._n_spare = max(self._n_actions - len(task.levels), 0)
        self._features = LevelFeatures(self._n_actions - self._n_spare)
        self.observation_space = rows_space(self._n_actions, self.feature_names)

    def observe(self, view: View) -> Rows:
        rows = np.zeros((self._n_actions, len(self.feature_names)), np.float32)
        rows[self._n_spare :] = self._features.rows(self._errors_of_actions(view)[self._n_spare :])
        return rows

    def inputs(self, view: View, action: Any) -> Inputs:
        inputs = super().inputs(view, action)
        self._features.note_use(max(np.asarray(action).item() - self._n_spare, 0))
        return inputs


class CurriculumEnv(TeacherSeatEnv):
    """The environment ``teachsim/Curriculum-v0``, in which the agent picks the level of the learner's next batch.

    The actions are the levels, from easy to hard. The observation holds the learner's measured error on each level, and
    then the share of the budget that is spent.

    An episode is one trial, and ``reset(seed=s)`` starts the trial with seed ``s``. The episode terminates only when
    the learner's hypothesis is proved exact. Any other ending is a truncation.

    Args:
        task: A spec, a path or a task. Given a list of n tasks, the episode with seed s runs task number s mod n.
        learner: A passive learner, as a spec or an object. An object is copied for each episode.
        batch: The number of inputs that a step draws from the chosen level.
        probes: The number of fresh inputs on which each level's error is measured.
        n_levels: The number of actions. By default it is the task's number of levels, or 64 with ``features``. The last
            action is always the hardest level. Spare actions repeat the easiest level, and if there are too few
            actions, the easiest levels share action 0.
        budget: The most examples in an episode. The default is as in ``teachsim.run``.
        schedule: The numbers of samples at which the hypothesis is checked, as in ``teachsim.run``.
        sample_cost: The reward is minus this for each example.
        shaping: A step also earns this times the fall in the share of the domain that the hypothesis gets wrong.
        render_mode: ``"ansi"`` for text, or ``"rgb_array"`` for an image.
        features: Whether the observation is a row of features for each action, whose columns ``feature_names`` lists.
            The spaces are then the same for every task, so a list of tasks may mix sizes.

    Attributes:
        last_record: The ``Record`` of the latest episode that ended, or None before the first.

    Examples:
        >>> env = CurriculumEnv("comparator:m=2", batch=3)
        >>> observation, info = env.reset(seed=0)
        >>> env.levels, observation.shape
        ((('band-2',), ('band-1',), ('band-0',)), (4,))
        >>> env.step(2)[1]
        -3.0
    """

    def __init__(
        self,
        task: object = "comparator:m=4,levels=carry",
        learner: object = "max-margin",
        *,
        batch: int = 1,
        probes: int = 16,
        n_levels: int | None = None,
        budget: int | None = None,
        schedule: str | None = None,
        sample_cost: float = 1.0,
        shaping: float = 0.0,
        render_mode: str | None = None,
        features: bool = False,
    ) -> None:
        self._batch, self._probes = _as_size(batch, "batch"), _as_size(probes, "probes")
        self._with_features = as_switch(features, "features")
        if n_levels is None:
            self._n_levels = _FEATURE_ROWS if features else max(map(_most_levels, tasks_of(task)))
        else:
            self._n_levels = _as_size(n_levels, "n_levels")
        super().__init__(
            task,
            learner,
            budget=budget,
            schedule=schedule,
            sample_cost=sample_cost,
            shaping=shaping,
            render_mode=render_mode,
        )

    def new_codec(self) -> CurriculumCodec:
        kind = LevelFeatureCodec if self._with_features else CurriculumCodec
        return kind(self._n_levels, self._batch, self._probes)

    @property
    def levels(self) -> tuple[tuple[str, ...], ...]:
        """For each action, the names of the levels that it draws from in the current episode."""
        assert isinstance(self._codec, CurriculumCodec)
        return self._codec.levels


def _as_size(value: object, name: str) -> int:
    try:
        size = as_count(value, name)
    except InputError:
        size = 0
    if not 1 <= size <= _MOST[name]:
        raise InputError(f"{name} must be a whole number from 1 to {_MOST[name]:,}, not {value!r:.60}")
    return size


def _most_levels(task: object) -> int:
    most = 1  # a task without levels is refused when the pairing is checked
    for seed in range(_SEEDS_SURVEYED if is_seeded(task) else 1):
        built = build_task(task, random_stream(seed, "task"))
        try:
            most = max(most, len(built.piece.levels))
        except Intractable as limit:
            raise InputError(f"the levels of task {built.name!r} are out of reach: {limit}") from None
    return most
