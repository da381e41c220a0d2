"""Drawing errors by rejection, where they are too rare for a quick look and too many to list."""

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.method import Method, NotOffered
from teachsim.core.sampling import BATCH
from teachsim.core.target import Target, are_errors
from teachsim.cube.functions.bits import random_bits

_INPUTS_FOR_A_DRAW = 256
"""A draw costs about as much as this many inputs of the kernel's enumeration."""
_DRAWS_FOR_AN_ERROR = 16
"""Branch and bound lists an error in about the time of this many draws."""


class Rejection(Method):
    """It goes on while the rate of errors so far makes it the cheapest method.

    When it gives up depends on how many errors it has met and not on which, so those it returns are uniform.
    """

    name = "sampling"

    def __init__(self, task: Target, hypothesis: Hypothesis, n_inputs: int) -> None:
        self._task, self._hypothesis, self._n_inputs = task, hypothesis, n_inputs

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        found: dict[bytes, Inputs] = {}
        drawn = 0
        while drawn == 0 or self._is_cheapest(n - len(found), len(found), drawn):
            inputs = random_bits(BATCH, self._n_inputs, rng)
            wrong = are_errors(self._task, self._hypothesis, inputs)
            drawn += BATCH
            for error in inputs[wrong]:
                found.setdefault(error.tobytes(), error)
                if len(found) == n:
                    return np.array(list(found.values()))
        raise NotOffered

    def _is_cheapest(self, missing: int, found: int, drawn: int) -> bool:
        rate = (found + 3) / drawn  # hopeful, so that an unlucky start does not end the search
        others = (1 << self._n_inputs) * min(1 / _INPUTS_FOR_A_DRAW, rate * _DRAWS_FOR_AN_ERROR)
        return missing / rate < others and drawn < 2 * others
