"""A recurrent network over tokens, with an Elman, a GRU or an LSTM cell. It knows nothing of any task."""

from functools import partial
from typing import Literal

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .transformer_model import looked_up, random_matrix

Cell = Literal["elman", "gru", "lstm"]
GATES: dict[Cell, int] = {"elman": 1, "gru": 3, "lstm": 4}
"""How many vectors of the state's width each cell computes from a token and the state."""


class RecurrentNetwork(eqx.Module):
    """From tokens, (batch, length), to the logits of each next token, as a ``Decoder`` does. Its state starts at 0.

    A token's embedding is its whole input to the gates, so it holds their biases too.
    """

    embedding: Array
    recurrent: Array
    unembedding: Array
    cell: Cell = eqx.field(static=True)

    def __init__(self, cell: Cell, vocabulary: int, width: int, rng: np.random.Generator) -> None:
        self.cell = cell
        self.embedding = random_matrix(rng, vocabulary, GATES[cell] * width, 0.5)
        self.recurrent = random_matrix(rng, width, GATES[cell] * width, 0.7 * width**-0.5)
        self.unembedding = random_matrix(rng, width, vocabulary)

    def __call__(self, tokens: Array, *, last_only: bool = False, attention: object = None) -> Array:
        """``attention`` is the decoder's argument, and is not used."""
        zeros = jnp.zeros((len(tokens), len(self.recurrent)), self.recurrent.dtype)
        read = looked_up(self.embedding, tokens.T)
        states = jax.lax.scan(partial(RecurrentNetwork._step, self), (zeros, zeros), read)[1].swapaxes(0, 1)
        return (states[:, -1:] if last_only else states) @ self.unembedding

    def _step(self, carried: tuple[Array, Array], read: Array) -> tuple[tuple[Array, Array], Array]:
        state, memory = carried
        recalled = state @ self.recurrent
        if self.cell == "elman":
            state = jnp.tanh(read + recalled)
        elif self.cell == "gru":
            gated = 2 * state.shape[1]
            reset, keep = jnp.split(jax.nn.sigmoid(read[:, :gated] + recalled[:, :gated]), 2, axis=1)
            state = keep * state + (1 - keep) * jnp.tanh(read[:, gated:] + reset * recalled[:, gated:])
        else:
            enter, keep, show, candidate = jnp.split(read + recalled, 4, axis=1)
            memory = jax.nn.sigmoid(keep + 1) * memory + jax.nn.sigmoid(enter) * jnp.tanh(candidate)
            state = jax.nn.sigmoid(show) * jnp.tanh(memory)
        return (state, memory), state
