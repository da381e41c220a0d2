"""Learners: they turn examples into a hypothesis, and never hold the target."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples, History
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.queries import Query
from teachsim.core.spaces import BIT, Space

Fields = dict[str, Any]
"""The part of a saved learner that is JSON."""
Arrays = dict[str, NDArray[Any]]
"""The part of a saved learner that is arrays, each with a name."""


@dataclass(frozen=True)
class Domain:
    """The description of a task that a learner is given. It does not hold the target.

    Attributes:
        n_inputs: The number of bits in an input, or None if inputs are not bit vectors.
        input_names: The name of each of those bits, if they have names.
        hints_taken: The hints that ``hint`` has handed out so far, by name.
        tokens: If an input is a row of token numbers, the text that each number stands for.
        input_space: The ``Space`` of the inputs. In a trial it is never None.
        output_space: The ``Space`` of the labels. A label is one bit unless the learner offers another kind.
    """

    n_inputs: int | None
    input_names: tuple[str, ...] | None = None
    _hints: Mapping[str, Any] = field(default_factory=dict, repr=False)
    _history: History = field(default_factory=History, repr=False)
    hints_taken: dict[str, Any] = field(default_factory=dict, repr=False)
    tokens: tuple[str, ...] | None = field(default=None, repr=False)
    input_space: Space | None = field(default=None, repr=False)
    output_space: Space = field(default=BIT, repr=False)

    def hint(self, name: str) -> Any:
        """Take a piece of side information from the task. The trial's record lists every hint that was taken.

        Args:
            name: The name of the hint, such as ``"order"`` for a good order of the inputs.

        Returns:
            The hint, or None if the task has none of that name.
        """
        if name in self._hints:
            self.hints_taken[name] = self._hints[name]
        return self._hints.get(name)

    def new_history(self) -> History:
        """Return an empty store for the task's examples, which has ``append(examples)`` and ``examples()``."""
        return deepcopy(self._history)


class Unrealizable(Exception):
    """Raised by a learner that has proved that no hypothesis of its class fits the examples.

    The trial then ends with the outcome ``unrealizable``.

    Args:
        reason: Why nothing fits. It becomes the record's ``message``.
        certificate: The examples that no hypothesis fits. The trial checks that they have true labels and lie in the
            domain. It does not check that they rule out the class.
    """

    def __init__(self, reason: str, certificate: Examples) -> None:
        super().__init__(reason)
        self.certificate = certificate


class BaseLearner(ABC):  # noqa: B024
    """What passive and active learners declare about themselves. ``Learner`` describes the attributes."""

    needs: frozenset[str] = frozenset()
    offers: frozenset[str] = frozenset()
    streaming: bool = False
    device: str = "cpu"

    def check(self, domain: Domain) -> None:  # noqa: B027
        """Refuse a task before the trial starts. By default every task is accepted.

        Args:
            domain: The description of the task.

        Raises:
            InputError: The learner cannot work on this task.
        """


