"""A decoder-only transformer over tokens, with rotary positions and GELU. It knows nothing of any task."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from teachsim.core.exceptions import InputError

from .options import check_number, require_counts

MAX_WEIGHTS = 1 << 28


@dataclass(frozen=True, kw_only=True)
class Shape:
    """The options of a transformer's blocks. Every learner that trains one takes them from here, by name."""

    depth: int
    width: int
    heads: int
    mlp_width: int
    rope_base: float = 10_000.0
    lookback: int = 0
    """Each block first adds this many earlier tokens to a token, with a learned weight for each feature."""
    key_norm: bool = False
    """Queries and keys are scaled to a fixed length."""

    def __post_init__(self) -> None:
        size = (1, MAX_WEIGHTS)
        require_counts(self, depth=(1, 64), lookback=(0, 64), width=size, heads=size, mlp_width=size)
        check_number("rope_base", self.rope_base, above_zero=True)
        if self.width % (2 * self.heads):
            raise InputError(f"RoPE turns pairs, so width must be a multiple of 2 * heads = {2 * self.heads}")


@dataclass(frozen=True, kw_only=True)
class _Vocabulary:
    """A base class that puts this field first, since the keys of stored trials depend on the order of the fields."""

    vocabulary: int


@dataclass(frozen=True, kw_only=True)
class Architecture(Shape, _Vocabulary):
    """A shape, and the number of different tokens."""

    @classmethod
    def of(cls, options: Any, **given: Any) -> "Architecture":
        """Take each field that is not given from the field of that name in ``options``, where it has one."""
        shared = {field.name for field in fields(Shape)} & {field.name for field in fields(options)}
        return cls(**({name: getattr(options, name) for name in shared} | given))

    def __post_init__(self) -> None:
        super().__post_init__()
        require_counts(self, vocabulary=(1, MAX_WEIGHTS))
        if self.n_weights > MAX_WEIGHTS:
            raise InputError(f"it would have {self.n_weights:,} weights, and the limit is {MAX_WEIGHTS:,}")

    @property
    def n_weights(self) -> int:
        in_a_block = 4 * self.width + 2 * self.mlp_width + 2 + self.lookback
        return self.width * (2 * self.vocabulary + 1 + self.depth * in_a_block)

    @property
    def head_size(self) -> int:
        return self.width // self.heads

    @property
    def query_gain(self) -> float:
        """The factor on queries. With ``key_norm`` and no gain, they could not pick one position among hundreds."""
        return 2.25 if self.key_norm else 1.0


class Cache(NamedTuple):
    """What one block keeps of the tokens so far, each (batch, position, ...)."""

    keys: Array
    values: Array
    normed: Array | None
    """The block's normalised inputs, kept only with a ``lookback``. That many zeros stand before the sequence."""


Attention = Callable[..., Array]
"""Causal, from queries, keys and values, each (batch, length, heads, size). A ``mask`` may hide further keys."""
standard_attention: Attention = partial(jax.nn.dot_product_attention, is_causal=True)
fused_attention: Attention = partial(jax.nn.dot_product_attention, is_causal=True, implementation="cudnn")


def cpu_attention(queries: Array, keys: Array, values: Array, mask: Array | None = None) -> Array:
    """Causal attention that normalises after the product with the values. A CPU's training step is a third shorter."""
    queries, keys, values = (part.swapaxes(1, 2) for part in (queries, keys, values))
    length, size = queries.shape[2:]
    scores = (queries * size**-0.5) @ keys.swapaxes(2, 3) + np.triu(np.full((length, length), -1e30, np.float32), 1)
    if mask is not None:
        scores = jnp.where(mask, scores, -1e30)
    weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(axis=-1, keepdims=True)))
    return ((weights @ values) / weights.sum(axis=-1, keepdims=True)).swapaxes(1, 2).astype(values.dtype)


