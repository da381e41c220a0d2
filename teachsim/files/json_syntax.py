"""The checks of syntax, and their messages, that all readers of JSON share."""

import json
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.files.source import excerpt

_SLIPS = {
    ("//", "/*", "#"): "JSON has no comments",
    ("'", "\u2018", "\u2019", "\u201c", "\u201d"): "JSON needs straight double quotes",
    ("True", "False", "None", "array(", "tensor(", "np."): "this is how Python prints; save it with json.dump",
    ("\u00a0",): "that is a no-break space",
    ("\u2212", "\u2013"): "write a minus sign as -",
    ("...",): "the list was shortened when it was printed",
}


def object_of_distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object and refuse a repeated key. By default the decoder would silently keep the last value."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"an object has the key {excerpt(key)} twice")
        found[key] = value
    return found


def syntax_problem(error: json.JSONDecodeError) -> str:
    reason = error.msg.removesuffix(" at").removesuffix(" starting")
    cause = _cause(error.doc, error.pos)
    return f"this is not valid JSON: {reason} at column {error.colno}" + (f" ({cause})" if cause else "")


def _cause(text: str, place: int) -> str | None:
    if place >= len(text):
        return "it may be cut short"
    if text[place] in "]}" and text[:place].rstrip().endswith(","):
        return "remove the comma before the bracket"
    return next((cause for signs, cause in _SLIPS.items() if text.startswith(signs, place)), None)
