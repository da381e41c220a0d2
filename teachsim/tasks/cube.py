"""Tasks on the hypercube."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from teachsim.core.errors import InputError, Intractable, unknown
from teachsim.core.examples import History, Inputs, Labels, Mask
from teachsim.core.hypothesis import Hypothesis, as_hypothesis, predictions
from teachsim.core.task import Task
from teachsim.core.verdict import Errors
from teachsim.cube.bits import as_bits, check_input_count, random_bits, to_string
from teachsim.cube.diagram import DONT_CARE, OFF, ON, PathSet
from teachsim.cube.halfspace_diagram import heaviest_first
from teachsim.cube.history import PackedHistory
from teachsim.cube.linear import Linear
from teachsim.cube.structure import Structure
from teachsim.margin.boundary import boundary, support_vectors
from teachsim.networks.relu import ReluNetwork
from teachsim.verification.cube import CubeErrors
from teachsim.verification.network import NetworkErrors

_MAX_REJECTED = 1 << 24


class CubeTask(Task):
    """A Boolean function of ``n_inputs`` bits. Inputs are arrays of 0 and 1 with one row for each.

    ``target`` is a ``Linear``, a ``Formula``, or any function from a batch to its labels. ``domain`` is one too,
    and is 0 on the don't-cares. ``order`` lists the inputs as decision diagrams should read them.

    >>> CubeTask(lambda x: x[:, 0] & x[:, 2], n_inputs=3).describe()["positives"]
    2
    """

    offers = frozenset({"cube"})
    distributions = ("uniform", "support")
    n_inputs: int
    input_names: tuple[str, ...]

    def __init_subclass__(cls) -> None:
        if {"label", "contains"} & set(vars(cls)):
            raise TypeError("a CubeTask is proved against its target and domain; pass those instead of overriding")

    def __init__(
        self,
        target: object,
        n_inputs: int | None = None,
        *,
        domain: object | None = None,
        order: Sequence[int] | None = None,
        input_names: Sequence[str] | None = None,
    ) -> None:
        function = as_hypothesis(target)
        cares = None if domain is None else as_hypothesis(domain)
        sizes = {n_inputs, function.n_inputs, cares.n_inputs if cares else None} - {None}
        if len(sizes) != 1:
            raise InputError(f"a task needs one value of n_inputs, but has {sorted(map(str, sizes)) or 'none'}")
        self.n_inputs = int(sizes.pop() or 0)
        check_input_count(self.n_inputs)
        self.input_names = tuple(input_names or (f"x{index}" for index in range(self.n_inputs)))
        if len(self.input_names) != self.n_inputs:
            raise InputError(f"there are {len(self.input_names)} input names for {self.n_inputs} inputs")
        if order is None:
            order = heaviest_first(function) if isinstance(function, Linear) else range(self.n_inputs)
        if sorted(order) != list(range(self.n_inputs)):
            raise InputError(f"order must list each input from 0 to {self.n_inputs - 1} once")
        self.structure = Structure(self.n_inputs, function, cares, [int(index) for index in order])
        self.symmetry: str | None = None
        """``"halves"`` or ``"all"``, where weights tied in that way can express the target. It is a hint."""
        self.details: dict[str, Any] = {}
        """Further facts for ``describe``, such as the file that the task came from."""

    def label(self, inputs: Inputs) -> Labels:
        labels = predictions(self.structure.target, inputs)
        return labels if self.structure.domain is None else labels & self.contains(inputs)

    def contains(self, inputs: Inputs) -> Mask:
        if self.structure.domain is None:
            return super().contains(inputs)
        return predictions(self.structure.domain, inputs).view(np.bool_)

    def sample(self, n: int, rng: np.random.Generator, distribution: str = "uniform") -> Inputs:
        if distribution == "support":
            return self.structure.derived("support", self._support).sample(n, rng)
        if distribution != "uniform":
            raise unknown("distribution", distribution, self.distributions + self.levels)
        if self.structure.domain is None:
            return random_bits(n, self.n_inputs, rng)
        try:
            domain = self.structure.derived("domain", lambda: self.structure.diagram().paths_to(OFF, ON))
        except Intractable:
            return self._sample_by_rejection(n, rng)
        if domain.size == 0:
            raise InputError("every input of the task is a don't-care")
        return domain.sample(n, rng)

    def _support(self) -> PathSet:
        solution = boundary(self.structure).solution
        if solution is None:
            raise InputError("no hyperplane separates this task, so it has no support vectors to draw from")
        return support_vectors(self.structure, solution)

    def _sample_by_rejection(self, n: int, rng: np.random.Generator) -> Inputs:
        kept, missing, rejected = [np.empty((0, self.n_inputs), np.int8)], n, 0
        while missing > 0:
            inputs = random_bits(max(missing, 4096), self.n_inputs, rng)
            kept.append(inputs[self.contains(inputs)][:missing])
            missing -= len(kept[-1])
            rejected = 0 if len(kept[-1]) else rejected + len(inputs)
            if rejected > _MAX_REJECTED:
                raise Intractable("the domain has no diagram, and is too sparse to find by chance")
        return np.concatenate(kept)

    def as_inputs(self, raw: object) -> Inputs:
        return as_bits(raw, self.n_inputs)

    def errors(self, hypothesis: Hypothesis) -> Errors:
        if isinstance(hypothesis, ReluNetwork):
            return NetworkErrors(self, self.structure, hypothesis)
        return CubeErrors(self, self.structure, hypothesis)

    def format_input(self, single_input: Any) -> str:
        return to_string(single_input)

    def hints(self) -> Mapping[str, Any]:
        return {"order": list(self.structure.order), **({"symmetry": self.symmetry} if self.symmetry else {})}

    def new_history(self) -> History:
        return PackedHistory(self.n_inputs)

    def describe(self) -> dict[str, Any]:
        """A count that is out of reach is None."""
        counts: Sequence[int | None] = (None, None, 0 if self.structure.domain is None else None)
        nodes = None
        try:
            counts = self.structure.counts()
            nodes = self.structure.diagram().n_nodes
        except Intractable:
            pass
        return {
            "inputs": self.n_inputs,
            "positives": counts[ON],
            "negatives": counts[OFF],
            "dont_cares": counts[DONT_CARE],
            "diagram_nodes": nodes,
            "input_names": list(self.input_names),
            **self.details,
        }
