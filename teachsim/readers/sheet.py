"""Finding the table of truth values in a spreadsheet's CSV export."""

import csv
import itertools
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from teachsim.cube.bits import MAX_INPUTS
from teachsim.readers.cells import BLANK, INTEGER, OTHER, code
from teachsim.readers.sheet_header import Row, is_comment, is_data, split_top
from teachsim.readers.source import Source, excerpt

MAX_ROWS = 1 << 20
MAX_COLUMNS = 4 * MAX_INPUTS
MAX_TOP_ROWS = 100
"""The first row of values is among this many."""

_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_ROW_NUMBERS = re.compile(r"|#|index|id|row|no\.?|minterm|unnamed: 0", re.IGNORECASE)


def _rows(source: Source, delimiter: str) -> Iterator[Row]:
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


def find_delimiter(source: Source) -> str | None:
    """The one under which the first rows hold the most truth values, and the least else."""

    def first_codes(delimiter: str) -> list[int]:
        rows = itertools.islice(_rows(source, delimiter), MAX_TOP_ROWS if delimiter in source.text else 0)
        return [code(cell) for _, cells in rows if is_data(cells) for cell in cells]

    found = {delimiter: codes for delimiter in _DELIMITERS if (codes := first_codes(delimiter))}
    if found:
        return max(found, key=lambda delimiter: len(found[delimiter]) - 3 * found[delimiter].count(OTHER))
    # Damaged files of the other formats have numbers between spaces too, so here nothing else may stand among them.
    codes = first_codes(" ")
    return " " if codes and OTHER not in codes else None


class Sheet:
    """The columns that hold data, without row numbers and empty columns."""

    codes: NDArray[np.uint8]

    def __init__(self, source: Source) -> None:
        self._source = source
        if (delimiter := find_delimiter(source)) is None:
            cut = next(itertools.islice(source.lines(), MAX_TOP_ROWS, None), None)
            start = f"the first {MAX_TOP_ROWS} rows end" if cut else "the file ends"
            message = f"{start} without a row of 0 and 1, or TRUE and FALSE, in two or more columns"
            raise source.error(message if source.text else "the file is empty", cut[0] if cut else source.last_line())
        self._delimiter = delimiter
        rows = _rows(source, delimiter)
        titles, header_row, values = split_top(source, list(itertools.islice(rows, MAX_TOP_ROWS)))
        self.header_line, header = header_row or (0, [])
        self._read(itertools.chain(values, rows), header)
        header[:1] = [name.removeprefix("# ") for name in header[:1]]  # as numpy.savetxt writes it
        header = (header + [""] * self.codes.shape[1])[: self.codes.shape[1]]
        used = [bool(name) or bool((column != BLANK).any()) for name, column in zip(header, self.codes.T, strict=True)]
        used[0] &= not self._numbers_rows(header[0] if self.header_line else None)
        self._columns = np.flatnonzero(used).tolist()
        self.codes = self.codes[:, self._columns]
        self.names = [header[column] for column in self._columns] if self.header_line else []
        self._check()
        gaps = [place for place, step in enumerate(np.diff(self._columns).tolist(), 1) if step > 1]
        above = titles[-1][1] if titles else []
        marked = [place for place, column in enumerate(self._columns) if _says_outputs(above[column : column + 1])]
        self.first_output = marked[0] if marked and marked[0] else gaps[0] if len(gaps) == 1 else None
        """Where the layout shows it: under a cell 'Outputs' above the header, or after the one empty column."""

    def _read(self, rows: Iterator[Row], header: list[str]) -> None:
        self.lines: list[int] = []
        self._first_cells: list[str] = []
        codes: list[bytes] = []
        width = len(_trimmed(header))
        for line, cells in rows:
            if is_comment(cells) or (cells == header and not is_data(cells)):
                continue
            width = width or len(cells)
            # A final tab is lost with the white space at the end of the file.
            is_short = len(cells) < width and not (self._delimiter == "\t" and line == self._source.last_line())
            if is_short or any(cells[width:]):
                problem = "is cut short" if is_short else "is too long"
                raise self._source.error(f"this row {problem}: it has {len(cells)} cells, and the table {width}", line)
            if len(codes) == MAX_ROWS:
                raise self._source.error(f"the table has more than the limit of {MAX_ROWS:,} rows", line)
            codes.append(bytes(map(code, cells[:width])).ljust(width, bytes([BLANK])))
            self.lines.append(line)
            self._first_cells.append(cells[0])
        if not codes:
            raise self._source.error("the table has no rows", self._source.last_line())
        self.codes = np.frombuffer(b"".join(codes), np.uint8).reshape(-1, width)

    def _numbers_rows(self, name: str | None) -> bool:
        if not all(map(INTEGER.fullmatch, self._first_cells)):
            return False
        numbers = list(map(int, self._first_cells))
        if name is not None and _ROW_NUMBERS.fullmatch(name):
            return len(set(numbers)) == len(numbers) and (not name or max(numbers) > 1)
        return len(numbers) > 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))

    def _check(self) -> None:
        for row, place in np.argwhere(self.codes == OTHER)[:1].tolist():
            cells = next(cells for line, cells in _rows(self._source, self._delimiter) if line == self.lines[row])
            message = f"{self.describe(place)} holds {excerpt(cells[self._columns[place]])}"
            message += ", which is not 0, 1, TRUE, FALSE or a don't-care"
            if not (row or self.header_line):
                message += "; if this row is the header, give the columns names such as x1, x2 and f"
            raise self._source.error(message, self.lines[row])
        seen: set[str] = set()
        for name, column in zip(self.names, self._columns, strict=False):
            if not name or name in seen:
                problem = f"repeats the name {excerpt(name)}" if name else "has no name"
                raise self._source.error(f"column {column + 1} {problem}", self.header_line)
            seen.add(name)
        if len(self._columns) < 2:
            raise self._source.error("a truth table needs a column of inputs and one of outputs", self.lines[0])

    def describe(self, place: int) -> str:
        return f"column {excerpt(self.names[place]) if self.names and self.names[place] else self._columns[place] + 1}"


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def _says_outputs(cells: list[str]) -> bool:
    return any(cell.lower() in ("output", "outputs") for cell in cells)
