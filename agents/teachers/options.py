"""Checks of teachers' options."""

from teachsim.core.errors import InputError


def at_least_one(value: int, name: str) -> int:
    if value < 1:
        raise InputError(f"{name} must be at least 1, not {value}")
    return value
