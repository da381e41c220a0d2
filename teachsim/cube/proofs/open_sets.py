"""Drawing a ReLU network's errors where they are too rare to meet in the cube, and too many to list."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs
from teachsim.core.method import NotOffered
from teachsim.core.sampling import BATCH
from teachsim.core.target import Target
from teachsim.cube.functions.bits import Bits, random_bits
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.branch_and_bound import count_work
from teachsim.cube.proofs.rejection import Rejection
from teachsim.cube.proofs.relu.splits import FREE, OPPOSITE, SAME
from teachsim.cube.proofs.structure import Structure

_ENOUGH_SETS = 1 << 17
_MOST_WORK = 2 * 10**10
_MOST_BYTES = 1 << 27
_MOST_DRAWS = 1 << 26
_DRAWS_FOR_AN_ERROR = 128
"""At these sizes, branch and bound lists an error in about the time of this many draws."""


class OpenSets(Rejection):
    """Rejection sampling from the sets that a shallow branch and bound leaves open, which hold every error.

    The sets do not overlap, and each input in them is equally likely, so the errors that it returns are uniform.
    """

    def __init__(self, task: Target, structure: Structure, network: ReluNetwork) -> None:
        super().__init__(task, network, structure.n_inputs)
        self._structure, self._network = structure, network

    def _draw(self, rng: np.random.Generator) -> Inputs:
        if len(self._sets) == 0:
            raise NotOffered
        ends, _ = self._sizes
        chosen = ends.searchsorted(rng.integers(ends[-1], size=BATCH), "right")
        return _one_from_each(self._sets[chosen], self._structure.diagram().order, rng)

    def _cost_of_others(self, rate: float) -> float:
        ends, unit_bits = self._sizes
        n_errors = rate * int(ends[-1]) * 2.0 ** min(unit_bits, 100)
        return min(n_errors * _DRAWS_FOR_AN_ERROR, _MOST_DRAWS)

    @cached_property
    def _sizes(self) -> tuple[NDArray[np.int64], int]:
        """The running total of the sets' sizes, and the log of its unit. The sizes differ by a factor of 2 at most."""
        n_free = (self._sets == FREE).sum(axis=1)
        return np.cumsum(1 << (n_free - n_free.min())), int(n_free.min())

    @cached_property
    def _sets(self) -> Bits:
        """It searches deeper and deeper, until the sets are many or a search meets a limit."""
        from teachsim.cube.proofs.relu.branching import Search, start_search

        network, diagram = self._network, self._structure.diagram()
        start_search(network, diagram)  # for its checks
        sets, nodes_left = np.full((1, network.n_inputs), FREE, np.int8), _MOST_WORK // count_work(network)
        for few_free in range(network.n_inputs - 2, 0, -2):
            search = Search(network, diagram, few_free)
            smaller = search.advance(nodes_left, min(8 * len(sets), _MOST_BYTES // network.n_inputs))
            if not search.finished:
                break
            sets, nodes_left = smaller, nodes_left - search.visited
            if not 0 < len(sets) < _ENOUGH_SETS:
                break
        return sets


def _one_from_each(sets: Bits, order: tuple[int, ...], rng: np.random.Generator) -> Bits:
    """One uniform input from each set."""
    bits = random_bits(len(sets), len(order), rng)
    before = np.empty(len(order), np.intp)
    before[list(order)] = np.roll(order, 1)
    is_linked = sets >= SAME
    chosen = (bits & (sets == FREE)) | (is_linked & (bits[:, before] ^ (sets == OPPOSITE)))
    inputs: Bits = chosen | (sets == 1)
    return inputs
