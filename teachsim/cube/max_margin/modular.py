"""The inverse of the active system modulo many primes, for when its entries have hundreds of bits.

Modulo a prime, an update is a few machine operations for each entry. Only the vectors that
the solver asks for are turned back into integers. So the solver takes the very steps that it takes with ``Inverse``.
Residues are summed as floats, but every sum is a whole number below 2^53, so it is exact in any order.
"""

import math
from typing import Any

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from teachsim.core.compiling import any_order

Floats = NDArray[np.float64]

PRIMES_BELOW = 1 << 22
"""A float64 then holds the sum of 1,000 products of residues exactly, since one of each pair is about 2^21 at most."""
_DIGIT_BITS = 16


class ModularInverse:
    """The methods of ``Inverse``, on the residues of its matrix divided by its determinant."""

    def __init__(self, rows: list[list[int]], determinant: int) -> None:
        self._determinant = determinant
        self._encode(rows, 1, 1)

    def times(self, vector: list[int]) -> list[int]:
        self._make_room(self._largest * self._determinant * sum(map(abs, vector)), 1)
        products = _multiply(self._matrix, np.array(vector, np.float64), self._moduli.primes)
        return self._moduli.integers(products, self._determinant)

    def column(self, slot: int) -> list[int]:
        return self._moduli.integers(self._matrix[:, slot].astype(np.float64), self._determinant)

    def pivot(self, pivot: int, direction: list[int], sign: int) -> None:
        longest = max(max(direction), -min(direction))
        growth = longest**2 // (self._determinant * pivot) + 1
        self._make_room(max((self._largest + growth) * pivot, longest), pivot)
        factors = self._moduli.reciprocals(sign * self._determinant * pivot)
        _add_squares(self._matrix, self._moduli.residues(direction), factors, self._moduli.primes)
        self._largest += growth
        self._determinant = pivot

    @staticmethod
    def combine(factors: NDArray[np.int64], integers: list[int]) -> list[int]:
        bits = max(max(integers), -min(integers)).bit_length() + 31
        return _integers(factors.astype(np.float64) @ _digits(integers, bits // _DIGIT_BITS + 1))

    def _make_room(self, size: int, pivot: int) -> None:
        """Change the primes, unless they can hold integers of this size and none of them divides the pivot."""
        if not self._moduli.holds(size) or math.gcd(pivot, self._moduli.product) > 1:
            self._encode([self.column(slot) for slot in range(self._matrix.shape[1])], size, pivot)

    def _encode(self, rows: list[list[int]], size: int, pivot: int) -> None:
        # A bound on every entry over the determinant. Each pivot adds the most by which it could change one.
        self._largest = max(max(map(abs, row)) for row in rows) // self._determinant + 1
        bits = max(size, self._largest * self._determinant).bit_length()
        moduli = self._moduli = _Moduli(bits + bits // 16 + 16, self._determinant * pivot)
        reciprocals = moduli.reciprocals(self._determinant)
        self._matrix = np.empty((len(reciprocals), len(rows), len(rows)), np.int32)
        for slot, row in enumerate(rows):
            self._matrix[:, slot] = _scaled(moduli.residues(row), reciprocals, moduli.primes)


class _Moduli:
    """Primes whose product has more than so many bits. It converts between integers and a row of residues for each.

    Integers cross over as rows of digits, so that a matrix product does the work.
    """

    def __init__(self, bits: int, coprime_to: int) -> None:
        primes: list[int] = []
        self.product, candidates = 1, iter(range(PRIMES_BELOW - 1, 2, -1))
        while self.product.bit_length() <= bits:
            if fmpz(prime := next(candidates)).is_prime() and coprime_to % prime:
                primes.append(prime)
                self.product *= prime
        self._primes, self.primes = primes, np.array(primes, np.float64)
        self._n_digits = self.product.bit_length() // _DIGIT_BITS + 1
        powers = [[pow(2, _DIGIT_BITS * place, prime) for place in range(self._n_digits)[::-1]] for prime in primes]
        self._place_values = np.array(powers, np.float64)
        # A prime's unit is 1 modulo that prime, and 0 modulo the others.
        units = [self.product // prime * pow(self.product // prime, -1, prime) for prime in primes]
        self._unit_shares = np.array([unit / self.product for unit in units])
        self._units_and_product = _digits([*units, self.product], self._n_digits)

    def holds(self, size: int) -> bool:
        """Half of the range stays free, so that floats can tell how often to take the product away."""
        return 4 * size < self.product

    def reciprocals(self, integer: int) -> Floats:
        return np.array([pow(integer % prime, -1, prime) for prime in self._primes], np.float64)

    def residues(self, integers: list[int]) -> Floats:
        sums = self._place_values @ _digits(integers, self._n_digits).T
        residues: Floats = _scaled(sums, np.ones(len(sums)), self.primes)
        return residues

    def integers(self, residues: Floats, factor: int) -> list[int]:
        """The integers nearest to 0 with these residues times the factor, by the Chinese remainder theorem."""
        residues = _scaled(residues, np.array([factor % prime for prime in self._primes], np.float64), self.primes)
        surplus = np.rint(self._unit_shares @ residues)
        return _integers(np.vstack([residues, -surplus]).T @ self._units_and_product)


def _digits(integers: list[int], n_digits: int) -> Floats:
    """A row for each integer, highest digit first. Only that digit can be negative."""
    data = b"".join([integer.to_bytes(2 * n_digits, signed=True) for integer in integers])
    digits = np.frombuffer(data, ">u2").reshape(-1, n_digits).astype(np.float64)
    digits[:, 0] = np.frombuffer(data, ">i2")[::n_digits]
    return digits


def _integers(sums: Floats) -> list[int]:
    """The integer of each row. The digits may be out of their range, but the integer must fit in so many."""
    rows = _carried(sums).astype(">u2").view(f"V{2 * sums.shape[1]}").ravel().tolist()
    offset = 1 << (_DIGIT_BITS * sums.shape[1] - 1)
    return [integer - offset for integer in map(int.from_bytes, rows)]


@any_order
def _carried(sums: Any) -> Any:
    """The digits with every carry made, and with half of their range added so that no integer is negative."""
    digits = np.empty(sums.shape, np.uint16)
    for row in range(len(sums)):
        carry = np.int64(0)
        for place in range(sums.shape[1] - 1, -1, -1):
            carry += np.int64(sums[row, place])
            digits[row, place] = carry & 0xFFFF
            carry >>= _DIGIT_BITS
        digits[row, 0] ^= 0x8000
    return digits


@any_order
def _reduced(value: Any, prime: Any) -> Any:
    """A residue of about half the prime in size at most. It is exact for a whole number below 2^53 - 2^22."""
    return value - prime * np.rint(value * (1 / prime))


@any_order
def _scaled(values: Any, factors: Any, primes: Any) -> Any:
    residues = np.empty(values.shape)
    for at, prime in enumerate(primes):
        for slot in range(values.shape[1]):
            residues[at, slot] = _reduced(_reduced(values[at, slot], prime) * factors[at], prime)
    return residues


@any_order
def _multiply(matrix: Any, vector: Any, primes: Any) -> Any:
    products = np.zeros(matrix.shape[:2])
    for at, prime in enumerate(primes):
        for row in range(len(vector)):
            entry = _reduced(vector[row], prime)
            for column in range(len(vector)):  # the matrix is symmetric
                products[at, column] += entry * matrix[at, row, column]
    return products


@any_order
def _add_squares(matrix: Any, directions: Any, factors: Any, primes: Any) -> None:
    """Add factor * d d'. Floats guess each quotient to within 1, so 32 bits hold the remainder despite overflows."""
    for at, prime in enumerate(primes):
        direction, shares = directions[at].astype(np.int32), (directions[at] / prime).astype(np.float32)
        modulus, reciprocal = np.int32(prime), np.float32(1 / prime)
        for row in range(len(direction)):
            scale, entries = np.int32(_reduced(direction[row] * factors[at], prime)), matrix[at, row]
            for column in range(len(direction)):
                old = entries[column]
                quotient = np.int32(np.rint(np.float32(scale) * shares[column] + np.float32(old) * reciprocal))
                entries[column] = old + np.int32(scale * direction[column]) - np.int32(quotient * modulus)
