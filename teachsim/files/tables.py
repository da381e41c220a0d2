"""What all readers of CSV share: the rows of a file, and the words that spreadsheets have for true and false."""

import csv
import re
from collections.abc import Iterator

from teachsim.files.source import Source

MAX_COLUMNS = 1 << 14
MAX_TOP_ROWS = 100
"""The first row of values must be among this many rows at the top."""
DELIMITERS = ",;\t|"
TRUTH_WORDS = {
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso", "onwaar"], 0),
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], 1),
}
BIT_NUMBER = re.compile(r"(0|[-+]?1)([.,]0*)?(e[-+]?0+)?")
"""0, 1 and -1 as programs print them, in lower case."""
MISSING_WORDS = ("", "?", "na", "n/a", "nan")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def csv_rows(source: Source, delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, each with its line."""
    lines = (match[0] for match in _LINE.finditer(source.text))  # a StringIO would take four times the text's memory
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True
    )
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                raise source.error(f"this row is past the limit of {MAX_COLUMNS:,} columns", reader.line_num)
            if delimiter == " " and cells[:1] == ["#"]:
                cells[:2] = [" ".join(cells[:2])]
            if any(stripped := [cell.strip() for cell in cells]):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise source.error(f"this is not CSV: {error}", reader.line_num) from None
