"""The syntax of AIGER files. A literal is twice a variable, plus 1 if it is negated."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from teachsim.core.exceptions import InputError
from teachsim.cube.formats.function_file import MAX_OUTPUTS
from teachsim.cube.formats.netlist import MAX_GATES
from teachsim.cube.functions.bits import MAX_INPUTS
from teachsim.files.source import Source, decode_narrow, excerpt

BINARY_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*aig +[0-9][^\r\n]{0,200}?(\s*\n|\Z)")
_HEADER = re.compile(r"a[ai]g(\s+[0-9]{1,18}){5,9}")
_SYMBOL = re.compile(r"([io])([0-9]{1,18})\s+(.+)")
_COMMENT = re.compile(rb"(?<![^\r\n])[ \t]*c[ \t]*(?![^\r\n])")
_TRAILER = re.compile(rb"c\s*?(\n|\Z)|[io][0-9]+ ")
_PROPERTIES = ("bad states", "invariant constraints", "justice properties", "fairness constraints")
"""What AIGER 1.9 counts in the rest of the header."""

Lines = Iterator[tuple[int, str]]


@dataclass
class Graph:
    """An and-inverter graph, in the numbers of its file."""

    inputs: dict[int, None] = field(default_factory=dict)
    outputs: list[tuple[int, int]] = field(default_factory=list)
    """For each output, its literal and its line."""
    gates: dict[int, tuple[int, int, int]] = field(default_factory=dict)
    """For a variable, the two literals that it reads, and its line."""
    names: dict[str, dict[int, str]] = field(default_factory=lambda: {"i": {}, "o": {}})

    def input_names(self) -> tuple[str, ...]:
        return self._filled_names("i", len(self.inputs))

    def output_names(self) -> tuple[str, ...]:
        return self._filled_names("o", len(self.outputs))

    def _filled_names(self, kind: str, count: int) -> tuple[str, ...]:
        """The names of the inputs or outputs, with defaults for the gaps. It is empty if the file names none."""
        given = self.names[kind]
        return tuple(given.get(index, f"{kind}{index}") for index in range(count)) if given else ()

    def wiring(self) -> object:
        return [output[0] for output in self.outputs], [gate[:2] for gate in self.gates.values()]


def read_graph(source: Source) -> Graph:
    if (start := BINARY_START.match(source.data)) is None:
        return _Ascii(source).graph
    line_end = start[1]
    restored = source.data[start.end() :].replace(line_end, b"\n") if line_end else b""
    if line_end in (b"", b"\n") or restored.replace(b"\n", line_end) != source.data[start.end() :]:
        return _Binary(source, source.data).graph
    # A tool that changed the line ends may have changed every byte 10 among the gates too, or none of them.
    readings, failures = [], []
    for data in (source.data[: start.start(1)] + b"\n" + restored, source.data):
        try:
            readings.append(_Binary(source, data))
        except InputError as error:
            failures.append(error)
    if not readings:
        raise failures[0]
    if readings[0].may_have_lost_bytes or readings[0].graph.wiring() != readings[-1].graph.wiring():
        message = "the line ends of this binary file were converted, and its gates cannot be restored for certain"
        raise source.error(message, 1)
    return readings[0].graph


class _Reader:
    def __init__(self, source: Source, lines: Lines) -> None:
        self._source, self._lines = source, lines
        self.graph = Graph()
        self._line, header = next(lines, (0, ""))
        if not header:
            raise source.error("the file is empty")
        if not _HEADER.fullmatch(header):
            raise self._error(f"expected the header 'aag M I L O A' or 'aig M I L O A', not {excerpt(header)}")
        self._largest, self._inputs, latches, self._outputs, self._gates, *properties = map(int, header.split()[1:])
        if latches:
            raise self._error("the circuit has latches, so it is sequential; only combinational ones are tasks")
        if stated := [name for name, count in zip(_PROPERTIES, properties, strict=False) if count]:
            raise self._error(f"{' and '.join(stated)} are not supported; only inputs, outputs and gates are read")
        for what, count, least, most in (
            ("inputs", self._inputs, 1, MAX_INPUTS),
            ("outputs", self._outputs, 1, MAX_OUTPUTS),
            ("gates", self._gates, 0, MAX_GATES),
        ):
            if not least <= count <= most:
                raise self._error(f"a circuit has {least} to {most:,} {what}, not {count:,}")
        needed = self._inputs + self._gates
        if self._largest < needed or (header.startswith("aig") and self._largest > needed):
            raise self._error(f"the header says {self._largest:,} variables, but {needed:,} inputs and gates")
        if header.startswith("aig") != isinstance(self, _Binary):
            raise self._error("this binary file was saved as text, which damages its gates")

    def _error(self, message: str) -> InputError:
        return self._source.error(message, self._line)

    def _literals(self, count: int, what: str) -> list[int]:
        self._line, text = next(self._lines, (self._line, ""))
        if not text:
            raise self._error(f"the file is cut short: it ends before {what}")
        words = text.split(maxsplit=count)
        if len(words) != count or not all(re.fullmatch("[0-9]{1,18}", word) for word in words):
            raise self._error(f"expected {what}, as {'a number' if count == 1 else '3 numbers'}, not {excerpt(text)}")
        literals = list(map(int, words))
        if max(literals) // 2 > self._largest:
            raise self._error(f"the header allows literals up to {2 * self._largest + 1}, not {max(literals)}")
        return literals

    def _read_outputs(self) -> None:
        for index in range(self._outputs):
            [literal] = self._literals(1, f"output {index + 1} of {self._outputs}")
            self.graph.outputs.append((literal, self._line))

    def _read_names(self) -> None:
        input_lines: dict[int, int] = {}
        for line, text in self._lines:
            self._line = line
            if text == "c":
                break
            if re.match("c[a-zA-Z]\0", text):  # as its command &w writes; some hold constraints or boxes
                raise self._error(f"ABC's extension {text[1]!r} is not read; save the circuit with write_aiger")
            if (match := _SYMBOL.fullmatch(text)) is None:
                raise self._error(f"the header's gates are complete, so expected a name or 'c', not {excerpt(text)}")
            kind, index, name = match[1], int(match[2]), match[3]
            if index >= (self._inputs if kind == "i" else self._outputs):
                raise self._error(f"there is no {kind}{index} to name")
            if self.graph.names[kind].setdefault(index, name) != name:
                raise self._error(f"{kind}{index} has two names")
            if kind == "i":
                input_lines[index] = line
        counts = Counter(self.graph.input_names())
        for index, line in reversed(input_lines.items()):
            if counts[name := self.graph.names["i"][index]] > 1:  # a learned formula could not tell them apart
                raise self._source.error(f"two inputs are named {excerpt(name)}", line)


class _Ascii(_Reader):
    def __init__(self, source: Source) -> None:
        comment = _COMMENT.search(source.data)  # it may hold any bytes
        text = Source(source.name, source.data[: comment.end()]) if comment else source
        super().__init__(source, text.lines())
        for index in range(self._inputs):
            [literal] = self._literals(1, f"input {index + 1} of {self._inputs}")
            self.graph.inputs[self._new_variable(literal)] = None
        self._read_outputs()
        last = self.graph.outputs[-1][0]
        for index in range(self._gates):
            literal, left, last = self._literals(3, f"gate {index + 1} of {self._gates}")
            self.graph.gates[self._new_variable(literal)] = left, last, self._line
        ends_in_digit = text.data.rstrip(b"\0")[-1:].isdigit() and self._line == text.last_line()
        if ends_in_digit and 0 < 5 * last <= self._largest:
            raise self._error(f"the last line has no line end, so its {last} may be cut short; add one if it is whole")
        self._read_names()

    def _new_variable(self, literal: int) -> int:
        if literal % 2 or not literal:
            raise self._error(f"an input or a gate is an even literal from 2 up, not {literal}")
        if literal // 2 in self.graph.inputs or literal // 2 in self.graph.gates:
            raise self._error(f"the literal {literal} is defined twice")
        return literal // 2


class _Binary(_Reader):
    def __init__(self, source: Source, data: bytes) -> None:
        self._data, self._place = data.removeprefix(b"\xef\xbb\xbf"), 0
        super().__init__(source, self._text_lines(1))
        self.graph.inputs = dict.fromkeys(range(1, self._inputs + 1))
        self._read_outputs()
        if self._place > len(self._data):
            raise self._error("the file is cut short: this line has no end")
        start = self._place
        self._line += 1
        for variable in range(self._inputs + 1, self._largest + 1):
            left = 2 * variable - self._difference()
            right = left - self._difference()
            if left == 2 * variable or right < 0:
                raise self._gate_error("is damaged: it does not read two earlier literals")
            self.graph.gates[variable] = left, right, self._line
        end, tens = self._place, self._data.count(b"\n", start, self._place)
        # Some converters leave the bytes 13, 10 alone. Undoing that drops a 13, and the gates run on into the names.
        trailer = _TRAILER.search(self._data, max(start, end - tens)) if data is not source.data else None
        self.may_have_lost_bytes = trailer is not None and trailer.start() < end
        self._lines = self._text_lines(self._line + tens)
        self._read_names()

    def _text_lines(self, number: int) -> Lines:
        while self._place < len(self._data):
            end = self._data.find(b"\n", self._place)
            end = len(self._data) if end < 0 else end
            line, self._place = self._data[self._place : end].strip(), end + 1
            if line:
                yield number, decode_narrow(line)
            number += 1

    def _difference(self) -> int:
        """Seven bits to a byte, the lowest first; the top bit says that more follow."""
        value = 0
        for shift in range(0, 35, 7):
            if self._place >= len(self._data):
                raise self._gate_error("is incomplete: the file is cut short")
            byte = self._data[self._place]
            self._place += 1
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise self._gate_error("is damaged: its number is too long")

    def _gate_error(self, problem: str) -> InputError:
        return self._error(f"binary gate {len(self.graph.gates) + 1:,} of {self._gates:,} {problem}")
