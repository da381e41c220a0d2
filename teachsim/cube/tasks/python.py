"""Python functions of single bits as tasks."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError, describe_exception
from teachsim.core.names import labels_along
from teachsim.core.spaces import BIT, BitCoded, Classes
from teachsim.cube.functions.table import computed_table
from teachsim.cube.tasks.outputs import SeveralOutputs
from teachsim.cube.tasks.task import CubeTask

TABULATED_INPUTS = 16
"""Up to here a function is called once for each input, at the start. So the task is fixed, and can be pickled."""


def bit_parameters(function: Any) -> list[str]:
    """The positional parameters that have no default."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty]


def function_task(function: Callable[..., Any]) -> CubeTask | SeveralOutputs:
    """The task of a function with one parameter for each input, which gets 0 or 1.

    The function returns a bit, several bits (as a tuple, a list or a dict of named bits), or a class (a string, or a
    whole number from 0 up).

    >>> function_task(lambda a, b, c: a and not b or c).describe()["positives"]
    5
    >>> function_task(lambda a, b: {"carry": a & b, "sum": a ^ b}).describe()["positives"]
    [1, 2]
    """
    names = bit_parameters(function)
    if len(names) < 2:
        raise InputError(
            "a function is a task if it has a parameter for each of two or more bits, as in lambda a, b: a and not b. "
            "One parameter could be a bit, a row or a batch: for a batch give CubeTask(f, n_inputs), and for a row "
            "CubeTask(lambda batch: [f(row) for row in batch], n_inputs)"
        )
    targets: list[object]
    if len(names) > TABULATED_INPUTS:
        first = _call(function, [0] * len(names))
        space = _space_of([first]) if _is_several(first) else BIT
        if space == BIT:
            return CubeTask(partial(_label_batch, function), len(names), input_names=names)
        targets = [partial(_label_batch, function, space=space, place=place) for place in range(len(space.bit_names))]
    else:
        rows = list(itertools.product((0, 1), repeat=len(names)))
        results = [_call(function, row) for row in rows]
        space = _space_of(results)
        targets = list(map(computed_table, _as_bits(space, rows, results).T))
    parts = [CubeTask(target, len(names), input_names=names) for target in targets]
    return SeveralOutputs(parts, space) if len(parts) > 1 or isinstance(space, Classes) else parts[0]


def _call(function: Callable[..., Any], row: Sequence[int]) -> Any:
    try:
        result = function(*row)
    except Exception as error:
        raise InputError(f"the function fails on the bits {tuple(row)}: {describe_exception(error)}") from error
    if (names := labels_along(result, 0)) is not None:
        return {name: result[name] for name in names}
    return result.copy() if isinstance(result, list | np.ndarray) else result


def _is_several(result: Any) -> bool:
    return isinstance(result, tuple | list | dict) or getattr(result, "ndim", 0) == 1


def _space_of(results: list[Any]) -> BitCoded:
    if _is_several(first := results[0]):
        names = first if isinstance(first, dict) else getattr(first, "_fields", ())
        return Bits(len(first), list(map(str, names)))
    if all(isinstance(result, str) for result in results):
        return Classes(sorted(set(map(str, results))))
    # A negative number is far more often ~ on a bit than a class.
    if all(isinstance(result, Integral | np.bool_) for result in results) and min(results) >= 0 and max(results) > 1:
        return Classes(sorted({0, *map(int, results)}))
    return BIT


def _as_bits(space: BitCoded, rows: Iterable[Sequence[int]], results: list[Any]) -> Labels:
    if isinstance(space, Classes):
        return space.to_bits(space.batch(results))
    table = []
    for row, result in zip(rows, results, strict=True):
        bits = [result]
        if isinstance(space, Bits):
            by_name = {str(name): bit for name, bit in result.items()} if isinstance(result, dict) else None
            if not _is_several(result) or len(result) != space.size or set(by_name or space.names) != set(space.names):
                raise InputError(f"the function gives {result!r:.40} on the bits {tuple(row)}, not its usual {space}")
            bits = list(result) if by_name is None else [by_name[name] for name in space.names]
        for bit in bits:
            if getattr(bit, "ndim", 0) or bit not in (0, 1):
                hint = "; on a number, ~ is not negation: write not" if isinstance(bit, int) and bit < 0 else ""
                raise InputError(f"the function gives {bit!r:.40} on the bits {tuple(row)}, not 0, 1 or a bool{hint}")
        table.append(list(map(bool, bits)))
    return np.array(table, np.int8).reshape(-1, len(space.bit_names))


def _label_batch(function: Callable[..., Any], inputs: Inputs, space: BitCoded = BIT, place: int = 0) -> Labels:
    rows = np.asarray(inputs).tolist()
    return _as_bits(space, rows, [_call(function, row) for row in rows])[:, place]
