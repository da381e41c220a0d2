"""The errors of a symbolic hypothesis, from a SAT solver. It serves where decision diagrams grow too large."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import Intractable
from teachsim.core.method import Method
from teachsim.cube.functions.formula import Formula
from teachsim.cube.functions.linear import Linear
from teachsim.cube.proofs.clauses import TRUE, Circuit
from teachsim.cube.proofs.structure import Structure

CONFLICT_LIMIT = 300_000
"""For one call of the solver. Conflicts and not seconds, so that a verdict is the same on every machine."""
_CONFLICTS_AT_ONCE = 20_000


def target_circuit(structure: Structure) -> tuple[Circuit, int, int]:
    """A circuit with the literals of the target and of the domain."""

    def build() -> tuple[Circuit, int, int]:
        circuit, target, domain = Circuit(structure.n_inputs), structure.target, structure.domain
        if not isinstance(target, Formula | Linear) or not isinstance(domain, Formula | Linear | None):
            raise Intractable("the target shows no structure for a SAT solver")
        return circuit, circuit.build(target), TRUE if domain is None else circuit.build(domain)

    return structure.derived("circuit", build)


def solve(solver: Any, thread: ThreadPoolExecutor, assumptions: list[int]) -> bool | None:
    """Whether the solver's clauses can all be true, or None if it gives up.

    On the main thread PySAT takes over Ctrl-C, turns it into an error of its own, and leaves it blocked.
    """
    for _ in range(0, CONFLICT_LIMIT, _CONFLICTS_AT_ONCE):  # in slices, so that Ctrl-C is heard
        solver.conf_budget(min(_CONFLICTS_AT_ONCE, CONFLICT_LIMIT))
        if (satisfiable := thread.submit(solver.solve_limited, assumptions).result()) is not None:
            return bool(satisfiable)
    return None


class Sat(Method):
    name = "sat"

    def __init__(self, structure: Structure, hypothesis: Formula | Linear) -> None:
        self._structure = structure
        self._hypothesis = hypothesis

    @cached_property
    def _circuit(self) -> Circuit:
        """Its solutions are the errors."""
        shared, target, domain = target_circuit(self._structure)
        circuit = shared.copy()
        wrong = circuit.both(circuit.differ(circuit.build(self._hypothesis), target), domain)
        circuit.clauses.append((wrong,))
        return circuit

    def witness(self) -> Inputs:
        with self._solver() as solver:
            error = self._solve(solver, [])
        return self._as_inputs([] if error is None else [error])

    def first(self, n: int) -> Inputs:
        """Fix the leading bits one at a time, to 0 wherever an error remains."""
        errors: list[list[int]] = []
        with self._solver() as solver:
            while len(errors) < n and (error := self._solve(solver, [])) is not None:
                for index, variable in enumerate(self._circuit.inputs):
                    if error[index] > 0:
                        error = self._solve(solver, [*error[:index], -variable]) or error
                errors.append(error)
                solver.add_clause([-literal for literal in error])
        return self._as_inputs(errors)

    @contextmanager
    def _solver(self) -> Iterator[Any]:
        from pysat.solvers import Cadical195

        with Cadical195(bootstrap_with=self._circuit.clauses) as solver, ThreadPoolExecutor(1) as self._thread:
            yield solver

    def _solve(self, solver: Any, assumptions: list[int]) -> list[int] | None:
        """The input literals of an error, or None if it is proved that there is none."""
        if (satisfiable := solve(solver, self._thread, assumptions)) is None:
            raise Intractable(f"the SAT solver gave up after {CONFLICT_LIMIT:,} conflicts")
        if not satisfiable:
            return None
        model = set(solver.get_model()[: self._circuit.inputs.stop])
        return [variable if variable in model else -variable for variable in self._circuit.inputs]

    def _as_inputs(self, errors: list[list[int]]) -> Inputs:
        return (np.array(errors).reshape(-1, self._structure.n_inputs) > 0).astype(np.int8)
