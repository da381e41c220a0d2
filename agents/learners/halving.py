"""The halving algorithm."""

from collections.abc import Iterable

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.hypothesis import as_hypothesis
from teachsim.core.learner import Domain, Learner, Unrealizable
from teachsim.core.numbers import as_count
from teachsim.cube.functions.bits import Bits

from .finite_classes import NamedTable, check_size, count_members, listed_class, named_class
from .mistake_driven import count_leading

CLASSES = ("conjunctions", "disjunctions", "monotone-conjunctions", "monotone-disjunctions", "parities", "thresholds")
MAX_WEIGHT = 100


def mistake_bound(class_size: int) -> int:
    """Bound the mistakes that the learner ``halving`` makes on a member of its class.

    Args:
        class_size: The number of different functions in the class.

    Returns:
        The most mistakes, under any teacher.
    """
    return class_size.bit_length() - 1


class Halving(Learner):
    """Predicts the majority vote of all members of a finite class that fit the examples.

    A tie predicts 1. Each mistake removes at least half of the members that are left, so on a member of a class C the
    learner makes at most floor(log2 |C|) mistakes (Barzdin and Freivalds, 1972; Littlestone, 1988).

    Args:
        concepts: The class: ``conjunctions``, ``disjunctions``, ``monotone-conjunctions``, ``monotone-disjunctions``,
            ``parities`` or ``thresholds``. From Python, it may also be a list of hypotheses or of functions of a batch.
        max_weight: The largest absolute value of the integer weights in the class ``thresholds``.
    """

    needs = frozenset({"cube"})
    offers = frozenset({"formula"})
    cheap = True

    def __init__(self, concepts: str | Iterable[object] = "conjunctions", max_weight: int = 3) -> None:
        if isinstance(concepts, str) or not isinstance(concepts, Iterable):
            if concepts not in CLASSES:
                raise unknown("class", str(concepts), CLASSES)
            self._name, self._members = str(concepts), []
        else:
            self._name, self._members = "", [as_hypothesis(member) for member in concepts]
            if not self._members:
                raise InputError("the list of concepts is empty")
        as_count(max_weight, "max_weight", 1, MAX_WEIGHT)
        self._max_weight = max_weight

    def check(self, domain: Domain) -> None:
        d = domain.n_inputs or 0
        check_size(lambda: len(self._members) or count_members(self._name, d, self._max_weight), d)
        for place, member in enumerate(self._members):
            if member.n_inputs not in (None, d):
                raise InputError(f"concept {place} has {member.n_inputs} input bits and the task {d}")

    def class_size(self, n_inputs: int) -> int:
        """The number of different functions in the class."""
        self.check(Domain(n_inputs))
        return len(self._tables(n_inputs))

    def _tables(self, d: int) -> Bits:
        return listed_class(self._members, d) if self._members else named_class(self._name, d, self._max_weight)

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._names = domain.input_names or ()
        self._places = 1 << np.arange(len(self._names))[::-1]
        self._telling = domain.new_history()
        self._alive = self._tables(len(self._names))
        self._votes: Bits | None = None

    def update(self, examples: Examples) -> None:
        while len(examples := examples[self.count_harmless(examples) :]):
            self._telling.append(examples[:1])
            byte, bit = divmod(int(examples.inputs[0] @ self._places), 8)
            self._alive = self._alive[(self._alive[:, byte] >> (7 - bit)) & 1 == examples.labels[0]]
            self._votes = None
            if len(self._alive) == 0:
                what = f"none of the {self._name or 'listed concepts'}"
                raise Unrealizable(f"{what} fits these examples", self._telling.examples())

    def hypothesis(self) -> NamedTable:
        return NamedTable(2 * self._count_votes() >= len(self._alive), self._names)

    def count_harmless(self, examples: Examples) -> int:
        """Count the first examples that would remove no member, because the vote on them is unanimous and right.

        Args:
            examples: The upcoming examples, in order.

        Returns:
            How many come before the first that would remove a member.
        """
        votes = self._count_votes()[examples.inputs @ self._places]
        return count_leading(votes != np.where(examples.labels, len(self._alive), 0))

    def _count_votes(self) -> Bits:
        if self._votes is None:
            size = 1 << len(self._names)
            self._votes = np.zeros(size, np.int64)
            for start in range(0, len(self._alive), rows := (1 << 22) // size):
                self._votes += np.unpackbits(self._alive[start : start + rows], axis=1, count=size).sum(
                    axis=0, dtype=np.int32
                )
        return self._votes
