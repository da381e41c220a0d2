"""Catching what a compiled library prints to standard error."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO


@contextmanager
def library_messages() -> Iterator[BinaryIO]:
    """Yields the file that takes standard error's place until the block ends."""
    with tempfile.TemporaryFile() as file:
        original = os.dup(2)
        try:
            os.dup2(file.fileno(), 2)
            yield file
        finally:
            os.dup2(original, 2)
            os.close(original)
