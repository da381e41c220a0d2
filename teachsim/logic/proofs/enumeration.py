"""Trying a model on every problem of a finite domain."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from teachsim.core.enumeration import Block, Enumeration
from teachsim.core.examples import Examples, Mask
from teachsim.core.exceptions import PieceError
from teachsim.core.hypothesis import Hypothesis, predictions
from teachsim.logic.domain import LogicDomain, TracedExamples
from teachsim.logic.problem import Problem
from teachsim.logic.proofs.search import QuickSearch
from teachsim.logic.vocabulary import Rows

BLOCK = 4096
_CHEAP_TO_COUNT = 1 << 16


class ProblemEnumeration(Enumeration):
    """Tries a model on every problem, in blocks. The errors found are where the next model's search starts."""

    task: LogicDomain

    def __init__(
        self, task: LogicDomain, hypothesis: Hypothesis, rows_at: Callable[..., Rows], search: QuickSearch
    ) -> None:
        super().__init__(task, hypothesis)
        self._size, self._rows_at, self._search = task.count_inputs(), rows_at, search
        self._wrong: dict[int, Mask] = {}
        self.counts_quickly, self.note = self._size <= _CHEAP_TO_COUNT, f"on {task.domain}"

    def blocks(self, shuffled: bool = False) -> Iterator[Block]:
        starts = np.arange(0, self._size, BLOCK)
        for start in (np.random.default_rng(0).permutation(starts) if shuffled else starts).tolist():
            if start not in self._wrong:
                rows = self._rows_at(np.arange(start, min(start + BLOCK, self._size)))
                self._wrong[start] = self.task.mistakes(self.hypothesis, self.task.examples(rows))
            yield self._wrong[start], partial(self._rows_after, start)

    def _rows_after(self, start: int, places: NDArray[np.intp]) -> Rows:
        return self._rows_at(start + places)

    def witness(self) -> Rows:
        for wrong, fetch in self.blocks(shuffled=True):  # errors gather among the last sets of rules
            if wrong.any():
                self._search.weak_points = fetch(np.flatnonzero(wrong))
                return self._search.weak_points[:1]
        return self.task.input_space.empty()

    def random(self, n: int, rng: np.random.Generator) -> Rows:
        """Draw problems without replacement, and keep the first errors, which are uniform among all errors."""
        ranks, errors, size = rng.choice(self._size, self._size // 16, replace=False), [], max(n, 16)
        while len(ranks):
            rows, ranks, size = self._rows_at(ranks[:size]), ranks[size:], min(2 * size, BLOCK)
            errors.append(rows[self.task.mistakes(self.hypothesis, self.task.examples(rows))])
            if sum(map(len, errors)) >= n:
                return np.concatenate(errors)[:n]
        return super().random(n, rng)

    def audit(self, examples: Examples) -> None:
        """Recheck the proof's two shortcuts: its labels come from compiled code, and it decodes few answers."""
        assert isinstance(examples, TracedExamples)
        spell, answers = self.task.format_input, predictions(self.hypothesis, examples.inputs)
        for row, label, trace, answer in zip(examples.inputs, examples.labels, examples.traces, answers, strict=True):
            solution = Problem.from_tokens(self.task.vocabulary.decode(row)).solve()
            if (solution.label, solution.trace) != (label, spell(trace)):
                raise PieceError(f"the compiled forward chainer and the plain one disagree on {spell(row)}")
            if answer != label:
                raise PieceError(
                    f"the input {spell(row)} was right in the proof, and wrong when decoded in another batch"
                )
