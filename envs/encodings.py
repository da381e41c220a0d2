"""How the values of a teachsim space travel through Gymnasium. A new kind is one more case in ``encoding_of``."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from teachsim.core.arrays import own_copy
from teachsim.core.bit_vectors import OPEN, Bits
from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.spaces import Bit, Classes, Space
from teachsim.core.task import Task

from .words import Words, input_width, label_width

Batch = NDArray[Any]
_DRAWS = 256


class Encoding(ABC):
    """The values of one teachsim space, as members of a Gymnasium space."""

    @abstractmethod
    def space(self) -> gymnasium.Space[Any]:
        """A new Gymnasium space for one value."""

    def space_with_blank(self) -> gymnasium.Space[Any]:
        """A new Gymnasium space for one value or a blank, for an observation that may have no value to show."""
        return self.space()

    @abstractmethod
    def encode_first(self, batch: Batch | None) -> Any:
        """A batch's first value as a member of ``space``, or the blank if there is none."""

    def decode(self, member: Any) -> object:
        """A member of ``space`` as a batch of one, for the task to check."""
        return [member]


class ArrayEncoding(Encoding):
    """Each value is the same number of integers, so that a network can read it and choose it. The blank is zeros."""

    @abstractmethod
    def batch_space(self, count: int) -> gymnasium.Space[Any]:
        """A new Gymnasium space for ``count`` values."""

    def encode(self, batch: Batch) -> Batch:
        """A batch as a new member of ``batch_space``."""
        return batch.astype(np.int8)

    def encode_first(self, batch: Batch | None) -> Any:
        return np.int64(0 if batch is None or len(batch) == 0 else self.encode(batch[:1])[0])


class _OneBit(ArrayEncoding):
    def space(self) -> "spaces.Discrete[np.int64]":  # quoted, since it is generic only from Gymnasium 1.2.2
        return spaces.Discrete(2)

    def batch_space(self, count: int) -> spaces.MultiBinary:
        return spaces.MultiBinary(count)


class _ClassNumber(ArrayEncoding):
    """A class travels as its place among the classes."""

    def __init__(self, classes: Classes) -> None:
        self._classes = classes

    def space(self) -> "spaces.Discrete[np.int64]":
        return spaces.Discrete(len(self._classes.values))

    def batch_space(self, count: int) -> spaces.MultiDiscrete:
        return spaces.MultiDiscrete([len(self._classes.values)] * count)

    def encode(self, batch: Batch) -> Batch:
        return np.asarray(self._classes.to_bits(batch).argmax(axis=1), np.int64)

    def decode(self, member: Any) -> object:
        return [self._classes.values[as_index(member, len(self._classes.values), "the number of a class")]]


class _BitVector(ArrayEncoding):
    def __init__(self, size: int) -> None:
        self._size = size

    def space(self) -> gymnasium.Space[Any]:
        return spaces.MultiBinary(self._size)

    def batch_space(self, count: int) -> gymnasium.Space[Any]:
        return spaces.MultiBinary((count, self._size))

    def encode_first(self, batch: Batch | None) -> Any:
        return np.zeros(self._size, np.int8) if batch is None or len(batch) == 0 else np.array(batch[0], np.int8)

    def decode(self, member: Any) -> object:
        return member  # a task takes one row, or one bit string, as a batch


class _BitsWithDontCares(_BitVector):
    def space(self) -> spaces.Box:
        return spaces.Box(OPEN, 1, (self._size,), np.int8)

    def batch_space(self, count: int) -> spaces.Box:
        return spaces.Box(OPEN, 1, (count, self._size), np.int8)


class _PaddedWord(ArrayEncoding):
    """A word of bounded length travels as its symbols' places in the alphabet, counted from 1, and then zeros."""

    def __init__(self, words: Words, width: int) -> None:
        self._words, self._width = words, width

    def space(self) -> spaces.MultiDiscrete:
        return spaces.MultiDiscrete([len(self._words.alphabet) + 1] * self._width)

    def batch_space(self, count: int) -> spaces.Box:
        # Stable-Baselines3 reads no MultiDiscrete of two dimensions.
        return spaces.Box(0, len(self._words.alphabet), (count, self._width), np.int64)

    def encode(self, batch: Batch) -> Batch:
        rows = np.full((len(batch), self._width), -1, np.int64)
        for row, word in zip(rows, batch, strict=True):
            row[: len(word)] = self._words.encode(word)
        return rows + 1

    def encode_first(self, batch: Batch | None) -> Any:
        return np.zeros(self._width, np.int64) if batch is None or len(batch) == 0 else self.encode(batch[:1])[0]

    def decode(self, member: Any) -> object:
        """Zeros are skipped, so every member names a word. Text, or symbols as strings, are the word itself."""
        if all(isinstance(item, str) for item in member):
            if len(word := self._words.word(member)) > self._width:
                raise InputError(f"a word here has at most {self._width} symbols, and this one has {len(word)}")
            return [word]
        numbers, most = np.asarray(member), len(self._words.alphabet)
        if (
            numbers.shape != (self._width,)
            or numbers.dtype.kind not in "iu"
            or numbers.min() < 0
            or numbers.max() > most
        ):
            raise InputError(f"a word is its text, or {self._width} numbers from 0 to {most}, not {member!r:.60}")
        return [self._words.decode((numbers[numbers > 0] - 1).tolist())]


