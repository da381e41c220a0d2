"""Exact comparisons of a task with itself on permuted inputs, by diagrams or by enumeration."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from oxidd.bdd import BDDFunction

from teachsim.bounds.groups import Permutation
from teachsim.core.exceptions import InputError, Intractable
from teachsim.cube.distributions.distribution import Part
from teachsim.cube.functions import diagram
from teachsim.cube.functions.diagram import DONT_CARE
from teachsim.cube.proofs.structure import TABULATION_LIMIT, Structure
from teachsim.cube.tasks.matching import rewired
from teachsim.cube.tasks.task import CubeTask

INPUTS_PER_NODE = 256
"""About how many inputs are enumerated in the time that one node of a diagram takes."""
_OVERHEAD = 200


class Comparison(NamedTuple):
    disagreement: Fraction
    same: bool
    opposite: bool
    """Whether the labels differ everywhere. Like ``same``, it includes inputs that the distribution never draws."""


class Gauge(ABC):
    method: str
    work = 0
    """The work so far, in diagram nodes. It stands in for time, so that a search ends alike on every machine."""

    @abstractmethod
    def preserves(self, permutation: Permutation) -> bool:
        """Tell whether the permutation leaves both the domain and the distribution as they are."""

    @abstractmethod
    def compare(self, permutation: Permutation) -> Comparison:
        """Compare h(x) with h(x[permutation]). The permutation must pass ``preserves``."""


class DiagramGauge(Gauge):
    method = "diagram"

    def __init__(self, task: CubeTask, distribution: str) -> None:
        self._measure = task.distribution(distribution)
        self._space, target, self._domain = task.structure.bdds()
        self._positives = self._space.attempt(partial(self._domain.__and__, target))
        self._negatives = self._space.attempt(partial(self._domain.__xor__, self._positives))
        self._levels = {index: level for level, index in enumerate(self._space.order)}
        self._is_flat = distribution == "uniform"
        self.nodes = self._positives.node_count()

    def _permuted(self, function: BDDFunction, permutation: Permutation) -> BDDFunction:
        variables = self._space.variables
        changes = [(self._levels[i], variables[source]) for i, source in enumerate(permutation) if i != source]
        if not changes:
            return function
        return self._space.attempt(partial(function.substitute, BDDFunction.make_substitution(changes)))

    @cached_property
    def _norm(self) -> Fraction:
        return self._overlap(self._measure.parts)

    def _overlap(self, parts: list[Part]) -> Fraction:
        """The sum over inputs of their mass times their mass under these parts, which have the same shares."""
        total, measure = Fraction(0), self._measure
        for share, part in zip(measure.shares, measure.parts, strict=True):
            for other_share, other in zip(measure.shares, parts, strict=True):
                odds = part.odds or other.odds
                if part.odds and other.odds:
                    odds = tuple((a[0] * b[0], a[1] * b[1]) for a, b in zip(part.odds, other.odds, strict=True))
                both = Part(self._space, part.region, odds).within(other.region)
                total += share * other_share * Fraction(both.weight, part.weight * other.weight)
        return total

    def preserves(self, permutation: Permutation) -> bool:
        if self._permuted(self._domain, permutation) != self._domain:
            return False
        sources = np.argsort(permutation)
        images = [
            Part(
                part.space, self._permuted(part.region, permutation), part.odds and tuple(part.odds[i] for i in sources)
            )
            for part in self._measure.parts
        ]
        if all((a.region, a.odds) == (b.region, b.odds) for a, b in zip(images, self._measure.parts, strict=True)):
            return True
        # Different parts can add up to the same masses. Vectors u and v of one length are equal if u . v = u . u.
        return self._overlap(images) == self._norm

    def compare(self, permutation: Permutation) -> Comparison:
        try:
            image = self._permuted(self._positives, permutation)
            differ = self._space.attempt(partial(image.__xor__, self._positives))
        except Intractable:
            self.work += 2 * diagram.NODE_LIMIT
            raise
        nodes = self.nodes + differ.node_count() + len(permutation)
        self.work += _OVERHEAD + nodes * (1 if self._is_flat else 10 * len(self._measure.parts))
        return Comparison(self._measure.probability(differ), image == self._positives, image == self._negatives)


class EnumerationGauge(Gauge):
    """Compares by trying every input, which works for the uniform distribution only."""

    method = "enumeration"

    def __init__(self, task: CubeTask) -> None:
        self._structure, d = task.structure, task.n_inputs
        self._table = np.concatenate(list(task.structure.block_values())) if d <= TABULATION_LIMIT else None
        self._size = (1 << d) - sum(int(np.count_nonzero(block == DONT_CARE)) for block in self._dont_care_blocks())
        if self._size == 0:
            raise InputError("every input of the task is a don't-care")

    def _dont_care_blocks(self) -> Iterator[NDArray[Any]]:
        return iter(()) if self._structure.domain is None else self._structure.block_values()

    def _blocks(self, permutation: Permutation) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        own, d = self._structure, self._structure.n_inputs
        if self._table is not None:
            return iter([(self._table, self._table.reshape((2,) * d).transpose(np.argsort(permutation)).ravel())])
        places = list(permutation)
        domain = None if own.domain is None else rewired(own.domain, places, d)
        image = Structure(d, rewired(own.target, places, d), domain, own.order)
        return zip(own.block_values(), image.block_values(), strict=True)

    def preserves(self, permutation: Permutation) -> bool:
        return self._structure.domain is None or all(
            np.array_equal(own == DONT_CARE, image == DONT_CARE) for own, image in self._blocks(permutation)
        )

    def compare(self, permutation: Permutation) -> Comparison:
        self.work += _OVERHEAD + (1 << len(permutation)) // INPUTS_PER_NODE
        count = sum(int(np.count_nonzero(own != image)) for own, image in self._blocks(permutation))
        return Comparison(Fraction(count, self._size), count == 0, count == self._size)
