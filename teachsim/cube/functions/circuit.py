"""Circuits: the form that typed formulas, DIMACS files and netlists are kept in."""

import operator
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from teachsim.cube.functions.formula import B, Formula, all_of

FALSE, TRUE = 0, 1
ORDERED_ABOVE = 16
"""Up to this many inputs, a diagram is small in any order, so the user's own is kept."""


class Gate(NamedTuple):
    """The AND of any number of wires, or the XOR of them."""

    wires: tuple[int, ...]
    is_xor: bool = False


def input_wire(index: int, value: int = 1) -> int:
    """The wire that is true where the input has this value."""
    return 2 * index + 3 - value


class Circuit(Formula):
    """A circuit of AND and XOR gates. As in AIGER, a wire is twice a node's number, plus 1 if it is negated.

    Node 0 is false, the inputs follow, and then the gates, each of which reads only earlier nodes. Nothing here
    recurses, so a circuit may be of any depth.
    """

    n_inputs: int

    def __init__(self, n_inputs: int, gates: Iterable[Gate], output: int) -> None:
        self.n_inputs = n_inputs
        self.gates = tuple(gates)
        self.output = output

    def gate_at(self, wire: int) -> Gate | None:
        index = wire // 2 - self.n_inputs - 1
        return self.gates[index] if index >= 0 else None

    @cached_property
    def _steps(self) -> list[tuple[int, Gate, list[int]]]:
        """The gates that the output needs, each with the nodes that nothing after it reads."""
        steps, read_later = [], set[int]()
        for node in sorted(self._cone(), reverse=True):
            if gate := self.gate_at(2 * node):
                last_read = {wire // 2 for wire in gate.wires} - read_later
                read_later |= last_read
                steps.append((node, gate, list(last_read)))
        return steps[::-1]

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        values = dict(enumerate([~true, *variables]))

        def read(wire: int) -> B:
            return ~values[wire >> 1] if wire & 1 else values[wire >> 1]

        for node, (wires, is_xor), last_read in self._steps:
            if len(wires) == 2:
                values[node] = read(wires[0]) ^ read(wires[1]) if is_xor else read(wires[0]) & read(wires[1])
            else:
                values[node] = _xor([*map(read, wires)], true) if is_xor else all_of(map(read, wires), true)
            for finished in last_read:  # dead diagrams would count towards the node limit
                del values[finished]
        return read(self.output)

    def diagram_order(self) -> list[int]:
        """The inputs as a walk from the output meets them, which keeps those that interact close together."""
        if self.n_inputs <= ORDERED_ABOVE:
            return list(range(self.n_inputs))
        used = [node - 1 for node in self._cone() if 1 <= node <= self.n_inputs]
        return list(dict.fromkeys([*used, *range(self.n_inputs)]))

    def _cone(self) -> list[int]:
        """The nodes that the output depends on, in the order of a depth-first walk. No other gate is looked at."""
        met: dict[int, None] = {}
        stack = [self.output]
        while stack:
            if (wire := stack.pop()) // 2 not in met:
                met[wire // 2] = None
                if gate := self.gate_at(wire):
                    stack += reversed(gate.wires)
        return list(met)


def _xor(values: list[B], true: B) -> B:
    """XOR the values in pairs, since a chain would build a diagram for every prefix."""
    while len(values) > 1:
        paired: list[Any] = list(map(operator.xor, values[::2], values[1::2]))
        values = paired + values[2 * len(paired) :]
    return values[0] if values else ~true
