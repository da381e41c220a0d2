"""Logic problems, as SimpleLogic JSON, as JSON lines, or typed out. The content tells which."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from teachsim.core.errors import InputError
from teachsim.logic.checker import ANSWERS, TOKEN, stated_answer
from teachsim.logic.problem import Problem, Rule
from teachsim.logic.vocabulary import KEYWORDS, check_predicate
from teachsim.readers.source import MAX_FILE_BYTES, Source, excerpt

MAX_RULES = 10_000
MAX_PREDICATES = 1_000
"""In a problem, and in one list with its repeats. Each step lists every fact, so a trace grows with the square."""
MAX_WORD_LENGTH = 64
MAX_NESTING = 16
"""Of JSON's brackets. A list of problems needs 5."""

_KEYWORDS = {keyword.lower(): keyword for keyword in KEYWORDS}
_LABELS = {**ANSWERS, "0": 0, "1": 1, "false": 0, "true": 1}
_NEXT_PROBLEM = re.compile(r"(?<![^\s.,?:])rules:|\Z", re.IGNORECASE)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|([\[{])|([\]}])')
_VISIBLE = re.compile(r"\S")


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


def read_problems(path: str | os.PathLike[str] | Source) -> list[Entry]:
    """Every problem in a file, or on standard input if the path is ``-``."""
    source = path if isinstance(path, Source) else _standard_input() if path == "-" else Source.open(path)
    is_json = source.text.lstrip().startswith(("[", "{"))
    entries = list(_json_entries(source) if is_json else _TypedProblems(source).entries())
    if not entries:
        raise source.error("there are no problems in it")
    return entries


def as_problem(value: Problem | str | Mapping[str, Any]) -> Problem:
    """One problem, typed out or in SimpleLogic's form.

    >>> print(as_problem("rules: if red then blue. facts: red, red. query: blue?"))
    Rules: If red then blue . Facts: red . Query: blue ?
    """
    if isinstance(value, Problem):
        return value
    if isinstance(value, Mapping):
        return _json_entry(value, "the problem").problem
    if not isinstance(value, str):
        raise InputError(f"a problem is a Problem, a text or a dict, not {_shown(value)}")
    entries = read_problems(_bounded_source("the problem", value.encode(errors="surrogatepass")))
    if len(entries) > 1:
        raise InputError(f"expected one problem, but the text has {len(entries):,}")
    return entries[0].problem


def _standard_input() -> Source:
    if sys.stdin is None:
        raise InputError("standard input is closed")
    return _bounded_source("standard input", sys.stdin.buffer.read(MAX_FILE_BYTES + 1))


def _bounded_source(name: str, data: bytes) -> Source:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return Source(name, data)


