"""Checks that a policy is used with the kind of environment, task and learner that it was made for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from teachsim.core.exceptions import InputError
from teachsim.core.learner import BaseLearner
from teachsim.core.task import Task

from .teacher_seat import TeacherSeatEnv

_NUMERIC_OPTION = re.compile(r"[:,]\s*[\w-]+\s*=\s*\d+\s*(?=,|$)")


class PolicyFitWarning(UserWarning):
    """A policy is used on a task, with a learner or in an environment that it was not made for. It still runs."""


@dataclass(frozen=True)
class Training:
    """The environment that a policy was trained in, as text. Nothing is ever built from it.

    Attributes:
        tasks: The names of its tasks.
        features: The columns of its observations. It is empty for a policy that is tied to one size.
        settings: The learner, and the arguments that change what the policy sees or does.
    """

    tasks: list[str]
    features: list[str]
    settings: dict[str, str]

    @classmethod
    def of(cls, env: TeacherSeatEnv) -> Self:
        example = env._episodes.example
        settings = {"learner": example.learner.name, **env.new_codec().settings()}
        if env.feature_names:  # any number of rows will do, and the budget is not among the features
            settings.pop("n_levels", None)
        else:
            settings["budget"] = example.budget
        tasks = [setup.task.name for setup in env._episodes.examples]
        return cls(tasks, list(env.feature_names), {name: str(value) for name, value in settings.items()})

    def misfits(self, used: "Training") -> Iterator[str]:
        """How another environment differs. Raises ``InputError`` if its observations mean something else."""
        if self.features != used.features:
            raise InputError(
                f"it was trained on {_observations(self)}, and the environment gives {_observations(used)}"
            )
        kind = _without_numbers if self.features else str
        known = set(map(kind, self.tasks))
        if others := [task for task in used.tasks if kind(task) not in known]:
            yield f"it was trained on {', '.join(self.tasks)}, not on {', '.join(others)}"
        for name, value in used.settings.items():
            if (trained := self.settings.get(name, value)) != value:
                yield f"it was trained with {name}={trained}, not {name}={value}"


def _observations(training: Training) -> str:
    return f"the features {', '.join(training.features)}" if training.features else "observations without features"


def _without_numbers(spec: str) -> tuple[str, ...]:
    """What the sizes of one task have in common."""
    return tuple(sorted(re.split(r"\s*[:,]\s*", _NUMERIC_OPTION.sub("", spec))))


@dataclass(frozen=True)
class _Shape:
    """What a task looks like to a policy. A number of levels that varies with the seed is None."""

    n_inputs: int | None
    n_levels: int | None
    level_kinds: frozenset[str]

    @classmethod
    def of(cls, task: Task, seeded: bool = False) -> Self:
        kinds = frozenset(name.rstrip("-0123456789") for name in task.levels)
        return cls(task.n_inputs, None if seeded else len(task.levels), kinds)

    def has_size_of(self, other: "_Shape") -> bool:
        return self.n_inputs == other.n_inputs and self.n_levels in (None, other.n_levels)

    def __str__(self) -> str:
        counts = {"input bit": self.n_inputs, "level": self.n_levels}
        known = (f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count is not None)
        return " and ".join(known) or "levels that vary"


class Home:
    """The environment that a policy was registered with, to compare a trial's task and learner with.

    Args:
        env: That environment.
        trained: Whether the policy was trained. One that was written by hand may suit any learner.
    """

    def __init__(self, env: TeacherSeatEnv, trained: bool) -> None:
        codec, episodes = env.new_codec(), env._episodes
        self._trained, self._has_features = trained, bool(codec.feature_names)
        self._learner_name, self._learner_kind = episodes.example.learner.name, _kind_of(episodes.example.learner.piece)
        self._n_actions, self._shapes = 0, []
        if "levels" in codec.needs:  # otherwise the spaces tell a task of another size, and it is refused
            tasks = [setup.task.piece for setup in episodes.examples]
            self._n_actions = int(codec.settings()["n_levels"])
            self._shapes = list(map(_Shape.of, tasks, episodes.seeded))

    def misfits(self, task: Task, learner: BaseLearner) -> Iterator[str]:
        if self._trained and _kind_of(learner) != self._learner_kind:
            yield f"its environment has the learner {self._learner_name!r}, and this trial another"
        if not self._shapes:
            return
        shape = _Shape.of(task)
        if not any(own.has_size_of(shape) for own in self._shapes):
            if not self._has_features:
                yield (
                    f"it is tied to tasks with {' or '.join(dict.fromkeys(map(str, self._shapes)))}, and this one has "
                    f"{shape}; a policy of an environment with features=True takes any size"
                )
            elif len(task.levels) > self._n_actions:
                yield f"the task has {len(task.levels)} levels for {self._n_actions} actions; raise n_levels"
        if self._trained and self._has_features and all(own.level_kinds != shape.level_kinds for own in self._shapes):
            yield f"no task of its environment has this one's kinds of levels ({', '.join(sorted(shape.level_kinds))})"


def _kind_of(learner: BaseLearner) -> str:
    return type(learner).__qualname__
