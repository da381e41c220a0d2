"""The errors of a ReLU network, from a search that skips the subcubes on which it is provably right."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import Intractable
from teachsim.core.method import Method
from teachsim.core.ranks import distinct_ranks
from teachsim.core.target import Target
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.structure import ENUMERATION_LIMIT, Structure

if TYPE_CHECKING:
    from teachsim.cube.proofs.relu.branching import Search

WORK_LIMIT = 10**12
"""Subcubes times the work of a bound: some minutes. It is a count, not a time, so verdicts are the same everywhere."""
ERROR_LIMIT = 1 << 20
_INPUTS_FOR_A_SUBCUBE = 256
"""The kernel enumerates this many inputs in the time of about two bounds, so a search in vain adds half a pass."""


def count_work(network: ReluNetwork) -> int:
    """About what one bound costs, in weights."""
    return sum(layer.weights.size for layer in network.floats) + 1000


class BranchAndBound(Method):
    """Where errors are few it lists them all, which answers every question."""

    name = "branch-and-bound"

    def __init__(self, task: Target, structure: Structure, network: ReluNetwork) -> None:
        self._task, self._structure, self._network = task, structure, network
        self._found = [np.empty((0, network.n_inputs), np.int8)]
        self._n_found = self._n_close = 0
        self._work = count_work(network)
        self.node_limit = WORK_LIMIT // self._work
        if network.n_inputs <= ENUMERATION_LIMIT:
            self.node_limit = min(self.node_limit, 2**network.n_inputs // _INPUTS_FOR_A_SUBCUBE)

    @cached_property
    def _search(self) -> "Search":
        from teachsim.cube.proofs.relu.branching import start_search

        return start_search(self._network, self._structure.diagram())

    def _advance(self, most_inputs: int) -> None:
        if self._search.visited >= self.node_limit:
            raise Intractable(f"branch and bound gave up after {self.node_limit:,} subcubes")
        if self._n_close > ERROR_LIMIT:
            raise Intractable(f"branch and bound met more than {ERROR_LIMIT:,} errors or close calls")
        a_second = 10**9 // self._work + 1  # so that Ctrl-C is heard
        inputs = self._search.advance(min(a_second, self.node_limit - self._search.visited), most_inputs)
        self._found.append(inputs[self._task.mistakes(self._network, self._task.examples(inputs))])
        self._n_found += len(self._found[-1])
        self._n_close += len(inputs)

    def witness(self) -> Inputs:
        while not self._n_found and not self._search.finished:
            self._advance(1 + min(self._n_close, 4096))
        return next((errors[:1] for errors in self._found if len(errors)), self._found[0])

    @cached_property
    def _errors(self) -> Inputs:
        """All of them, in the order of bit strings."""
        while not self._search.finished:
            self._advance(1 << 14)
        errors = np.concatenate(self._found)
        return errors[np.lexsort(np.packbits(errors, axis=1).T[::-1])]

    def first(self, n: int) -> Inputs:
        return self._errors[:n]

    def worst(self, n: int) -> Inputs:
        return self._errors[np.argsort(-np.abs(self._network.scores(self._errors)), kind="stable")[:n]]

    def nearest(self, n: int) -> Inputs:
        return self._errors[np.argsort(np.abs(self._network.scores(self._errors)), kind="stable")[:n]]

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        return self._errors[distinct_ranks(len(self._errors), n, rng)]

    def count(self) -> int:
        return len(self._errors)
