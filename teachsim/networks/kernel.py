"""Labelling blocks of the cube with a ReLU network on the CPU: in vector registers, no matrix product."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from teachsim.networks.simd import TILE, sum_of_maxima
from teachsim.networks.tables import UNSURE, Tables

THREADS = int(numba.config.NUMBA_NUM_THREADS)
_FEW = 8
"""Close calls in a tile that cost less one by one than the whole tile again."""
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def label_blocks(quick: Tables, fine: Tables, leading: NDArray[np.float64]) -> NDArray[np.int8]:
    """A row of 0, 1 or ``UNSURE`` for each block. A close call is tried again with the fine tables."""
    labels = np.empty((len(leading), len(quick.middle), TILE), np.int8)
    _label(quick, fine, leading, labels)
    return labels.reshape(len(leading), -1)


@numba.njit(**_OPTIONS)  # type: ignore[untyped-decorator]
def _label(quick: Any, fine: Any, leading: Any, labels: Any) -> None:
    quick_room, fine_room = _room(quick), _room(fine)
    doubtful = np.empty(labels.shape[1], np.bool_)
    for block in range(len(leading)):
        doubtful[:] = True
        _label_tiles(quick, leading[block].astype(quick.low.dtype), quick_room, doubtful, labels[block])
        _label_singly(fine, leading[block], doubtful, labels[block])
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


@numba.njit(**_OPTIONS)  # type: ignore[untyped-decorator]
def _label_singly(tables: Any, leading: Any, doubtful: Any, labels: Any) -> None:
    """The same for the tiles that hold only a few close calls, on those inputs alone."""
    middle, low, weights, biases, widths, above, below = tables
    values = np.empty((2, widths.max()))
    for tile in np.flatnonzero(doubtful):
        row, n_close = labels[tile], 0
        for place in range(TILE):
            n_close += row[place] == UNSURE
        if n_close > _FEW:
            continue
        doubtful[tile], place = False, -1
        for _ in range(n_close):
            place += 1
            while row[place] != UNSURE:
                place += 1
            for j in range(widths[0]):
                values[0, j] = leading[j] + middle[tile, j] + low[j, place]
            for layer in range(len(weights)):
                for unit in range(widths[layer + 1]):
                    total = biases[layer, unit]
                    for j in range(widths[layer]):
                        total += weights[layer, unit, j] * max(values[layer % 2, j], 0.0)
                    values[1 - layer % 2, unit] = total
            score = values[len(weights) % 2, 0]
            row[place] = 1 if score > above else 0 if score < below else UNSURE
