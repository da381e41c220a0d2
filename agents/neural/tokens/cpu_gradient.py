"""The gradient of a batch through the CPU's kernel, on every core."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numba
import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Mask
from teachsim.core.exceptions import InputError

from ..transformer_model import Architecture, Decoder, Shape
from .gradient_kernel import TILE_COLUMNS, TILE_ROWS, Layout, Matrices, Vectors, add_gradient

_PARTS = 4
"""A batch is summed in this many parts on any machine, so the number of cores changes no bit of the result."""
_WIDEST = 256
"""Past this width the weights leave the cache, and XLA's products are faster."""


def suits_kernel(shape: Shape) -> bool:
    """Whether the model is small, and each of its products fills whole tiles. The kernel takes no other."""
    sizes = shape.width // shape.heads, shape.mlp_width
    return shape.width <= _WIDEST and not any(size % TILE_COLUMNS for size in sizes)


def cpu_gradient(model: Decoder, tokens: NDArray[np.int32], predicted: Mask) -> tuple[Decoder, NDArray[np.float32]]:
    """The gradient of the mean loss of the predicted tokens, and each row's greatest loss."""
    if not 0 <= tokens.min() <= tokens.max() < model.architecture.vocabulary:  # the kernel checks no bounds
        raise InputError(f"the model has only the tokens from 0 to {model.architecture.vocabulary - 1}")
    matrices, vectors = _stacked(model)
    transposed = Matrices(*(np.ascontiguousarray(matrix.swapaxes(-1, -2)) for matrix in matrices))
    tokens, shares = (np.pad(rows, [(0, 0), (0, TILE_ROWS)]) for rows in (tokens, predicted / predicted.sum()))
    lengths = np.count_nonzero(tokens, axis=1)
    ends, losses = lengths + (1 - lengths) % TILE_ROWS, np.zeros(len(tokens), np.float32)
    layout = _layout(model.architecture, int(ends.max()))

    def part(rows: NDArray[np.intp]) -> tuple[Matrices, Vectors]:
        sums: tuple[Matrices, Vectors] = jax.tree.map(np.zeros_like, (matrices, vectors))
        for row in rows:
            sequence = tokens[row, : ends[row]], shares[row, : ends[row]].astype(np.float32)
            losses[row] = add_gradient(matrices, transposed, vectors, *sums, layout, *sequence)
        return sums

    order = np.argsort(lengths, kind="stable")
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        parts = list(pool.map(part, (order[first::_PARTS] for first in range(_PARTS))))
    return _unstacked(model, *jax.tree.map(lambda *arrays: sum(arrays), *parts)), losses


def _stacked(model: Decoder) -> tuple[Matrices, Vectors]:
    def weights(name: str) -> Any:
        if name == "lookback" and not model.architecture.lookback:
            return np.zeros((len(model.blocks), 0, model.architecture.width), np.float32)
        if name == "unembedding":
            return np.pad(model.unembedding, [(0, 0), (0, -model.architecture.vocabulary % TILE_COLUMNS)])
        if hasattr(model, name):
            return np.array(getattr(model, name))
        return np.stack([np.asarray(getattr(block, name)) for block in model.blocks])

    return Matrices(*map(weights, Matrices._fields)), Vectors(*map(weights, Vectors._fields))


def _unstacked(model: Decoder, matrices: Matrices, vectors: Vectors) -> Decoder:
    arrays = matrices._asdict() | vectors._asdict()

    def leaf(path: Any, like: Any) -> Any:
        array = arrays[path[-1].name]
        return array[path[1].idx] if path[0].name == "blocks" else array[..., : like.shape[-1]]

    gradient: Decoder = jax.tree.map_with_path(leaf, model)
    return gradient


def _layout(architecture: Architecture, length: int) -> Layout:
    size = architecture.head_size
    speeds = (architecture.rope_base ** -(np.arange(size // 2) / (size // 2))).astype(np.float32)
    angles = np.arange(length, dtype=np.float32)[:, None] * speeds
    scale = architecture.query_gain * size**-0.5
    return Layout(np.cos(angles), np.sin(angles), size, scale, architecture.key_norm, architecture.vocabulary)
