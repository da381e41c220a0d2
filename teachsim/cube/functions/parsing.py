"""Typed formulas, such as ``(a & !b) | c``. They are parsed with explicit stacks, and never run as code."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from teachsim.core.exceptions import InputError, unknown
from teachsim.core.hypothesis import NamedInputs
from teachsim.cube.functions.bits import MAX_INPUTS
from teachsim.cube.functions.circuit import FALSE, TRUE, Circuit, Gate, input_wire
from teachsim.cube.functions.spelling import PLAIN_NAME

MAX_FORMULA_LENGTH = 1 << 24
MAX_FORMULA_DEPTH = 1 << 20
"""The most brackets, negations and operators that may be open at once."""

# An accent may be a character of its own, as in text that macOS saves.
_NAME_PATTERN = PLAIN_NAME.pattern.replace(r"\w*", r"[\w\u0300-\u036f]*")
_WORD = re.compile(rf'(?P<name>{_NAME_PATTERN})|(?P<quoted>"(?:[^"\\]|\\.)*+")|\w+|"', flags=re.DOTALL)
_TOKEN = re.compile(rf"{_WORD.pattern}|<->|->|&&|\|\||\S", flags=re.DOTALL)
_SYNONYMS = {
    **dict.fromkeys(["not", "~", "¬"], "!"),
    **dict.fromkeys(["and", "&&", "∧"], "&"),
    **dict.fromkeys(["or", "||", "∨"], "|"),  # noqa: RUF001
    **dict.fromkeys(["xor", "⊕"], "^"),
    "→": "->",
    "↔": "<->",
    "false": "0",
    "true": "1",
}
_STRENGTH = {"<->": 1, "->": 2, "|": 3, "^": 4, "&": 5}
_NAME = "name"
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class TypedFormula(Circuit, NamedInputs):
    """A circuit that knows its inputs by name."""

    names: tuple[str, ...]

    def __init__(self, names: Sequence[str], gates: Sequence[Gate], output: int, is_ordered: bool) -> None:
        super().__init__(len(names), gates, output)
        self.names = tuple(names)
        self.is_ordered = is_ordered
        """Whether the order of the inputs was stated, rather than taken from the text."""


def parse_formula(text: str, inputs: Sequence[str] | None = None) -> TypedFormula:
    """Parse a formula. Without ``inputs``, its inputs are its names, in order of first appearance.

    Examples:
        >>> parse_formula("(b & !a) | c").names
        ('b', 'a', 'c')
    """
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"the formula is longer than the limit of {MAX_FORMULA_LENGTH:,} characters")
    names = _names_in(text) if inputs is None else inputs
    if len(names) > MAX_INPUTS:
        raise InputError(f"the formula has too many inputs: the limit is {MAX_INPUTS:,}")
    wires: dict[str, int] = {}
    for index, name in enumerate(names):
        if not name:
            raise InputError("one of the inputs has an empty name")
        if _SURROGATE.search(name):  # it could not be printed
            raise InputError(f"the name {name[:40]!r} is not valid Unicode")
        if wires.setdefault(_composed(name), input_wire(index)) != input_wire(index):
            raise InputError(f"two inputs are named {name[:40]!r}")
    parser = _Parser(wires)
    output = parser.parse(text)
    return TypedFormula(list(names), parser.gates, output, is_ordered=inputs is not None)


def _composed(name: str) -> str:
    """Names that look the same are the same, however their accents are stored."""
    return unicodedata.normalize("NFC", name)


def _names_in(text: str) -> list[str]:
    """The different names in a formula, in order. The search stops as soon as they are too many."""
    names: dict[str, str] = {}
    for kind, word, _ in _tokens(text, _WORD):
        if kind == _NAME:
            names.setdefault(_composed(word), word)
        if len(names) > MAX_INPUTS:
            break
    return list(names.values())


def _error(column: int, message: str) -> InputError:
    return InputError(f"column {column} of the formula: {message}")


def _tokens(text: str, pattern: re.Pattern[str] = _TOKEN) -> Iterator[tuple[str, str, int]]:
    """Each token's kind, text and column."""
    for match in pattern.finditer(text):
        word, column = match[0], match.start() + 1
        if word == '"':
            raise _error(column, "this quote is never closed")
        if match["quoted"]:
            try:
                yield _NAME, json.loads(word, strict=False), column
            except json.JSONDecodeError:
                raise _error(column, r"in a quoted name, write a backslash as \\") from None
        else:
            yield _SYNONYMS.get(word.lower(), _NAME if match["name"] else word), word, column


@dataclass(slots=True)
class _Open:
    """A bracket, a negation, or a run of one operator with the operands that it has so far."""

    sign: str
    column: int
    wires: list[int]


class _Parser:
    def __init__(self, wires: dict[str, int]) -> None:
        self._wires = wires
        self._open: list[_Open] = []
        self.gates: list[Gate] = []

    def parse(self, text: str) -> int:
        wire: int | None = None  # the operand that has just ended
        for kind, word, column in _tokens(text):
            if wire is None:
                wire = self._operand(kind, word, column)
            elif kind in _STRENGTH:
                wire = self._close(wire, _STRENGTH[kind])
                if not self._open or self._open[-1].sign != kind:
                    self._open.append(_Open(kind, column, []))
                self._open[-1].wires.append(wire)
                wire = None
            elif kind == ")":
                wire = self._close(wire)
                if not self._open:
                    raise _error(column, "this bracket was never opened")
                self._open.pop()
            else:
                raise _error(column, f"expected an operator (& | ^ -> <->), not {word[:40]!r}")
            if len(self._open) > MAX_FORMULA_DEPTH:
                raise _error(column, f"it is nested past the limit of {MAX_FORMULA_DEPTH:,} levels")
        if wire is None:
            raise _error(len(text.rstrip()) + 1, "it ends where a name or a bracket should come")
        wire = self._close(wire)
        if self._open:
            raise _error(self._open[-1].column, "this bracket is never closed")
        return wire

    def _operand(self, kind: str, word: str, column: int) -> int | None:
        if kind in ("(", "!"):
            self._open.append(_Open(kind, column, []))
            return None
        if kind in ("0", "1"):
            return TRUE if kind == "1" else FALSE
        if kind != _NAME:
            raise _error(column, f"expected a name, 0, 1, ! or a bracket, not {word[:40]!r}")
        if (wire := self._wires.get(_composed(word))) is None:
            raise _error(column, str(unknown("input", word[:40], self._wires)))
        return wire

    def _close(self, wire: int, strength: int = 0) -> int:
        """Finish what binds more tightly than ``strength``, back to the nearest bracket."""
        while self._open and (sign := self._open[-1].sign) != "(" and (sign == "!" or _STRENGTH[sign] > strength):
            wire = self._apply(sign, [*self._open.pop().wires, wire])
        return wire

    def _apply(self, sign: str, wires: list[int]) -> int:
        if sign == "!":
            return wires[0] ^ 1
        if sign == "|":
            wires = [wire ^ 1 for wire in wires]
        elif sign == "->":  # a -> b -> c is a -> (b -> c), which fails only on a & b & !c
            wires[-1] ^= 1
        self.gates.append(Gate(tuple(wires), is_xor=sign in ("^", "<->")))
        negated = sign in ("|", "->") or (sign == "<->" and len(wires) % 2 == 0)
        return 2 * (len(self._wires) + len(self.gates)) + negated
