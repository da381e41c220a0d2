"""Labelling blocks of the cube with a ReLU network on JAX's default device."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from teachsim.core.xla import configure_xla
from teachsim.cube.proofs.relu.tables import UNSURE, Tables

_FLOAT32 = jax.lax.DotAlgorithmPreset.F32_F32_F32
"""Left to themselves, accelerators multiply in fewer bits than the error bound assumes."""
_UNITS_AT_ONCE = 1024
"""Blocks times the units of the widest layer. For blocks of 2^16 inputs, a layer's values then take 256 MiB."""


def label_blocks(tables: Tables, leading: NDArray[np.float64]) -> NDArray[np.int8]:
    """A row of 0, 1 or ``UNSURE`` for each block. The tables are float32."""
    configure_xla()
    layers = [
        (tables.weights[number, :after, :before], tables.biases[number, :after])
        for number, (before, after) in enumerate(zip(tables.widths[:-1], tables.widths[1:], strict=True))
    ]
    return np.array(
        _label(
            leading.astype(np.float32), tables.middle, tables.low_by_input, layers, tables.one_above, tables.zero_below
        )
    )


@jax.jit
def _label(leading: Any, middle: Any, low: Any, layers: Any, above: Any, below: Any) -> Any:
    def label_block(row: Any) -> Any:
        values = ((row + middle)[:, None] + low).reshape(-1, len(row))
        for weights, bias in layers[:-1]:
            values = jnp.matmul(jax.nn.relu(values), weights.T, precision=_FLOAT32) + bias
        weights, bias = layers[-1]
        scores = (jax.nn.relu(values) * weights).sum(axis=1) + bias  # unlike a product, it fuses with what comes before
        return jnp.where(scores > above, 1, jnp.where(scores < below, 0, UNSURE)).astype(jnp.int8)

    widest = max(weights.shape[1] for weights, _ in layers)
    return jax.lax.map(label_block, leading, batch_size=max(1, _UNITS_AT_ONCE // widest))
