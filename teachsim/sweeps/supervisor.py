"""Running jobs in a worker process that can be killed, whatever a trial does to it.

Each worker is a new interpreter. None is forked, since JAX hangs after a fork.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from teachsim.core.exceptions import InputError
from teachsim.loop.record import Record
from teachsim.sweeps.cells import Pairing, Settled
from teachsim.sweeps.jobs import Context, Job, failure, timed_out
from teachsim.sweeps.reports import merged
from teachsim.sweeps.store import Result

_GONE = object()
_LAST_REPORT_SECONDS = 1.0
"""How long to wait for what a killed worker had already sent."""
_WARM_UP_SECONDS = 30
"""Extra time for constructors when they first run in a worker, since they may import slow libraries."""


class Stopped(Exception):
    """The supervisor was closed, so what happened to the running trial says nothing about it."""


class Supervisor:
    """Runs jobs in one worker process, and replaces it if it dies. One thread calls ``run``, and any may ``close``."""

    def __init__(self, context: Context, threads: int) -> None:
        self._context = context
        self._threads = threads
        self._process: _Process | None = None
        self._closed = False
        self._lock = threading.Lock()
        self.trial_seconds = 0.0
        """The time that the last job spent in trials, without the start of a process."""

    def run(self, job: Job) -> Iterator[Result]:
        """A result for each seed. After a trial that hangs or dies, the rest go on in a new process."""
        seeds, self.trial_seconds = list(job.seeds), 0.0
        while seeds:
            process, ready = self._start(Job(job.cell_id, job.cell, tuple(seeds), job.time_limit), job.time_limit)
            while seeds:
                started = time.perf_counter()
                reply, report = _await_result(process, job.time_limit) if ready else (TimeoutError, None)
                seed, seconds = seeds.pop(0), time.perf_counter() - started
                self.trial_seconds += seconds
                if isinstance(reply, Result):
                    yield reply
                    continue
                ending = self._discard(process)
                if reply is _GONE:
                    yield failure(job.cell, seed, "crashed", f"the worker process {ending}", seconds)
                    break
                reply, report = _await_result(process, _LAST_REPORT_SECONDS, report)
                yield reply if isinstance(reply, Result) else timed_out(job, seed, report, seconds)
                break

    def settle(self, pairing: Pairing, time_limit: float) -> Settled | None:
        """Check a pairing in the worker. The result is None if the check passes the time limit or kills the worker."""
        process, ready = self._start(pairing, time_limit)
        reply = process.receive(time_limit) if ready else TimeoutError
        if isinstance(reply, InputError):
            raise reply
        if isinstance(reply, Settled):
            return reply
        self._discard(process)
        return None

    def _start(self, job: Job | Pairing, time_limit: float | None) -> tuple["_Process", bool]:
        """A process that has taken the job, and whether it built the pieces in time and is ready for it."""
        while True:
            with self._lock:
                if self._closed:
                    raise Stopped
                fresh = self._process is None
                process = self._process = self._process or _Process(self._threads)
            if fresh:
                process.send(self._context)
            process.send(job)
            if (reply := process.receive(None)) is None:
                reply = process.receive(time_limit and time_limit + _WARM_UP_SECONDS)
            if reply is None or reply is TimeoutError:
                return process, reply is None
            ending = self._discard(process)
            if fresh:  # an old one may just have died while it was idle
                raise InputError(f"a worker could not start: {reply if isinstance(reply, str) else f'it {ending}'}")

    def _discard(self, process: "_Process") -> str:
        ending = process.kill()
        with self._lock:
            self._process = None
            if self._closed:
                raise Stopped
        return ending

    def close(self) -> None:
        with self._lock:
            self._closed = True
            process = self._process
        if process is not None:
            process.kill()


def _await_result(
    process: "_Process", seconds: float | None, report: Record | None = None
) -> tuple[Any, Record | None]:
    """Wait for the worker's result. Return it with the last progress report that came before it."""
    deadline = time.monotonic() + (seconds or 0)
    while isinstance(reply := process.receive(seconds and max(deadline - time.monotonic(), 0)), Record):
        report = merged(report, reply)
    return reply, report


def _tie(group: int, their_end: int, our_end: int) -> IO[bytes]:
    """Have Linux kill a process group when our end of an unused pipe closes, as it does when this process dies.

    A worker also watches for that itself, but it cannot inside a long call that holds the interpreter's lock.
    """
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(their_end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(their_end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(their_end, fcntl.F_SETFL, os.O_ASYNC)
    os.close(their_end)
    return os.fdopen(our_end, "wb")


class _Process:
    def __init__(self, threads: int) -> None:
        # One BLAS thread everywhere, so that float results do not depend on the number of workers.
        limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        lifeline = os.pipe() if sys.platform == "linux" else ()
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "teachsim.sweeps.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**limits, "NUMBA_NUM_THREADS": str(threads), **os.environ},
            start_new_session=True,  # Ctrl-C is for the sweep, which then ends its workers
            pass_fds=lifeline[:1],
        )
        self._lifeline = _tie(self._popen.pid, *lifeline) if lifeline else None
        self._replies: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._kill_lock = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._popen.stdout is not None
        with self._popen.stdout as replies, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(_GONE)

    def send(self, message: Context | Job | Pairing) -> None:
        assert self._popen.stdin is not None
        with suppress(OSError, ValueError):  # `receive` reports a process that is gone
            pickle.dump(pickle.dumps(message), self._popen.stdin)
            self._popen.stdin.flush()

    def receive(self, timeout: float | None) -> Any:
        try:
            return self._replies.get(timeout=timeout)
        except queue.Empty:
            return TimeoutError

    def kill(self) -> str:
        """End the process with all that it started, and say how it ended."""
        with self._kill_lock:
            if self._popen.returncode is None:
                with suppress(OSError):
                    os.killpg(self._popen.pid, signal.SIGKILL) if hasattr(os, "killpg") else self._popen.kill()
            status = self._popen.wait()
            if self._lifeline is not None:
                self._lifeline.close()
            with suppress(OSError):
                assert self._popen.stdin is not None
                self._popen.stdin.close()
        if status >= 0:
            return f"exited with status {status}"
        memory = ", as happens when memory runs out" if -status == signal.SIGKILL else ""
        return f"was ended by signal {-status} ({signal.strsignal(-status)}){memory}"
