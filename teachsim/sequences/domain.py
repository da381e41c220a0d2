"""The words that a task is about: all of them, those up to a length, or those that a DFA accepts."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, repeat, takewhile

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs, Mask
from teachsim.core.exceptions import InputError, Intractable
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.counting import WordSet
from teachsim.sequences.words import Word, Words, as_batch

MAX_COUNTED_LENGTH = 1000
"""A finite domain is counted exactly, and its counts have digits in proportion to its greatest length."""
MAX_ENUMERATED = 1 << 28
"""A domain is listed only if its number of words, times their greatest length, is at most this."""
_BLOCK = 4096


class WordDomain(Words):
    """As a space of words, it lists and draws only the words of the domain.

    Args:
        alphabet: The symbols.
        max_length: The greatest length, or None.
        dfa: The automaton that accepts the domain's words, or None for all words.
    """

    def __init__(self, alphabet: Word, max_length: int | None, dfa: Automaton | None = None) -> None:
        super().__init__(alphabet)
        self.shortest, self.longest, self.dfa, self._accepted = 0, max_length, None, None
        if dfa is not None:
            if not isinstance(dfa, Automaton) or dfa.kind != "dfa":
                raise InputError("a domain is a DFA, which accepts the words that the task is about")
            self.dfa = dfa.over(alphabet).minimized()
            self._accepted = WordSet(self, self.dfa.transitions, self.dfa.emits == 1)
            if (shortest := next(self._accepted.lengths(self.longest), None)) is None:
                raise InputError("the domain has no words")
            self.shortest = shortest
            if self.longest is not None:
                self.longest = max(self._accepted.lengths(self.longest))

    def are_well_formed(self, words: Inputs) -> Mask:
        return np.ones(len(words), np.bool_) if self.dfa is None else self.dfa.predict(words) == 1

    def contains(self, words: Inputs) -> Mask:
        inside = self.are_well_formed(words)
        return inside if self.longest is None else inside & (np.fromiter(map(len, words), np.int64) <= self.longest)

    def lies_within(self, other: "WordDomain") -> bool:
        """True only if the other domain surely has all of these words."""
        fits = other.longest is None or (self.longest is not None and self.longest <= other.longest)
        return fits and (other.dfa is None or (self.dfa is not None and self.dfa.same_as(other.dfa)))

    def count(self, length: int) -> int:
        """The number of words of a length that is not past the longest."""
        return len(self.alphabet) ** length if self._accepted is None else self._accepted.count(length)

    @cached_property
    def counts(self) -> list[int]:
        """The number of words of each length, in a finite domain."""
        if self.longest is None:
            raise Intractable("there are infinitely many words, so errors are counted by length")
        if self.longest > MAX_COUNTED_LENGTH:
            raise Intractable(f"words are counted, and drawn uniformly, up to a max_length of {MAX_COUNTED_LENGTH:,}")
        return list(map(self.count, range(self.longest + 1)))

    def lengths(self, least: int, most: int) -> list[int]:
        """The lengths in this range that have words."""
        lengths = range(least, most + 1)
        return list(lengths if self._accepted is None else filter(self._accepted.count, lengths))

    def of_length(self, length: int) -> Iterator[Word]:
        return super().of_length(length) if self._accepted is None else self._accepted.of_length(length)

    def random(self, lengths: NDArray[np.int64], rng: np.random.Generator) -> Inputs:
        """Draw a word of each length. A length without words is replaced by the next with some, or else the last."""
        if self._accepted is None:
            return super().random(lengths, rng)
        available, most = [], lengths.max(initial=0)
        for length in self._accepted.lengths(self.longest):
            available.append(length)
            if length >= most:
                break
        places = np.minimum(np.searchsorted(available, lengths), len(available) - 1)
        return as_batch(self._accepted.random(available[place], rng) for place in places)

    def batches(self) -> Iterator[Inputs] | None:
        """All the words, shortest first. None if they are too many."""
        if (
            self.longest is None
            or self.longest > MAX_COUNTED_LENGTH
            or sum(self.counts) * self.longest > MAX_ENUMERATED
        ):
            return None
        words = chain.from_iterable(map(self.of_length, range(self.longest + 1)))
        sizes = chain([_BLOCK // 16], repeat(_BLOCK))  # most wrong models err among the first few words
        return takewhile(len, (as_batch(islice(words, size)) for size in sizes))

    def by_label(self, machine: Automaton) -> list[WordSet]:
        """For each output of a DFA or a Moore machine, the domain's words that have it as their label."""
        labels = range(len(machine.output_symbols))
        if self.dfa is None:
            return [WordSet(self, machine.transitions, machine.emits == label) for label in labels]
        numbered = Automaton(self.alphabet, machine.transitions, machine.emits, "moore")
        both = numbered.product(self.dfa, lambda label, inside: label if inside else -1)
        return [WordSet(self, both.transitions, both.outputs == label) for label in labels]

    def describe(self) -> str:
        words = "words" if self.dfa is None else "well-formed words"
        return f"{words} of every length" if self.longest is None else f"all {words} of up to {self.longest} symbols"
