"""The exceptions that cross the boundaries between pieces."""

import difflib
import re
import traceback
from collections.abc import Iterable
from pathlib import Path


class InputError(ValueError):
    """Raised for bad input, or for a task, learner and teacher that cannot work together.

    The message names the cause. A command prints it and exits with status 2.
    """


class Intractable(RuntimeError):
    """Raised when no exact method reaches a problem of this size, in place of an approximate or biased answer."""


class NoProofFile(Exception):
    """Raised when no proof file can be written for a result. The message says why."""


class Stalled(Exception):
    """Raised by a teacher or a learner that can make no more progress. The trial ends with the outcome ``stalled``."""


class Accepted(Stalled):
    """Raised by a teacher that believes the hypothesis to be right. Only the verifier can call it exact."""


class PieceError(RuntimeError):
    """Raised when a task, learner, teacher or model fails or breaks its contract. The message says which one did."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Make the error for a name that does not exist. It suggests the nearest known name, or lists them."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    listed = ", ".join(names[:40]) + (f" and {len(names) - 40:,} more" if len(names) > 40 else "")
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from: {listed or '(none)'}"
    return InputError(f"unknown {what} {name!r}; {hint}")


def describe_exception(error: BaseException) -> str:
    """Describe an exception in one line: its type, its text, and the last line of the user's code that ran."""
    frames = [
        frame
        for frame, module in zip(
            traceback.extract_tb(error.__traceback__),
            (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)),
            strict=False,
        )
        if module.split(".")[0] != "teachsim" and not frame.filename.startswith("<frozen")
    ]
    # A library's compiled modules, such as NumPy's random generator, give no path.
    own = [frame for frame in frames if not re.search(r"site-packages|\.pyx$", frame.filename)] or frames
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
