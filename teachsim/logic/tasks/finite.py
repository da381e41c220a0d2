"""A logic task with few enough problems to try them all, so that a model can be proved exact on it."""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs, Mask
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.method import Method
from teachsim.core.numbers import as_count
from teachsim.logic.chaining import parse_rows, tabulate_depths
from teachsim.logic.limits import MAX_BODY, Limits
from teachsim.logic.problem import Problem, Rule
from teachsim.logic.proofs.enumeration import ProblemEnumeration
from teachsim.logic.proofs.search import QuickSearch
from teachsim.logic.tasks.task import LogicTask, chosen_words
from teachsim.logic.vocabulary import Rows, Vocabulary, lengths

MAX_SIZE = 50_000_000
MAX_PREDICATES = 8
Ranks = NDArray[np.int64]


class FiniteLogicTask(LogicTask):
    """Every set of at most ``rules`` rules over the words, with every set of facts and every query.

    Words in a body, and facts, stand in the order of the vocabulary. Rules stand in the order of their heads, and
    then of their bodies read as binary numbers whose lowest bit is the first word. A problem's rank counts through
    the sets of rules (smaller sets first), then the facts, and then the query.
    """

    distributions = ("uniform", "by-depth", *LogicTask.distributions)

    def __init__(self, vocabulary: Vocabulary, rules: int, search: int = 20_000) -> None:
        n = as_count(len(vocabulary.words), "predicates", 1, MAX_PREDICATES)
        bodies = [body for body in range(1, 1 << n) if body.bit_count() <= MAX_BODY]
        pairs = [(body, head) for head in range(n) for body in bodies if not body >> head & 1]
        super().__init__(Limits(n, n, min(rules, len(pairs)), n), vocabulary, search=search)
        self._endings_per_set = n << n  # an ending is one of the 2^n sets of facts, with one of the n queries
        self.size = self._endings_per_set * sum(math.comb(len(pairs), k) for k in range(self.limits.max_rules + 1))
        if self.size > MAX_SIZE:
            raise InputError(f"that makes {self.size:,} problems, and the limit is {MAX_SIZE:,}")
        # Rules are numbered from 1. The number 0 pads a set, and stands for a rule that never fires.
        self._bodies, self._heads = np.array([(1 << n, 0), *pairs]).T.copy()
        self._rule_numbers = np.zeros((1 << n, n), np.int64)
        self._rule_numbers[self._bodies[1:], self._heads[1:]] = np.arange(1, len(pairs) + 1)

    @property
    def domain(self) -> str:
        return (
            f"all {self.size:,} problems over the words {', '.join(self.vocabulary.words)} with at most "
            f"{self.limits.max_rules} different rules, written in sorted order"
        )

    @cached_property
    def levels(self) -> tuple[str, ...]:
        return tuple(f"depth-{depth}" for depth in range(self.limits.deepest + 1))

    def sample(self, n: int, rng: np.random.Generator, distribution: str) -> Rows:
        if distribution == "uniform":
            return self.rows_at(rng.integers(0, self.size, n))
        if distribution == "by-depth":
            depths = rng.integers(0, len(self.levels), n)
        elif distribution in self.levels:
            depths = np.full(n, self.levels.index(distribution))
        else:
            return self.adopt(super().sample(n, rng, distribution))
        ranks, starts = self._by_depth
        return self.rows_at(ranks[rng.integers(starts[depths], starts[depths + 1])])

    def all_inputs(self) -> Iterator[Inputs]:
        return (self.rows_at(np.arange(at, min(at + 8192, self.size))) for at in range(0, self.size, 8192))

    def contains(self, inputs: Inputs) -> Mask:
        ranks = self.ranks(inputs)
        same: Mask = (ranks >= 0) & (self.rows_at(ranks.clip(0)) == self.as_inputs(inputs)).all(axis=1)
        return same

    def adopt(self, rows: Rows) -> Rows:
        ranks = self.ranks(rows)
        return self.rows_at(ranks[ranks >= 0])

    def proof_methods(self, hypothesis: Hypothesis) -> list[Method]:
        search = QuickSearch(self, hypothesis, min(self.search, self.size // 8))
        return [search, ProblemEnumeration(self, hypothesis, self.rows_at, search)]

    def count_inputs(self) -> int:
        return self.size

    def spot_inputs(self, n: int, rng: np.random.Generator) -> Rows:
        """Deep problems are rare among uniform ones, and the likeliest to go wrong."""
        return self.sample(n, rng, "by-depth")

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "problems": self.size, "by_depth": np.diff(self._by_depth[1]).tolist()}

    def rows_at(self, ranks: Ranks) -> Rows:
        """The problems with these ranks, as rows of tokens."""
        sets, endings = np.divmod(ranks, self._endings_per_set)
        rule_rows, ending_rows = self._spellings
        rows, at = np.zeros((len(ranks), self.width + rule_rows.shape[1]), np.int16), np.ones(len(ranks), np.int64)
        rows[:, 0] = self.tokens.index("Rules:")
        for part in (*(rule_rows[numbers] for numbers in self._sets[sets].T), ending_rows[endings]):
            np.put_along_axis(rows, at[:, None] + np.arange(part.shape[1]), part, axis=1)
            at += lengths(part)
        return rows[:, : self.width].copy()

    def ranks(self, rows: Rows) -> Ranks:
        """The rank of each problem, once it is sorted and its repeated rules are merged; -1 if it has none."""
        valid, bodies, heads, facts, queries = parse_rows(rows, len(self.tokens), self.limits.max_rules)
        return np.where(valid, self._rank(self._rule_numbers[bodies, heads], facts, queries), -1)

    def count_seen(self, rows: Rows) -> tuple[int, int]:
        """Count the problems of the domain that these rows cover, in two ways.

        Returns:
            The number of problems that equal one of the rows once its rules, bodies and facts are sorted, and the
            number that do so if its predicates may also be renamed.
        """
        ranks = np.unique(self.ranks(rows))
        ranks = ranks[ranks >= 0]
        is_seen = np.zeros(self.size, np.bool_)
        for new_word in itertools.permutations(range(len(self.vocabulary.words))):
            is_seen[self._renamed(ranks, np.array(new_word))] = True
        return len(ranks), int(is_seen.sum())

    def _renamed(self, ranks: Ranks, new_word: Ranks) -> Ranks:
        """The ranks of these problems after word ``i`` is replaced by word ``new_word[i]`` throughout."""
        n_words = len(new_word)
        rule_sets, endings = np.divmod(ranks, self._endings_per_set)
        facts, queries = np.divmod(endings, n_words)
        # A body or a set of facts is a bit mask of words. These tables give the new form of each mask and each rule.
        holds_word = (np.arange(1 << n_words)[:, None] >> np.arange(n_words)) & 1
        new_mask = holds_word @ (1 << new_word)
        new_rule = np.zeros(len(self._heads), np.int64)  # the padding rule, number 0, stays as it is
        new_rule[1:] = self._rule_numbers[new_mask[self._bodies[1:]], new_word[self._heads[1:]]]
        return self._rank(new_rule[self._sets[rule_sets]], new_mask[facts], new_word[queries])

    def _rank(self, numbers: Ranks, facts: Ranks, queries: Ranks) -> Ranks:
        """The ranks of problems that are given as their rules' numbers, a bit mask of facts, and a query."""
        numbers = np.sort(numbers, axis=1)
        numbers[:, 1:][numbers[:, 1:] == numbers[:, :-1]] = 0
        sets = self._set_keys.searchsorted(self._keys(np.sort(numbers, axis=1)))
        return np.asarray(sets * self._endings_per_set + facts * len(self.vocabulary.words) + queries)

    def _keys(self, sets: Ranks) -> Ranks:
        """One integer for each set of rules, which increases in the order of ``_sets``."""
        return np.asarray(sets @ len(self._heads) ** np.arange(sets.shape[1])[::-1])

    @cached_property
    def _set_keys(self) -> Ranks:
        return self._keys(self._sets)

    @cached_property
    def _sets(self) -> Ranks:
        """Every set of rules, as a row of increasing rule numbers that is padded with zeros in front."""
        most, numbers = self.limits.max_rules, range(1, len(self._heads))
        sets = [(0,) * (most - k) + chosen for k in range(most + 1) for chosen in itertools.combinations(numbers, k)]
        return np.array(sets, np.int64).reshape(len(sets), most)

    @cached_property
    def _spellings(self) -> tuple[Rows, Rows]:
        """The tokens of each rule, and of each pair of facts and query."""
        words = self.vocabulary.words
        subsets = [tuple(word for at, word in enumerate(words) if mask >> at & 1) for mask in range(1 << len(words))]
        rules = [
            Rule(subsets[body], words[head]).tokens()
            for body, head in zip(self._bodies[1:], self._heads[1:], strict=True)
        ]
        endings = [Problem((), facts, query).tokens()[1:] for facts in subsets for query in words]
        return self.vocabulary.encode([[], *rules]), self.vocabulary.encode(endings)

    @cached_property
    def _by_depth(self) -> tuple[Ranks, Ranks]:
        """The ranks sorted by depth, and where each depth starts."""
        depths = np.zeros(self.size, np.int8)
        tabulate_depths(self._sets, self._bodies, self._heads, len(self.vocabulary.words), depths)
        return np.argsort(depths, kind="stable"), np.append(0, np.bincount(depths).cumsum())


def finite_logic(
    predicates: int = 4, rules: int = 4, words: str | None = None, search: int = 20_000
) -> FiniteLogicTask:
    """Every logic problem up to a size, each written in one fixed order. A model can be proved exact on it.

    Args:
        predicates: The number of predicates. They are named by the first words of the vocabulary.
        rules: The most different rules in a problem.
        words: The path of a file of words, to use as the vocabulary in place of the built-in words.
        search: The most problems that the verifier searches for an error before it tries them all.
    """
    as_count(predicates, "predicates", 1, MAX_PREDICATES)
    as_count(rules, "rules")
    chosen = chosen_words(words, predicates).words[:predicates]
    if len(chosen) < predicates:
        raise InputError(f"{len(chosen)} words are too few for {predicates} predicates")
    return FiniteLogicTask(Vocabulary(chosen), rules, search)
