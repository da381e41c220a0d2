"""The teacher's window on a trial."""

from collections.abc import Iterator
from copy import deepcopy
from fractions import Fraction
from itertools import islice

import numpy as np

from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis, as_hypothesis
from teachsim.core.learner import Learner, Unrealizable
from teachsim.core.numbers import as_count
from teachsim.core.target import in_domain
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.core.verifier import Verifier
from teachsim.loop.oracle import Oracle
from teachsim.loop.setup import Setup
from teachsim.loop.watcher import Watcher


def next_batch(teacher: Teacher, view: View) -> object:
    """What the teacher returns for one round, not yet checked against the task."""
    raw = teacher(view)
    if raw is None:
        raise InputError("it returned nothing; a teacher returns the inputs to show next")
    return list(islice(raw, view.remaining)) if isinstance(raw, Iterator) else raw  # an iterator may be endless


def checked_inputs(task: Task, raw: object) -> Inputs:
    """A teacher's batch, which must lie in the domain."""
    inputs = task.as_inputs(raw)
    if len(inputs) and np.count_nonzero(inside := in_domain(task, inputs)) < len(inputs):
        raise InputError(f"the input {task.format_input(inputs[~inside][0])} {task.why_outside()}")
    return inputs


class TrialView:
    """Implements ``teachsim.core.teacher.View`` for one round."""

    __slots__ = ("_consulted", "_found_none", "_oracle", "_rng", "_setup", "_watcher")

    def __init__(self, setup: Setup, oracle: Oracle, watcher: Watcher, rng: np.random.Generator) -> None:
        self._setup = setup
        self._oracle = oracle
        self._watcher = watcher
        self._rng = rng
        self._consulted = self._found_none = False

    @property
    def consulted(self) -> bool:
        """Whether the teacher has looked at the hypothesis, which makes the round an equivalence query."""
        return self._consulted

    @property
    def found_none(self) -> bool:
        """Whether the teacher asked for counterexamples, and there were none."""
        return self._found_none

    @property
    def task(self) -> Task:
        return self._setup.task.piece

    @property
    def hypothesis(self) -> Hypothesis:
        self._consulted = True
        assert self._watcher.hypothesis is not None
        return self._watcher.hypothesis

    @property
    def history(self) -> Examples:
        if self._oracle.history is None:
            raise InputError("no history is kept for a streaming learner")
        return self._oracle.history.examples()

    @property
    def rng(self) -> np.random.Generator:
        return self._rng

    @property
    def remaining(self) -> int:
        return self._oracle.remaining

    @property
    def levels(self) -> tuple[str, ...]:
        return self.task.levels

    def counterexamples(self, n: int = 1, order: str = "first") -> Inputs:
        found = self._errors().counterexamples(n, order, self._rng)
        self._found_none = len(found) == 0
        return found

    def error_mass(self) -> Fraction:
        return self._errors().mass()

    def try_examples(self, inputs: object) -> Hypothesis | None:
        learner = self._setup.learner.piece
        if not isinstance(learner, Learner) or not learner.copyable:
            raise InputError(f"try_examples needs a copy of learner {self._setup.learner.name!r}, which offers none")
        examples = self._oracle.label(checked_inputs(self.task, inputs))
        self._oracle.count_probes(1)
        copy = deepcopy(learner)
        try:
            if len(examples):
                copy.update(examples)
            return as_hypothesis(copy.hypothesis(), self.task.output_space, self.task.input_space)
        except Unrealizable:
            return None

    def count_probes(self, n: int) -> None:
        self._oracle.count_probes(as_count(n, "the number of probes"))

    def _errors(self) -> Verifier:
        self._consulted = True
        return self._watcher.errors
