"""Each limit of docs/limits.md: its number, and input just inside and just past it."""

import io
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from safetensors.numpy import save as save_safetensors

from helpers import ROOT
from limit_table import CONSTANTS, limit
from teachsim import InputError


def test_the_table_has_the_numbers_of_the_code():
    page = re.sub(r"\]\(.*?\)|[\[`]", "", (ROOT / "docs" / "limits.md").read_text())
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("| ")][1:]
    assert {f"{where}: {what}": int(most.replace(",", "")) for where, what, most in rows} == CONSTANTS


class Case(NamedTuple):
    read: str
    """A key of ``READERS``."""
    most: int
    content: Callable[[int], str | bytes]
    refusal: str
    is_cheap: bool = False


READERS = {
    "task": "import teachsim; teachsim.make_task(path)",
    "csv": "from teachsim.cube.formats import csv_table; from teachsim.files import source\n"
    "csv_table.CsvFile(source.Source.open(path))",
    "formula": "from teachsim.cube.functions.parsing import parse_formula; parse_formula(Path(path).read_text())",
    "json": "from teachsim.models.model_json import read_model; read_model(path)",
    "arrays": "from teachsim.models import layers; from teachsim.files import source, tensors\n"
    "layers.model_from_tensors(tensors.read_tensors(source.Source.open(path).data))",
    "unpack": "from teachsim.files.tensors import read_tensors; read_tensors(Path(path).read_bytes())",
    "problems": "from teachsim.logic.formats.problems import read_problems; read_problems(path)",
    "words": "from teachsim.logic.formats.words import read_words; read_words(path)",
    "spec": "from teachsim.core.specs import expand; expand(Path(path).read_text())",
    "number": "from teachsim.core.specs import whole_number; whole_number(Path(path).read_text())",
    "sweep": "from teachsim.sweeps.study import read_study; read_study(path)",
}
PLA = ".i 1\n.o 1\n1 1\n"
BLIF = ".inputs a b\n.outputs y\n.names a b y\n"
BENCH = "INPUT(a)\nOUTPUT(g0)\n"
SWEEP = 'learners = "a"\nteachers = "a"\n'
MIB = 1 << 20


