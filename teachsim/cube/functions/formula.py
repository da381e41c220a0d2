"""Symbolic hypotheses: Boolean functions that can be evaluated in any Boolean algebra."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from teachsim.core.authorship import is_ours
from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.cube.functions.subcubes import FREE, Subcubes


class Boolean(Protocol):
    """A value of some Boolean algebra, such as an array of bits or a decision diagram."""

    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __xor__(self, other: Self, /) -> Self: ...
    def __invert__(self) -> Self: ...


B = TypeVar("B", bound=Boolean)


class Formula(Hypothesis):
    """A hypothesis made of Boolean operations. Subclass it, and write ``evaluate`` with ``&``, ``|``, ``^`` and ``~``.

    That one method computes predictions when it is handed arrays, and builds a proof when it is handed decision
    diagrams, so the predictions and the proof cannot drift apart.

    Examples:
        >>> import teachsim
        >>> class Majority(Formula):
        ...     def evaluate(self, variables, true):
        ...         a, b, c = variables
        ...         return (a & b) | (a & c) | (b & c)
        >>> teachsim.verify("majority:d=3", Majority()).status
        'exact'
    """

    shows = frozenset({"formula"})

    def __init_subclass__(cls) -> None:
        if "predict" in vars(cls) and not is_ours(cls):
            raise TypeError("a Formula defines evaluate, not predict: the verifier proves evaluate")

    @abstractmethod
    def evaluate(self, variables: Sequence[B], true: B) -> B:
        """Compute the function from its inputs, using only ``&``, ``|``, ``^`` and ``~``.

        Python's ``and``, ``or``, ``not`` and ``==`` cannot be used on the variables, and neither can ``if``.

        Args:
            variables: One value for each input, in the task's order.
            true: The constant 1, as a value of the same kind. ``~true`` is the constant 0.

        Returns:
            The function's value, built from these arguments.
        """

    def predict(self, inputs: Inputs) -> Labels:
        inputs = np.asarray(inputs)
        value: Any
        if len(inputs) <= 1024:  # Python's integers are the cheaper bit vectors here
            columns = np.packbits(inputs.T, axis=1, bitorder="little")
            true = (1 << len(inputs)) - 1
            value = _evaluate(self, [int.from_bytes(column, "little") for column in map(bytes, columns)], true)
            octets = np.frombuffer((value & true).to_bytes(columns.shape[1], "little"), np.uint8)
            return np.unpackbits(octets, count=len(inputs), bitorder="little").view(np.int8)
        packed: Any = np.packbits(np.ascontiguousarray(inputs.T), axis=1)
        return np.unpackbits(evaluate_packed(self, packed), count=len(inputs)).view(np.int8)


def evaluate_packed(formula: Formula, columns: Sequence[Any]) -> Any:
    """Evaluate on arrays with eight inputs to a byte."""
    return _evaluate(formula, columns, np.full(len(columns[0]), 255, np.uint8))


def _evaluate(formula: Formula, columns: Sequence[Any], true: Any) -> Any:
    if is_ours(type(formula)) and isinstance(true, int):
        return formula.evaluate(columns, true)  # our own formulas need no guard
    value = formula.evaluate([_Bytes(column) for column in columns], _Bytes(true))
    if not isinstance(value, _Bytes):
        raise InputError(f"a Formula's evaluate must build its result from its arguments, not return {value!r:.40}")
    return value.array


def check_operators(formula: Formula, n_inputs: int) -> None:
    """Refuse a formula that uses ``and``, ``or`` or ``if``. On diagrams they would silently take one branch."""
    if not is_ours(type(formula)):
        _evaluate(formula, [0] * n_inputs, 1)


class _Bytes:
    """An array without in-place operators, so that a formula's ``&=`` cannot corrupt a variable."""

    __slots__ = ("array",)

    def __init__(self, array: Any) -> None:
        self.array = array

    def __and__(self, other: "_Bytes") -> "_Bytes":
        return _Bytes(self.array & other.array)

    def __or__(self, other: "_Bytes") -> "_Bytes":
        return _Bytes(self.array | other.array)

    def __xor__(self, other: "_Bytes") -> "_Bytes":
        return _Bytes(self.array ^ other.array)

    def __bool__(self) -> bool:
        raise InputError("a Formula must use only &, |, ^ and ~; and, or, not, if and == cannot be proved")

    def __eq__(self, other: object) -> bool:
        return bool(self)

    def __invert__(self) -> "_Bytes":
        return _Bytes(~self.array)


