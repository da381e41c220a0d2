"""Whether a learner has a symmetry: what it learns from transformed examples, against the transformed result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.bounds.groups import Group, Symmetry
from teachsim.bounds.pieces import cube_task, passive_learner
from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, Stalled
from teachsim.core.hypothesis import as_hypothesis, predictions
from teachsim.core.learner import Learner, Unrealizable
from teachsim.core.numbers import as_count
from teachsim.core.task import domain_of
from teachsim.cube.functions.bits import Bits, random_bits, whole_cube
from teachsim.cube.tasks.task import CubeTask

FALSE_ALARM = 1e-4
_SIZES = (0, 1, 2, 3, 5, 8, 13, 21)
_PROBE_BITS = 8
_FEWEST_RUNS = 20
_GAVE_UP = -1


@dataclass(frozen=True)
class SymmetryCheck:
    """It is true if the learner passed, which is evidence of the symmetry and no proof."""

    passed: bool
    randomised: bool
    p_value: float | None
    """For a randomised learner, corrected for the number of comparisons."""
    symmetry: Symmetry | None = None
    examples: Examples | None = None
    """With ``symmetry``, the case in which it failed."""

    def __bool__(self) -> bool:
        return self.passed


def check_symmetry(
    learner: object, symmetry: str, task: object = "comparator:m=2", *, cases: int = 24, runs: int = 30, seed: int = 0
) -> SymmetryCheck:
    """Test for ``"labels"``, ``"variables"`` or ``"pairs"``, on ``cases`` small random samples of the task.

    A learner that uses no randomness must give the transformed function every time. One that does is run ``runs``
    times a side, and the two distributions are compared; a symmetric one fails with a chance of at most 1 in 10,000.

    >>> bool(check_symmetry("max-margin", "variables")), bool(check_symmetry("max-margin", "labels"))
    (True, False)
    """
    cases, runs = as_count(cases, "cases"), as_count(runs, "runs")
    if cases < 1 or runs < _FEWEST_RUNS:
        raise InputError(f"the test needs at least 1 case and {_FEWEST_RUNS} runs, or it could not fail")
    target = cube_task(task, seed).piece
    group, rng, d = Group([symmetry], range(target.n_inputs)), np.random.default_rng(seed), target.n_inputs
    fitter = _Fitter(passive_learner(learner, target).piece, target, rng)
    probes = whole_cube(d) if d <= _PROBE_BITS else random_bits(1 << _PROBE_BITS, d, rng)
    least = 1.0
    for case in range(cases):
        inputs, flip = target.sample(_SIZES[case % len(_SIZES)], rng), group.flips_labels
        examples = Examples(inputs, target.label(inputs))
        sides = Symmetry(group.identity, False), Symmetry(group.draw(rng), flip)
        results = [[fitter.fit(examples, side, probes) for _ in range(2)] for side in sides]
        fitter.randomised |= any(not np.array_equal(first, again) for first, again in results)
        if fitter.randomised:
            one, other = (np.array([fitter.fit(examples, side, probes) for _ in range(runs)]) for side in sides)
            least = min(least, cases * _p_value(one, other))
            if least < FALSE_ALARM:
                return SymmetryCheck(False, True, least, sides[1], examples)
        elif not np.array_equal(results[0][0], results[1][0]):
            return SymmetryCheck(False, False, None, sides[1], examples)
    return SymmetryCheck(True, fitter.randomised, least if fitter.randomised else None)


class _Fitter:
    def __init__(self, learner: Learner, task: CubeTask, rng: np.random.Generator) -> None:
        self._learner, self._task, self._rng = learner, task, rng
        self.randomised = False

    def fit(self, examples: Examples, symmetry: Symmetry, probes: Bits) -> NDArray[Any]:
        """Learn from the transformed examples, and give the predictions with the transformation undone."""
        places, flip = list(symmetry.permutation), np.int8(symmetry.flips_labels)
        shown = Examples(np.ascontiguousarray(examples.inputs[:, places]), examples.labels ^ flip)
        rng = np.random.default_rng(self._rng.integers(1 << 63))
        before = _state(rng)
        try:
            self._learner.start(domain_of(self._task), rng)
            hypothesis = self._learner.hypothesis()
            for batch in (shown[: len(shown) // 2], shown[len(shown) // 2 :]):  # a trial refits on the way too
                if len(batch):
                    self._learner.update(batch)
                    hypothesis = self._learner.hypothesis()
            hypothesis = as_hypothesis(hypothesis, inputs=self._task.input_space)
            return predictions(hypothesis, np.ascontiguousarray(probes[:, places])) ^ flip
        except (Unrealizable, Stalled):
            return np.full(len(probes), _GAVE_UP, np.int8)
        finally:
            self.randomised |= _state(rng) != before


def _state(rng: np.random.Generator) -> str:
    return repr((rng.bit_generator.state, rng.bit_generator.seed_seq))  # the second counts the streams spawned


def _p_value(one: NDArray[Any], other: NDArray[Any]) -> float:
    """Fisher's exact test on each input's label and on each whole function, with Bonferroni's correction."""
    from scipy.stats import hypergeom

    runs, pooled = len(one), np.vstack([one, other])
    functions = np.unique(pooled, axis=0, return_inverse=True)[1].ravel()
    events = np.hstack([pooled == 1, functions[:, None] == np.arange(functions.max() + 1)])
    first, second = events[:runs].sum(axis=0), events[runs:].sum(axis=0)
    return float(2 * hypergeom.cdf(np.minimum(first, second), 2 * runs, first + second, runs).min() * len(first))
