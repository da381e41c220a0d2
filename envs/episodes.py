"""The set-up of each episode's trial."""

import os
from collections.abc import Callable
from copy import deepcopy

from teachsim.core.exceptions import InputError, describe_exception
from teachsim.core.task import Task
from teachsim.loop.setup import Options, Setup, prepare, random_stream
from teachsim.registry.building import Named, build_task, depends_on_seed

from .forking import make_safe_after_fork


def tasks_of(task: object) -> list[object]:
    """An environment's ``task`` as a list. A list or a tuple is a mix of tasks."""
    tasks = list(task) if isinstance(task, list | tuple) else [task]
    if not tasks:
        raise InputError("a mix of tasks needs at least one task")
    return tasks


def is_seeded(task: object) -> bool:
    """Whether the target is drawn from the seed."""
    return isinstance(task, str | os.PathLike) and depends_on_seed(task)


class Episodes:
    """Gives, for any seed, the set-up that ``teachsim.run`` would make.

    Args:
        task: A task, or a list of n tasks, of which seed s gets number s mod n.
        learner_for: Gives the learner for a task.
        teacher: The teacher, in any form that ``teachsim.run`` takes.
        options: The options of each trial.
        any_size: Whether tasks may differ in their number of inputs.
    """

    def __init__(
        self,
        task: object,
        learner_for: Callable[[Task], object],
        teacher: object,
        options: Options,
        any_size: bool = False,
    ) -> None:
        self._tasks, self._learner_for, self._teacher, self._options = tasks_of(task), learner_for, teacher, options
        self._any_size = any_size
        self.examples = [self._prepare(each, seed=0) for each in self._tasks]
        """A set-up for each task, made now so that a bad pairing is refused at once, and the spaces get a size."""
        self.example = self.examples[0]
        self.seeded = list(map(is_seeded, self._tasks))
        for setup in self.examples:
            self._check_size(setup)

    def setup(self, seed: int, chosen_task: object = None) -> Setup:
        place = seed % len(self._tasks)
        if chosen_task is None and not self.seeded[place]:  # a file is read once, and a diagram built once
            return self._prepare(self.examples[place].task, seed)
        setup = self._prepare(self._tasks[place] if chosen_task is None else chosen_task, seed)
        self._check_size(setup)
        return setup

    def _check_size(self, setup: Setup) -> None:
        if not self._any_size and setup.domain.n_inputs != self.example.domain.n_inputs:
            raise InputError(
                f"task {setup.task.name!r} has {setup.domain.n_inputs} input bits with seed {setup.seed} and the "
                f"environment's {self.example.domain.n_inputs} with seed 0, but its spaces have one size; "
                "a teacher's environment takes any size with features=True"
            )

    def _prepare(self, task: object, seed: int) -> Setup:
        make_safe_after_fork()
        built = task if isinstance(task, Named) else build_task(task, random_stream(seed, "task"))
        learner, teacher = _copy(self._learner_for(built.piece), "learner"), _copy(self._teacher, "teacher")
        return prepare(built.piece, learner, teacher, seed, self._options, task_name=built.name)


def _copy(piece: object, kind: str) -> object:
    """Copy a learner or teacher. ``make_vec`` hands one object to all environments, which must not share its state."""
    try:
        return deepcopy(piece)
    except Exception as error:
        raise InputError(
            f"each episode needs a copy of the {kind}, but copying raised {describe_exception(error)}; "
            "give its class or its spec instead"
        ) from error
