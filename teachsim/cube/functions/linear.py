"""Halfspaces with rational weights."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis, NamedInputs
from teachsim.core.names import refuse_set, split_names
from teachsim.core.numbers import MAX_NUMBER_BITS, as_fraction
from teachsim.core.ranks import integer_dtype
from teachsim.cube.functions.bits import check_input_count, checked_batch
from teachsim.cube.functions.exact_dot import ExactDot

_FEW_INPUTS = 64
"""Up to here, Python's integers score one input faster than NumPy does."""
_INT8 = np.dtype(np.int8)
_ONE_LABEL = np.zeros(1, _INT8), np.ones(1, _INT8)


@final
class Linear(NamedInputs):
    """A halfspace: the hypothesis that predicts 1 where ``weights . x + bias >= 0``, decided without rounding.

    Numbers may be integers, fractions, strings such as ``"1/3"``, or floats. A float stands for the exact real number
    that it holds. A ``Linear`` is immutable, and cannot be subclassed.

    Args:
        weights: One number for each input. Weights in a dict or a pandas Series keep their names. ``verify`` matches
            those names to the task's inputs, and a trial refuses them if they are in another order than the task's.
        bias: The number that is added to the weighted sum.

    Attributes:
        n_inputs: The number of weights.

    Examples:
        >>> Linear([1, -1], bias=0).predict(np.array([[0, 1], [1, 1]])).tolist()
        [0, 1]
    """

    n_inputs: int
    numerators: tuple[int, ...]
    """The weights and then the bias, each multiplied by ``denominator``."""
    denominator: int
    shows = frozenset({"linear"})
    _shares_nothing = True

    def __init__(self, weights: Iterable[Any], bias: Any = 0) -> None:
        refuse_set(weights, "weights")
        weights, names = split_names(weights, -1)
        if names:
            vars(self)["names"] = names
        if getattr(weights, "shape", ())[:-1] == (1,):  # scikit-learn's coef_ and intercept_
            weights, bias = np.ravel(weights), np.ravel(bias).item()
        numbers = [as_fraction(number) for number in (*weights, bias)]
        check_input_count(len(numbers) - 1)
        denominator = 1
        for number in numbers:
            denominator = math.lcm(denominator, number.denominator)
            _check_size(denominator)
        numerators = [number.numerator * (denominator // number.denominator) for number in numbers]
        _check_size(max(map(abs, numerators)))
        self._freeze(numerators, denominator)

    def _freeze(self, numerators: list[int], denominator: int) -> None:
        common = math.gcd(denominator, *numerators)
        reduced = tuple(numerators if common == 1 else [numerator // common for numerator in numerators])
        vars(self).update(numerators=reduced, denominator=denominator // common, n_inputs=len(reduced) - 1)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Linear hypothesis is immutable")

    def __init_subclass__(cls) -> None:
        raise TypeError("Linear cannot be subclassed: the verifier proves its weights, not an overridden predict")

    @property
    def weights(self) -> tuple[Fraction, ...]:
        """The weight of each input, as an exact fraction."""
        return tuple(Fraction(numerator, self.denominator) for numerator in self.numerators[:-1])

    @property
    def bias(self) -> Fraction:
        """The bias, as an exact fraction."""
        return Fraction(self.numerators[-1], self.denominator)

    @cached_property
    def sum_dtype(self) -> type:
        """A dtype in which no sum of the numerators overflows."""
        return integer_dtype(sum(map(abs, self.numerators)) + 1)

    @cached_property
    def _dot(self) -> ExactDot:
        return ExactDot(self.numerators)

    def predict(self, inputs: Inputs) -> Labels:
        is_one_row = type(inputs) is np.ndarray and inputs.shape == (1, self.n_inputs) and inputs.dtype is _INT8
        if is_one_row and self.n_inputs <= _FEW_INPUTS:
            score = sum(map(mul, self.numerators, inputs.tolist()[0]), self.numerators[-1])
            return _ONE_LABEL[score >= 0].copy()
        return (self._dot(checked_batch(inputs, self.n_inputs)) >= 0).view(np.int8)

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        if max(self.denominator, *map(abs, self.numerators)).bit_length() < 1000:
            return self._dot(checked_batch(inputs, self.n_inputs)) / float(self.denominator)
        return np.array([nearest_float(total, self.denominator) for total in self.integer_scores(inputs)])

    def integer_scores(self, inputs: Inputs) -> NDArray[Any]:
        """The scores times ``denominator``, exactly."""
        numerators: NDArray[Any] = np.array(self.numerators, self.sum_dtype)
        scores: NDArray[Any] = checked_batch(inputs, self.n_inputs).astype(np.int64) @ numerators[:-1] + numerators[-1]
        return scores

    def same_as(self, other: Hypothesis) -> bool:
        return self is other or self == other

    def to_json(self) -> dict[str, Any]:
        return {"weights": [_to_json(weight) for weight in self.weights], "bias": _to_json(self.bias)}

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Linear)
            and self.numerators == other.numerators
            and self.denominator == other.denominator
            and (self.names == other.names or None in (self.names, other.names))
        )

    def __hash__(self) -> int:
        return hash((self.numerators, self.denominator))

    def __repr__(self) -> str:
        return "Linear({weights}, bias={bias!r})".format(**self.to_json())


def linear_from_integers(numerators: list[int], denominator: int = 1) -> Linear:
    """Build a ``Linear`` from the numerators of its weights and then its bias. For speed, nothing is checked."""
    linear = object.__new__(Linear)
    linear._freeze(numerators, denominator)
    return linear


def _check_size(integer: int) -> None:
    if integer.bit_length() > MAX_NUMBER_BITS:
        raise InputError(f"over their common denominator, the weights need more than {MAX_NUMBER_BITS} bits")


def nearest_float(numerator: int, denominator: int) -> float:
    """The quotient as a float, which keeps its sign even where it overflows or underflows."""
    sign = int(numerator > 0) - int(numerator < 0)
    try:
        return int(numerator) / denominator or sign * math.ulp(0)
    except OverflowError:
        return sign * math.inf


def _to_json(number: Fraction) -> int | str:
    """An integer where a float can hold it exactly, and otherwise text, since many JSON readers would round it."""
    return int(number) if number.denominator == 1 and abs(number) <= 2**53 else str(number)
