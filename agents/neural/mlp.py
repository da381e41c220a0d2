"""The multilayer perceptron."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import Arrays, Domain
from teachsim.core.per_output import PerOutput
from teachsim.core.spaces import BIT
from teachsim.cube.functions.relu import ReluNetwork

from ..learners.tying import Tied, tied_symmetries, tying_matrix
from .forward import ForwardPass
from .options import require_counts
from .training import NeuralLearner, count_outputs, output_space

MAX_WEIGHTS = 1 << 24
_ACTIVATIONS: dict[str, Any] = {
    "relu": jax.nn.relu,
    "gelu": jax.nn.gelu,
    "silu": jax.nn.silu,
    "tanh": jnp.tanh,
    "sigmoid": jax.nn.sigmoid,
}


class Layers(eqx.Module):
    """Weights are shaped inputs by outputs."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    activation: str = eqx.field(static=True)


@dataclass(kw_only=True, eq=False)
class Mlp(NeuralLearner):
    """A network of depth hidden layers, trained by gradients; with ReLU it is proved on its real values.

    It sees the bits as -1 and +1. Weights start as N(0, 1 / fan-in) and biases as 0, so no label and no input is
    favoured. Several outputs, or classes, share the hidden layers and have one unit each in the last layer.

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
        initial: Weights to start from, which override ``depth`` and ``width``. Give a ``ReluNetwork``, or a pair of
            weights and biases for each layer, on inputs of 0 and 1. The ``params`` of another ``Mlp`` work too.
        depth: The number of hidden layers.
        width: The number of units in each hidden layer.
        activation: The hidden units' function. With any but ``"relu"``, what is proved is the float32 forward pass.
        tied: A symmetry for the first layer. ``"halves"`` gives the two halves of the inputs opposite weights,
            ``"all"`` gives all inputs the same weight, and True takes the symmetry that the task offers as a hint.

    Examples:
        >>> import teachsim
        >>> teachsim.run("comparator:m=3", "mlp", "random-counterexample").outcome
        'exact'
    """

    depth: int = 1
    width: int = 64
    activation: Literal["relu", "gelu", "silu", "tanh", "sigmoid"] = "relu"
    tied: Tied = False

    offers = frozenset({"bits", "classes", "scores"})

    def __post_init__(self) -> None:
        super().__post_init__()
        require_counts(self, depth=(1, 64), width=(1, MAX_WEIGHTS))
        if self.activation not in _ACTIVATIONS:
            raise unknown("activation", str(self.activation), _ACTIVATIONS)

    def check(self, domain: Domain) -> None:
        if self.activation == "relu":  # not on construction, where it would change the keys of stored sweeps
            self.offers = self.offers | {"relu"}
        tying = tying_matrix(self.tied, domain)
        count = self.width * ((domain.n_inputs or 0) + (self.depth - 1) * self.width + count_outputs(domain))
        if count > MAX_WEIGHTS:
            raise InputError(f"it would have {count:,} weights, and the limit is {MAX_WEIGHTS:,}")
        if self.initial is not None:
            _given_layers(self.initial, domain, tying)

    def symmetries(self, domain: Domain) -> frozenset[str]:
        if not self._trains_symmetrically() or domain.output_space != BIT:
            return frozenset()
        # A score of 0 predicts 1. It is common where tied inputs cancel, or where a narrow layer can be all off.
        has_ties = self.tied or (self.activation == "relu" and self.width < 32)
        return tied_symmetries(self.tied, domain) | frozenset(() if has_ties else {"labels"})

    def initial_params(self, domain: Domain, rng: np.random.Generator) -> Layers:
        self._tying = tying_matrix(self.tied, domain)
        n_inputs = domain.n_inputs or 0
        n_features = n_inputs if self._tying is None else self._tying.shape[1]
        widths = [n_features, *[self.width] * self.depth, count_outputs(domain)]
        fans_in = [n_inputs, *widths[1:-1]]
        weights = [rng.normal(0, fan**-0.5, shape) for fan, shape in zip(fans_in, pairwise(widths), strict=True)]
        return self._on_device([(matrix, np.zeros(matrix.shape[1])) for matrix in weights])

    def given_params(self, initial: Any) -> Layers:
        return self._on_device(_given_layers(initial, self.domain, self._tying))

    def _stored_initial(self, arrays: Arrays) -> Layers:
        depth = sum(name.startswith("params.weights.") for name in arrays)
        pairs = [(arrays[f"params.weights.{at}"], arrays[f"params.biases.{at}"]) for at in range(depth)]
        layers = self._on_device(pairs)
        eqx.filter_eval_shape(Mlp.apply, layers, layers.weights[0].T)  # raises unless the shapes fit together
        return layers

    def _on_device(self, layers: list[tuple[Any, Any]]) -> Layers:
        weights, biases = zip(*([np.asarray(part, np.float32) for part in layer] for layer in layers), strict=True)
        return Layers(jax.device_put(weights), jax.device_put(biases), self.activation)

    def encode(self, inputs: Inputs) -> NDArray[np.float32]:
        return _features(self._tying, inputs)

    @staticmethod
    def apply(params: Layers, inputs: Array) -> Array:
        values = inputs
        for weights, bias in zip(params.weights[:-1], params.biases[:-1], strict=True):
            values = _ACTIVATIONS[params.activation](values @ weights + bias)
        weights, bias = params.weights[-1], params.biases[-1]
        return values @ weights[:, 0] + bias[0] if len(bias) == 1 else values @ weights + bias

    def to_hypothesis(self, params: Layers) -> Hypothesis:
        space = output_space(self.domain)
        if params.activation != "relu":
            encode = partial(_features, self._tying)
            return ForwardPass(self.apply, params, self.domain.n_inputs or 0, encode, output_space=space)
        (weights, bias), *middle, (last_weights, last_bias) = _on_host(params)
        if self._tying is not None:
            weights = self._tying @ weights  # each entry is one weight or its opposite, so nothing is rounded
        hidden = [(2 * weights, bias - weights.sum(axis=0)), *middle]
        networks = [ReluNetwork([*hidden, unit]) for unit in zip(last_weights.T, last_bias, strict=True)]
        return networks[0] if space == BIT else PerOutput(networks, space)


