"""Getting results out of a store: as a DataFrame, as CSV or as JSON lines."""

import codecs
import csv
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TextIO, cast

from teachsim.files.writing import replacing
from teachsim.sweeps.option_columns import COLUMNS, option_columns
from teachsim.sweeps.option_columns import PROVENANCE as PROVENANCE
from teachsim.sweeps.store import Store

if TYPE_CHECKING:
    import pandas as pd

Rows = Iterable[Mapping[str, Any]]


def load(folder: str | os.PathLike[str], *, superseded: bool = False, transcripts: bool = False) -> "pd.DataFrame":
    """Read the records of a sweep into a pandas DataFrame, which the functions of ``teachsim.analysis`` take.

    Args:
        folder: The folder that the sweep wrote to.
        superseded: Whether to include the trials that a later sweep, with other settings or code, has replaced.
        transcripts: Whether to fill the column ``transcript``, which can be large.

    Returns:
        A row for each trial. There is a column for each field of ``Record``, and one for each option of the tasks,
        learners and teachers, such as ``width``, with defaults filled in. If an option's name is ambiguous, its column
        says whose it is, as in ``task.n`` and ``teacher.n``. The columns ``resolved_task``, ``resolved_learner``,
        ``resolved_teacher``, ``versions`` and ``superseded`` say where each row came from.

    Raises:
        InputError: The folder holds no sweep.

    Examples:
        >>> import teachsim
        >>> grid = dict(tasks="comparator:m=2..3", learners="max-margin", teachers="iid", seeds=3)
        >>> _ = teachsim.sweep("results/small", **grid)
        >>> teachsim.load("results/small").m.tolist()
        [2, 2, 2, 3, 3, 3]
    """
    from teachsim.sweeps.frame import rows_to_frame, with_options

    with Store(folder) as store:
        rows = list(store.rows(superseded, transcripts))
    return with_options(rows_to_frame(rows, PROVENANCE), option_columns(rows))


def save_rows(rows: Rows, path: str | os.PathLike[str], write: Callable[[Rows, TextIO], None]) -> None:
    """Write a file with ``write_csv`` or ``write_json_lines``. After a failure, an older file is untouched."""
    with replacing(path) as file:
        write(rows, cast(TextIO, codecs.getwriter("utf-8")(file, "backslashreplace")))


def write_json_lines(rows: Rows, file: TextIO) -> None:
    """Write each record as one line of JSON."""
    for row in rows:
        file.write(json.dumps(row) + "\n")


def write_csv(rows: Rows, file: TextIO) -> None:
    """Write the records as CSV, with lists and dictionaries as JSON in their cells."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows([_csv_cell(row.get(column)) for column in COLUMNS] for row in rows)


def _csv_cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value  # a spreadsheet would run it as a formula
    return value
