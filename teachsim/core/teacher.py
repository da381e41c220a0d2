"""Teachers: they pick the next inputs. Labels always come from the task."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from teachsim.core.examples import Examples, Inputs
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import BaseLearner
from teachsim.core.task import Task


class View(Protocol):
    """What a teacher can see and try. It is read-only."""

    @property
    def task(self) -> Task:
        """The task, with its target."""

    @property
    def hypothesis(self) -> Hypothesis:
        """The learner's hypothesis at this moment."""

    @property
    def history(self) -> Examples:
        """Every example given so far."""

    @property
    def rng(self) -> np.random.Generator:
        """The teacher's own random stream."""

    @property
    def remaining(self) -> int:
        """What is left of the budget."""

    @property
    def levels(self) -> tuple[str, ...]:
        """The task's difficulty levels, which ``task.sample`` takes as distributions."""

    def counterexamples(self, n: int = 1, order: str = "first") -> Inputs:
        """Up to ``n`` different errors: the ``first``, ``worst``, ``nearest`` or ``random`` ones."""

    def error_mass(self) -> Fraction:
        """The exact share of the domain that the hypothesis gets wrong."""

    def try_examples(self, inputs: object) -> Hypothesis | None:
        """What a copy of the learner would learn from these inputs, or None if nothing fits. It counts as a probe."""

    def count_probes(self, n: int) -> None:
        """Add to the teacher's recorded effort, for a search of its own."""


class Teacher(ABC):
    """A policy that is called with a ``View`` each round and returns the inputs to show next."""

    needs: frozenset[str] = frozenset()
    offers: frozenset[str] = frozenset()
    answers_equivalence: bool = True
    """Whether a learner may submit hypotheses to it."""
    growing_batches: str | None = None
    """The geometric schedule on which its batches end, if they do. It then has the defaults of a stream."""

    def start(self, task: Task, learner: BaseLearner) -> None:  # noqa: B027
        """Forget everything. Raise ``InputError`` to refuse a pairing before the trial starts."""

    @abstractmethod
    def __call__(self, view: View) -> Any:
        """A batch of at least one input. Raise ``Stalled`` when there is nothing left to show."""


class StreamTeacher(Teacher):
    """A teacher that only draws from one of the task's distributions. The trial draws for it, in bulk."""

    answers_equivalence = False
    distribution: str
    skip = True

    def __call__(self, view: View) -> Inputs:
        return view.task.sample(1, view.rng, self.distribution)
