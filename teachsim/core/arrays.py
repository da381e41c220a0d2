"""Arrays that pass between teachsim and users' code, with nothing dropped and nothing shared."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError


def own_copy(inputs: NDArray[Any]) -> NDArray[Any]:
    """Copy a batch so that users' code may write to it. Inputs that are lists, dicts, sets or arrays are copied too."""
    batch = np.array(inputs)
    if batch.dtype.hasobject and not _MUTABLE.isdisjoint(map(type, batch.flat)):
        return np.fromiter(map(_copied, batch.flat), object, batch.size).reshape(batch.shape)
    return batch


_MUTABLE = frozenset({list, tuple, dict, set, bytearray, np.ndarray})  # a tuple may hold the others


def _copied(value: Any) -> Any:
    """Copy nested containers, but no other objects, since those may be recognised by their identity."""
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    if type(value) is dict:
        return {key: _copied(part) for key, part in value.items()}
    return value.copy() if type(value) in _MUTABLE else value


def refuse_masked(values: object, what: str) -> None:
    """Refuse a NumPy masked array with hidden entries. Converting it would expose whatever lies under the mask."""
    if type(values) in (list, tuple):
        for row in values:  # type: ignore[attr-defined]
            if isinstance(row, np.ndarray):
                refuse_masked(row, what)
    elif isinstance(values, np.ndarray) and type(values) is not np.ndarray and np.ma.is_masked(values):
        raise InputError(f"some {what} are masked, so they have no value; fill them in, as with .filled(0)")
