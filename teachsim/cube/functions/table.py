"""Boolean functions given by all their values."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from teachsim.core.examples import Inputs, Labels
from teachsim.cube.functions.diagram import Diagram
from teachsim.cube.functions.formula import B, Formula


class TruthTable(Formula):
    """``values[k]`` is the label of the k-th input in the order of bit strings."""

    n_inputs: int

    def __init__(self, values: Labels) -> None:
        self.values = np.array(values, np.int8)
        self.values.setflags(write=False)
        self.n_inputs = len(values).bit_length() - 1

    def predict(self, inputs: Inputs) -> Labels:
        labels: Labels = self.values[np.asarray(inputs) @ (1 << np.arange(self.n_inputs)[::-1])]
        return labels

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        return Diagram.from_table(self.values).evaluate(variables, true)

    @cached_property
    def is_computed(self) -> bool:
        """Whether teachsim filled it in from a Python function. A cached property is no part of a sweep's keys."""
        return False

    def rewired(self, places: Sequence[int]) -> "TruthTable":
        """The same function, with its input i moved to ``places[i]``."""
        table = TruthTable(self.values.reshape((2,) * self.n_inputs).transpose(np.argsort(places)).ravel())
        table.is_computed = self.is_computed
        return table


def computed_table(values: Labels) -> TruthTable:
    table = TruthTable(values)
    table.is_computed = True
    return table
