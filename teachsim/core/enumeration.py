"""Finding errors by trying every input, a block at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs, Mask
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.method import Method
from teachsim.core.ranks import distinct_ranks
from teachsim.core.target import Target, error_sizes, listed_inputs

Block = tuple[Mask, Callable[[NDArray[np.intp]], Inputs]]
"""Which inputs of a block are errors, and a function that fetches inputs by their indices in the block."""


class Enumeration(Method):
    """The proof method that tries every input which the task lists.

    Its memory holds only one block of inputs and the errors that were asked for, whatever the size of the domain. A
    domain that has a faster way to try inputs overrides ``blocks``.
    """

    name = "enumeration"
    counts_quickly = True

    def __init__(self, task: Target, hypothesis: Hypothesis) -> None:
        self.task, self.hypothesis = task, hypothesis

    def blocks(self) -> Iterator[Block]:
        for inputs in listed_inputs(self.task):
            yield self.task.mistakes(self.hypothesis, self.task.examples(inputs)), partial(np.take, inputs, axis=0)

    def sizes(self, errors: Inputs, order: str) -> NDArray[Any]:
        return error_sizes(self.task, self.hypothesis, errors, order)

    def first(self, n: int) -> Inputs:
        found: list[Inputs] = []
        for wrong, fetch in self.blocks():
            if not found or wrong.any():
                found.append(fetch(np.flatnonzero(wrong)[:n]))
                n -= len(found[-1])
            if n == 0:
                break
        return np.concatenate(found)

    def worst(self, n: int) -> Inputs:
        return self._least(n, "worst")

    def nearest(self, n: int) -> Inputs:
        return self._least(n, "nearest")

    def _least(self, n: int, order: str) -> Inputs:
        """Find the errors with the largest or the smallest |score|. The stable sort keeps the first among ties."""
        best: Inputs | None = None
        best_keys: list[NDArray[Any]] = []
        for wrong, fetch in self.blocks():
            errors = fetch(np.flatnonzero(wrong))
            if len(errors):
                keys = np.concatenate([*best_keys, (-1 if order == "worst" else 1) * self.sizes(errors, order)])
                keep = np.argsort(keys, kind="stable")[:n]
                best = (errors if best is None else np.concatenate([best, errors]))[keep]
                best_keys = [keys[keep]]
        return errors if best is None else best

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        ranks = np.array(distinct_ranks(self.count(), n, rng), np.int64)
        wanted = np.sort(ranks)
        found: list[Inputs] = []
        passed = 0
        for wrong, fetch in self.blocks():
            here = int(np.count_nonzero(wrong))
            start, end = np.searchsorted(wanted, [passed, passed + here])
            if end > start or not found:
                found.append(fetch(np.flatnonzero(wrong)[wanted[start:end] - passed]))
            passed += here
            if end == len(wanted):
                break
        return np.concatenate(found)[np.searchsorted(wanted, ranks)]

    def count(self) -> int:
        return sum(int(np.count_nonzero(wrong)) for wrong, _ in self.blocks())
