"""Groups of input permutations and label flips."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from teachsim.core.exceptions import InputError, unknown

WORDS = ("labels", "pairs", "variables")
Permutation = tuple[int, ...]
Move = tuple[tuple[int, int], ...]
"""The pairs of indices that one step swaps."""


@dataclass(frozen=True)
class Symmetry:
    """A transformation of functions on bits: a permutation of the inputs, and perhaps a flip of the label.

    Attributes:
        permutation: The indices of the inputs in their new order. A function h becomes ``h(x[permutation])``.
        flips_labels: Whether the new function also gives the opposite label.
    """

    permutation: Permutation
    flips_labels: bool

    def describe(self, names: Sequence[str]) -> str:
        """Put the transformation into words.

        Args:
            names: The name of each input.

        Returns:
            A text such as ``"swap a and b, flip the label"``.
        """
        steps, seen = [], set()
        for start, source in enumerate(self.permutation):
            if start in seen or source == start:
                continue
            cycle = [start]
            while (source := self.permutation[cycle[-1]]) != start:
                cycle.append(source)
            seen.update(cycle)
            named = [names[index] for index in cycle]
            steps.append("swap " + " and ".join(named) if len(cycle) == 2 else "rotate " + " <- ".join(named))
        return ", ".join(steps + ["flip the label"] * self.flips_labels)


def moved(permutation: Permutation, move: Move) -> Permutation:
    """Return the permutation after the move's swaps."""
    result = list(permutation)
    for one, other in move:
        result[one], result[other] = result[other], result[one]
    return tuple(result)


class Group:
    """The group of transformations that a learner's ``symmetries`` declare.

    ``order`` is the order of the inputs in the task's decision diagrams.
    """

    def __init__(self, words: Iterable[str], order: Sequence[int]) -> None:
        self.words = tuple(sorted(words))
        for word in self.words:
            if word not in WORDS:
                raise unknown("symmetry", word, WORDS)
        self.flips_labels = "labels" in self.words
        self.identity = tuple(range(len(order)))
        # A unit is one input, or a pair that stays together. A permutation reorders the units, and may reverse pairs.
        self._units: list[tuple[int, ...]] = []
        if "variables" in self.words:
            self._units = [(index,) for index in order]
        elif "pairs" in self.words:
            half, odd = divmod(len(order), 2)
            if odd:
                raise InputError(f"the symmetry 'pairs' needs an even number of input bits, not {len(order)}")
            self._units = [(index, index + half) for index in order if index < half]

    @property
    def n_permutations(self) -> int:
        return math.factorial(len(self._units)) * math.prod(map(len, self._units))

    def permutations(self) -> Iterator[Permutation]:
        for units in permutations(self._units):
            for sources in product(*({unit: 0, unit[::-1]: 0} for unit in units)):
                yield self._from(sources)

    def draw(self, rng: np.random.Generator) -> Permutation:
        units = [self._units[place] for place in rng.permutation(len(self._units))]
        return self._from([unit[::-1] if rng.integers(2) else unit for unit in units])

    def _from(self, sources: Sequence[tuple[int, ...]]) -> Permutation:
        result = list(self.identity)
        for unit, source in zip(self._units, sources, strict=True):
            for place, index in zip(unit, source, strict=True):
                result[place] = index
        return tuple(result)

    def moves(self, reach: int | None = None) -> Iterator[Move]:
        """Yield swaps of units at most ``reach`` apart. The swaps with a reach of 1 generate the whole group.

        Swaps of near units come first, starting from the end of the order, where inputs tend to matter least.
        """
        units = self._units[::-1]
        for gap in range(1, len(units) if reach is None else reach + 1):
            yield from (tuple(zip(a, b, strict=True)) for a, b in zip(units, units[gap:], strict=False))
            if gap == 1 < len(units):
                yield from self._reversals()
        if len(units) == 1:
            yield from self._reversals()

    def _reversals(self) -> Iterator[Move]:
        return (((unit[0], unit[1]),) for unit in self._units[::-1] if len(unit) == 2)

    def mirror(self, weights: Sequence[int]) -> Permutation:
        """The permutation that comes closest to negating these weights."""
        if "variables" not in self.words:
            return self._from([unit[::-1] for unit in self._units])
        ranked = sorted(self.identity, key=weights.__getitem__)
        return tuple(source for _, source in sorted(zip(ranked, reversed(ranked), strict=True)))
