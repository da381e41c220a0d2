"""Branch and bound: a search that splits the cube into sets, until a bound shows a ReLU network to be right on each.

A level of the search is a set of inputs, together with the node of the target's diagram that its leading inputs lead
to. A label for which the bound clears 0, by more than any rounding error, needs no further look in that set.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from teachsim.core.compiling import any_order
from teachsim.core.exceptions import Intractable
from teachsim.core.rounding import error_bounds
from teachsim.cube.functions.bits import Bits, random_bits, whole_cube
from teachsim.cube.functions.diagram import DONT_CARE, OFF, ON, Diagram
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.relu.audit import require_agreement, with_planted_errors
from teachsim.cube.proofs.relu.bounds import (
    Layers,
    Paths,
    bound_at_centre,
    inlined,
    least_change,
    make_layers,
    make_paths,
    spread_ranges,
)
from teachsim.cube.proofs.relu.splits import FREE, SAME, Splits, plan_splits
from teachsim.cube.proofs.relu.tables import aligned

_AUDITED_BITS = 7
_ARRIVED, _DONE = -1, -2
_LEVEL = np.dtype([(name, np.int64) for name in ("depth", "node", "n_free", "linked", "unproved", "move")])
"""``unproved`` has a bit for each label in doubt. ``move`` is the next to take, ``_ARRIVED`` or ``_DONE``."""


class _Problem(NamedTuple):
    splits: Splits
    layers: Layers
    paths: Paths
    radii_ahead: NDArray[np.float64]  # what the inputs from each depth on add to each first unit's radius
    must_exceed: NDArray[np.float64]  # for each label, what the bound on the signed score must clear
    few_free: int


class _Stack(NamedTuple):
    top: NDArray[np.int64]
    levels: NDArray[np.void]
    centres: NDArray[np.float64]  # of the first layer's units, at each level
    link_radii: NDArray[np.float64]  # what the links add to their radii
    bits: NDArray[np.int8]  # of the inputs that the moves so far have fixed, in the diagram's order


class Search:
    """A depth-first search that can be paused. It gives every error, and some close calls that may be none.

    With ``few_free`` it splits no set that has that many free variables or fewer, and gives such sets instead.
    """

    def __init__(self, network: ReluNetwork, diagram: Diagram, few_free: int = 0) -> None:
        layers, slack, n_inputs = network.floats, _slack(network), network.n_inputs
        splits, paths = plan_splits(layers, diagram), make_paths(diagram)
        halves = splits.rows[:n_inputs]
        radii_ahead = aligned(np.abs(np.vstack([halves, 0 * halves[0]]))[::-1].cumsum(axis=0)[::-1])
        must_exceed = np.array([slack, slack - network.gap])
        self._problem = _Problem(splits, make_layers(layers), paths, radii_ahead, must_exceed, few_free)
        levels = np.zeros(n_inputs + 1, _LEVEL)  # each move leaves at least one variable fewer
        levels[0] = 0, 0, n_inputs, 0, paths.reaches[0] & (1 << OFF | 1 << ON), _ARRIVED
        centres, link_radii = aligned(np.zeros((2, *radii_ahead.shape)))
        centres[0] = layers[0].bias + halves.sum(axis=0)
        self._stack = _Stack(np.zeros(1, np.int64), levels, centres, link_radii, np.zeros(n_inputs, np.int8))
        self._places = np.argsort(diagram.order)
        self.visited = 0

    @property
    def finished(self) -> bool:
        return bool(self._stack.top[0] < 0)

    def advance(self, most_nodes: int, most_found: int) -> Bits:
        """Go on until either limit, and return a row for each input, or set, that no bound has cleared."""
        found = np.empty((most_found, len(self._places)), np.int8)
        n_found, visited = _search(self._problem, self._stack, most_nodes, found)
        self.visited += visited
        return found[:n_found].take(self._places, axis=1)


def start_search(network: ReluNetwork, diagram: Diagram) -> Search:
    """A search for the network's errors, once its numbers are known to fit and the compiled code has been checked."""
    layers = network.floats
    with np.errstate(over="ignore"):
        gain = np.prod([max(1.0, float(np.abs(layer.weights).sum())) for layer in layers])
    if not (_slack(network) < 1e80 and gain < 1e80 and max(np.abs(layer.bias).max() for layer in layers) < 1e20):
        raise Intractable("the weights are too large for bounds in floating point")
    _audit(network, diagram.order)
    return Search(network, diagram)