class Learner(BaseLearner):
    """A passive learner, which turns the examples that it is given into a hypothesis.

    A subclass must write ``start``, ``update`` and ``hypothesis``. A learner that refits from scratch can be a plain
    function instead: see ``register_learner``. A learner that chooses its own queries is an ``ActiveLearner``.

    Attributes:
        needs: Words for what the learner requires of the task or the teacher, such as ``"cube"``. A trial is refused if
            no piece offers one of them.
        offers: Words for what the learner provides, such as ``"scores"`` or ``"linear"``.
        cheap: Whether it is fast enough to be refitted and checked after every example of a long stream. It then has a
            larger default budget, and under ``iid`` the default schedule ``every``.
        streaming: Whether it trains on each example once and does not keep it. The trial then keeps no examples either,
            and by default checks the learner on a geometric schedule.
        copyable: Whether ``copy.deepcopy`` gives an independent learner. ``View.try_examples`` needs that.
        planned_samples: The number of samples in its training plan, if it has one. That is then the default budget.
        device: What it computes on. The trial reads this at its end, for the record.

    Examples:
        >>> import numpy as np
        >>> import teachsim
        >>> class Conjunction(teachsim.Learner):
        ...     def start(self, domain, rng):
        ...         self.needed = np.ones(domain.n_inputs, bool)
        ...     def update(self, examples):
        ...         self.needed &= examples.inputs[examples.labels == 1].all(axis=0)
        ...     def hypothesis(self):
        ...         return teachsim.Linear(self.needed, bias=-self.needed.sum())
        >>> teachsim.run("threshold:weights=1/0/1,bias=-2", Conjunction, "first-counterexample").outcome
        'exact'
    """

    copyable: bool = True
    cheap: bool = False
    planned_samples: int | None = None

    @abstractmethod
    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        """Begin a new trial, and forget everything from an earlier one.

        Args:
            domain: The description of the task.
            rng: The generator from which all the learner's randomness must come.
        """

    @abstractmethod
    def update(self, examples: Examples) -> None:
        """Take in a batch of examples. Fitting can wait until ``hypothesis`` is called.

        Args:
            examples: The new examples only. They may repeat earlier ones, and their arrays are read-only.
        """

    @abstractmethod
    def hypothesis(self) -> Hypothesis:
        """Fit the examples so far, of which there may be none.

        Returns:
            A hypothesis that later calls of ``update`` do not change.

        Raises:
            Unrealizable: No hypothesis of the learner's class fits the examples.
        """

    def count_harmless(self, examples: Examples) -> int:
        """Count the upcoming random draws that would certainly leave the hypothesis as it is.

        Under the teacher ``iid``, the trial gives these draws in one batch, with no refit or check between them.

        Args:
            examples: The upcoming draws, in order. The learner must not learn from them here.

        Returns:
            How many examples at the start of the batch are harmless. The default, 0, is always safe.
        """
        return 0

    def symmetries(self, domain: Domain) -> frozenset[str]:
        """Declare the learner's symmetries, from which ``teachsim.bounds.symmetry_bound`` derives a lower bound.

        A learner has a symmetry if transforming its examples transforms its hypothesis in the same way. For example,
        swapping two inputs in every example swaps their two weights. For a randomised learner, this need only hold for
        the distribution of its hypotheses. ``teachsim.bounds.check_symmetry`` tests a declaration.

        Args:
            domain: The description of the task.

        Returns:
            Any of three words, and by default none. ``"labels"`` stands for flipping all labels, and ``"variables"``
            for every permutation of the d inputs. ``"pairs"`` stands for the permutations that keep each input i paired
            with input i + d/2.
        """
        return frozenset()

    def pack(self) -> tuple[Fields, Arrays]:
        """Give the learner's options and state, for ``save_learner``. A learner that writes this writes ``unpack`` too.

        Returns:
            Two dicts with strings as keys. The first holds what JSON can hold, so a tuple comes back as a list. The
            second holds arrays of booleans, integers or floats.
        """
        raise NotImplementedError

    @classmethod
    def unpack(cls, fields: Fields, arrays: Arrays) -> Self:
        """Make a learner from what ``pack`` returned, for ``load_learner``.

        Args:
            fields: The first dict, as it was read from the file. Raise ``InputError`` if it makes no sense.
            arrays: The second dict. The learner may keep the arrays and write to them.

        Returns:
            A learner that gives the same hypothesis and goes on with ``update``, without a call to ``start``.
        """
        raise NotImplementedError


Dialogue = Generator[Query, Examples, Any]


class ActiveLearner(BaseLearner):
    """A learner that chooses its own queries. A subclass must write ``queries``.

    A generator function can serve in place of a subclass: see ``register_learner``.

    Attributes:
        needs: Words for what the learner requires of the task or the teacher. The default is ``"equivalence"``, a
            teacher that answers a hypothesis with a counterexample.
        offers: Words for what the learner provides, such as ``"scores"`` or ``"linear"``.
        streaming: Whether the trial should keep none of the examples.
        device: What it computes on. The trial reads this at its end, for the record.

    Examples:
        This learner of monotone conjunctions asks, for each bit, whether the target needs it.

        >>> import numpy as np
        >>> import teachsim
        >>> class Flips(teachsim.ActiveLearner):
        ...     def queries(self, domain, rng):
        ...         answer = yield teachsim.Membership(1 - np.eye(domain.n_inputs, dtype=int))
        ...         needed = 1 - answer.labels.astype(int)
        ...         yield teachsim.Equivalence(teachsim.Linear(needed, -needed.sum()))
        >>> trial = teachsim.run("conjunction:d=6,monotone=true", Flips(), "first-counterexample")
        >>> trial.outcome, trial.membership_queries
        ('exact', 6)
    """

    needs = frozenset({"equivalence"})

    @abstractmethod
    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        """Learn by asking, as a generator: ``answer = yield query``.

        The generator may end by returning a last hypothesis, which the trial checks.

        Args:
            domain: The description of the task.
            rng: The generator from which all the learner's randomness must come.

        Yields:
            A ``Membership``, ``Equivalence``, ``Draw`` or ``Propose``. The trial sends back the ``Examples`` that
            answer it.
        """
