"""Numbers as users give them, read exactly and checked."""

from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, cast

from teachsim.core.exceptions import InputError

MAX_NUMBER_BITS = 8192
"""The most bits in a model's weights, once they have a common denominator. A float64 needs under a third of this."""


def as_fraction(number: Any) -> Fraction:
    """The exact value of a number of any type, or of its text."""
    if hasattr(number, "filled") and number.mask.any():
        raise InputError("a number is masked, so it has no value")
    try:
        if isinstance(number, str) and "/" not in number:
            number = Decimal(number)
        if isinstance(number, Decimal) and number.is_finite() and abs(number.adjusted()) > MAX_NUMBER_BITS:
            raise OverflowError  # 1e999999999 would fill the memory
        if isinstance(number, str | Decimal):
            return Fraction(number)
        if getattr(number, "ndim", None) == 0:  # a NumPy, JAX or PyTorch scalar
            number = number.item()
        return Fraction(*map(int, number.as_integer_ratio()))
    except (ArithmeticError, AttributeError, ValueError):
        raise InputError(f"{str(number)[:60]!r} is not a finite number of a usable size") from None


def as_count(value: object, what: str, least: int = 0, most: int | None = None) -> int:
    """Check that a value is a whole number in a range, and return it as an ``int``. 1e6 is as good as 1000000.

    Args:
        value: The number that a user gave.
        what: Its name in the error message, such as ``"width"``.
        least: The smallest value allowed.
        most: The largest value allowed, if there is one.
    """
    if isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        # A float is read as it was written. In binary, 1e23 is less than 10^23.
        count = int(Decimal(str(value)) if isinstance(value, float) else cast(int, value))
        if least <= count and (most is None or count <= most):
            return count
    allowed = f"from {least:,} up" if most is None else f"between {least:,} and {most:,}"
    shown = value if isinstance(value, Real) else repr(value)
    raise InputError(f"{what} must be a whole number {allowed}, not {shown}")
