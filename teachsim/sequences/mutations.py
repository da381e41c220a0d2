"""Small changes to words: simpler ones, to shrink an error, and stranger ones, to find another."""

from collections.abc import Iterator

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.sequences.words import Word, Words, as_batch

_MOST_CUTS = 64
"""The most cuts of one size that are tried. So a long word is cut at only some places, until it is short."""


def simpler(space: Words, word: Word) -> Iterator[Word]:
    """The word with a stretch left out, long stretches first, and then with one symbol replaced by the first."""
    sizes = sorted({len(word) >> halvings for halvings in range(len(word).bit_length())} | {2, 3}, reverse=True)
    for size in sizes:
        last = len(word) - size
        starts = range(last, -1, -max(1, size // 2 if size > 3 else 1, len(word) // _MOST_CUTS))
        yield from dict.fromkeys(word[:start] + word[start + size :] for start in ([*starts, 0] if last >= 0 else ()))
    if len(word) <= _MOST_CUTS:
        first = space.alphabet[0]
        yield from ((*word[:at], first, *word[at + 1 :]) for at, symbol in enumerate(word) if symbol != first)


def mutated(space: Words, parents: Inputs, n: int, rng: np.random.Generator) -> Inputs:
    """Words made from the parents by replacing a short stretch, by repeating one, or by joining two words."""
    fillers, children = space.random(rng.integers(0, 3, n), rng), []
    for filler, (word, other) in zip(fillers, parents[rng.integers(len(parents), size=(n, 2))], strict=True):
        start, kind = rng.integers(len(word) + 1), rng.integers(3)
        end = start + rng.integers(4 if kind else 3)
        if kind == 0:
            children.append(word[:start] + filler + word[end:])
        elif kind == 1:
            children.append(word[:start] + word[start:end] * int(2 ** rng.uniform(1, 5)) + word[end:])
        else:
            children.append(word[:start] + other[rng.integers(len(other) + 1) :])
    return as_batch(children)


def pumped(space: Words, lengths: np.typing.NDArray[np.int64], rng: np.random.Generator) -> Inputs:
    """Words of about these lengths that repeat a short cycle, which random words almost never do for long."""
    starts, cycles, ends = (space.random(rng.integers(least, 5, len(lengths)), rng) for least in (0, 1, 0))
    parts = zip(starts, cycles, ends, lengths.tolist(), strict=True)
    return as_batch(start + cycle * (length // len(cycle)) + end for start, cycle, end, length in parts)
