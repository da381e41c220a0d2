"""Drawing a ReLU network's errors where they are too rare to meet in the cube, and too many to list."""

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.method import Method, NotOffered
from teachsim.core.sampling import BATCH
from teachsim.core.target import Target, are_errors
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.structure import Structure

MOST_INPUTS = 64
_DRAWS_AT_ONCE = 1 << 21
_MOST_DRAWS = 1 << 31
_MOST_CLOSE_CALLS = 1 << 18
"""No bound clears a score of exactly 0, so the sets can shrink onto such inputs, and each is slow to decide."""
_DRAWS_FOR_A_SET = 48
"""Making the open sets smaller takes about the time of this many draws for each."""
_DRAWS_FOR_AN_ERROR = 4000
"""Listing an error takes about the time of this many draws, with an allowance for the sets' getting smaller."""


class OpenSets(Method):
    """Rejection sampling from the sets that a shallow branch and bound leaves open, which hold every error.

    Each input in them is equally likely. What it does next depends on how many errors it has met and not on which,
    so those it returns are uniform. It gives way where listing them all is cheaper.
    """

    name = "sampling"

    def __init__(self, task: Target, structure: Structure, network: ReluNetwork) -> None:
        self._task, self._structure, self._network = task, structure, network

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        if self._network.n_inputs > MOST_INPUTS:
            raise NotOffered
        from teachsim.cube.proofs.relu.frontier import Frontier

        frontier = Frontier(self._network, self._structure.diagram())
        found: dict[bytes, Inputs] = {}
        drawn, n_close, draws_of_each_error = 0, 0, 0.0
        while drawn < _MOST_DRAWS and frontier.n_sets:
            suspects = frontier.draw_suspects(_DRAWS_AT_ONCE, rng)
            for start in range(0, len(suspects), BATCH):
                batch = suspects[start : start + BATCH]
                errors = batch[are_errors(self._task, self._network, batch)]
                for error in errors:
                    found.setdefault(error.tobytes(), error)
                    if len(found) == n:
                        return np.array(list(found.values()))
                n_close += len(batch) - len(errors)
                if n_close > _MOST_CLOSE_CALLS:
                    raise NotOffered
            drawn += _DRAWS_AT_ONCE
            draws_of_each_error += _DRAWS_AT_ONCE / frontier.size
            n_errors = (len(found) + 3) / draws_of_each_error  # hopeful, so that an unlucky start does not end it
            while frontier.n_sets * _DRAWS_FOR_A_SET < drawn and frontier.deepen():
                pass
            if (n - len(found)) * frontier.size / n_errors > n_errors * _DRAWS_FOR_AN_ERROR:
                break
        raise NotOffered
