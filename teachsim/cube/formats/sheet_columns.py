"""Telling a table's inputs from its outputs, and both from the notes beside them."""

import bisect
import itertools
import re

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.cube.formats.cells import BIT_STRING, BLANK, OTHER, VALUES
from teachsim.cube.formats.sheet import Sheet
from teachsim.cube.formats.sheet_header import ANY_OUTPUT, LABEL, NUMBERED_OUTPUTS, ONLY_OUTPUT, OUT
from teachsim.cube.functions.subcubes import FREE, Subcubes

_NOTE = re.compile(r"(.*[_ ])?(id|index|name|note|comment|remark|description)s?")
_SCORE = re.compile(r"(.*[_ ])?(weight|score|prob|proba|probability)")
_FLAG = re.compile(r"split|fold|is[_ ]?(train|training|test)|holdout|(note|comment)s?")
_PREDICTION = re.compile(r"(.*[_ ])?pred(icted|ictions?)?([_ ].*)?|y[_ ]?(hat|pred)")


class Columns:
    """The places of a sheet's ``inputs`` and ``outputs``. Every guess that could be wrong adds to ``warnings``.

    ``flags`` are the columns of flags and predictions. They are no outputs, but ``output=`` can name one.
    """

    def __init__(self, sheet: Sheet, n_inputs: int | None) -> None:
        self._sheet = sheet
        self._names = [name.lower() for name in sheet.names] or [""] * sheet.codes.shape[1]
        self.warnings: list[str] = []
        self.flags: list[int] = []
        output_is_known = n_inputs is not None or any(map(ANY_OUTPUT.fullmatch, self._names))
        notes = [place for place in range(len(self._names)) if self._is_note(place, output_is_known)]
        self._places = sorted(set(range(len(self._names))) - set(notes))
        sheet.check(self._places)
        if notes:
            self.warnings.append(f"set aside as notes, and not read: {self._listed(notes)}")
        if n_inputs is not None:
            if not 1 <= n_inputs < (width := len(self._places)):
                raise sheet.error(f"the table has {width} columns, so inputs is from 1 to {width - 1}, not {n_inputs}")
            self.inputs, self.outputs = self._places[:n_inputs], self._places[n_inputs:]
            return
        has_label = any(self._is_label(name) or OUT.fullmatch(name) for name in self._names)
        flags = [place for place in self._places if has_label and self._is_flag(place)]
        if len(rest := [place for place in self._places if place not in flags]) < 2:
            flags, rest = [], self._places
        self.outputs = self._marked(rest) or self._named(rest) or self._from_label(rest) or self._inferred(rest)
        self.inputs = sorted(set(rest) - set(self.outputs))
        self._warn_of_misleading_names()
        if flags:
            self.warnings.append(
                f"set aside as flags or predictions, and not read as inputs: {self._listed(flags)}; to learn one, "
                f"name it, as in file:path=...,output={sheet.names[flags[0]]}"
            )
            self.flags = flags

    def _is_label(self, name: str) -> bool:
        """Whether a column's name marks the label.

        The y of x,y,z and the f of e,f,g do not, unless another column, such as y_pred, refers to them.
        """
        if name in ("f", "y") and not any(other.startswith(f"{name}_") for other in self._names):
            return chr(ord(name) - 1) not in self._names
        return ONLY_OUTPUT.fullmatch(name) is not None

    def _is_flag(self, place: int) -> bool:
        name = self._names[place]
        return bool(_FLAG.fullmatch(name) or _PREDICTION.fullmatch(name)) and not ANY_OUTPUT.fullmatch(name)

    def _is_note(self, place: int, output_is_known: bool) -> bool:
        """Whether a column holds notes, and can be set aside.

        Text under an unfamiliar name could also be the labels, or damage. So such a column is set aside only if the
        output is known to be elsewhere, or the column is an unnamed index.
        """
        name, codes = self._names[place], self._sheet.codes[:, place]
        if ANY_OUTPUT.fullmatch(name):
            return False
        is_score = _SCORE.fullmatch(name) or _PREDICTION.fullmatch(name)
        if _NOTE.fullmatch(name) or _FLAG.fullmatch(name) or (is_score and output_is_known):
            return bool((codes >= BIT_STRING).any() or (codes == BLANK).all())
        is_index = place == 0 and bool(self._sheet.names) and not name
        is_text = len(codes) > 1 and OTHER in codes and not np.isin(codes, (*VALUES, BIT_STRING)).any()
        return is_text and (output_is_known or is_index)

    def _marked(self, places: list[int]) -> list[int]:
        """The outputs as the layout shows them, unless it only sets a label apart from the inputs that follow."""
        first = bisect.bisect_left(places, self._sheet.first_output or 0)
        return [] if first == 0 or (first == 1 and LABEL.fullmatch(self._names[places[0]])) else places[first:]

    def _named(self, places: list[int]) -> list[int]:
        """The columns at either end that are named like outputs. A label outranks f and y, which may be inputs."""
        names = [self._names[place] for place in places]
        if LABEL.fullmatch(names[0]) and not (LABEL.fullmatch(names[-1]) or OUT.fullmatch(names[-1])):
            return self._in_doubt(places[:1], places) if ANY_OUTPUT.fullmatch(names[-1]) else places[:1]
        for pattern in NUMBERED_OUTPUTS:
            matches = [pattern.fullmatch(name) is not None for name in names]
            if any(matches) and matches == sorted(matches) and not matches[0]:
                return places[matches.index(True) :]
        if ONLY_OUTPUT.fullmatch(names[-1]):
            return places[-1:]
        if OUT.fullmatch(names[0]) or ONLY_OUTPUT.fullmatch(names[0]):
            count = len(list(itertools.takewhile(OUT.fullmatch, names[:-1])))
            return self._in_doubt(places[: count or 1], places)
        return []

    def _from_label(self, places: list[int]) -> list[int]:
        """A label in the middle and all that follows it, if the columns before it decide its value."""
        first = next((at for at, place in enumerate(places) if LABEL.fullmatch(self._names[place])), 0)
        if first == 0:
            return []
        before, with_label = (np.unique(self._sheet.bits(places[:end]), axis=0) for end in (first, first + 1))
        return self._in_doubt(places[first:], places) if len(before) == len(with_label) else []

    def _in_doubt(self, outputs: list[int], places: list[int]) -> list[int]:
        self.warnings.append(
            f"going by the names, the outputs are taken to be {self._listed(outputs)}; if the last column is the only "
            f"one, {self.fix(places[-1])}"
        )
        return outputs

    def _inferred(self, places: list[int]) -> list[int]:
        """Guess the output columns from the values alone.

        The last column is the only output, unless fewer columns already tell all rows apart and list most of their
        possible inputs.
        """
        rows = np.unique(self._sheet.bits(places), axis=0)
        ends = itertools.accumulate(map(self._sheet.width, places[:-2]))
        widths = [end for end in ends if end <= len(rows).bit_length()]
        at = bisect.bisect(widths, False, key=lambda width: len(np.unique(rows[:, :width], axis=0)) == len(rows))
        if at == len(widths) or (count := widths[at]) == 1:
            return places[-1:]
        covered = Subcubes(np.minimum(rows[:, :count], FREE)).volume()
        if 2 * covered <= 1 << count:
            return places[-1:]
        first = places[at + 1]
        if covered != 1 << count:
            raise self._unclear(first, places[-1])
        self.warnings.append(
            f"the outputs are taken to begin at {self._sheet.describe(first)}, since the columns before it "
            f"list every input; to confirm or change that, {self.fix(first)}"
        )
        return places[at + 1 :]

    def _unclear(self, first: int, last: int) -> InputError:
        problem = f"the outputs may begin at {self._sheet.describe(first)}, or be the last column alone"
        return self._sheet.error(f"{problem}; {self.fix(first)} or inputs={self._places.index(last)}")

    def _warn_of_misleading_names(self) -> None:
        for place in self.inputs:
            if self._is_label(self._names[place]) or self._is_flag(place):
                self.warnings.append(
                    f"{self._sheet.describe(place)} is read as an input, whatever its name suggests; to confirm or "
                    f"change that, put the inputs first and {self.fix(self._places[len(self.inputs)])}"
                )
                return
        if _FLAG.fullmatch(self._names[first := self.outputs[0]]):
            self.warnings.append(
                f"{self._sheet.describe(first)} is read as the output, since no column is named like one; to confirm "
                f"or change that, {self.fix(first)}"
            )

    def fix(self, first_output: int) -> str:
        """The advice that makes the outputs begin at this place."""
        count = bisect.bisect_left(self._places, first_output)
        return f"give the number of input columns, as in file:path=...,inputs={count}"

    def _listed(self, places: list[int]) -> str:
        more = f" and {len(places) - 5:,} more" if len(places) > 5 else ""
        return ", ".join(map(self._sheet.describe, places[:5])) + more
