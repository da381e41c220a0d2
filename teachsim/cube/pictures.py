"""The cube in a replay: its inputs as a square, and a hypothesis's weights or formula."""

from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from functools import partial

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.per_output import PerOutput
from teachsim.core.pictures import Bars, Layout, Lines, Picture
from teachsim.cube.functions.bits import random_bits, whole_cube
from teachsim.cube.functions.linear import Linear

_WHOLE_UP_TO = 16
_SAMPLED_SIDE_BITS, _WIDE_SIDE_BITS, _WIDE_FROM = 7, 5, 257
_MOST_BARS, _MOST_OUTPUTS = 128, 6
_FOUR_DIGITS = Context(prec=4)


def square(names: Sequence[str], rng: np.random.Generator) -> Layout:
    """Rows count through the first half of the inputs, and columns through the second: the comparator's two numbers.

    Of a larger cube, rows and columns count through the leading bits of each half, and the other bits are random.
    """
    n_inputs, half = len(names), len(names) // 2
    is_whole = n_inputs <= _WHOLE_UP_TO
    side = n_inputs if is_whole else _SAMPLED_SIDE_BITS if n_inputs < _WIDE_FROM else _WIDE_SIDE_BITS
    rows, columns = list(range(half))[:side], list(range(half, n_inputs))[:side]
    inputs = random_bits(1 << len(rows + columns), n_inputs, rng)
    inputs[:, rows + columns] = whole_cube(len(rows + columns))
    caption = f"Columns count rightwards through {_span(names, columns)}"
    caption += f", and rows downwards through {_span(names, rows)}." if rows else "."
    if not is_whole:
        caption += " Each cell shows one random input among all that have those bits."
    cells = np.arange(len(inputs)).reshape(1 << len(rows), -1)
    return Layout(inputs, cells, is_whole, caption, partial(_cells_of, rows + columns))


def _span(names: Sequence[str], places: list[int]) -> str:
    return " to ".join(dict.fromkeys([names[places[0]], names[places[-1]]]))


def _cells_of(bits: list[int], inputs: Inputs) -> list[int]:
    return list((inputs[:, bits] @ (1 << np.arange(len(bits))[::-1])).tolist())


def structure_of(hypothesis: Hypothesis, names: Sequence[str], target: Hypothesis | None = None) -> Iterator[Picture]:
    """The weights of a halfspace or the text of a formula, for each of the first few outputs."""
    parts = {"": hypothesis}
    if isinstance(hypothesis, PerOutput):
        outputs = enumerate(zip(hypothesis.output_space.bit_names, hypothesis.parts, strict=True), 1)
        parts = {f" for {name} (output {number} of {len(hypothesis.parts)})": part for number, (name, part) in outputs}
    for which, part in list(parts.items())[:_MOST_OUTPUTS]:
        if isinstance(part, Linear):
            yield _weights(f"Weights{which}", part, names, target)
        elif "formula" in part.shows and isinstance(described := part.to_json(), dict) and "formula" in described:
            yield Lines(f"Formula{which}", "", [("It predicts 1 where", described["formula"])])


def _weights(title: str, linear: Linear, names: Sequence[str], target: Hypothesis | None) -> Bars:
    drawn = [*range(min(len(names), _MOST_BARS)), -1]

    def scaled(halfspace: Linear) -> list[float]:
        largest = max(map(abs, halfspace.numerators)) or 1
        return [halfspace.numerators[place] / largest for place in drawn]

    caption = "Bars are scaled to the largest, and values are rounded to four digits."
    if isinstance(target, Linear):
        caption += " Ticks mark the target's own weights, scaled to their largest."
    if len(names) > _MOST_BARS:
        caption += f" Only the first {_MOST_BARS} of {len(names):,} weights are drawn."
    values = [f"{_FOUR_DIGITS.divide(Decimal(linear.numerators[place]), linear.denominator):g}" for place in drawn]
    marks = scaled(target) if isinstance(target, Linear) else None
    return Bars(title, caption, [*names[:_MOST_BARS], "bias"], scaled(linear), values, marks)
