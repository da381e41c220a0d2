"""What all tasks on the cube share, whatever their outputs."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis, predictions
from teachsim.core.pictures import Layout, Picture
from teachsim.core.spaces import BitCoded, Space
from teachsim.core.task import Task
from teachsim.cube.distributions.naming import DISTRIBUTIONS
from teachsim.cube.functions.bits import cube_in_blocks, random_bits
from teachsim.cube.pictures import square, structure_of
from teachsim.cube.proofs.structure import TABULATION_LIMIT

_MUTATIONS, _MUTATED_BATCHES = 256, 8


class BitInputs(Task):
    """A task whose inputs are vectors of ``n_inputs`` bits."""

    offers = frozenset({"cube", "levels"})
    distributions: tuple[str, ...] = DISTRIBUTIONS
    output_space: BitCoded
    n_inputs: int
    input_names: tuple[str, ...]

    @cached_property
    def input_space(self) -> Bits:
        return Bits(self.n_inputs, self.input_names)

    def examples(self, inputs: Inputs) -> Examples:
        return Examples(inputs := self._as_array(inputs), self.label(inputs))

    def _as_array(self, inputs: object) -> Inputs:
        """An array is taken as it is, for speed. Anything else may carry names."""
        return inputs if type(inputs) is np.ndarray else self.as_inputs(inputs)

    def all_inputs(self) -> Iterator[Inputs] | None:
        if self.n_inputs > TABULATION_LIMIT:
            return None
        return (inputs[self.contains(inputs)] for inputs in cube_in_blocks(self.n_inputs))

    def spot_inputs(self, n: int, rng: np.random.Generator) -> Inputs:
        """From the whole cube, don't-cares included, since a domain may be costly to sample."""
        return random_bits(n, self.n_inputs, rng)

    def replay_layout(self, rng: np.random.Generator) -> Layout:
        return square(self.input_names, rng)

    def replay_pictures(self, hypothesis: Hypothesis, probe: Inputs, is_proved: bool) -> Iterable[Picture]:
        return structure_of(hypothesis, self.input_names)

    def check_size(self, n_inputs: int | None, what: str = "hypothesis") -> None:
        if n_inputs not in (None, self.n_inputs):
            raise InputError(f"the {what} has {n_inputs} input bits and the task {self.n_inputs}")

    def _other_outputs(self, theirs: Space) -> InputError:
        """The error for a model whose output is of another kind or size."""
        problem = f"the task's output is {self.output_space} and the model's is {theirs}"
        if isinstance(self.output_space, Bits) or isinstance(theirs, Bits):
            problem += "; choose one output of a file as in file:path=adder.pla,output=0"
        return InputError(problem)

    def suspect_inputs(
        self, hypothesis: Hypothesis, drawn: Inputs, errors: Inputs | None, rng: np.random.Generator
    ) -> Iterator[Inputs]:
        yield from self._bisections(hypothesis, drawn, rng)
        if errors is not None:
            yield from (_mutations(errors, rng) for _ in range(_MUTATED_BATCHES))

    def _bisections(self, hypothesis: Hypothesis, inputs: Inputs, rng: np.random.Generator) -> Iterator[Inputs]:
        """Points ever closer to where one of the hypothesis's outputs changes."""
        space = self.output_space
        output = rng.integers(len(space.bit_names)) if len(space.bit_names) > 1 else 0

        def is_one(batch: Inputs) -> Inputs:
            return np.equal(space.to_bits(predictions(hypothesis, batch, space))[:, output], 1)

        zeros, ones = inputs[~(positive := is_one(inputs))], inputs[positive]
        pairs = min(len(zeros), len(ones))
        zeros, ones = zeros[:pairs], ones[:pairs]
        for _ in range(self.n_inputs.bit_length() if pairs else 0):
            middle = np.where(rng.random(zeros.shape) < 0.5, zeros, ones)
            yield middle
            positive = is_one(middle)[:, None]
            zeros, ones = np.where(positive, zeros, middle), np.where(positive, middle, ones)


def _mutations(errors: Inputs, rng: np.random.Generator) -> Inputs:
    """Recent errors, some crossed with another, with a few bits flipped."""
    parents = errors[(rng.random((2, _MUTATIONS)) ** 2 * len(errors)).astype(int)]
    crossed = rng.random(parents[0].shape) < rng.choice([0, 0.5], (_MUTATIONS, 1))
    flipped = rng.random(parents[0].shape) < rng.integers(1, 4, (_MUTATIONS, 1)) / max(errors.shape[1], 4)
    children: Inputs = np.where(crossed, *parents) ^ flipped
    return children
