"""The words that a regular expression matches in full, as Python's ``re.fullmatch`` reads it."""

import re
import warnings
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple

import greenery

from teachsim.core.exceptions import InputError
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask

MAX_PATTERN_SIZE = 1000
"""The most characters in a pattern, and the most parts once every counted repeat is written out."""
MAX_PATTERN_STATES = 10_000
MAX_PATTERN_SYMBOLS = 256

_REFUSED = {
    "a backreference, which is not regular": r"\\(?![0-7]{3})[1-9]|\(\?P=|\(\?\(",
    "a lookahead or lookbehind, which is not supported": r"\(\?<?[=!]",
    "an atomic group or a possessive repeat, which is not supported": r"\(\?>|(?:[*+?]|\{(?:[0-9]+|[0-9]*,[0-9]*)\})\+",
    "an inline flag or comment, which is not supported": r"\(\?[^:P]",
    "an anchor or word boundary inside it, which is not supported": r"\\[AbBZz]|[$^]",
}
_OPERATOR = r"\(\?:|\(\?P<[^>]*>|[()|*+?]"
_COUNTS = r"\{(?=[0-9,])(?P<least>[0-9]*)(?P<comma>,?)(?P<most>[0-9]*)\}"
_ESCAPE = r"\\(?:x..|u.{4}|U.{8}|N\{[^}]*\}|[0-7]{1,3}|.)"
_ATOM = rf"\[\^?+\]?+(?:\\.|[^\]\\])*\]|{_ESCAPE}|."
_TOKEN = re.compile(
    rf"(?P<edge>\A\^|\$\Z)|(?P<refused>{'|'.join(_REFUSED.values())})|(?P<operator>{_OPERATOR})|{_COUNTS}|(?P<atom>{_ATOM})",
    re.DOTALL,
)
_BY_EXCLUSION = re.compile(r"\.|\[\^|.*\\[DSW]")
_FIRST_STAND_IN = 0xE000  # characters that mean nothing in a pattern


def regex(pattern: str, alphabet: str | None = None, max_length: int | None = None, trace: bool = False) -> WordTask:
    """The words that a Python regular expression matches in full, as in regex:pattern="(ab){1,3}".

    Args:
        pattern: The regular expression. Backreferences, lookarounds, atomic groups, inline flags and inner anchors are
            refused.
        alphabet: A string, of which each character is a symbol. By default the symbols are the characters that the
            pattern names.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.

    Examples:
        >>> regex("a.b*", alphabet="abc").label(["acbb", "ca"]).tolist()
        [1, 0]
    """
    if len(pattern) > MAX_PATTERN_SIZE:
        raise InputError(f"the pattern is past the limit of {MAX_PATTERN_SIZE:,} characters")
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about what [[a]] may mean one day
            re.compile(pattern)
            skeleton, atoms = _split(pattern)
            alphabet = _named_characters(atoms) if alphabet is None else alphabet
            matched = _matched_symbols(atoms, alphabet)
        machine = _Positions(matched).automaton(greenery.parse(skeleton), alphabet).minimized()
    except (re.error, OverflowError) as error:
        raise InputError(f"the pattern is not a regular expression: {error}") from None
    except RecursionError:
        raise InputError("the pattern's brackets are nested too deeply") from None
    names = [f"q{state}" for state in range(machine.n_states)]
    return WordTask(
        Automaton(alphabet, machine.transitions, machine.outputs, "dfa", names), max_length=max_length, trace=trace
    )


def _split(pattern: str) -> tuple[str, list[str]]:
    """The pattern with a stand-in for each atom, which is a part that matches one character, and those atoms.

    greenery reads classes and escapes in its own way. So it gets only the structure, and ``re`` judges the atoms.
    """
    pieces: list[str] = []
    atoms: list[str] = []
    for token in _TOKEN.finditer(pattern):
        if token["refused"]:
            what = next(what for what, form in _REFUSED.items() if re.fullmatch(form, token[0]))
            raise InputError(f"at {token[0]}, the pattern has {what}")
        if token["atom"]:
            pieces.append(chr(_FIRST_STAND_IN + len(atoms)))
            atoms.append(token[0])
        elif token["operator"]:
            pieces.append(token[0])
        elif not token["edge"]:
            pieces.append(f"{{{int(token['least'] or 0)}{token['comma']}{token['most'] and int(token['most'])}}}")
    return "".join(pieces), atoms


