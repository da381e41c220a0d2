"""The forms of a target that proofs work on, each built on first use."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from oxidd.bdd import BDDFunction

from teachsim.core.exceptions import Intractable
from teachsim.core.hypothesis import Hypothesis
from teachsim.cube.functions.diagram import DONT_CARE, OFF, ON, Diagram
from teachsim.cube.functions.formula import Formula
from teachsim.cube.functions.halfspace_diagram import halfspace_diagram
from teachsim.cube.functions.linear import Linear
from teachsim.cube.functions.table import TruthTable
from teachsim.cube.proofs.bdd import BddSpace
from teachsim.cube.proofs.blocks import Blocks
from teachsim.cube.proofs.paths import ClassPaths, both_classes

ENUMERATION_LIMIT = 34
TABULATION_LIMIT = 24
"""A target that shows no structure is turned into a diagram, by way of its truth table, up to this size."""

T = TypeVar("T")


class Structure:
    """A target and its domain. A form that cannot be built raises ``Intractable``, and is not tried again."""

    def __init__(self, n_inputs: int, target: Hypothesis, domain: Hypothesis | None, order: Sequence[int]) -> None:
        self.n_inputs = n_inputs
        self.target = target
        self.domain = domain
        self.order = tuple(order)
        self.blocks = Blocks(n_inputs)
        self._derived: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_derived": {}}  # OxiDD's diagrams cannot be copied

    def derived(self, name: str, build: Callable[[], T]) -> T:
        if name not in self._derived:
            try:
                self._derived[name] = build()
            except Intractable as limit:
                self._derived[name] = Intractable(str(limit))
        form: T | Intractable = self._derived[name]
        if isinstance(form, Intractable):
            raise Intractable(str(form))
        return form

    def forget(self) -> None:
        """Free every form that was built."""
        self._derived.clear()

    def diagram(self) -> Diagram:
        return self.derived("diagram", self._build_diagram)

    def _build_diagram(self) -> Diagram:
        if isinstance(self.target, Linear) and self.domain is None:
            return halfspace_diagram(self.target, self.order)
        if all(_is_symbolic(part) and not isinstance(part, TruthTable) for part in self._parts()):
            space, target, domain = self.bdds()
            return space.layered(target, domain)
        return Diagram.from_table(self._table())

    def class_paths(self) -> tuple[ClassPaths, ClassPaths]:
        return self.derived("paths", lambda: both_classes(self.diagram()))

    def bdds(self) -> tuple[BddSpace, BDDFunction, BDDFunction]:
        """A space in the task's order, with the target and the domain in it."""
        return self.derived("bdds", self._build_bdds)

    def _build_bdds(self) -> tuple[BddSpace, BDDFunction, BDDFunction]:
        space = BddSpace(self.order)

        def build(part: Hypothesis | None, terminals: list[int]) -> BDDFunction:
            if part is None:
                return space.true
            if isinstance(part, Formula | Linear):
                return space.build(part)
            return space.build(TruthTable(np.isin(self._table(), terminals).view(np.uint8)))

        return space, build(self.target, [ON]), build(self.domain, [OFF, ON])

    @property
    def is_opaque(self) -> bool:
        return not all(map(_is_symbolic, self._parts()))

    def _parts(self) -> list[Hypothesis]:
        return [self.target] if self.domain is None else [self.target, self.domain]

    def _table(self) -> NDArray[Any]:
        if self.n_inputs > TABULATION_LIMIT and not all(isinstance(p, TruthTable) for p in self._parts()):
            raise Intractable(f"a target that shows no structure has a diagram up to {TABULATION_LIMIT} input bits")
        return self.derived("table", lambda: np.concatenate(list(self._evaluate_blocks())))

    def block_values(self) -> Iterator[NDArray[Any]]:
        """``OFF``, ``ON`` or ``DONT_CARE`` for every input, a block at a time."""
        if self.n_inputs <= 20:  # small enough to keep between hypotheses
            return iter(self._table().reshape(self.blocks.count, -1))
        return self._evaluate_blocks()

    def _evaluate_blocks(self) -> Iterator[NDArray[Any]]:
        target, *domain = self.derived("labellers", lambda: list(map(self.blocks.labeller, self._parts())))
        for block in range(self.blocks.count):
            yield np.where(domain[0](block), target(block), DONT_CARE) if domain else target(block)

    def counts(self) -> tuple[int, ...]:
        """The numbers of negatives, positives and don't-cares."""
        return self.derived("counts", self._count)

    def _count(self) -> tuple[int, ...]:
        try:
            return tuple(self.diagram().paths_to(terminal).size for terminal in (OFF, ON, DONT_CARE))
        except Intractable:
            if self.n_inputs > ENUMERATION_LIMIT:
                raise
        return tuple(sum(np.bincount(values, minlength=3) for values in self.block_values()).tolist())  # type: ignore[union-attr]

    def domain_size(self) -> int:
        return (1 << self.n_inputs) - (0 if self.domain is None else self.counts()[DONT_CARE])


def _is_symbolic(function: Hypothesis) -> bool:
    return isinstance(function, Formula | Linear)