def _features(tying: NDArray[np.int64] | None, inputs: Inputs) -> NDArray[np.float32]:
    signs = 2 * inputs.astype(np.float32) - 1
    return signs if tying is None else signs @ tying.astype(np.float32)


def _on_host(params: Layers) -> list[tuple[Any, Any]]:
    pairs = zip(params.weights, params.biases, strict=True)
    return [(np.asarray(weights).astype(np.float64), np.asarray(bias).astype(np.float64)) for weights, bias in pairs]


def _given_layers(initial: Any, domain: Domain, tying: NDArray[np.int64] | None) -> list[tuple[Any, Any]]:
    """The layers as the learner holds them: on inputs of -1 and +1, and with only the free weights."""
    n_inputs = domain.n_inputs or 0
    if isinstance(initial, Layers):
        layers, wanted = _on_host(initial), n_inputs if tying is None else tying.shape[1]
    elif isinstance(initial, ReluNetwork | list | tuple):
        network = initial if isinstance(initial, ReluNetwork) else ReluNetwork(initial)
        layers, wanted = [(weights, bias) for weights, bias in network.floats], n_inputs
    else:
        raise InputError(f"initial must be a ReluNetwork or pairs of weights and a bias, not {type(initial).__name__}")
    (weights, bias), *rest = layers
    if len(weights) != wanted:
        raise InputError(f"initial has {len(weights)} input bits where {wanted} are needed")
    if (n_outputs := len(layers[-1][1])) != count_outputs(domain):
        raise InputError(f"initial has {n_outputs} outputs where {count_outputs(domain)} are needed")
    if isinstance(initial, Layers):
        return layers
    free = weights if tying is None else weights[: tying.shape[1]]
    if tying is not None and not np.array_equal(tying @ free, weights):
        raise InputError("the first layer of initial does not have the symmetry that tied asks for")
    return [(free / 2, bias + weights.sum(axis=0) / 2), *rest]
