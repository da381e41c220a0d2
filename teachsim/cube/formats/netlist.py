"""From the named signals of an AIGER, BLIF or .bench file to a circuit for each output."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from teachsim.cube.formats.function_file import MAX_OUTPUTS, FunctionFile
from teachsim.cube.functions.bits import MAX_INPUTS
from teachsim.cube.functions.circuit import FALSE, TRUE, Circuit, Gate, input_wire
from teachsim.cube.tasks.task import CubeTask
from teachsim.files.source import Source, excerpt

MAX_GATES = 1 << 20
MAX_GATE_INPUTS = 1 << 23

Signal = str | int
"""A name, or one of AIGER's even literals."""


class Node(NamedTuple):
    """How one signal is computed from others.

    Each row has a 0, 1 or - for each signal that is read, and the node is true where some row matches them. If
    ``rows`` is None, the node is their XOR instead. ``negated`` inverts the result.
    """

    reads: Sequence[Signal]
    rows: Sequence[str] | None
    negated: bool
    line: int


class Output(NamedTuple):
    signal: Signal
    line: int
    negated: bool = False


class Netlist:
    """The inputs, outputs and nodes that a file declares, in any order."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.inputs: dict[Signal, int] = {}
        """For each input, the line that declares it."""
        self.outputs: list[Output] = []
        self.nodes: dict[Signal, Node] = {}
        self._n_gates = self._n_gate_inputs = 0

    def add_input(self, signal: Signal, line: int) -> None:
        self._check_is_new(signal, line)
        if len(self.inputs) == MAX_INPUTS:
            raise self.source.error(f"the circuit has more than the limit of {MAX_INPUTS:,} input bits", line)
        self.inputs[signal] = line

    def add_output(self, output: Output) -> None:
        if len(self.outputs) == MAX_OUTPUTS:
            raise self.source.error(f"the circuit has more than the limit of {MAX_OUTPUTS:,} outputs", output.line)
        self.outputs.append(output)

    def add_node(self, signal: Signal, node: Node) -> None:
        self._check_is_new(signal, node.line)
        self.nodes[signal] = node

    def count_gates(self, n_gates: int, width: int, line: int) -> None:
        """Count gates of ``width`` inputs each towards the limits, before they take up memory."""
        self._n_gates += n_gates
        self._n_gate_inputs += n_gates * width
        if self._n_gates > MAX_GATES:
            raise self.source.error(f"the circuit has more than the limit of {MAX_GATES:,} gates", line)
        if self._n_gate_inputs > MAX_GATE_INPUTS:
            raise self.source.error(f"the gates have more than the limit of {MAX_GATE_INPUTS:,} inputs in all", line)

    def _check_is_new(self, signal: Signal, line: int) -> None:
        if earlier := (self.nodes[signal].line if signal in self.nodes else self.inputs.get(signal)):
            raise self.source.error(f"{_shown(signal)} is defined twice, here and on line {earlier}", line)

    def circuits(self) -> list[Circuit]:
        """One circuit for each output. They share their gates, so many outputs cost little more than one."""
        for what, declared in (("inputs", self.inputs), ("outputs", self.outputs)):
            if not declared:
                raise self.source.error(f"the circuit declares no {what}")
        wires = {signal: input_wire(index) for index, signal in enumerate(self.inputs)}
        builder = _GateBuilder(len(self.inputs))
        for signal in self._in_order():
            node = self.nodes[signal]
            wires[signal] = builder.wire_of(node, [wires[read] for read in node.reads])
        for signal, line, _ in self.outputs:
            if signal not in wires:
                raise self.source.error(f"the output {_shown(signal)} is neither an input nor a gate", line)
        gates = tuple(builder.gates)
        return [Circuit(len(self.inputs), gates, wires[output.signal] ^ output.negated) for output in self.outputs]

    def _in_order(self) -> Iterator[Signal]:
        """Each node after all that it reads. The walk keeps its own stack, so a circuit may be of any depth."""
        done = set(self.inputs)
        for start, node in self.nodes.items():
            path = {} if start in done else {start: iter(node.reads)}
            while path:
                signal, unvisited = path.popitem()
                read = next((read for read in unvisited if read not in done), None)
                if read is None:
                    done.add(signal)
                    yield signal
                    continue
                path[signal] = unvisited
                line = self.nodes[signal].line
                if read not in self.nodes:
                    message = f"this gate reads {_shown(read)}, which is neither an input nor a gate"
                    raise self.source.error(message, line)
                if read in path:
                    raise self.source.error(f"the circuit has a cycle: {_shown(signal)} depends on itself", line)
                path[read] = iter(self.nodes[read].reads)


class _GateBuilder:
    """Turns nodes into the AND and XOR gates of a ``Circuit``."""

    def __init__(self, n_inputs: int) -> None:
        self.gates: list[Gate] = []
        self._n_inputs = n_inputs

    def wire_of(self, node: Node, reads: list[int]) -> int:
        if node.rows is None:
            return self._add(Gate(tuple(reads), is_xor=True)) ^ node.negated
        terms = [
            self._all_of([wire ^ (value == "0") for wire, value in zip(reads, row, strict=True) if value != "-"])
            for row in node.rows
        ]
        some_term = self._all_of([term ^ 1 for term in terms]) ^ 1 if terms else FALSE
        return some_term ^ node.negated

    def _all_of(self, wires: list[int]) -> int:
        if len(wires) > 1:
            return self._add(Gate(tuple(wires)))
        return wires[0] if wires else TRUE

    def _add(self, gate: Gate) -> int:
        self.gates.append(gate)
        return 2 * (self._n_inputs + len(self.gates))


class NetlistFile(FunctionFile):
    """A file of gates. Inputs and outputs count in the order in which it declares them."""

    def __init__(self, netlist: Netlist) -> None:
        super().__init__(netlist.source)
        self._circuits = netlist.circuits()
        self.n_outputs = len(self._circuits)
        self.input_names = tuple(map(str, netlist.inputs))
        self.output_names = tuple(str(output.signal) for output in netlist.outputs)

    def task(self, output: int) -> CubeTask:
        circuit = self._circuits[output]
        return CubeTask(
            circuit, domain=self._domain(output), order=circuit.diagram_order(), input_names=self.input_names
        )

    def _domain(self, output: int) -> Circuit | None:
        """The circuit that is false on an output's don't-cares, in formats that have them."""
        return None


def _shown(signal: Signal) -> str:
    return excerpt(signal) if isinstance(signal, str) else str(signal)
