"""The sets that branch and bound leaves open at some depth, and quick uniform draws from them.

An input is one 64-bit word here, in the diagram's order and with the last input in the lowest bit.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachsim.core.compiling import any_order
from teachsim.core.rounding import error_bounds
from teachsim.cube.functions.bits import Bits, from_indices, whole_cube
from teachsim.cube.functions.diagram import OFF, ON, Diagram
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.branch_and_bound import count_work
from teachsim.cube.proofs.relu.bounds import make_paths
from teachsim.cube.proofs.relu.branching import Search, start_search
from teachsim.cube.proofs.relu.splits import FREE, OPPOSITE, SAME
from teachsim.cube.proofs.relu.tables import aligned, padded

_PIECES = 8
_MOST_SETS = 1 << 21
_MOST_WORK, _WORK_AT_ONCE = 5 * 10**10, 10**9
_unsigned: Any = np.uint64


class _Scorer(NamedTuple):
    """The first layer's value is the sum of one row for each piece of a word."""

    rows: NDArray[Any]
    piece_bits: np.uint64
    weights: NDArray[Any]
    biases: NDArray[Any]
    widths: NDArray[np.int64]
    error: float


class Frontier:
    """Sets that do not overlap, and that hold every error of a network of up to 64 bits. It starts as the cube."""

    def __init__(self, network: ReluNetwork, diagram: Diagram) -> None:
        start_search(network, diagram)  # for its checks
        self._network, self._diagram = network, diagram
        self._scorer, self._paths = _make_scorer(network, diagram), make_paths(diagram)
        self._few_free, self._work_left = network.n_inputs, _MOST_WORK
        self._hold(self._packed(np.full((1, network.n_inputs), FREE, np.int8)))

    def deepen(self) -> bool:
        """Search for smaller sets. If that meets a limit, the sets stay as they are, and the result is false."""
        if self._few_free < 2 or self._work_left <= 0 or not 0 < self.n_sets < _MOST_SETS // 2:
            return False
        search, work = Search(self._network, self._diagram, self._few_free - 2), count_work(self._network)
        sets: list[NDArray[np.uint64]] = []
        while not search.finished:
            if sum(map(len, sets)) > _MOST_SETS or search.visited * work > self._work_left:
                self._work_left = 0
                return False
            sets.append(self._packed(search.advance(_WORK_AT_ONCE // work + 1, 1 << 16)))
        self._few_free, self._work_left = self._few_free - 2, self._work_left - search.visited * work
        self._hold(np.concatenate(sets))
        return True

    def draw_suspects(self, n: int, rng: np.random.Generator) -> Bits:
        """Draw ``n`` uniform inputs from the sets, and return those that may be errors, in a random order."""
        counts = np.bincount(rng.integers(self._firsts[-1], size=n), minlength=self._firsts[-1])
        words = rng.integers(1 << 64, size=n, dtype=np.uint64)
        n_kept = _keep_suspects(self._scorer, self._paths, self._sets, self._firsts, counts, words)
        in_order = from_indices(rng.permutation(words[:n_kept]), self._network.n_inputs)
        return in_order.take(np.argsort(self._diagram.order), axis=1)

    def _hold(self, sets: NDArray[np.uint64]) -> None:
        # A move takes one or two variables, so the sets have at most two sizes. The larger get two tickets in a draw.
        n_free = np.bitwise_count(sets[:, 0]).astype(np.int64)
        fewest = int(n_free.min(initial=self._few_free))
        self._sets, self._firsts = sets, np.append(0, np.cumsum(1 << (n_free - fewest)))
        self.n_sets, self.size = len(sets), int(self._firsts[-1]) << fewest

    def _packed(self, sets: Bits) -> NDArray[np.uint64]:
        """For each set, three words: the free inputs, those that copy the one before, and those to flip after that."""
        codes = np.zeros((len(sets), 64), np.int8)
        codes[:, -self._network.n_inputs :] = sets.take(self._diagram.order, axis=1)
        masks = codes == FREE, codes >= SAME, (codes == 1) | (codes == OPPOSITE)
        return np.column_stack([np.packbits(mask).view(">u8").astype(np.uint64) for mask in masks])


def _make_scorer(network: ReluNetwork, diagram: Diagram) -> _Scorer:
    layers, piece_bits = network.floats, -(-network.n_inputs // _PIECES)
    dtype = np.float32 if np.isfinite(error_bounds(layers, np.float32)[-1]) else np.float64
    first = np.pad(layers[0].weights[list(diagram.order)], [(_PIECES * piece_bits - network.n_inputs, 0), (0, 0)])
    rows = (whole_cube(piece_bits) @ first.reshape(_PIECES, piece_bits, -1))[::-1]
    rows[0] += layers[0].bias
    error = error_bounds(layers, dtype)[-1]
    return _Scorer(aligned(rows.astype(dtype)), np.uint64(piece_bits), *padded(layers[1:], dtype), error)


@any_order
def _keep_suspects(scorer: Any, paths: Any, sets: Any, firsts: Any, counts: Any, words: Any) -> int:
    """Turn random words into inputs, as many for each ticket as it counts. Those that may be errors go to the front."""
    rows, piece_bits, weights, biases, widths, error = scorer
    children, starts, reaches, _ = paths
    before, after, zero = np.empty(widths.max(), rows.dtype), np.empty(widths.max(), rows.dtype), rows.dtype.type(0)
    one, piece_mask, n_used, n_kept = _unsigned(1), _unsigned(rows.shape[1] - 1), 0, 0
    for at in range(len(sets)):
        free, copied, flipped = sets[at, 0], sets[at, 1], sets[at, 2]
        count = counts[firsts[at]] + (counts[firsts[at] + 1] if firsts[at + 1] - firsts[at] > 1 else 0)
        # All inputs of a set share a node, below which only free inputs are left.
        shared, n_left = _unsigned(0), _unsigned(len(starts) - 1)
        while count and n_left and ~free << (_unsigned(64) - n_left):
            n_left -= one
            shared = children[shared, flipped >> n_left & one]
        for _ in range(count):
            word = words[n_used] & free
            word = (word | word >> one & copied) ^ flipped
            n_used += 1
            node, place = shared, n_left
            while reaches[node] & (reaches[node] - 1):  # more than one terminal
                place -= one
                node = children[node, word >> place & one]
            for j in range(widths[0]):
                total = zero
                for piece in range(_PIECES):
                    total += rows[piece, word >> _unsigned(piece) * piece_bits & piece_mask, j]
                before[j] = max(total, zero)
            for layer in range(len(weights)):
                for unit in range(widths[layer + 1]):
                    total = biases[layer, unit]
                    for j in range(widths[layer]):
                        total += weights[layer, unit, j] * before[j]
                    after[unit] = total
                for unit in range(widths[layer + 1]):
                    before[unit] = max(after[unit], zero)
            words[n_kept] = word
            n_kept += ((reaches[node] == 1 << ON) & (after[0] <= error)) | (
                (reaches[node] == 1 << OFF) & (after[0] >= -error)
            )
    return n_kept
