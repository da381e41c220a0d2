"""What the forms of logic problems share: the checks on their parts, and the entry that each becomes."""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from teachsim.core.exceptions import InputError
from teachsim.files.source import excerpt
from teachsim.logic.checker import TOKEN, stated_answer
from teachsim.logic.problem import Problem, Rule
from teachsim.logic.vocabulary import KEYWORDS, check_predicate

MAX_RULES = 10_000
MAX_PREDICATES = 1_000
"""The most predicates in a problem, or in one list with its repeats. A trace grows with the square of this."""
MAX_WORD_LENGTH = 64

KEYWORD_OF = {keyword.lower(): keyword for keyword in KEYWORDS}
_CONNECTIVE = re.compile(r"(?:[&|;+/^\u2227\u2228\u2192\u21d2]|[-=]>)++(?=.)|^not(?=\()")
_WRAPPING = "\"'`\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb()[]{}<>*;&|!~-\u00ac\u2022"
"""Quotes, brackets, emphasis, separators, negations and bullets, which people type against a word."""


@dataclass(frozen=True)
class Entry:
    """A problem and what its file says about it, which may be wrong."""

    problem: Problem
    place: str
    """For messages, such as ``a.jsonl, line 3`` or ``a.json, entry 7``."""
    label: int | None = None
    """The stated label, or else the answer that the trace states."""
    trace: str | None = None
    """With one space between tokens, as the solver writes it."""


def check_word(word: object) -> None:
    if isinstance(word, str) and len(word) > MAX_WORD_LENGTH:
        raise InputError(f"the predicate {excerpt(word)} is past the limit of {MAX_WORD_LENGTH} characters")
    check_predicate(word)


class Draft:
    """The parts of a problem, checked as they come, so that one past the limits is not read to its end."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self._predicates: set[str] = set()
        self._owners: dict[str, str] = {}
        """For each plain word, the predicate that is or holds it."""

    def word(self, word: object) -> str:
        if not isinstance(word, str):
            raise InputError(f"a predicate is a word, not {shown(word)}")
        if word not in self._predicates:
            check_word(word)
            if len(self._predicates) == MAX_PREDICATES:
                raise InputError(f"the problem is past the limit of {MAX_PREDICATES:,} predicates")
            self._check_is_unlike_the_others(word)
            self._predicates.add(word)
        return word

    def _check_is_unlike_the_others(self, word: str) -> None:
        """As predicates of their own beside red, slips such as Red, "red" or red&tan would change the answer."""
        for plain in _plain_words(word):
            if (first := self._owners.setdefault(plain, word)) == word:
                continue
            if _folded(first) == _folded(word):
                raise InputError(f"the predicates {first!a} and {word!a} differ only in case or encoding; use one")
            raise InputError(
                f"{first!r} and {word!r} would be unrelated predicates, though both hold {plain!r}; write each "
                "predicate as a bare word, with no quotes, brackets, negation or operator"
            )

    def words(self, words: Iterable[object]) -> tuple[str, ...]:
        distinct: dict[str, None] = {}
        for count, word in enumerate(words):
            if count == MAX_PREDICATES:
                raise InputError(f"a list is past the limit of {MAX_PREDICATES:,} predicates")
            distinct[self.word(word)] = None
        return tuple(distinct)

    def add_rule(self, body: tuple[str, ...], head: object) -> None:
        if not body:
            raise InputError(f"rule {len(self.rules) + 1} has an empty body; list what always holds among the facts")
        if len(self.rules) == MAX_RULES:
            raise InputError(f"the problem is past the limit of {MAX_RULES:,} rules")
        self.rules.append(Rule(body, self.word(head)))


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower()


def _plain_words(predicate: str) -> list[str]:
    """The words that a person would see in it. Inner hyphens and brackets, as in sky-blue or p(a), part nothing."""
    parts = (part.strip(_WRAPPING) for part in _CONNECTIVE.split(_folded(predicate)))
    return [part for part in parts if part] or [_folded(predicate)]


def entry_with_trace(problem: Problem, place: str, label: int | None, trace: str) -> Entry:
    """An answer with no reasoning before it is a label, not a trace."""
    predicates = set(problem.predicates)
    tokens = [token if token in predicates else KEYWORD_OF.get(token.lower(), token) for token in TOKEN.findall(trace)]
    if tokens[-3:] in (["Answer:", "yes", "."], ["Answer:", "no", "."]):
        tokens.pop()
    answer = stated_answer(tokens)
    only_answer = answer is not None and len(tokens) == 2
    return Entry(problem, place, answer if label is None else label, None if only_answer else " ".join(tokens) or None)


def shown(value: object) -> str:
    if isinstance(value, str):
        return excerpt(value)
    if value is None or isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1000):
        return json.dumps(value)[:40]
    return f"a value of type {type(value).__name__}"
