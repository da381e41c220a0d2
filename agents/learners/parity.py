"""Learning a parity by Gaussian elimination over GF(2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from teachsim.core.examples import Examples, Inputs, Labels
from teachsim.core.learner import Domain, Learner, Unrealizable
from teachsim.cube.functions.formula import B, Formula
from teachsim.cube.functions.spelling import formula_json, spell_parity

from .mistake_driven import count_leading


def mistake_bound(n_inputs: int, affine: bool = True) -> int:
    """Bound the mistakes that the learner ``parity`` makes on a target of its class.

    Args:
        n_inputs: The number of input bits.
        affine: The learner's option of that name.

    Returns:
        The most mistakes, under any teacher.
    """
    return n_inputs + affine


class Parity(Learner):
    """Solves for the XOR of some inputs, negated or not, by Gaussian elimination.

    The hypothesis fits all examples, so each mistake is linearly independent of them. That makes at most d + 1
    mistakes, or d with ``affine=false`` (Helmbold, Sloan and Warmuth, 1992).

    Args:
        affine: Whether the XOR may be negated.
    """

    needs = frozenset({"cube"})
    offers = frozenset({"formula"})
    cheap = True

    def __init__(self, affine: bool = True) -> None:
        self._affine = affine

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._names = domain.input_names or ()
        # The parities that fit are the solution plus any sum of the free vectors. Bit 0 is the constant term.
        self._solution = 0
        self._free = [1 << bit for bit in range(not self._affine, len(self._names) + 1)]
        self._independent = domain.new_history()
        self._current = Xor((), False, self._names)

    def update(self, examples: Examples) -> None:
        row = 0
        while self._free and row < len(examples):
            self._eliminate(examples, row)
            row += 1
        # With nothing free, only a contradiction is left to find.
        if (row := row + self.count_harmless(examples[row:])) < len(examples):
            self._eliminate(examples, row)

    def _eliminate(self, examples: Examples, row: int) -> None:
        point = int.from_bytes(np.packbits(examples.inputs[row], bitorder="little").tobytes(), "little") << 1 | 1
        wrong = (self._solution & point).bit_count() % 2 != examples.labels[row]
        pivot = next((vector for vector in self._free if (vector & point).bit_count() % 2), 0)
        if pivot or wrong:
            self._independent.append(examples[row : row + 1])
        if pivot:
            others = (vector for vector in self._free if vector != pivot)
            self._free = [vector ^ pivot if (vector & point).bit_count() % 2 else vector for vector in others]
        if wrong and not pivot:
            kind = "parity or negated parity" if self._affine else "parity"
            raise Unrealizable(f"no {kind} fits these examples", self._independent.examples())
        if wrong:
            self._solution ^= pivot
            indices = [index for index in range(len(self._names)) if self._solution >> (index + 1) & 1]
            self._current = Xor(indices, bool(self._solution & 1), self._names)

    def hypothesis(self) -> "Xor":
        return self._current

    def count_harmless(self, examples: Examples) -> int:
        return count_leading(self._current.predict(examples.inputs) != examples.labels)


class Xor(Formula):
    """The XOR of some inputs, or its negation."""

    def __init__(self, indices: Sequence[int], negated: bool, names: Sequence[str]) -> None:
        self.n_inputs = len(names)
        self._indices, self._negated, self._names = list(indices), negated, names

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        value = true if self._negated else ~true
        for index in reversed(self._indices):  # from the bottom of a diagram, each step adds one level
            value = variables[index] ^ value
        return value

    def predict(self, inputs: Inputs) -> Labels:
        return np.asarray((np.asarray(inputs)[:, self._indices].sum(axis=1) + self._negated) % 2, np.int8)

    def to_json(self) -> dict[str, Any]:
        return formula_json(spell_parity(self._indices, self._names, self._negated), self._names)