def _slack(network: ReluNetwork) -> float:
    """The bounds chain the same sums of products backwards, and each layer's ranges add their own error.

    A first unit's centre and radius each take under three roundings for an input, where its value takes one.
    """
    return 8 * len(network.floats) * error_bounds(network.floats, np.float64)[-1] + 1e-150


def _audit(network: ReluNetwork, order: tuple[int, ...]) -> None:
    """Check that the compiled search loses no error of a twin network on a small subcube, for either label."""
    free = min(_AUDITED_BITS, len(order))
    inputs = np.repeat(random_bits(1, len(order), np.random.default_rng(0)), 1 << free, axis=0)
    inputs[:, list(order[-free:])] = whole_cube(free)
    twin, prefix = with_planted_errors(network, inputs, np.float64), inputs[0, list(order[:-free])].tolist()

    def stays_inside(layer: int, inside: bool) -> tuple[bool, bool]:
        return (inside and prefix[layer] == 0, inside and prefix[layer] == 1) if layer < len(prefix) else (inside,) * 2

    for label in (OFF, ON):
        subcube = Diagram.from_automaton(order, True, stays_inside, {True: label, False: DONT_CARE}.__getitem__)
        found = set(map(bytes, Search(twin, subcube).advance(len(order) + (2 << free), len(inputs))))
        errors = inputs[twin.predict(inputs) != label]
        require_agreement("branch and bound", errors, np.array([bytes(error) in found for error in errors], np.bool_))


@any_order
def _search(problem: Any, stack: Any, most_nodes: int, found: Any) -> Any:
    return _walk(problem, stack, most_nodes, found)


@inlined
def _walk(problem: Any, stack: Any, most_nodes: int, found: Any) -> tuple[int, int]:
    (rows, moves, onward, unlinking, due), layers, paths, radii_ahead, must_exceed, few_free = problem
    _, levels, centres, link_radii, bits = stack
    top, n_found, visited = stack.top[0], 0, 0
    while top >= 0 and visited < most_nodes and n_found < len(found):
        here = levels[top]
        if here.move == _ARRIVED:
            visited += 1
            for j in range(rows.shape[1]):
                layers.centres[0, j] = centres[top, j]
                layers.radii[0, j] = radii_ahead[here.depth, j] + link_radii[top, j]
            spread_ranges(layers)
            for label in range(2):
                if here.unproved >> label & 1:
                    at_centre = bound_at_centre(layers, label)
                    if at_centre + least_change(paths, layers.slopes, rows, here, label) > must_exceed[label]:
                        here.unproved ^= 1 << label
            here.move = _DONE
            if here.unproved and here.n_free > few_free:
                ready = here.linked & due[here.depth]
                here.move = unlinking[trailing_zeros(ready)] if ready else onward[here.depth]
            elif here.unproved:
                _describe(problem.splits, here, bits, found[n_found])
                n_found += 1
        if here.move == _DONE:
            top -= 1
            continue
        move, node = moves[here.move], here.node
        here.move = _DONE if move.is_last else here.move + 1
        bits[move.place] = move.first
        if move.second >= 0:
            bits[move.place + 1] = move.second
        if move.layers > 0:
            node = np.int64(paths.children[node, move.first])
        if move.layers > 1:
            node = np.int64(paths.children[node, move.second])
        unproved = here.unproved & paths.reaches[node]
        if unproved:
            top += 1
            part, row, sign, link = levels[top], move.row, move.sign, move.link
            part.depth, part.node, part.unproved, part.move = here.depth + move.layers, node, unproved, _ARRIVED
            part.n_free, part.linked = here.n_free - (1 if link else move.layers), here.linked ^ move.pair
            for j in range(rows.shape[1]):
                centres[top, j] = centres[top - 1, j] + sign * rows[row, j]
                link_radii[top, j] = link_radii[top - 1, j] + link * abs(rows[row, j])
    stack.top[0] = top
    return n_found, visited


@inlined
def _describe(splits: Any, level: Any, bits: Any, row: Any) -> None:
    for place in range(len(bits)):
        row[place] = bits[place] if place < level.depth else FREE
    linked = level.linked
    while linked:
        move = splits.moves[splits.unlinking[trailing_zeros(linked)]]
        row[move.place], row[move.place + 1] = FREE, SAME + move.second
        linked &= linked - 1
