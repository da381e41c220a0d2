"""Distributions of words, and levels by length. Each draws a length, and then a word of that length."""

from bisect import bisect_right
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError, Intractable, unknown
from teachsim.core.numbers import as_count
from teachsim.core.ranks import random_ranks
from teachsim.core.specs import Spec, bind, parameters
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.counting import WordSet
from teachsim.sequences.domain import MAX_COUNTED_LENGTH, WordDomain
from teachsim.sequences.words import as_batch

MAX_LENGTH = 100_000
MAX_MEAN_LENGTH = 1000
MAX_DRAWN_SYMBOLS = 1 << 25
"""The most symbols in one batch of drawn words."""
MEAN_LENGTH = 10
DEFAULT = f"geometric:mean={MEAN_LENGTH}"
STOP = Fraction(1, MEAN_LENGTH + 1)
"""The chance that a word of the default distribution ends before its next symbol."""
_LONGEST_LEVEL = 64
_DEFAULT_SPAN = 20
Lengths = NDArray[np.int64]


class WordDistributions:
    """The named distributions on one domain. A length that has no words in the domain is never drawn.

    Each name is a method here that draws lengths, and its parameters are the distribution's options.
    """

    def __init__(self, domain: WordDomain, target: Automaton | None) -> None:
        self._domain, self._target = domain, target
        self.names: tuple[str, ...] = ("geometric", "lengths")
        if domain.longest is not None:  # where the words are too many to count, it cannot be the default
            is_counted = domain.longest <= MAX_COUNTED_LENGTH
            self.names = ("uniform", *self.names) if is_counted else (*self.names, "uniform")
        if target and target.kind != "mealy":
            self.names += ("balanced",)
        bands = _bands(domain.shortest + _LONGEST_LEVEL if domain.longest is None else domain.longest)
        self.levels = {name: band for name, band in bands.items() if domain.lengths(*band)}

    def draw(self, text: str, n: int, rng: np.random.Generator) -> Inputs:
        if text in self.levels:
            return self._domain.random(_within_limit(self._lengths(n, rng, *self.levels[text]), text), rng)
        if (spec := Spec.parse(text)).name not in self.names:
            if spec.name == "uniform":
                raise InputError(
                    "infinitely many words cannot be drawn uniformly; give the task a max_length, "
                    "or use the distribution geometric or lengths"
                )
            raise unknown("distribution", text, (*self.names, *self.levels))
        draw = getattr(self, f"_{spec.name}")
        options = {name: option for name, option in parameters(draw).items() if name not in ("n", "rng")}
        lengths = _within_limit(draw(n, rng, **bind(spec, options)), text)
        if spec.name == "balanced":
            return as_batch(self._with_random_label(length, rng).random(length, rng) for length in lengths.tolist())
        return self._domain.random(lengths, rng)

    def _uniform(self, n: int, rng: np.random.Generator) -> Lengths:
        """Each length as often as it has words, so that all words of the domain are equally likely."""
        ends = list(accumulate(self._domain.counts))
        return np.array([bisect_right(ends, rank) for rank in random_ranks(ends[-1], n, rng).tolist()], np.int64)

    def _geometric(self, n: int, rng: np.random.Generator, mean: float = MEAN_LENGTH) -> Lengths:
        """Each length is mean / (mean + 1) times as likely as the one before it."""
        if not 0 < mean <= MAX_MEAN_LENGTH:
            raise InputError(f"the mean length must be above 0 and at most {MAX_MEAN_LENGTH:,}, not {mean}")
        shortest, longest = self._domain.shortest, self._domain.longest
        lengths = np.zeros(0, np.int64)
        while len(lengths) < n:
            # A geometric length has no memory, so neither a shift nor a remainder changes the ratios.
            extra = rng.geometric(1 / (mean + 1), n - len(lengths)) - 1
            drawn = shortest + (extra if longest is None else extra % (longest - shortest + 1))
            lengths = np.append(lengths, drawn[np.isin(drawn, self._domain.lengths(shortest, int(drawn.max())))])
        return lengths

    def _lengths(self, n: int, rng: np.random.Generator, min: int = 0, max: int | None = None) -> Lengths:
        """Every length from ``min`` to ``max`` is equally likely."""
        longest = self._domain.longest
        most = MAX_LENGTH if longest is None else longest
        least = as_count(min, "min", 0, most)
        if max is None:
            max = least + _DEFAULT_SPAN if longest is None else longest
        if not (lengths := self._domain.lengths(least, as_count(max, "max", least, most))):
            raise InputError(f"the domain has no words of {least} to {max} symbols")
        return np.array(lengths, np.int64)[rng.integers(len(lengths), size=n)]

    _balanced = _lengths

    def _with_random_label(self, length: int, rng: np.random.Generator) -> WordSet:
        """The words with one of the labels that this length has."""
        choices = [words for words in self.by_label if words.count(length)]
        return choices[rng.integers(len(choices))]

    @cached_property
    def by_label(self) -> list[WordSet]:
        assert self._target is not None
        return self._domain.by_label(self._target)


def _within_limit(lengths: Lengths, distribution: str) -> Lengths:
    if lengths.sum() > MAX_DRAWN_SYMBOLS:
        words = f"{len(lengths):,} words of {distribution}"
        raise Intractable(f"{words} are past the limit of {MAX_DRAWN_SYMBOLS:,} symbols in a batch")
    return lengths


def count_words(n_symbols: int, longest: int) -> int:
    """The number of words of up to this length."""
    return longest + 1 if n_symbols == 1 else int(n_symbols ** (longest + 1) - 1) // (n_symbols - 1)


def _bands(longest: int) -> dict[str, tuple[int, int]]:
    """Levels from short to long, in bands of length that double in width."""
    bands, low, high = {}, 0, 1
    while low <= longest:
        high = min(high, longest)
        bands[f"length-{low}" if low == high else f"length-{low}-{high}"] = low, high
        low, high = high + 1, 2 * high
    return bands
