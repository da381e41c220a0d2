"""Conformance tests: words that check whether an unknown machine behaves as a given automaton does."""

import math
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from teachsim.sequences.automaton import Automaton
from teachsim.sequences.separation import identifying_words
from teachsim.sequences.words import Word, Words

_DRAWN_AT_ONCE = 64


class ConformanceTests:
    """The tests of one automaton. Each reaches a state, goes on for some symbols, and ends with a suffix.

    A state's own suffixes tell it from every other state. All suffixes together are the characterising set, W.
    """

    def __init__(self, automaton: Automaton) -> None:
        self._machine = machine = automaton.minimized()
        self._access = list(machine.access_words().values())
        extended = ((*word, symbol) for word in self._access for symbol in machine.alphabet)
        is_access = set(self._access).__contains__
        self._exits = [word for word in extended if not is_access(word)]
        identifying = identifying_words(machine)
        self._own = list(map(self._needed, identifying))
        self._all = self._needed(word for words in identifying for word in words)

    def _needed(self, suffixes: Iterable[Word]) -> list[Word]:
        """The suffixes to test: the given ones, and the empty suffix, which checks a state's own output.

        For a Mealy machine, a prefix of another suffix is dropped, since the longer one's label includes its label.
        """
        words = dict.fromkeys([(), *suffixes])
        covered = {word[:end] for word in words for end in range(len(word))} if self._machine.kind == "mealy" else ()
        return [word for word in words if word not in covered]

    def _own_suffixes(self, word: Word) -> list[Word]:
        return self._own[self._machine.states_along(word)[-1]]

    def w(self, extra_states: int, rng: np.random.Generator) -> Iterator[Word]:
        """The W method's suite. A machine that passes, and has at most ``extra_states`` more states, is equivalent.

        The suite for fewer extra states comes first. Within each depth the order is random.
        """
        for depth in range(extra_states + 2):
            yield from (word + suffix for word in self._layer(depth, rng) for suffix in self._all)

    def wp(self, extra_states: int, rng: np.random.Generator) -> Iterator[Word]:
        """The Wp method's suite. It has the same guarantee, and its deepest words get only their state's suffixes."""
        for depth in range(extra_states + 2):
            yield from (word + suffix for word in self._layer(depth, rng) for suffix in self._own_suffixes(word))
            if depth <= extra_states:
                for word in self._layer(depth, rng):
                    own = self._own_suffixes(word)
                    yield from (word + suffix for suffix in self._all if suffix not in own)

    def random_wp(self, mean_length: float, rng: np.random.Generator) -> Iterator[Word]:
        """Endless tests: a random state, a random walk, and a suffix from W or, as often, of the state's own."""
        for walk in random_walks(self._machine.input_space, 0, mean_length, rng):
            start, source, end = rng.random(3).tolist()
            word = self._access[int(start * len(self._access))] + walk
            suffixes = self._all if source < 0.5 else self._own_suffixes(word)
            yield word + suffixes[int(end * len(suffixes))]

    def _layer(self, depth: int, rng: np.random.Generator) -> Iterator[Word]:
        """The words that go exactly ``depth`` symbols beyond the tree of the states' first words."""
        starts, alphabet = self._exits if depth else self._access, self._machine.alphabet
        for rank in _scattered(len(starts) * len(alphabet) ** max(depth - 1, 0), rng):
            rank, place = divmod(rank, len(starts))
            middle = []
            for _ in range(depth - 1):
                rank, symbol = divmod(rank, len(alphabet))
                middle.append(alphabet[symbol])
            yield (*starts[place], *middle)


def _scattered(size: int, rng: np.random.Generator) -> Iterator[int]:
    """Each number below ``size`` once, by a random stride. A cap may stop it early, so the numbers are never listed."""
    start, least = rng.integers(size, size=2).tolist()
    stride = next(stride for stride in count(least) if math.gcd(stride, size) == 1)
    return ((start + step * stride) % size for step in range(size))


def random_walks(space: Words, shortest: int, mean_length: float, rng: np.random.Generator) -> Iterator[Word]:
    """Endless uniform words. Beyond its first ``shortest`` symbols, a word ends with the same chance at each step."""
    while True:
        yield from space.random(shortest - 1 + rng.geometric(1 / (mean_length - shortest + 1), _DRAWN_AT_ONCE), rng)
