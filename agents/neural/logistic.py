"""Logistic regression by gradient descent."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.learner import Domain
from teachsim.cube.functions.linear import Linear

from ..learners.sgd import Sgd
from .descent import Loss
from .options import check_number
from .training import NeuralLearner


class Affine(NamedTuple):
    """The parameters of a linear classifier."""

    weights: Array
    bias: Array


@dataclass(kw_only=True, eq=False)
class Logistic(NeuralLearner):
    """A linear classifier by gradient descent; normalised=true gives every step the same length.

    The score is w . x + b on inputs of 0 and 1. With the default optimiser, a step is -learning_rate * g, for the
    gradient g of the mean loss.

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
        initial: A ``Linear`` to start from, in place of random weights.
        normalised: Whether the gradient is scaled to length 1 before each step.
        init_scale: The standard deviation of the first weights and bias. They are normal with mean 0, which favours no
            label and no input.

    Examples:
        >>> import teachsim
        >>> teachsim.run("comparator:m=3", "logistic:normalised=true", "random-counterexample").outcome
        'exact'
    """

    optimizer: str | optax.GradientTransformation = "sgd"
    learning_rate: float = 0.5
    normalised: bool = False
    init_scale: float = 0.01

    offers = frozenset({"gradients", "linear", "scores"})

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("init_scale", self.init_scale)
        if self.initial is not None and not isinstance(self.initial, Linear | Affine):
            raise InputError(f"initial must be a Linear, not {type(self.initial).__name__}")

    def check(self, domain: Domain) -> None:
        if self.initial is not None and len(self.initial.weights) != domain.n_inputs:
            raise InputError(f"initial has {len(self.initial.weights)} input bits where {domain.n_inputs} are needed")

    def symmetries(self, domain: Domain) -> frozenset[str]:
        # From a start at 0 there are scores of 0, which predict 1 and which rounding can tip.
        return frozenset({"labels", "variables"} if self._trains_symmetrically() and self.init_scale else ())

    def initial_params(self, domain: Domain, rng: np.random.Generator) -> Affine:
        numbers = rng.normal(0, self.init_scale, (domain.n_inputs or 0) + 1)
        return self.given_params(Affine(numbers[:-1], numbers[-1]))  # type: ignore[arg-type]

    def given_params(self, initial: Any) -> Affine:
        return Affine(*(jax.device_put(np.asarray(part, np.float32)) for part in (initial.weights, initial.bias)))

    @staticmethod
    def apply(params: Affine, inputs: Array) -> Array:
        return inputs @ params.weights + params.bias

    def to_hypothesis(self, params: Affine) -> Linear:
        return Linear(np.asarray(params.weights).tolist(), float(params.bias))

    def gradient_steps(self, hypothesis: Linear, examples: Examples) -> Any:
        """Compute the gradient step that each example would cause alone. A real fit takes many, so this is a guide.

        Args:
            hypothesis: The halfspace from which the steps start.
            examples: The examples to try.

        Returns:
            A row for each example, with the change in each weight and then in the bias.
        """
        return Sgd(self.learning_rate).gradient_steps(hypothesis, examples)

    def _loss(self) -> Loss:
        return _log_cross_entropy if self.normalised and self.loss == "cross-entropy" else super()._loss()

    def _optimizer(self) -> optax.GradientTransformation:
        return _normalising(super()._optimizer()) if self.normalised else super()._optimizer()


def _log_cross_entropy(margins: Array, real: Array) -> Array:
    """Its gradient points as the cross-entropy's does, and does not underflow when every margin is large."""
    # From a margin of 20, log(1 + e^-m) is e^-m to float32's precision.
    logs = jnp.where(margins < 20, jnp.log(jax.nn.softplus(-jnp.minimum(margins, 20))), -margins)
    return jax.nn.logsumexp(jnp.where(real, logs, -jnp.inf))


@cache
def _normalising(optimizer: optax.GradientTransformation) -> optax.GradientTransformation:
    def to_unit_length(gradient: Affine, _: Any) -> Affine:
        length = optax.tree.norm(gradient)
        return Affine(*(part / jnp.where(length > 0, length, 1) for part in gradient))

    return optax.chain(optax.stateless(to_unit_length), optimizer)
