"""What the environments add on the cube, where a hypothesis can be a halfspace or a formula for each output.

No other module of this package imports the cube.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.hypothesis import Hypothesis
from teachsim.core.per_output import PerOutput
from teachsim.core.spaces import BIT, BitCoded
from teachsim.core.task import Task
from teachsim.cube.functions.bits import check_input_count
from teachsim.cube.functions.formula import Dnf
from teachsim.cube.functions.linear import Linear, linear_from_integers
from teachsim.cube.proofs.structure import ENUMERATION_LIMIT
from teachsim.cube.tasks.outputs import SeveralOutputs
from teachsim.cube.tasks.task import CubeTask

__all__ = ["ENUMERATION_LIMIT", "check_input_count"]

Floats = NDArray[np.float32]


def has_no_dont_cares(task: Task) -> bool:
    """True only where that is certain, so that a step can skip the question."""
    return isinstance(task, CubeTask) and task.structure.domain is None


def target_of(task: Task) -> Hypothesis | None:
    """The task's target as a hypothesis, if it has one."""
    if isinstance(task, SeveralOutputs):
        return PerOutput([part.structure.target for part in task.parts], task.output_space)
    return task.structure.target if isinstance(task, CubeTask) else None


def halfspace_of(task: Task) -> Linear | None:
    """The task's target, if that is one halfspace."""
    return target if isinstance(target := target_of(task), Linear) else None


def weights_shape(n_inputs: int, outputs: BitCoded) -> tuple[int, ...]:
    """The weights and then the bias, in a row for each output if there are several."""
    return (n_inputs + 1,) if outputs == BIT else (len(outputs.bit_names), n_inputs + 1)


def unit_weights(function: Hypothesis | None, shape: tuple[int, ...]) -> Floats:
    """Each output's weights and bias, divided by the largest in size. A function that is no halfspace gets zeros."""
    if isinstance(function, Linear):
        largest = max(map(abs, function.numerators)) or 1
        return np.array([numerator / largest for numerator in function.numerators], np.float32)
    if isinstance(function, PerOutput) and len(shape) == 2:
        return np.stack([unit_weights(part, shape[1:]) for part in function.parts])
    return np.zeros(shape, np.float32)


def from_weights(numbers: NDArray[Any], outputs: BitCoded) -> Hypothesis:
    """The halfspaces whose weights and bias are these numbers, one output after another."""
    return _joined([Linear(row[:-1], row[-1]) for row in numbers.reshape(len(outputs.bit_names), -1)], outputs)


def random_halfspaces(n_inputs: int, outputs: BitCoded, rng: np.random.Generator) -> Hypothesis:
    rows = [rng.integers(-8, 8, n_inputs + 1, endpoint=True).tolist() for _ in outputs.bit_names]
    return _joined(list(map(linear_from_integers, rows)), outputs)


def random_conjunctions(n_inputs: int, outputs: BitCoded, rng: np.random.Generator) -> Hypothesis:
    rows = [rng.integers(0, 3, n_inputs).tolist() for _ in outputs.bit_names]  # 2 leaves the input out
    terms = [tuple((i, value) for i, value in enumerate(row) if value < 2) for row in rows]
    return _joined([Dnf([term], n_inputs) for term in terms], outputs)


def _joined(parts: Sequence[Hypothesis], outputs: BitCoded) -> Hypothesis:
    return parts[0] if outputs == BIT else PerOutput(parts, outputs)
