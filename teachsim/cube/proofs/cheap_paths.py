"""Exactly uniform draws among the paths of a diagram that cost at most a limit, without counting those paths.

Counting them is a knapsack problem, but counting a few too many is easy. Measured against the shortest paths, no edge
has a negative cost. With those costs rounded down to a few hundred steps, a small table counts all the cheap paths and
some others. A random rank below that count is followed down the diagram with the true costs, and either ends at a
cheap path or misses. Each cheap path has one rank, so the hits are uniform.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import Intractable
from teachsim.core.ranks import random_ranks
from teachsim.cube.functions.bits import from_indices
from teachsim.cube.functions.diagram import Odds
from teachsim.cube.functions.linear import nearest_float
from teachsim.cube.proofs.paths import ClassPaths, Costs

MAX_NODES = 100_000
MAX_COUNT_BITS = 1000
"""The table is of floats, which end at 2^1024."""
MAX_MISSES = 20_000
_STEPS_FOR_AN_INPUT, _MOST_ENTRIES = 8, 1 << 24
_ROUND_UP = 1 + 2.0**-50
"""More than a sum of two products can lose to rounding."""


def check_paths(paths: ClassPaths, odds: Odds | None = None) -> None:
    if paths.root > MAX_NODES:
        raise Intractable(f"drawing a halfspace's errors takes diagrams of up to {MAX_NODES:,} nodes for each label")
    if paths.n_inputs > MAX_COUNT_BITS:
        raise Intractable(f"drawing a halfspace's errors takes up to {MAX_COUNT_BITS:,} input bits")
    if odds is not None and math.prod(map(sum, odds)) > 2**MAX_COUNT_BITS:
        raise Intractable(f"p needs fewer decimals, since its denominators multiply to more than 2^{MAX_COUNT_BITS}")


class CheapPaths:
    """Ranks below ``size``, among which each path that costs at most ``limit`` has exactly one.

    With ``odds``, a path has as many ranks as the product of its bits' weights.
    """

    def __init__(self, paths: ClassPaths, costs: Costs, limit: int, odds: Odds | None = None) -> None:
        check_paths(paths, odds)
        self._root, self.n_inputs = paths.root, paths.n_inputs
        distances = paths.distances(costs)
        self._slack = -1 if paths.empty else max(limit - distances[paths.root], -1)
        self._edges = self._within_slack(paths, costs, distances, odds)
        steps = min(_STEPS_FOR_AN_INPUT * self.n_inputs, _MOST_ENTRIES // (len(self._edges) + 1))
        self._step = max(self._slack, 0) // steps + 1
        width = self._slack // self._step + 1
        self._table = {1: np.ones(width)}
        for node in reversed(self._edges):
            row = self._table[node] = np.zeros(width)
            for child, excess, weight, _ in self._edges[node]:
                below = self._table[child][: width - excess // self._step]
                row[width - len(below) :] += below if weight == 1 else below * float(weight)
            row *= _ROUND_UP
        self._learned: dict[tuple[int, int], int] = {}

    def _within_slack(
        self, paths: ClassPaths, costs: Costs, distances: list[int], odds: Odds | None
    ) -> dict[int, list[tuple[int, int, int, int]]]:
        """The edges that a cheap path can take, parents first: the child, excess cost, weight and bit of the index."""
        edges: dict[int, list[tuple[int, int, int, int]]] = {}
        most_left = {self._root: self._slack}
        for node in range(self._root, 1, -1):
            if (left := most_left.get(node, -1)) < 0:
                continue
            index, *children = paths.node(node)
            edges[node] = []
            for bit, child in enumerate(children):
                if child and (excess := distances[child] + bit * costs[index] - distances[node]) <= left:
                    weight = 1 if odds is None else odds[index][bit]
                    edges[node].append((child, excess, weight, bit << (self.n_inputs - 1 - index)))
                    most_left[child] = max(most_left.get(child, 0), left - excess)
        return edges

    @property
    def size(self) -> int:
        return self._ranks(self._root, self._slack)

    def _ranks(self, node: int, left: int) -> int:
        """How many ranks there are below a node, with this much of the slack left."""
        if left < 0:
            return 0
        learned = self._learned.get((node, left))
        return int(self._table[node][left // self._step]) if learned is None else learned

    def path(self, rank: int, learn: bool) -> int | None:
        """The index of the input with this rank, or None for a miss.

        With ``learn``, the ranks that a miss has shown to be empty are removed, which renumbers the others. Many paths
        often tie just past the limit, where no rounding tells them from cheap ones. One miss then removes them all.
        """
        node, left, index, trail = self._root, self._slack, 0, []
        while node != 1:
            trail.append((node, left))
            for child, excess, weight, bit in self._edges[node]:
                ranks = self._ranks(child, left - excess)
                if rank < weight * ranks:
                    node, left, rank, index = child, left - excess, rank % ranks, index | bit
                    break
                rank -= weight * ranks
            else:
                if learn:
                    self._recount(trail)
                return None
        return index

    def indices(self) -> Iterator[int]:
        """The index of every cheap path. No step is wasted, since a shortest path from any node costs nothing more."""
        pending = [(self._root, self._slack, 0)] if self._slack >= 0 else []
        while pending:
            node, left, index = pending.pop()
            if node == 1:
                yield index
            else:
                edges = self._edges[node]
                pending += [(child, left - excess, index | bit) for child, excess, _, bit in edges if excess <= left]

    def _recount(self, trail: list[tuple[int, int]]) -> None:
        for node, left in reversed(trail):
            below = (weight * self._ranks(child, left - excess) for child, excess, weight, _ in self._edges[node])
            self._learned[node, left] = sum(below)


class Proposals:
    """Proposes the cheap paths of several diagrams, each with the chance that a rank of its diagram has."""

    def __init__(self, parts: Sequence[tuple[Fraction, CheapPaths]]) -> None:
        self._denominator = math.lcm(*(chance.denominator for chance, _ in parts))
        self._parts = [(int(chance * self._denominator), paths) for chance, paths in parts]

    @property
    def chance(self) -> float:
        """The chance of all ranks together. It is at least that of the cheap paths, and may be above 1."""
        return nearest_float(sum(copies * paths.size for copies, paths in self._parts), self._denominator)

    def propose(self, rng: np.random.Generator, learn: bool = False) -> Inputs | None:
        """The input of a random rank, as a batch of one, or None for a miss."""
        sizes = [copies * paths.size for copies, paths in self._parts]
        rank = int(random_ranks(sum(sizes), 1, rng)[0])
        for size, (copies, paths) in zip(sizes, self._parts, strict=True):
            if rank < size:
                index = paths.path(rank // copies, learn)
                return None if index is None else from_indices([index], paths.n_inputs)
            rank -= size
        raise AssertionError("a rank lies below the sum of the sizes")

    def draw(self, rng: np.random.Generator) -> Inputs | None:
        """Propose until a hit, and learn from the misses. None means that there is no cheap path."""
        for _ in range(MAX_MISSES):
            if not self.chance:
                return None
            if (found := self.propose(rng, learn=True)) is not None:
                return found
        raise Intractable(f"{MAX_MISSES:,} tries at drawing an error of the halfspace all narrowly missed")
