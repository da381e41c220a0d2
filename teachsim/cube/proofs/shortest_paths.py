"""The errors of a halfspace, from shortest paths in the target's diagram. Nothing is enumerated."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.method import Method
from teachsim.cube.functions.bits import from_indices
from teachsim.cube.functions.linear import Linear
from teachsim.cube.proofs.cheap_paths import CheapPaths, Proposals
from teachsim.cube.proofs.paths import ClassPaths
from teachsim.cube.proofs.structure import Structure


class _Side:
    """One class of the target, with costs such that its errors are the paths that cost at most ``limit``."""

    def __init__(self, paths: ClassPaths, linear: Linear, label: int) -> None:
        self.paths = paths
        *self.costs, self.offset = linear.numerators if label else [-n for n in linear.numerators]
        # A positive is wrong below 0 and a negative from 0 up. An error's cost plus the offset is -|score|.
        self.limit = -self.offset - label

    def worst(self, n: int) -> list[tuple[int, int]]:
        cheapest = self.paths.cheapest_several(self.costs, n)
        return [(cost + self.offset, index) for cost, index in cheapest if cost <= self.limit]

    def error_starting_with(self, prefix: int, length: int) -> int | None:
        costs, limit = list(self.costs), self.limit
        for index in range(length):
            if prefix >> (length - 1 - index) & 1:
                costs[index] -= self._penalty
                limit -= self._penalty
            else:
                costs[index] += self._penalty
        cost, found = self.paths.cheapest(costs)
        return found if cost <= limit else None

    @cached_property
    def _penalty(self) -> int:
        """So large that no path which strays from a prefix can stay within the limit."""
        return sum(map(abs, self.costs)) + abs(self.limit) + 1


class ShortestPaths(Method):
    """A halfspace is exact if its lowest score on a positive is >= 0 and its highest on a negative is < 0."""

    name = "shortest-path"

    def __init__(self, structure: Structure, linear: Linear) -> None:
        self._structure = structure
        self._linear = linear

    @cached_property
    def _wrong_sides(self) -> list[tuple[_Side, tuple[int, int]]]:
        """The classes that hold errors, each with its worst one."""
        classes = enumerate(self._structure.class_paths())
        sides = [_Side(paths, self._linear, label) for label, paths in classes if not paths.empty]
        return [(side, worst) for side in sides for worst in side.worst(1)]

    def witness(self) -> Inputs:
        return self.worst(1)

    def worst(self, n: int) -> Inputs:
        errors = [e for side, worst in self._wrong_sides for e in (side.worst(n) if n > 1 else [worst])]
        return from_indices([index for _, index in sorted(errors)[:n]], self._linear.n_inputs)

    def first(self, n: int) -> Inputs:
        return from_indices(islice(self._in_order(), n), self._linear.n_inputs)

    def _in_order(self) -> Iterator[int]:
        """The index of every error. Leading bits are fixed one at a time, and a known error saves a search."""
        n_inputs = self._linear.n_inputs
        # Each prefix comes with the sides that may have an error under it, and one of their errors so far.
        pending = [(0, 0, [(side, worst[1]) for side, worst in self._wrong_sides])]
        while pending:
            length, prefix, sides = pending.pop()
            if not any(error >> (n_inputs - length) == prefix for _, error in sides):
                searched = [(side, side.error_starting_with(prefix, length)) for side, _ in sides]
                if not (sides := [(side, error) for side, error in searched if error is not None]):
                    continue
            if length == n_inputs:
                yield prefix
            else:
                pending += [(length + 1, 2 * prefix + bit, sides) for bit in (1, 0)]


class RoundedPaths(Method):
    """Uniform errors of a halfspace, however many there are. They are drawn without being counted."""

    name = "rounded-paths"

    def __init__(self, structure: Structure, linear: Linear) -> None:
        self._structure, self._linear = structure, linear

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        sides = [_Side(paths, self._linear, label) for label, paths in enumerate(self._structure.class_paths())]
        errors = [CheapPaths(side.paths, side.costs, side.limit) for side in sides]
        # With few errors, different ones are slow to come by chance, and there may not be enough.
        if len(few := list(islice(chain(*(paths.indices() for paths in errors)), 2 * n))) < 2 * n:
            return rng.permutation(from_indices(few, self._linear.n_inputs))[:n]
        proposals = Proposals([(Fraction(1), paths) for paths in errors])
        found: dict[bytes, Inputs] = {}
        while len(found) < n and (error := proposals.draw(rng)) is not None:
            found[error.tobytes()] = error
        return np.concatenate(list(found.values()))
