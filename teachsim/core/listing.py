"""Finding an input that a user's listing of a domain leaves out. A proof from such a listing would be false."""

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs


def first_unlisted(inputs: Inputs, batches: Iterable[Inputs]) -> int | None:
    """Return the index of an input that is in none of the batches, or None if no input is known to be missing."""
    # NaN equals nothing, so it would always seem to be missing.
    missing = {key: place for place, key in enumerate(_keys(inputs)) if all(part == part for part in key)}
    sums = _sums(inputs)
    for batch in batches:
        # Tuples are slow to make, so numbers are sifted first.
        if sums is not None and (own := _sums(batch)) is not None:
            batch = batch[np.isin(own, sums)]
        for key in missing.keys() & _keys(batch):
            del missing[key]
        if not missing:
            break
    return min(missing.values(), default=None)


def _sums(inputs: Inputs) -> NDArray[np.float64] | None:
    """Make a weighted sum of each input's numbers, or None if the inputs are not an array of numbers."""
    if inputs.dtype.kind not in "biuf" or not inputs.size:
        return None
    sums = np.zeros(len(inputs))
    # By columns, since a matrix product could round an input differently in another batch.
    with np.errstate(all="ignore"):
        for place, column in enumerate(inputs.reshape(len(inputs), -1).T, 1):
            sums += column.astype(np.float64) * math.sin(place)
    return np.nan_to_num(sums)


def _keys(inputs: Inputs) -> Iterable[tuple[Hashable, ...]]:
    """Make a tuple for each input. Equal inputs get equal tuples, whatever their dtype and their kind of container."""
    if inputs.dtype.kind in "biufUS" and inputs.size:
        return map(tuple, inputs.reshape(len(inputs), -1).tolist())
    return (tuple(_parts(value)) for value in inputs)


def _parts(value: Any) -> Iterator[Hashable]:
    """Yield the numbers and strings in a value. Other objects are left out, since equal ones may not compare equal."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        for item in value:
            yield from _parts(item)
    elif isinstance(value, int | float | str | bytes):
        yield value
