"""The exceptions that cross the boundaries between pieces."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path


class InputError(ValueError):
    """Bad input. The message names the cause, and the command line prints it and exits with 2."""


class Intractable(RuntimeError):
    """No exact method reaches this size. It is raised in place of an approximate or biased answer."""


class NoProofFile(Exception):
    """This kind of verdict has no proof file. The message says why."""


class Stalled(Exception):
    """Raised by a teacher or a learner that can make no more progress; the trial ends as ``stalled``."""


class Accepted(Stalled):
    """Raised by a teacher that takes the hypothesis for right. The verifier still has the last word."""


class PieceError(RuntimeError):
    """A task, learner or teacher failed or broke its contract. The message names it."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    listed = ", ".join(names[:40]) + (f" and {len(names) - 40:,} more" if len(names) > 40 else "")
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from: {listed or '(none)'}"
    return InputError(f"unknown {what} {name!r}; {hint}")


def describe_exception(error: BaseException) -> str:
    """One line in place of a traceback: the type, the text, and the last line of the user's own code."""
    frames = [
        frame
        for frame, module in zip(
            traceback.extract_tb(error.__traceback__),
            (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)),
            strict=False,
        )
        if module.split(".")[0] != "teachsim" and not frame.filename.startswith("<frozen")
    ]
    own = [frame for frame in frames if "site-packages" not in frame.filename] or frames
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
