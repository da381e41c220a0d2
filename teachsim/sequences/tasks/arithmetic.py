"""Arithmetic that a finite machine can do as it reads."""

import itertools
import string
from typing import NamedTuple

from teachsim.core.numbers import as_count
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask

DIGITS = string.digits + string.ascii_lowercase
MAX_MODULUS = 50
MALFORMED = "malformed"


def addition(base: int = 10, max_length: int | None = None, trace: bool = False) -> WordTask:
    """The sum of two numbers, column by column, lowest first. A symbol is a pair of digits, such as 37.

    Each output is that column's digit of the sum, so a last ``00`` gives the carry. The states are the carry.

    Args:
        base: The base of the numbers, from 2 to 36.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.

    Examples:
        >>> addition().label(["85 43 00"])[0]  # 48 + 35
        ('3', '8', '0')
    """
    base = as_count(base, "base", 2, len(DIGITS))

    def total(carry: int, column: str) -> int:
        return carry + int(column[0], base) + int(column[1], base)

    machine = Automaton.explore(
        ["".join(pair) for pair in itertools.product(DIGITS[:base], repeat=2)],
        0,
        lambda carry, column: total(carry, column) // base,
        lambda carry, column: DIGITS[total(carry, column) % base],
        "mealy",
        "carry{}".format,
    )
    return WordTask(machine, max_length=max_length, trace=trace)


class _Partial(NamedTuple):
    """An expression so far: the sum of its finished terms, and the product that is still open."""

    total: int
    term: int
    wants_number: bool

    def __str__(self) -> str:
        return f"{self.total}+{self.term}{'*' if self.wants_number else ''}"


def modular_arithmetic(
    modulus: int = 5, well_formed: bool = False, max_length: int | None = None, trace: bool = False
) -> WordTask:
    """The value of an expression such as 1 + 2 * 3, where * comes before + and -. Any other word is "malformed".

    A state is the expression so far, reduced to a sum and an open product, such as ``1+2*``.

    Args:
        modulus: The numbers run from 0 to ``modulus - 1``, and values are taken modulo this.
        well_formed: Whether the domain holds only expressions, so that malformed words are don't-cares.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.

    Examples:
        >>> modular_arithmetic().label(["1+2*3", "1+"]).tolist()
        ['2', 'malformed']
    """
    modulus = as_count(modulus, "modulus", 2, MAX_MODULUS)

    def step(state: _Partial | None, symbol: int | str) -> _Partial | None:
        if state is None or state.wants_number != isinstance(symbol, int):
            return None
        if isinstance(symbol, int):
            return _Partial(state.total, state.term * symbol % modulus, False)
        if symbol == "*":
            return _Partial(state.total, state.term, True)
        return _Partial((state.total + state.term) % modulus, 1 if symbol == "+" else modulus - 1, True)

    def value(state: _Partial | None) -> int | str:
        return MALFORMED if state is None or state.wants_number else (state.total + state.term) % modulus

    start: _Partial | None = _Partial(0, 1, True)
    machine = Automaton.explore([*range(modulus), *"+-*"], start, step, value, "moore", lambda s: str(s or MALFORMED))
    expressions = Automaton(machine.alphabet, machine.transitions, machine.outputs != MALFORMED)
    return WordTask(machine, max_length=max_length, trace=trace, domain=expressions if well_formed else None)
