"""Logic problems in SimpleLogic's JSON form, as one list or one on each line."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.files.json_syntax import object_of_distinct_keys, syntax_problem
from teachsim.files.source import Source
from teachsim.logic.checker import ANSWERS
from teachsim.logic.formats.problem_entries import Draft, Entry, entry_with_trace, shown
from teachsim.logic.problem import Problem

MAX_NESTING = 16
"""The deepest nesting of JSON's brackets. A list of problems needs 5."""

_LABELS = {**ANSWERS, "0": 0, "1": 1, "false": 0, "true": 1}
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|([\[{])|([\]}])')
_BEYOND_HORN = re.compile(
    r"(neg|negative|negated|not|false|extra|more|additional)[ _-]?(facts?|rules?|query)|(query[ _-]?)?negated"
    r"|facts?|rules?|query|queries|assumptions|axioms|constraints",
    re.IGNORECASE,
)
"""Keys that would add to a problem or negate a part of it. Others, such as an id or a depth, only describe it."""
_VISIBLE = re.compile(r"\S")


def json_entries(source: Source) -> Iterator[Entry]:
    for line, value in _json_values(source):
        if not isinstance(value, list):
            yield json_entry(value, f"{source.name}, line {line}")
            continue
        holder = source.name if line == 1 else f"{source.name}, line {line}"
        for number, fields in enumerate(value, 1):
            yield json_entry(fields, f"{holder}, entry {number}")


def _json_values(source: Source) -> Iterator[tuple[int, object]]:
    """Each with the line on which it begins. One loop reads a document and JSON lines alike."""
    # int() refuses thousands of digits with an error that has no place.
    decoder = json.JSONDecoder(object_pairs_hook=object_of_distinct_keys, parse_int=lambda digits: int(digits[:40]))
    text, line, counted, end = source.text, 1, 0, 0
    while first := _VISIBLE.search(text, end):
        line += text.count("\n", counted, first.start())
        counted = first.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            begun = f", in the value that begins on line {line}" if error.lineno != line else ""
            raise source.error(syntax_problem(error) + begun, error.lineno) from None
        except InputError as error:
            raise source.error(str(error), line) from None
        except RecursionError:
            _check_nesting(source)
            raise
        yield line, value
    _check_nesting(source)  # last, since it is the slowest of the checks


def _check_nesting(source: Source) -> None:
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(source.text):
        if match.lastindex and (depth := depth + (1 if match[1] else -1)) > MAX_NESTING:
            line = source.text.count("\n", 0, match.start()) + 1
            raise source.error(f"the JSON is nested past the limit of {MAX_NESTING} levels", line)


def json_entry(fields: object, place: str) -> Entry:
    try:
        if not isinstance(fields, Mapping):
            raise InputError(f"a problem is an object with 'rules', 'facts' and 'query', not {shown(fields)}")
        return entry_with_trace(
            _json_problem(fields), place, _json_label(fields.get("label")), _json_trace(fields.get("trace"))
        )
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _json_problem(fields: Mapping[str, Any]) -> Problem:
    """``preds`` is not read: a predicate that nothing else mentions changes nothing."""
    for key in ("rules", "facts", "query"):
        if key not in fields:
            raise InputError(f"the key {key!r} is missing; a problem has 'rules', 'facts' and 'query'")
    for key, value in fields.items():
        if key not in ("rules", "facts", "query") and _BEYOND_HORN.fullmatch(str(key)) and value:
            raise InputError(f"{shown(key)} would change the problem, and only 'rules', 'facts' and 'query' are read")
    draft = Draft()
    for number, rule in enumerate(_json_list(fields["rules"], "'rules'"), 1):
        if not isinstance(rule, list | tuple) or len(rule) != 2:
            raise InputError(f"rule {number} must have the form [[body, ...], head]")
        draft.add_rule(draft.words(_json_list(rule[0], f"the body of rule {number}")), rule[1])
    facts = draft.words(_json_list(fields["facts"], "'facts'"))
    return Problem(tuple(draft.rules), facts, draft.word(fields["query"]))


def _json_list(value: object, name: str) -> Sequence[object]:
    if not isinstance(value, list | tuple):
        raise InputError(f"{name} must be a list, not {shown(value)}")
    return value


def _json_label(value: object) -> int | None:
    for label in (0, 1):
        if value == label or (isinstance(value, str) and _LABELS.get(value.lower()) == label):
            return label
    if value is not None:
        raise InputError(f"'label' must be 0 or 1, not {shown(value)}")
    return None


def _json_trace(value: object) -> str:
    if isinstance(value, list | tuple) and all(isinstance(token, str) for token in value):
        return " ".join(value)
    if value is not None and not isinstance(value, str):
        raise InputError(f"'trace' must be a text or a list of tokens, not {shown(value)}")
    return value or ""
