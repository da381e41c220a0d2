"""Drawing a ReLU network's errors where they are too rare to meet in the cube, and too many to list."""

from functools import cached_property

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.method import Method, NotOffered
from teachsim.core.sampling import BATCH
from teachsim.core.target import Target, are_errors
from teachsim.cube.functions.bits import Bits, random_bits
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.branch_and_bound import count_work
from teachsim.cube.proofs.relu.splits import FREE, OPPOSITE, SAME
from teachsim.cube.proofs.structure import Structure

_ENOUGH_SETS = 1 << 17
_MOST_WORK = 2 * 10**10
_MOST_BYTES = 1 << 27
_MOST_DRAWS = 1 << 26


class OpenSets(Method):
    """Rejection sampling from the sets that a shallow branch and bound leaves open, which hold every error.

    The sets do not overlap, and each input in them is equally likely, so the errors that it returns are uniform.
    """

    name = "sampling"

    def __init__(self, task: Target, structure: Structure, network: ReluNetwork) -> None:
        self._task, self._structure, self._network = task, structure, network

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        sets, order = self._sets, self._structure.diagram().order
        if len(sets) == 0:
            raise NotOffered
        n_free = (sets == FREE).sum(axis=1)
        ends = np.cumsum(1 << n_free - n_free.min())  # the sizes differ by a factor of 2 at most
        found: dict[bytes, Inputs] = {}
        drawn = 0
        # It goes on while the rate so far, taken hopefully, would finish in time.
        while (len(found) + 8) * _MOST_DRAWS > n * drawn and drawn < _MOST_DRAWS:
            inputs = draw_from(sets[ends.searchsorted(rng.integers(ends[-1], size=BATCH), "right")], order, rng)
            drawn += BATCH
            for error in inputs[are_errors(self._task, self._network, inputs)]:
                found.setdefault(error.tobytes(), error)
                if len(found) == n:
                    return np.array(list(found.values()))
        raise NotOffered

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


def draw_from(sets: Bits, order: tuple[int, ...], rng: np.random.Generator) -> Bits:
    """One uniform input from each set."""
    bits = random_bits(len(sets), len(order), rng)
    before = np.empty(len(order), np.intp)
    before[list(order)] = np.roll(order, 1)
    is_linked = sets >= SAME
    chosen = (bits & (sets == FREE)) | (is_linked & (bits[:, before] ^ (sets == OPPOSITE)))
    inputs: Bits = chosen | (sets == 1)
    return inputs