def npz(arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def stack(depth):
    return {f"{number}/kernel": np.ones((1, 1)) for number in range(depth)}


def weights(count):
    """Two layers, with this many weights in all if it is the limit or one more."""
    arrays = {"0/kernel": np.ones((4095, 4096), np.int8), "1/kernel": np.ones((4096, 1), np.int8)}
    return arrays | ({"1/bias": np.ones(count - 4096**2, np.int8)} if count > 4096**2 else {})


def json_network(values):
    """A trial record, filled up to this many values."""
    rows = values // 1025 - 2
    layers = [{"weights": [[0.5] * 1024] * rows}, {"weights": [0.5] * 1024}]
    text = json.dumps({"hypothesis": {"layers": layers}, "samples": [0]})
    missing = values - sum(map(text.count, ",[{"))
    return text.replace('"samples": [', '"samples": [' + "0," * missing)


def problem(**fields):
    return json.dumps({"rules": [], "facts": [], "query": "p0", **fields})


def names(count):
    return [f"p{index}" for index in range(count)]


def wide_csv(inputs, outputs):
    return (
        ",".join([*names(inputs), *(f"out{at}" for at in range(outputs))]) + "\n" + ",".join("1" * (inputs + outputs))
    )


INPUTS, OUTPUTS, SPECS = limit("Any task"), limit("PLA, .truth"), limit("Spec, sweep file: Specs")
CASES = {
    "file": Case("task", limit("Any file") * MIB, lambda n: PLA.ljust(n, "#"), "limit of 64 MiB"),
    "pla inputs": Case("task", INPUTS, lambda n: f".i {n}\n.o 1\n{'1' * n} 1", "to 4,096", True),
    "pla outputs": Case("task", OUTPUTS, lambda n: f".i 1\n.o {n}\n1 {'1' * n}", "to 100,000", True),
    "pla cubes": Case(
        "task",
        limit("PLA: Cubes"),
        lambda n: ".i 20\n.o 1\n" + "".join(f"{at % MIB:020b} 1\n" for at in range(n)),
        "1,048,576 cubes",
    ),
    "pla line": Case("task", limit("PLA, DIMACS"), lambda n: PLA + "1 1".ljust(n, "#"), "16,777,216 char"),
    "dimacs line": Case(
        "task",
        limit("PLA, DIMACS"),
        lambda n: "p cnf 10 1\n" + ("10 " * (n // 3 - 1)).ljust(n - 1) + "0",
        "16,777,216 char",
    ),
    "truth inputs": Case("task", limit(".truth"), lambda n: "01" * 2 ** (n - 1), r"limit of 2\^24"),
    "truth outputs": Case("task", OUTPUTS, lambda n: "01\n" * n, "100,000 outputs"),
    "dimacs inputs": Case("task", INPUTS, lambda n: f"p cnf {n} 1\n{n} 0", "to 4,096"),
    "dimacs clauses": Case(
        "task", limit("DIMACS"), lambda n: f"p cnf 20 {n}\n" + "1 -20 0\n" * n, "limit of 1,048,576"
    ),
    "aiger inputs": Case("task", INPUTS, lambda n: f"aig {n} {n} 0 1 0\n2\n", "to 4,096 inputs", True),
    "aiger outputs": Case("task", OUTPUTS, lambda n: f"aig 1 1 0 {n} 0\n" + "2\n" * n, "to 100,000 outputs"),
    "aiger gates": Case(
        "task", limit("AIGER"), lambda n: f"aig {n + 1} 1 0 1 {n}\n{2 * n + 2}\n" + "\1\1" * n, "to 1,048,576 gates"
    ),
    "blif inputs": Case("task", INPUTS, lambda n: f".inputs {' '.join(names(n))}\n.outputs p0\n.end", "4,096 in", True),
    "blif rows": Case("task", limit("AIGER"), lambda n: BLIF + "1- 1\n" * n + ".end", "1,048,576 gates"),
    "blif line": Case(
        "task", limit("PLA, DIMACS"), lambda n: BLIF + "11 1".ljust(n, "#") + "\n.end", "16,777,216 char"
    ),
    "bench outputs": Case("task", OUTPUTS, lambda n: "INPUT(a)\n" + "OUTPUT(a)\n" * n, "100,000 outputs"),
    "bench gates": Case(
        "task",
        limit("AIGER"),
        lambda n: BENCH + "".join(f"g{at} = OR(a, g{at + 1})\n" for at in range(n - 1)) + f"g{n - 1} = NOT(a)",
        "1,048,576 gates",
    ),
    "bench gate inputs": Case(
        "task",
        limit("BLIF, .bench") // 1024,
        lambda n: BENCH + "".join(f"g{at} = OR({','.join('a' * 1024)})\n" for at in range(n)),
        "8,388,608 inputs",
    ),
    "csv inputs": Case("task", INPUTS, lambda n: wide_csv(n, 1), "limit of 4,096"),
    "csv columns": Case("task", limit("CSV: Columns"), lambda n: wide_csv(1, n - 1), "16,384 columns"),
    "csv rows": Case("task", limit("CSV: Rows of"), lambda n: "a,f\n" + "0,1\n" * n, "1,048,576 rows"),
    "csv cell": Case("task", limit("CSV: Characters"), lambda n: "a" * n + ",f\n0,1", "131072", True),
    "csv titles": Case("csv", limit("CSV: Rows up"), lambda n: "title\n" * (n - 1) + "0,1", "first 100 rows", True),
    "formula inputs": Case("formula", INPUTS, lambda n: "|".join(names(n)), "limit is 4,096", True),
    "formula length": Case(
        "formula", limit("Formula: Char"), lambda n: ("name_of_input & " * (MIB - 1) + "b").ljust(n), "16,777,216 char"
    ),
    "formula depth": Case("formula", limit("Formula: Nest"), lambda n: "(" * n + "a" + ")" * n, "1,048,576 levels"),
    "json inputs": Case("json", INPUTS, lambda n: json.dumps({"weights": [1] * n, "bias": 0}), "4096 input bits"),
    "json layers": Case(
        "json", limit("Network"), lambda n: json.dumps({"layers": [{"weights": [[1]]}] * n}), "256 layers", True
    ),
    "json values": Case("json", limit("Model JSON: Values"), json_network, "4,194,304 values"),
    "json number": Case(
        "json",
        limit("Model JSON: Char"),
        lambda n: json.dumps({"weights": ["1".zfill(n)], "bias": 0}),
        "10,000 char",
        True,
    ),
    "json bits": Case(
        "json", limit("Model JSON: Bits"), lambda n: json.dumps({"weights": [2**n - 1], "bias": 0}), "8192 bits", True
    ),
    "array layers": Case("arrays", limit("Network"), lambda n: save_safetensors(stack(n)), "limit is 256"),
    "npz arrays": Case("unpack", limit(".npz, safetensors: Arrays"), lambda n: npz(stack(n)), "limit is 1,024"),
    "npz weights": Case("arrays", limit(".npz, safetensors: Weights"), lambda n: npz(weights(n)), "16,777,216 weights"),
    "safetensors weights": Case(
        "arrays", limit(".npz, safetensors: Weights"), lambda n: save_safetensors(weights(n)), "16,777,216 weights"
    ),
    "npz unpacked": Case(
        "unpack", limit(".npz: Size") * MIB, lambda n: npz({"w": np.zeros(n - 128, np.int8)}), "limit of 64 MiB"
    ),
    "json rules": Case(
        "problems", limit("Logic problem: Rules"), lambda n: problem(rules=[[["a"], "b"]] * n), "10,000 rules"
    ),
    "typed rules": Case(
        "problems",
        limit("Logic problem: Rules"),
        lambda n: f"Rules: {'If a then b. ' * n} Facts: a. Query: b?",
        "10,000 rules",
    ),
    "predicates": Case(
        "problems", limit("Logic problem: Pred"), lambda n: problem(facts=names(n)), "1,000 predicates", True
    ),
    "problem nesting": Case(
        "problems",
        limit("Logic problem: Nest"),
        lambda n: problem(note=json.loads("[" * (n - 1) + "]" * (n - 1))),
        "16 levels",
        True,
    ),
    "predicate length": Case(
        "problems", limit("Logic problem, word"), lambda n: problem(query="a" * n), "64 char", True
    ),
    "word length": Case("words", limit("Logic problem, word"), lambda n: "a" * n, "64 char", True),
    "words": Case("words", limit("Word list"), lambda n: "\n".join(names(n)), "10,000 words"),
    "json words": Case("words", limit("Word list"), lambda n: json.dumps(names(n)), "10,000 words"),
    "digits": Case("number", limit("Spec, sweep file: Digits"), lambda n: f"9e{n - 1}", "2,000 digits", True),
    "range": Case("spec", SPECS, lambda n: f"a:m=1..{n}", "limit is 100,000"),
    "long specs": Case(
        "spec", limit("Spec, sweep file: Char") // 1024, lambda n: "a:m=1..1024,t=".ljust(n, "x"), "67,108,864 char"
    ),
    "sweep ranges": Case("sweep", SPECS, lambda n: f'{SWEEP}tasks = ["a:m=2..{n}", "b"]', "limit is 100,000", True),
    "sweep digits": Case(
        "sweep",
        limit("Spec, sweep file: Digits"),
        lambda n: f'{SWEEP}tasks = "a"\nbudget = {"9" * n}',
        "2,000 digits",
        True,
    ),
    "sweep seeds": Case(
        "sweep", limit("Sweep: Seeds"), lambda n: f'{SWEEP}tasks = "a"\nseeds = {n}', "1,000,000,000 seeds", True
    ),
    "sweep seconds": Case(
        "sweep", limit("Sweep: Seconds"), lambda n: f'{SWEEP}tasks = "a"\ntime_limit = {n}', "up to 1e6", True
    ),
    "sweep key": Case(
        "sweep", limit("Sweep file: Parts"), lambda n: f'{SWEEP}tasks = "{".".join("a" * n)}"', "100 parts", True
    ),
    "sweep file": Case(
        "sweep", limit("Sweep file: Size") * MIB, lambda n: f'{SWEEP}tasks = "a"\n'.ljust(n, "#"), "4 MiB"
    ),
}
FULL = 64 * MIB - 100
FAR_PAST = {
    "csv columns": ("task", lambda: "0," * (FULL // 2), "16,384 columns"),
    "csv rows": ("task", lambda: "0,1\n" * (FULL // 4), "1,048,576 rows"),
    "pla cubes": ("task", lambda: ".i 1\n.o 1\n" + "1 1\n" * (FULL // 4), "1,048,576 cubes"),
    "pla line": ("task", lambda: ".i 1\n.o 1\n" + "11 " * (FULL // 3), "16,777,216 char"),
    "dimacs line": ("task", lambda: "p cnf 1 1\n" + "-1 0 " * (FULL // 5), "16,777,216 char"),
    "blif rows": ("task", lambda: BLIF + "11 1\n" * (FULL // 5), "1,048,576 gates"),
    "blif line": ("task", lambda: BLIF + ("ab " * 99 + "\\\n") * (FULL // 299), "16,777,216 char"),
    "bench table": ("task", lambda: BENCH + f"g0 = LUT 0x{'f' * 8 * MIB} ({','.join('a' * 25)})", "1,048,576 gates"),
    "formula depth": ("formula", lambda: "(" * 16 * MIB, "1,048,576 levels"),
    "formula inputs": ("formula", lambda: "|".join(names(MIB)), "limit is 4,096"),
    "json values": ("json", lambda: '{"weights": [' + "[]," * (FULL // 3), "4,194,304 values"),
    "json nesting": ("json", lambda: '{"weights": ' + "[" * MIB, "nested too deeply"),
    "json bits": ("json", lambda: json.dumps({"layers": [{"weights": [["1e8000"] * MIB]}]}), "8192 bits"),
    "problem nesting": ("problems", lambda: "[" * FULL, "16 levels"),
    "json rules": ("problems", lambda: problem(rules=[[["a"], "b"]] * MIB), "10,000 rules"),
    "words": ("words", lambda: "\n".join(names(4 * MIB)), "10,000 words"),
    "ranges": ("spec", lambda: "a:" + ",".join(f"{name}=1..{10**29}" for name in names(999)), "limit is 100,000"),
    "sweep ranges": ("sweep", lambda: f"{SWEEP}tasks = {['a:m=1..99999'] * 100_000}", "limit is 100,000"),
    "sweep key": ("sweep", lambda: "a." * MIB + "a = 1", "100 parts"),
    "sweep nesting": ("sweep", lambda: "tasks = " + "[" * MIB, "nested too deeply"),
}
CAPPED = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (3 << 29,) * 2)  # not the address space, of which libraries reserve much
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[3]),) * 2)
from teachsim import InputError
path = sys.argv[2]
try:
    exec(sys.argv[1])
except InputError as error:
    print(error)
"""


@pytest.fixture
def write(tmp_path):
    def written(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    path = tmp_path / "input"
    yield written
    path.unlink()  # pytest would keep it, and some are large


def refusal_under_caps(read, path, cpu_seconds):
    """The message, or nothing if the file was read. Passing 1.5 GiB or the time fails the test."""
    command = [sys.executable, "-c", CAPPED, READERS[read], path, str(cpu_seconds)]
    ended = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    assert ended.returncode == 0, ended.stderr[-2000:]
    return ended.stdout


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.is_cheap])
def test_small_limits(name, write):
    read, most, content, refusal, _ = CASES[name]
    exec(READERS[read], {"Path": Path, "path": write(content(most))})
    with pytest.raises(InputError, match=refusal):
        exec(READERS[read], {"Path": Path, "path": write(content(most + 1))})


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_just_inside_is_read_and_just_past_is_refused(name, write):
    read, most, content, refusal, _ = CASES[name]
    assert refusal_under_caps(read, write(content(most)), 60) == ""
    assert re.search(refusal, refusal_under_caps(read, write(content(most + 1)), 15))


@pytest.mark.slow
@pytest.mark.parametrize("name", FAR_PAST)
def test_far_past_is_refused_as_quickly(name, write):
    read, content, refusal = FAR_PAST[name]
    assert re.search(refusal, refusal_under_caps(read, write(content()), 15))
