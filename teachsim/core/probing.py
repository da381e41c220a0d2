"""Measuring a hypothesis on each of a task's levels."""

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.core.teacher import View


def level_errors(view: View, n: int) -> NDArray[np.float64]:
    """Estimate the error rate of the learner's hypothesis on each of the task's difficulty levels.

    Args:
        view: The teacher's view of the trial.
        n: The number of fresh random inputs to try on each level. Each input counts as one of the teacher's probes.

    Returns:
        For each of ``view.levels``, the share of its ``n`` inputs that the hypothesis gets wrong.
    """
    if n < 1:
        raise InputError(f"the probes of each level must be at least 1, not {n}")
    task, n_levels = view.task, len(view.levels)
    if n_levels == 0:
        return np.zeros(0)
    inputs = task.sample_levels(np.arange(n_levels).repeat(n), view.rng)
    wrong = task.mistakes(view.hypothesis, task.examples(inputs))
    view.count_probes(len(inputs))
    shares: NDArray[np.float64] = wrong.reshape(n_levels, n).sum(axis=1) / n
    return shares
