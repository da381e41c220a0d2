"""Tasks whose domain is a list of labelled words, such as a data set."""

from bisect import bisect
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from teachsim.core.examples import Inputs, Mask
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.method import Method
from teachsim.core.numbers import as_count
from teachsim.core.spaces import BIT, Classes, Space
from teachsim.sequences.distributions import MAX_LENGTH
from teachsim.sequences.proofs import evidence
from teachsim.sequences.proofs.enumeration import WordEnumeration
from teachsim.sequences.tasks.task import WordTask
from teachsim.sequences.words import OutputWords, Word, as_batch

_BATCH = 4096


class ListedWords(WordTask):
    """Every word that is not listed is a don't-care. Draws and proofs use the list.

    Args:
        labels: The label of each word.
        alphabet: The symbols, in order.
        outputs: The space of the labels.
        max_length: Longer words are left out.
    """

    def __init__(self, labels: Mapping[Word, Any], alphabet: Word, outputs: Space, max_length: int | None) -> None:
        if max_length is not None:
            max_length = as_count(max_length, "max_length", 0, MAX_LENGTH)
        self._labels = {word: y for word, y in labels.items() if max_length is None or len(word) <= max_length}
        if not self._labels:
            raise InputError("no word is labelled" + (f" within the max_length of {max_length}" if labels else ""))
        if (longest := max(map(len, self._labels))) > MAX_LENGTH:
            raise InputError(f"a word of {longest:,} symbols is past the limit of {MAX_LENGTH:,}")
        super().__init__(self._look_up, alphabet, outputs=outputs)
        self.max_length = longest
        self._words = as_batch(sorted(self._labels, key=lambda word: (len(word), self.input_space.encode(word))))
        self._spans = {"uniform": (0, len(self._words))} | _levels(list(map(len, self._words)))
        self.distributions = ("uniform",)

    def _look_up(self, word: Word) -> Any:
        """The label of a word. An unlisted word gets 0, the first class, or its known outputs and then dashes."""
        if word in self._labels:
            return self._labels[word]
        if not isinstance(space := self.output_space, OutputWords):
            return space.values[0] if isinstance(space, Classes) else 0
        place = bisect(self._sorted, word)
        neighbours = self._sorted[max(place - 1, 0) : place + 1]
        known = max((self._labels[other][: _shared_length(word, other)] for other in neighbours), key=len)
        return known + ("-",) * (len(word) - len(known))

    @cached_property
    def _sorted(self) -> list[Word]:
        """The words, sorted as tuples, so that the longest prefix that a word shares is shared with a neighbour."""
        return sorted(self._labels)

    def contains(self, inputs: Inputs) -> Mask:
        return np.fromiter(map(self._labels.__contains__, self.as_inputs(inputs)), np.bool_)

    def why_outside(self) -> str:
        return "is not among the listed words"

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(self._spans)[1:]

    def sample(self, n: int, rng: np.random.Generator, distribution: str | None = None) -> Inputs:
        if (name := distribution or "uniform") not in self._spans:
            raise unknown("distribution of listed words", name, self._spans)
        first, end = self._spans[name]
        return self._words[rng.integers(first, end, n)]

    def spot_inputs(self, n: int, rng: np.random.Generator) -> Inputs:
        return self.sample(n, rng)

    def all_inputs(self) -> Iterator[Inputs]:
        return (self._words[start : start + _BATCH].copy() for start in range(0, len(self._words), _BATCH))

    def count_inputs(self) -> int:
        return len(self._words)

    def covered_inputs(self) -> str:
        return f"the {len(self._words):,} listed words"

    def error_measure(self) -> str | None:
        return None

    def proof_methods(self, hypothesis: Hypothesis) -> Iterator[Method]:
        method = WordEnumeration(self, hypothesis)
        method.note = f"on {self.covered_inputs()}"
        return iter([method])

    def teaching_set(self) -> Callable[[], Inputs]:
        """All the listed words, since there is no known target that fewer of them would determine."""
        return self._words.copy

    def exactness_proof(self, hypothesis: Hypothesis) -> dict[str, Any]:
        return evidence.on_listed_words(self._labels, self._finite_model(hypothesis), self.input_space.alphabet)

    def describe(self) -> dict[str, Any]:
        facts = super().describe() | {"kind": "sample", "words": len(self._words), "longest": self.max_length}
        return facts | ({"positives": sum(self._labels.values())} if self.output_space == BIT else {})


def _levels(lengths: list[int]) -> dict[str, tuple[int, int]]:
    """For each band of lengths that has words, where they begin and end in the sorted list. Bands double in width."""
    levels, low, high = {}, 0, 1
    while low <= lengths[-1]:
        high = min(high, lengths[-1])
        if (first := bisect(lengths, low - 1)) < (end := bisect(lengths, high)):
            levels[f"length-{low}" if low == high else f"length-{low}-{high}"] = first, end
        low, high = high + 1, 2 * high
    return levels


def _shared_length(one: Word, other: Word) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))
