"""Formulas and circuits, as one graph of AND and XOR gates."""

import json
import re
from collections.abc import Callable
from functools import lru_cache

from .reading import BadFile, Limits, TooLarge, shown

TRUE = 1
MAX_GATES = 1_000_000
_TOKEN = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"|\w[\w\[\]]*|\S')


class Gates:
    """A wire is a node's number, negative if it is negated. Node 1 is true, the inputs follow, and then the gates."""

    def __init__(self, n_inputs: int, limits: Limits) -> None:
        self.first_gate, self._limits = n_inputs + 2, limits
        self.gates: list[tuple[str, int, int]] = []
        self._known: dict[tuple[str, int, int], int] = {}
        self.cone = lru_cache(4)(self._cone)

    def gate(self, operator: str, a: int, b: int) -> int:
        """The wire of ``a & b``, ``a | b`` or ``a ^ b``. Equal gates are made once."""
        if operator == "|":
            return -self.gate("&", -a, -b)
        if (key := (operator, min(a, b), max(a, b))) not in self._known:
            if len(self.gates) == MAX_GATES:
                raise TooLarge(f"the formulas are past the limit of {MAX_GATES:,} gates")
            self._known[key] = self.first_gate + len(self.gates)
            self.gates.append(key)
        return self._known[key]

    def _join(self, operator: str, wires: list[int]) -> int:
        """Neighbours are paired until one is left, which keeps diagrams small on the way."""
        while len(wires) > 1:
            pairs = [self.gate(operator, a, b) for a, b in zip(wires[::2], wires[1::2], strict=False)]
            wires = pairs + wires[2 * len(pairs) :]
        return wires[0]

    def parse(self, formula: str, wires: dict[str, int]) -> int:
        """The wire of a formula over named wires. Operators that differ need brackets, so none binds more tightly."""
        outer: list[tuple[list[int], str, int]] = []
        operands, operator, sign, wants_operand = list[int](), "", 1, True
        for match in _TOKEN.finditer(formula):
            token = match[0]
            self._limits.check(keeping=200 if token == "(" and len(outer) > 100 else 8)
            if wants_operand and token == "!":
                sign = -sign
            elif wants_operand and token == "(":
                outer.append((operands, operator, sign))
                operands, operator, sign = [], "", 1
            elif wants_operand:
                operands.append(sign * _wire_named(token, wires))
                sign, wants_operand = 1, False
            elif token in ("&", "|", "^") and operator in ("", token):
                operator, wants_operand = token, True
            elif token == ")" and outer:
                inner = self._join(operator, operands)
                operands, operator, its_sign = outer.pop()
                operands.append(its_sign * inner)
            else:
                raise BadFile(f"{shown(token)} is out of place in the formula {shown(formula)}")
        if wants_operand or outer:
            raise BadFile(f"the formula {shown(formula)} is unfinished")
        return self._join(operator, operands)

    def _cone(self, wire: int) -> list[int]:
        """The gates that a wire depends on, each after those that it reads."""
        found, waiting = set[int](), [abs(wire)]
        while waiting:
            if (node := waiting.pop()) >= self.first_gate and node not in found:
                self._limits.check()
                found.add(node)
                waiting += map(abs, self.gates[node - self.first_gate][1:])
        return sorted(found)

    def evaluate(self, wire: int, true: int, inputs: list[int], apply: Callable[[str, int, int], int]) -> int:
        """A wire's value on packed bits or on diagrams, where ``apply`` computes ``&`` and ``^``."""
        values = dict(enumerate([true, *inputs], TRUE))

        def read(operand: int) -> int:
            return values[operand] if operand > 0 else apply("^", true, values[-operand])

        for node in self.cone(wire):
            operator, a, b = self.gates[node - self.first_gate]
            values[node] = apply(operator, read(a), read(b))
        return read(wire)


def _wire_named(token: str, wires: dict[str, int]) -> int:
    if token in ("0", "1") and token in wires:
        raise BadFile(f"{token} in a formula could be the constant or the wire of that name")
    if token in ("0", "1"):
        return TRUE if token == "1" else -TRUE
    name = json.loads(token) if len(token) > 1 and token[0] == '"' else token if re.match(r"\w", token) else None
    if name not in wires:
        raise BadFile(f"{shown(token)} in a formula is not an input or an earlier gate")
    return wires[name]
