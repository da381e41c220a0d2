"""The options of a trial's task, learner and teacher, as values and as the columns of ``teachsim.load``.

They are read from the stored specs. No piece is imported, so a store gives the same columns without its plugins.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeGuard

from teachsim.core.exceptions import InputError
from teachsim.core.specs import Spec, format_value, read_value
from teachsim.loop.record import Record
from teachsim.registry.describing import saved_description
from teachsim.sweeps.superseding import KINDS

Value = bool | int | float | str
PROVENANCE = ("resolved_task", "resolved_learner", "resolved_teacher", "versions", "superseded")
COLUMNS = (*(field.name for field in fields(Record)), *PROVENANCE)
"""The columns that every store has."""


class Option(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.name}"


def as_spec(text: str) -> Spec:
    """Parse a piece's name as a spec if it is one. An object's name, or a name that a user chose, may not be."""
    try:
        return Spec.parse(text)
    except InputError:
        return Spec(text, {})


@lru_cache(maxsize=1 << 17)
def option_values(kind: str, text: str) -> Mapping[str, Value]:
    """The options that have a value in this spec, a built-in's defaults included.

    >>> option_values("task", "comparator:m=12")
    {'m': 12, 'strict': False, 'levels': 'bands'}
    """
    spec = as_spec(text)
    known = saved_description(kind, spec.name)
    # A stored spec lacks the options that were added after its sweep, and their defaults give what it ran.
    texts = {**known["options"], **spec.options} if known else spec.options
    types = known["types"] if known else {}
    return {key: _plain(read_value(value, types.get(key))) for key, value in texts.items() if value is not None}


def _plain(value: Any) -> Any:
    if not isinstance(value, Fraction):
        return value
    if value.denominator == 1:
        return value.numerator
    return float(value) if abs(value) < 10**308 else str(value)


def column_names(options: Collection[Option]) -> dict[Option, str]:
    """An option's own name, or ``kind.name`` if another kind of piece or a field of the record has that name too."""
    uses = Counter([*COLUMNS, *(option.name for option in options)])
    return {option: option.name if uses[option.name] == 1 else str(option) for option in options}


def option_columns(rows: Collection[Mapping[str, Any]]) -> dict[str, list[Value | None]]:
    """The values of each option in these rows of a store. A piece without the option has None."""
    values = {kind: [option_values(kind, row[f"resolved_{kind}"]) for row in rows] for kind in KINDS}
    options = dict.fromkeys(Option(kind, name) for kind in KINDS for name in _names(values[kind]))
    return {
        column: [own.get(option.name) for own in values[option.kind]]
        for option, column in column_names(options).items()
    }


def _names(pieces: Iterable[Mapping[str, Value]]) -> Iterable[str]:
    return dict.fromkeys(name for piece in pieces for name in piece)


def is_number(value: object) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def in_order(value: Value | None) -> tuple[int, Any]:
    """A sort key: numbers by size, then text, and last a missing value."""
    return (0, value) if is_number(value) else (2, "") if value is None else (1, format_value(value))
