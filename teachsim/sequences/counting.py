"""Regular sets of words, counted exactly by length, so that they can be listed in order and drawn uniformly."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Mask
from teachsim.core.exceptions import Intractable
from teachsim.core.ranks import integer_dtype, random_ranks
from teachsim.sequences.words import Word, Words

MAX_COUNTING_WORK = 1 << 27
"""The limit on states times symbols times lengths."""
MAX_COUNTED_BITS = 1 << 31
"""The most bits in the counts of all states at all lengths together."""
MAX_SOLVED_STATES = 1500


class WordSet:
    """The words that lead from state 0 to a state that ``accepts``. Every state must be reachable."""

    def __init__(self, space: Words, transitions: NDArray[np.int64], accepts: Mask) -> None:
        self._space, self._transitions, self._accepts = space, transitions, accepts
        self._endings: list[NDArray[Any]] = [accepts.astype(np.int64)]

    def _ways(self, length: int) -> NDArray[Any]:
        """For each state, how many words of this length lead from it to an accepting one."""
        if length < len(self._endings):
            return self._endings[length]
        bits = len(self._accepts) * length**2 * math.log2(len(self._space.alphabet)) / 2
        if length * self._transitions.size > MAX_COUNTING_WORK or bits > MAX_COUNTED_BITS:
            raise Intractable(f"counting words of length {length:,} on {len(self._accepts):,} states is past the limit")
        while len(self._endings) <= length:
            last = self._endings[-1]
            dtype = integer_dtype(int(last.max()) * len(self._space.alphabet))
            self._endings.append(last.astype(dtype, copy=False)[self._transitions].sum(axis=1))
        return self._endings[length]

    def count(self, length: int) -> int:
        return int(self._ways(length)[0])

    def lengths(self, longest: int | None) -> Iterator[int]:
        """The lengths at which the set has words, in order. They may never end."""
        for length in count() if longest is None else range(longest + 1):
            if not self._ways(length).any():
                return
            if self.count(length):
                yield length

    def word_at(self, length: int, rank: int) -> Word:
        """The word that has this place among those of its length, in the alphabet's order."""
        state, symbols = 0, []
        for left in reversed(range(length)):
            row = self._transitions[state]
            for symbol, ways in enumerate(self._ways(left)[row].tolist()):
                if rank < ways:
                    state = row[symbol]
                    symbols.append(symbol)
                    break
                rank -= ways
        return self._space.decode(symbols)

    def random(self, length: int, rng: np.random.Generator) -> Word:
        """A uniform word of a length that has some."""
        return self.word_at(length, int(random_ranks(self.count(length), 1, rng)[0]))

    def of_length(self, length: int) -> Iterator[Word]:
        """The words of one length, in the alphabet's order."""
        waiting: list[tuple[Word, int]] = [((), 0)] if self.count(length) else []
        while waiting:
            word, state = waiting.pop()
            if len(word) == length:
                yield word
                continue
            row = self._transitions[state]
            onward = np.flatnonzero(self._ways(length - len(word) - 1)[row])[::-1].tolist()
            waiting += [((*word, self._space.alphabet[symbol]), row[symbol]) for symbol in onward]

    def chance(self, stop: Fraction) -> Fraction:
        """The chance that a random word is in the set, if it ends before each uniform symbol with chance ``stop``.

        The chances x from each state satisfy x = stop * accepts + (1 - stop) * the mean of x over the next states.
        """
        from flint import fmpz_mat

        n_states, n_symbols = self._transitions.shape
        if n_states > MAX_SOLVED_STATES:
            raise Intractable(f"a chance over all lengths can be computed only for up to {MAX_SOLVED_STATES:,} states")
        system = np.eye(n_states, dtype=np.int64) * n_symbols * stop.denominator
        np.subtract.at(system, (np.arange(n_states)[:, None], self._transitions), stop.denominator - stop.numerator)
        right = self._accepts[:, None] * n_symbols * stop.numerator
        answer = fmpz_mat(system.tolist()).solve(fmpz_mat(right.tolist()))[0, 0]
        return Fraction(int(answer.p), int(answer.q))
