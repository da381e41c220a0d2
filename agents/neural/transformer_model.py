"""A decoder-only transformer over tokens, with rotary positions and GELU. It knows nothing of any task."""

from dataclasses import dataclass

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from teachsim.core.errors import InputError

from .training import check_count, check_number

MAX_WEIGHTS = 1 << 28


@dataclass(frozen=True, kw_only=True)
class Architecture:
    vocabulary: int
    depth: int
    width: int
    heads: int
    mlp_width: int
    rope_base: float = 10_000.0

    def __post_init__(self) -> None:
        check_count("depth", self.depth, 1, 64)
        for name in ("vocabulary", "width", "heads", "mlp_width"):
            check_count(name, getattr(self, name), 1, MAX_WEIGHTS)
        check_number("rope_base", self.rope_base, above_zero=True)
        if self.width % (2 * self.heads):
            raise InputError(f"RoPE turns pairs, so width must be a multiple of 2 * heads = {2 * self.heads}")
        if self.n_weights > MAX_WEIGHTS:
            raise InputError(f"it would have {self.n_weights:,} weights, and the limit is {MAX_WEIGHTS:,}")

    @property
    def n_weights(self) -> int:
        return self.width * (2 * self.vocabulary + 1 + self.depth * (4 * self.width + 2 * self.mlp_width + 2))


def rope(vectors: Array, positions: Array, base: float) -> Array:
    """Turn each pair of features by an angle that grows with the position (Su et al., 2021).

    The product of a turned query and a turned key then depends on their positions only through the difference.
    ``vectors`` is (batch, length, heads, size), and ``positions`` is (length) or (batch, length).
    """
    half = vectors.shape[-1] // 2
    angles = positions[..., None, None].astype(jnp.float32) * (base ** -(np.arange(half) / half)).astype(np.float32)
    cos, sin, first, second = jnp.cos(angles), jnp.sin(angles), vectors[..., :half], vectors[..., half:]
    return jnp.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1).astype(vectors.dtype)


def _normalised(values: Array, gain: Array) -> Array:
    """RMSNorm."""
    mean_square = jnp.mean(jnp.square(values.astype(jnp.float32)), axis=-1, keepdims=True)
    return values * jax.lax.rsqrt(mean_square + 1e-6).astype(values.dtype) * gain


def _random_matrix(rng: np.random.Generator, rows: int, columns: int, deviation: float | None = None) -> Array:
    """Drawn on the host, so that a seed gives the same start on every device."""
    return jnp.asarray(rng.standard_normal((rows, columns), np.float32) * np.float32(deviation or rows**-0.5))


class Block(eqx.Module):
    """Causal attention and then an MLP, each normalised before and added back. Matrices are inputs by outputs."""

    attention_gain: Array
    query_key_value: Array
    attention_out: Array
    mlp_gain: Array
    mlp_in: Array
    mlp_out: Array
    architecture: Architecture = eqx.field(static=True)

    def __init__(self, architecture: Architecture, rng: np.random.Generator) -> None:
        width, mlp_width, sublayers = architecture.width, architecture.mlp_width, 2 * architecture.depth
        self.architecture = architecture
        self.attention_gain, self.mlp_gain = (jnp.asarray(np.ones(width, np.float32)) for _ in range(2))
        self.query_key_value = _random_matrix(rng, width, 3 * width)
        self.attention_out = _random_matrix(rng, width, width, (width * sublayers) ** -0.5)
        self.mlp_in = _random_matrix(rng, width, mlp_width)
        self.mlp_out = _random_matrix(rng, mlp_width, width, (mlp_width * sublayers) ** -0.5)

    def __call__(self, stream: Array, positions: Array, last_only: bool = False) -> Array:
        queries, keys, values = self.project(stream, positions)
        if last_only:  # which sees every position, and so needs no mask
            stream, queries = stream[:, -1:], queries[:, -1:]
        return self.combine(stream, jax.nn.dot_product_attention(queries, keys, values, is_causal=not last_only))

    def project(self, stream: Array, positions: Array) -> tuple[Array, Array, Array]:
        """Queries, keys and values, each (batch, length, heads, size). Those of a token do not change later."""
        projected = _normalised(stream, self.attention_gain) @ self.query_key_value
        queries, keys, values = jnp.split(projected.reshape(*stream.shape[:2], 3 * self.architecture.heads, -1), 3, 2)
        base = self.architecture.rope_base
        return rope(queries, positions, base), rope(keys, positions, base), values

    def combine(self, stream: Array, attended: Array) -> Array:
        stream = stream + attended.reshape(stream.shape) @ self.attention_out
        return stream + jax.nn.gelu(_normalised(stream, self.mlp_gain) @ self.mlp_in) @ self.mlp_out


class Decoder(eqx.Module):
    """From tokens, (batch, length), to the logits of each next token, (batch, length, vocabulary).

    It computes in the type of its weights.

    >>> model = Decoder(Architecture(vocabulary=5, depth=1, width=8, heads=2, mlp_width=8), np.random.default_rng(0))
    >>> eqx.filter_eval_shape(model, np.zeros((2, 7), int)).shape
    (2, 7, 5)
    """

    embedding: Array
    blocks: tuple[Block, ...]
    final_gain: Array
    unembedding: Array

    def __init__(self, architecture: Architecture, rng: np.random.Generator) -> None:
        self.embedding = _random_matrix(rng, architecture.vocabulary, architecture.width, 1.0)
        self.blocks = tuple(Block(architecture, rng) for _ in range(architecture.depth))
        self.final_gain = jnp.asarray(np.ones(architecture.width, np.float32))
        self.unembedding = _random_matrix(rng, architecture.width, architecture.vocabulary)

    def __call__(self, tokens: Array, positions: Array | None = None, *, last_only: bool = False) -> Array:
        """``positions`` count from 0 unless given. ``last_only`` skips the work that only earlier logits need."""
        positions = jnp.arange(tokens.shape[1]) if positions is None else positions
        stream = self.embedding[tokens]
        for number, block in enumerate(self.blocks, 1):
            stream = block(stream, positions, last_only and number == len(self.blocks))
        return _normalised(stream, self.final_gain) @ self.unembedding