def any_of(values: Iterable[B], true: B) -> B:
    """The OR of the values, which is false if there are none."""
    return _fold(values, lambda left, right: left | right, ~true)


def all_of(values: Iterable[B], true: B) -> B:
    """The AND of the values, which is ``true`` if there are none."""
    return _fold(values, lambda left, right: left & right, true)


def _fold(values: Iterable[B], operator: Callable[[B, B], B], empty: B) -> B:
    """Combine the values as a balanced tree, which keeps the intermediate diagrams small and few."""
    stack: list[B] = []
    for count, value in enumerate(values, 1):
        stack.append(value)
        while count % 2 == 0:
            stack.append(operator(stack.pop(), stack.pop()))
            count //= 2
    result = stack.pop() if stack else empty
    while stack:
        result = operator(result, stack.pop())
    return result


Term = tuple[tuple[int, int], ...]
"""A conjunction, as pairs of an input and the value that it must have."""


class Dnf(Formula):
    """True where any of its terms is."""

    n_inputs: int

    def __init__(self, terms: Iterable[Term], n_inputs: int) -> None:
        self.terms = tuple(terms)
        self.n_inputs = n_inputs

    @classmethod
    def from_subcubes(cls, subcubes: Subcubes) -> "Dnf":
        """One term for each subcube. The terms are spelled out only when they are asked for."""
        dnf = object.__new__(cls)
        dnf._subcubes, dnf.n_inputs = subcubes, subcubes.rows.shape[1]
        return dnf

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(tuple(_literals(row)) for row in self._subcubes.rows)

    @cached_property
    def _subcubes(self) -> Subcubes:
        satisfiable = [term for term in self.terms if len(dict(term)) == len(set(term))]
        rows = np.full((len(satisfiable), self.n_inputs), FREE, np.uint8)
        for row, term in zip(rows, satisfiable, strict=True):
            for index, value in term:
                row[index] = value
        return Subcubes(rows)

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        literals = ([~variable for variable in variables], variables)
        terms = map(_literals, self._subcubes.rows)
        return any_of((all_of((literals[value][i] for i, value in term), true) for term in terms), true)

    def predict(self, inputs: Inputs) -> Labels:
        if type(self).evaluate is not Dnf.evaluate:  # a subclass's own formula is what the verifier proves
            return super().predict(inputs)
        inputs = np.asarray(inputs, np.uint8)
        if inputs.ndim != 2 or inputs.shape[1] != self.n_inputs:
            raise InputError(f"expected inputs of shape (n, {self.n_inputs}), but got {inputs.shape}")
        return self._subcubes.covers(inputs).view(np.int8)


def _literals(subcube: NDArray[np.uint8]) -> Iterable[tuple[int, int]]:
    fixed = np.flatnonzero(subcube != FREE)
    return zip(fixed.tolist(), subcube[fixed].tolist(), strict=True)


class Combined(Formula):
    """A Boolean combination of formulas, such as ``Combined(lambda on, off: on & ~off, on, off)``."""

    def __init__(self, operator: Callable[..., Any], *parts: Formula) -> None:
        self._operator = operator
        self._parts = parts
        self.n_inputs = parts[0].n_inputs

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        value: B = self._operator(*(part.evaluate(variables, true) for part in self._parts))
        return value

    def predict(self, inputs: Inputs) -> Labels:
        if type(self).evaluate is not Combined.evaluate:
            return super().predict(inputs)
        labels: Labels = self._operator(*(_Bytes(part.predict(inputs)) for part in self._parts)).array & 1
        return labels