class _Draft:
    """The parts of a problem, checked as they come, so that one past the limits is not read to its end."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self._predicates: set[str] = set()
        self._spellings: dict[str, str] = {}

    def word(self, word: object) -> str:
        if not isinstance(word, str):
            raise InputError(f"a predicate is a word, not {_shown(word)}")
        if word not in self._predicates:
            if len(word) > MAX_WORD_LENGTH:
                raise InputError(f"the predicate {excerpt(word)} is past the limit of {MAX_WORD_LENGTH} characters")
            check_predicate(word)
            if len(self._predicates) == MAX_PREDICATES:
                raise InputError(f"the problem is past the limit of {MAX_PREDICATES:,} predicates")
            # Read as two predicates, a slip such as "Red" for "red" would silently change the answer.
            if (first := self._spellings.setdefault(unicodedata.normalize("NFKC", word).lower(), word)) != word:
                raise InputError(f"the predicates {first!a} and {word!a} differ only in case or encoding; use one")
            self._predicates.add(word)
        return word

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


def _entry(problem: Problem, place: str, label: int | None, trace: str) -> Entry:
    """An answer with no reasoning before it is a label, not a trace."""
    predicates = set(problem.predicates)
    tokens = [token if token in predicates else _KEYWORDS.get(token.lower(), token) for token in TOKEN.findall(trace)]
    if tokens[-3:] in (["Answer:", "yes", "."], ["Answer:", "no", "."]):
        tokens.pop()
    answer = stated_answer(tokens)
    only_answer = answer is not None and len(tokens) == 2
    return Entry(problem, place, answer if label is None else label, None if only_answer else " ".join(tokens) or None)


class _TypedProblems:
    """``Rules: If a and b then c . Facts: a , b . Query: c ?``, each with or without a trace or an answer.

    Case is ignored only where a keyword belongs, since ``No`` and ``AND`` are legal predicates.
    """

    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text
        self._start = self._end = 0
        """Of the last token taken."""

    def entries(self) -> Iterator[Entry]:
        line, counted = 1, 0
        while first := TOKEN.search(self._text, self._end):
            line += self._text.count("\n", counted, first.start())
            counted = first.start()
            try:
                entry = self._with_answer(self._problem(), f"{self._source.name}, line {line}")
            except InputError as error:
                raise self._source.error(str(error), self._text.count("\n", 0, self._start) + 1) from None
            yield entry

    def _problem(self) -> Problem:
        draft = _Draft()
        self._expect("Rules:")
        while self._expect("If", "Facts:") == "If":
            draft.add_rule(draft.words(self._words("and", "then")), self._take("a predicate"))
            self._expect(".")
        facts = () if self._peek() == "query:" else draft.words(self._words(",", "."))
        self._expect("Query:")
        query = draft.word(self._take("a predicate"))
        self._expect("?")
        return Problem(tuple(draft.rules), facts, query)

    def _with_answer(self, problem: Problem, place: str) -> Entry:
        if self._peek() in ("", "rules:"):
            return Entry(problem, place)
        opening = self._expect("Reasoning:", "Facts:", "Answer:", "yes", "no", "Rules:")
        if opening in ("Reasoning:", "Facts:"):
            return _entry(problem, place, None, self._trace())
        answer = self._expect("yes", "no") if opening == "Answer:" else opening
        if self._peek() == ".":
            self._expect(".")
        return Entry(problem, place, ANSWERS[answer])

    def _trace(self) -> str:
        """All up to the next problem. Its faults are for the checker to name."""
        self._end = next(_NEXT_PROBLEM.finditer(self._text, self._end)).start()
        trace = self._text[self._start : self._end]
        if (query := trace.lower().find("query:")) >= 0:
            self._start += query
            raise InputError("this 'Query:' is inside a trace; begin each problem with 'Rules:'")
        return trace

    def _words(self, separator: str, end: str) -> Iterator[str]:
        word = self._take("a predicate")
        if word == end or (word.lower() == end and self._peek() not in (separator, end)):
            return
        yield word
        while self._expect(separator, end) == separator:
            yield self._take("a predicate")

    def _expect(self, *keywords: str) -> str:
        wanted = " or ".join(map(repr, keywords))
        token = self._take(wanted)
        if (keyword := _KEYWORDS.get(token.lower(), token)) not in keywords:
            raise InputError(f"expected {wanted}, not {excerpt(token)}")
        return keyword

    def _take(self, wanted: str) -> str:
        if (match := TOKEN.search(self._text, self._end)) is None:
            raise InputError(f"the text ends where {wanted} should come")
        self._start, self._end = match.span()
        return match[0]

    def _peek(self) -> str:
        match = TOKEN.search(self._text, self._end)
        return match[0].lower() if match else ""


def _json_entries(source: Source) -> Iterator[Entry]:
    for line, value in _json_values(source):
        if not isinstance(value, list):
            yield _json_entry(value, f"{source.name}, line {line}")
            continue
        holder = source.name if line == 1 else f"{source.name}, line {line}"
        for number, fields in enumerate(value, 1):
            yield _json_entry(fields, f"{holder}, entry {number}")


def _json_values(source: Source) -> Iterator[tuple[int, object]]:
    """Each with the line on which it begins. One loop reads a document and JSON lines alike."""
    _check_nesting(source)
    # int() refuses thousands of digits with an error that has no place.
    decoder = json.JSONDecoder(object_pairs_hook=_json_object, parse_int=lambda digits: int(digits[:40]))
    text, line, counted, end = source.text, 1, 0, 0
    while first := _VISIBLE.search(text, end):
        line += text.count("\n", counted, first.start())
        counted = first.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            reason = error.msg.removesuffix(" at").removesuffix(" starting")
            begun = f", in the value that begins on line {line}" if error.lineno != line else ""
            message = f"this is not valid JSON: {reason} at column {error.colno}{begun}"
            raise source.error(message, error.lineno) from None
        except InputError as error:
            raise source.error(str(error), line) from None
        yield line, value


def _check_nesting(source: Source) -> None:
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(source.text):
        if match.lastindex and (depth := depth + (1 if match[1] else -1)) > MAX_NESTING:
            line = source.text.count("\n", 0, match.start()) + 1
            raise source.error(f"the JSON is nested past the limit of {MAX_NESTING} levels", line)
        if depth < 0:  # the decoder stops here at the latest, and says why
            return


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise InputError(f"an object has the key {excerpt(key)} twice")
        fields[key] = value
    return fields


def _json_entry(fields: object, place: str) -> Entry:
    try:
        if not isinstance(fields, Mapping):
            raise InputError(f"a problem is an object with 'rules', 'facts' and 'query', not {_shown(fields)}")
        return _entry(_json_problem(fields), place, _json_label(fields.get("label")), _json_trace(fields.get("trace")))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _json_problem(fields: Mapping[str, Any]) -> Problem:
    """``preds`` is not read: a predicate that nothing else mentions changes nothing."""
    for key in ("rules", "facts", "query"):
        if key not in fields:
            raise InputError(f"the key {key!r} is missing; a problem has 'rules', 'facts' and 'query'")
    draft = _Draft()
    for number, rule in enumerate(_json_list(fields["rules"], "'rules'"), 1):
        if not isinstance(rule, list | tuple) or len(rule) != 2:
            raise InputError(f"rule {number} must have the form [[body, ...], head]")
        draft.add_rule(draft.words(_json_list(rule[0], f"the body of rule {number}")), rule[1])
    facts = draft.words(_json_list(fields["facts"], "'facts'"))
    return Problem(tuple(draft.rules), facts, draft.word(fields["query"]))


def _json_list(value: object, name: str) -> Sequence[object]:
    if not isinstance(value, list | tuple):
        raise InputError(f"{name} must be a list, not {_shown(value)}")
    return value


def _json_label(value: object) -> int | None:
    for label in (0, 1):
        if value == label or (isinstance(value, str) and _LABELS.get(value.lower()) == label):
            return label
    if value is not None:
        raise InputError(f"'label' must be 0 or 1, not {_shown(value)}")
    return None


def _json_trace(value: object) -> str:
    if isinstance(value, list | tuple) and all(isinstance(token, str) for token in value):
        return " ".join(value)
    if value is not None and not isinstance(value, str):
        raise InputError(f"'trace' must be a text or a list of tokens, not {_shown(value)}")
    return value or ""


def _shown(value: object) -> str:
    if isinstance(value, str):
        return excerpt(value)
    if value is None or isinstance(value, int | float):
        return json.dumps(value)[:40]
    return f"a value of type {type(value).__name__}"
