"""The inverse of the active system, as a matrix of integers over its determinant."""

from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat
from numpy.typing import NDArray


class Inverse:
    """The matrix in FLINT's integers."""

    def __init__(self, rows: list[list[int]], determinant: int) -> None:
        self._matrix, self._determinant = fmpz_mat(rows), determinant

    def times(self, vector: list[int]) -> list[int]:
        return list(map(int, (self._matrix * fmpz_mat(len(vector), 1, vector)).entries()))

    def column(self, slot: int) -> list[int]:
        return [int(self._matrix[row, slot]) for row in range(self._matrix.nrows())]

    def pivot(self, pivot: int, direction: list[int], sign: int) -> None:
        """Replace the matrix A by (A * pivot + sign * d d') / determinant, and the determinant by the pivot."""
        column = fmpz_mat(len(direction), 1, direction)
        scaled = self._matrix if pivot == 1 else self._matrix * fmpz(pivot)
        updated = scaled + column * (column.transpose() * sign)
        self._matrix = updated if self._determinant == 1 else updated / fmpz(self._determinant)
        self._determinant = pivot

    @staticmethod
    def combine(factors: NDArray[np.int64], integers: list[int]) -> list[int]:
        """``factors @ integers``, where the sizes in each row of factors add up to less than 2^31."""
        is_small = max(max(integers), -min(integers)).bit_length() <= 32
        products: list[int] = (factors @ np.array(integers, np.int64 if is_small else object)).tolist()
        return products

    def __reduce__(self) -> tuple[Any, ...]:
        """FLINT's matrices cannot be copied or pickled as they are."""
        return Inverse, (self._matrix.tolist(), self._determinant)
