"""Networks that have no exact reading, and so are judged by what they compute."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jax import Array
from numpy.typing import NDArray

from teachsim.core.examples import Examples, Inputs, Labels
from teachsim.core.exceptions import InputError, PieceError
from teachsim.core.hypothesis import CompiledHypothesis
from teachsim.core.spaces import BIT, BitCoded
from teachsim.cube.functions.bits import checked_batch

from .descent import Apply, Params
from .runtime import start_jax


class ForwardPass(CompiledHypothesis):
    """A hypothesis on bit vectors that runs a JAX model. Its scores are ``apply(params, encode(inputs))``.

    A proof is about this float32 computation, and not about real values. Every batch is padded to ``rows`` inputs. A
    batch of another shape could round differently, and an input's label would then depend on the batch that it is in.

    Args:
        apply: A function from ``params`` and a batch of encoded inputs to a score, or a row of scores, for each input.
        params: The weights.
        n_inputs: The number of input bits.
        encode: A function from a batch of bit vectors to what ``apply`` takes.
        rows: The size of every batch.
        output_space: The space of the predictions. There is a score for each of this space's bits.
    """

    output_space: BitCoded = BIT

    judged_by = "the outputs are those of its float32 forward pass at full precision"

    def __init__(
        self,
        apply: Apply,
        params: Params,
        n_inputs: int,
        encode: Callable[[Inputs], NDArray[Any]] = np.asarray,
        rows: int = 1024,
        output_space: BitCoded = BIT,
    ) -> None:
        self.params, self.n_inputs = params, n_inputs
        self._apply, self._encode, self._rows = apply, encode, rows
        if output_space != BIT:  # sweeps know a user's objects by their attributes, so the usual case has no more
            self.output_space = output_space

    def predict(self, inputs: Inputs) -> Labels:
        bits = (self.scores(inputs) >= 0).view(np.int8)
        return bits if self.output_space == BIT else self.output_space.from_bits(bits)

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        inputs = checked_batch(inputs, self.n_inputs or 0)
        start_jax()
        scores = np.empty((len(inputs), len(self.output_space.bit_names)))
        for start in range(0, len(inputs), self._rows):
            part = inputs[start : start + self._rows]
            batch = np.zeros((self._rows, inputs.shape[1]), np.int8)
            batch[: len(part)] = part
            outputs = _forward(self._apply, self.params, self._encode(batch))
            scores[start : start + len(part)] = np.reshape(np.asarray(outputs), (self._rows, scores.shape[1]))[
                : len(part)
            ]
        if np.isnan(scores).any():
            raise InputError("the network's output is NaN")
        return scores[:, 0] if self.output_space == BIT else scores

    def check_compiled(self, examples: Examples) -> None:
        """Compare the scores with those that JAX computes one operation at a time, where nothing is fused."""
        compiled = self.scores(examples.inputs)
        with jax.disable_jit():
            plain = self.scores(examples.inputs)
        if not np.allclose(compiled, plain, rtol=0, atol=1e-4 + 0.01 * np.abs(plain).max(initial=0)):
            raise PieceError(
                "the network's scores differ with and without jax.jit, so the compiled ones cannot be trusted on this "
                "machine; please report this with your version of jaxlib"
            )


@eqx.filter_jit
def _forward(apply: Apply, params: Params, inputs: Any) -> Array:
    with jax.default_matmul_precision("highest"):
        return apply(params, inputs)
