"""Batches of labelled examples, and the history that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Inputs = NDArray[Any]
"""A batch of inputs along the first axis. The task decides the rest: rows of bits, or objects of any kind."""
Labels = NDArray[Any]
"""A batch of outputs along the first axis. Bits are int8, so that ``2 * labels - 1`` does not wrap around."""
Mask = NDArray[np.bool_]
_INT8 = np.dtype(np.int8)


def is_few_bits(array: NDArray[Any]) -> bool:
    """Tell quickly whether this is a small int8 array of 0 and 1. A NumPy reduction would cost ten times as much."""
    return array.dtype is _INT8 and array.size <= 256 and not array.tobytes().strip(b"\0\1")


@dataclass(frozen=True, eq=False)
class Examples:
    """A batch of inputs with their labels.

    ``len`` gives the number of examples. Indexing by a slice, a mask or a list of indices gives a smaller batch. The
    arrays become read-only, since the learner, the teacher and the trial share them. A task may subclass ``Examples``
    to carry more arrays, such as traces.

    Attributes:
        inputs: An array with one input for each place on its first axis.
        labels: An array with the label of each input.

    Examples:
        >>> import teachsim
        >>> task = teachsim.make_task("comparator:m=1")
        >>> examples = task.examples(task.as_inputs(["01", "10", "11"]))
        >>> examples[examples.labels == 1].inputs.tolist()
        [[1, 0], [1, 1]]
    """

    inputs: Inputs
    labels: Labels

    def __post_init__(self) -> None:
        # The learner, the teacher and the history share these arrays.
        for column in vars(self).values():
            column.setflags(False)  # read-only; with the keyword, the call takes twice as long

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | NDArray[Any] | list[int]) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @staticmethod
    def join(batches: Sequence["Examples"]) -> "Examples":
        """Concatenate batches.

        Args:
            batches: One or more batches of the same class.

        Returns:
            One batch that holds all their examples in order.
        """
        first = batches[0]
        if len(batches) == 1:
            return first
        return type(first)(**{name: np.concatenate([vars(b)[name] for b in batches]) for name in vars(first)})


class History:
    """Every example that a learner has received, in order."""

    def __init__(self, nothing: Examples | None = None) -> None:
        self._nothing = Examples(np.empty(0, object), np.empty(0, np.int8)) if nothing is None else nothing
        self._batches: list[Examples] = []

    def append(self, examples: Examples) -> None:
        self._batches.append(examples)

    def examples(self) -> Examples:
        if not self._batches:
            return self._nothing
        self._batches = [Examples.join(self._batches)]
        return self._batches[0]

    def count_distinct(self) -> int | None:
        """The number of different inputs, or None where inputs cannot be compared."""
        try:
            return len({x.tobytes() if isinstance(x, np.ndarray) else x for x in self.examples().inputs})
        except TypeError:
            return None
