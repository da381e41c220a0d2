"""From the chance p that two functions disagree on a draw, to numbers of samples and chances of failure."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

from teachsim.core.numbers import as_count


def critical_samples(p: Fraction) -> Fraction | float:
    """Return 1 / (2p), the n up to which (1 - p)^n / 2 is at least 1/4."""
    return 1 / (2 * p) if p else math.inf


def chance_of_missing(p: Fraction, n: int, times: Fraction | int = 1) -> float:
    """Return ``times`` (1 - p)^n, even if p is too small or n too large for a float."""
    n = as_count(n, "n")
    if n == 0 or p == 1:
        return float(times) if n == 0 else 0.0
    if p > 0.5:
        rate = Fraction(math.log(p.denominator) - math.log(p.denominator - p.numerator))
    else:
        rate = p if p < 1e-30 else Fraction(-math.log1p(-p))
    return float(times) * math.exp(-min(n * rate, Fraction(1000)))


def samples_to_miss_rarely(p: Fraction, chance: Fraction) -> int | float:
    """Return ln(1 / chance) / p, rounded up. From that n on, (1 - p)^n is at most ``chance``."""
    if p == 0:
        return math.inf
    with localcontext(prec=60):
        logarithm = Fraction((Decimal(chance.denominator) / chance.numerator).ln())
    return math.ceil((logarithm + Fraction(1, 10**50)) / p)  # so that rounding can only add samples
