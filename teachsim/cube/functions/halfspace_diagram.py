"""The smallest layered diagram of a halfspace in a given order of the inputs."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from teachsim.cube.functions.diagram import OFF, ON, Diagram, check_size
from teachsim.cube.functions.linear import Linear


def heaviest_first(linear: Linear) -> tuple[int, ...]:
    """An order in which the inputs that matter most are read first, which tends to keep the diagram small."""
    return tuple(sorted(range(linear.n_inputs), key=lambda index: -abs(linear.numerators[index])))


class _Intervals:
    """The nodes of one layer. Each stands for an interval of partial sums that behave alike from there on."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._entries: list[tuple[int, int, int]] = []

    def find(self, total: int) -> tuple[int, int, int] | None:
        place = bisect_right(self._starts, total) - 1
        return self._entries[place] if place >= 0 and total <= self._entries[place][1] else None

    def add(self, start: int, end: int, node: int) -> None:
        place = bisect_right(self._starts, start)
        self._starts.insert(place, start)
        self._entries.insert(place, (start, end, node))


def halfspace_diagram(linear: Linear, order: Sequence[int]) -> Diagram:
    """Build the diagram depth first, so that the work follows its size and not the number of partial sums."""
    weights = [linear.numerators[index] for index in order]
    reach = sum(map(abs, linear.numerators))
    known = [_Intervals() for _ in range(len(order) + 1)]
    known[-1].add(-reach - 1, -1, OFF)
    known[-1].add(0, reach, ON)
    layers: list[list[tuple[int, int]]] = [[] for _ in order]
    size = 0
    totals = [linear.numerators[-1]]  # the partial sum at each layer of the path being explored
    while totals:
        layer, total = len(totals) - 1, totals[-1]
        weight = weights[layer]
        if (low := known[layer + 1].find(total)) is None:
            totals.append(total)
        elif (high := known[layer + 1].find(total + weight)) is None:
            totals.append(total + weight)
        else:
            known[layer].add(max(low[0], high[0] - weight), min(low[1], high[1] - weight), len(layers[layer]))
            layers[layer].append((low[2], high[2]))
            check_size(size := size + 1)
            totals.pop()
    return Diagram(tuple(order), tuple(np.array(layer, np.int64) for layer in layers))
