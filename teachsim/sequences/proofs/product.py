"""The errors of a finite-state hypothesis, from a search of its product with the target. This covers every length."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, count, islice

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError, Intractable, PieceError
from teachsim.core.method import Method
from teachsim.core.ranks import distinct_ranks
from teachsim.core.target import Target
from teachsim.sequences.automaton import Automaton, FiniteState
from teachsim.sequences.counting import WordSet
from teachsim.sequences.distributions import STOP
from teachsim.sequences.domain import WordDomain
from teachsim.sequences.separation import Comparison
from teachsim.sequences.words import Word, as_batch

MAX_PRODUCT = 1 << 22
"""The limit on pairs of states times symbols. A verdict needs no product where all words are well-formed."""
_QUICK_PAIRS, _QUICK_STEPS = 1 << 12, 1 << 20
_BEYOND = -1
"""The state in which no error is sought: the search is as deep as it needs to be, or the word has left the domain."""


class ProductSearch(Method):
    """Errors are sought among the words of the domain, which may have every length.

    A user's hypothesis only claims to compute its automaton. After a proof, ``auditor`` tries the hypothesis itself.
    """

    name = "product-search"
    finds_simplest = True

    def __init__(
        self, target: Automaton, hypothesis: FiniteState, domain: WordDomain, auditor: Method | None = None
    ) -> None:
        self._auditor = auditor
        self._target, self._hypothesis, self._domain, self._longest = target, hypothesis, domain, domain.longest
        self._depth: int | None = -1

    @cached_property
    def _comparison(self) -> Comparison:
        model = self._hypothesis.automaton()
        if model is not self._hypothesis:  # a DFA rejects a symbol that it lacks, where a network has no output at all
            model.input_space.word(self._target.alphabet)
        model = model.over(self._target.alphabet)
        if (model.kind == "mealy") != (self._target.kind == "mealy"):
            raise InputError(
                f"the task is a {self._target.kind} and the model a {model.kind}, so their labels differ in form"
            )
        return Comparison(self._target, model)

    @cached_property
    def _first(self) -> Word | None:
        word = self._comparison.first_difference()
        if word is None or self._domain.contains(as_batch([word]))[0]:
            return word
        if self._domain.dfa is None:  # it is too long, and no other difference is shorter
            return None
        errors = self.errors(self._longest)
        return next((errors.word_at(length, 0) for length in errors.lengths(self._longest)), None)

    @property
    def counts_quickly(self) -> bool:  # type: ignore[override]
        pairs = self._target.n_states * self._comparison.other.n_states
        return pairs <= _QUICK_PAIRS and pairs * len(self._target.alphabet) * (self._longest or 0) <= _QUICK_STEPS

    def errors(self, depth: int | None) -> WordSet:
        """The errors as a set of words. With a ``depth``, only those up to that length are sure to be in it."""
        if self._depth is not None and (depth is None or depth > self._depth):
            self._errors, self._depth = _error_set(self._comparison, self._domain.dfa, depth), depth
        return self._errors

    def _by_length(self, n: int) -> Iterator[tuple[WordSet, int]]:
        """The lengths that have errors, in order. The whole product is built only if the shortest are fewer than n."""
        if self._first is not None:
            errors = self.errors(shortest := len(self._first))
            if errors.count(shortest) < n:
                errors = self.errors(self._longest)
            yield from ((errors, length) for length in errors.lengths(self._longest))

    def first(self, n: int) -> Inputs:
        if n == 1:
            return as_batch([] if self._first is None else [self._first])
        words = (
            found.word_at(length, rank) for found, length in self._by_length(n) for rank in range(found.count(length))
        )
        return as_batch(islice(words, n))

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        """Uniform over all errors of a finite domain. Otherwise uniform among the shortest, then the next shortest."""
        if self._longest is not None:
            ends = list(accumulate(self.count_by_length(self._longest), initial=0))
            ranks = [(bisect_right(ends, rank) - 1, rank) for rank in distinct_ranks(ends[-1], n, rng)]
            return as_batch(self.errors(self._longest).word_at(length, rank - ends[length]) for length, rank in ranks)
        words: list[Word] = []
        for errors, length in self._by_length(n):
            words += (
                errors.word_at(length, rank) for rank in distinct_ranks(errors.count(length), n - len(words), rng)
            )
            if len(words) == n:
                break
        return as_batch(words)

    def random_of_length(self, length: int, n: int, rng: np.random.Generator) -> Inputs:
        errors = self.errors(length)
        return as_batch(errors.word_at(length, rank) for rank in distinct_ranks(errors.count(length), n, rng))

    def audit(self, examples: Examples) -> None:
        with suppress(Intractable):  # the search found no error
            for word in self._auditor.witness() if self._auditor else ():
                text = self._domain.format(word)[:200]
                raise PieceError(f"the hypothesis does not compute what its automaton does: they differ on {text!r}")

    def count_by_length(self, longest: int) -> list[int]:
        longest = longest if self._longest is None else min(longest, self._longest)
        if self._first is None:
            return [0] * (longest + 1)
        # The greatest length comes first, so that one past the limit is refused before any work.
        return list(map(self.errors(longest).count, range(longest, -1, -1)))[::-1]

    def mass(self, task: Target) -> Fraction:
        if self._longest is not None:
            return Fraction(sum(self.count_by_length(self._longest)), task.count_inputs())
        if self._first is None:
            return Fraction(0)
        chance = self.errors(None).chance(STOP)
        dfa = self._domain.dfa
        return chance if dfa is None else chance / WordSet(self._domain, dfa.transitions, dfa.emits == 1).chance(STOP)


def _error_set(comparison: Comparison, domain: Automaton | None, depth: int | None) -> WordSet:
    """Explore the states that words reach in the two machines and the domain's minimal DFA, a whole length at a time.

    The three states are kept as one number. Once Mealy outputs have differed, the other machine is in an extra state.
    """
    one, other, (left_emits, right_emits) = comparison.one, comparison.other, comparison.emits
    domain = domain or Automaton(one.alphabet, [[0] * len(one.alphabet)], [1])
    is_sink = (domain.transitions == np.arange(domain.n_states)[:, None]).all(axis=1) & (domain.emits == 0)
    differed = other.n_states
    shape = one.n_states, differed + 1, domain.n_states
    numbers, frontier = {0: 0}, [0]
    rows: list[NDArray[np.int64]] = []
    while frontier:
        if len(numbers) * len(one.alphabet) > MAX_PRODUCT:
            raise Intractable(f"the product of the two automata is past the limit of {MAX_PRODUCT:,} transitions")
        left, right, place = np.unravel_index(np.maximum(frontier, 0), shape)
        row = np.minimum(right, differed - 1)
        next_left, next_right, next_place = one.transitions[left], other.transitions[row], domain.transitions[place]
        if one.kind == "mealy":
            wrong = (left_emits[left] != right_emits[row]) | (right == differed)[:, None]
            next_left[wrong], next_right[wrong] = 0, differed
        following = np.asarray(np.ravel_multi_index((next_left, next_right, next_place), shape))
        following[is_sink[next_place] | np.equal(frontier, _BEYOND)[:, None]] = _BEYOND
        if depth is not None and len(rows) >= depth:
            following[:] = _BEYOND
        codes, places = np.unique(following, return_inverse=True)
        frontier = [code for code in codes.tolist() if code not in numbers]
        numbers.update(zip(frontier, count(len(numbers))))
        rows.append(np.array([numbers[code] for code in codes.tolist()])[places].reshape(following.shape))
    codes = np.array(list(numbers))
    left, right, place = np.unravel_index(np.maximum(codes, 0), shape)
    wrong = right == differed if one.kind == "mealy" else left_emits[left] != right_emits[right]
    return WordSet(one.input_space, np.concatenate(rows), wrong & (domain.emits[place] == 1) & (codes != _BEYOND))
