"""The space of bit vectors, which serves as a task's inputs and as several outputs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.arrays import refuse_masked
from teachsim.core.examples import Examples, History, Labels, Mask, is_few_bits
from teachsim.core.exceptions import InputError
from teachsim.core.names import Names, check_positions, in_order_of, refuse_set
from teachsim.core.spaces import BitCoded, Space, checked_bits

OPEN = -1
"""In a label of several bits, the value that marks a bit as a don't-care for this input."""
_CHARACTERS = np.frombuffer(b"01-", np.uint8)


class Bits(BitCoded):
    """The space of vectors of a fixed number of bits, which serves for inputs and for several outputs.

    A batch is an int8 array with a row for each vector, and a vector is written as text like ``0110``.

    Args:
        size: The number of bits.
        names: A name for each bit. Rows that carry names, such as a DataFrame's, are then matched by name.

    Examples:
        >>> from teachsim import Bits
        >>> Bits(3).batch(["011", [1, 0, 0]]).tolist()
        [[0, 1, 1], [1, 0, 0]]
    """

    kind = "bits"
    size: int

    def __init__(self, size: int, names: Sequence[str] = ()) -> None:
        if size < 1 or len(names) not in (0, size):
            raise InputError(f"there must be 1 or more bits and a name for each, not {size} and {len(names)}")
        self.size, self.names = size, tuple(names)

    @property
    def bit_names(self) -> Names:
        """The name of each bit, or its index as text if the bits have no names."""
        return self.names or tuple(map(str, range(self.size)))

    def batch(self, values: Any) -> NDArray[np.int8]:
        """Check some bit vectors, and collect them in a batch.

        Args:
            values: Rows of 0 and 1, or bit strings. One row or string alone is a batch of one.

        Returns:
            A new int8 array of shape (n, size).

        Raises:
            InputError: A row has another length, or holds something other than 0 and 1.
        """
        if type(values) is np.ndarray and values.shape in ((self.size,), (1, self.size)) and is_few_bits(values):
            return values.copy() if values.ndim == 2 else values[None].copy()
        try:
            bits = np.array(self._rows(values))
        except InputError:
            raise
        except ValueError:
            raise InputError(
                f"expected rows of {self.size} bits, and no labels, but the parts differ in shape"
            ) from None
        if bits.ndim > 0 and len(bits) == 0:
            return self.empty()
        if bits.dtype.kind == "U" and bits.ndim == 1:
            return self.batch(bits.tolist())
        if bits.shape == (self.size,):
            bits = bits[None]
        if bits.ndim != 2 or bits.shape[1] != self.size:
            found = f"shape {bits.shape}" if bits.ndim else f"a single {type(values).__name__}"
            raise InputError(f"expected inputs of shape (n, {self.size}), but got {found}")
        return checked_bits(bits, "inputs are made of 0 and 1")

    def _rows(self, values: Any) -> Any:
        refuse_set(values, "inputs")
        if isinstance(values, str):
            values = [values]
        elif isinstance(values, Iterable) and not isinstance(values, Mapping) and not hasattr(values, "__array__"):
            values = list(values)
        refuse_masked(values, "inputs")
        rows = in_order_of(self.names, values)
        return [_digits(row) if isinstance(row, str) else row for row in rows] if isinstance(rows, list) else rows

    def outputs(self, values: Any, count: int) -> Labels:
        if (bits := np.asarray(self._rows(values))).shape != (count, self.size):
            raise InputError(f"expected {self.size} outputs for each of {count} inputs, but got shape {bits.shape}")
        return checked_bits(bits, "outputs must be 0 or 1")

    def empty(self) -> NDArray[np.int8]:
        return np.empty((0, self.size), np.int8)

    def format(self, value: Any) -> str:
        return to_string(value)

    def parse(self, text: str) -> list[int]:
        if len(bits := _digits(text)) != self.size:
            raise InputError(f"expected {self.size} bits, but {text[:80]!r} has {len(bits)}")
        return bits

    def differ(self, predicted: Labels, labels: Labels) -> Mask:
        wrong: Mask = ((predicted != labels) & (labels != OPEN)).any(axis=1)
        return wrong

    def unlike(self, labels: Labels) -> Labels:
        return np.equal(labels, 0).view(np.int8)

    def wrong_parts(self, predicted: Any, label: Any) -> tuple[int, ...]:
        return tuple(np.flatnonzero((predicted != label) & (label != OPEN)).tolist())

    def explain(self, predicted: Any, label: Any) -> str:
        wrong = [self.name_of(place) for place in self.wrong_parts(predicted, label)]
        shown = ", ".join(wrong[:16]) + (f" and {len(wrong) - 16:,} more" if len(wrong) > 16 else "")
        return f"wrong on output{'s' if len(wrong) > 1 else ''} {shown} of {self.size}"

    def name_of(self, place: int) -> str:
        """A bit's number, with its name if it has one."""
        return f"{place} ({self.names[place]})" if self.names else str(place)

    def places_in(self, other: "Bits") -> list[int]:
        """Find the index of each of these bits in ``other``: by name if both have the same names, else by position."""
        if len(set(self.names)) == self.size and set(self.names) == set(other.names):
            return [other.names.index(name) for name in self.names]
        check_order(self, other, "outputs")
        return list(range(self.size))

    def to_bits(self, labels: Labels) -> NDArray[np.int8]:
        return labels

    def from_bits(self, bits: NDArray[np.int8]) -> Labels:
        return bits

    def new_history(self, outputs: Space) -> History:
        no_labels = outputs.empty()
        return PackedHistory(self.size, no_labels) if isinstance(outputs, BitCoded) else super().new_history(outputs)

    def __str__(self) -> str:
        return f"{self.size} bits"


