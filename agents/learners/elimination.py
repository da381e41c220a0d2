"""Learning a conjunction or a disjunction by striking out literals."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from teachsim.core.examples import Examples, Inputs, Labels, Mask
from teachsim.core.learner import Domain, Unrealizable
from teachsim.cube.functions.bits import Bits
from teachsim.cube.functions.formula import B, Formula, all_of
from teachsim.cube.functions.spelling import formula_json, join, spell_literals

from .mistake_driven import MistakeDriven


def mistake_bound(n_inputs: int, monotone: bool = False) -> int:
    """Bound the mistakes that the learner ``elimination`` makes on a conjunction or disjunction of its class.

    Args:
        n_inputs: The number of input bits.
        monotone: The learner's option of that name.

    Returns:
        The most mistakes, under any teacher.
    """
    return n_inputs if monotone else n_inputs + 1


class Elimination(MistakeDriven):
    """Keeps the literals of a conjunction, or a disjunction, that no example has ruled out.

    It starts with all 2 d literals, or with the d positive ones if ``monotone``. A missed positive strikes out
    those that it falsifies (Valiant, 1984). It makes at most d + 1 mistakes, or d if ``monotone``: the first
    leaves at most d literals, and each later one removes at least one. A disjunction is the mirror image.

    Args:
        form: Whether the target is taken to be a ``conjunction`` or a ``disjunction``.
        monotone: Whether the target is taken to have no negated input.

    Examples:
        >>> import teachsim
        >>> teachsim.run("point:d=2", "elimination", "first-counterexample").hypothesis["formula"]
        '!x0 & !x1'
    """

    offers = frozenset({"few-mistakes", "formula", "mistake-driven"})

    def __init__(self, form: Literal["conjunction", "disjunction"] = "conjunction", monotone: bool = False) -> None:
        self._form, self._monotone = form, monotone
        self._rare_label = int(form == "conjunction")

    def symmetries(self, domain: Domain) -> frozenset[str]:
        return frozenset({"variables"})

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._names = domain.input_names or ()
        self._mistakes = domain.new_history()
        self._required = np.ones((2, len(self._names)), np.bool_)
        self._required[1 - self._rare_label] = not self._monotone
        self._current = Literals(self._required, self._rare_label, self._names)

    def _correct(self, point: Bits, label: int) -> "Literals":
        self._mistakes.append(Examples(np.array([point], np.int8), np.array([label], np.int8)))
        if label != self._rare_label:
            # Every literal that the earlier mistakes allow is still there, and none excludes this input.
            kind = f"monotone {self._form}" if self._monotone else self._form
            raise Unrealizable(f"no {kind} fits these examples", self._mistakes.examples())
        self._required = self._required & np.stack([point == 0, point == 1])
        return Literals(self._required, self._rare_label, self._names)


class Literals(Formula):
    """Gives ``label`` just where input i has the value v for every true ``required[v, i]``."""

    def __init__(self, required: Mask, label: int, names: Sequence[str]) -> None:
        self.n_inputs = len(names)
        self._indices, self._values = np.nonzero(required.T)
        self._label, self._names = label, names

    def _pairs(self) -> list[tuple[int, int]]:
        return list(zip(self._indices.tolist(), self._values.tolist(), strict=True))

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        met = all_of((variables[i] if value else ~variables[i] for i, value in self._pairs()), true)
        return met if self._label else ~met

    def predict(self, inputs: Inputs) -> Labels:
        met = (np.asarray(inputs)[:, self._indices] == self._values).all(axis=1)
        return np.asarray(met == self._label, np.int8)

    def to_json(self) -> dict[str, Any]:
        literals = tuple((index, int(value == self._label)) for index, value in self._pairs())
        if len(dict(literals)) < len(literals):  # an input and its negation
            return formula_json(str(1 - self._label), self._names)
        return formula_json(join(spell_literals(literals, self._names), "&" if self._label else "|"), self._names)
