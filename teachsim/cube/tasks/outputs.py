"""Tasks on the cube whose output is several bits, or a class."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from teachsim.core.bit_vectors import OPEN, Bits, check_order
from teachsim.core.enumeration import Enumeration
from teachsim.core.examples import Inputs, Labels, Mask
from teachsim.core.exceptions import InputError, Intractable, NoProofFile
from teachsim.core.hypothesis import Hypothesis, NamedInputs, Predictor, predictions
from teachsim.core.method import Method
from teachsim.core.names import check_positions
from teachsim.core.per_output import PerOutput
from teachsim.core.sampling import Sampling
from teachsim.core.spaces import BitCoded, Classes
from teachsim.core.task import Task
from teachsim.cube.evidence import proof_files
from teachsim.cube.functions.diagram import DONT_CARE, ON
from teachsim.cube.functions.formula import Combined, Formula
from teachsim.cube.functions.linear import Linear
from teachsim.cube.proofs.blocks import BLOCK_BITS
from teachsim.cube.proofs.outputs import AnyOutputDiagram, EachOutput, OutputsEnumeration
from teachsim.cube.proofs.structure import ENUMERATION_LIMIT
from teachsim.cube.tasks.base import BitInputs
from teachsim.cube.tasks.listed import ListedTask
from teachsim.cube.tasks.matching import as_given
from teachsim.cube.tasks.task import CubeTask

_KERNELS_FROM = 13
"""With fewer input bits than this, one call for all outputs is faster than a fast path for each."""


class SeveralOutputs(BitInputs):
    """A task with a ``CubeTask`` for each bit of its output. They have the same inputs, and their own don't-cares.

    One sample is one input with all its outputs. An output that is a don't-care on that input has the label -1, and an
    input on which all outputs are don't-cares is outside the domain.
    """

    distributions = ("uniform", "product", "mixture")

    def __init__(self, parts: Sequence[CubeTask], space: BitCoded) -> None:
        self.parts, self.output_space = tuple(parts), space
        self.n_inputs, self.input_names = parts[0].n_inputs, parts[0].input_names
        self.details: dict[str, Any] = {}
        """Further facts for ``describe``, such as the file that the task came from."""

    def label(self, inputs: Inputs) -> Labels:
        inputs = self._as_array(inputs)
        columns = [np.where(part.contains(inputs), part.label(inputs), np.int8(OPEN)) for part in self.parts]
        return self.output_space.from_bits(np.stack(columns, axis=1))

    @cached_property
    def _whole(self) -> CubeTask:
        """A task of one bit with this task's domain, which draws from it and counts it."""
        domains = [part.structure.domain for part in self.parts]
        cared = [part for part in self.parts if not part.is_empty]
        if all(isinstance(part, ListedTask) for part in cared):
            rows = np.concatenate([rows for part in cared for rows in part.all_inputs() or ()])
            return ListedTask(rows, np.zeros(len(rows), np.int8), input_names=self.input_names)
        domain = None if None in domains else _union([domain for domain in domains if domain is not None])
        # The last output of a circuit tends to read the most inputs, so its order suits the others too.
        order = self.parts[-1].structure.order
        return CubeTask(Linear([0] * self.n_inputs), domain=domain, order=order, input_names=self.input_names)

    @cached_property
    def _with_levels(self) -> CubeTask:
        """The task ``_whole``, with levels: first the inputs where no output is 1, then those where each output is.

        The outputs' levels come in the order of their size, the rarest last.
        """
        whole, bit_names = self._whole.structure, self.output_space.bit_names
        ones = [_ones(part) for part in self.parts]
        regions = {f"output-{name}".replace(":", "-"): region for name, region in zip(bit_names, ones, strict=True)}
        regions["no-output"] = _complement(_union(ones))
        sizes = {
            name: CubeTask(region, self.n_inputs, domain=whole.domain, order=whole.order).structure.counts()[ON]
            for name, region in regions.items()
        }
        names = sorted(filter(sizes.__getitem__, regions), key=lambda name: (name != "no-output", -sizes[name]))
        return CubeTask(whole.target, domain=whole.domain, order=whole.order, levels={n: regions[n] for n in names})

    @property
    def levels(self) -> tuple[str, ...]:
        return self._with_levels.levels

    def contains(self, inputs: Inputs) -> Mask:
        return self._whole.contains(inputs)

    def sample(self, n: int, rng: np.random.Generator, distribution: str = "uniform") -> Inputs:
        if distribution == "support":
            raise InputError("a task with several outputs has no support vectors; choose one output")
        is_plain = distribution.partition(":")[0] in ("uniform", "product")
        return (self._whole if is_plain else self._with_levels).sample(n, rng, distribution)

    def all_inputs(self) -> Iterator[Inputs] | None:
        return self._whole.all_inputs()

    def spot_inputs(self, n: int, rng: np.random.Generator) -> Inputs:
        return self._whole.spot_inputs(n, rng)

    def count_inputs(self) -> int:
        return self._whole.count_inputs()

    def covered_inputs(self) -> str:
        return self._whole.covered_inputs()

    def hints(self) -> Mapping[str, Any]:
        return {"order": list(self.parts[-1].structure.order)}

    def proof_methods(self, hypothesis: Hypothesis) -> Iterator[Method]:
        self.check_size(hypothesis.n_inputs)
        check_order(self.input_space, hypothesis.input_space, "inputs")
        # Where outputs are classes, a part can be wrong and the class still right.
        split = hypothesis if isinstance(hypothesis, PerOutput) and isinstance(self.output_space, Bits) else None
        if isinstance(hypothesis, PerOutput) and hypothesis.output_space != self.output_space:
            raise InputError(f"the hypothesis gives {hypothesis.output_space} and the task {self.output_space}")
        pairs = list(zip(self.parts, split.parts, strict=True)) if split else []
        for part, output in pairs:
            part.check_fit(output)
        if isinstance(self._whole, ListedTask):
            yield Enumeration(self, hypothesis)
            return
        structures = [part.structure for part in self.parts]
        if self.n_inputs > BLOCK_BITS:
            yield Sampling(self, hypothesis, batches=1, uniform=True)
            if split and all(output.shows for output in split.parts):
                yield EachOutput(self, list(zip(self.parts, structures, strict=True)), split)
                yield AnyOutputDiagram(self._whole.structure, structures, split)
        fast = [(part.structure, output) for part, output in pairs] if self.n_inputs >= _KERNELS_FROM else []
        yield OutputsEnumeration(self, hypothesis, fast)
        yield Sampling(self, hypothesis, uniform=True)

    def check_counterexamples(self, order: str, learner_offers: frozenset[str]) -> None:
        if self.n_inputs <= ENUMERATION_LIMIT or isinstance(self._whole, ListedTask):
            return
        if order == "random" and "formula" not in learner_offers:
            raise Intractable(
                f"past {ENUMERATION_LIMIT} input bits, random errors of several outputs can be drawn only for formulas"
            )
        for part in self.parts:
            part.check_counterexamples(order, learner_offers)

    def as_model(self, model: Hypothesis | Task) -> Hypothesis:
        """Outputs are matched by name if both sides have the same names, and otherwise by position."""
        ours, theirs = self.output_space, model.output_space
        if isinstance(model, SeveralOutputs | PerOutput) and isinstance(ours, Bits) and isinstance(theirs, Bits):
            if ours.size == theirs.size:
                pairs = zip(self.parts, ours.places_in(theirs), strict=True)
                return PerOutput([part.as_model(model.parts[place]) for part, place in pairs], ours)
        elif isinstance(model, SeveralOutputs) and isinstance(ours, Classes) and isinstance(theirs, Classes):
            matched = [self.parts[0].as_model(part) for part in model.parts]
            return Predictor(PerOutput(matched, theirs).predict, ours)
        elif isinstance(model, PerOutput) and ours == theirs:
            return PerOutput([self.parts[0].as_model(part) for part in model.parts], ours)
        elif isinstance(model, Hypothesis) and not (model.shows or isinstance(model, PerOutput)):
            names = model.names if isinstance(model, NamedInputs) else None
            check_positions(names, self.input_names, "the model's inputs")
            return model
        elif isinstance(model, Task) and ours == theirs:
            check_positions(model.input_names, self.input_names, "the model's inputs")
            return super().as_model(model)
        raise self._other_outputs(theirs)

    def exactness_proof(self, hypothesis: Hypothesis) -> dict[str, Any]:
        if not isinstance(self.output_space, Bits):
            raise NoProofFile("the task's outputs are classes, which the checker does not read")
        models = hypothesis.parts if isinstance(hypothesis, PerOutput) else [hypothesis] * len(self.parts)
        return proof_files.exactness(self._as_outputs(), list(map(as_given, models)), self.input_names)

    def inseparability_proof(self, inputs: Inputs) -> dict[str, Any]:
        shown = [part.examples(inputs[part.contains(inputs)]) for part in self.parts]
        return proof_files.inseparability(list(zip(self._as_outputs(), shown, strict=True)), self.input_names)

    def _as_outputs(self) -> list[proof_files.Output]:
        named = zip(self.parts, self.output_space.bit_names, strict=True)
        return [part.as_output()._replace(name=name) for part, name in named]

    def describe(self) -> dict[str, Any]:
        """Give facts about the task. The counts are lists with an entry for each output, which is None if unknown."""
        counts = [part.known_counts() for part in self.parts]
        outputs: dict[str, Any] = {"outputs": len(self.parts), "output_names": list(self.output_space.bit_names)}
        if isinstance(self.output_space, Classes):
            outputs = {"classes": list(self.output_space.values)}
        return {
            "inputs": self.n_inputs,
            "positives": [count[ON] for count in counts],
            "dont_cares": [count[DONT_CARE] for count in counts],
            "input_names": list(self.input_names),
            **outputs,
            **self.details,
        }


def _ones(part: CubeTask) -> Hypothesis:
    target, domain = part.structure.target, part.structure.domain
    if domain is None:
        return target
    if isinstance(target, Formula) and isinstance(domain, Formula):
        return Combined(operator.and_, target, domain)
    return Predictor(part.label)


def _union(regions: Sequence[Hypothesis]) -> Hypothesis:
    if len(formulas := [region for region in regions if isinstance(region, Formula)]) == len(regions):
        return Combined(_any, *formulas)
    return Predictor(partial(_any_prediction, regions))


def _any(*values: Any) -> Any:
    return reduce(operator.or_, values)


def _any_prediction(regions: Sequence[Hypothesis], inputs: Inputs) -> Labels:
    return np.logical_or.reduce([predictions(region, inputs) for region in regions])  # type: ignore[no-any-return]


def _complement(region: Hypothesis) -> Hypothesis:
    if isinstance(region, Formula):
        return Combined(operator.invert, region)
    return Predictor(partial(_opposite_prediction, region))


def _opposite_prediction(region: Hypothesis, inputs: Inputs) -> Labels:
    return 1 - predictions(region, inputs)
