"""The functions that combinational AIGER circuits stand for."""

import re

from teachsim.readers.aiger_syntax import BINARY_START, read_netlist
from teachsim.readers.function_file import FunctionFile
from teachsim.readers.source import Source
from teachsim.tasks.circuit import Circuit, Gate
from teachsim.tasks.cube import CubeTask


class AigerFile(FunctionFile):
    """An and-inverter graph, in ASCII or binary. Inputs count in the order in which the file declares them."""

    format = "aiger"
    suffixes = (".aig", ".aag", ".aiger")

    @staticmethod
    def recognises(source: Source) -> bool:
        if BINARY_START.match(source.data) or re.match(rb"aag +[0-9]", source.data):
            return True
        return re.match(r"aag\s+[0-9]", source.first_line()) is not None

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._netlist = netlist = read_netlist(source)
        self.n_outputs = len(netlist.outputs)
        if netlist.names["o"]:
            self.output_names = tuple(netlist.names["o"].get(index, f"o{index}") for index in range(self.n_outputs))
        self._nodes = {0: 0} | {variable: node for node, variable in enumerate(netlist.inputs, 1)}
        self._gates: list[Gate] = []
        for variable in netlist.gates:
            self._place(variable)
        for literal, line in netlist.outputs:
            if literal // 2 not in self._nodes:
                raise source.error(f"the output {literal} is neither an input nor a gate", line)

    def _place(self, variable: int) -> None:
        """Number a gate after all that it reads, since ASCII files list them in any order."""
        path = {} if variable in self._nodes else {variable: None}
        while path:
            left, right, line = self._netlist.gates[variable := next(reversed(path))]
            waiting = [literal for literal in (left, right) if literal // 2 not in self._nodes]
            if not waiting:
                self._gates.append(Gate((self._wire(left), self._wire(right))))
                self._nodes[path.popitem()[0]] = len(self._nodes)
            elif waiting[0] // 2 not in self._netlist.gates:
                raise self.source.error(f"this gate reads {waiting[0]}, which is neither an input nor a gate", line)
            elif waiting[0] // 2 in path:
                raise self.source.error(f"the gate {2 * variable} depends on itself", line)
            else:
                path[waiting[0] // 2] = None

    def _wire(self, literal: int) -> int:
        return 2 * self._nodes[literal // 2] + literal % 2

    def task(self, output: int) -> CubeTask:
        circuit = Circuit(len(self._netlist.inputs), self._gates, self._wire(self._netlist.outputs[output][0]))
        return CubeTask(circuit, order=circuit.diagram_order(), input_names=self._netlist.input_names())
