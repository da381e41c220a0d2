"""Networks with ReLU between their layers, judged without rounding."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from teachsim.core.arrays import refuse_masked
from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis, NamedInputs
from teachsim.core.names import labels_along, split_names
from teachsim.core.numbers import MAX_NUMBER_BITS, as_fraction
from teachsim.core.rounding import FloatLayer, error_bounds
from teachsim.cube.functions.bits import check_input_count, checked_batch
from teachsim.cube.functions.linear import nearest_float

_ROWS_AT_ONCE = 1024


class _IntegerLayer(NamedTuple):
    """Python integers over one denominator."""

    weights: NDArray[Any]
    bias: NDArray[Any]
    denominator: int


@final
class ReluNetwork(NamedInputs):
    """A network with ReLUs between its layers, which predicts 1 where its output is at least 0.

    The output is the exact real value, whatever floating point would make of it. A ``ReluNetwork`` is immutable, and
    cannot be subclassed.

    Args:
        layers: Two or more pairs of weights and a bias. The weights have a row for each input of the layer, and a
            column for each output. The first layer reads bits as 0 and 1, and the last has one output. Numbers are read
            as ``Linear`` reads them. If the rows of the first weights have names, those name the inputs.

    Attributes:
        n_inputs: The number of input bits.
        layers: The exact weights and biases, as float64 where they were given as floats, and otherwise as fractions.

    Examples:
        >>> xor = ReluNetwork([([[1, 1], [1, 1]], [0, -1]), ([[2], [-4]], [-1])])
        >>> xor.predict(np.array([[0, 0], [0, 1], [1, 1]])).tolist()
        [0, 1, 0]
    """

    n_inputs: int
    layers: tuple[tuple[NDArray[Any], NDArray[Any]], ...]
    shows = frozenset({"relu"})
    _shares_nothing = True

    def __init__(self, layers: Iterable[tuple[Any, Any]]) -> None:
        given, names = list(layers), None
        _check_unit_labels(given)
        if given:
            first, names = split_names(given[0][0], 0)
            given[0] = (first, given[0][1])
        checked = tuple(_checked_layer(number, *layer) for number, layer in enumerate(given))
        if len(checked) < 2:
            raise InputError("a ReluNetwork has at least two layers; one layer alone is a Linear")
        widths = [len(weights) for weights, _ in checked]
        check_input_count(widths[0])
        for number, ((_, bias), wanted) in enumerate(zip(checked, [*widths[1:], 1], strict=True)):
            if len(bias) != wanted:
                raise InputError(
                    f"layer {number} has {len(bias)} outputs where {wanted} are needed; "
                    "weights are shaped inputs by outputs, and the last layer has one output"
                )
        vars(self).update(layers=checked, n_inputs=widths[0], **({"names": names} if names else {}))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a ReluNetwork is immutable")

    def __init_subclass__(cls) -> None:
        raise TypeError("ReluNetwork cannot be subclassed: the verifier proves its weights")

    @cached_property
    def floats(self) -> list[FloatLayer]:
        return [FloatLayer(_as_floats(weights), _as_floats(bias)) for weights, bias in self.layers]

    @cached_property
    def _integers(self) -> list[_IntegerLayer]:
        return [_as_integers(weights, bias) for weights, bias in self.layers]

    @cached_property
    def _errors(self) -> list[float]:
        return error_bounds(self.floats, np.float64)

    @cached_property
    def gap(self) -> float:
        """No output lies strictly between ``-gap`` and 0. With integer weights that settles every tie at once."""
        relevant = self.layers if self.layers[-1][0].any() else self.layers[-1:]
        # Trained weights have a gap too small to matter, and this spares them the conversion to integers.
        if any(part.dtype != object and np.fmod(part, 2.0**-12).any() for layer in relevant for part in layer):
            return 0.0
        return 0.999 * (1 / math.prod(_as_integers(*layer).denominator for layer in relevant))

    def predict(self, inputs: Inputs) -> Labels:
        return (self.scores(inputs) >= 0).view(np.int8)

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        """Compute the network's outputs in float64. A value may be rounded, but its sign is always exact.

        Args:
            inputs: An array of 0 and 1, with a row for each input.

        Returns:
            The output on each input.
        """
        inputs = checked_batch(inputs, self.n_inputs)
        starts = range(0, max(len(inputs), 1), _ROWS_AT_ONCE)
        with np.errstate(over="ignore", invalid="ignore"):  # the error bound is then infinite
            return np.concatenate([self._scores(inputs[start : start + _ROWS_AT_ONCE]) for start in starts])

    def _scores(self, inputs: Inputs) -> NDArray[np.float64]:
        hidden = inputs.astype(np.float64) @ self.floats[0].weights + self.floats[0].bias
        for weights, bias in self.floats[1:-1]:
            hidden = np.maximum(hidden, 0) @ weights + bias
        scores: NDArray[np.float64] = np.maximum(hidden, 0) @ self.floats[-1].weights[:, 0] + self.floats[-1].bias[0]
        error = self._errors[-1]
        close = np.flatnonzero(~(np.abs(scores) > error))
        if len(close) and error < self.gap / 2:
            scores[close] = 0  # the only output that lies so near
        elif len(close):
            silent = (hidden[close] < -self._errors[-2]).all(axis=1)  # only the bias is left
            scores[close[silent]] = _nearest(Fraction(self.layers[-1][1][0]))
            scores[close[~silent]] = [_nearest(score) for score in self.exact_scores(inputs[close[~silent]])]
        return scores

    def exact_scores(self, inputs: Inputs) -> list[Fraction]:
        """Compute the network's outputs without any rounding.

        Args:
            inputs: An array of 0 and 1, with a row for each input.

        Returns:
            The output on each input, as a fraction.
        """
        if len(inputs) == 0:
            return []
        values, scale = np.asarray(inputs).astype(np.int64).astype(object), 1
        for weights, bias, denominator in self._integers:
            values, scale = np.maximum(values, 0) @ weights + bias * scale, scale * denominator
        return [Fraction(total, scale) for total in values[:, 0]]

    def same_as(self, other: Hypothesis) -> bool:
        return (
            isinstance(other, ReluNetwork)
            and other.names == self.names
            and len(other.layers) == len(self.layers)
            and all(all(map(np.array_equal, *pair)) for pair in zip(self.layers, other.layers, strict=True))
        )

    def to_json(self) -> dict[str, Any]:
        return {"layers": [{"weights": _to_json(weights), "bias": _to_json(bias)} for weights, bias in self.layers]}

    def __repr__(self) -> str:
        return f"ReluNetwork(widths={[self.n_inputs, *(len(bias) for _, bias in self.layers)]})"


def _check_unit_labels(layers: list[tuple[Any, Any]]) -> None:
    """Hidden units are read by position, so the tables that label them must agree on their order."""
    for number, ((weights, bias), (following, _)) in enumerate(pairwise(layers)):
        columns = list(weights.columns) if hasattr(weights, "columns") else None
        labelled = filter(None, (columns, labels_along(bias, 0), labels_along(following, 0)))
        if any(one != other and set(one) == set(other) for one, other in combinations(labelled, 2)):
            raise InputError(f"the outputs of layer {number} are labelled in two orders; give them in one")


def _checked_layer(number: int, weights: Any, bias: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        matrix, vector = _exact_array(weights), _exact_array(bias)
    except InputError as error:
        raise InputError(f"layer {number}: {error}") from None
    matrix, vector = matrix[:, None] if matrix.ndim == 1 else matrix, np.atleast_1d(vector)
    if matrix.ndim != 2 or matrix.size == 0 or vector.shape != matrix.shape[1:]:
        raise InputError(
            f"layer {number} has weights of shape {matrix.shape} and a bias of shape {vector.shape}; "
            "weights are shaped inputs by outputs, with one bias for each output"
        )
    return matrix, vector


def _exact_array(numbers: Any) -> NDArray[Any]:
    refuse_masked(numbers, "weights")
    # A list goes through objects, since NumPy would round a large integer that stands beside a float.
    array = np.asarray(numbers) if hasattr(numbers, "__array__") else np.array(numbers, object)
    floats = array.dtype.kind == "f" and array.itemsize <= 8 or array.dtype.name == "bfloat16"  # noqa: RUF021
    if floats or (array.dtype == object and all(isinstance(number, float) for number in array.flat)):
        array = array.astype(np.float64)
        if not np.isfinite(array).all():
            raise InputError("a weight is NaN or infinite")
    else:
        array = np.array([as_fraction(number) for number in array.flat], object).reshape(array.shape)
        denominator = 1
        for number in array.flat:
            denominator = math.lcm(denominator, number.denominator)
            if max(denominator, abs(number.numerator)).bit_length() > MAX_NUMBER_BITS:
                raise InputError(f"over their common denominator, the weights need more than {MAX_NUMBER_BITS} bits")
    array.setflags(write=False)
    return array


def _as_floats(exact: NDArray[Any]) -> NDArray[np.float64]:
    return exact if exact.dtype != object else np.array(list(map(_nearest, exact.flat))).reshape(exact.shape)


def _as_integers(weights: NDArray[Any], bias: NDArray[Any]) -> _IntegerLayer:
    ratios = [number.as_integer_ratio() for number in (*weights.ravel().tolist(), *bias.tolist())]
    denominator = math.lcm(*{below for _, below in ratios})
    integers = np.array([above * (denominator // below) for above, below in ratios], object)
    return _IntegerLayer(integers[: weights.size].reshape(weights.shape), integers[weights.size :], denominator)


def _nearest(number: Fraction) -> float:
    return nearest_float(number.numerator, number.denominator)


def _to_json(exact: NDArray[Any]) -> Any:
    return exact.tolist() if exact.dtype != object else exact.astype(str).tolist()
