"""What every command and experiment shares: common options, exit statuses, progress and plain-text output."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from teachsim.cli.repeats import App
from teachsim.core.exceptions import InputError, Intractable, PieceError, describe_exception
from teachsim.core.progress import Progress
from teachsim.core.specs import whole_number


def parse_count(text: str) -> int:
    try:
        count = whole_number(str(text))
    except InputError:
        count = -1
    if count < 0:
        raise typer.BadParameter(f"{text!r} is not a whole number from 0 up, written like 1000000 or 1e30")
    return count


Budget = Annotated[
    int | None,
    typer.Option(parser=parse_count, metavar="N", help="The most samples that a trial may use, such as 1e6."),
]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file that registers your own pieces. May be repeated."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Beside = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE",
        help="Show a second trial in the replay, with another task, learner, teacher or seed, as in teacher=iid. "
        "May be repeated.",
    ),
]


def parse_beside(given: Sequence[str] | None) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for key, has_value, value in (text.partition("=") for text in given or ()):
        if not has_value or ":" in key:
            raise InputError(
                f"--beside takes KEY=VALUE, such as teacher=iid or seed=1, not {key + has_value + value!r}"
            )
        if key in changes:
            raise InputError(f"--beside gives {key} twice, but a replay shows two trials at most")
        changes[key] = parse_count(value) if key == "seed" else value
    return changes


def new_app(**settings: Any) -> typer.Typer:
    return App(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        **settings,
    )


def run_app(app: typer.Typer, argv: Sequence[str] | None, name: str | None) -> None:
    """Run a command, and end with ``SystemExit``. Bad input gives one message and status 2, with no traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"  # without teachsim's own source line
    try:
        try:
            app(args=argv, prog_name=name)
        except SystemExit as ending:
            if isinstance(ending.__context__, BrokenPipeError):  # Typer would exit with 1, which means refuted
                raise ending.__context__ from None
            sys.stdout.flush()  # a closed pipe must show here, not while Python exits
            raise
    except (InputError, Intractable, PieceError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:  # as in `teachsim run ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def run_command(function: Callable[..., Any], argv: Sequence[str] | None = None, name: str | None = None) -> None:
    """Run one function, whose parameters are annotated for Typer, as a command."""
    app = new_app()
    app.command()(function)
    run_app(app, argv, name)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {error.filename or path}: {error.strerror}") from None


@contextmanager
def users_code(who: str) -> Iterator[None]:
    """Run code that may be a user's. Its prints go to standard error, and an exception becomes a ``PieceError``.

    An uncaught exception would exit with status 1, which ``teachsim verify`` uses for refuted.
    """
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (InputError, Intractable, PieceError, BrokenPipeError):
        raise
    except Exception as error:
        raise PieceError(f"{who} raised {describe_exception(error)}") from error


@contextmanager
def progress(total: int, unit: str, title: str = "") -> Iterator[Callable[..., None]]:
    """Yields ``advance(label="", steps=1)``. ``unit`` is what ``total`` counts, and ``title`` names the work."""
    with Progress(total, unit, title=title) as display:
        yield display.advance


def name_input(text: str | None) -> str:
    """Refer to an input in a sentence. The empty word has no text to show."""
    return f"the input {text}" if text else "the empty word"
