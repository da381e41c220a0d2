"""A test of a learner's symmetry: learning from transformed examples must give the transformed hypothesis."""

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
    """The result of ``check_symmetry``. As a truth value, it is ``passed``.

    Attributes:
        passed: Whether the learner passed. That is evidence of the symmetry, not a proof.
        randomised: Whether the learner used randomness, so that distributions had to be compared.
        p_value: For a randomised learner, the smallest p-value, corrected for the number of comparisons.
        symmetry: After a failure, the transformation under which the learner failed.
        examples: After a failure, the examples on which it failed, before they were transformed.
    """

    passed: bool
    randomised: bool
    p_value: float | None
    symmetry: Symmetry | None = None
    examples: Examples | None = None

    def __bool__(self) -> bool:
        return self.passed


def check_symmetry(
    learner: object, symmetry: str, task: object = "comparator:m=2", *, cases: int = 24, runs: int = 30, seed: int = 0
) -> SymmetryCheck:
    """Test whether a learner has a symmetry, by training it on random examples and on a transformed copy of them.

    A learner that uses no randomness must give the transformed function in every case. A randomised learner is trained
    many times on both, and the two distributions of hypotheses are compared. A learner that has the symmetry fails that
    comparison with a chance of at most 1 in 10,000.

    Args:
        learner: A passive learner, in any form that ``teachsim.run`` takes.
        symmetry: ``"labels"``, ``"variables"`` or ``"pairs"``, which ``Learner.symmetries`` explains.
        task: A small task from bits to one bit, which supplies the examples.
        cases: The number of random sets of examples to try. Each has up to 21 examples.
        runs: How often a randomised learner is trained on each set and on its copy. It must be at least 20.
        seed: The whole number that fixes all of the test's randomness.

    Returns:
        A ``SymmetryCheck``, which is true if the learner passed.

    Examples:
        >>> from teachsim.bounds import check_symmetry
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
