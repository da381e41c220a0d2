"""Spaces: what a task's inputs and outputs are. Generic code asks them, and never tests for a domain."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.arrays import own_copy, refuse_masked
from teachsim.core.examples import Examples, History, Labels, Mask, is_few_bits
from teachsim.core.exceptions import InputError
from teachsim.core.names import listed, refuse_set


class Space:
    """A kind of value that a task has as its inputs or as its outputs, such as bit vectors or words.

    A space checks, prints, parses and compares values. A batch of values is an array with one value for each place on
    its first axis. This base class takes any Python objects as they are. A subclass usually overrides ``batch``,
    ``format`` and ``parse``.

    Args:
        size: The size of an input, if it has one. Records keep it as ``inputs``, and plots use it as an axis.

    Attributes:
        kind: The name of this kind of value. A learner that can learn such outputs lists the name in its ``offers``.
    """

    kind: str = "objects"
    size: int | None = None

    def __init__(self, size: int | None = None) -> None:
        self.size = size

    def batch(self, values: object) -> NDArray[Any]:
        """Check some values, and collect them in a batch.

        Args:
            values: A list, tuple or array of values.

        Returns:
            A new array with one value for each place on its first axis.

        Raises:
            InputError: A value does not belong to the space.
        """
        refuse_masked(values, "values")
        if isinstance(values, np.ndarray) and values.ndim > 0:
            return own_copy(values)
        if not isinstance(values, list | tuple):
            raise InputError(f"expected a batch of values, not {type(values).__name__}")
        return own_copy(np.fromiter(values, object, len(values)))

    def format(self, value: Any) -> str:
        """Write one value as a line of text.

        Args:
            value: One value, not a batch.

        Returns:
            The text that verdicts and records show.
        """
        return str(value)

    def parse(self, text: str) -> Any:
        """Read one value from text. The base class can read none.

        Args:
            text: A line as ``format`` writes it.

        Returns:
            The value.

        Raises:
            InputError: The text stands for no value of the space.
        """
        raise InputError("these inputs cannot be read from text; give the task an input_space that has parse")

    def differ(self, predicted: NDArray[Any], labels: NDArray[Any]) -> Mask:
        """Compare predictions with labels, one example at a time.

        Args:
            predicted: A batch of outputs of a hypothesis.
            labels: The true outputs for the same inputs.

        Returns:
            One boolean for each example, which is true where the prediction is wrong.
        """
        return np.asarray(np.not_equal(predicted, labels).any(axis=tuple(range(1, labels.ndim))))

    def outputs(self, values: object, count: int) -> Labels:
        """Check what a target or a model gave for ``count`` inputs."""
        if len(batch := self.batch(values)) != count:
            raise InputError(f"expected {count} outputs for {count} inputs, but got {len(batch)}")
        return batch

    def count_symbols(self, values: NDArray[Any]) -> int | None:
        """Return the total length of the values in a batch, or None if values of this kind have no length."""
        return None

    def empty(self) -> NDArray[Any]:
        """Return a batch of no values."""
        return self.batch([])

    def unlike(self, labels: Labels) -> Labels:
        """Return, for each label, an output that differs from it."""
        raise InputError("the model gives no output for some inputs of the task")

    def explain(self, predicted: Any, label: Any) -> str | None:
        """Describe one wrong output, for a verdict's ``detail``."""
        return f"the model gives {self.format(predicted)} and the task {self.format(label)}"

    def wrong_parts(self, predicted: Any, label: Any) -> tuple[int, ...] | None:
        """Return the indices of the wrong parts of one output, or None if outputs have no parts."""
        return None

    def to_json(self, values: NDArray[Any]) -> list[Any]:
        """Convert a batch to the form that a record keeps.

        Args:
            values: A batch of values.

        Returns:
            One JSON value for each. By default it is the text that ``format`` writes.
        """
        return [self.format(value) for value in values]

    def new_history(self, outputs: "Space") -> History:
        """Make an empty store for examples whose inputs are of this space.

        Args:
            outputs: The space of their labels.

        Returns:
            An object with the methods ``append(examples)`` and ``examples()``.
        """
        return History(Examples(self.empty(), outputs.empty()))

    def __eq__(self, other: object) -> bool:
        return self is other or (type(self) is type(other) and vars(self) == vars(other))

    def __hash__(self) -> int:
        return hash(type(self))

    def __str__(self) -> str:
        return self.kind


class BitCoded(Space, ABC):
    """Outputs that can be written as a few bits. A learner of one bit can learn them, with one copy for each bit."""

    @property
    @abstractmethod
    def bit_names(self) -> tuple[str, ...]:
        """What each bit stands for."""

    @abstractmethod
    def to_bits(self, labels: Labels) -> NDArray[np.int8]:
        """A row of bits for each label. A bit is -1 where the label leaves it open."""

    @abstractmethod
    def from_bits(self, bits: NDArray[np.int8]) -> Labels:
        """The output that each row of 0 and 1 stands for."""


