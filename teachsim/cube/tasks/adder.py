"""Binary addition, as a circuit with an output for each bit of the sum."""

from collections.abc import Sequence

from teachsim.core.bit_vectors import Bits
from teachsim.core.numbers import as_count
from teachsim.cube.functions.formula import B, Formula
from teachsim.cube.tasks.decimal_form import DecimalForm
from teachsim.cube.tasks.outputs import SeveralOutputs
from teachsim.cube.tasks.task import CubeTask

MAX_BITS = 256


def adder(m: int = 4) -> SeveralOutputs:
    """LEFT + RIGHT for two m-bit numbers. Each number, and the m + 1 bits of the sum, has its top bit first.

    Args:
        m: The number of bits in each of the two numbers.
    """
    m = as_count(m, "m", 1, MAX_BITS)
    names = [f"{side}{bit}" for side in ("left", "right") for bit in reversed(range(m))]
    order = [half + bit for bit in range(m) for half in (0, m)]
    columns = list(reversed(range(m + 1)))
    parts = [CubeTask(_SumBit(m, column), order=order, input_names=names) for column in columns]
    task = SeveralOutputs(parts, Bits(m + 1, [f"sum{column}" for column in columns]))
    task.text_form = DecimalForm("What is {left} + {right}? Answer:")
    return task


class _SumBit(Formula):
    """The bit of the sum that is worth 2 ** column."""

    def __init__(self, m: int, column: int) -> None:
        self._m, self._column, self.n_inputs = m, column, 2 * m

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        pairs = list(zip(variables[: self._m], variables[self._m :], strict=True))[::-1]
        carry = ~true
        for left, right in pairs[: self._column]:
            carry = (left & right) | (carry & (left ^ right))
        if self._column == self._m:
            return carry
        left, right = pairs[self._column]
        return left ^ right ^ carry
