"""What the learners that change only on their own mistakes have in common."""

from abc import abstractmethod

import numpy as np

from teachsim.core.examples import Examples, Mask
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import Domain, Learner
from teachsim.cube.functions.bits import Bits
from teachsim.cube.max_margin.separator import Separator

MAX_CHECKED_INPUTS = 128
"""Past this, one exact test of separability can take longer than the whole trial."""


def count_leading(stop: Mask) -> int:
    """How many entries come before the first true one."""
    return int(stop.argmax()) if stop.any() else len(stop)


class MistakeDriven(Learner):
    """A learner that takes examples in order and ignores those that it gets right, so its mistakes fix its state."""

    needs = frozenset({"cube"})
    cheap = True
    _current: Hypothesis

    @abstractmethod
    def _correct(self, point: Bits, label: int) -> Hypothesis:
        """Learn from a mistake, and give the next hypothesis."""

    def hypothesis(self) -> Hypothesis:
        return self._current

    def count_harmless(self, examples: Examples) -> int:
        return count_leading(self._predict(examples.inputs) != examples.labels) if len(examples) else 0

    def _predict(self, inputs: Bits) -> Bits:
        return self._current.predict(inputs)

    def update(self, examples: Examples) -> None:
        inputs, labels = examples.inputs, examples.labels
        if len(labels) == 1:  # a teacher's usual batch, which needs no window
            if self._predict(inputs).item() != (label := labels.item()):
                self._current = self._correct(inputs[0], label)
            return
        start, window = 0, 32
        while start < len(labels):
            # The window follows the gap between mistakes, so that a long batch is not predicted anew after each.
            wrong = self._predict(inputs[start : start + window]) != labels[start : start + window]
            gap = int(wrong.argmax())
            if wrong[gap]:
                self._current = self._correct(inputs[start + gap], int(labels[start + gap]))
                start, window = start + gap + 1, 32 + 2 * gap
            else:
                start, window = start + window, 2 * window


class SeparabilityCheck:
    """Raises ``Unrealizable`` once no halfspace fits a learner's mistakes.

    The exact test runs after 2 (d + 2)^2 mistakes, and again whenever their number has grown fourfold.
    """

    def __init__(self, domain: Domain) -> None:
        self._n_inputs = domain.n_inputs or 0
        self._separator: Separator | None = None
        self._untested: dict[bytes, int] = {}
        self._mistakes, self._due = 0, 2 * (self._n_inputs + 2) ** 2

    def note(self, point: Bits, label: int) -> None:
        if self._n_inputs > MAX_CHECKED_INPUTS:
            return
        self._untested[point.astype(np.int8, copy=False).tobytes()] = label
        self._mistakes += 1
        if self._mistakes == self._due:
            inputs = np.frombuffer(b"".join(self._untested), np.int8).reshape(-1, self._n_inputs)
            mistakes = Examples(inputs, np.array(list(self._untested.values()), np.int8))
            self._untested, self._due = {}, 4 * self._due
            self._test(mistakes)

    def _test(self, mistakes: Examples) -> None:
        self._separator = self._separator or Separator(self._n_inputs)
        self._separator.add(mistakes)
        self._separator.solve()