class _Whole(Encoding):
    """Values of any other space travel as the Python objects that they are. The blank is None."""

    def __init__(self, space: Space, draw: Callable[[], Batch]) -> None:
        self._space, self._draw = space, draw

    def space(self) -> "ValueSpace":
        return ValueSpace(self._space, self._draw())

    def space_with_blank(self) -> "ValueSpace":
        return ValueSpace(self._space, self._draw(), or_none=True)

    def encode_first(self, batch: Batch | None) -> Any:
        return None if batch is None or len(batch) == 0 else own_copy(batch[:1])[0]


class ValueSpace(gymnasium.Space[Any]):
    """The Gymnasium space of all that a teachsim space accepts.

    A teachsim space cannot draw values, so ``sample`` picks one of ``drawn``. Holding the task instead would show an
    agent the target, and vector environments could not always pickle it.
    """

    def __init__(self, space: Space, drawn: Batch, or_none: bool = False) -> None:
        self.space, self._drawn, self._or_none = space, drawn, or_none
        super().__init__()

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if mask is not None or probability is not None:
            raise InputError(f"{self.space} are sampled without a mask or probabilities")
        return own_copy(self._drawn[self.np_random.integers(len(self._drawn), size=1)])[0]

    def contains(self, x: Any) -> bool:
        if x is None:
            return self._or_none
        try:
            return len(self.space.batch([x])) == 1
        except (ValueError, TypeError):
            return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ValueSpace) and (self.space, self._or_none) == (other.space, other._or_none)

    def __repr__(self) -> str:
        return f"ValueSpace({self.space}{' or None' if self._or_none else ''})"


def encoding_of(space: Space, draw: Callable[[], Batch], width: int | None, as_label: bool = False) -> Encoding:
    """Choose the encoding of a space.

    ``draw`` gives some of its values, ``width`` bounds the length of words, and only a label can hold a don't-care.
    """
    match space:
        case Bit():
            return _OneBit()
        case Classes():
            return _ClassNumber(space)
        case Bits():
            return _BitsWithDontCares(space.size) if as_label else _BitVector(space.size)
        case Words() if width:
            return _PaddedWord(space, width)
    return _Whole(space, draw)


def input_encoding(task: Task) -> Encoding:
    return encoding_of(task.input_space, partial(some_inputs, task), input_width(task))


def label_encoding(task: Task) -> Encoding:
    return encoding_of(task.output_space, partial(some_labels, task), label_width(task), as_label=True)


def some_inputs(task: Task, seed: int = 0) -> Inputs:
    return task.as_inputs(task.sample(_DRAWS, np.random.default_rng(seed), task.distributions[0]))


def some_labels(task: Task) -> Batch:
    """Draw some labels. They belong to other inputs than ``some_inputs`` gives, so the two reveal no example."""
    return task.examples(some_inputs(task, seed=1)).labels


def one_input(task: Task, encoding: Encoding, member: Any, purpose: str) -> Inputs:
    """The checked batch of one that an action names. ``purpose`` is what the action does with it."""
    try:
        inputs = task.as_inputs(encoding.decode(member))
    except InputError:
        raise
    except (ValueError, TypeError) as error:  # a plugin's space may leave the checking to NumPy
        raise InputError(f"{member!r:.60} is not an input of the task: {error}") from None
    if len(inputs) != 1:
        raise InputError(f"an action {purpose} one input, not {len(inputs)}")
    return inputs


def as_index(member: Any, count: int, meaning: str) -> int:
    """A checked member of ``Discrete(count)``."""
    index = member.item() if getattr(member, "shape", None) == () else member
    if isinstance(index, bool) or not isinstance(index, Integral) or not 0 <= int(index) < count:
        raise InputError(f"an action is {meaning}, from 0 to {count - 1}, not {member!r:.60}")
    return int(index)
