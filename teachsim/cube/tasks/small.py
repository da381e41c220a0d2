"""The tasks on the cube that the contract tests of ``teachsim.testing`` use."""

from teachsim.core.bit_vectors import Bits
from teachsim.cube.functions.linear import Linear
from teachsim.cube.tasks.outputs import SeveralOutputs
from teachsim.cube.tasks.python import function_task
from teachsim.cube.tasks.task import CubeTask


def small_tasks() -> dict[str, object]:
    """The tasks, keyed by what is special about each. Most have 4 input bits, so a network compiles for few shapes."""
    # Both ends of the cube are don't-cares, since those are the inputs that a piece is likely to make up.
    with_dont_cares = CubeTask(Linear([2, 1, -2, -1], -1), domain=lambda x: x[:, 0] ^ x[:, 3])
    other_output = CubeTask(Linear([1, 1, 1, 1], -2), domain=lambda x: x[:, 1] ^ x[:, 2])
    return {
        "task 'comparator:m=2'": "comparator:m=2",
        "a task of 4 input bits whose labels are all 0": "constant:d=4,value=0",
        "a task of 4 input bits whose labels are all 1": "constant:d=4,value=1",
        "a task of 4 input bits with one positive": "point:d=4",
        "a task of 4 input bits with don't-cares": with_dont_cares,
        "the parity of 3 input bits, which no halfspace fits": CubeTask(lambda x: x.sum(axis=1) % 2, 3),
        "a task of 4 input bits and 2 outputs, each with its own don't-cares": SeveralOutputs(
            [with_dont_cares, other_output], Bits(2)
        ),
        "a task of 4 input bits whose output is one of 3 named classes": function_task(_how_many),
    }


def _how_many(a: int, b: int, c: int, d: int) -> str:
    return ("few", "few", "half", "most", "most")[a + b + c + d]
