"""Tasks from typed formulas, and checks that a formula is written in the form of a class."""

from collections.abc import Sequence

from teachsim.core.exceptions import InputError
from teachsim.cube.functions.bits import check_input_count
from teachsim.cube.functions.circuit import FALSE, TRUE, Circuit
from teachsim.cube.functions.formula import Term
from teachsim.cube.functions.parsing import TypedFormula, parse_formula
from teachsim.cube.tasks.task import CubeTask


def formula_task(text: str, inputs: list[str] | None = None) -> CubeTask:
    """A Boolean formula that you type, as in formula:(a & !b) | c.

    Args:
        text: The formula.
        inputs: The names of the inputs, in order. By default they are the formula's names, in order of first
            appearance.
    """
    formula = read_typed(text, inputs)
    task = CubeTask(formula, input_names=formula.names, order=formula.diagram_order())
    task.details = {"formula": text}
    return task


def default_names(d: int) -> list[str]:
    check_input_count(d)
    return [f"x{index}" for index in range(d)]


def read_typed(text: str, inputs: Sequence[str] | None, d: int | None = None) -> TypedFormula:
    """Parse a typed formula. Given ``d`` and no ``inputs``, its inputs are x0, x1 and so on."""
    if d is not None and inputs is not None and d != len(inputs):
        raise InputError(f"d is {d}, but there are {len(inputs)} inputs")
    formula = parse_formula(text, default_names(d) if inputs is None and d is not None else inputs)
    if not formula.names:
        raise InputError("the formula names no input; list them, as in inputs=a/b")
    return formula


def conjuncts(circuit: Circuit, wire: int) -> list[int]:
    """The wires that this one is the AND of, through any brackets."""
    found, stack = [], [wire]
    while stack:
        gate = circuit.gate_at(wire := stack.pop())
        if gate and not gate.is_xor and wire % 2 == 0:
            stack += reversed(gate.wires)
        elif wire != TRUE:
            found.append(wire)
    return found


def as_term(circuit: Circuit, wire: int) -> Term | None:
    """The literals that the wire is the AND of, or None if it has another form. False becomes x0 and not x0."""
    return _term(circuit, conjuncts(circuit, wire))


def _term(circuit: Circuit, wires: list[int]) -> Term | None:
    if any(map(circuit.gate_at, wires)):
        return None
    return ((0, 0), (0, 1)) if FALSE in wires else tuple((wire // 2 - 1, 1 - wire % 2) for wire in wires)


def as_dnf(circuit: Circuit) -> list[Term] | None:
    terms = [as_term(circuit, wire ^ 1) for wire in conjuncts(circuit, circuit.output ^ 1)]
    return None if None in terms else [term for term in terms if term is not None and _is_satisfiable(term)]


def _is_satisfiable(term: Term) -> bool:
    return len(dict(term)) == len(set(term))


def is_parity(circuit: Circuit) -> bool:
    return all(gate.is_xor for gate in circuit.gates)


def is_horn(circuit: Circuit) -> bool:
    """Whether it is a conjunction of Horn clauses, or of rules whose head is a conjunction of literals."""
    for rule in conjuncts(circuit, circuit.output):
        # A rule is broken where its body holds and its head does not.
        broken = set(conjuncts(circuit, rule ^ 1))
        heads = [wire ^ 1 for wire in broken if wire % 2 or circuit.gate_at(wire)]
        if FALSE not in broken and (len(heads) > 1 or (heads and as_term(circuit, heads[0]) is None)):
            return False
    return True
