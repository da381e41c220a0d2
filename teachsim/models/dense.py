"""A model's operations, taken one at a time and folded into dense layers with a ReLU between them."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from teachsim.core.bit_vectors import Bits
from teachsim.core.exceptions import InputError
from teachsim.core.per_output import PerOutput
from teachsim.core.spaces import BIT, Space
from teachsim.cube.functions.linear import Linear
from teachsim.cube.functions.relu import ReluNetwork

Array = NDArray[Any]
"""Exact numbers: float64, or fractions once something has been folded into them."""
Ending = Literal["sigmoid", "softmax", "log_softmax"]
Dense = Linear | ReluNetwork | PerOutput

MAX_WEIGHTS = 1 << 24
MAX_LAYERS = 256
ROUNDED_NORMALISATION = (
    "batch normalisation multiplies by the float64 value of weight / sqrt(variance + epsilon), and all else is exact"
)
_MAX_FOLDED_PRODUCTS = 1 << 22
_ROUNDING_STEPS = 32
"""How many units in the last place a model's own sums may be off, when a reading of it is confirmed."""
_as_fractions: Callable[[Array], Array] = np.frompyfunc(Fraction, 1, 1)


class NotDense(InputError):
    """The model does something other than dense layers and ReLUs. The message names that operation."""


def model_from_layers(layers: list[tuple[Array, Array]]) -> Linear | ReluNetwork:
    """Build a hypothesis of one bit from exact weights, shaped inputs by outputs, and biases.

    If the last layer has two logits, they predict as ``argmax`` does, so a tie gives 0.
    """
    *hidden, (weights, bias) = layers
    if len(bias) == 2:
        # Every output is a multiple of 1 / scale, so this moves a tie below 0, and nothing else across it.
        scale = math.prod(_denominator(*layer) for layer in layers)
        weights = np.array([[Fraction(one) - Fraction(zero)] for zero, one in weights], object)
        bias = np.array([Fraction(bias[1]) - Fraction(bias[0]) - Fraction(1, 2 * scale)], object)
    return ReluNetwork([*hidden, (weights, bias)]) if hidden else Linear(weights[:, 0].tolist(), bias[0])


def _denominator(weights: Array, bias: Array) -> int:
    return math.lcm(*{number.as_integer_ratio()[1] for number in (*weights.ravel().tolist(), *bias.tolist())})