def _attend_once(query: Array, keys: Array, values: Array, seen: Array) -> Array:
    """Attention from one position, in plain sums. For a matrix product, a GPU would first transpose the whole cache."""
    scores = (query * query.shape[-1] ** -0.5 * keys).sum(axis=-1)
    return (jax.nn.softmax(scores, axis=1, where=seen[..., None])[..., None] * values).sum(axis=1, keepdims=True)


def looked_up(table: Array, tokens: Array) -> Array:
    """The table's row for each token.

    An accelerator gets a matrix product. The gradient of plain indexing adds up rows, which a GPU can do in a fixed
    order only slowly, and in bfloat16 only coarsely.
    """
    if jax.default_backend() == "cpu":
        return table[tokens]
    return jnp.matmul(jax.nn.one_hot(tokens, len(table), dtype=table.dtype), table, precision="highest")


def rope(vectors: Array, positions: Array, base: float) -> Array:
    """Turn each pair of features by an angle that grows with the position (Su et al., 2021).

    The product of a turned query and a turned key then depends on their positions only through the difference.
    ``vectors`` is (batch, length, heads, size), and ``positions`` is (length) or (batch, length).
    """
    half = vectors.shape[-1] // 2
    angles = positions[..., None, None].astype(jnp.float32) * (base ** -(np.arange(half) / half)).astype(np.float32)
    cos, sin, first, second = jnp.cos(angles), jnp.sin(angles), vectors[..., :half], vectors[..., half:]
    return jnp.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1).astype(vectors.dtype)


def _normalised(values: Array, gain: Array | float) -> Array:
    """RMSNorm."""
    mean_square = jnp.mean(jnp.square(values.astype(jnp.float32)), axis=-1, keepdims=True)
    return values * jax.lax.rsqrt(mean_square + 1e-6).astype(values.dtype) * gain


def random_matrix(rng: np.random.Generator, rows: int, columns: int, deviation: float | None = None) -> Array:
    """Draw a normal matrix on the host, so that a seed gives the same weights on every device."""
    return jnp.asarray(rng.standard_normal((rows, columns), np.float32) * np.float32(deviation or rows**-0.5))


