"""The sizes and the training recipe of a logic transformer, and their presets."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self, get_args

import jax
import jax.numpy as jnp
import optax
from jax import Array

from teachsim.core.exceptions import unknown

from ..options import check_number, require_counts
from ..transformer_model import Architecture, Shape

Optimizer = Literal["adamw", "muon"]


@dataclass(frozen=True, kw_only=True)
class Settings(Shape):
    """A transformer's shape, and how it is trained."""

    optimizer: Optimizer
    batch_size: int
    problems: int
    """The length of the learning rate's schedule. Past it, the rate stays at its last value."""
    learning_rate: float
    edge_rate: float
    """The share of the learning rate at which the warm-up starts and the decay ends."""
    warmup_steps: int
    decay: float
    """The share of the steps after the warm-up, at their end, over which the rate falls."""
    beta2: float
    weight_decay: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self.architecture(1)
        if self.optimizer not in get_args(Optimizer):
            raise unknown("optimizer", str(self.optimizer), get_args(Optimizer))
        require_counts(self, batch_size=(1, 1 << 16), warmup_steps=(0, 1 << 30))
        require_counts(self, problems=(1, self.batch_size << 30))
        check_number("learning_rate", self.learning_rate, above_zero=True)
        check_number("weight_decay", self.weight_decay)

    def changed(self, **options: Any) -> Self:
        """Return these settings with the given options in place of their own. None leaves an option as it is."""
        return replace(self, **{name: value for name, value in options.items() if value is not None})

    def architecture(self, n_tokens: int) -> Architecture:
        return Architecture.of(self, vocabulary=n_tokens)

    def rate_at(self, step: int) -> float:
        """The learning rate at a step. It rises linearly, stays level, and then falls linearly."""
        steps = self.problems / self.batch_size
        rising = step / self.warmup_steps if self.warmup_steps else 1
        falling = (steps - step) / max(self.decay * (steps - self.warmup_steps), 1)
        return self.learning_rate * (self.edge_rate + (1 - self.edge_rate) * max(min(rising, falling, 1), 0))

    def direction(self) -> optax.GradientTransformation:
        """What is subtracted from the weights, before the learning rate scales it."""
        return direction_of(self.optimizer, self.beta2, self.weight_decay)


_CPU = Settings(
    depth=4,
    width=64,
    heads=2,
    mlp_width=128,
    rope_base=100_000.0,
    lookback=8,
    key_norm=True,
    optimizer="muon",
    batch_size=16,
    problems=160_000,
    learning_rate=0.004,
    edge_rate=0.01,
    warmup_steps=100,
    decay=0.5,
    beta2=0.98,
    weight_decay=0.05,
)
PRESETS = {
    "quick": replace(_CPU, depth=3, problems=24_000),
    "cpu": _CPU,
    "large": replace(_CPU, problems=256_000),
    # The paper states no length, shape of decay, beta2 or weight decay. Those four are our choices.
    "paper": Settings(
        depth=10,
        width=1024,
        heads=8,
        mlp_width=1024,
        rope_base=10_000.0,
        lookback=0,
        key_norm=False,
        optimizer="adamw",
        batch_size=256,
        problems=25_600_000,
        learning_rate=1e-4,
        edge_rate=0.1,
        warmup_steps=2000,
        decay=1.0,
        beta2=0.999,
        weight_decay=0.1,
    ),
}
_BLOCK_MATRICES = ("query_key_value", "attention_out", "mlp_in", "mlp_out", "recurrent")


@cache  # equal options give the same object, and so the same compilation
def direction_of(optimizer: str, beta2: float, weight_decay: float) -> optax.GradientTransformation:
    rule = optax.scale_by_adam(b2=beta2)
    if optimizer == "muon":
        muon = optax.chain(optax.trace(0.95, nesterov=True), optax.stateless_with_tree_map(_orthogonalised))
        rule = optax.partition(
            {"muon": muon, "adam": rule},
            lambda model: jax.tree.map_with_path(
                lambda path, _: "muon" if path[-1].name in _BLOCK_MATRICES else "adam", model
            ),
        )
    return optax.chain(optax.clip_by_global_norm(1.0), rule, optax.add_decayed_weights(weight_decay))


def _orthogonalised(matrix: Array, _: object = None) -> Array:
    """Muon's step (Jordan et al., 2024): five Newton-Schulz steps bring every singular value near 1.

    Optax's own keeps another state than saved learners hold, and its scaling differs between its versions.
    """
    rows, columns = matrix.shape
    wide = matrix.T if rows > columns else matrix

    def step(_: int, x: Array) -> Array:
        gram = x @ x.T
        return 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x

    even: Array = jax.lax.fori_loop(0, 5, step, wide / (jnp.linalg.norm(wide) + 1e-8))
    return even.T if rows > columns else even * float((columns / rows) ** 0.5)
