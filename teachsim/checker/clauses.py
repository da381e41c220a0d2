"""Refutations of clauses, in which every step names the clauses that it follows from."""

from typing import Any

from .gates import TRUE, Gates
from .reading import Limits, Rejected, items, whole

Clause = tuple[int, ...]


def error_clauses(gates: Gates, task: int, model: int, domain: int) -> list[Clause]:
    """Clauses that can all be true only if the two wires differ on some input of the domain."""
    clauses: list[Clause] = [(TRUE,)]
    for node, (operator, a, b) in enumerate(gates.gates, gates.first_gate):
        if operator == "&":
            clauses += [(-node, a), (-node, b), (node, -a, -b)]
        else:
            clauses += [(-node, a, b), (-node, -a, -b), (node, -a, b), (node, a, -b)]
    return [*clauses, (domain,), (task, model), (-task, -model)]


def refute(clauses: list[Clause], steps: Any, limits: Limits) -> None:
    """Each step adds a clause that the earlier ones imply. The last is empty, so they cannot all be true."""
    for number, step in enumerate(items(steps, "steps")):
        literals, hints = (items(part, "a part of a step", may_be_empty=True) for part in items(step, "a step", 2))
        if not all(type(literal) is int and literal for literal in literals):
            raise Rejected(f"the literals of step {number} must be integers other than 0")
        false = set(literals)  # suppose that the new clause is false
        for hint in hints:
            limits.check()
            undecided = set(clauses[whole(hint, "a hint", 0, len(clauses))]) - false
            if not undecided:
                break  # then that clause is false too, which cannot be
            if len(undecided) > 1:
                raise Rejected(f"in step {number}, clause {hint} forces nothing")
            false.add(-undecided.pop())
        else:
            raise Rejected(f"the hints of step {number} reach no contradiction")
        clauses.append(tuple(literals))
    if clauses[-1]:
        raise Rejected("the last step is not the empty clause")
