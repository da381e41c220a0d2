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

Params = Any
"""An Equinox module or another pytree. Its floating-point arrays are trained."""
Apply = Callable[[Params, Array], Array]
Loss = Callable[[Array, Array], Array]
"""From the margins, and a mask of the rows that are examples, to one number."""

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


class TrainingSet(NamedTuple):
    inputs: NDArray[Any]
    signs: NDArray[np.float32]
    """+1 and -1 for the labels, and then 0 for the padding."""


class Progress(NamedTuple):
    params: Params
    optimizer_state: Any
    steps: Array
    least_margin: Array
    """Over the whole training set. It is NaN once training has diverged."""


def padded(inputs: NDArray[Any], labels: NDArray[Any]) -> TrainingSet:
    """A power of two of rows, so that a growing set meets few shapes. The padding repeats real inputs."""
    rows = max(_FEWEST_ROWS, 1 << (len(labels) - 1).bit_length())
    signs = np.zeros(rows, np.float32)
    signs[: len(labels)] = 2 * labels - 1
    return TrainingSet(np.resize(inputs, (rows, *inputs.shape[1:])), signs)


@eqx.filter_jit
def new_optimizer_state(optimizer: optax.GradientTransformation, params: Params) -> Any:
    state = optimizer.init(eqx.filter(params, eqx.is_inexact_array))
    # A weak type would turn strong in the first step, and the second round would compile again.
    return jax.tree.map(lambda leaf: jnp.asarray(leaf, jnp.result_type(leaf)), state)


@eqx.filter_jit
def descend(
    recipe: Recipe, params: Params, state: Any, data: TrainingSet, margin: Array, max_steps: Array, seed: Array
) -> Progress:
    """Take steps until every example has ``margin``, or ``max_steps`` have been taken."""
    weights, frozen = eqx.partition(params, eqx.is_inexact_array)
    optimizer = optax.with_extra_args_support(recipe.optimizer)
    count = jnp.count_nonzero(data.signs).astype(jnp.int32)

    def margins_of(weights: Params, batch: TrainingSet) -> Array:
        with jax.default_matmul_precision("highest"):
            return recipe.apply(eqx.combine(weights, frozen), jnp.asarray(batch.inputs)) * batch.signs

    def least_of(margins: Array, batch: TrainingSet) -> Array:
        least = jnp.min(jnp.where(batch.signs != 0, margins, jnp.inf))
        return jnp.where(jnp.isfinite(margins).all(), least, jnp.nan).astype(jnp.float32)

    def step(now: Progress, batch: TrainingSet) -> Progress:
        """The weights after one step, with the batch's least margin before it."""

        def objective(weights: Params) -> tuple[Array, Array]:
            margins = margins_of(weights, batch)
            return recipe.loss(margins, jnp.asarray(batch.signs != 0)), least_of(margins, batch)

        (value, least), grad = jax.value_and_grad(objective, has_aux=True)(now.params)
        line_search = {"value": value, "grad": grad, "value_fn": lambda weights: objective(weights)[0]}
        updates, state = optimizer.update(grad, now.optimizer_state, now.params, **line_search)
        return Progress(optax.apply_updates(now.params, updates), state, now.steps + 1, least)

    def goes_on(now: Progress) -> Array:
        return (now.least_margin < margin) & (now.steps < max_steps)

    def full_batch(carry: tuple[Progress, Progress]) -> tuple[Progress, Progress]:
        # The forward pass that judges some weights also proposes the next, so the rule costs nothing.
        now = carry[1]
        proposed = step(now, data)
        return now._replace(least_margin=proposed.least_margin), proposed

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
        # A limit of 0 steps still gets its look at the margins.
        looks = lambda carry: goes_on(carry[0]) | (carry[1].steps == 0)  # noqa: E731
        last = jax.lax.while_loop(looks, full_batch, (first, first))[0]
    else:
        last = jax.lax.while_loop(lambda now: goes_on(now) | (now.least_margin == -jnp.inf), epoch, first)
    finite = jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(last.params)]).all()
    return last._replace(
        params=eqx.combine(last.params, frozen), least_margin=jnp.where(finite, last.least_margin, jnp.nan)
    )
