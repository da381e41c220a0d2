"""The size of proof files, and the time to check each with `python -I -S` beside the time to prove it.

Two cases need public files, which are not part of the project. Give them as --c432 FILE and --protocol FILE.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import best_of, finish, report
from rewriting import rewritten

import teachsim


def measure(what: str, task: str, model: object, folder: Path) -> None:
    proof = folder / "proof.json"
    proof.unlink(missing_ok=True)
    proving, verdict = best_of(3, lambda: teachsim.verify(task, model))
    assert verdict.status == "exact"
    writing, _ = best_of(1, lambda: teachsim.verify(task, model, proof=proof))
    command = [sys.executable, "-I", "-S", folder / "check.pyz", proof]
    checking, _ = best_of(1, lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    size = proof.stat().st_size
    figure = (
        f"{size / 1000:,.0f} kB; proved in {proving:.3f} s, written in {writing:.2f} s, checked in {checking:.2f} s"
    )
    report(what, figure, "a minute and 20 MB", checking < 60 and size < 20e6)


def learned(what: str, task: str, learner: str, teacher: str, folder: Path) -> None:
    measure(what, task, {"hypothesis": teachsim.run(task, learner, teacher).hypothesis}, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--c432", type=Path, help="c432.bench of the ISCAS-85 circuits")
    parser.add_argument("--protocol", help="a Mealy machine in DOT, such as a learned model of TCP")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, "-m", "teachsim", "checker", "--out", folder / "check.pyz"], check=True)
        learned("the taught comparator at m = 64", "comparator:m=64", "max-margin", "teaching-set", folder)
        learned("a trained MLP at m = 8", "comparator:m=8", "mlp", "near-miss", folder)
        learned("the decimal adder", "addition:base=10", "discrete-rnn", "random-counterexample", folder)
        if given.c432:
            (copy := folder / "copy.bench").write_text(rewritten(given.c432.read_text()))
            measure("c432 against a rewritten copy", str(given.c432), copy, folder)
        if given.protocol:
            learned("a learned protocol model", given.protocol, "l-sharp", "first-counterexample", folder)
    finish()
