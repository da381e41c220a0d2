"""Libraries that only some features need."""

import importlib
from typing import Any

from teachsim.core.exceptions import InputError


def import_extra(module: str, extra: str) -> Any:
    """Import a module of an optional library, or say in one line how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        missing = error.name or module
        raise InputError(f'it needs {missing}; in your checkout of teachsim, run pip install ".[{extra}]"') from None
