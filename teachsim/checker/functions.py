"""The source forms of a function from bits to one bit."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress
from operator import and_, mul, xor
from typing import Any

from .diagrams import Diagrams
from .gates import TRUE, Gates
from .reading import BadFile, Limits, Rejected, fields, integers, items, shown, text, whole

_ON_BITS = {"&": and_, "^": xor}
_ROW_WORK = 64
"""What it takes to handle one input by itself, in steps of arithmetic."""


class Block:
    """Some inputs. Each column is an integer that holds one input bit of them all, the first input's at the top."""

    def __init__(self, columns: list[int], size: int) -> None:
        self.columns, self.size, self.true = columns, size, (1 << size) - 1

    @staticmethod
    def of(rows: list[str]) -> "Block":
        return Block([_packed(column) for column in zip(*rows, strict=True)], len(rows))

    @cached_property
    def rows(self) -> list[str]:
        return list(map("".join, zip(*(f"{column:0{self.size}b}" for column in self.columns), strict=True)))


def _packed(bits: Iterable[str]) -> int:
    return int("".join(bits), 2)


class Function:
    """A function of bits. ``words`` says what kind it is."""

    words: str

    def values(self, block: Block) -> int:
        """Its value on each input of the block, packed as a column is."""
        raise NotImplementedError

    def work(self, size: int) -> int:
        """About how many steps ``values`` takes on a block of this size."""
        return size * _ROW_WORK

    def diagram(self, diagrams: Diagrams) -> int:
        raise Rejected(f"the evidence needs a decision diagram, and {self.words} has none")


class Lookup(Function):
    """A truth table, or a list of the inputs on which the function is 1."""

    def __init__(self, look_up: Callable[[str], str], words: str, ones: set[str] | None = None) -> None:
        self._look_up, self.words, self.ones = look_up, words, ones

    def values(self, block: Block) -> int:
        return _packed(map(self._look_up, block.rows))


class Circuit(Function):
    def __init__(self, gates: Gates, wire: int, words: str) -> None:
        self._gates, self.wire, self.words = gates, wire, words

    def values(self, block: Block) -> int:
        return self._gates.evaluate(self.wire, block.true, block.columns, lambda op, a, b: _ON_BITS[op](a, b))

    def work(self, size: int) -> int:
        return (self._gates.first_gate + len(self._gates.cone(self.wire))) * 32

    def diagram(self, diagrams: Diagrams) -> int:
        return self._gates.evaluate(self.wire, 1, diagrams.inputs, diagrams.apply)


