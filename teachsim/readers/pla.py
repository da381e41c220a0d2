"""The functions that Espresso's PLA files stand for."""

import re

import numpy as np

from teachsim.core.errors import Intractable
from teachsim.cube.bits import random_bits, to_string
from teachsim.cube.formula import B, Combined, Dnf, Formula
from teachsim.cube.subcubes import FREE, Subcubes
from teachsim.readers.function_file import FunctionFile
from teachsim.readers.pla_syntax import PlaSyntax
from teachsim.readers.source import Source
from teachsim.tasks.cube import CubeTask
from teachsim.tasks.listed import ListedTask

LISTED_INPUTS_PER_CUBE = 4
"""A domain is listed where its cubes hold no more inputs than this on average, as in a file of samples."""

_INVALID = 255
_INPUT_VALUES = np.full(256, _INVALID, np.uint8)
_INPUT_VALUES[list(b"014-2")] = 0, 1, 1, FREE, FREE


class PlaFile(FunctionFile):
    """The letters of ``.type`` say which sets the cubes give: f the on-set, d the don't-cares, r the off-set."""

    format = "pla"
    suffixes = (".pla",)

    @staticmethod
    def recognises(source: Source) -> bool:
        return re.match(r"\.[A-Za-z]", source.first_line(comment="#")) is not None

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._syntax = syntax = PlaSyntax(source)
        n_inputs, self.n_outputs = syntax.counts[".i"], syntax.counts[".o"]
        self.output_names = tuple(syntax.names.get(".ob", ()))
        self._lines = np.array(syntax.cube_lines, np.int64)
        self._cubes = _INPUT_VALUES[syntax.symbols[:, :n_inputs]]
        self._outputs = syntax.symbols[:, n_inputs:]
        if self._cubes.max(initial=0) == _INVALID:
            row, column = divmod(int(self._cubes.argmax()), n_inputs)
            symbol = chr(syntax.symbols[row, column])
            raise source.error(f"an input is 0, 1 or -, not {symbol!r}", int(self._lines[row]))

    def task(self, output: int) -> CubeTask:
        kind, column = self._syntax.type, self._outputs[:, output]
        if "r" in kind and (threes := column == ord("3")).any():
            message = f"3 in an output of type {kind} can mean off or nothing; write 0 or ~"
            raise self.source.error(message, int(self._lines[threes][0]))
        symbols = b"14", b"0" if "r" in kind else b"", b"-2" if "d" in kind else b""
        on_rows, off_rows, free_rows = (np.flatnonzero(np.isin(column, list(given))) for given in symbols)
        on, off, free = (Subcubes(self._cubes[rows]) for rows in (on_rows, off_rows, free_rows))
        if (clash := on.overlap(off)) is not None:
            one, zero = on_rows[clash[0]], off_rows[clash[1]]
            both = to_string((self._cubes[[one, zero]] == 1).any(axis=0))
            lines = int(self._lines[one]), int(self._lines[zero])
            message = f"output {output} is both 1 (line {lines[0]}) and 0 (line {lines[1]}) on the input {both}"
            raise self.source.error(message, max(lines))
        task = self._build(on, off if "r" in kind else None, free)
        if task is None:
            raise self.source.error(f"every input of output {output} is a don't-care, so there is nothing to learn")
        if (declared := self._syntax.counts.get(".p", len(column))) != len(column):
            task.details["warning"] = f".p says {declared:,} cubes, but the file has {len(column):,}"
        return task

    def _build(self, on: Subcubes, off: Subcubes | None, free: Subcubes) -> CubeTask | None:
        """None where the domain is empty. Without an off-set, every input that is not listed is off."""
        names, n_inputs = self._syntax.names.get(".ilb"), self._cubes.shape[1]
        domain: Formula | None = None
        if off is None:
            likely = random_bits(64, n_inputs, np.random.default_rng(0))
            if len(free.rows):
                domain = Combined(_outside, Dnf.from_subcubes(free))
        else:
            given = Subcubes(np.concatenate([on.rows, off.rows]))
            if given.volume() <= LISTED_INPUTS_PER_CUBE * len(given.rows):
                inputs = given.inputs()
                inputs = inputs[~free.covers(inputs)]
                labels = on.covers(inputs).view(np.uint8)
                return ListedTask(inputs, labels, input_names=names) if len(inputs) else None
            likely = (given.rows[:: len(given.rows) // 64 + 1] == 1).view(np.uint8)
            domain = Combined(_difference, Dnf.from_subcubes(given), Dnf.from_subcubes(free))
        task = CubeTask(Dnf.from_subcubes(on), domain=domain, input_names=names)
        # Finding one input of the domain is usually far cheaper than counting them.
        return task if task.contains(likely).any() or not _has_empty_domain(task) else None


def _has_empty_domain(task: CubeTask) -> bool:
    try:
        return task.structure.domain_size() == 0
    except Intractable:
        return False  # nothing can be proved exact on such a task either


def _outside(excluded: B) -> B:
    return ~excluded


def _difference(included: B, excluded: B) -> B:
    return included & ~excluded
