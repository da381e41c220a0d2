"""Strict reading of a proof file's JSON, and the checker's limits."""

import json
import math
import re
import time
from fractions import Fraction
from typing import Any

MAX_BYTES = 1 << 26
MAX_NUMBER_BITS = 1 << 14
MAX_WORK = 20_000_000_000
"""Steps of arithmetic. Work that is known to take more is refused before it starts."""
SECONDS = 600


class BadFile(Exception):
    """The file is not a well-formed proof file. Nothing is said about its claim."""


class TooLarge(BadFile):
    """The file is past one of the checker's limits."""


class Rejected(Exception):
    """The evidence does not prove the claim."""


class Clock:
    """The time limit. Every loop that a file can make long calls ``check``."""

    def __init__(self, seconds: int = SECONDS) -> None:
        self._seconds, self._end = seconds, time.monotonic_ns() + seconds * 10**9

    def check(self) -> None:
        if time.monotonic_ns() > self._end:
            raise TooLarge(f"checking takes more than the limit of {self._seconds:,} seconds")


def afford(work: int, what: str) -> None:
    if work > MAX_WORK:
        raise TooLarge(f"{what} takes more than the limit of {MAX_WORK:,} steps")


def parse(data: bytes, clock: Clock) -> Any:
    if len(data) > MAX_BYTES:
        raise TooLarge(f"the file is past the limit of {MAX_BYTES >> 20} MiB")
    try:
        return json.loads(data, object_pairs_hook=_object, parse_float=lambda digits: _binary64(digits, clock))
    except RecursionError:
        raise BadFile("the JSON is nested too deeply") from None
    except ValueError as error:
        raise BadFile(f"this is not valid JSON: {error}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that stood twice could show a reader one claim, and the checker another."""
    if len(entries := dict(pairs)) < len(pairs):
        raise BadFile("an object has the same key twice")
    return entries


def _binary64(digits: str, clock: Clock) -> Fraction:
    """A number with a point or an exponent stands for the nearest double-precision float, as an exact fraction."""
    clock.check()
    if not re.fullmatch(r"[-.0-9]{1,1100}([eE][-+]?[0-9]{1,3})?", digits):
        raise TooLarge(f"the number {digits[:20]} has too many digits")
    value = Fraction(digits)
    n_bits = ((abs(value.numerator) << 1074) // value.denominator).bit_length()  # in units of the least float, 2^-1074
    unit = Fraction(2) ** (max(n_bits - 53, 0) - 1074)
    return round(value / unit) * unit  # a tie goes to the even neighbour


def shown(value: Any, most: int = 60) -> str:
    """A part of the file for printing. It is escaped, so that it cannot pass for a line of the checker's own."""
    spelled = json.dumps(value, default=lambda exact: f"{exact.numerator}/{exact.denominator}")
    return spelled if len(spelled) <= most else spelled[:most] + " ..."


def fields(value: Any, what: str, *keys: str, optional: tuple[str, ...] = ()) -> list[Any]:
    """The values of an object that has exactly these keys. An optional one that is absent is None."""
    if not isinstance(value, dict) or not set(keys) <= value.keys() <= {*keys, *optional}:
        raise BadFile(f"{what} must be an object with the keys {', '.join(keys)}, not {shown(value)}")
    return [value.get(key) for key in (*keys, *optional)]


def items(value: Any, what: str, length: int | None = None, may_be_empty: bool = False) -> list[Any]:
    if not isinstance(value, list) or length not in (None, len(value)) or not (value or may_be_empty):
        raise BadFile(f"{what} must be a list{'' if length is None else f' of {length}'}, not {shown(value)}")
    return value


def whole(value: Any, what: str, least: int = 0, below: int | None = None) -> int:
    if type(value) is not int or value < least or (below is not None and value >= below):
        end = "up" if below is None else f"to {below - 1}"
        raise BadFile(f"{what} must be a whole number from {least} {end}, not {shown(value)}")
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


def integers(rows: list[Any], width: int, what: str, clock: Clock) -> tuple[list[list[int]], int]:
    """A table of numbers, each multiplied by their common denominator, and that denominator."""
    afford(len(rows) * width * 5000, f"reading {what}")  # these two bound the memory
    table, scale = [list(map(number, items(row, f"a row of {what}", width))) for row in rows], 1
    for denominator in {entry.denominator for row in table for entry in row}:
        if (scale := math.lcm(scale, denominator)).bit_length() > MAX_NUMBER_BITS:
            raise TooLarge(f"the common denominator of {what} is past the limit of {MAX_NUMBER_BITS:,} bits")
    afford(len(rows) * width * scale.bit_length() * 5, f"scaling {what} to integers")
    clock.check()
    return [[entry.numerator * (scale // entry.denominator) for entry in row] for row in table], scale