class DenseStack:
    """The dense layers of a model so far. Each method applies one more operation to the values, at first the bits.

    Nothing is rounded, except the square root in a batch normalisation.
    """

    def __init__(self, n_inputs: int) -> None:
        self.width = n_inputs
        self.ending: Ending | None = None
        """A last operation, which changes no prediction."""
        self.gives_label = False
        """Whether the model goes on to give the place of the larger of two values."""
        self._layers: list[tuple[Array, Array]] = []
        self._weights: Array | None = None  # since the last ReLU; a vector stands for a diagonal matrix
        self._bias: Array = np.zeros(n_inputs)
        self._is_rounded = False

    def multiply(self, matrix: Array) -> None:
        """Multiply by a matrix that is shaped inputs by outputs."""
        matrix = self._checked(matrix[:, None] if matrix.ndim == 1 else matrix)
        if matrix.ndim != 2 or len(matrix) != self.width or matrix.size == 0:
            raise NotDense(f"a matrix of shape {matrix.shape} follows {self.width} values")
        self._bias = _product(self._bias, matrix) if self._bias.any() else np.zeros(matrix.shape[1])
        if self._weights is not None and self._weights.ndim == 1:
            matrix = _as_fractions(self._weights)[:, None] * _as_fractions(matrix)
        elif self._weights is not None:
            matrix = _product(self._weights, matrix)
        self._weights, self.width = matrix, matrix.shape[1]

    def add(self, constant: Array) -> None:
        row = self._row(constant)
        self._bias = _as_fractions(self._bias) + _as_fractions(row) if self._bias.any() else row

    def scale(self, constant: Array, inverse: bool = False) -> None:
        """Multiply each value by its own factor, or divide it."""
        row = _as_fractions(self._row(constant))
        if inverse and not row.all():
            raise NotDense("it divides by 0")
        if ((row := 1 / row if inverse else row) != 1).any():
            self._weights = row if self._weights is None else _as_fractions(self._weights) * row
            self._bias = _as_fractions(self._bias) * row

    def normalise(self, mean: Array, variance: Array, weight: Array | None, bias: Array | None, epsilon: float) -> None:
        """Batch normalisation with stored statistics."""
        if not ((spread := self._row(variance).astype(np.float64) + epsilon) > 0).all():
            raise NotDense("a batch normalisation has a variance that is not positive")
        self.add(-self._row(mean))
        self.scale((1 if weight is None else self._row(weight).astype(np.float64)) / np.sqrt(spread))
        if bias is not None:
            self.add(bias)
        self._is_rounded = True

    def relu(self) -> None:
        if self.ending is None and self._weights is None and not self._bias.any():
            return  # the values are bits, or have just passed a ReLU
        self._layers.append(self._pending())
        self._weights, self._bias = None, np.zeros(self.width)
        self._checked(self._bias)

    def end(self, ending: Ending) -> None:
        self._checked(self._bias)
        self.ending = ending

    def _pending(self) -> tuple[Array, Array]:
        weights = np.ones(self.width) if self._weights is None else self._weights
        return np.diag(weights) if weights.ndim == 1 else weights, self._bias

    def _checked(self, numbers: Array) -> Array:
        if self.ending is not None:
            raise NotDense(f"it goes on after a {self.ending}")
        if numbers.dtype.kind in "iu":
            numbers = numbers.astype(object)  # float64 may not hold them
        if numbers.dtype != object and (numbers.dtype.kind not in "bf" or not np.isfinite(numbers).all()):
            raise NotDense("it holds a number that is NaN, infinite or of a type that is not read")
        if len(self._layers) >= MAX_LAYERS or numbers.size + sum(w.size for w, _ in self._layers) > MAX_WEIGHTS:
            raise NotDense(f"it is past the limit of {MAX_LAYERS} layers or {MAX_WEIGHTS:,} weights")
        return numbers if numbers.dtype == object else numbers.astype(np.float64)

    def _row(self, constant: Array) -> Array:
        """Broadcast a constant to one number for each value. Refuse one that varies within a batch."""
        if constant.size != 1 and not (constant.size == constant.shape[-1] == self.width):
            raise NotDense(f"a constant of shape {constant.shape} meets {self.width} values")
        return np.broadcast_to(self._checked(constant).ravel(), self.width)

    def model(self, space: Space) -> Dense:
        """Build the hypothesis. The stack must end in one or two logits for one bit, or in one for each of several."""
        if self._weights is None and not self._bias.any():
            raise NotDense("it does not end in a dense layer")
        *hidden, (weights, bias) = layers = [*self._layers, self._pending()]
        are_rivals = self.ending in ("softmax", "log_softmax")
        space = Bits(self.width) if space == BIT and self.width > 2 else space
        if space == BIT and self.width in ((2,) if are_rivals else (1, 2)):
            return self._with_arithmetic(model_from_layers(layers))
        if isinstance(space, Bits) and space.size == self.width and not are_rivals:
            parts = (model_from_layers([*hidden, (weights[:, [k]], bias[[k]])]) for k in range(self.width))
            return PerOutput(list(map(self._with_arithmetic, parts)), space)
        raise NotDense(f"it ends in {self.width} values, where the task's output is {space}")

    def _with_arithmetic(self, model: Linear | ReluNetwork) -> Linear | ReluNetwork:
        if self._is_rounded:
            vars(model)["judged_by"] = ROUNDED_NORMALISATION
        return model

    def describe(self) -> str:
        widths = [len(weights) for weights, _ in (*self._layers, self._pending())]
        kind = (
            "layers of widths {}, with ReLU between them"
            if self._layers
            else "a layer of widths {}, with no hidden layer"
        )
        return "read as " + kind.format("-".join(map(str, [*widths, self.width])))

    def logits(self, inputs: Array) -> tuple[Array, Array]:
        """The values before the ending in float64, and the size of the sums behind each, which rounding grows with."""
        values = sizes = inputs.astype(np.float64)
        for weights, bias in (*self._layers, self._pending()):
            weights, bias = weights.astype(np.float64), bias.astype(np.float64)
            values, sizes = np.maximum(values, 0) @ weights + bias, sizes @ np.abs(weights) + np.abs(bias)
        return values, sizes

    def confirm(self, inputs: Array, own: Array, precision: float) -> None:
        """Raise ``NotDense`` unless ``own``, the model's real outputs, agree with this stack up to rounding.

        If ``own`` holds integers, they are taken for labels.
        """
        if precision > np.finfo(np.float32).eps:
            raise NotDense("it computes in fewer than 32 bits, and so strays far from its weights' real values")
        logits, sizes = self.logits(inputs)
        slack, is_labels = _ROUNDING_STEPS * precision * sizes.max(axis=1, keepdims=True), own.dtype.kind != "f"
        if is_labels != self.gives_label or own.size != (len(inputs) if is_labels else logits.size):
            raise NotDense("its outputs have another shape or type than its layers give")
        if is_labels:
            gaps = logits[:, 1:] - logits[:, :1]
            agrees = (own.reshape(-1, 1) == (gaps > 0)) | (np.abs(gaps) <= slack)
        else:
            agrees = np.abs(own.reshape(logits.shape) - self._ended(logits)) <= slack + 4 * precision
        if not agrees.all():
            raise NotDense("its own outputs are not those of the layers that it seems to have")

    def _ended(self, logits: Array) -> Array:
        if self.ending is None:
            return logits
        rivals = np.logaddexp(logits, 0) if self.ending == "sigmoid" else np.logaddexp.reduce(logits, 1, keepdims=True)
        return np.asarray(logits - rivals if self.ending == "log_softmax" else np.exp(logits - rivals))

    @property
    def outputs(self) -> str:
        """What the model's own outputs are, as ``verify`` names them."""
        return "labels" if self.gives_label else "probabilities" if self.ending in ("sigmoid", "softmax") else "logits"


def _product(left: Array, right: Array) -> Array:
    if left.size * right.shape[1] > _MAX_FOLDED_PRODUCTS:
        raise NotDense("two of its layers have no ReLU between them, and are too large to multiply exactly")
    product: Array = _as_fractions(left) @ _as_fractions(right)
    return product


def probe_inputs(n_inputs: int) -> NDArray[np.int8]:
    """The inputs on which a reading is confirmed. They range from all 0 to all 1."""
    odds = np.linspace(0, 1, 256)[:, None]
    return (np.random.default_rng(0).random((len(odds), n_inputs)) < odds).astype(np.int8)
