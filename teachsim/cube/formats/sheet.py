"""Finding the table of truth values in a spreadsheet's CSV export."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.cube.formats.cells import BIT_STRING, BLANK, INTEGER, MINUS_ONE, OTHER, bare, code
from teachsim.cube.formats.sheet_header import data_places, is_comment, is_data, split_top
from teachsim.files.source import Source, excerpt
from teachsim.files.tables import DELIMITERS, MAX_COLUMNS, MAX_TOP_ROWS, Row, csv_rows

MAX_ROWS = 1 << 20

_ROW_NUMBERS = re.compile(r"|#|index|id|row|no\.?|minterm|unnamed: 0", re.IGNORECASE)


def find_delimiter(source: Source) -> str | None:
    """Find the delimiter that splits the first rows into the most truth values and the fewest other cells."""

    def first_codes(delimiter: str) -> list[int]:
        rows = list(itertools.islice(csv_rows(source, delimiter), MAX_TOP_ROWS if delimiter in source.text else 0))
        return [code(cell) for place in data_places(rows) for cell in rows[place][1]]

    found = {delimiter: codes for delimiter in DELIMITERS if (codes := first_codes(delimiter))}
    if found:
        return max(found, key=lambda delimiter: len(found[delimiter]) - 3 * found[delimiter].count(OTHER))
    # Damaged files of the other formats have numbers between spaces too, so here nothing else may stand among them.
    codes = first_codes(" ")
    return " " if codes and max(codes) < BIT_STRING else None


class Sheet:
    """The columns that hold data, without row numbers and empty columns. A column's place counts only these."""

    codes: NDArray[np.uint8]

    def __init__(self, source: Source) -> None:
        self._source = source
        if (delimiter := find_delimiter(source)) is None:
            cut = next(itertools.islice(source.lines(), MAX_TOP_ROWS, None), None)
            start = f"the first {MAX_TOP_ROWS} rows end" if cut else "the file ends"
            message = f"{start} without a row of 0 and 1, or TRUE and FALSE, in two or more columns"
            raise source.error(message if source.text else "the file is empty", cut[0] if cut else source.last_line())
        self._delimiter = delimiter
        rows = csv_rows(source, delimiter)
        titles, header_row, values = split_top(source, list(itertools.islice(rows, MAX_TOP_ROWS)))
        self.header_line, header = header_row or (0, [])
        self._read(itertools.chain(values, rows), header)
        header[:1] = [name.removeprefix("# ") for name in header[:1]]  # as numpy.savetxt writes it
        header = (header + [""] * self.codes.shape[1])[: self.codes.shape[1]]
        used = [bool(name) or bool((column != BLANK).any()) for name, column in zip(header, self.codes.T, strict=True)]
        is_only_input = sum(used) == 2 and (self.codes[:, 0] == BIT_STRING).all()
        used[0] &= bool(is_only_input) or not self._numbers_rows(header[0] if self.header_line else None)
        self._columns = np.flatnonzero(used).tolist()
        self.codes = self.codes[:, self._columns]
        self.names = [header[column] for column in self._columns] if self.header_line else []
        self._bit_strings: dict[int, NDArray[np.uint8]] = {}
        # The title may be a damaged first row, or the true header above such a row.
        self.warnings = [
            f"line {line}, {excerpt(' '.join(cells).strip())}, is skipped as a title; if it is none, mend the first row"
            for line, cells in titles[-1:]
            if not self.header_line or sum(map(bool, cells)) >= len(self._columns)
        ]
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

    def check(self, places: list[int]) -> None:
        """Refuse these columns unless they are well named and hold only truth values or bit strings."""
        codes = self.codes[:, places]
        for row, at in np.argwhere(codes == OTHER)[:1].tolist():
            raise self._bad_cell(row, places[at], f"which is not a truth value{self._advice(row, places[at])}")
        for at in np.flatnonzero((codes == MINUS_ONE).any(axis=0) & (codes == 0).any(axis=0))[:1].tolist():
            row = int(np.argmax(codes[:, at] == MINUS_ONE))
            raise self._bad_cell(row, places[at], "and also 0, so -1 may not mean false; write - for a don't-care")
        self._read_bit_strings([places[at] for at in np.flatnonzero((codes == BIT_STRING).any(axis=0))])
        seen: set[str] = set()
        for place in places if self.names else []:
            if not (name := self.names[place]) or name in seen:
                problem = f"repeats the name {excerpt(name)}" if name else "has no name"
                raise self.error(f"column {self._columns[place] + 1} {problem}")
            seen.add(name)
        if len(places) < 2:
            raise self._source.error("a truth table needs a column of inputs and one of outputs", self.lines[0])

    def _advice(self, row: int, place: int) -> str:
        if not (row or self.header_line) and OTHER not in self.codes[1:, place]:
            return "; if this row is the header, give the columns names such as x1, x2 and f"
        if np.count_nonzero(self.codes[:, place] == OTHER) > 1:
            return "; write 0 and 1 there, or if the column is no part of the function, name it 'note'"
        return ", such as 0, 1, TRUE or FALSE, or a don't-care"

    def _bad_cell(self, row: int, place: int, problem: str) -> InputError:
        cell = next(itertools.islice(self._cells([place]), row, None))[0]
        return self._source.error(f"{self.describe(place)} holds {excerpt(cell)}, {problem}", self.lines[row])

    def _cells(self, places: list[int]) -> Iterator[list[str]]:
        """These columns' text, row by row. It is read again, since keeping it would take many times the memory."""
        lines = set(self.lines)
        for line, cells in csv_rows(self._source, self._delimiter):
            if line in lines:
                yield [cells[column] if (column := self._columns[place]) < len(cells) else "" for place in places]

    def _read_bit_strings(self, places: list[int]) -> None:
        columns = zip(*self._cells(places), strict=True) if places else []
        for place, cells in zip(places, columns, strict=True):
            strings = list(map(bare, cells))
            is_string = self.codes[:, place] == BIT_STRING
            if 2 * is_string.sum() < len(strings):
                raise self._bad_cell(int(is_string.argmax()), place, "which is not a truth value like the other cells")
            width = max(map(len, itertools.compress(strings, is_string)))
            for row in np.flatnonzero(~is_string | (np.array(list(map(len, strings))) != width))[:1].tolist():
                advice = "if a spreadsheet dropped leading zeros, format the column as text"
                raise self._bad_cell(row, place, f"among strings of {width:,} bits; {advice}")
            characters = np.frombuffer("".join(strings).encode(), np.uint8).reshape(-1, width)
            self._bit_strings[place] = (characters == ord("1")).view(np.uint8)
        if sum(map(self.width, places)) > MAX_COLUMNS:
            raise self.error(f"the bit strings are past the limit of {MAX_COLUMNS:,} columns")

    def width(self, place: int) -> int:
        """How many bits a checked column holds in each row."""
        return self._bit_strings[place].shape[1] if place in self._bit_strings else 1

    def bits(self, places: list[int]) -> NDArray[np.uint8]:
        """Checked columns as 0, 1, ``FREE`` and ``BLANK``, with a column for each character of a bit string."""
        bits = np.hstack([self._bit_strings.get(place, self.codes[:, place, None]) for place in places])
        bits[bits == MINUS_ONE] = 0
        return bits

    def bit_names(self, places: list[int]) -> list[str]:
        """A name for each column of ``bits``, or none without a header."""
        return [
            f"{self.names[place]}_{bit}" if place in self._bit_strings else self.names[place]
            for place in (places if self.names else [])
            for bit in range(self.width(place))
        ]

    def error(self, message: str) -> InputError:
        """An error about the table as a whole, at its first line."""
        return self._source.error(message, self.header_line or self.lines[0])

    def describe(self, place: int) -> str:
        return f"column {excerpt(self.names[place]) if self.names and self.names[place] else self._columns[place] + 1}"


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def _says_outputs(cells: list[str]) -> bool:
    return any(cell.lower() in ("output", "outputs") for cell in cells)
