"""Naming the piece that is at fault when something goes wrong."""

from types import TracebackType

from teachsim.core.exceptions import InputError, Intractable, PieceError, Stalled, describe_exception
from teachsim.core.learner import Unrealizable


class Blame:
    """A context in which any failure becomes a ``PieceError`` that names the innermost piece at work."""

    def __init__(self, who: str, may_prove_unrealizable: bool = False) -> None:
        self.who = who
        self._passes: tuple[type[Exception], ...] = (PieceError, Stalled)
        if may_prove_unrealizable:
            self._passes += (Unrealizable,)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None or not isinstance(error, Exception | SystemExit) or isinstance(error, self._passes):
            return
        if isinstance(error, InputError | Intractable):
            raise PieceError(f"{self.who}: {error}") from error
        raise PieceError(f"{self.who} raised {describe_exception(error)}") from error
