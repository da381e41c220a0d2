"""Progress and time left, on standard error. Every figure that is shown has its unit."""

import sys
import time
from typing import Any, Self

_SECONDS_BETWEEN_UPDATES = 0.1
_FIRST_LINE_SECONDS, _MOST_SECONDS_BETWEEN_LINES = 5.0, 300.0


class Display:
    """One line of status. A terminal redraws it beside a bar, and a log gets it ever more rarely."""

    def __init__(self, visible: bool = True) -> None:
        self._visible = visible
        self.started = self._shown = time.monotonic()
        self._bars: Any = None

    def __enter__(self) -> Self:
        if self._visible and sys.stderr.isatty():
            from rich import progress
            from rich.console import Console
            from rich.table import Column

            self._bars = progress.Progress(
                progress.BarColumn(12),
                progress.TextColumn("{task.description}", markup=False, table_column=Column()),  # so that it wraps
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            self._bar = self._bars.add_task("", total=1)
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._visible = False
        if self._bars is not None:
            self._bars.stop()

    def is_due(self) -> bool:
        pause = min(max(_FIRST_LINE_SECONDS, self._shown - self.started), _MOST_SECONDS_BETWEEN_LINES)
        return self._visible and time.monotonic() - self._shown >= (_SECONDS_BETWEEN_UPDATES if self._bars else pause)

    def show(self, text: str, share_done: float) -> None:
        self._shown = time.monotonic()
        if self._bars is None:
            print(text, file=sys.stderr, flush=True)
        else:
            self._bars.update(self._bar, completed=share_done, description=text)


class Progress(Display):
    """Work that has a known size.

    Args:
        total: How much there is.
        unit: What that counts, such as ``"trials"``.
        visible: Whether to show anything.
        title: What the work is, where the unit does not say.
    """

    def __init__(self, total: int, unit: str, visible: bool = True, *, title: str = "") -> None:
        super().__init__(visible)
        self._total, self._unit, self._title = total, unit, title and f"{title}: "
        self._done = 0
        self._label = ""
        self._seconds_left: float | None = None

    def advance(self, label: str = "", steps: int = 1) -> None:
        self._done += steps
        self._label = label
        self.refresh()

    def expect(self, seconds_left: float) -> None:
        """Show this estimate of the time left, instead of one from the pace so far."""
        self._seconds_left = seconds_left
        self.refresh()

    def refresh(self) -> None:
        if not self.is_due():
            return
        spent, left = time.monotonic() - self.started, self._seconds_left
        if left is None and self._done:
            left = spent * (self._total - self._done) / self._done
        text = f"{self._title}{self._done:,} of {self._total:,} {self._unit} in {duration(spent)}"
        text += "" if left is None else f", about {duration(left)} left"
        self.show(f"{text}  {self._label}".rstrip(), self._done / max(self._total, 1))


def counted(number: int, unit: str) -> str:
    """Write a number with its unit, such as ``1 round`` or ``1,024 rounds``."""
    return f"{number:,} {unit}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(min(max(seconds, 0), 1e9)), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s" if minutes else f"{rest} s"
    return f"{minutes // 60:,} h {minutes % 60} min"
