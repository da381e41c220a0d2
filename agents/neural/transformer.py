"""The transformer as a learner of hypercube tasks."""

from dataclasses import dataclass

import numpy as np
from jax import Array
from numpy.typing import NDArray

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.learner import Domain

from .forward import ForwardPass
from .training import NeuralLearner, count_outputs, output_space
from .transformer_model import Architecture, Decoder

QUERY = 2
"""The token that asks for the label. The bits, and the answers, are the tokens 0 and 1."""
MAX_INPUTS = 256
"""Attention takes memory with the square of the length."""


@dataclass(kw_only=True, eq=False)
class Transformer(NeuralLearner):
    """A decoder-only transformer with RoPE and GELU; it reads the bits and a query token, and predicts the label.

    The score is the logit of the token 1 less that of the token 0, after the query. With several outputs, output i has
    the tokens 2i and 2i + 1 as its answers.

    Args:
        optimizer: The name of an Optax optimiser, or an Optax object, which brings its own learning rate.
        learning_rate: The learning rate of a named optimiser.
        weight_decay: The weight decay of a named optimiser that has one, such as ``adamw``.
        loss: ``"cross-entropy"`` or ``"hinge"``.
        warm_start: Whether training after new examples goes on from the last weights, or starts from the first.
        margin: Training stops once every example so far has this margin.
        max_steps: The most steps after each batch of examples.
        steps: If given, it takes exactly this many steps after each batch, whatever the margins.
        batch_size: The most examples in one step. If there are more, a step draws this many.
        initial: The ``params`` of another ``Transformer`` of the same sizes, to start from.
        depth: The number of blocks.
        width: The size of a token's vector. It must be a multiple of twice ``heads``.
        heads: The number of attention heads.
        mlp_width: The number of hidden units in a block's MLP, by default twice ``width``.
        rope_base: The base of the rotary position embedding, RoPE.
    """

    learning_rate: float = 0.003
    batch_size: int = 64
    depth: int = 2
    width: int = 32
    heads: int = 4
    mlp_width: int | None = None
    rope_base: float = 100.0

    offers = frozenset({"bits", "classes", "scores"})

    def __post_init__(self) -> None:
        super().__post_init__()
        architecture = self._architecture(_n_outputs(self.initial) if isinstance(self.initial, Decoder) else 1)
        fits = isinstance(self.initial, Decoder) and self.initial.architecture == architecture
        if self.initial is not None and not fits:
            raise InputError("initial must be the params of a transformer with the same sizes")

    def _architecture(self, n_outputs: int) -> Architecture:
        mlp_width = 2 * self.width if self.mlp_width is None else self.mlp_width
        return Architecture.of(self, vocabulary=max(QUERY + 1, 2 * n_outputs), mlp_width=mlp_width)

    def check(self, domain: Domain) -> None:
        if (domain.n_inputs or 0) > MAX_INPUTS:
            raise InputError(f"it reads at most {MAX_INPUTS} input bits, not {domain.n_inputs}")
        self._architecture(needed := count_outputs(domain))
        if self.initial is not None and _n_outputs(self.initial) != needed:
            raise InputError(f"initial has {_n_outputs(self.initial)} outputs where {needed} are needed")

    def initial_params(self, domain: Domain, rng: np.random.Generator) -> Decoder:
        return Decoder(self._architecture(count_outputs(domain)), rng)

    def encode(self, inputs: Inputs) -> NDArray[np.int32]:
        return _tokens(inputs)

    @staticmethod
    def apply(params: Decoder, inputs: Array) -> Array:
        logits = params(inputs, last_only=True)[:, -1]
        return logits[:, 1] - logits[:, 0] if _n_outputs(params) == 1 else logits[:, 1::2] - logits[:, :-1:2]

    def to_hypothesis(self, params: Decoder) -> ForwardPass:
        # Small batches, since a round also asks about single inputs, and each pays for a whole batch.
        return ForwardPass(self.apply, params, self.domain.n_inputs or 0, _tokens, 128, output_space(self.domain))


def _n_outputs(params: Decoder) -> int:
    return params.architecture.vocabulary // 2


def _tokens(inputs: Inputs) -> NDArray[np.int32]:
    return np.pad(inputs.astype(np.int32), [(0, 0), (0, 1)], constant_values=QUERY)
