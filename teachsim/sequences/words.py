"""The space of words. A word is a tuple of symbols, and a symbol is a string."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.arrays import refuse_masked
from teachsim.core.examples import Inputs, Labels, Mask
from teachsim.core.exceptions import InputError
from teachsim.core.names import listed, refuse_set
from teachsim.core.spaces import Space

Word = tuple[str, ...]
MAX_SYMBOLS = 1 << 16
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"(?!\S)|\S+')
_PLAIN = re.compile(r'[^\s"]\S*')


def as_batch(words: Iterable[Any]) -> NDArray[Any]:
    """An array with one object in each place, whatever the lengths of the words."""
    return np.fromiter(words, object)


class Words(Space):
    """The space of all words over an alphabet. A word is a tuple of symbols, and a batch is an array of such tuples.

    A word prints with spaces between its symbols. You may give one as a tuple or a list of symbols, or as its text.
    Where every symbol is one character, the spaces may be left out. Where a batch is expected, a list holds several
    words, while a single string or tuple of symbols is one word.

    Args:
        alphabet: The symbols. Their order decides which of two equally long words comes first.

    Attributes:
        alphabet: The symbols, as a tuple of strings.

    Examples:
        >>> Words("ab").batch(["a b", "ba", ("b",), ""]).tolist()
        [('a', 'b'), ('b', 'a'), ('b',), ()]
    """

    kind = "words"

    def __init__(self, alphabet: Iterable[Any]) -> None:
        refuse_set(alphabet, "an alphabet")
        self.alphabet: Word = tuple(map(str, itertools.islice(alphabet, MAX_SYMBOLS + 1)))
        if not 1 <= len(self.alphabet) <= MAX_SYMBOLS:
            raise InputError(f"an alphabet has between 1 and {MAX_SYMBOLS:,} symbols")
        symbol, count = Counter(self.alphabet).most_common(1)[0]
        if count > 1:
            raise InputError(f"the symbol {symbol[:40]!r} is in the alphabet twice")

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each symbol's place in the alphabet."""
        return {symbol: number for number, symbol in enumerate(self.alphabet)}

    @cached_property
    def _symbols(self) -> frozenset[str]:
        return frozenset(self.alphabet)

    def batch(self, values: Any) -> Inputs:
        refuse_set(values, "words")
        refuse_masked(values, "words")
        if isinstance(values, str) or (isinstance(values, tuple) and all(map(self._is_symbol, values))):
            values = [values]
        if not isinstance(values, Iterable) or isinstance(values, Mapping) or hasattr(values, "columns"):
            raise InputError(f"expected a batch of words, not {type(values).__name__}")
        return as_batch(map(self.word, values))

    def _is_symbol(self, value: object) -> bool:
        return isinstance(value, str | int | np.integer) and str(value) in self._symbols

    def word(self, value: Any) -> Word:
        """Check one word."""
        if type(value) is tuple and all(map(str.__instancecheck__, value)) and self._symbols.issuperset(value):
            return value
        if isinstance(value, str):
            return self.parse(value)
        if not isinstance(value, Sequence | np.ndarray):
            raise InputError(f"a word is a tuple of symbols or its text, not {value!r:.40}")
        return self._checked(tuple(map(str, value)))

    def _checked(self, word: Word) -> Word:
        if not self._symbols.issuperset(word):
            stranger = next(symbol for symbol in word if symbol not in self._symbols)
            raise InputError(f"the symbol {stranger[:40]!r} is not in the alphabet ({listed(self.alphabet)})")
        return word

    def format(self, value: Word) -> str:
        """Write a word as text, with spaces between its symbols.

        Args:
            value: The word. A symbol that is empty or holds a space is put in double quotes.

        Returns:
            The text, which ``parse`` reads back.
        """
        return " ".join(map(self._spellings.__getitem__, value))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {s: s if _PLAIN.fullmatch(s) else json.dumps(s, ensure_ascii=False) for s in self.alphabet}

    @cached_property
    def _readings(self) -> dict[str, str]:
        return {spelling: symbol for symbol, spelling in self._spellings.items()}

    def parse(self, text: str) -> Word:
        symbols: list[str] = []
        for token in _TOKEN.findall(text):
            if token in self._readings:
                symbols.append(self._readings[token])
            elif self._symbols.issuperset(token) and all(len(symbol) == 1 for symbol in self.alphabet):
                symbols += token
            else:
                symbols.append(token)
        return self._checked(tuple(symbols))

    def count_symbols(self, values: Inputs) -> int:
        return sum(map(len, values))

    def encode(self, word: Word) -> list[int]:
        return list(map(self.numbers.__getitem__, word))

    def decode(self, numbers: Iterable[int]) -> Word:
        return tuple(map(self.alphabet.__getitem__, numbers))

    def of_length(self, length: int) -> Iterator[Word]:
        """Every word of one length, in the alphabet's order."""
        return itertools.product(self.alphabet, repeat=length)

    def random(self, lengths: NDArray[np.int64], rng: np.random.Generator) -> Inputs:
        """Draw words of given lengths, with each symbol chosen uniformly.

        Args:
            lengths: An array with the length of each word.
            rng: The source of randomness.

        Returns:
            The words, as a batch.
        """
        symbols = self.decode(rng.integers(len(self.alphabet), size=int(lengths.sum())).tolist())
        return as_batch(symbols[start:end] for start, end in itertools.pairwise([0, *lengths.cumsum().tolist()]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Words) and type(other) is type(self) and other.alphabet == self.alphabet

    def __hash__(self) -> int:
        return hash(self.alphabet)

    def __str__(self) -> str:
        return "a word"


class OutputWords(Words):
    """The outputs of a Mealy machine, one symbol for each symbol read. A symbol outside the alphabet is just wrong."""

    def outputs(self, values: Any, count: int) -> Labels:
        refuse_masked(values, "outputs")
        if not isinstance(values, Sequence | np.ndarray) or isinstance(values, str) or len(values) != count:
            raise InputError(f"expected an output word for each of {count} inputs, not {values!r:.60}")
        return as_batch(map(self.word, values))

    def _checked(self, word: Word) -> Word:
        return word

    def format(self, value: Word) -> str:
        return " ".join(value)

    def differ(self, predicted: Labels, labels: Labels) -> Mask:
        return np.fromiter(map(tuple.__ne__, predicted, labels), np.bool_, len(labels))

    def unlike(self, labels: Labels) -> Labels:
        return as_batch((*label, "") for label in labels)

    def explain(self, predicted: Word, label: Word) -> str:
        if len(predicted) != len(label):
            return f"the model gives {len(predicted)} outputs and the task {len(label)}"
        place = next(place for place, pair in enumerate(zip(predicted, label, strict=True)) if pair[0] != pair[1])
        return f"at symbol {place + 1}, the model gives {predicted[place]!r} and the task {label[place]!r}"

    def to_json(self, values: Labels) -> list[Any]:
        return list(map(list, values))
