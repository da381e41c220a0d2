"""How long a new process takes before it can do anything."""

import subprocess
import sys
from functools import partial

from harness import best_of, finish, report

COMMANDS = {"import teachsim": ["-c", "import teachsim"], "teachsim --help": ["-m", "teachsim", "--help"]}

if __name__ == "__main__":
    bare, _ = best_of(5, partial(subprocess.check_output, [sys.executable, "-c", "pass"]))
    for name, arguments in COMMANDS.items():
        seconds, _ = best_of(5, partial(subprocess.check_output, [sys.executable, *arguments]))
        report(name, f"{seconds:.2f} s, {seconds / bare:.1f}x an empty Python", "under 0.5 s", seconds < 0.5)
    finish()
