"""What a sweep adds to its trials, and how it scales. Run it on an idle machine."""

import subprocess
import sys
import tempfile
from functools import partial

from harness import best_of, finish, in_new_process, report

import teachsim

TINY = {"tasks": "comparator:m=1", "learners": "max-margin", "teachers": "first-counterexample", "progress": False}


def timed_sweep(**keys: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return best_of(1, lambda: teachsim.sweep(folder, **keys))[0]


def two_jobs() -> None:
    grid = TINY | {"tasks": "comparator:m=9", "seeds": 60}
    # In turns, and the best of each, since a shared machine's speed drifts.
    one, two = map(min, zip(*([timed_sweep(**grid, jobs=jobs) for jobs in (1, 2)] for _ in range(4)), strict=True))
    figure = f"{one / two:.2f}x ({two:.1f} s against {one:.1f} s; with no sweep at all, {machine_ceiling():.2f}x)"
    report("2 jobs against 1", figure, "1.7x", one / two >= 1.7)


def machine_ceiling() -> float:
    """What two bare processes gain on the same trials. Two threads of one core gain much less than 2x."""
    trial = "teachsim.run('comparator:m=9', 'max-margin', 'first-counterexample')"
    command = [sys.executable, "-c", f"import teachsim\nfor _ in range(20): {trial}"]
    one, two = (best_of(1, partial(run_together, command, n))[0] for n in (1, 2))
    return 2 * one / two


def run_together(command: list[str], copies: int) -> None:
    for process in [subprocess.Popen(command) for _ in range(copies)]:
        process.wait()


def overhead(n: int = 10_000) -> None:
    task = teachsim.make_task(TINY["tasks"])
    bare, _ = best_of(1, lambda: [teachsim.run(task, "max-margin", TINY["teachers"], seed=seed) for seed in range(n)])
    extra = (timed_sweep(**TINY, seeds=n, jobs=1) - bare) / n * 1000
    figure = f"{extra:.2f} ms, on trials of {bare / n * 1000:.2f} ms"
    report("overhead per trial, checkpoints and start-up included", figure, "2 ms", extra < 2)


def scaling() -> None:
    measured = []
    for n in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            measured.append(in_new_process(f"import teachsim; teachsim.sweep({folder!r}, **{TINY}, seeds={n})"))
    (small_time, small_memory), (large_time, large_memory) = measured
    figure = f"{large_time / small_time:.1f}x ({small_time:.1f} s to {large_time:.1f} s)"
    report("time from 10,000 to 100,000 trials", figure, "about 10x", large_time / small_time < 12)
    figure = f"{small_memory:.0f} MB to {large_memory:.0f} MB"
    report("memory from 10,000 to 100,000 trials", figure, "nearly flat", large_memory < 1.2 * small_memory)


if __name__ == "__main__":
    two_jobs()
    overhead()
    scaling()
    finish()
