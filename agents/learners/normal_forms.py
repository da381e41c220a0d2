"""The hypothesis of monotone-dnf, horn and cdnf."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from teachsim.core.examples import Inputs, Labels
from teachsim.cube.functions.formula import B, Formula, Term, all_of, any_of
from teachsim.cube.functions.spelling import formula_json, join, spell_dnf

from .answers import as_points, bits_of

Cube = tuple[int, int]
"""A term as a mask and a value: it holds at the points with ``point & mask == value``."""
_MAX_SCANNED = 8


class AndOfDnfs(Formula):
    """A conjunction of DNFs: it is true where each of its parts has a true term."""

    n_inputs: int

    def __init__(self, parts: Iterable[Iterable[Cube]], names: Sequence[str]) -> None:
        self.parts = tuple(map(tuple, parts))
        self.names = tuple(names)
        self.n_inputs = len(self.names)

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        literals = ([variable ^ true for variable in variables], variables)

        def term(cube: Cube) -> B:
            value = true
            for index, bit in reversed(_term(cube, self.n_inputs)):  # a diagram grows cheaply at its top
                value = literals[bit][index] & value
            return value

        return all_of((any_of(map(term, part), true) for part in self.parts), true)

    def predict(self, inputs: Inputs) -> Labels:
        if len(inputs) > _MAX_SCANNED or type(self).evaluate is not AndOfDnfs.evaluate:
            return super().predict(inputs)
        return np.array([all(covers(part, x) for part in self.parts) for x in as_points(np.asarray(inputs))], np.int8)

    def to_json(self) -> dict[str, Any]:
        return formula_json(str(self), self.names)

    def __str__(self) -> str:
        return join((spell_dnf((_term(cube, self.n_inputs) for cube in part), self.names) for part in self.parts), "&")


def covers(cubes: Iterable[Cube], point: int) -> bool:
    return any(point & mask == value for mask, value in cubes)


@lru_cache(maxsize=1 << 14)
def _term(cube: Cube, n_inputs: int) -> Term:
    mask, value = cube
    return tuple((n_inputs - bit.bit_length(), int(value & bit != 0)) for bit in bits_of(mask))
