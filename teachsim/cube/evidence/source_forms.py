"""Functions of bits as they stand in a proof file's claim."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from teachsim.core.exceptions import Intractable, NoProofFile
from teachsim.core.hypothesis import Hypothesis, without_source_form
from teachsim.cube.functions.bits import Bits
from teachsim.cube.functions.formula import Formula
from teachsim.cube.functions.linear import Linear
from teachsim.cube.functions.obdd import Obdd
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.functions.spelling import spell_name
from teachsim.cube.functions.table import TruthTable
from teachsim.cube.proofs.clauses import TRUE, Circuit

_DEEPEST = 64
"""A part of a formula that is nested more deeply becomes a gate."""
_LONGEST_REPEATED = 64
"""A conjunction of up to so many inputs is spelled out wherever it is used, so that a cover still reads as one."""


class Ones(NamedTuple):
    """The function that is 1 on just these inputs."""

    inputs: Bits


Source = Hypothesis | Ones | None
"""None is the constant 1."""


def source_form(functions: Sequence[Source], names: Sequence[str], side: str) -> dict[str, Any]:
    """One function, or one for each output. Raises ``NoProofFile``, which names the ``side``, for any other kind."""
    circuit = Circuit(len(names))
    forms = [_stated_form(function, names, side) or _traced(circuit, function, side) for function in functions]
    speller = _Speller(circuit, [form for form in forms if isinstance(form, int)], names)
    outputs = [{"formula": speller.spell(form)} if isinstance(form, int) else form for form in forms]
    gates = speller.definitions()
    return ({"gates": gates} if gates else {}) | (outputs[0] if len(outputs) == 1 else {"outputs": outputs})


def bit_strings(inputs: Bits) -> list[str]:
    return [row.tobytes().decode() for row in np.asarray(inputs, np.uint8) + ord("0")]


def _stated_form(function: Source, names: Sequence[str], side: str) -> dict[str, Any] | None:
    """The function as a claim states it. For a formula the result is None, and the caller spells it out."""
    if isinstance(function, Linear | ReluNetwork):
        return function.to_json()
    if isinstance(function, Ones):
        return {"ones": bit_strings(function.inputs)}
    if isinstance(function, TruthTable) and function.is_computed:
        raise NoProofFile(
            f"the {side} is a Python function, and the checker runs no code; give it as a formula or file"
        )
    if isinstance(function, TruthTable):
        return {"table": bit_strings(function.values[None])[0]}
    if type(function) is Obdd:
        return Obdd(function.nodes, function.root, function.order, names).to_json()
    if not isinstance(function, Formula | None):
        raise without_source_form(side, function)
    return None


def _traced(circuit: Circuit, formula: Any, side: str) -> int:
    try:
        return TRUE if formula is None else circuit.build(formula)
    except Intractable as limit:
        raise NoProofFile(f"the {side} is too large to write out: {limit}") from None


class _Speller:
    """Spells the literals of a circuit as formulas. A part that is used twice becomes a named gate."""

    def __init__(self, circuit: Circuit, roots: list[int], names: Sequence[str]) -> None:
        self._gates = circuit.gates
        self._names = dict(zip(circuit.inputs, map(spell_name, names), strict=True))
        first = spell_name(names[0])
        self._has_constants = not {"0", "1"} & set(names)  # the checker refuses what could be read as a name
        self._names[TRUE] = "1" if self._has_constants else f"({first} | !{first})"
        self._defined: dict[int, int] = {}
        """For each named gate, the literal that its name stands for."""
        prefix = "g"
        while any(name.startswith(prefix) and name[len(prefix) :].isdigit() for name in names):
            prefix += "_"
        for node in self._to_name(roots):
            _, a, b = self._gates[node]
            self._defined[node] = -node if max(a, b) < 0 else node  # "a | b" reads better than "!a & !b"
            self._names[node] = f"{prefix}{len(self._defined)}"

    def _to_name(self, roots: list[int]) -> Iterator[int]:
        uses = Counter(map(abs, roots))
        for node, (_, a, b) in reversed(self._gates.items()):
            if uses[node]:
                uses.update((abs(a), abs(b)))
        depths, term_lengths = Counter[int](), dict[int, int]()
        for node, (operator, a, b) in self._gates.items():
            lengths = [term_lengths.get(literal) if abs(literal) in self._gates else 1 for literal in (a, b)]
            if operator == "and" and lengths[0] and lengths[1] and lengths[0] + lengths[1] <= _LONGEST_REPEATED:
                term_lengths[node] = lengths[0] + lengths[1]
            depths[node] = 1 + max(depths[abs(a)], depths[abs(b)])
            if uses[node] and node not in term_lengths and (uses[node] > 1 or depths[node] > _DEEPEST):
                depths[node] = 0
                yield node

    def definitions(self) -> list[list[str]]:
        return [[self._names[node], self._expanded(literal)] for node, literal in self._defined.items()]

    def spell(self, literal: int, in_brackets: bool = False) -> str:
        if literal == -TRUE and self._has_constants:
            return "0"
        if (node := abs(literal)) in self._names:
            return ("" if literal == self._defined.get(node, node) else "!") + self._names[node]
        return f"({self._expanded(literal)})" if in_brackets else self._expanded(literal)

    def _expanded(self, literal: int) -> str:
        operator = self._operator(literal)
        parts = [self.spell(part, True) for part in sorted(self._operands(literal, operator), key=abs)]
        return f" {operator} ".join(parts + [self._names[TRUE]] * (operator == "^" and literal < 0))

    def _operator(self, literal: int) -> str:
        return "^" if self._gates[abs(literal)][0] == "xor" else "&" if literal > 0 else "|"

    def _operands(self, literal: int, operator: str) -> Iterator[int]:
        """The operands of a gate. An unnamed operand with the same operator is replaced by its own operands."""
        for operand in self._gates[abs(literal)][1:]:
            operand = -operand if operator == "|" else operand
            if abs(operand) not in self._names and self._operator(operand) == operator:
                yield from self._operands(operand, operator)
            else:
                yield operand
