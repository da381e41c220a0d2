"""Labelling blocks of the cube with a ReLU network on the CPU: in vector registers, no matrix product."""

from typing import Any

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from teachsim.core.compiling import any_order
from teachsim.cube.proofs.relu.screen import Screen
from teachsim.cube.proofs.relu.simd import TILE, screen_tile, sum_of_maxima
from teachsim.cube.proofs.relu.tables import UNSURE, Tables

THREADS = int(numba.config.NUMBA_NUM_THREADS)
_UNSURE_BITS = 0x0101010101010101 * UNSURE
_unsigned: Any = np.uint64  # as an index, it needs no check for a negative one
_FEW = 16
"""Close calls in a tile that cost less one by one than the whole tile again."""


def label_blocks(screen: Screen | None, quick: Tables, fine: Tables, leading: NDArray[np.float64]) -> NDArray[np.int8]:
    """A row of 0, 1 or ``UNSURE`` for each block. Each stage hands its close calls to a finer one."""
    labels = np.empty((len(leading), len(quick.middle), TILE), np.int8)
    doubts = np.full(labels.shape[:2], TILE, np.int32)  # the close calls of each tile
    if screen is not None:
        _screen(screen, leading, doubts, labels)
    for tables in (quick, fine):
        rows = leading.astype(tables.low.dtype)
        if screen is not None or tables is fine:
            _label_singly(tables, rows, doubts, labels)
        _label_tiles(tables, rows, doubts, labels)
    return labels.reshape(len(leading), -1)


def settle_close_calls(fine: Tables, leading: NDArray[np.float64], proposed: NDArray[np.int8]) -> NDArray[np.int8]:
    """Run the last stage alone, in place, on the labels that another device has proposed."""
    labels = proposed.reshape(len(leading), len(fine.middle), TILE)
    doubts = np.bitwise_count(labels.view(np.int64) & _UNSURE_BITS).sum(axis=2, dtype=np.int32)
    _label_singly(fine, leading, doubts, labels)
    _label_tiles(fine, leading, doubts, labels)
    return labels.reshape(len(leading), -1)


@any_order
def _screen(screen: Any, leading: Any, doubts: Any, labels: Any) -> None:
    order, n_positive, scales, centres, middle, low, radii, signs, bias, reach, slack = screen
    shifts, floors = np.empty(len(order)), np.empty(len(order), np.int32)
    for block in range(len(leading)):
        for j in range(len(order)):
            shifts[j] = (leading[block, order[j]] + centres[j]) * scales[j]
        for tile in range(len(middle)):
            offset = at_centre = bias
            for j in range(len(floors)):
                held = max(shifts[j] + middle[tile, j], -radii[j])
                offset += signs[j] * held
                at_centre += signs[j] * max(held, 0.0)
                floors[j] = (np.int32(np.rint(-min(held, radii[j]))) & 0xFFFF) * 0x10001
            if abs(at_centre) > reach + slack:  # the low bits cannot change the label
                doubts[block, tile] = 0
                for place in range(TILE):
                    labels[block, tile, place] = at_centre > 0
            else:
                start = np.rint(offset - at_centre)
                offset -= start
                above = np.int16(min(np.ceil(slack - offset), 32_767.0))
                below = np.int16(max(np.floor(-slack - offset), -32_768.0))
                row = block * len(middle) + tile
                doubts[block, tile] = screen_tile(low, floors, n_positive, np.int64(start), above, below, labels, row)


@any_order
def _label_tiles(tables: Any, leading: Any, doubts: Any, labels: Any) -> None:
    """The tiles that hold many close calls."""
    middle, low, _, weights, biases, widths, above, below = tables
    values = np.empty((2, weights.shape[1], TILE), low.dtype)
    floors, zeros = np.empty(weights.shape[2], low.dtype), np.zeros(weights.shape[2], low.dtype)
    scores = values[(len(weights) - 1) % 2, 0]
    for block, tile in np.ndindex(doubts.shape):
        if doubts[block, tile] <= _FEW:
            continue
        for j in range(widths[0]):
            floors[j] = -(leading[block, j] + middle[tile, j])
        for unit in range(widths[1]):  # relu(low + high) is max(low, -high) + high
            start = biases[0, unit]
            for j in range(widths[0]):
                start -= weights[0, unit, j] * floors[j]
            sum_of_maxima(low, floors, weights[0, unit], widths[0], start, values[0, unit])
        for layer in range(1, len(weights)):
            before, after = values[(layer - 1) % 2], values[layer % 2]
            for unit in range(widths[layer + 1]):
                sum_of_maxima(before, zeros, weights[layer, unit], widths[layer], biases[layer, unit], after[unit])
        count = 0
        for place in range(TILE):
            one, zero = scores[place] > above, scores[place] < below
            labels[block, tile, place] = one + UNSURE * (not (one | zero))
            count += not (one | zero)
        doubts[block, tile] = count


@any_order
def _label_singly(tables: Any, leading: Any, doubts: Any, labels: Any) -> None:
    """The tiles that hold a few close calls, on those inputs alone."""
    middle, _, low, weights, biases, widths, above, below = tables
    before, after, zero = np.empty(widths.max(), low.dtype), np.empty(widths.max(), low.dtype), low.dtype.type(0)
    words, found = labels.view(np.int64), np.empty(len(middle) * TILE // 8 + 1, np.uint32)
    for block in range(len(leading)):
        count = 0
        for tile in range(len(middle)):
            if 0 < doubts[block, tile] <= _FEW:
                for word in range(TILE // 8):  # eight labels at a time, and with no branch to mispredict
                    found[count] = tile * (TILE // 8) + word
                    count += words[block, tile, word] & _UNSURE_BITS != 0
        for at in range(count):
            tile, word = _unsigned(found[at] // (TILE // 8)), _unsigned(found[at] % (TILE // 8))
            marks = words[block, tile, word] & _UNSURE_BITS
            while marks:
                place, marks = _unsigned(8 * np.int64(word) + trailing_zeros(marks) // 8), marks & (marks - 1)
                for unit in range(widths[1]):
                    total = biases[0, unit]
                    for j in range(widths[0]):
                        total += weights[0, unit, j] * max(leading[block, j] + middle[tile, j] + low[place, j], zero)
                    after[unit] = total
                for layer in range(1, len(weights)):
                    for j in range(widths[layer]):
                        before[j] = max(after[j], zero)
                    for unit in range(widths[layer + 1]):
                        total = biases[layer, unit]
                        for j in range(widths[layer]):
                            total += weights[layer, unit, j] * before[j]
                        after[unit] = total
                settled = (after[0] > above) | (after[0] < below)
                labels[block, tile, place] = (after[0] > above) + UNSURE * (not settled)
                doubts[block, tile] -= settled