def _named_characters(atoms: list[str]) -> str:
    candidates = "".join([*map(chr, range(1 << 16)), *atoms])
    named = (re.findall(atom, candidates, re.ASCII) for atom in set(atoms) if not _BY_EXCLUSION.match(atom))
    return "".join(sorted({character for characters in named for character in characters}))


def _matched_symbols(atoms: list[str], alphabet: str) -> list[list[str]]:
    if not 1 <= len(alphabet) <= MAX_PATTERN_SYMBOLS:
        raise InputError(f"a pattern needs between 1 and {MAX_PATTERN_SYMBOLS} symbols; list them, as in alphabet=abc")
    matched = [re.findall(atom, alphabet) for atom in atoms]
    if [] in matched:
        raise InputError(f"{atoms[matched.index([])]} matches no symbol of {alphabet[:60]!r}; give a larger alphabet")
    return matched


class _Part(NamedTuple):
    """A part of the pattern: whether it matches the empty word, and the positions that can start and end a match."""

    may_be_empty: bool = True
    first: int = 0
    last: int = 0


class _Positions:
    """Glushkov's automaton, which has a position for each atom. A set of positions is an integer, with a bit for each.

    greenery's own construction cannot be stopped at a limit, and a short pattern can need millions of states.
    """

    def __init__(self, matched: list[list[str]]) -> None:
        self._matched = matched
        self._successors = [0]  # position 0 comes before the word
        self._matching: dict[str, int] = {}
        self._size = 0

    def automaton(self, pattern: Any, alphabet: str) -> Automaton:
        whole = self._join(_Part(False, 1, 1), self._part(pattern))
        seen: set[int] = set()

        @lru_cache(maxsize=1)
        def successors(state: int) -> int:
            seen.add(state)
            if len(seen) > MAX_PATTERN_STATES:
                raise InputError(f"the pattern's automaton is past the limit of {MAX_PATTERN_STATES:,} states")
            return reduce(or_, map(self._successors.__getitem__, _members(state)), 0)

        def step(state: int, symbol: str) -> int:
            return successors(state) & self._matching.get(symbol, 0)

        return Automaton.explore(alphabet, 1, step, lambda state: bool(state & whole.last))

    def _part(self, node: Any) -> _Part:
        self._size += 1
        if self._size > MAX_PATTERN_SIZE + 1:  # the whole pattern is no part
            raise InputError(
                f"with its repeats written out, the pattern is past the limit of {MAX_PATTERN_SIZE:,} parts"
            )
        if isinstance(node, greenery.Charclass):
            return self._new_position(self._matched[ord(next(node.get_chars())) - _FIRST_STAND_IN])
        choices = [reduce(self._join, map(self._repeat, choice.mults), _Part()) for choice in node.concs]
        return _Part(*(reduce(or_, field) for field in zip(*choices, strict=True)))

    def _new_position(self, symbols: list[str]) -> _Part:
        position = 1 << len(self._successors)
        self._successors.append(0)
        for symbol in symbols:
            self._matching[symbol] = self._matching.get(symbol, 0) | position
        return _Part(False, position, position)

    def _repeat(self, node: Any) -> _Part:
        least, most = node.multiplier.min.v, node.multiplier.max.v
        copies = [self._part(node.multiplicand) for _ in range(max(least, 1) if most is None else most)]
        if most is None:
            self._join(copies[-1], copies[-1])
        optional = _Part()
        for copy in reversed(copies[least:]):
            optional = self._join(copy, optional)._replace(may_be_empty=True)
        return reduce(self._join, [*copies[:least], optional])

    def _join(self, left: _Part, right: _Part) -> _Part:
        """Let ``right`` come after ``left``."""
        for position in _members(left.last):
            self._successors[position] |= right.first
        first = left.first | (right.first if left.may_be_empty else 0)
        last = right.last | (left.last if right.may_be_empty else 0)
        return _Part(left.may_be_empty and right.may_be_empty, first, last)


def _members(positions: int) -> Iterator[int]:
    while positions:
        yield (highest := positions.bit_length() - 1)
        positions ^= 1 << highest
