"""Running a decoder in batches on JAX's device: teacher forcing, and decoding with a key-value cache."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from teachsim.logic.vocabulary import ANSWER, PAD, Rows, lengths

from ..transformer_model import Cache, Decoder
from .batches import joined

_NARROWEST_READ, _NARROWEST_PROMPT = 32, 128


class _Writing(NamedTuple):
    """A batch that is being decoded."""

    step: Any
    last: Any
    """The token that each row reads next."""
    going: Any
    caches: list[Cache]
    written: Any
    """It has a column for each position that the caches have room for."""


class JaxEngine:
    """Runs a decoder with JAX. A row's padded shape depends on that row alone, since the shape affects rounding."""

    def __init__(self, model: Decoder, rows: int = 64) -> None:
        self._model, self._rows = model, rows

    def leads(self, prompts: Rows, outputs: Rows) -> NDArray[np.float32]:
        leads = np.zeros(len(prompts), np.float32)
        for width, part in self._groups(lengths(prompts) + lengths(outputs), _NARROWEST_READ):
            tokens, asked = joined(prompts[part], outputs[part], self._rows, width)
            leads[part] = np.asarray(_leads(self._model, tokens, asked))[: len(part)]
        return leads

    def write(self, prompts: Rows, limits: NDArray[np.int64], temperature: float, seeds: NDArray[np.uint32]) -> Rows:
        outputs = np.zeros((len(prompts), limits.max(initial=0)), np.int16)
        for width, part in self._groups(lengths(prompts), _NARROWEST_PROMPT):
            tokens, asked = joined(prompts[part], prompts[part, :0], self._rows, width)
            limit, seed = (np.pad(column[part], (0, self._rows - len(part))) for column in (limits, seeds))
            last, caches = tokens[np.arange(self._rows), asked - 1], _caches(self._model, tokens)
            writing = _Writing(np.int32(0), last, np.greater(limit, 0), caches, np.zeros_like(tokens))
            # Each step reads the whole cache, and most traces end long before their limit. So the room grows in stages.
            while np.asarray(writing.going).any():
                writing = _write(self._model, _doubled(writing), width, asked, limit, seed, np.float32(temperature))
            written = np.asarray(writing.written)[: len(part), : outputs.shape[1]]
            outputs[part, : written.shape[1]] = written
        return outputs

    def _groups(self, sizes: NDArray[np.int64], narrowest: int) -> Iterator[tuple[int, NDArray[np.intp]]]:
        widths = 1 << np.ceil(np.log2(sizes.clip(narrowest))).astype(int)
        for width in np.unique(widths).tolist():
            members = np.flatnonzero(widths == width)
            for start in range(0, len(members), self._rows):
                yield width, members[start : start + self._rows]


@jax.jit
def _leads(model: Decoder, tokens: Array, asked: Array) -> Array:
    with jax.default_matmul_precision("highest"):
        logits = model(tokens)[:, :-1].at[..., PAD].set(-jnp.inf)
    given = tokens[:, 1:, None] == jnp.arange(logits.shape[-1])
    leads = jnp.where(given, logits, -jnp.inf).max(-1) - jnp.where(given, -jnp.inf, logits).max(-1)
    counted = (jnp.arange(1, tokens.shape[1]) >= asked[:, None]) & (tokens[:, 1:] != PAD)
    return jnp.where(counted, leads, jnp.inf).min(axis=1)


@jax.jit
def _caches(model: Decoder, tokens: Array) -> list[Cache]:
    with jax.default_matmul_precision("highest"):
        return model.caches(tokens)


@jax.jit
def _doubled(writing: _Writing) -> _Writing:
    def padded(part: Array) -> Array:
        return jnp.pad(part, [(0, 0), (0, writing.written.shape[1]), *[(0, 0)] * (part.ndim - 2)])

    return writing._replace(caches=jax.tree.map(padded, writing.caches), written=padded(writing.written))


@partial(jax.jit, donate_argnames="writing")
def _write(
    model: Decoder, writing: _Writing, width: Array, asked: Array, limits: Array, seeds: Array, temperature: Array
) -> _Writing:
    """Decode until every row has ended, or a prompt of ``width`` tokens would have no room left."""
    keys, room = jax.vmap(jax.random.key)(seeds), writing.written.shape[1]

    def next_token(writing: _Writing) -> _Writing:
        step, token, going, caches, written = writing
        logits, caches = model.extend(token, asked - 1 + step, caches)
        noise = jax.vmap(lambda key: jax.random.gumbel(jax.random.fold_in(key, step), logits.shape[1:]))(keys)
        chosen = (logits + temperature * noise).at[:, PAD].set(-jnp.inf).argmax(axis=1).astype(token.dtype)
        written = jax.lax.dynamic_update_index_in_dim(written, jnp.where(going, chosen, PAD), step, axis=1)
        return _Writing(step + 1, chosen, going & (token != ANSWER) & (step + 1 < limits), caches, written)

    with jax.default_matmul_precision("highest"):
        return jax.lax.while_loop(lambda now: now.going.any() & (width + now.step < room), next_token, writing)
