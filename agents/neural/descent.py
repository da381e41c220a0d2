"""The training loop. It is one compiled call, which stays on the device until the stopping rule holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from teachsim.core.bit_vectors import OPEN
from teachsim.core.exceptions import InputError

Params = Any
"""An Equinox module or another pytree. Its floating-point arrays are trained."""
Apply = Callable[[Params, Array], Array]
NoisyApply = Callable[[Params, Array, Array], Array]
Loss = Callable[[Array, Array], Array]
"""From the margins, and a mask of those that count, to one number."""

_FEWEST_ROWS = 64


def cross_entropy(margins: Array, real: Array) -> Array:
    return jnp.mean(jax.nn.softplus(-margins), where=real)


def hinge(margins: Array, real: Array) -> Array:
    return jnp.mean(jax.nn.relu(1 - margins), where=real)


@dataclass(frozen=True)
class Recipe:
    """All that is compiled in. Trials with equal recipes and shapes share one compilation."""

    apply: Apply
    loss: Loss
    optimizer: optax.GradientTransformation
    batch_size: int | None
    """None for steps on the whole training set."""
    noisy_apply: NoisyApply | None = None
    """If given, it takes a random key too and gives the gradients. The stopping rule still asks ``apply``."""


class TrainingSet(NamedTuple):
    inputs: NDArray[Any]
    signs: NDArray[np.float32]
    """+1 and -1 for the labels, with a column for each output if there are several. Don't-cares and padding are 0."""


class Fit(NamedTuple):
    """The numbers of one fit. They are arrays, so that they are not compiled in."""

    n_examples: Any
    margin: Any
    max_steps: Any
    seed: Any


class Progress(NamedTuple):
    params: Params
    optimizer_state: Any
    steps: Array
    least_margin: Array
    """The smallest margin in the whole training set. It is NaN once training has diverged."""


class _Lookahead(NamedTuple):
    """The forward pass that judges some weights also proposes the next, so the stopping rule costs nothing."""

    judged: Progress
    proposed: Progress


def padded(inputs: NDArray[Any], bits: NDArray[np.int8]) -> TrainingSet:
    """Pad to a power of two of rows, so that a growing set meets few shapes. The padding repeats real inputs."""
    rows = max(_FEWEST_ROWS, 1 << (len(bits) - 1).bit_length())
    signs = np.zeros((rows, bits.shape[1]), np.float32)
    signs[: len(bits)] = np.where(bits == OPEN, 0, 2 * bits - 1)
    return TrainingSet(np.resize(inputs, (rows, *inputs.shape[1:])), signs[:, 0] if bits.shape[1] == 1 else signs)


@eqx.filter_jit
def new_optimizer_state(optimizer: optax.GradientTransformation, params: Params) -> Any:
    state = optimizer.init(eqx.filter(params, eqx.is_inexact_array))
    # A weak type would turn strong in the first step, and the second round would compile again.
    return jax.tree.map(lambda leaf: jnp.asarray(leaf, jnp.result_type(leaf)), state)


@eqx.filter_jit
def descend(recipe: Recipe, params: Params, state: Any, data: TrainingSet, fit: Fit) -> Progress:
    """Take steps until every output of every example has the margin, or the steps have run out."""
    weights, frozen = eqx.partition(params, eqx.is_inexact_array)
    optimizer = optax.with_extra_args_support(recipe.optimizer)
    count, margin, max_steps, seed = fit

    def margins_of(weights: Params, batch: TrainingSet) -> Array:
        with jax.default_matmul_precision("highest"):
            scores = recipe.apply(eqx.combine(weights, frozen), jnp.asarray(batch.inputs))
        if scores.shape != batch.signs.shape:
            raise InputError(f"apply must give scores of shape {batch.signs.shape}, but gave {scores.shape}")
        return scores * batch.signs

    def least_of(margins: Array, batch: TrainingSet) -> Array:
        least = jnp.min(jnp.where(batch.signs != 0, margins, jnp.inf))
        return jnp.where(jnp.isfinite(margins).all(), least, jnp.nan).astype(jnp.float32)

    def step(now: Progress, batch: TrainingSet) -> Progress:
        """The weights after one step, with the batch's least margin before it."""

        def objective(weights: Params) -> tuple[Array, Array]:
            trained = judged = margins_of(weights, batch)
            if recipe.noisy_apply is not None:
                key = jax.random.fold_in(jax.random.key(~seed), now.steps)
                trained = recipe.noisy_apply(eqx.combine(weights, frozen), jnp.asarray(batch.inputs), key) * batch.signs
            return recipe.loss(trained, jnp.asarray(batch.signs != 0)), least_of(judged, batch)

        (value, least), grad = jax.value_and_grad(objective, has_aux=True)(now.params)
        line_search = {"value": value, "grad": grad, "value_fn": lambda weights: objective(weights)[0]}
        updates, state = optimizer.update(grad, now.optimizer_state, now.params, **line_search)
        return Progress(optax.apply_updates(now.params, updates), state, now.steps + 1, least)

    def goes_on(now: Progress) -> Array:
        return jnp.logical_and(now.least_margin < margin, now.steps < max_steps)

    def judges_next(ahead: _Lookahead) -> Array:
        return goes_on(ahead.judged) | (ahead.proposed.steps == 0)  # a limit of 0 steps still gets its margins

    def full_batch(ahead: _Lookahead) -> _Lookahead:
        following = step(ahead.proposed, data)
        return _Lookahead(ahead.proposed._replace(least_margin=following.least_margin), following)

    batch_size = recipe.batch_size or len(data.signs)

    def mini_batch(_: Array, now: Progress) -> Progress:
        rows = jax.random.randint(jax.random.fold_in(jax.random.key(seed), now.steps), [batch_size], 0, count)
        return step(now, TrainingSet(data.inputs[rows], data.signs[rows]))

    def epoch(now: Progress) -> Progress:
        # The first time round it only looks, since the rule may hold already.
        steps = jnp.where(now.least_margin == -jnp.inf, 0, -(-count // batch_size))
        now = jax.lax.fori_loop(0, jnp.minimum(steps, max_steps - now.steps), mini_batch, now)
        size = 1 << (batch_size.bit_length() - 1)
        chunks = jax.tree.map(lambda rows: rows.reshape(-1, size, *rows.shape[1:]), data)
        least = jax.lax.map(lambda chunk: least_of(margins_of(now.params, chunk), chunk), chunks)
        return now._replace(least_margin=jnp.where(jnp.isnan(least).any(), jnp.nan, least.min()))

    first = Progress(weights, state, jnp.int32(0), jnp.float32(-jnp.inf))
    if recipe.batch_size is None:
        last = jax.lax.while_loop(judges_next, full_batch, _Lookahead(first, first)).judged
    else:
        last = jax.lax.while_loop(lambda now: goes_on(now) | (now.least_margin == -jnp.inf), epoch, first)
    finite = jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(last.params)]).all()
    return last._replace(
        params=eqx.combine(last.params, frozen), least_margin=jnp.where(finite, last.least_margin, jnp.nan)
    )
