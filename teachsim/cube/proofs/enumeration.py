"""Enumerating the cube a block at a time, with the fastest way to label each side."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.enumeration import Block, Enumeration
from teachsim.core.examples import Inputs, Mask
from teachsim.core.exceptions import Intractable
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.target import Target
from teachsim.cube.functions.bits import from_indices
from teachsim.cube.functions.linear import Linear
from teachsim.cube.proofs.branch_and_bound import ERROR_LIMIT
from teachsim.cube.proofs.structure import ENUMERATION_LIMIT, Structure

_QUICK_TO_COUNT, _QUICK_FOR_THE_KERNEL = 20, 26
_DENSE = 1 << 13


class ListEnumeration(Enumeration):
    """It ranks a halfspace's errors in integers, so that rounding makes no ties."""

    def sizes(self, errors: Inputs, order: str) -> NDArray[Any]:
        if isinstance(self.hypothesis, Linear):
            return abs(self.hypothesis.integer_scores(errors))
        return super().sizes(errors, order)


class CubeEnumeration(ListEnumeration):
    """Tries every input of the cube. A subclass says which inputs of each block are wrong."""

    def __init__(self, task: Target, hypothesis: Hypothesis) -> None:
        super().__init__(task, hypothesis)
        self.n_inputs = task.n_inputs or 0
        self.counts_quickly = self.n_inputs <= _QUICK_TO_COUNT

    def masks(self) -> Iterator[Mask]:
        raise NotImplementedError

    def blocks(self) -> Iterator[Block]:
        if self.n_inputs > ENUMERATION_LIMIT:
            raise Intractable(f"enumeration stops at {ENUMERATION_LIMIT} input bits")
        for block, wrong in enumerate(self.masks()):
            yield wrong, partial(self._inputs_at, block * len(wrong))

    def _inputs_at(self, start: int, places: NDArray[np.intp]) -> Inputs:
        return from_indices(start + places, self.n_inputs)


def wrong_masks(structure: Structure, hypothesis: Hypothesis) -> Iterator[Mask]:
    """For each block of the cube, the inputs on which a hypothesis of one bit is wrong."""
    predicted = structure.blocks.labeller(hypothesis)
    for block, values in enumerate(structure.block_values()):
        # OFF is 0 and ON is 1, so only an error gives 1 here; a don't-care gives 2 or 3.
        difference = values ^ predicted(block)
        yield difference.view(np.bool_) if structure.domain is None else difference == 1


class OneBitEnumeration(CubeEnumeration):
    def __init__(self, task: Target, structure: Structure, hypothesis: Hypothesis) -> None:
        super().__init__(task, hypothesis)
        self._structure = structure

    def masks(self) -> Iterator[Mask]:
        return wrong_masks(self._structure, self.hypothesis)


class NetworkEnumeration(OneBitEnumeration):
    """A full pass keeps the errors if they are few, so that drawing among them needs no second one."""

    def __init__(self, task: Target, structure: Structure, hypothesis: Hypothesis) -> None:
        super().__init__(task, structure, hypothesis)
        self.counts_quickly = self.n_inputs <= _QUICK_FOR_THE_KERNEL
        self._listed: NDArray[np.intp] | None = None

    def blocks(self) -> Iterator[Block]:
        if (listed := self._listed) is not None:
            yield np.ones(len(listed), np.bool_), lambda places: self._inputs_at(0, listed[places])
            return
        indices, count = [np.empty(0, np.intp)], 0
        for block, (wrong, fetch) in enumerate(super().blocks()):
            if count <= ERROR_LIMIT and (here := np.count_nonzero(wrong)):
                count += int(here)
                if here > _DENSE and count > ERROR_LIMIT // 16:
                    count = ERROR_LIMIT + 1  # they will not be few
                indices.append(block * len(wrong) + np.flatnonzero(wrong))
            yield wrong, fetch
        if count <= ERROR_LIMIT:
            self._listed = np.concatenate(indices)
