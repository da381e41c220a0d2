"""Counterexamples that contrast with what the learner has already seen."""

import numpy as np

from teachsim.core.examples import Examples, Inputs, Mask
from teachsim.core.exceptions import InputError
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.target import error_sizes
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View

from .counterexamples import WorstCounterexample

_REMEMBERED = 2048


class NearMiss(Teacher):
    """A bad error that lies a few bit flips from examples of the other label.

    Such a pair shows a flexible learner which bits matter. The teacher picks the error with the largest |score| times
    its closeness. The closeness is the sum of exp(-decay * flips) over the examples of the other label, among the last
    2,048 that were shown.

    Args:
        candidates: How many of the worst errors to choose among.
        decay: How quickly an example stops counting as close, for each bit in which it differs.
    """

    needs = frozenset({"cube", "history", "scores"})

    def __init__(self, candidates: int = 1024, decay: float = 0.5) -> None:
        if not 0 <= decay <= 100:
            raise InputError(f"decay must be between 0 and 100, not {decay}")
        self._candidates, self._decay = as_count(candidates, "candidates", 1, 1 << 16), decay

    def start(self, task: Task, learner: BaseLearner) -> None:
        WorstCounterexample().start(task, learner)

    def __call__(self, view: View) -> Inputs:
        errors, shown = view.counterexamples(self._candidates, "worst"), view.history[-_REMEMBERED:]
        if len(errors) < 2 or len(shown) == 0:
            return errors[:1]
        view.count_probes(len(errors))
        agreement = (2 * errors - 1).astype(np.float32) @ (2 * shown.inputs - 1).astype(np.float32).T
        contrasts = _contrasts(view.task, errors, shown)
        # Counted from the closest pair, which changes no choice and keeps wide inputs from underflowing.
        closeness = (np.exp(self._decay / 2 * (agreement - agreement.max())) * contrasts).sum(axis=1)
        return errors[(error_sizes(view.task, view.hypothesis, errors) * closeness).argmax()][None]  # type: ignore[no-any-return]


def _contrasts(task: Task, errors: Inputs, shown: Examples) -> Mask:
    """For each error and each shown example, whether their labels differ."""
    labels = task.examples(errors).labels
    kinds, kind_of = np.unique(labels, axis=0, return_inverse=True)
    rows = [task.output_space.differ(np.broadcast_to(kind, shown.labels.shape), shown.labels) for kind in kinds]
    return np.array(rows)[kind_of.ravel()]
