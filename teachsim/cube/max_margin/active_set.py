"""The hard-margin problem, solved one violated example at a time in integer arithmetic.

    minimise |w|^2  subject to  y_i (w . x_i + b) >= 1,   with y_i = +1 or -1 and a free bias b

This is a dual active-set method. The active examples are affinely independent, so there are at most d + 1, and
they meet their constraints with equality. With w = sum_i a_i x_i they satisfy

    [ 0  1' ] [ b ]   [ 0 ]
    [ 1  G  ] [ a ] = [ y ]      G_ij = x_i . x_j,   y_i a_i >= 0.

The inverse of that matrix is kept as integers over its determinant. An example that enters or leaves changes it
by a term of rank one, in which every division is exact.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.learner import Unrealizable
from teachsim.cube.functions.linear import linear_from_integers
from teachsim.cube.max_margin.inverse import Inverse

if TYPE_CHECKING:
    from teachsim.cube.max_margin.modular import ModularInverse

MAX_INPUTS = 512
MODULAR_FROM = 25_000
"""The entries of the inverse times the bits of its determinant, from which a modular update is the faster one."""
MODULAR_AFTER = 20_000_000
"""That product, summed over such pivots. By then FLINT has taken about as long as loading the modular code does."""


def check_dimension(n_inputs: int) -> None:
    if n_inputs > MAX_INPUTS:
        raise InputError(f"the exact max-margin solver takes up to {MAX_INPUTS} input bits, not {n_inputs}")


class ActiveSet:
    """The max-margin solution for the examples that are active. It predicts 1 while there are none.

    With ``tying``, a matrix T whose columns are orthogonal and equally long, the weights are T v. That is the same
    problem for v on the points x T.
    """

    def __init__(self, n_inputs: int, tying: NDArray[np.int64] | None = None) -> None:
        self._tying = tying
        n_free = n_inputs if tying is None else tying.shape[1]
        check_dimension(n_free)
        # Slot 0 belongs to the bias. A free slot has sign 0, and zeros in its row and column of the inverse.
        self._slots = n_free + 2
        self._inputs = np.zeros((self._slots, n_inputs), np.int8)
        self._points = np.zeros((self._slots, n_free), np.int64)
        self._signs = [0] * self._slots
        self._determinant, self._slow_work = 1, 0
        self._coefficients = [0] * self._slots  # b and then a, times the determinant
        self.solution = linear_from_integers([0] * n_inputs + [1])

    @property
    def empty(self) -> bool:
        return not any(self._signs)

    def support(self) -> Examples:
        """The active examples that the solution depends on."""
        slots = [slot for slot, sign in enumerate(self._signs) if sign]
        return self._examples([slot for slot in slots if self._coefficients[slot]] or slots[:1])

    def enforce(self, bits: NDArray[Any], label: int) -> None:
        """Solve for the active examples and one more, whose margin must now be below 1.

        Its multiplier t grows from 0 until its margin is 1. An active example whose own multiplier reaches 0
        on the way leaves. |w| grows strictly, so no active set comes back and repeated calls must end.
        """
        point, sign = self._point(bits), 1 if label else -1
        if self.empty:
            self._begin(bits, sign)
            return
        products = [1, *(self._points[1:] @ point).tolist()]
        # Per unit of t, the coefficients fall by sign * rates / determinant.
        rates = self._inverse.times(products)
        # The squared distance from the active examples' affine hull, and the margin that is missing.
        distance = self._determinant * int(point @ point) - _dot(products, rates)
        shortfall = self._determinant - sign * _dot(products, self._coefficients)
        while (leaving := self._first_to_leave(rates, sign, shortfall, distance)) is not None:
            column = self._inverse.column(leaving)
            changes = [rates[leaving], sign * self._coefficients[leaving]]
            distance, shortfall = self._pivoted([distance, shortfall], column[leaving], changes, rates[leaving])
            rates = self._drop(leaving, column, rates)
        if distance == 0:
            reason = f"no hyperplane {'' if self._tying is None else 'with tied weights '}separates these examples"
            raise Unrealizable(reason, self._certificate(rates, bits, label))
        self._add(bits, sign, rates, distance, shortfall)

    def _point(self, bits: NDArray[Any]) -> NDArray[np.int64]:
        return bits.astype(np.int64) if self._tying is None else bits.astype(np.int64) @ self._tying

    def _first_to_leave(self, rates: list[int], sign: int, shortfall: int, distance: int) -> int | None:
        """The slot whose multiplier reaches 0 before t reaches ``shortfall / distance``, if there is one."""
        leaving, numerator, denominator = None, shortfall, distance
        for slot, own_sign in enumerate(self._signs):
            speed = own_sign * sign * rates[slot]
            if speed > 0:
                multiplier = own_sign * self._coefficients[slot]
                if denominator == 0 or multiplier * denominator < numerator * speed:
                    leaving, numerator, denominator = slot, multiplier, speed
        return leaving

    def _begin(self, bits: NDArray[Any], sign: int) -> None:
        rows = [[0] * self._slots for _ in range(self._slots)]
        rows[0][0] = -int(np.square(self._point(bits)).sum())
        rows[0][1] = rows[1][0] = 1
        self._inverse: Inverse | ModularInverse = Inverse(rows, 1)
        self._coefficients[0] = sign
        self._occupy(1, bits, sign)

    def _add(self, bits: NDArray[Any], sign: int, rates: list[int], distance: int, shortfall: int) -> None:
        slot = self._signs.index(0, 1)
        rates[slot] = -self._determinant
        self._coefficients = self._pivoted(self._coefficients, distance, rates, -sign * shortfall)
        self._pivot_inverse(distance, rates, 1)
        self._occupy(slot, bits, sign)

    def _drop(self, slot: int, column: list[int], rates: list[int]) -> list[int]:
        rates = self._pivoted(rates, column[slot], column, -rates[slot])
        self._coefficients = self._pivoted(self._coefficients, column[slot], column, -self._coefficients[slot])
        self._pivot_inverse(column[slot], column, -1)
        self._signs[slot] = 0
        return rates

    def _pivoted(self, vector: list[int], pivot: int, direction: list[int], step: int) -> list[int]:
        divisor = self._determinant
        return [(old * pivot + change * step) // divisor for old, change in zip(vector, direction, strict=True)]

    def _pivot_inverse(self, pivot: int, direction: list[int], sign: int) -> None:
        self._inverse.pivot(pivot, direction, sign)
        self._determinant = pivot
        if (size := self._slots**2 * pivot.bit_length()) >= MODULAR_FROM:
            self._slow_work += size
        if self._slow_work >= MODULAR_AFTER and isinstance(self._inverse, Inverse):
            from teachsim.cube.max_margin.modular import ModularInverse

            self._inverse = ModularInverse([self._inverse.column(slot) for slot in range(self._slots)], pivot)

    def _occupy(self, slot: int, bits: NDArray[Any], sign: int) -> None:
        self._inputs[slot], self._points[slot], self._signs[slot] = bits, self._point(bits), sign
        weights = self._inverse.combine(self._points.T, self._coefficients)
        if self._tying is not None:
            weights = (self._tying @ np.array(weights, object)).tolist()
        self.solution = linear_from_integers([*weights, self._coefficients[0]], self._determinant)

    def _certificate(self, rates: list[int], bits: NDArray[Any], label: int) -> Examples:
        """The new point is an affine combination of these, with signs that put it in both convex hulls."""
        involved = self._examples([slot for slot, sign in enumerate(self._signs) if sign and rates[slot]])
        return Examples.join([involved, Examples(bits[None].astype(np.int8), np.array([label], np.int8))])

    def _examples(self, slots: list[int]) -> Examples:
        labels = np.array([self._signs[slot] > 0 for slot in slots], np.int8)
        return Examples(self._inputs[slots], labels)


def _dot(left: list[int], right: list[int]) -> int:
    return sum(map(int.__mul__, left, right))
