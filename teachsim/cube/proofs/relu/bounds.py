"""A lower bound on a ReLU network's signed score, over the inputs of a set that have one label.

On the set each ReLU is bounded by a line, so the network is bounded by a linear function of the free variables. They
are taken as -1 and +1. The least value of that function on one label is a shortest path in the target's diagram.
"""

from typing import Any, NamedTuple, cast

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable
from numpy.typing import NDArray

from teachsim.core.compiling import F
from teachsim.core.rounding import FloatLayer
from teachsim.cube.functions.diagram import DONT_CARE, OFF, ON, Diagram
from teachsim.cube.proofs.relu.tables import aligned, padded

_PATH_NODES = 2048
"""With more nodes than this below it, a bound is taken over the whole set and not by a shortest path."""
_FAR = 1e200
_unsigned: Any = np.uint64  # as an index, it needs no check for a negative one


def inlined(function: F) -> F:
    """Compile a part of an ``any_order`` kernel that makes no array, with no call and no counting of references."""
    options = {"no_cfunc_wrapper": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
    return cast(F, register_jitable(forceinline=True, _nrt=False, **options)(function))


class Layers(NamedTuple):
    """The layers after the first, and room to work in, with a row for each hidden layer."""

    weights: NDArray[np.float64]
    biases: NDArray[np.float64]
    widths: NDArray[np.int64]
    centres: NDArray[np.float64]  # before its ReLU, a unit lies within its radius of its centre
    radii: NDArray[np.float64]
    outgoing: NDArray[np.float64]  # the bound's weights on the units after their ReLUs
    slopes: NDArray[np.float64]  # and before them


class Paths(NamedTuple):
    """A diagram, and room to work in. Nodes are numbered through all layers, and the three terminals come last."""

    children: NDArray[np.uint64]
    starts: NDArray[np.uint64]  # of the layers
    reaches: NDArray[np.int64]  # a bit for each terminal that lies below the node
    distances: NDArray[np.float64]


def make_layers(layers: list[FloatLayer]) -> Layers:
    weights, biases, widths = padded(layers[1:], np.float64)
    return Layers(weights, biases, widths, *aligned(np.zeros((4, len(weights), widths.max()))))


def make_paths(diagram: Diagram) -> Paths:
    starts = np.cumsum([0, *map(len, diagram.layers)])
    children = np.concatenate([layer + start for layer, start in zip(diagram.layers, starts[1:], strict=True)])
    reaches = [1 << np.array([OFF, ON, DONT_CARE])]
    for layer in reversed(diagram.layers):
        reaches.append(reaches[-1][layer[:, 0]] | reaches[-1][layer[:, 1]])
    distances = np.empty(len(children) + 3)
    return Paths(children.astype(np.uint64), starts.astype(np.uint64), np.concatenate(reaches[::-1]), distances)


@inlined
def spread_ranges(layers: Any) -> None:
    """From the centres and radii of the first hidden layer, those of the others."""
    weights, biases, widths, centres, radii, _, _ = layers
    for layer in range(len(weights) - 1):
        for unit in range(widths[layer + 1]):
            centre, radius = biases[layer, unit], 0.0
            for j in range(widths[layer]):
                low, high = max(centres[layer, j] - radii[layer, j], 0.0), max(centres[layer, j] + radii[layer, j], 0.0)
                centre += weights[layer, unit, j] * (high + low) / 2
                radius += abs(weights[layer, unit, j]) * (high - low) / 2
            centres[layer + 1, unit], radii[layer + 1, unit] = centre, radius


@inlined
def bound_at_centre(layers: Any, label: int) -> Any:
    """Set the ``slopes`` of a linear bound on the score, negated for label 0, and return its value at the centre."""
    weights, biases, widths, centres, _, outgoing, slopes = layers
    last, sign = len(weights) - 1, 2.0 * label - 1
    for j in range(widths[last]):
        outgoing[last, j] = sign * weights[last, 0, j]
    constant = sign * biases[last, 0] + _bound_by_lines(layers, last)
    for layer in range(last - 1, -1, -1):
        for j in range(widths[layer]):
            outgoing[layer, j] = 0.0
        for unit in range(widths[layer + 1]):
            slope = slopes[layer + 1, unit]
            if slope != 0.0:
                constant += slope * biases[layer, unit]
                for j in range(widths[layer]):
                    outgoing[layer, j] += slope * weights[layer, unit, j]
        constant += _bound_by_lines(layers, layer)
    return constant + _cost(slopes, centres, 0, widths[0])


@inlined
def _bound_by_lines(layers: Any, layer: int) -> Any:
    """Set a layer's ``slopes``, and return a constant, so that slopes @ z + constant <= outgoing @ relu(z)."""
    _, _, widths, centres, radii, outgoing, slopes = layers
    constant, at = 0.0, _unsigned(layer)
    for j in range(widths[at]):
        below, above = max(radii[at, j] - centres[at, j], 0.0), max(radii[at, j] + centres[at, j], 0.0)
        # For any s from 0 to 1: s z <= relu(z) <= s z + max(s below, (1 - s) above). From above, the chord is best.
        # From below, a slope between the chord's and the nearer of 0 and 1 does better than either.
        weight, chord = outgoing[at, j], above / (above + below + 1e-300)
        share = min(max(chord if weight < 0.0 else 2.0 * chord - 0.5, 0.0), 1.0)
        constant += min(weight, 0.0) * max(share * below, (1.0 - share) * above)
        slopes[at, j] = weight * share
    return constant


@inlined
def least_change(paths: Any, slopes: Any, rows: Any, level: Any, label: int) -> Any:
    """The least that the links, and the inputs from the level's depth on, can add to the bound at the centre."""
    children, starts, reaches, distances = paths
    n_inputs, n_units, least, linked = len(starts) - 1, rows.shape[1], 0.0, level.linked
    while linked:
        least -= abs(_cost(slopes, rows, n_inputs + trailing_zeros(linked), n_units))
        linked &= linked - 1
    if reaches[level.node] == 1 << label or starts[n_inputs] - starts[level.depth] > _PATH_NODES:
        for place in range(level.depth, n_inputs):
            least -= abs(_cost(slopes, rows, place, n_units))
    else:
        for terminal in range(3):
            distances[len(children) + terminal] = 0.0 if terminal == label else _FAR
        for place in range(n_inputs - 1, level.depth - 1, -1):
            cost = _cost(slopes, rows, place, n_units)
            for node in range(starts[_unsigned(place)], starts[_unsigned(place + 1)]):
                distances[node] = min(distances[children[node, 0]] - cost, distances[children[node, 1]] + cost)
        least += distances[level.node]
    return least


@inlined
def _cost(slopes: Any, rows: Any, row: int, n_units: int) -> Any:
    total = 0.0
    for j in range(n_units):
        total += slopes[0, j] * rows[_unsigned(row), j]
    return total
