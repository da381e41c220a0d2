"""Teachers that try examples on a copy of the learner before they show any."""

import itertools
from collections.abc import Iterator

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError, Stalled
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import BaseLearner, Learner
from teachsim.core.numbers import as_count
from teachsim.core.target import in_domain
from teachsim.core.task import Task, errors_of
from teachsim.core.teacher import Teacher, View

from .counterexamples import RandomCounterexample, WorstCounterexample

MAX_CANDIDATES = 1_000_000  # they are all held in memory together
MAX_DOMAIN = 64
_TEST_INPUTS = 4096


class GreedyLookahead(Teacher):
    """Of a few counterexamples, the one after which a copy of the learner is wrong least often.

    Args:
        candidates: The number of counterexamples to try in each round. They are random errors, but if the learner has
            scores, one of them is the worst error.
    """

    needs = frozenset({"copying"})

    def __init__(self, candidates: int = 8) -> None:
        self._candidates = as_count(candidates, "candidates", 1, MAX_CANDIDATES)

    def start(self, task: Task, learner: BaseLearner) -> None:
        RandomCounterexample().start(task, learner)
        self._has_scores = "scores" in learner.offers
        if self._has_scores:
            WorstCounterexample().start(task, learner)

    def __call__(self, view: View) -> Inputs:
        candidates = view.counterexamples(self._candidates, "random")
        if len(candidates) < 2:
            return candidates
        if self._has_scores:
            candidates = np.concatenate([view.counterexamples(1, "worst"), candidates[1:]])
        options = [candidates[place : place + 1] for place in range(len(candidates))]
        seed = int(view.rng.integers(2**63))  # where errors must be estimated, all get the same test
        return min(options, key=lambda option: _error_mass(view.task, view.try_examples(option), seed))


def _error_mass(task: Task, hypothesis: Hypothesis | None, seed: int) -> float:
    if hypothesis is None:
        return -1  # showing it proves the task unrealizable, which is all that is left to learn
    if (mass := errors_of(task, hypothesis).quick_mass()) is not None:
        return float(mass)
    inputs = task.as_inputs(task.sample(_TEST_INPUTS, np.random.default_rng(seed), task.distributions[0]))
    return float(task.mistakes(hypothesis, task.examples(inputs)).mean())


class Optimal(Teacher):
    """A smallest set of examples that makes this learner exact, by trying all sets; up to 64 inputs in the domain.

    The set is shown as one batch, in the domain's order. A learner that depends on order or repeats may have a
    shorter sequence. If a smaller set is unrealizable, that one is shown.

    Args:
        probes: The most sets to try. If none of them makes the learner exact, the trial fails.
    """

    needs = frozenset({"copying"})
    answers_equivalence = False

    def __init__(self, probes: int = 100_000) -> None:
        self._probes = as_count(probes, "probes", 1, 10**18)

    def start(self, task: Task, learner: BaseLearner) -> None:
        self._domain, self._shown = _small_domain(task), False
        size, planned = len(self._domain), learner.planned_samples if isinstance(learner, Learner) else None
        # No set gets such a learner through its training, so the search would spend every probe and then fail.
        if planned is not None and planned > size and 2**size - 1 > self._probes:
            raise InputError(
                f"the learner plans to train on {planned:,} samples, but a set holds at most {size}, "
                f"and {self._probes:,} probes cannot try all sets"
            )

    def __call__(self, view: View) -> Inputs:
        if self._shown:
            raise Stalled("the smallest teaching set has been shown")
        self._shown = True
        task, everything = view.task, view.task.examples(self._domain)
        for tried, inputs in enumerate(self._subsets()):
            if len(inputs) > view.remaining:
                return inputs  # no set within the budget teaches, so the trial ends on it
            if tried == self._probes:
                raise InputError(f"it tried {tried:,} sets, up to size {len(inputs)}, and none teaches; raise probes")
            learned = view.try_examples(inputs)
            if learned is None or not task.mistakes(learned, everything).any():
                return inputs
        raise Stalled("no set of examples teaches this learner")

    def _subsets(self) -> Iterator[Inputs]:
        for size in range(1, len(self._domain) + 1):
            yield from (self._domain[list(some)] for some in itertools.combinations(range(len(self._domain)), size))


def _small_domain(task: Task) -> Inputs:
    found: list[Inputs] = []
    for inputs in map(task.as_inputs, task.all_inputs() or ()):
        found.append(inputs[in_domain(task, inputs)])
        if sum(map(len, found)) > MAX_DOMAIN:
            break
    if not 0 < sum(map(len, found)) <= MAX_DOMAIN:
        raise InputError(f"it tries every set of examples, so the domain may have at most {MAX_DOMAIN} inputs")
    return np.concatenate(found)
