"""Strict reading of a proof file's JSON, and the checker's limits."""

import hashlib
import json
import math
import re
import time
from fractions import Fraction
from typing import Any

MAX_BYTES, MAX_KEPT = 1 << 26, 1 << 29
MAX_NUMBER_BITS = 1 << 14
MAX_WORK = 20_000_000_000
"""The most steps of arithmetic. Work that is known to take more is refused before it starts."""
SECONDS = 600


class BadFile(Exception):
    """The file is not a well-formed proof file. Nothing is said about its claim."""


class TooLarge(BadFile):
    """The file is past one of the checker's limits."""


class Rejected(Exception):
    """The evidence does not prove the claim."""


class Limits:
    """The limits on time and memory. Every loop that a file can make long calls ``check``."""

    def __init__(self, seconds: int = SECONDS) -> None:
        self._seconds, self._end, self._kept = seconds, time.monotonic_ns() + seconds * 10**9, 0

    def check(self, keeping: int = 0) -> None:
        """Give up if a limit is passed. ``keeping`` is about how many more bytes the caller is going to hold."""
        self._kept += keeping
        if self._kept > MAX_KEPT:
            raise TooLarge(f"the claim takes more than the limit of {MAX_KEPT >> 20} MiB of memory")
        if time.monotonic_ns() > self._end:
            raise TooLarge(f"checking takes more than the limit of {self._seconds:,} seconds")


def afford(work: int, what: str) -> None:
    if work > MAX_WORK:
        raise TooLarge(f"{what} takes more than the limit of {MAX_WORK:,} steps")


def parse(data: bytes, limits: Limits) -> Any:
    if len(data) > MAX_BYTES:
        raise TooLarge(f"the file is past the limit of {MAX_BYTES >> 20} MiB")
    try:
        return json.loads(data, object_pairs_hook=_object, parse_float=lambda digits: _binary64(digits, limits))
    except RecursionError:
        raise BadFile("the JSON is nested too deeply") from None
    except ValueError as error:
        raise BadFile(f"this is not valid JSON: {error}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object. A repeated key is refused, as it could show a reader one claim and the checker another."""
    if len(entries := dict(pairs)) < len(pairs):
        raise BadFile("an object has the same key twice")
    return entries


def _binary64(digits: str, limits: Limits) -> Fraction:
    """A number with a point or an exponent stands for the nearest double-precision float, as an exact fraction."""
    limits.check()
    if not re.fullmatch(r"[-.0-9]{1,1100}([eE][-+]?[0-9]{1,3})?", digits):
        raise TooLarge(f"the number {digits[:20]} has too many digits")
    value = Fraction(digits)
    n_bits = ((abs(value.numerator) << 1074) // value.denominator).bit_length()  # in units of the least float, 2^-1074
    unit = Fraction(2) ** (max(n_bits - 53, 0) - 1074)
    if abs(nearest := round(value / unit) * unit) >= 2**1024:  # a tie goes to the even neighbour
        raise BadFile(f"the number {digits[:20]} is past the range of a double")
    return nearest


def shown(value: Any, most: int = 60) -> str:
    """A part of the file, escaped so that it cannot pass for the checker's own words. A long cut ends in a digest."""
    spelled = json.dumps(value, default=lambda exact: f"{exact.numerator}/{exact.denominator}")
    rest = f"{len(spelled):,} characters in all, with the SHA-256 {hashlib.sha256(spelled.encode()).hexdigest()}"
    return spelled if len(spelled) <= most else f"{spelled[:most]} ..." + (f" ({rest})" if most > 60 else "")


def fields(value: Any, what: str, *keys: str, optional: tuple[str, ...] = ()) -> list[Any]:
    """The values of an object that has exactly these keys. An optional one that is absent is None."""
    if not isinstance(value, dict) or not set(keys) <= value.keys() <= {*keys, *optional}:
        raise BadFile(f"{what} must be an object with the keys {', '.join(keys)}, not {shown(value)}")
    return [value.get(key) for key in (*keys, *optional)]


def items(value: Any, what: str, length: int | None = None, may_be_empty: bool = False) -> list[Any]:
    if not isinstance(value, list) or length not in (None, len(value)) or not (value or may_be_empty):
        raise BadFile(f"{what} must be a list{'' if length is None else f' of {length}'}, not {shown(value)}")
    return value


def whole(value: Any, what: str, least: int = 0, below: int = 1 << 63) -> int:
    if type(value) is not int or not least <= value < below:
        raise BadFile(f"{what} must be a whole number from {least} to {shown(below - 1)}, not {shown(value)}")
    return value


def text(value: Any, what: str, letters: str | None = None, length: int | None = None) -> str:
    """A string, which may be held to some letters and to a length."""
    if not isinstance(value, str) or length not in (None, len(value)) or (letters and value.strip(letters)):
        rule = f" of {'' if length is None else f'{length} '}characters from {letters!r}" if letters else ""
        raise BadFile(f"{what} must be a string{rule}, not {shown(value)}")
    return value


def names(value: Any, what: str) -> list[str]:
    if len({text(name, f"each of {what}") for name in items(value, what)}) < len(value):
        raise BadFile(f"{what} must all differ")
    return list(value)


def number(value: Any) -> int | Fraction:
    is_ratio = isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,4000}(/[1-9][0-9]{0,3999})?", value)
    if not (is_ratio or type(value) in (int, Fraction)):
        raise BadFile(f'a weight must be a number or a string such as "-1/3", not {shown(value)}')
    return Fraction(value) if is_ratio else value


def integers(rows: list[Any], width: int, what: str, limits: Limits) -> tuple[list[list[int]], int]:
    """A table of numbers, each multiplied by their common denominator, and that denominator."""
    limits.check(keeping=len(rows) * width * 100)
    table, scale = [list(map(number, items(row, f"a row of {what}", width))) for row in rows], 1
    for denominator in {entry.denominator for row in table for entry in row}:
        if (scale := math.lcm(scale, denominator)).bit_length() > MAX_NUMBER_BITS:
            raise TooLarge(f"the common denominator of {what} is past the limit of {MAX_NUMBER_BITS:,} bits")
    limits.check(keeping=len(rows) * width * scale.bit_length() // 8)
    return [[entry.numerator * (scale // entry.denominator) for entry in row] for row in table], scale
