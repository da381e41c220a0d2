"""Finite classes of Boolean functions, as truth tables."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from teachsim.core.bit_vectors import row_keys
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis, predictions
from teachsim.cube.functions.bits import Bits, whole_cube
from teachsim.cube.functions.formula import Term
from teachsim.cube.functions.spelling import formula_json, spell_dnf, spell_parity
from teachsim.cube.functions.table import TruthTable

MAX_INPUTS = 16
MAX_ENTRIES = 1 << 28
"""The most entries in all truth tables of a class together."""


def check_size(n_members: Callable[[], int], n_inputs: int) -> None:
    if n_inputs > MAX_INPUTS:
        raise InputError(f"a finite class takes up to {MAX_INPUTS} input bits, not {n_inputs}")
    if n_members() << n_inputs > MAX_ENTRIES:
        raise InputError(f"{n_members():,} truth tables of {n_inputs} input bits pass the limit of 2^28 entries in all")


def count_members(name: str, d: int, max_weight: int) -> int:
    """Count the members of a named class, before equal functions are merged."""
    if name == "thresholds":
        return int((2 * max_weight + 1) ** d * (d * max_weight + 2))
    return 2 << d if name == "parities" else 1 << d if name.startswith("monotone") else int(3**d) + 1


@lru_cache(maxsize=2)
def named_class(name: str, n_inputs: int, max_weight: int) -> Bits:
    """One row of packed bits for each different function."""
    cube = whole_cube(n_inputs)
    if name == "thresholds":
        return _distinct(_thresholds(cube, max_weight))
    columns = np.packbits(cube.T, axis=1)
    true = np.packbits(np.ones((1, len(cube)), np.bool_), axis=1)
    tables = true
    if name == "parities":
        for column in (true, *columns):
            tables = np.vstack([tables, tables ^ column])
        return _distinct([tables])
    # A disjunction is the negation of a conjunction of negations.
    flip = true if name.endswith("disjunctions") else np.zeros_like(true)
    for column in columns:
        literals = [column ^ flip] if name.startswith("monotone") else [column, column ^ true]
        tables = np.vstack([tables, *(tables & literal for literal in literals)])
    return _distinct([tables ^ flip] if name.startswith("monotone") else [tables ^ flip, flip])


def listed_class(members: Sequence[Hypothesis], n_inputs: int) -> Bits:
    cube = whole_cube(n_inputs)
    cube.setflags(write=False)
    return _distinct(np.packbits(predictions(member, cube))[None] for member in members)


def _thresholds(cube: Bits, max_weight: int) -> Iterator[Bits]:
    d = cube.shape[1]
    choices = itertools.product(range(-max_weight, max_weight + 1), repeat=d)
    while chunk := list(itertools.islice(choices, 1024)):
        sums = np.array(chunk) @ cube.T
        sums -= sums.min(axis=1, keepdims=True)
        yield _distinct([np.packbits(sums >= threshold, axis=1) for threshold in range(d * max_weight + 2)])


def _distinct(parts: Iterable[Bits]) -> Bits:
    tables = np.vstack(list(parts))
    tables = tables[np.unique(row_keys(tables), return_index=True)[1]]
    tables.setflags(write=False)
    return tables


class NamedTable(TruthTable):
    """A truth table that prints as a formula: a parity if it is one, and an irredundant DNF otherwise."""

    def __init__(self, values: Bits, names: Sequence[str]) -> None:
        super().__init__(values)
        self._names = names

    def same_as(self, other: Hypothesis) -> bool:
        return type(other) is NamedTable and np.array_equal(self.values, other.values)

    def to_json(self) -> dict[str, Any]:
        d, negated = self.n_inputs, int(self.values[0])
        odd = [index for index in range(d) if self.values[1 << (d - 1 - index)] != negated]
        if len(odd) > 1 and np.array_equal((whole_cube(d)[:, odd].sum(axis=1) + negated) % 2, self.values):
            text = spell_parity(odd, self._names, bool(negated))
        else:
            table = int.from_bytes(np.packbits(self.values, bitorder="little").tobytes(), "little")
            text = spell_dnf(_cover(table, table, 0, 1 << d)[0], self._names)
        return formula_json(text, self._names)


def _cover(least: int, most: int, index: int, size: int) -> tuple[list[Term], int]:
    """Minato's irredundant sum of products between two truth tables of ``size`` bits, and its own table."""
    if least == 0 or most == (1 << size) - 1:
        return ([()], most) if least else ([], 0)
    half = size // 2
    (least_on, least_off), (most_on, most_off) = _halves(least, half), _halves(most, half)
    terms_off, off = _cover(least_off & ~most_on, most_off, index + 1, half)
    terms_on, on = _cover(least_on & ~most_off, most_on, index + 1, half)
    terms, both = _cover(least_off & ~off | least_on & ~on, most_off & most_on, index + 1, half)
    split = [((index, value), *term) for value, side in enumerate((terms_off, terms_on)) for term in side]
    return split + terms, (on | both) << half | off | both


def _halves(table: int, half: int) -> tuple[int, int]:
    return table >> half, table & ((1 << half) - 1)
