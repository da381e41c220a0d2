"""A piece of a sweep that is written as a table, such as ``{name = "mlp", width = [8, 32, 128]}``.

Every list expands. A value that is itself a list stands inside one, as in ``weights = [[1, 2, 3]]``.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Rational, Real
from pathlib import Path
from typing import Any

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.core.specs import MAX_DIGITS, MAX_EXPANSION, Spec, check_expansion, expand, spell_option, value_type
from teachsim.registry.building import options_of, task_spec
from teachsim.registry.catalog import TASKS, Catalog

Table = Mapping[str, Any]
"""The JSON values of a table, whose ``name`` is a spec or a list of them."""
_KEY = re.compile(r"[A-Za-z_][\w-]*")


def read_table(given: Mapping[Any, Any], kind: str, read_name: Callable[[object], str]) -> Table:
    """Check what can be checked before the plugins are loaded, and give the table as JSON values."""
    if "name" not in given:
        raise InputError(f"in {kind}s, the table {given!r:.60} needs the key name")
    table: dict[str, Any] = {}
    for key, value in given.items():
        if not isinstance(key, str) or not _KEY.fullmatch(key):
            raise InputError(f"in a table of {kind}s, {key!r:.60} cannot name an option")
        if key.replace("-", "_") in table:
            raise InputError(f"in a table of {kind}s, {key[:60]} is given twice")
        try:
            table[key.replace("-", "_")] = _one_or_list(value, read_name if key == "name" else _choice)
        except InputError as error:
            raise InputError(f"in a table of {kind}s, the key {key[:60]}: {error}") from None
    return table


def _one_or_list(value: Any, read: Callable[[Any], Any]) -> Any:
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        return read(value)
    items = list(itertools.islice(value, MAX_EXPANSION + 1))
    if not 0 < len(items) <= MAX_EXPANSION:
        raise InputError(f"a list has from 1 to {MAX_EXPANSION:,} items")
    return [read(item) for item in items]


def _choice(value: object) -> Any:
    """Check one value of a table. None, which only Python can give, leaves the option at its default."""
    return None if value is None else _one_or_list(value, _plain_value)


def _plain_value(value: object) -> bool | int | float | str:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        if abs(int(value)) >= 10**MAX_DIGITS:
            raise InputError(f"a number is past the limit of {MAX_DIGITS:,} digits")
        return int(value)
    if isinstance(value, Rational):
        return str(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(str(value))  # a float32's 0.1 stays 0.1
    if isinstance(value, str | Path):
        return as_text("a value", value)
    raise InputError(f"a value is a finite number, true, false, text in quotes or a list of those, not {value!r:.60}")


def as_text(key: str, value: object) -> str:
    if not isinstance(value, str | Path):
        raise InputError(f"{key} must be text in quotes, not {value!r:.60}")
    if re.search("[\0\b\f]", text := str(value)):
        raise InputError(f"{key} has a control character, in {text!r:.60}; write a path with /, or in 'single quotes'")
    return text


def check_count(pieces: Iterable[str | Table], kind: str) -> None:
    """Refuse tables that stand for too many specs, before any is written out."""
    total = 0
    for piece in pieces:
        count = 1
        for value in () if isinstance(piece, str) else piece.values():
            count = min(count * len(_choices(value)), MAX_EXPANSION + 1)
        if (total := total + count) > MAX_EXPANSION:
            raise InputError(f"the {kind}s stand for too many specs: the limit is {MAX_EXPANSION:,}")


def expand_pieces(pieces: Sequence[str | Table], catalog: Catalog) -> list[str]:
    """The specs that these specs and tables stand for, in order. In a table, the last list varies fastest."""

    def with_ranges() -> Iterator[str]:
        for piece in pieces:
            yield from [piece] if isinstance(piece, str) else _specs(piece, catalog)

    checked, kept = itertools.tee(with_ranges())  # so that writing stops at the limit
    check_expansion(checked)
    return [spec for text in kept for spec in expand(text)]


def _specs(table: Table, catalog: Catalog) -> Iterator[str]:
    options = {key: _choices(value) for key, value in table.items() if key != "name"}
    for name in _choices(table["name"]):
        if not options:
            yield name
            continue
        spec = task_spec(name) if catalog is TASKS else Spec.parse(name)
        accepted = options_of(catalog.kind, catalog.find(spec.name).load())
        try:
            spelled = [
                _spelled(key, choices, value_type(accepted[key]) if key in accepted else None)
                for key, choices in options.items()
            ]
            yield from (spec.spelled_with(filter(None, chosen)) for chosen in itertools.product(*spelled))
        except InputError as error:
            raise InputError(f"in the table of {catalog.kind} {name[:60]!r}, {error}") from None


def _spelled(key: str, choices: list[Any], type_name: str | None) -> list[str | None]:
    """``key=value`` for each choice, or None for the default."""
    if type_name == "list" and len(choices) > 1 and not any(map(_is_clearly_a_list, choices)):
        raise InputError(
            f"{key} takes a list, and every list of a table expands. Write {key} = [[a, b]] for one piece "
            f"with both items, or {key} = [[a], [b]] for a piece with each"
        )
    return [None if choice is None else spell_option(key, choice, type_name) for choice in choices]


def _is_clearly_a_list(choice: object) -> bool:
    return isinstance(choice, list) or (isinstance(choice, str) and "/" in choice)


def _choices(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
