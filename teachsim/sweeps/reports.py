"""Reports from a running trial to its supervisor, so that its counts survive if the time limit stops it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from teachsim.loop.observers import Observer
from teachsim.loop.record import Record
from teachsim.loop.trial import Trial

TIME_LIMIT = "stopped at the time limit"
"""How the message of such a trial begins."""
_SECONDS_BETWEEN_REPORTS = 0.05


class Reporter(Observer):
    """Sends a running trial's record so far, with only the new checkpoints. A trial that ends quickly sends nothing.

    The trial's own thread reports after a check, because its next call may never release the GIL. Reports are spaced
    out, so a second thread sends a check that came too soon after the last report, in case no other follows.
    """

    def __init__(self, send: Callable[[Record], None]) -> None:
        self._send = send
        self._lock = threading.Lock()
        self._trial: Trial | None = None
        self._thread: threading.Thread | None = None
        self._sent: Record | None = None
        self._started = self._due_at = 0.0

    @contextmanager
    def following(self, trial: Trial) -> Iterator[None]:
        self._started = time.monotonic()
        self._sent, self._due_at, self._trial = None, self._started + _SECONDS_BETWEEN_REPORTS, trial
        trial.observers.append(self)
        if self._thread is None:
            self._thread = threading.Thread(target=self._keep_reporting, daemon=True)
            self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._trial = None

    def checked(self) -> None:
        assert self._trial is not None
        is_belied = self._sent is not None and self._sent.proof != self._trial.watcher.proof
        if is_belied or time.monotonic() > self._due_at:
            self._report()
            self._due_at = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    def _keep_reporting(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_REPORTS)
            if time.monotonic() - self._started > _SECONDS_BETWEEN_REPORTS:
                self._report()

    def _report(self) -> None:
        with self._lock:
            if self._trial is not None:
                self.send(self._trial.record(brief=True))

    def send(self, record: Record) -> None:
        """Report on the trial that was followed last."""
        known = len(self._sent.checkpoints or ()) if self._sent else 0
        self._send(replace(record, checkpoints=record.checkpoints and record.checkpoints[known:]))
        self._sent = record


def merged(earlier: Record | None, report: Record) -> Record:
    """A report with the checkpoints of those before it."""
    if earlier is None or not earlier.checkpoints:
        return report
    return replace(report, checkpoints=earlier.checkpoints + (report.checkpoints or []))
