"""Tasks whose target is a halfspace."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.core.numbers import as_count
from teachsim.cube.functions.bits import MAX_INPUTS, check_input_count
from teachsim.cube.functions.formula import B, Formula, all_of
from teachsim.cube.functions.linear import Linear
from teachsim.cube.tasks.decimal_form import DecimalForm
from teachsim.cube.tasks.task import CubeTask


def comparator(m: int = 4, strict: bool = False, levels: Literal["bands", "carry"] = "bands") -> CubeTask:
    """LEFT >= RIGHT for two m-bit numbers, each with its top bit first; LEFT > RIGHT if strict.

    Args:
        m: The number of bits in each of the two numbers.
        strict: Whether equal numbers have the label 0.
        levels: ``bands`` divides the inputs by their distance from the boundary. ``carry`` adds harder levels on the
            boundary itself. Its level ``equal`` holds the equal numbers. Its level ``carry-k`` holds the numbers just
            across the boundary, for which adding 1 to the smaller carries through k bits.
    """
    as_count(m, "m", 1, MAX_INPUTS // 2)
    places = [1 << bit for bit in reversed(range(m))]
    task = CubeTask(
        Linear([*places, *(-place for place in places)], -int(strict)),
        order=[half + bit for bit in range(m) for half in (0, m)],
        input_names=[f"{side}{bit}" for side in ("left", "right") for bit in reversed(range(m))],
        levels=_carry_levels(m, strict) if levels == "carry" else None,
    )
    task.keeps_bands = True
    task.symmetry = "halves"
    relation = "greater than" if strict else "at least"
    task.text_form = DecimalForm(f"Is {{left}} {relation} {{right}}? Answer:", ("no", "yes"))
    return task


class _Adjacent(Formula):
    """The larger number is the smaller plus 1, with a carry of this length. With None, the two are equal."""

    def __init__(self, m: int, carry: int | None, left_is_larger: bool) -> None:
        self._m, self._carry, self._left_is_larger = m, carry, left_is_larger

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        smaller, larger = (variables[: self._m], variables[self._m :])[:: -1 if self._left_is_larger else 1]
        turn = self._m if self._carry is None else self._m - 1 - self._carry
        pairs = enumerate(zip(smaller, larger, strict=True))
        return all_of((~(a ^ b) if bit < turn else ~a & b if bit == turn else a & ~b for bit, (a, b) in pairs), true)


def _carry_levels(m: int, strict: bool) -> dict[str, Formula]:
    """The comparator's boundary: equal numbers, and the neighbours that have the other label."""
    return {"equal": _Adjacent(m, None, strict)} | {f"carry-{k}": _Adjacent(m, k, strict) for k in range(m)}


def threshold(
    rng: np.random.Generator,
    weights: list[Fraction] | None = None,
    bias: Fraction | None = None,
    d: int | None = None,
    max_weight: int = 10,
) -> CubeTask:
    """A halfspace, true where weights . x + bias >= 0. Its weights are given, or drawn from the seed.

    Args:
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
        weights: One number for each input. By default they are drawn.
        bias: By default it is 0 for given weights. For drawn weights, the default puts the boundary through the middle
            of the cube, so that both labels occur.
        d: The number of weights to draw, 8 by default.
        max_weight: Drawn weights are uniform on the integers from ``-max_weight`` to ``max_weight``, other than 0.
    """
    if weights is not None:
        if d not in (None, len(weights)):
            raise InputError(f"d is {d}, but there are {len(weights)} weights")
        target = Linear(weights, bias or 0)
    else:
        d = 8 if d is None else d
        check_input_count(d)
        as_count(max_weight, "max_weight", 1, 2**63 - 1)
        drawn = (rng.integers(1, max_weight, d, endpoint=True) * rng.choice([-1, 1], d)).tolist()
        target = Linear(drawn, -sum(drawn) // 2 if bias is None else bias)
    task = CubeTask(target)
    task.details = target.to_json()
    return task


def majority(d: int = 5) -> CubeTask:
    """True where more than half of the d input bits are 1.

    Args:
        d: The number of input bits.
    """
    return _symmetric(d, 1, -(d // 2 + 1))


def point(d: int = 8) -> CubeTask:
    """True only where all d input bits are 0.

    Args:
        d: The number of input bits.
    """
    return _symmetric(d, -1, 0)


def constant(d: int = 8, value: int = 0) -> CubeTask:
    """The same label, 0 or 1, on all inputs of d bits.

    Args:
        d: The number of input bits.
        value: The label.
    """
    if value not in (0, 1):
        raise InputError(f"value must be 0 or 1, not {value}")
    return _symmetric(d, 0, 1 if value else -1)


def _symmetric(d: int, weight: int, bias: int) -> CubeTask:
    check_input_count(d)
    task = CubeTask(Linear([weight] * d, bias))
    task.symmetry = "all"
    return task