class Network(Function):
    """Layers with a ReLU between them. It is 1 where the last layer gives at least 0. One layer is a halfspace.

    A layer is kept as a list of units, each with its weights and its bias. They are scaled to integers, which
    multiplies all values of a layer by one positive number, and so changes no sign.
    """

    def __init__(self, layers: list[list[Any]], n_inputs: int, limits: Limits) -> None:
        self.layers: list[list[tuple[list[int], int]]] = []
        self._limits, widths, scale = limits, [n_inputs], 1
        for weights, bias in layers:
            table = [*items(weights, "a layer's weights", widths[-1]), items(bias, "a layer's bias")]
            (*rows, biases), denominator = integers(table, len(bias), "a layer", limits)
            limits.check(keeping=len(bias) * scale.bit_length() // 8)
            units = zip(map(list, zip(*rows, strict=True)), biases, strict=True)
            self.layers.append([(column, own_bias * scale) for column, own_bias in units])
            widths.append(len(bias))
            scale *= denominator
        if widths[-1] != 1:
            raise BadFile(f"the last layer must have one output, not {widths[-1]}")
        self.n_weights = sum(map(mul, widths, widths[1:]))
        self.words = "a halfspace" if len(layers) == 1 else f"a ReLU network with the widths {shown(widths)}"

    def values(self, block: Block) -> int:
        return _packed(map(self._value, block.rows))

    def _value(self, row: str) -> str:
        self._limits.check()
        bits = list(map(int, row))
        totals = [sum(compress(weights, bits), bias) for weights, bias in self.layers[0]]
        for layer in self.layers[1:]:
            hidden = [total if total > 0 else 0 for total in totals]
            totals = [sum(map(mul, weights, hidden), bias) for weights, bias in layer]
        return "1" if totals[0] >= 0 else "0"

    def work(self, size: int) -> int:
        return size * (_ROW_WORK + self.n_weights)

    def diagram(self, diagrams: Diagrams) -> int:
        return diagrams.halfspace(*self.layers[0][0]) if len(self.layers) == 1 else super().diagram(diagrams)


class Reader:
    """Reads the functions of one claim. All its formulas share one graph of gates."""

    def __init__(self, bits: list[str], limits: Limits) -> None:
        self._bits, self._limits, self.gates = bits, limits, Gates(len(bits), limits)

    def outputs(self, source: Any, what: str) -> list[Function]:
        """One function, or one for each of several outputs. Their formulas may use the gates that stand beside them."""
        if not isinstance(source, dict):
            raise BadFile(f"{what} must be an object, not {shown(source)}")
        wires = {name: wire for wire, name in enumerate(self._bits, TRUE + 1)}
        for gate in items(source.get("gates", []), "gates", may_be_empty=True):
            name, formula = items(gate, "a gate", 2)
            if text(name, "a gate's name") in wires:
                raise BadFile(f"the name {shown(name)} is defined twice")
            wires[name] = self.gates.parse(text(formula, "a gate's formula"), wires)
        rest = {key: value for key, value in source.items() if key != "gates"}
        parts = items(fields(rest, what, "outputs")[0], "outputs") if "outputs" in rest else [rest]
        return [self._function(part, what, wires) for part in parts]

    def _function(self, source: Any, what: str, wires: dict[str, int]) -> Function:
        n_inputs, keys = len(self._bits), source if isinstance(source, dict) else {}
        if "formula" in keys or "diagram" in keys:
            body, inputs = fields(source, what, "formula" if "formula" in keys else "diagram", optional=("inputs",))
            if "inputs" in keys and inputs != self._bits:
                raise BadFile(f"the inputs of {what} must be the bits of the scope")
            if "diagram" in keys:
                return Circuit(self.gates, self._diagram(body, wires), "a decision diagram")
            words = "a circuit" if len(wires) > n_inputs else "a formula"
            return Circuit(self.gates, self.gates.parse(text(body, "a formula"), wires), words)
        if "table" in keys:
            table = text(fields(source, what, "table")[0], "a table", "01", 1 << min(n_inputs, 64))
            return Lookup(lambda row: table[int(row, 2)], "a truth table")
        if "ones" in keys:
            rows = items(fields(source, what, "ones")[0], "ones", may_be_empty=True)
            ones = {text(row, "an input", "01", n_inputs) for row in rows}
            return Lookup(lambda row: "01"[row in ones], f"a list of the {len(ones):,} inputs where it is 1", ones)
        if "layers" in keys:
            layers = items(fields(source, what, "layers")[0], "layers")
            return Network([fields(layer, "a layer", "weights", "bias") for layer in layers], n_inputs, self._limits)
        weights, bias = fields(source, what, "weights", "bias")
        return Network([[[[weight] for weight in items(weights, "weights", n_inputs)], [bias]]], n_inputs, self._limits)

    def _diagram(self, nodes: Any, wires: dict[str, int]) -> int:
        """Each node names a wire, and the earlier nodes that its 0 and its 1 lead to. The last node is the root."""
        made, gate = [-TRUE, TRUE], self.gates.gate
        for node in items(nodes, "a diagram"):
            name, *branches = items(node, "a node", 3)
            if text(name, "a node's input") not in wires:
                raise BadFile(f"{shown(name)} in a diagram is not an input")
            low, high = (made[whole(branch, "a branch", 0, len(made))] for branch in branches)
            made.append(gate("|", gate("&", -wires[name], low), gate("&", wires[name], high)))
        return made[-1]