class Bit(BitCoded):
    """One label, 0 or 1. It is the output of every task that names no other."""

    kind = "one-bit"
    bit_names = ("output",)

    def batch(self, values: object) -> Labels:
        return self.outputs(values, np.size(values)).copy()  # type: ignore[arg-type]

    def outputs(self, values: object, count: int) -> Labels:
        """Check labels strictly, since broadcasting or rounding them could hide an error."""
        refuse_masked(values, "labels")
        labels = np.asarray(values)
        if labels.shape == (count,) and is_few_bits(labels):
            return labels
        if labels.shape not in ((count,), (count, 1)):
            raise InputError(f"expected {count} labels for {count} inputs, but got shape {labels.shape}")
        return checked_bits(labels.reshape(count), "labels must be 0 or 1")

    def parse(self, text: str) -> int:
        if text not in ("0", "1"):
            raise InputError(f"a label is 0 or 1, not {text[:40]!r}")
        return int(text)

    def differ(self, predicted: Labels, labels: Labels) -> Mask:
        return np.not_equal(predicted, labels)

    def unlike(self, labels: Labels) -> Labels:
        return 1 - labels

    def to_json(self, values: Labels) -> list[Any]:
        return list(values.tolist())

    def to_bits(self, labels: Labels) -> NDArray[np.int8]:
        return labels[:, None]

    def from_bits(self, bits: NDArray[np.int8]) -> Labels:
        return bits[:, 0]

    def __str__(self) -> str:
        return "one bit"


BIT = Bit()


def checked_bits(array: NDArray[Any], rule: str) -> NDArray[np.int8]:
    """Check that the array holds only 0 and 1, and return it as int8. ``rule`` begins the error message."""
    if array.dtype == np.bool_:
        return array.view(np.int8)
    if array.dtype not in (np.int8, np.uint8) or array.view(np.uint8).max(initial=0) > 1:
        invalid = (array != 0) & (array != 1)
        if invalid.any():
            raise InputError(f"{rule}, not {array[invalid].tolist()[0]!r}")
    return array.astype(np.int8, copy=False)


class Classes(BitCoded):
    """The output space of a task whose label is one of a few classes.

    Labels and predictions are the classes themselves, not their indices.

    Args:
        values: The classes, which are all integers or all strings, or a number ``k`` for the classes 0 to k - 1. There
            may be up to 1,024.

    Examples:
        >>> from teachsim import Classes
        >>> Classes(["less", "equal", "greater"]).batch(["equal"]).tolist()
        ['equal']
    """

    kind = "classes"
    MOST = 1024

    def __init__(self, values: int | Iterable[int] | Iterable[str]) -> None:
        refuse_set(values, "classes")
        given = range(min(values, self.MOST + 1)) if isinstance(values, int) else values
        self.values = tuple(value.item() if isinstance(value, np.generic) else value for value in given)
        if set(map(type, self.values)) not in ({int}, {str}) or len(set(self.values)) < len(self.values):
            raise InputError(f"classes are different integers or different strings, not {listed(self.values)}")
        if not 1 <= len(self.values) <= self.MOST:
            raise InputError(f"there must be between 1 and {self.MOST:,} classes")

    @property
    def bit_names(self) -> tuple[str, ...]:
        return tuple(map(str, self.values))

    def batch(self, values: object) -> Labels:
        refuse_masked(values, "classes")
        if (given := np.asarray(values)).ndim != 1 and given.shape[1:] != (1,):
            raise InputError(f"expected one class for each input, but got shape {given.shape}")
        places = {value: place for place, value in enumerate(self.values)}
        try:
            return np.array(self.values).take([places[value] for value in given.ravel().tolist()])
        except (KeyError, TypeError) as error:
            raise InputError(f"{error.args[0]!r:.40} is not one of the classes {listed(self.values)}") from None

    def parse(self, text: str) -> Any:
        if text not in self.bit_names:
            raise InputError(f"{text[:40]!r} is not one of the classes {listed(self.values)}")
        return self.values[self.bit_names.index(text)]

    def unlike(self, labels: Labels) -> Labels:
        return self.from_bits(np.roll(self.to_bits(labels), 1, axis=1))

    def to_json(self, values: Labels) -> list[Any]:
        return list(values.tolist())

    def to_bits(self, labels: Labels) -> NDArray[np.int8]:
        """One bit for each class, which says whether the label is that class."""
        return np.array(labels[:, None] == np.array(self.values), np.int8)

    def from_bits(self, bits: NDArray[np.int8]) -> Labels:
        """The first class whose bit is 1, or the first class of all if there is none."""
        return np.asarray(np.take(self.values, bits.argmax(axis=1)))

    def __str__(self) -> str:
        return f"one of the classes {listed(self.values)}"
