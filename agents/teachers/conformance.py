"""Conformance testers: equivalence oracles that only run tests on the target, and so can accept a wrong machine."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import Accepted, InputError, Intractable
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.target import are_errors
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.sequences.automaton import FiniteState
from teachsim.sequences.conformance import ConformanceTests, random_walks
from teachsim.sequences.tasks.task import WordTask
from teachsim.sequences.words import Word, as_batch

MAX_COST = 100_000_000
"""The most that the tests of one hypothesis may cost."""
_DEFAULT_EXTRA_STATES = 2
_LARGEST_MEAN = 1000
_SMALLEST_BATCH, _LARGEST_BATCH = 16, 1024


class _Tester(Teacher):
    """Runs tests until one fails, which is the counterexample. If none fails, it accepts the hypothesis.

    Each test counts as a probe. It costs its symbols, and one more for the reset before it. A test outside the
    task's domain costs as much, and cannot fail.
    """

    needs = frozenset({"sequences", "automaton"})
    offers = frozenset({"sampled-equivalence"})

    def __init__(self, max_cost: int | None) -> None:
        self._max_cost = None if max_cost is None else as_count(max_cost, "max_cost", 1, MAX_COST)

    def start(self, task: Task, learner: BaseLearner) -> None:
        if not isinstance(task, WordTask):
            raise InputError("a conformance tester needs a WordTask")
        self._space, self._max_length = task.domain, task.max_length

    @abstractmethod
    def _tests(self, view: View) -> Iterator[Word]: ...

    def __call__(self, view: View) -> Inputs:
        task, hypothesis, tests, passed = view.task, view.hypothesis, self._affordable(self._tests(view)), 0
        while len(words := as_batch(islice(tests, min(max(passed, _SMALLEST_BATCH), _LARGEST_BATCH)))):
            failed = np.flatnonzero(are_errors(task, hypothesis, words))
            view.count_probes(int(failed[0]) + 1 if len(failed) else len(words))
            if len(failed):
                return words[failed[:1]]
            passed += len(words)
        raise Accepted(f"the teacher accepted the hypothesis after {passed:,} tests")

    def _affordable(self, tests: Iterator[Word]) -> Iterator[Word]:
        """Yield the tests, each cut to the task's longest word, until the next one would exceed ``max_cost``."""
        cost = 0
        for test in tests:
            word = test[: self._max_length]
            cost += len(word) + 1
            if self._max_cost is not None and cost > self._max_cost:
                return
            if cost > MAX_COST:
                raise Intractable(f"the suite is past the limit of {MAX_COST:,} symbols and resets; give max_cost")
            yield word

    def _tests_of_hypothesis(self, view: View) -> ConformanceTests:
        if not isinstance(hypothesis := view.hypothesis, FiniteState):
            raise InputError(f"its tests are made from an automaton, and the hypothesis is {type(hypothesis).__name__}")
        return ConformanceTests(hypothesis.automaton().over(self._space.alphabet))


class WMethod(_Tester):
    """The first failed test of Chow's W method. If there is none it accepts the hypothesis, which may be wrong.

    The whole suite of tests finds an error if the target has at most ``extra_states`` more states than the minimised
    hypothesis. Nothing is promised if ``max_cost`` stops the suite, or the task's domain cuts a test short or leaves it
    out.

    Args:
        extra_states: How many more states than the hypothesis the target is assumed to have at most. The default is 2
            or, if ``max_cost`` is given, as many as that cost pays for.
        max_cost: The most that the tests of one hypothesis may cost. A test costs 1 for each symbol, and 1 for the
            reset before it. By default the whole suite is run.
    """

    def __init__(self, extra_states: int | None = None, max_cost: int | None = None) -> None:
        super().__init__(max_cost)
        if extra_states is None:
            extra_states = self._max_cost or _DEFAULT_EXTRA_STATES  # each depth costs at least one
        self._extra_states = as_count(extra_states, "extra_states")

    def _depth(self) -> int:
        """Deeper tests than the longest word would only repeat the earlier ones."""
        return self._extra_states if self._max_length is None else min(self._extra_states, self._max_length)

    def _tests(self, view: View) -> Iterator[Word]:
        return self._tests_of_hypothesis(view).w(self._depth(), view.rng)


class WpMethod(WMethod):
    """The first failed test of the Wp method (Fujiwara et al., 1991), which has W's guarantee with fewer tests.

    Args:
        extra_states: How many more states than the hypothesis the target is assumed to have at most. The default is 2
            or, if ``max_cost`` is given, as many as that cost pays for.
        max_cost: The most that the tests of one hypothesis may cost. A test costs 1 for each symbol, and 1 for the
            reset before it. By default the whole suite is run.
    """

    def _tests(self, view: View) -> Iterator[Word]:
        return self._tests_of_hypothesis(view).wp(self._depth(), view.rng)


class RandomWalk(_Tester):
    """The first error among random walks from the start. If there is none it accepts, and may be wrong.

    Args:
        mean_length: The mean of the walks' lengths, which are geometric.
        max_cost: The most that the tests of one hypothesis may cost. A test costs 1 for each symbol, and 1 for the
            reset before it.
    """

    needs = frozenset({"sequences"})

    def __init__(self, mean_length: float = 10, max_cost: int = 10_000) -> None:
        super().__init__(as_count(max_cost, "max_cost", 1))
        self._mean_length = _checked_mean(mean_length)

    def _tests(self, view: View) -> Iterator[Word]:
        shortest = int(view.task.output_space.kind == "words")  # a Mealy machine gives no output on the empty word
        return random_walks(self._space, shortest, self._mean_length, view.rng)


class RandomWp(_Tester):
    """The first error among random tests of the Wp method's form. If there is none it accepts, and may be wrong.

    A test reaches a random state of the hypothesis, walks on at random, and ends with a word that tells states apart.

    Args:
        mean_length: The mean of the walks' lengths, which are geometric.
        max_cost: The most that the tests of one hypothesis may cost. A test costs 1 for each symbol, and 1 for the
            reset before it.
    """

    def __init__(self, mean_length: float = 4, max_cost: int = 10_000) -> None:
        super().__init__(as_count(max_cost, "max_cost", 1))
        self._mean_length = _checked_mean(mean_length)

    def _tests(self, view: View) -> Iterator[Word]:
        return self._tests_of_hypothesis(view).random_wp(self._mean_length, view.rng)


def _checked_mean(mean_length: float) -> float:
    if not 1 <= mean_length <= _LARGEST_MEAN:
        raise InputError(f"mean_length must be between 1 and {_LARGEST_MEAN:,}, not {mean_length}")
    return mean_length
