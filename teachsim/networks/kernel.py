"""Labelling blocks of the cube with a ReLU network on the CPU: threaded, in vector registers, no matrix product."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from teachsim.networks.simd import TILE, sum_of_maxima
from teachsim.networks.tables import UNSURE, Tables

_BLOCKS_FOR_A_CALL = 8
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def label_blocks(quick: Tables, fine: Tables, leading: NDArray[np.float64]) -> NDArray[np.int8]:
    """A row of 0, 1 or ``UNSURE`` for each block. A tile with a close call is done again with the fine tables."""
    labels = np.empty((len(leading), len(quick.middle), TILE), np.int8)

    def work(start: int) -> None:
        some = slice(start, start + _BLOCKS_FOR_A_CALL)
        _label(quick, fine, leading[some], labels[some])

    starts = range(0, len(leading), _BLOCKS_FOR_A_CALL)
    if len(starts) == 1:
        work(0)
    else:  # Python's threads, since Numba's own spin while they wait, which ruins a busy machine
        with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as threads:
            list(threads.map(work, starts))
    return labels.reshape(len(leading), -1)


@numba.njit(**_OPTIONS)  # type: ignore[untyped-decorator]
def _label(quick: Any, fine: Any, leading: Any, labels: Any) -> None:
    quick_room, fine_room = _room(quick), _room(fine)
    doubtful = np.empty(labels.shape[1], np.bool_)
    for block in range(len(leading)):
        doubtful[:] = True
        _label_tiles(quick, leading[block].astype(quick.low.dtype), quick_room, doubtful, labels[block])
        _label_tiles(fine, leading[block], fine_room, doubtful, labels[block])


@numba.njit(**_OPTIONS)  # type: ignore[untyped-decorator]
def _room(tables: Any) -> Any:
    """For the values of two layers, and the floors of the first and of the others."""
    _, outputs, inputs = tables.weights.shape
    return np.empty((2, outputs, TILE), tables.low.dtype), np.zeros((2, inputs), tables.low.dtype)


@numba.njit(**_OPTIONS)  # type: ignore[untyped-decorator]
def _label_tiles(tables: Any, leading: Any, room: Any, doubtful: Any, labels: Any) -> None:
    """Label the tiles that are in doubt, and leave marked those that still are."""
    middle, low, weights, biases, widths, above, below = tables
    values, floors, zeros = room[0], room[1][0], room[1][1]
    scores = values[(len(weights) - 1) % 2, 0]
    for tile in range(len(middle)):
        if not doubtful[tile]:
            continue
        for j in range(widths[0]):
            floors[j] = -(leading[j] + middle[tile, j])
        for unit in range(widths[1]):  # relu(low + high) is max(low, -high) + high
            start = biases[0, unit]
            for j in range(widths[0]):
                start -= weights[0, unit, j] * floors[j]
            sum_of_maxima(low, floors, weights[0, unit], widths[0], start, values[0, unit])
        for layer in range(1, len(weights)):
            before, after = values[(layer - 1) % 2], values[layer % 2]
            for unit in range(widths[layer + 1]):
                sum_of_maxima(before, zeros, weights[layer, unit], widths[layer], biases[layer, unit], after[unit])
        doubt = False
        for place in range(TILE):
            one, zero = scores[place] > above, scores[place] < below
            labels[tile, place] = one + UNSURE * (not (one | zero))
            doubt |= not (one | zero)
        doubtful[tile] = doubt
