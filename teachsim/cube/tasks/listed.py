"""Tasks whose domain is a list of labelled inputs, such as a data set."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from teachsim.core.enumeration import Block
from teachsim.core.examples import Inputs, Labels
from teachsim.core.hypothesis import Hypothesis, predictions
from teachsim.core.method import Method
from teachsim.cube.evidence.proof_files import Output
from teachsim.cube.evidence.source_forms import Ones
from teachsim.cube.functions.bits import Bits
from teachsim.cube.functions.diagram import DONT_CARE, Diagram, Layer, check_size
from teachsim.cube.functions.formula import Dnf
from teachsim.cube.functions.subcubes import Subcubes
from teachsim.cube.proofs.enumeration import ListEnumeration
from teachsim.cube.proofs.structure import Structure
from teachsim.cube.tasks.task import CubeTask

_BATCH = 1 << 13


class ListedTask(CubeTask):
    """Every input that is not listed is a don't-care. Equal inputs must have equal labels.

    Scattered inputs have a huge decision diagram and are never hit by chance, so draws and proofs use the list.
    """

    structure: "_ListedStructure"

    def __init__(self, inputs: Bits, labels: Labels, *, input_names: Sequence[str] | None = None) -> None:
        packed = np.packbits(inputs, axis=1)
        as_bytes = packed.view(f"V{packed.shape[1]}").reshape(len(inputs))  # these sort as bit strings do
        _, firsts = np.unique(as_bytes, return_index=True)
        structure = _ListedStructure(inputs[firsts].astype(np.int8), labels[firsts].astype(np.int8))
        super().__init__(structure.target, domain=structure.domain, input_names=input_names)
        self.structure = structure

    def sample(self, n: int, rng: np.random.Generator, distribution: str = "uniform") -> Inputs:
        if distribution != "uniform":
            return super().sample(n, rng, distribution)
        return self.structure.inputs[rng.integers(0, len(self.structure.inputs), n)]

    def all_inputs(self) -> Iterator[Inputs]:
        return (inputs.copy() for inputs, _ in self.structure.batches())

    def spot_inputs(self, n: int, rng: np.random.Generator) -> Inputs:
        return self.sample(n, rng)

    def covered_inputs(self) -> str:
        return f"the {len(self.structure.inputs):,} listed inputs"

    def proof_methods(self, hypothesis: Hypothesis) -> list[Method]:
        self.check_fit(hypothesis)
        return [_RowEnumeration(self, hypothesis)]

    def as_output(self) -> Output:
        inputs, labels = self.structure.inputs, self.structure.labels
        return super().as_output()._replace(target=Ones(inputs[labels == 1]), domain=Ones(inputs))

    def check_counterexamples(self, order: str, learner_offers: frozenset[str]) -> None:
        """Refuse nothing, since the rows can always be enumerated."""


class _RowEnumeration(ListEnumeration):
    """An enumeration that reads the labels from the list, which is faster than looking each one up."""

    task: ListedTask

    def blocks(self) -> Iterator[Block]:
        for inputs, labels in self.task.structure.batches():
            yield predictions(self.hypothesis, inputs) != labels, partial(np.take, inputs, axis=0)


class _ListedStructure(Structure):
    """``inputs`` are distinct, and in the order of bit strings."""

    def __init__(self, inputs: Bits, labels: Labels) -> None:
        self.inputs, self.labels = inputs, labels
        target, domain = (Dnf.from_subcubes(Subcubes(rows.view(np.uint8))) for rows in (inputs[labels == 1], inputs))
        super().__init__(inputs.shape[1], target, domain, range(inputs.shape[1]))

    def batches(self) -> Iterator[tuple[Bits, Labels]]:
        for start in range(0, len(self.inputs), _BATCH):
            yield self.inputs[start : start + _BATCH], self.labels[start : start + _BATCH]

    def _count(self) -> tuple[int, ...]:
        listed, positives = len(self.labels), int(np.count_nonzero(self.labels))
        return listed - positives, positives, (1 << self.n_inputs) - listed

    def _build_diagram(self) -> Diagram:
        """Merge equal nodes of the inputs' prefix tree, from the last layer up."""
        shared = np.concatenate([[-1], (self.inputs[1:] != self.inputs[:-1]).argmax(axis=1)])
        # For each distinct prefix: its first row, and its node. All other prefixes lead to the node ``unlisted``.
        rows, nodes = np.arange(len(self.inputs)), self.labels.astype(np.int64)
        unlisted, width, size = DONT_CARE, 3, 0
        layers: list[Layer] = []
        for index in reversed(range(self.n_inputs)):
            starts = shared[rows] < index
            prefixes = int(starts.sum())
            children = np.full((prefixes + (prefixes < 1 << index), 2), unlisted, np.int64)
            children[np.cumsum(starts) - 1, self.inputs[rows, index]] = nodes
            pairs, merged = np.unique(children[:, 0] * width + children[:, 1], return_inverse=True)
            layers.append(np.stack(np.divmod(pairs, width), axis=1))
            rows, nodes, unlisted, width = rows[starts], merged[:prefixes], int(merged[-1]), len(pairs)
            check_size(size := size + width)
        return Diagram(self.order, tuple(reversed(layers)))
