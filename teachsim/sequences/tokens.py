"""Words, traces and outputs as the tokens that a network reads and writes.

A word becomes a form: the tokens that are read, and blanks that the network fills in from left to right. With a trace,
the columns ``85 43`` of an addition are ``<start> 8 5 = carry1 3 4 3 = carry0 8``. A DFA or a Moore machine gives its
one output at the end, as in ``<start> 1 = odd 0 = odd ? 1``, or without a trace ``<start> 1 0 ? 1``.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError
from teachsim.core.spaces import BIT, Classes, Space
from teachsim.sequences.automaton import Kind
from teachsim.sequences.words import OutputWords, Words, as_batch

Tokens = NDArray[np.int32]
PAD, START, EQUALS, ASK, _FIRST_READ = range(5)
STATE_BLANK, OUTPUT_BLANK = -2, -1
"""The two kinds of blank in a form. Each is also the index of its row in ``WordTokens.choices``."""


class Forms(NamedTuple):
    """Sequences of tokens, end to end. Sequence i is ``tokens[bounds[i] : bounds[i + 1]]``."""

    tokens: Tokens
    bounds: NDArray[np.int64]

    def rows(self, context: int | None, first_written: int) -> list[Tokens]:
        """What a network sees as it writes: each sequence, or each written token after the ``context`` before it."""
        if context is None:
            return [self.tokens[start:end] for start, end in pairwise(self.bounds.tolist())]
        return list(self.tokens[np.flatnonzero(self.tokens >= first_written)[:, None] + np.arange(-context, 1)])


@dataclass(frozen=True)
class WordTokens:
    """The tokens of one task: four special ones, those that are read, the outputs, and then the states of the trace.

    Args:
        space: The input words.
        kind: The kind of machine that gives the task's labels.
        outputs: The values of one output.
        states: The names that a trace may hold. Without any, no trace is written.
    """

    space: Words
    kind: Kind
    outputs: tuple[Any, ...]
    states: tuple[str, ...] = ()

    @cached_property
    def output_space(self) -> Space:
        return (
            OutputWords(self.outputs) if self.kind == "mealy" else BIT if self.kind == "dfa" else Classes(self.outputs)
        )

    @cached_property
    def _spellings(self) -> Tokens:
        """A row of tokens for each symbol. Where the symbols are all tuples of characters, each character is a token.

        That keeps the vocabulary small, and puts fewer symbols in a window, so that fewer windows are reachable.
        """
        alphabet = self.space.alphabet
        columns = list(zip(*alphabet, strict=True)) if len(set(map(len, alphabet))) == 1 else []
        varies = [len(set(column)) for column in columns]
        if len(columns) < 2 or min(varies) < 2 or math.prod(varies) != len(alphabet):
            return _FIRST_READ + np.arange(len(alphabet), dtype=np.int32)[:, None]
        numbers = {character: number for number, character in enumerate(dict.fromkeys(chain(*alphabet)), _FIRST_READ)}
        return np.array([[numbers[character] for character in symbol] for symbol in alphabet], np.int32)

    @cached_property
    def first_output(self) -> int:
        """The tokens from this one on are written, and those before it are read."""
        return int(self._spellings.max()) + 1

    @property
    def first_state(self) -> int:
        return self.first_output + len(self.outputs)

    @property
    def size(self) -> int:
        return self.first_state + len(self.states)

    @property
    def choices(self) -> NDArray[np.int64]:
        """For each kind of blank, the first token that may fill it, and the one after the last."""
        return np.array([[self.first_state, self.size], [self.first_output, self.first_state]], np.int64)

    @cached_property
    def steps(self) -> Tokens:
        """For each symbol, its part of a form. All are equally long."""
        blanks = [STATE_BLANK] * bool(self.states) + [OUTPUT_BLANK] * (self.kind == "mealy")
        written = np.array([EQUALS, *blanks] if blanks else [], np.int32)
        return np.hstack([self._spellings, np.tile(written, (len(self._spellings), 1))])

    @property
    def ending(self) -> Tokens:
        return np.array([] if self.kind == "mealy" else [ASK, OUTPUT_BLANK], np.int32)

    def knowing(self, traces: Iterable[tuple[str, ...]]) -> Self:
        """Return these tokens with one more for each new state in the traces. No token changes its number."""
        return replace(self, states=tuple(dict.fromkeys(chain(self.states, *traces))))

    def forms(self, words: Inputs, context: int | None = None, *, ended: bool = True) -> Forms:
        """The forms of checked words. With a ``context``, each opens with enough ``START`` tokens to fill a window.

        Unless they are ``ended``, they stop after the last symbol's step.
        """
        opening, ending = context or 1, self.ending if ended else self.ending[:0]
        sizes = np.fromiter(map(len, words), np.int64, len(words)) * self.steps.shape[1] + opening + len(ending)
        bounds = np.append(0, sizes.cumsum())
        tokens = np.full(bounds[-1], PAD, np.int32)
        tokens[bounds[:-1, None] + np.arange(opening)] = START
        tokens[bounds[1:, None] + np.arange(-len(ending), 0)] = ending
        symbols = np.fromiter(map(self.space.numbers.__getitem__, chain.from_iterable(words)), np.intp)
        tokens[tokens == PAD] = self.steps[symbols].ravel()
        return Forms(tokens, bounds)

    def solved(self, words: Inputs, labels: Labels, traces: Iterable[tuple[str, ...]], context: int | None) -> Forms:
        """The forms of some examples, filled in with their labels and traces."""
        outputs = {value: token for token, value in enumerate(self.outputs, self.first_output)}
        states = {name: token for token, name in enumerate(self.states, self.first_state)}
        due = labels.tolist()
        if self.kind == "mealy":
            if any(
                len(label) != len(word) or set(label) - outputs.keys() for word, label in zip(words, due, strict=True)
            ):
                raise InputError(
                    "it needs labels that have one of the task's known outputs for each symbol, and got another"
                )
            due = list(chain.from_iterable(due))
        forms = self.forms(words, context)
        forms.tokens[forms.tokens == OUTPUT_BLANK] = [outputs[value] for value in due]
        forms.tokens[forms.tokens == STATE_BLANK] = [states[name] for name in chain.from_iterable(traces)]
        return forms

    def labels(self, filled: Forms) -> Labels:
        """The outputs that filled forms hold."""
        outputs = self._written(filled, OUTPUT_BLANK, self.outputs)
        return (
            outputs
            if self.kind == "mealy"
            else np.array([last for (last,) in outputs], self.output_space.empty().dtype)
        )

    def traces(self, filled: Forms) -> Inputs:
        """The states that filled forms hold."""
        return self._written(filled, STATE_BLANK, self.states)

    def _written(self, filled: Forms, blank: int, names: tuple[Any, ...]) -> Inputs:
        first, end = self.choices[blank]
        places = np.flatnonzero((filled.tokens >= first) & (filled.tokens < end))
        values = tuple(map(names.__getitem__, (filled.tokens[places] - first).tolist()))
        return as_batch(values[start:stop] for start, stop in pairwise(np.searchsorted(places, filled.bounds).tolist()))
