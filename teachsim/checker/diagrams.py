"""Reduced ordered decision diagrams, which the checker builds for itself from the claim."""

import sys
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager

from .reading import Limits, TooLarge

MAX_ENTRIES = 3_000_000
"""The most nodes and remembered results, counted together."""


@contextmanager
def room_to_recurse(n_levels: int) -> Iterator[None]:
    sys.setrecursionlimit((usual := sys.getrecursionlimit()) + 2 * n_levels)
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)


class Diagrams:
    """A function is a node's number, and equal functions have equal numbers. 0 and 1 are the constants.

    A node is its level and the nodes that a 0 and a 1 lead to. Level k tests input ``order[k]``.
    """

    def __init__(self, order: list[int], limits: Limits) -> None:
        self.order, self._limits, self._entries = order, limits, 0
        self.nodes = [(len(order), 0, 0), (len(order), 1, 1)]
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._results: dict[tuple[str, int, int], int] = {}
        self.inputs = [self._node(level, 0, 1) for level in sorted(range(len(order)), key=order.__getitem__)]

    def _node(self, level: int, low: int, high: int) -> int:
        self._limits.check()
        self._entries += 1
        if self._entries + len(self.nodes) > MAX_ENTRIES:
            raise TooLarge(f"the decision diagrams are past the limit of {MAX_ENTRIES:,} entries")
        if low == high:
            return low
        if (key := (level, low, high)) not in self._numbers:
            self._numbers[key] = len(self.nodes)
            self.nodes.append(key)
        return self._numbers[key]

    def branches(self, node: int, level: int) -> tuple[int, int]:
        """What is left of a function when the input at this level is 0, and when it is 1."""
        own_level, low, high = self.nodes[node]
        return (low, high) if own_level == level else (node, node)

    def apply(self, operator: str, a: int, b: int) -> int:
        """``a & b`` or ``a ^ b``."""
        a, b = min(a, b), max(a, b)
        if operator == "&" and (a <= 1 or a == b):
            return b if a else 0
        if operator == "^" and (a == 0 or a == b):
            return 0 if a else b
        if (key := (operator, a, b)) not in self._results:
            level = min(self.nodes[a][0], self.nodes[b][0])
            (a0, a1), (b0, b1) = self.branches(a, level), self.branches(b, level)
            self._results[key] = self._node(level, self.apply(operator, a0, b0), self.apply(operator, a1, b1))
        return self._results[key]

    def halfspace(self, weights: list[int], bias: int) -> int:
        """Where ``weights . x + bias >= 0``.

        At each level, the partial sums that leave the same function form an interval, which is built only once.
        """
        reach = abs(bias) + sum(map(abs, weights)) + 1  # no partial sum gets this far
        known: list[list[tuple[int, int, int]]] = [[] for _ in self.order] + [[(-reach, -1, 0), (0, reach, 1)]]

        def interval(level: int, total: int) -> tuple[int, int, int]:
            """The least and the greatest sum that act like ``total``, and their node."""
            place = bisect(known[level], total, key=lambda entry: entry[0])
            if place and total <= known[level][place - 1][1]:
                return known[level][place - 1]
            self._entries += reach.bit_length() // 256  # long sums take the memory of several entries
            weight = weights[self.order[level]]
            (start0, end0, low), (start1, end1, high) = interval(level + 1, total), interval(level + 1, total + weight)
            entry = max(start0, start1 - weight), min(end0, end1 - weight), self._node(level, low, high)
            known[level].insert(place, entry)
            return entry

        return interval(0, bias)[2]

    def least(self, node: int, start: int, costs: list[int]) -> int:
        """The least ``costs . x`` where a function other than 0 is true. It and the costs begin at level ``start``.

        Each input is first given its cheaper value. A path pays extra wherever it takes the other one.
        """
        extra = {1: 0}

        def cheapest(at: int) -> int:
            if at not in extra:
                level, low, high = self.nodes[at]
                branches = (low, -costs[level - start]), (high, costs[level - start])
                extra[at] = min([cheapest(child) + max(paid, 0) for child, paid in branches if child])
            return extra[at]

        return sum(cost for cost in costs if cost < 0) + cheapest(node)
