"""How long a new process takes before it can do anything."""

import math
import subprocess
import sys
from functools import partial

from harness import best_of, finish, report

COMMANDS = {
    "empty": ["-c", "pass"],
    "import teachsim": ["-c", "import teachsim"],
    "teachsim --help": ["-m", "teachsim", "--help"],
    "teachsim list": ["-m", "teachsim", "list"],
}

if __name__ == "__main__":
    best = dict.fromkeys(COMMANDS, math.inf)
    for _ in range(10):  # in turns, so that a drift in the machine's speed affects them alike
        for name, arguments in COMMANDS.items():
            best[name] = min(best[name], best_of(1, partial(subprocess.check_output, [sys.executable, *arguments]))[0])
    for name in ("import teachsim", "teachsim --help"):
        seconds = best[name]
        report(name, f"{seconds:.2f} s, {seconds / best['empty']:.1f}x an empty Python", "under 0.5 s", seconds < 0.5)
    ratio = best["teachsim list"] / best["teachsim --help"]
    report("teachsim list", f"{best['teachsim list']:.2f} s, {ratio:.1f}x teachsim --help", "at most 2x", ratio <= 2)
    finish()
