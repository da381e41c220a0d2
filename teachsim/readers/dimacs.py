"""DIMACS CNF, as SAT solvers read it."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.cube.bits import MAX_INPUTS
from teachsim.readers.function_file import FunctionFile
from teachsim.readers.source import Source, excerpt
from teachsim.tasks.circuit import ORDERED_ABOVE, Circuit, Gate, input_wire
from teachsim.tasks.cube import CubeTask

MAX_CLAUSES = 1 << 20
_ORDERING_WORK = 1 << 28
"""Pairs of literals that share a clause. With more, reordering takes minutes."""
_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})", re.IGNORECASE)
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")


class DimacsFile(FunctionFile):
    """True where every clause holds. Variable v is input v - 1, and is named xv."""

    format = "dimacs"
    suffixes = (".cnf", ".dimacs")
    n_outputs = 1

    @staticmethod
    def recognises(source: Source) -> bool:
        return re.match(r"p\s+w?cnf\b", source.first_line(comment="c"), re.IGNORECASE) is not None

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        lines = source.lines_to_split(comment="c")
        number, header = next(lines, (0, ""))
        self._n_inputs, promised = self._sizes(header, number)
        self._clauses: list[Gate] = []
        """Each as the gate that is true where the clause is broken."""
        wires: list[int] = []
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
        if wires:
            raise source.error("the file is cut short: its last clause does not end with 0", number)
        if (found := len(self._clauses)) < promised:
            raise source.error(f"the file is cut short: it ends after {found:,} of {promised:,} clauses", number)
        for number, line in lines:
            if line != "0":
                raise source.error(f"{excerpt(line)} comes after the % that ends the clauses", number)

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
