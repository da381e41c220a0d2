"""Trial records as a DataFrame, which is what every table and plot takes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from teachsim.core.specs import format_value
from teachsim.loop.record import Record
from teachsim.sweeps.option_columns import in_order, is_number

_COUNT_TYPES: dict[Any, str] = {int: "int64", int | None: "Int64"}


def to_frame(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each record and a column for each field. Counts past 64 bits stay Python integers."""
    return rows_to_frame([record.to_json() for record in records])


def rows_to_frame(rows: Sequence[Mapping[str, Any]], further: Iterable[str] = ()) -> pd.DataFrame:
    """Make a frame from records as JSON, with ``further`` columns.

    A field that an older record lacks is left missing.
    """
    types = {field.name: field.type for field in fields(Record)} | dict.fromkeys(further)
    frame = pd.DataFrame({name: _column([row.get(name) for row in rows], kind) for name, kind in types.items()})
    # Remember all teachers, so that a part of the frame, or a copy that renames them, is drawn in the same colours.
    frame.attrs["teachers"] = {row["teacher"]: row.get("resolved_teacher") for row in rows}
    return frame


def with_options(frame: pd.DataFrame, options: Mapping[str, list[Any]]) -> pd.DataFrame:
    """The frame with a typed column for each option."""
    typed = pd.DataFrame({name: _option_column(values) for name, values in options.items()}, index=frame.index)
    joined = pd.concat([frame, typed], axis=1)
    joined.attrs = frame.attrs
    return joined


def _option_column(values: list[Any]) -> pd.Series:
    types, gaps = {type(value) for value in values if value is not None}, None in values
    if types == {int}:
        return _column(values, int)
    if types == {bool}:
        return pd.Series(values, dtype="boolean" if gaps else bool)
    if types == {str}:
        return _column(values, str)
    if types <= {int, float}:
        is_exact = all(abs(value) <= 2**53 for value in values if isinstance(value, int))
        return pd.Series(values, dtype=object if not is_exact else "Float64" if gaps else float)
    # Numbers beside words, as in batch=4 and batch=all, which only ordered categories can sort.
    values = [value if value is None or is_number(value) else format_value(value) for value in values]
    categories = pd.Index(sorted(set(values) - {None}, key=in_order), dtype=object)
    return pd.Series(values, dtype=pd.CategoricalDtype(categories, ordered=True))


def results_frame(rows: Sequence[Sequence[Any]], columns: Sequence[str], counts: Collection[str] = ()) -> pd.DataFrame:
    """A table of results, whose ``counts`` stay exact."""
    values = {name: [row[place] for row in rows] for place, name in enumerate(columns)}
    return pd.DataFrame({name: _column(cells, int) if name in counts else cells for name, cells in values.items()})


def _column(values: list[Any], declared: Any) -> pd.Series:
    if declared in _COUNT_TYPES:
        # Left to itself, pandas would round counts to floats as soon as one is missing.
        fits = all(value is None or abs(value) < 2**63 for value in values)
        return pd.Series(values, dtype=object if not fits else "Int64" if None in values else _COUNT_TYPES[declared])
    return pd.Series(values, dtype=declared if declared in (bool, float) else object)
