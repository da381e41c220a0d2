"""How long a new process takes before it can do anything."""

import subprocess
import sys
from functools import partial

from harness import best_of, finish, report

COMMANDS = {"import teachsim": ["-c", "import teachsim"], "teachsim --help": ["-m", "teachsim", "--help"]}


def seconds_of(*arguments: str) -> float:
    return best_of(10, partial(subprocess.check_output, [sys.executable, *arguments]))[0]


if __name__ == "__main__":
    bare = seconds_of("-c", "pass")
    timings = {name: seconds_of(*arguments) for name, arguments in COMMANDS.items()}
    for name, seconds in timings.items():
        report(name, f"{seconds:.2f} s, {seconds / bare:.1f}x an empty Python", "under 0.5 s", seconds < 0.5)
    listing = seconds_of("-m", "teachsim", "list")
    ratio = listing / timings["teachsim --help"]
    report("teachsim list", f"{listing:.2f} s, {ratio:.1f}x teachsim --help", "at most 2x", ratio <= 2)
    finish()
