"""Timing and reporting for the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_missed: list[str] = []


def best_of(repeats: int, work: Callable[[], T], clock: Callable[[], float] = time.perf_counter) -> tuple[float, T]:
    """The shortest of several timings in seconds, and the last result."""
    timings = []
    for _ in range(repeats):
        started = clock()
        result = work()
        timings.append(clock() - started)
    return min(timings), result


def in_new_process(code: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of a new Python process, imports included."""
    # Not getrusage, whose peak includes what the parent held when it started this process.
    peak = "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
    seconds, printed = best_of(1, lambda: subprocess.check_output([sys.executable, "-c", f"{code}\n{peak}"]))
    return seconds, int(printed.split()[-1]) / 1024


def report(what: str, figure: str, target: str, met: bool) -> None:
    print(f"{'ok    ' if met else 'MISSED'}  {what}: {figure}  [target: {target}]", flush=True)
    if not met:
        _missed.append(what)


def finish() -> None:
    sys.exit(1 if _missed else 0)
