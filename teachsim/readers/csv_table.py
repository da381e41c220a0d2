"""Truth tables as spreadsheets save them."""

import bisect
import re

import numpy as np

from teachsim.core.errors import InputError
from teachsim.cube.bits import MAX_INPUTS
from teachsim.cube.subcubes import FREE, Subcubes
from teachsim.cube.table import TruthTable
from teachsim.readers.cells import BLANK
from teachsim.readers.cubes import check_agreement, task_from_cubes
from teachsim.readers.function_file import FunctionFile
from teachsim.readers.sheet import Sheet, find_delimiter
from teachsim.readers.sheet_header import NUMBERED_OUTPUTS, ONLY_OUTPUT
from teachsim.readers.source import Source
from teachsim.tasks.cube import CubeTask


class CsvFile(FunctionFile):
    """A row for each input, with the outputs on the right. Missing rows and blank outputs are don't-cares."""

    format = "csv"
    suffixes = (".csv", ".tsv")

    @staticmethod
    def recognises(source: Source) -> bool:
        return find_delimiter(source) is not None

    def __init__(self, source: Source, inputs: int | None = None) -> None:
        super().__init__(source)
        self._sheet = sheet = Sheet(source)
        self._warning: str | None = None
        width = sheet.codes.shape[1]
        if inputs is not None and not 1 <= inputs < width:
            raise source.error(f"the table has {width} columns, so inputs is from 1 to {width - 1}, not {inputs}")
        self._n_inputs = inputs or sheet.first_output or self._named_split() or self._inferred_split()
        if self._n_inputs > MAX_INPUTS:
            raise source.error(f"{self._n_inputs:,} inputs are past the limit of {MAX_INPUTS:,}", sheet.lines[0])
        self._cubes = sheet.codes[:, : self._n_inputs]
        for row, place in np.argwhere(self._cubes == BLANK)[:1].tolist():
            fix = f"write - for either value, or if it is an output, {_fix(place)}" if place else "write - for either"
            raise source.error(f"the input in {sheet.describe(place)} is missing; {fix}", sheet.lines[row])
        self.n_outputs = width - self._n_inputs
        self.output_names = tuple(sheet.names[self._n_inputs :])

    def _named_split(self) -> int | None:
        names = self._sheet.names
        for pattern in NUMBERED_OUTPUTS:
            matches = [re.fullmatch(pattern, name, re.IGNORECASE) is not None for name in names]
            if any(matches) and matches == sorted(matches) and not matches[0]:
                return matches.index(True)
        if names and ONLY_OUTPUT.fullmatch(names[-1]):
            return len(names) - 1
        if names and (ONLY_OUTPUT.fullmatch(names[0]) or re.fullmatch(NUMBERED_OUTPUTS[0], names[0], re.IGNORECASE)):
            problem = f"{self._sheet.describe(0)} is named like an output, but outputs stand on the right"
            raise self.source.error(f"{problem}; move it, or {_fix(len(names) - 1)}", self._sheet.header_line)
        return None

    def _inferred_split(self) -> int:
        """The last column is the output, unless fewer columns already tell all rows apart, and are nearly full."""
        rows = np.unique(self._sheet.codes, axis=0)
        last: int = rows.shape[1] - 1
        widths = range(1, min(last, len(rows).bit_length() + 1))
        place = bisect.bisect(widths, False, key=lambda width: len(np.unique(rows[:, :width], axis=0)) == len(rows))
        if place in (0, len(widths)):
            return last
        count = widths[place]
        covered = Subcubes(np.minimum(rows[:, :count], FREE)).volume()
        if 2 * covered <= 1 << count:
            return last
        first = self._sheet.describe(count)
        if covered != 1 << count:
            raise self._unclear(f"the outputs may begin at {first}, or be the last column alone", count, last)
        self._warning = (
            f"the outputs are taken to begin at {first}, since the {count} columns before it list every input; "
            f"to confirm or change that, {_fix(count)}"
        )
        return count

    def _unclear(self, problem: str, fewest: int, most: int) -> InputError:
        line = self._sheet.header_line or self._sheet.lines[0]
        return self.source.error(f"{problem}; {_fix(fewest)} or inputs={most}", line)

    def task(self, output: int) -> CubeTask:
        column, names = self._sheet.codes[:, self._n_inputs + output], self._sheet.names[: self._n_inputs]
        on_rows, off_rows = np.flatnonzero(column == 1), np.flatnonzero(column == 0)
        on, off = Subcubes(self._cubes[on_rows]), Subcubes(self._cubes[off_rows])
        lines = np.array(self._sheet.lines)
        check_agreement(self.source, output, on, lines[on_rows], off, lines[off_rows])
        task = self._complete(on, off, names) or task_from_cubes(on, off, Subcubes(self._cubes[:0]), names)
        if task is None:
            raise self.source.error(f"every input of output {output} is a don't-care, so there is nothing to learn")
        if self._warning:
            task.details["warning"] = self._warning
        return task

    def _complete(self, on: Subcubes, off: Subcubes, names: list[str]) -> CubeTask | None:
        """A table with a row for every input has no domain to keep."""
        if len(on.rows) + len(off.rows) < 1 << self._n_inputs or (self._cubes == FREE).any():
            return None
        values = np.full(1 << self._n_inputs, FREE, np.uint8)
        for label, given in enumerate((off, on)):
            values[given.rows @ (1 << np.arange(self._n_inputs)[::-1])] = label
        return None if (values == FREE).any() else CubeTask(TruthTable(values.view(np.int8)), input_names=names)


def _fix(count: int) -> str:
    return f"give the number of input columns, as in file:path=...,inputs={count}"
