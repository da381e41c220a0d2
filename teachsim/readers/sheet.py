"""Finding the table of truth values in a spreadsheet's CSV export."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from teachsim.cube.bits import MAX_INPUTS
from teachsim.cube.subcubes import FREE
from teachsim.readers.source import Source, excerpt

MAX_ROWS = 1 << 20
MAX_COLUMNS = 4 * MAX_INPUTS
BLANK, OTHER = FREE + 1, FREE + 2

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 100
_WORDS = {
    **dict.fromkeys(["false", "f", "no", "falsch", "faux", "falso", "onwaar"], 0),
    **dict.fromkeys(["true", "t", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], 1),
    **dict.fromkeys(["-", "\u2013", "\u2014", "x", "*", "dc"], FREE),
    **dict.fromkeys(["", "?", "na", "n/a", "nan"], BLANK),
}
_LETTERS = ("T", "F", "t", "f")
_ROW_NUMBERS = re.compile(r"|#|index|id|row|no\.?|minterm|unnamed: 0", re.IGNORECASE)
_INTEGER = re.compile("[0-9]{1,18}")

Row = tuple[int, list[str]]


@lru_cache(maxsize=1024)
def _code(cell: str) -> int:
    """0, 1, ``FREE``, ``BLANK`` or ``OTHER``. A leading ' is how spreadsheets mark text."""
    word = cell.removeprefix("'").lower()
    return int(word[0]) if re.fullmatch(r"[01]([.,]0*)?(e[-+]?0+)?", word) else _WORDS.get(word, OTHER)


def _rows(source: Source, delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, each with its line."""
    reader = csv.reader(io.StringIO(source.text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                raise source.error(f"this row is past the limit of {MAX_COLUMNS:,} columns", reader.line_num)
            if any(stripped := [cell.strip() for cell in cells]):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise source.error(f"this is not CSV: {error}", reader.line_num) from None


def _count_values(cells: list[str]) -> int:
    """Not counting T and F, which may be names."""
    return sum(_code(cell) < FREE and cell not in _LETTERS for cell in cells)


def _is_data(cells: list[str]) -> bool:
    codes = list(map(_code, cells))
    if len(cells) > 2 and cells == list(map(str, range(len(cells)))):
        return False  # the names that pandas gives
    rest = codes[1:] if _INTEGER.fullmatch(cells[0]) else codes
    return len(cells) > 1 and min(codes) < FREE and (OTHER not in rest or _count_values(cells) > 1)


def find_delimiter(source: Source) -> str | None:
    """The one under which the first rows hold the most truth values, and the least else."""

    def score(delimiter: str) -> tuple[int, int]:
        rows = [cells for _, cells in itertools.islice(_rows(source, delimiter), _TITLE_ROWS) if _is_data(cells)]
        codes = [_code(cell) for cells in rows for cell in cells]
        return bool(rows), len(codes) - 3 * codes.count(OTHER)

    scores = {delimiter: score(delimiter) for delimiter in _DELIMITERS if delimiter in source.text}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best][0] else None


class Sheet:
    """The columns that hold data, without row numbers and empty columns."""

    codes: NDArray[np.uint8]

    def __init__(self, source: Source) -> None:
        self._source = source
        if (delimiter := find_delimiter(source)) is None:
            message = "the file ends without a row of 0 and 1, or TRUE and FALSE, in two or more columns"
            raise source.error(message if source.text else "the file is empty", source.last_line())
        self._delimiter = delimiter
        titles, rows = self._split_titles(_rows(source, delimiter))
        self.header_line, header = titles.pop() if titles and sum(map(bool, titles[-1][1])) > 1 else (0, [])
        self._read(rows, header)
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

    def _split_titles(self, rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
        start = list(itertools.islice(rows, _TITLE_ROWS))
        first = next(place for place, (_, cells) in enumerate(start) if _is_data(cells))
        uses_letters = any(cell in _LETTERS for _, cells in start[first + 1 :] for cell in cells)
        cells = start[first][1]
        if not uses_letters and first + 1 < len(start) and all(re.fullmatch("[a-zA-Z]?", cell) for cell in cells):
            first += 1  # a header such as x,f
        elif first:
            # A damaged first row must not pass for the header.
            cells = start[first - 1][1]
            used = {cell for _, row in start[first:] for cell in row if cell in _LETTERS}
            letters = sum(cell in used for cell in cells)
            if (_count_values(cells) or letters > 1) and cells != list(map(str, range(len(cells)))):
                first -= 1
        return start[:first], itertools.chain(start[first:], rows)

    def _read(self, rows: Iterator[Row], header: list[str]) -> None:
        self.lines: list[int] = []
        self._first_cells: list[str] = []
        codes: list[bytes] = []
        width = len(_trimmed(header))
        for line, cells in rows:
            # A spreadsheet's error, such as #REF!, is no comment.
            if cells[0].startswith("# ") or (cells == header and not _is_data(cells)):
                continue
            width = width or len(cells)
            # A final tab is lost with the white space at the end of the file.
            is_short = len(cells) < width and not (self._delimiter == "\t" and line == self._source.last_line())
            if is_short or any(cells[width:]):
                problem = "is cut short" if is_short else "is too long"
                raise self._source.error(f"this row {problem}: it has {len(cells)} cells, and the table {width}", line)
            if len(codes) == MAX_ROWS:
                raise self._source.error(f"the table has more than the limit of {MAX_ROWS:,} rows", line)
            codes.append(bytes(map(_code, cells[:width])).ljust(width, bytes([BLANK])))
            self.lines.append(line)
            self._first_cells.append(cells[0])
        if not codes:
            raise self._source.error("the table has no rows", self._source.last_line())
        self.codes = np.frombuffer(b"".join(codes), np.uint8).reshape(-1, width)

    def _numbers_rows(self, name: str | None) -> bool:
        if not all(map(_INTEGER.fullmatch, self._first_cells)):
            return False
        numbers = list(map(int, self._first_cells))
        if name is not None and _ROW_NUMBERS.fullmatch(name):
            return len(set(numbers)) == len(numbers) and (not name or max(numbers) > 1)
        return len(numbers) > 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))

    def _check(self) -> None:
        for row, place in np.argwhere(self.codes == OTHER)[:1].tolist():
            cells = next(cells for line, cells in _rows(self._source, self._delimiter) if line == self.lines[row])
            message = f"{self.describe(place)} holds {excerpt(cells[self._columns[place]])}"
            raise self._source.error(f"{message}, which is not 0, 1, TRUE, FALSE or a don't-care", self.lines[row])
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