def check_order(task_space: Space, model_space: Space | None, kind: str) -> None:
    """Refuse a model whose ``"inputs"`` or ``"outputs"`` have the same names as the task's, but in another order."""
    if isinstance(model_space, Bits) and isinstance(task_space, Bits):
        check_positions(model_space.names, task_space.names, f"the model's {kind}", kind)


def to_string(bits: Any) -> str:
    """Write bits as text, with ``-`` for a don't-care."""
    return _CHARACTERS[np.asarray(bits, np.int8)].tobytes().decode()


def _digits(text: str) -> list[int]:
    if set(text) - {"0", "1"}:
        raise InputError(f"{text[:80]!r} is not a bit string")
    return [int(character) for character in text]


def row_keys(packed: NDArray[np.uint8]) -> NDArray[Any]:
    """Return a sortable key for each row of packed bits. Two keys are equal only if their rows are."""
    rows, width = packed.shape
    if width > 8:
        return np.ascontiguousarray(packed).view(f"V{width}").reshape(rows)
    padded = np.zeros((rows, 8), np.uint8)
    padded[:, :width] = packed
    return padded.view(np.uint64).reshape(rows)


class PackedHistory(History):
    """A history of bit vectors, packed so that ten million draws fit in little memory."""

    def __init__(self, n_inputs: int, no_labels: Labels) -> None:
        self._n_inputs, self._label_type, self._label_shape = n_inputs, no_labels.dtype, no_labels.shape[1:]
        self._inputs = bytearray()
        self._labels = bytearray()

    def append(self, examples: Examples) -> None:
        self._inputs += np.packbits(examples.inputs, axis=1).tobytes()
        self._labels += examples.labels.astype(self._label_type, copy=False).tobytes()

    def examples(self) -> Examples:
        inputs = np.unpackbits(self._packed(), axis=1, count=self._n_inputs)
        labels = np.frombuffer(bytes(self._labels), self._label_type).reshape(len(inputs), *self._label_shape)
        return Examples(inputs.view(np.int8), labels)

    def count_distinct(self) -> int:
        keys = np.sort(row_keys(self._packed()))
        return int(np.count_nonzero(keys[1:] != keys[:-1])) + min(len(keys), 1)

    def _packed(self) -> NDArray[np.uint8]:
        return np.frombuffer(self._inputs, np.uint8).reshape(-1, (self._n_inputs + 7) // 8)
