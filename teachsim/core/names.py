"""Values that carry the names of their inputs, such as a dict, a pandas Series or a DataFrame."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from teachsim.core.exceptions import InputError

Names = tuple[str, ...]


def checked_names(given: Sequence[str] | None, n_inputs: int) -> Names:
    """One distinct name for each input: those given, or else x0, x1 and so on."""
    refuse_set(given, "input names")
    names = () if given is None else tuple(map(str, given))  # a data frame's columns have no truth value
    if names and len(names) != n_inputs:
        raise InputError(f"there are {len(names)} input names for {n_inputs} inputs")
    if "" in names:
        raise InputError(f"input {names.index('')} has an empty name")
    for name, count in Counter(names).most_common(1):
        if count > 1:  # a learned formula could not tell them apart
            raise InputError(f"two inputs are named {name[:40]!r}")
    return names or tuple(f"x{index}" for index in range(n_inputs))


def refuse_set(values: object, what: str) -> None:
    if isinstance(values, set | frozenset):
        raise InputError(f"a set has no fixed order, so it cannot hold {what}; give a list")


def labels_along(values: Any, axis: int) -> list[Any] | None:
    """The keys of a dict, or the labels of the first (0) or last (-1) axis of a table. None for plain values."""
    if isinstance(values, Mapping):
        return list(values)
    if axis == -1 and hasattr(values, "columns"):
        return list(values.columns)
    return list(values.index) if hasattr(values, "iloc") else None


def split_names(values: Any, axis: int) -> tuple[Any, Names | None]:
    """Separate values from the names along one axis.

    If the labels are input numbers instead, sort the values by them.
    """
    if (labels := labels_along(values, axis)) is None:
        return values, None
    # As objects, since NumPy would round a large integer that stands beside a float.
    plain = np.array(list(values.values()) if isinstance(values, Mapping) else values, object)
    if not all(isinstance(label, Integral) for label in labels):
        return plain, checked_names(labels, len(labels))
    if sorted(labels) == list(range(len(labels))):
        return plain.take(np.argsort(labels), axis), None
    if isinstance(values, Mapping) or sorted(labels) != labels:
        raise InputError(f"values are labelled {listed(labels)}, which are not the numbers 0 to {len(labels) - 1}")
    return plain, None  # a slice of a wider table


def in_order_of(names: Names, raw: Any) -> Any:
    """Put named columns in the order of a task's input ``names``. ``raw`` may be a table, a row or a list of rows."""
    if isinstance(raw, list | tuple):
        return [in_order_of(names, row) if labels_along(row, -1) else row for row in raw]
    if hasattr(raw, "iloc") and raw.ndim == 1 and len(raw) and not isinstance(raw.iloc[0], Real | np.bool_):
        return raw.tolist()  # a column of bit strings or rows, whose index names no inputs
    values, given = split_names(raw, -1)
    if names and given is not None and set(names) <= set(given):
        return values[..., [given.index(name) for name in names]]
    check_positions(given, names, "the inputs")
    return values


def check_positions(given: Sequence[str] | None, names: Sequence[str], what: str, kind: str = "inputs") -> None:
    """Refuse to read named values by position if the task has one of the same names at another position."""
    for name, own in zip(given or (), names, strict=False):
        if name != own and name in names:
            raise InputError(
                f"{what} are named {listed(given or ())}, but the task's {kind} are {listed(names)}, "
                f"so {name[:40]!r} is in another place; give them in the task's order"
            )


def listed(names: Sequence[Any]) -> str:
    return ", ".join(repr(str(name)[:40]) for name in names[:8]) + (", ..." if len(names) > 8 else "")
