"""Sequences of tokens, padded with the token 0 into the few shapes that are compiled."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Mask
from teachsim.logic.vocabulary import Rows, lengths

_PACKED_TOKENS = 1 << 14
"""The packed tokens in one pass, on each device."""
_SHORTEST_PACKED_ROW = 512


class Passes(NamedTuple):
    """How a batch goes through a model in training."""

    cpu_rows: int
    """The rows in one pass on a CPU."""
    width_for: Callable[[int], int]
    """From the number of tokens that the longest row of a pass reads, the number that is compiled."""
    last_only: bool = False
    """All rows fill their pass, and only the last token of each is predicted."""
    may_pack: bool = False
    """On an accelerator, several sequences may share a row. The model must mix tokens by attention alone."""
    may_use_kernel: bool = False
    """On one CPU device and in float32, each sequence goes through the gradient kernel by itself, with no padding."""


class Pass(NamedTuple):
    """The rows that go through a model together."""

    tokens: NDArray[np.int32]
    predicted: Mask
    positions: NDArray[np.int32] | None = None
    """Where sequences share a row, each token's place in its own."""


def power_of_two(least: int) -> int:
    return 1 << max(0, least - 1).bit_length()


def stacked(rows: Sequence[NDArray[np.int32]], width: int | None = None) -> NDArray[np.int32]:
    """The rows, each padded to ``width`` or to the longest."""
    sizes = np.array(list(map(len, rows)))
    tokens = np.zeros((len(rows), width or sizes.max()), np.int32)
    tokens[np.arange(tokens.shape[1]) < sizes[:, None]] = np.concatenate(rows)
    return tokens


def bucket(length: int) -> int:
    """The next of 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320 and so on."""
    step = max(16, 1 << max(0, (length - 1).bit_length() - 3))
    return max(32, -(-length // step) * step)


def sorted_passes(
    tokens: NDArray[np.int32], predicted: Mask, rows: int, width_for: Callable[[int], int]
) -> tuple[list[Pass], NDArray[np.intp]]:
    """Sort the sequences by length into passes, each padded to its own width. Also return the row of each."""
    sizes = np.count_nonzero(tokens, axis=1)
    order, passes = np.argsort(sizes, kind="stable"), []
    for part in np.split(order, range(rows, len(order), rows)):
        shape = rows, width_for(int(sizes[part].max()) - 1) + 1
        passes.append(Pass(_fitted(tokens[part], shape), _fitted(predicted[part], shape)))
    return passes, np.argsort(order)


def packed_passes(tokens: NDArray[np.int32], predicted: Mask, devices: int) -> tuple[list[Pass], NDArray[np.intp]]:
    """Lay the sequences end to end in the rows of passes that all have one shape. Also return the row of each."""
    sizes = np.count_nonzero(tokens, axis=1)
    width = power_of_two(max(_SHORTEST_PACKED_ROW, int(sizes.max())))
    row_of, starts, used = np.zeros_like(sizes), np.zeros_like(sizes), np.zeros_like(sizes)
    for sequence in np.argsort(-sizes, kind="stable"):  # the longest first, each in the first row that has room
        row = row_of[sequence] = np.argmax(used + sizes[sequence] <= width)
        starts[sequence] = used[row]
        used[row] += sizes[sequence]
    needed = int(row_of.max()) + 1
    rows = devices * min(max(1, _PACKED_TOKENS // width), power_of_two(-(-needed // devices)))
    sequences, places = np.nonzero(tokens)

    def laid_out(values: NDArray[Any]) -> NDArray[Any]:
        passes = np.zeros((-(-needed // rows) * rows, width + 1), values.dtype)
        passes[row_of[sequences], starts[sequences] + places] = values
        return passes.reshape(-1, rows, width + 1)

    parts = map(laid_out, (tokens[sequences, places], predicted[sequences, places], places.astype(np.int32)))
    return list(map(Pass, *parts)), row_of


def _fitted(array: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    padded = np.zeros(shape, array.dtype)
    padded[: len(array), : array.shape[1]] = array[:, : shape[1]]
    return padded


def joined(prompts: Rows, outputs: Rows, rows: int, width: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each prompt followed by its output, padded to the shape; and the prompts' lengths."""
    tokens, asked = np.zeros((rows, width), np.int32), np.ones(rows, np.int32)
    asked[: len(prompts)] = lengths(prompts)
    sizes: Any = zip(asked.tolist(), lengths(outputs).tolist(), strict=False)
    for row, (middle, rest) in enumerate(sizes):
        tokens[row, :middle], tokens[row, middle : middle + rest] = prompts[row, :middle], outputs[row, :rest]
    return tokens, asked