class Block(eqx.Module):
    """Causal attention and then an MLP, each normalised before and added back. Matrices are inputs by outputs."""

    attention_gain: Array
    query_key_value: Array
    attention_out: Array
    mlp_gain: Array
    mlp_in: Array
    mlp_out: Array
    lookback: Array | None
    architecture: Architecture = eqx.field(static=True)

    def __init__(self, architecture: Architecture, rng: np.random.Generator) -> None:
        width, mlp_width, sublayers = architecture.width, architecture.mlp_width, 2 * architecture.depth
        self.architecture = architecture
        self.attention_gain, self.mlp_gain = (jnp.asarray(np.ones(width, np.float32)) for _ in range(2))
        self.query_key_value = random_matrix(rng, width, 3 * width)
        self.attention_out = random_matrix(rng, width, width, (width * sublayers) ** -0.5)
        self.mlp_in = random_matrix(rng, width, mlp_width)
        self.mlp_out = random_matrix(rng, mlp_width, width, (mlp_width * sublayers) ** -0.5)
        self.lookback = random_matrix(rng, architecture.lookback, width, 0.15) if architecture.lookback else None

    def __call__(
        self, stream: Array, positions: Array, attention: Attention, last_only: bool = False
    ) -> tuple[Array, Cache]:
        normed = jnp.pad(_normalised(stream, self.attention_gain), [(0, 0), (self.architecture.lookback, 0), (0, 0)])
        stream, mixed = self._look_back(stream, normed)
        queries, keys, values = self._project(mixed, positions)
        if last_only:  # which sees every position, and so needs no mask
            stream, attended = stream[:, -1:], jax.nn.dot_product_attention(queries[:, -1:], keys, values)
        else:
            attended = attention(queries, keys, values)
        return self._combine(stream, attended), Cache(keys, values, None if self.lookback is None else normed)

    def extend(self, stream: Array, positions: Array, cache: Cache) -> tuple[Array, Cache]:
        """One token for each row, (batch, 1, width), at that row's position."""
        rows, back = jnp.arange(len(stream)), self.architecture.lookback

        def stored(kept: Array, places: Array, new: Array) -> Array:
            return kept.at[rows, places].set(new[:, 0], unique_indices=True)  # or a GPU writes one row at a time

        window, normed = _normalised(stream, self.attention_gain), cache.normed
        if normed is not None:
            normed = stored(normed, positions + back, window)
            window = normed[rows[:, None], positions[:, None] + jnp.arange(back + 1)]
        stream, mixed = self._look_back(stream, window)
        query, key, value = self._project(mixed, positions[:, None])
        keys, values = stored(cache.keys, positions, key), stored(cache.values, positions, value)
        attended = _attend_once(query, keys, values, seen=jnp.arange(keys.shape[1]) <= positions[:, None])
        return self._combine(stream, attended), Cache(keys, values, normed)

    def _look_back(self, stream: Array, normed: Array) -> tuple[Array, Array]:
        """The stream and attention's input, both with the earlier tokens added. ``normed`` begins with those."""
        if self.lookback is None:
            return stream, normed
        back = len(self.lookback)
        earlier = sum(self.lookback[lag] * normed[:, back - 1 - lag : -1 - lag] for lag in range(back))
        return stream + earlier, normed[:, back:] + earlier

    def _project(self, mixed: Array, positions: Array) -> tuple[Array, Array, Array]:
        """Queries, keys and values, each (batch, length, heads, size)."""
        architecture = self.architecture
        queries, keys, values = (
            (mixed @ part).reshape(*mixed.shape[:2], architecture.heads, -1)
            for part in jnp.split(self.query_key_value, 3, axis=1)
        )
        if architecture.key_norm:
            queries, keys = _normalised(queries, architecture.query_gain), _normalised(keys, 1.0)
        return rope(queries, positions, architecture.rope_base), rope(keys, positions, architecture.rope_base), values

    def _combine(self, stream: Array, attended: Array) -> Array:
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
        self.embedding = random_matrix(rng, architecture.vocabulary, architecture.width, 1.0)
        self.blocks = tuple(Block(architecture, rng) for _ in range(architecture.depth))
        self.final_gain = jnp.asarray(np.ones(architecture.width, np.float32))
        self.unembedding = random_matrix(rng, architecture.width, architecture.vocabulary)

    @property
    def architecture(self) -> Architecture:
        return self.blocks[0].architecture

    def __call__(
        self,
        tokens: Array,
        positions: Array | None = None,
        *,
        last_only: bool = False,
        attention: Attention = standard_attention,
    ) -> Array:
        """``positions`` count from 0 unless given. ``last_only`` skips the work that only earlier logits need."""
        positions = jnp.arange(tokens.shape[1]) if positions is None else positions
        stream = looked_up(self.embedding, tokens)
        for number, block in enumerate(self.blocks, 1):
            stream = block(stream, positions, attention, last_only and number == len(self.blocks))[0]
        return _normalised(stream, self.final_gain) @ self.unembedding

    def caches(self, tokens: Array) -> list[Cache]:
        """What ``extend`` needs to go on from any of these tokens. Pad their positions to make room for more."""
        stream, caches = self.embedding[tokens], []
        for block in self.blocks:
            stream, cache = block(stream, jnp.arange(tokens.shape[1]), standard_attention)
            caches.append(cache)
        return caches

    def extend(self, tokens: Array, positions: Array, caches: list[Cache]) -> tuple[Array, list[Cache]]:
        """The logits after one more token in each row, which stands at that row's position."""
        stream, extended = self.embedding[tokens[:, None]], []
        for block, cache in zip(self.blocks, caches, strict=True):
            stream, cache = block.extend(stream, positions, cache)
            extended.append(cache)
        return _normalised(stream[:, 0], self.final_gain) @ self.unembedding, extended
