"""Formulas and halfspaces as clauses for a SAT solver."""

from collections import deque
from collections.abc import Sequence

from teachsim.core.exceptions import Intractable
from teachsim.cube.functions.formula import B, Formula, check_operators
from teachsim.cube.functions.linear import Linear

GATE_LIMIT = 2_000_000
TRUE = 1


class Circuit:
    """AND and XOR gates, each with the clauses that define it. Literal 1 is true, and input i is literal i + 2.

    Equal gates are made once, so the parts that a hypothesis shares with its target cancel at no cost.
    """

    def __init__(self, n_inputs: int) -> None:
        self.inputs = range(2, n_inputs + 2)
        self.clauses: list[tuple[int, ...]] = [(TRUE,)]
        self._gates: dict[tuple[str, int, int], int] = {}

    def copy(self) -> "Circuit":
        twin = Circuit(len(self.inputs))
        twin.clauses, twin._gates = list(self.clauses), dict(self._gates)
        return twin

    @property
    def gates(self) -> dict[int, tuple[str, int, int]]:
        """For each gate's literal, "and" or "xor" and its two operands. Each comes after those that it reads."""
        return {literal: gate for gate, literal in self._gates.items()}

    def build(self, function: Formula | Linear) -> int:
        """The literal that is true exactly where the function is."""
        variables, true = [_Wire(self, literal) for literal in self.inputs], _Wire(self, TRUE)
        if isinstance(function, Linear):
            return at_least_zero(function, variables, true).literal
        check_operators(function, len(variables))
        return function.evaluate(variables, true).literal

    def both(self, a: int, b: int) -> int:
        if a == -b or -TRUE in (a, b):
            return -TRUE
        if a in (b, TRUE) or b == TRUE:
            return b if a == TRUE else a
        if (key := ("and", min(a, b), max(a, b))) not in self._gates:
            gate = self._new_gate(key)
            self.clauses += [(-gate, a), (-gate, b), (gate, -a, -b)]
        return self._gates[key]

    def differ(self, a: int, b: int) -> int:
        sign = 1 if (a > 0) == (b > 0) else -1
        a, b = sorted((abs(a), abs(b)))
        if a in (b, TRUE):
            return sign * (-TRUE if a == b else -b)
        if (key := ("xor", a, b)) not in self._gates:
            gate = self._new_gate(key)
            self.clauses += [(-gate, a, b), (-gate, -a, -b), (gate, -a, b), (gate, a, -b)]
        return sign * self._gates[key]

    def _new_gate(self, key: tuple[str, int, int]) -> int:
        if len(self._gates) >= GATE_LIMIT:
            raise Intractable(f"the circuit outgrew the limit of {GATE_LIMIT:,} gates")
        self._gates[key] = self.inputs.stop + len(self._gates)
        return self._gates[key]


class _Wire:
    __slots__ = ("circuit", "literal")

    def __init__(self, circuit: Circuit, literal: int) -> None:
        self.circuit, self.literal = circuit, literal

    def __and__(self, other: "_Wire") -> "_Wire":
        return _Wire(self.circuit, self.circuit.both(self.literal, other.literal))

    def __or__(self, other: "_Wire") -> "_Wire":
        return _Wire(self.circuit, -self.circuit.both(-self.literal, -other.literal))

    def __xor__(self, other: "_Wire") -> "_Wire":
        return _Wire(self.circuit, self.circuit.differ(self.literal, other.literal))

    def __invert__(self) -> "_Wire":
        return _Wire(self.circuit, -self.literal)


def at_least_zero(linear: Linear, variables: Sequence[B], true: B) -> B:
    """A halfspace as a tree of adders, whose size grows with the bits of the weights and not with their values."""
    *weights, bias = linear.numerators
    # A negative weight on x is a positive one on "not x". The sum of those must reach `needed`.
    needed = -bias - sum(weight for weight in weights if weight < 0)
    if needed <= 0:
        return true
    columns: list[deque[B]] = [deque() for _ in range(max(sum(map(abs, weights)), needed).bit_length() + 1)]
    for weight, variable in zip(weights, variables, strict=True):
        for place in range(weight.bit_length()):
            if abs(weight) >> place & 1:
                columns[place].append(variable if weight > 0 else ~variable)
    reached = true
    for place, column in enumerate(columns[:-1]):
        while len(column) > 1:
            a, b, c = column.popleft(), column.popleft(), column.popleft() if column else ~true
            column.append(a ^ b ^ c)
            columns[place + 1].append((a & b) | (c & (a ^ b)))
        bit = column[0] if column else ~true
        reached = bit & reached if needed >> place & 1 else bit | reached
    return reached
