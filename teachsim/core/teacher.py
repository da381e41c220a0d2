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
    """What a teacher can see and try in one round of a trial. The trial passes a view to each call of the teacher.

    With a passive learner, a round counts as an equivalence query if the teacher uses ``hypothesis``,
    ``counterexamples`` or ``error_mass``, unless the teacher sets ``answers_equivalence`` to false.

    Examples:
        A teacher that shows the two errors with the largest |score|:

        >>> import teachsim
        >>> def two_worst(view):
        ...     return view.counterexamples(2, order="worst")
        >>> teachsim.run("comparator:m=3", "max-margin", two_worst).outcome
        'exact'
    """

    @property
    def task(self) -> Task:
        """The task. A teacher may use its ``label`` and ``sample`` freely, and neither is counted."""

    @property
    def hypothesis(self) -> Hypothesis:
        """The learner's hypothesis at this moment."""

    @property
    def history(self) -> Examples:
        """Every example that the learner has received so far, in order. A streaming learner has no history."""

    @property
    def rng(self) -> np.random.Generator:
        """The teacher's own random generator, which the trial's seed fixes."""

    @property
    def remaining(self) -> int:
        """The number of samples that are left in the budget."""

    @property
    def levels(self) -> tuple[str, ...]:
        """The task's difficulty levels, which ``task.sample`` takes as distributions."""

    def counterexamples(self, n: int = 1, order: str = "first") -> Inputs:
        """Find inputs on which the learner's hypothesis is wrong.

        Args:
            n: The number of different errors to find.
            order: Which errors to take. ``"first"`` takes the first in the domain's order, ``"worst"`` those with the
                largest |score|, ``"nearest"`` those with the smallest, and ``"random"`` draws them uniformly.

        Returns:
            A batch of ``n`` inputs, or of all the errors if there are fewer.

        Raises:
            Intractable: No method can find such errors exactly at this size.
        """

    def error_mass(self) -> Fraction:
        """Count the errors of the learner's hypothesis.

        Returns:
            The exact share of the domain on which the hypothesis is wrong.

        Raises:
            Intractable: No method can count the errors exactly at this size.
        """

    def try_examples(self, inputs: object) -> Hypothesis | None:
        """Teach a copy of the learner, and leave the learner itself as it is. Each call counts as one probe.

        Args:
            inputs: A batch of inputs from the domain, which the task labels.

        Returns:
            The copy's new hypothesis, or None if no hypothesis of its class fits.

        Raises:
            InputError: The learner is active or cannot be copied, or an input is outside the domain.
        """

    def count_probes(self, n: int) -> None:
        """Add the effort of the teacher's own search to the record's ``teacher_probes``.

        Args:
            n: The number of probes to add, such as the number of inputs that were tried on the hypothesis.
        """


class Teacher(ABC):
    """The piece of a trial that chooses which inputs the learner is shown. The task supplies their labels.

    A subclass must write ``__call__``. A teacher without state can be a plain function of a ``View`` instead.

    Attributes:
        needs: Words for what the teacher requires of the task or the learner, such as ``"scores"``. A trial is refused
            if no piece offers one of them.
        offers: Words for what the teacher provides.
        answers_equivalence: Whether an active learner may submit hypotheses to it, to get counterexamples.

    Examples:
        >>> import teachsim
        >>> class GrowingBatches(teachsim.Teacher):
        ...     def start(self, task, learner):
        ...         self.size = 0
        ...     def __call__(self, view):
        ...         self.size += 1
        ...         return view.counterexamples(self.size)
        >>> teachsim.run("comparator:m=3", "max-margin", GrowingBatches).outcome
        'exact'
    """

    needs: frozenset[str] = frozenset()
    offers: frozenset[str] = frozenset()
    answers_equivalence: bool = True
    growing_batches: str | None = None
    """If its batches end on a geometric schedule, the spec of that schedule. The default budget is then iid's."""

    def start(self, task: Task, learner: BaseLearner) -> None:  # noqa: B027
        """Begin a new trial, and forget everything from an earlier one.

        Args:
            task: The trial's task.
            learner: The trial's learner, which has not started yet. The teacher may read what it declares.

        Raises:
            InputError: The teacher cannot work with this task or learner. The trial is then refused.
        """

    @abstractmethod
    def __call__(self, view: View) -> Any:
        """Choose the inputs of the next round.

        Args:
            view: What the teacher can see and try.

        Returns:
            A batch of at least one input from the domain, in any form that ``task.as_inputs`` takes.

        Raises:
            Stalled: The teacher has nothing left to show.
        """


class StreamTeacher(Teacher):
    """A teacher that only draws from one of the task's distributions. The trial draws for it, in bulk."""

    answers_equivalence = False
    distribution: str
    skip = True

    def __call__(self, view: View) -> Inputs:
        return view.task.sample(1, view.rng, self.distribution)
