"""The logic problems within some limits: their tokens, labels, traces and random recipes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples, Inputs, Labels, Mask
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.numbers import as_count
from teachsim.core.pictures import Picture
from teachsim.core.task import Task
from teachsim.logic import generators
from teachsim.logic.chaining import Solved, longest_prompt, longest_trace, solve_rows
from teachsim.logic.limits import Limits
from teachsim.logic.model import Answerer, TraceModel
from teachsim.logic.pictures import traces_of
from teachsim.logic.problem import Problem
from teachsim.logic.space import Problems
from teachsim.logic.text_form import ProblemForm
from teachsim.logic.vocabulary import Rows, Vocabulary, stacked

RECIPES = ("rp", "lp")
_PILOT, _LEAST_IN_PILOT = 20_000, 20


@dataclass(frozen=True, eq=False)
class TracedExamples(Examples):
    """Prompts and labels, with the forward chainer's trace of each as a row of tokens."""

    traces: Rows

    def followed_by(self, later: "TracedExamples") -> "TracedExamples":
        """One batch of both, which may come from tasks with other limits."""
        labels = np.concatenate([self.labels, later.labels])
        return TracedExamples(stacked(self.inputs, later.inputs), labels, stacked(self.traces, later.traces))


class LogicDomain(Task):
    """An input is a prompt, as a row of token numbers. The domain is every problem within the limits."""

    offers = frozenset({"logic", "counterexamples"})
    distributions: tuple[str, ...] = (*RECIPES, "rp-by-depth", "lp-by-depth")

    def __init__(self, limits: Limits, vocabulary: Vocabulary, balance: bool = True, search: int = 20_000) -> None:
        if len(vocabulary.words) < limits.max_predicates:
            raise InputError(f"{len(vocabulary.words)} words are too few for {limits.max_predicates} predicates")
        as_count(search, "search, the problems that the verifier tries,", 1)
        self.limits, self.vocabulary, self.balance, self.search = limits, vocabulary, balance, search
        self.tokens: tuple[str, ...] = vocabulary.tokens
        self.width = longest_prompt(limits.max_predicates, limits.max_rules)
        self._trace_width = int(longest_trace(limits.max_predicates, limits.max_rules))
        self._deepest: dict[str, int] = {}

    @cached_property
    def input_space(self) -> Problems:
        return Problems(self.vocabulary, self.width)

    @cached_property
    def text_form(self) -> ProblemForm:
        return ProblemForm()

    @property
    def domain(self) -> str:
        return str(self.limits)

    @cached_property
    def levels(self) -> tuple[str, ...]:
        """A level for each depth of the recipe ``rp``. The last also holds the deeper problems, which are rare."""
        deepest = self._deepest_level("rp")
        more = "+" if deepest < self.limits.deepest else ""
        return (*(f"depth-{depth}" for depth in range(deepest)), f"depth-{deepest}{more}")

    def label(self, inputs: Inputs) -> Labels:
        return self._solved(inputs).labels

    def depths(self, inputs: Inputs) -> NDArray[np.int64]:
        """Find how many rounds of firing all rules at once add a fact, before the query is proved or nothing follows.

        Args:
            inputs: A batch of problems.

        Returns:
            The depth of each problem.
        """
        return self._solved(inputs).depths

    def examples(self, inputs: Inputs) -> TracedExamples:
        solved = self._solved(inputs := self.as_inputs(inputs), self._trace_width)
        if not (inside := self._within_limits(solved)).all():
            raise InputError(f"{self.format_input(inputs[~inside][0])[:300]} {self.why_outside()}")
        return TracedExamples(inputs, solved.labels, solved.traces)

    def contains(self, inputs: Inputs) -> Mask:
        return self._within_limits(solve_rows(inputs, len(self.vocabulary.tokens)))

    def why_outside(self) -> str:
        return f"is outside the domain, which is {self.domain}"

    def adopt(self, rows: Rows) -> Rows:
        """Keep the problems that the domain holds, written as the domain writes them."""
        return rows[self.contains(rows)]

    def _within_limits(self, solved: Solved) -> Mask:
        limits = self.limits
        small = (solved.predicates <= limits.max_predicates) & (solved.rules <= limits.max_rules)
        return small & (solved.predicates > 0) & (solved.depths <= limits.max_depth)

    def _solved(self, inputs: Inputs, trace_width: int = 0) -> Solved:
        inputs = inputs if isinstance(inputs, np.ndarray) and inputs.dtype == np.int16 else self.as_inputs(inputs)
        solved = solve_rows(inputs, len(self.vocabulary.tokens), trace_width)
        if not solved.predicates.all():
            raise InputError(
                f"{self.format_input(inputs[solved.predicates == 0][0])[:300]!r} is not a problem of this task: a "
                "rule has 1 to 3 different predicates in its body and another as its head, and no fact is repeated"
            )
        return solved

    def sample(self, n: int, rng: np.random.Generator, distribution: str) -> Rows:
        recipe = distribution.removesuffix("-by-depth")
        if distribution in RECIPES:
            return self._draw(rng, recipe, np.zeros(n, np.int64), 0)
        if recipe in RECIPES:
            deepest = self._deepest_level(recipe)
            return self._draw(rng, recipe, rng.integers(0, deepest + 1, n), deepest)
        if distribution in self.levels:
            return self._draw(rng, "rp", np.full(n, self.levels.index(distribution)), len(self.levels) - 1)
        raise unknown("distribution", distribution, (*self.distributions, *self.levels))

    def _draw(self, rng: np.random.Generator, recipe: str, depths: NDArray[np.int64], deepest: int) -> Rows:
        """A problem of each depth, where ``deepest`` stands for that or more."""
        limits, rows = self.limits, np.zeros((len(depths), self.width), np.int16)
        labels = rng.integers(0, 2, len(rows)) if self.balance else np.full(len(rows), generators.ANY)
        sizes = limits.min_predicates, limits.max_predicates, limits.max_rules, len(self.vocabulary.words)
        most_depths = np.where(depths == deepest, limits.max_depth, depths)
        generators.fill(rows, rng, recipe == "lp", sizes, labels, depths, most_depths)
        return rows

    def _deepest_level(self, recipe: str) -> int:
        """The greatest depth that gets a level. A fixed sample shows that each level can be drawn in little time."""
        if recipe not in self._deepest:
            solved = self._solved(self._draw(np.random.default_rng(0), recipe, np.zeros(_PILOT, np.int64), 0))
            groups = [solved.depths[solved.labels == label] for label in (0, 1)] if self.balance else [solved.depths]
            depth = 0
            while all(min((group == depth).sum(), (group > depth).sum()) >= _LEAST_IN_PILOT for group in groups):
                depth += 1
            self._deepest[recipe] = depth
        return self._deepest[recipe]

    def problem(self, single_input: NDArray[Any]) -> Problem:
        """Turn one input into a problem in words.

        Args:
            single_input: One row of tokens, not a batch.

        Returns:
            The ``Problem``.
        """
        self._solved(single_input[None])
        return Problem.from_tokens(self.vocabulary.decode(single_input))

    def covered_inputs(self) -> str:
        return self.domain

    def explain_error(self, hypothesis: Hypothesis, error: Examples) -> tuple[str | None, None]:
        if not isinstance(hypothesis, TraceModel):
            return None, None
        return f"it wrote: {' '.join(hypothesis.vocabulary.decode(hypothesis.write(error.inputs)[0]))}", None

    def replay_pictures(self, hypothesis: Hypothesis, probe: Inputs, is_proved: bool) -> list[Picture]:
        return [traces_of(hypothesis, probe, self.problem(probe[0]))]

    def mistakes(self, hypothesis: Hypothesis, examples: Examples) -> Mask:
        """For each example, whether the hypothesis is wrong. A missing answer is wrong, whatever the label."""
        if not isinstance(hypothesis, Answerer):
            return super().mistakes(hypothesis, examples)
        hypothesis.check_vocabulary(self.vocabulary)
        traced = examples if isinstance(examples, TracedExamples) else self.examples(examples.inputs)
        return hypothesis.mistakes(traced.inputs, traced.labels, traced.traces)

    def describe(self) -> dict[str, Any]:
        sizes = {"domain": self.domain, "words": len(self.vocabulary.words)}
        return {**super().describe(), **sizes, "levels": list(self.levels)}
