"""Truth tables as spreadsheets save them."""

import numpy as np

from teachsim.cube.formats.cells import BLANK, MINUS_ONE
from teachsim.cube.formats.cubes import check_agreement, task_from_cubes
from teachsim.cube.formats.function_file import FunctionFile
from teachsim.cube.formats.sheet import Sheet, find_delimiter
from teachsim.cube.formats.sheet_columns import Columns
from teachsim.cube.functions.bits import MAX_INPUTS
from teachsim.cube.functions.subcubes import FREE, Subcubes
from teachsim.cube.functions.table import TruthTable
from teachsim.cube.tasks.task import CubeTask
from teachsim.files.source import Source


class CsvFile(FunctionFile):
    """A table with a row for each input. Missing rows and blank outputs are don't-cares."""

    format = "csv"
    suffixes = (".csv", ".tsv")

    @staticmethod
    def recognises(source: Source) -> bool:
        return find_delimiter(source) is not None

    def __init__(self, source: Source, inputs: int | None = None) -> None:
        super().__init__(source)
        self._sheet = sheet = Sheet(source)
        columns = Columns(sheet, inputs)
        self._warnings = sheet.warnings + columns.warnings
        self._cubes, self._outputs = sheet.bits(columns.inputs), sheet.bits(columns.outputs + columns.flags)
        self._n_inputs, self.n_outputs = self._cubes.shape[1], sheet.bits(columns.outputs).shape[1]
        if self._n_inputs > MAX_INPUTS:
            raise source.error(f"{self._n_inputs:,} input bits are past the limit of {MAX_INPUTS:,}", sheet.lines[0])
        codes = sheet.codes[:, columns.inputs]
        for row, at in np.argwhere(codes == BLANK)[:1].tolist():
            place = columns.inputs[at]
            fix = "write - for either value" + (f", or if it is an output, {columns.fix(place)}" if at else "")
            raise source.error(f"the input in {sheet.describe(place)} is missing; {fix}", sheet.lines[row])
        if MINUS_ONE in codes and 0 in codes:
            self._warnings.append("some inputs hold -1 and others 0, and both are read as 0; write - for either value")
        self._input_names = sheet.bit_names(columns.inputs)
        self.output_names = tuple(sheet.bit_names(columns.outputs + columns.flags))

    def task(self, output: int) -> CubeTask:
        column, names = self._outputs[:, output], self._input_names
        on_rows, off_rows = np.flatnonzero(column == 1), np.flatnonzero(column == 0)
        on, off = Subcubes(self._cubes[on_rows]), Subcubes(self._cubes[off_rows])
        lines = np.array(self._sheet.lines)
        check_agreement(self.source, output, on, lines[on_rows], off, lines[off_rows])
        task = self._complete(on, off, names) or task_from_cubes(on, off, Subcubes(self._cubes[:0]), names)
        if task is None:
            raise self.nothing_to_learn(output)
        if self._warnings:
            task.details["warning"] = "; also, ".join(self._warnings)
        return task

    def _complete(self, on: Subcubes, off: Subcubes, names: list[str]) -> CubeTask | None:
        """A table with a row for every input has no domain to keep."""
        if len(on.rows) + len(off.rows) < 1 << self._n_inputs or (self._cubes == FREE).any():
            return None
        values = np.full(1 << self._n_inputs, FREE, np.uint8)
        for label, given in enumerate((off, on)):
            values[given.rows @ (1 << np.arange(self._n_inputs)[::-1])] = label
        return None if (values == FREE).any() else CubeTask(TruthTable(values.view(np.int8)), input_names=names)
