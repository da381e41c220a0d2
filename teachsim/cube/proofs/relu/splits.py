"""How branch and bound splits a set of inputs: one input at a time, or two neighbours at once.

Where a target cannot tell 00 from 11 on two neighbours in its order, a trained network hardly does so either. Such a
pair splits in three: 01, 10 and "equal". In the last part the pair is *linked*. It is one free variable there, whose
weights nearly cancel, so it is split only when nothing larger is left. One bound then serves all 2^k ways to make k
pairs equal. A target that cannot tell 01 from 10 has its pairs linked as opposites.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachsim.core.rounding import FloatLayer
from teachsim.cube.functions.diagram import Diagram
from teachsim.cube.proofs.relu.tables import aligned

FREE, SAME, OPPOSITE = 2, 3, 4
"""Besides 0 and 1, what a set says of an input. The last two refer to the input before it in the order."""
MOST_PAIRS = 63
"""The pairs that are linked in a set are the bits of one integer."""
_HASTE = 2
"""A link is split once it is at least 1 / this of the next split's size. From 1.4 to 4 it makes little difference."""


class Move(NamedTuple):
    """One part of a split. The moves of a split follow one another."""

    place: int  # of its first input, in the order
    first: int  # that input's bit; a link stands as its value that starts with 0
    second: int  # the next input's bit, or -1
    layers: int  # how far it goes down the diagram
    row: int
    sign: int  # the units' centres move by this times the row
    link: int  # 1 if it links a pair, and -1 if it splits a link
    pair: int  # that pair's bit
    is_last: int


MOVE = np.dtype([(name, np.int64) for name in Move._fields])


class Splits(NamedTuple):
    rows: NDArray[np.float64]
    """Half of the first layer's weights: for each input in order, each link, and each pair's other two values."""
    moves: NDArray[np.void]
    onward: NDArray[np.int64]
    """For each depth, the first move of the split that goes on down the diagram."""
    unlinking: NDArray[np.int64]
    """For each pair, the first move of the split of its link. The largest links come first."""
    due: NDArray[np.int64]
    """For each depth, the pairs whose links are split before going on."""


def plan_splits(layers: list[FloatLayer], diagram: Diagram) -> Splits:
    halves, n_inputs = layers[0].weights[list(diagram.order)] / 2, len(diagram.order)
    influence = np.ones(1)  # of each unit of the first layer on the output; it only guides the choice of splits
    for layer in reversed(layers[1:]):
        influence = np.abs(layer.weights) @ influence
    opposed = _pairs(diagram)
    places = np.array(list(opposed), np.intp)
    seconds = halves[places + 1] * (1 - 2 * np.array(list(opposed.values())))[:, None]
    links, others = halves[places] + seconds, halves[places] - seconds
    sizes, link_sizes = np.abs(halves) @ influence, np.abs(links) @ influence
    ranked = np.argsort(-link_sizes, kind="stable")
    ranks = {place: rank for rank, place in enumerate(places[ranked].tolist())}

    moves: list[Move] = []
    onward, unlinking = np.zeros(n_inputs, np.int64), np.zeros(len(ranks), np.int64)
    for place in range(n_inputs):
        onward[place] = len(moves)
        if place not in ranks:
            moves += [Move(place, bit, -1, 1, place, 2 * bit - 1, 0, 0, bit) for bit in (0, 1)]
            continue
        rank, flip = ranks[place], opposed[place]
        link, other = n_inputs + rank, n_inputs + len(ranks) + rank
        sizes[place] += sizes[place + 1]
        moves.append(Move(place, 0, flip, 2, link, 0, 1, 1 << rank, 0))
        moves += [Move(place, bit, 1 ^ bit ^ flip, 2, other, 2 * bit - 1, 0, 0, bit) for bit in (0, 1)]
        unlinking[rank] = len(moves)
        moves += [Move(place, bit, bit ^ flip, 0, link, 2 * bit - 1, -1, 1 << rank, bit) for bit in (0, 1)]
    n_due = [*(_HASTE * link_sizes >= sizes[:, None]).sum(axis=1).tolist(), len(ranks)]
    return Splits(
        aligned(np.vstack([halves, links[ranked], others[ranked]])),
        np.array(moves, MOVE),
        onward,
        unlinking,
        np.array([(1 << count) - 1 for count in n_due], np.int64),
    )


def _pairs(diagram: Diagram) -> dict[int, int]:
    """Where each pair starts: with 0 if 00 and 11 always lead to one node, and with 1 if 01 and 10 do."""
    opposed: dict[int, int] = {}
    for place, (layer, following) in enumerate(zip(diagram.layers, diagram.layers[1:], strict=False)):
        if place - 1 not in opposed and len(opposed) < MOST_PAIRS:
            for flip in (0, 1):
                if (following[layer[:, 0], flip] == following[layer[:, 1], 1 - flip]).all():
                    opposed.setdefault(place, flip)
    return opposed
