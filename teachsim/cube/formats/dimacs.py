"""DIMACS CNF, as SAT solvers read it."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.cube.formats.function_file import FunctionFile
from teachsim.cube.functions.bits import MAX_INPUTS
from teachsim.cube.functions.circuit import ORDERED_ABOVE, Circuit, Gate, input_wire
from teachsim.cube.tasks.task import CubeTask
from teachsim.files.source import Source, excerpt

MAX_CLAUSES = 1 << 20
_ORDERING_WORK = 1 << 28
"""The most pairs of literals that share a clause for which inputs are reordered. With more, that takes minutes."""
_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})", re.IGNORECASE)
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")
_PROJECTION = r"c\s+(?:ind|p\s+show)((?:\s++[0-9]++)++)$"
_WEIGHT = r"c\s+(?:p\s+weight|weights)\s+-?[0-9][-+0-9./eE\s]*+$"
_COMMENT = f"(?!{_PROJECTION}|{_WEIGHT})c"
"""Model counters read some comments, which change what is counted."""
_EXTENSIONS = {
    r"p\s+wcnf|h\s+-?[0-9]": "belongs to weighted MaxSAT (WCNF), whose soft clauses need not hold",
    r"p\s+(dnf|knf|inccnf|gcnf|cnf\+|sat[ex]*)\s": "begins another dialect of DIMACS",
    r"x\s*-?[0-9]": "is an XOR clause",
    r"[aedr]\s+[0-9]": "quantifies variables, as in QDIMACS",
    r"k\s+[0-9]|.*[<>]=": "is a cardinality constraint",
    rf"w\s+-?[0-9]|{_WEIGHT}": "gives weights for model counting, which a task would not use",
}


class DimacsFile(FunctionFile):
    """True where every clause holds. Variable v is input v - 1, and is named xv."""

    format = "dimacs"
    suffixes = (".cnf", ".dimacs", ".wcnf", ".qdimacs")
    n_outputs = 1

    @staticmethod
    def recognises(source: Source) -> bool:
        return source.has_early_line(r"p\s+([wg]?cnf|[dk]nf|inccnf)\b", comment="c")

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._projection: set[str] = set()
        self._projection_line = 0
        lines = self._plain_lines()
        number, header = next(lines, (0, ""))
        self._n_inputs, promised = self._sizes(header, number)
        self._clauses: list[Gate] = []
        """For each clause, the gate that is true where the clause is broken."""
        wires: list[int] = []
        open_lines: list[int] = []  # those that end in the middle of a clause
        for number, line in lines:
            if line.startswith("%"):  # SATLIB's files end with this and a 0
                break
            for word in line.split():
                if len(self._clauses) == promised:
                    raise source.error(
                        f"the header says {promised:,} clauses, but {excerpt(word)} follows them", number
                    )
                if literal := self._literal(word, number):
                    wires.append(input_wire(abs(literal) - 1, literal < 0))
                else:
                    self._clauses.append(Gate(tuple(wires)))
                    wires.clear()
            if wires and len(open_lines) <= MAX_CLAUSES:
                open_lines.append(number)
        if len(self._clauses) < promised:
            raise self._missing_clauses(promised, open_lines, number)
        for number, line in lines:
            if line != "0":
                raise source.error(f"{excerpt(line)} comes after the % that ends the clauses", number)
        self._check_projection()

    def _plain_lines(self) -> Iterator[tuple[int, str]]:
        """The header and the clauses. Projections are set aside, and other extensions are refused by name."""
        for number, line in self.source.lines_to_split(comment=_COMMENT):
            if line[0].isalpha() or "=" in line:
                if projection := re.match(_PROJECTION, line):
                    self._projection.update(projection[1].split())
                    self._projection_line = self._projection_line or number
                    continue
                for pattern, meaning in _EXTENSIONS.items():
                    if re.match(pattern, line):
                        raise self.source.error(f"{excerpt(line)} {meaning}; only plain CNF is read", number)
            yield number, line

    def _check_projection(self) -> None:
        if self._projection and not self._projection >= {str(index + 1) for index in range(self._n_inputs)}:
            message = (
                "this comment (c ind or c p show) projects the formula onto some of its variables, which is not "
                f"supported; delete such lines to take the formula over all {self._n_inputs:,}"
            )
            raise self.source.error(message, self._projection_line)

    def _missing_clauses(self, promised: int, open_lines: list[int], last_line: int) -> InputError:
        """Build the error for a file with fewer clauses than its header promises.

        A clause may span lines. So missing 0s are blamed alone only if adding them would give the header's count.
        """
        found = len(self._clauses)
        if found + len(open_lines) == promised and open_lines == [last_line]:
            return self.source.error("the last clause lacks its closing 0; add it if the file is whole", last_line)
        if found + len(open_lines) == promised:
            message = f"the clauses lack their closing 0, on {len(open_lines):,} of the lines from this one on"
            return self.source.error(message, open_lines[0])
        counts = f"{found:,} of the header's {promised:,} clauses end with 0"
        if open_lines:
            return self.source.error(f"{counts}; the clauses lack their 0, or the file is cut short", last_line)
        return self.source.error(f"the file is cut short: {counts}", last_line)

    def _sizes(self, header: str, number: int) -> tuple[int, int]:
        if not header:
            raise self.source.error("the file has no header 'p cnf VARIABLES CLAUSES'", self.source.last_line())
        if (match := _HEADER.fullmatch(header)) is None:
            raise self.source.error(f"expected the header 'p cnf VARIABLES CLAUSES', not {excerpt(header)}", number)
        variables, clauses = int(match[1]), int(match[2])
        if not 1 <= variables <= MAX_INPUTS:
            raise self.source.error(f"a task has 1 to {MAX_INPUTS:,} variables, not {variables:,}", number)
        if clauses > MAX_CLAUSES:
            raise self.source.error(f"{clauses:,} clauses are past the limit of {MAX_CLAUSES:,}", number)
        return variables, clauses

    def _literal(self, word: str, number: int) -> int:
        if not _LITERAL.fullmatch(word):
            raise self.source.error(f"a clause is made of whole numbers, not {excerpt(word)}", number)
        if abs(literal := int(word)) > self._n_inputs:
            raise self.source.error(f"the header says {self._n_inputs} variables, but this uses {abs(literal)}", number)
        return literal

    def task(self, output: int) -> CubeTask:
        order = self._order()
        levels = np.argsort(order).tolist()
        # Neighbours in the order are combined first, so that the diagrams on the way stay narrow.
        clauses = sorted(self._clauses, key=lambda gate: min((levels[w // 2 - 1] for w in gate.wires), default=0))
        first = self._n_inputs + 1
        last = first + len(clauses)
        circuit = Circuit(self._n_inputs, [*clauses, Gate(tuple(range(2 * first + 1, 2 * last, 2)))], 2 * last)
        return CubeTask(circuit, order=order, input_names=[f"x{variable}" for variable in range(1, first)])

    def _order(self) -> list[int]:
        """The file's order, or Cuthill and McKee's if that keeps the variables of each clause closer together."""
        natural = np.arange(self._n_inputs)
        clauses = [gate.wires for gate in self._clauses if gate.wires]
        if self._n_inputs <= ORDERED_ABOVE or not 0 < sum(len(wires) ** 2 for wires in clauses) <= _ORDERING_WORK:
            return list(range(self._n_inputs))
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        inputs = np.array([wire // 2 - 1 for wires in clauses for wire in wires])
        starts = np.cumsum([0, *map(len, clauses)])
        occurs = csr_matrix((np.ones(len(inputs), np.bool_), inputs.copy(), starts), (len(clauses), self._n_inputs))

        def total_span(order: NDArray[Any]) -> int:
            levels = np.argsort(order)[inputs]
            return int((np.maximum.reduceat(levels, starts[:-1]) - np.minimum.reduceat(levels, starts[:-1])).sum())

        banded = reverse_cuthill_mckee((occurs.T @ occurs).tocsr(), symmetric_mode=True)
        return [int(index) for index in min(natural, banded, key=total_span)]
