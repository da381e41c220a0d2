"""Theorem 3.2: every learner fails on some function of a class until it has told the closest two apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations
from os import PathLike

import numpy as np
from oxidd.bdd import BDDFunction

from teachsim.bounds.formulas import chance_of_missing, critical_samples, samples_to_miss_rarely
from teachsim.bounds.pieces import cube_task
from teachsim.core.exceptions import InputError, Intractable
from teachsim.core.hypothesis import Hypothesis
from teachsim.cube.functions.diagram import DONT_CARE
from teachsim.cube.functions.formula import Formula
from teachsim.cube.functions.linear import Linear
from teachsim.cube.proofs.structure import ENUMERATION_LIMIT, Structure
from teachsim.cube.tasks.task import CubeTask
from teachsim.registry.building import Named

Pairs = dict[tuple[int, int], Fraction]
"""The disagreement of each pair of tasks that are different functions, keyed by their indices."""


@dataclass(frozen=True)
class ClassBound:
    """Bounds for learning a function of a class from independent random examples, as ``class_bound`` returns them.

    A learner fails if its hypothesis after exactly n examples is not exact.

    Attributes:
        disagreement: The least chance p that two different functions of the class disagree on a random input.
        pair: The names of the two functions that are that close.
        functions: The number k of different functions in the class.
        method: How p was counted: ``"diagram"`` or ``"enumeration"``.
    """

    disagreement: Fraction
    pair: tuple[str, str]
    functions: int
    method: str

    @property
    def samples(self) -> Fraction | float:
        """The number of examples up to which any learner fails on one of the pair with a chance of at least 1/4.

        It is 1 / (2p), or infinity if p is 0.
        """
        return critical_samples(self.disagreement)

    def failure_at_least(self, n: int) -> float:
        """Bound from below the chance that any learner fails.

        Args:
            n: The number of random examples.

        Returns:
            (1 - p)^n / 2. The mean of the learner's chances of failure on the two functions of ``pair`` is at least
            this, and so is the larger of the two.
        """
        return chance_of_missing(self.disagreement, n, Fraction(1, 2))

    def failure_at_most(self, n: int) -> float:
        """Bound from above the chance that a consistent learner fails.

        A consistent learner picks a function of the class that fits its examples.

        Args:
            n: The number of random examples.

        Returns:
            (k - 1) (1 - p)^n, or 1 if that is larger. It holds for every target in the class.
        """
        return min(1.0, chance_of_missing(self.disagreement, n, self.functions - 1))

    def enough_samples(self, failure: float = 0.25) -> int | float:
        """Find a number of examples that suffices for a learner that picks a function of the class that fits them.

        Args:
            failure: The chance of failure to allow, strictly between 0 and 1.

        Returns:
            ln((k - 1) / failure) / p, rounded up, or infinity if p is 0.
        """
        if not 0 < failure < 1:
            raise InputError(f"the chance of failure must lie between 0 and 1, not {failure}")
        return samples_to_miss_rarely(self.disagreement, Fraction(failure) / (self.functions - 1))


def class_bound(task: object, against: object, *, distribution: str = "uniform", seed: int = 0) -> ClassBound:
    """Bound the number of random examples that any learner needs to learn a class of functions exactly.

    No learner can tell two functions apart before it has drawn an input on which they disagree. So the two closest
    functions of the class set the bound.

    Args:
        task: One function of the class: a task from bits to one bit, in any form that ``teachsim.run`` takes.
        against: The other functions of the class, as one task or several. Their inputs are matched to those of ``task``
            as in ``teachsim.verify``.
        distribution: The name of one of ``task``'s distributions or levels, from which the examples are drawn.
        seed: The seed for tasks whose target is drawn at random.

    Returns:
        A ``ClassBound``.

    Raises:
        InputError: The tasks are all the same function, or they differ in their inputs or don't-cares.
        Intractable: The tasks are too large for their disagreement to be counted exactly.

    Examples:
        >>> from teachsim.bounds import class_bound
        >>> class_bound("comparator:m=4", "comparator:m=4,strict=true").samples
        Fraction(8, 1)
    """
    others = against if isinstance(against, Iterable) and not isinstance(against, str | PathLike) else [against]
    first = cube_task(task, seed)
    members = [first, *(_matched(first, cube_task(other, seed)) for other in others)]
    try:
        pairs, method = _by_diagrams(members, distribution), "diagram"
    except Intractable as limit:
        require_enumerable(first.piece, distribution, limit)
        pairs, method = _by_enumeration(members), "enumeration"
    if not pairs:
        raise InputError("the tasks are all the same function on their domain, so there is nothing to tell apart")
    functions = sum(all((earlier, place) in pairs for earlier in range(place)) for place in range(len(members)))
    one, other = min(pairs, key=pairs.__getitem__)
    return ClassBound(pairs[one, other], (members[one].name, members[other].name), functions, method)


def require_enumerable(task: CubeTask, distribution: str, limit: Intractable) -> None:
    """Raise ``Intractable`` unless enumeration can take over from decision diagrams, which have met ``limit``."""
    if distribution != "uniform" or task.n_inputs > ENUMERATION_LIMIT:
        raise Intractable(
            f"{limit}, and enumeration counts only the uniform distribution, on up to {ENUMERATION_LIMIT} input bits"
        )


def _matched(first: Named[CubeTask], other: Named[CubeTask]) -> Named[CubeTask]:
    try:
        return Named(other.name, other.piece.in_order_of(first.piece))
    except InputError as error:
        if first.piece.n_inputs == other.piece.n_inputs:
            raise
        raise InputError(
            f"{first.name!r} has {first.piece.n_inputs} input bits, but {other.name!r} {other.piece.n_inputs}"
        ) from error


def _different_domains(one: str, other: str) -> InputError:
    return InputError(
        f"{one!r} and {other!r} have different don't-cares, so their examples do not come from one distribution"
    )


def _by_diagrams(members: Sequence[Named[CubeTask]], distribution: str) -> Pairs:
    first = members[0].piece
    measure, (space, target, domain) = first.distribution(distribution), first.structure.bdds()

    def build(function: Hypothesis) -> BDDFunction:
        if isinstance(function, Formula | Linear):
            return space.build(function)
        diagram = Structure(first.n_inputs, function, None, space.order).diagram()
        return space.attempt(partial(diagram.evaluate, space.variables, space.true))

    positives = [space.attempt(partial(domain.__and__, target))]
    for member in members[1:]:
        structure = member.piece.structure
        if (space.true if structure.domain is None else build(structure.domain)) != domain:
            raise _different_domains(members[0].name, member.name)
        positives.append(space.attempt(partial(domain.__and__, build(structure.target))))
    return {
        (i, j): measure.probability(space.attempt(partial(one.__xor__, other)))
        for (i, one), (j, other) in combinations(enumerate(positives), 2)
        if one != other
    }


def _by_enumeration(members: Sequence[Named[CubeTask]]) -> Pairs:
    counts, size = dict.fromkeys(combinations(range(len(members)), 2), 0), 0
    for blocks in zip(*(member.piece.structure.block_values() for member in members), strict=True):
        cares = blocks[0] != DONT_CARE
        size += int(np.count_nonzero(cares))
        for member, block in zip(members[1:], blocks[1:], strict=True):
            if not np.array_equal(block != DONT_CARE, cares):
                raise _different_domains(members[0].name, member.name)
        for i, j in counts:
            counts[i, j] += int(np.count_nonzero(blocks[i] != blocks[j]))
    return {pair: Fraction(count, size) for pair, count in counts.items() if count}
