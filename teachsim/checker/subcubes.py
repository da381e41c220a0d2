"""Exact bounds on a ReLU network, or a halfspace, over the inputs that begin with some fixed bits."""

from itertools import compress
from operator import mul

from .diagrams import Diagrams
from .functions import Function, Network

_STEPS = 256
"""A slope is a whole number of 256ths."""

Line = tuple[list[int], int, int]
"""Coefficients, ``low`` and ``high``: the value lies between ``coefficients . x + low`` and the same with ``high``."""


class Subcubes:
    """A prefix fixes the first few inputs, in the order of the diagrams."""

    def __init__(self, task: Function, domain: Function, model: Network, diagrams: Diagrams) -> None:
        target, cares = task.diagram(diagrams), domain.diagram(diagrams)
        self.size, self._diagrams, self._later = len(diagrams.order), diagrams, model.layers[1:]
        self._positives = diagrams.apply("&", target, cares)
        self._negatives = diagrams.apply("^", self._positives, cares)
        self._first = [([weights[index] for index in diagrams.order], bias) for weights, bias in model.layers[0]]

    def is_right(self, prefix: tuple[int, ...]) -> bool:
        """True only if the model gives at least 0 on each positive with this prefix, and below 0 on each negative."""
        diagrams, positives, negatives, depth = self._diagrams, self._positives, self._negatives, len(prefix)
        for level, bit in enumerate(prefix):
            positives, negatives = diagrams.branches(positives, level)[bit], diagrams.branches(negatives, level)[bit]
        coefficients, low, high = self._output(prefix)
        if positives and diagrams.least(positives, depth, coefficients) + low < 0:
            return False
        return not negatives or -diagrams.least(negatives, depth, [-c for c in coefficients]) + high < 0

    def _output(self, prefix: tuple[int, ...]) -> Line:
        """Lines over the free inputs. They are exact for a halfspace, and wherever no ReLU changes sides."""
        lines, scale = list[Line](), 1
        for weights, bias in self._first:
            lines.append((weights[len(prefix) :], total := sum(compress(weights, prefix), bias), total))
        for layer in self._later:
            slopes, lows, highs = zip(*map(_relaxed, lines), strict=True)
            columns = list(zip(*(coefficients for coefficients, _, _ in lines), strict=True))
            lines, scale = [], scale * _STEPS
            for weights, bias in layer:
                factors = list(map(mul, weights, slopes))
                ends = list(zip(map(mul, weights, lows), map(mul, weights, highs), strict=True))
                coefficients = [sum(map(mul, factors, column)) for column in columns]
                lines.append((coefficients, sum(map(min, ends), bias * scale), sum(map(max, ends), bias * scale)))
        return lines[0]


def _relaxed(line: Line) -> tuple[int, int, int]:
    """A slope, and the ends that go with it, for 256 times the ReLU of a value z.

    For any slope s from 0 to 256, 256 relu(z) - s z is at least 0, and is greatest at an end of the range of z.
    """
    coefficients, low, high = line
    rising = sum([c for c in coefficients if c > 0])
    least, most = low + sum(coefficients) - rising, high + rising
    if least >= 0 or most <= 0:
        slope, gap = _STEPS if least >= 0 else 0, 0
    else:
        slope = _STEPS * most // (most - least)
        gap = max(-slope * least, (_STEPS - slope) * most)
    return slope, slope * low, slope * high + gap
