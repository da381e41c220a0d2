"""The search for the symmetry that changes a function least."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np

from teachsim.bounds.gauges import Comparison, Gauge
from teachsim.bounds.groups import Group, Move, Permutation, Symmetry, moved
from teachsim.core.exceptions import Intractable
from teachsim.cube.functions.bits import from_indices, whole_cube
from teachsim.cube.functions.diagram import DONT_CARE
from teachsim.cube.functions.linear import Linear
from teachsim.cube.tasks.task import CubeTask

EXHAUSTIVE_LIMIT = 1 << 28
"""Permutations times inputs of the cube: all permutations of 9 inputs, or those that keep 6 pairs together."""
WORK_LIMIT = 8_000_000
_STARTS = 3


class Found(NamedTuple):
    """A symmetry that changes the function. These sort by disagreement, and then with the simplest first."""

    disagreement: Fraction
    complexity: int
    permutation: Permutation
    flips_labels: bool

    @property
    def symmetry(self) -> Symmetry:
        return Symmetry(self.permutation, self.flips_labels)


def _changes(group: Group, permutation: Permutation, comparison: Comparison) -> Iterator[Found]:
    """The permutation without and with a flip, where that gives a different function."""
    n_moved = sum(place != source for place, source in enumerate(permutation))
    if not comparison.same:
        yield Found(comparison.disagreement, n_moved, permutation, False)
    if group.flips_labels and not comparison.opposite:
        yield Found(1 - comparison.disagreement, n_moved + 1, permutation, True)


def closest(task: CubeTask, distribution: str, group: Group, gauge: Gauge) -> tuple[Found | None, bool]:
    """The closest different function that was found, and whether none is closer."""
    found = list(_changes(group, group.identity, Comparison(Fraction(0), True, False)))
    if all(_leaves_unchanged(task, move, gauge) for move in group.moves(reach=1)):
        return min(found, default=None), True  # what the generators leave unchanged, the whole group does
    if group.n_permutations << task.n_inputs <= EXHAUSTIVE_LIMIT:
        return _exhaust(task, distribution, group), True
    best = min(found + _LocalSearch(task, group, gauge).run())
    return best, best.disagreement == 0


def _leaves_unchanged(task: CubeTask, move: Move, gauge: Gauge) -> bool:
    target = task.structure.target
    if isinstance(target, Linear) and all(target.numerators[one] == target.numerators[other] for one, other in move):
        return True
    return gauge.compare(moved(tuple(range(task.n_inputs)), move)).same


def _masses(task: CubeTask, distribution: str, cares: Sequence[bool]) -> list[Fraction]:
    """Return the probability of every input, in the order of bit strings."""
    if distribution == "uniform":
        size = sum(cares)
        return [Fraction(int(care), size) for care in cares]
    measure, inputs = task.distribution(distribution), from_indices(np.arange(len(cares)), task.n_inputs)
    masses = np.full(len(inputs), Fraction(0))
    for share, part in zip(measure.shares, measure.parts, strict=True):
        region = part.space.layered(part.region, part.space.true)
        weights = region.evaluate(list(inputs.T == 1), np.ones(len(inputs), np.bool_)).astype(np.int64).astype(object)
        for column, odds in zip(inputs.T, part.odds or (), strict=False):
            weights = weights * np.array(odds, object)[column]
        masses = masses + weights * (share / part.weight)
    return list(masses)


def _exhaust(task: CubeTask, distribution: str, group: Group) -> Found:
    d, table = task.n_inputs, np.concatenate(list(task.structure.block_values())).astype(np.int8)
    cares = table != DONT_CARE
    # Inputs of equal mass are counted together. float32 holds these counts and indices exactly, and is fast.
    masses, kinds = np.unique(np.array(_masses(task, distribution, cares.tolist())), return_inverse=True)
    members = np.eye(len(masses), dtype=np.float32)[kinds]
    columns = whole_cube(d).T.astype(np.float32)
    found: list[Found] = []
    permutations, size = group.permutations(), int(np.count_nonzero(cares))
    while chunk := list(islice(permutations, (1 << 21) >> d)):
        chunk.sort(key=lambda permutation: sum(map(int.__ne__, permutation, group.identity)))
        place_values = (1 << (d - 1 - np.argsort(chunk, axis=1))).astype(np.float32)
        differ = table[(place_values @ columns).astype(np.intp)] != table
        rows, firsts = np.unique((differ.astype(np.float32) @ members).astype(np.int64), axis=0, return_index=True)
        for counts, first in zip(rows.tolist(), firsts.tolist(), strict=True):
            mass = sum((count * mass for count, mass in zip(counts, masses, strict=True)), Fraction(0))
            found += _changes(group, chunk[first], Comparison(mass, sum(counts) == 0, sum(counts) == size))
        found = sorted(found)[:1]
    return found[0]


class _LocalSearch:
    """Tries every single swap, and then improves the best ones by further swaps until the allowed work is spent."""

    def __init__(self, task: CubeTask, group: Group, gauge: Gauge) -> None:
        self._target, self._group, self._gauge = task.structure.target, group, gauge
        self._limit = gauge.work + WORK_LIMIT

    def run(self) -> list[Found]:
        group, found = self._group, list[Found]()
        for move in group.moves():
            if self._is_spent() and any(not some.flips_labels for some in found):
                break
            found += self._try(moved(group.identity, move))
        if group.flips_labels and isinstance(self._target, Linear) and not self._is_spent():
            # A halfspace's mirror image may be close to its negation, which a few swaps could never reach.
            found += self._try(group.mirror(self._target.numerators[:-1]))
        plain, flipped = (sorted(some for some in found if some.flips_labels == flip) for flip in (False, True))
        return found + [self._descend(start) for start in sorted(plain[:_STARTS] + flipped[:1])]

    def _is_spent(self) -> bool:
        return self._gauge.work > self._limit

    def _try(self, permutation: Permutation) -> list[Found]:
        with suppress(Intractable):  # any other symmetry gives a bound too
            return list(_changes(self._group, permutation, self._gauge.compare(permutation)))
        return []

    def _descend(self, best: Found) -> Found:
        start = None
        while best != start:
            start = best
            for move in self._group.moves():
                if self._is_spent():
                    return best
                near = self._try(moved(best.permutation, move))
                best = min([best, *(some for some in near if some[:2] < best[:2])])
        return best
