"""The one way in which teachsim writes a file: whole, or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from teachsim.core.exceptions import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of ``path`` when the block ends. After a failure, the old file is untouched.

    A link is followed, and the old file's permissions are kept. A pipe or a device is written to directly.
    """
    given = Path(path).expanduser()
    target = Path(os.path.realpath(given))
    draft = target.with_name(f".teachsim-{uuid.uuid4().hex}.tmp")
    try:
        if given.exists() and not given.is_file():
            with open(given, "wb") as file:
                yield file
            return
        if target.exists() and not os.access(target, os.W_OK):  # renaming would pass over its protection
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path before the long work whose result it is to hold."""
    target = os.path.realpath(os.path.expanduser(path))
    if os.path.isdir(target):
        raise InputError(f"{path} cannot be written: it is a folder")
    is_device = os.path.exists(target) and not os.path.isfile(target)  # anything else needs a draft beside it
    if not (is_device or os.access(os.path.dirname(target) + os.sep, os.W_OK)):
        raise InputError(f"{path} cannot be written: its folder is missing or read-only")


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))
