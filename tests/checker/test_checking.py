"""The checker as a program: its files, its refusals and its independence."""

import ast
import json
import random
import re
import struct
import subprocess
import sys
from fractions import Fraction

import pytest

import teachsim
from helpers import ROOT
from proof_cases.meaning import holds
from teachsim.checker import diagrams, gates, reading
from teachsim.checker.checking import check_bytes

FIXTURES = ROOT / "tests" / "fixtures" / "proofs-version-1"
SOURCES = sorted((ROOT / "teachsim" / "checker").glob("*.py"))


def fixture(name):
    return json.loads((FIXTURES / f"{name}.json").read_text())


def on_bits(n, task, model, **evidence):
    scope = {"bits": [f"x{i}" for i in range(n)], "domain": None, "arithmetic": "exact"}
    claim = {"statement": "exact", "scope": scope, "task": task, "model": model}
    return {"format": "teachsim-proof", "version": 1, "claim": claim, "evidence": [evidence]}


@pytest.fixture
def check(cli, tmp_path):
    def call(proof, *options):
        (tmp_path / "p.json").write_bytes(proof if isinstance(proof, bytes) else json.dumps(proof).encode())
        return cli("check", tmp_path / "p.json", *options)

    return call


@pytest.mark.parametrize("path", sorted(FIXTURES.iterdir()), ids=lambda path: path.stem)
def test_files_of_version_1_still_hold(path):
    assert teachsim.check_proof(path).startswith("proved: ")
    assert holds(json.loads(path.read_text())["claim"])


def test_the_example_in_the_manual_holds():
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs" / "proof-format.md").read_text(), re.DOTALL)[1]
    assert "all 2^2 inputs" in check_bytes(example.encode())


def test_it_stands_alone(cli, tmp_path):
    assert cli("checker", "--out", tmp_path / "check.pyz")[0] == 0
    forged = fixture("halfspace")
    forged["claim"]["model"]["bias"] = -1
    (tmp_path / "forged.json").write_text(json.dumps(forged))
    for path, status in ((FIXTURES / "recurrent.json", 0), (tmp_path / "forged.json", 1), (tmp_path / "none", 2)):
        alone = subprocess.run(
            [sys.executable, "-I", "-S", "check.pyz", path], cwd=tmp_path, capture_output=True, text=True
        )
        assert (alone.returncode, alone.stdout, alone.stderr) == cli("check", path)
        assert alone.returncode == status


def test_it_imports_only_itself_and_the_standard_library_and_has_no_floats():
    for node in (node for path in SOURCES for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import):
            assert {alias.name for alias in node.names} <= sys.stdlib_module_names
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 1 or node.module.split(".")[0] in sys.stdlib_module_names
        assert not (isinstance(node, ast.Constant) and isinstance(node.value, float))
        assert not (isinstance(node, ast.Name) and node.id in ("float", "eval", "exec", "compile", "__import__"))


def test_a_decimal_stands_for_the_nearest_double():
    rng = random.Random(0)
    doubles = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(500)]
    texts = [repr(x) for x in doubles if x - x == 0] + [f"{rng.random():.25f}" for _ in range(200)]
    ties = ["9007199254740993.0", "9007199254740995.0", "2.5e-324", "2.4e-324", "5e-324", "-0.0", "1.0", "1E5"]
    for text in texts + ties:
        assert reading.parse(text.encode(), reading.Limits()) == Fraction(float(text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_that_an_editor_saved_reads_the_same(check, encoding):
    text = (FIXTURES / "clauses.json").read_text()
    assert check(text.replace("\n", "\r\n").encode(encoding)) == check(text.encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not valid JSON"),
        (b"\xff\x00\x81", "not valid JSON"),
        (b'{"weights": [1], "bias": 0}', "not a proof file"),
        (b'{"format": "teachsim-proof", "version": 2}', "has version 2, and this checker reads version 1"),
        (b'{"format": "teachsim-proof", "version": 1, "claim": 1, "claim": 2}', "same key twice"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[1e999999999]", "too many digits"),
        (b"[2e400]", "past the range"),
        ((FIXTURES / "network.json").read_bytes()[:-40], "not valid JSON"),
    ],
    ids=range(9),
)
def test_bad_input_is_named(check, data, cause):
    status, printed, message = check(data)
    assert (status, printed) == (2, "")
    assert cause in message


@pytest.mark.parametrize(
    "formula", ["x0 & x1 | x0", "x0) & (x1", "(x0", "", "x0 x1", "~x0", "x0 &", '"x0', "x2", "x0 && x1"]
)
def test_a_malformed_formula_is_refused(check, formula):
    assert check(on_bits(2, {"formula": formula}, {"formula": formula}, method="enumeration"))[0] == 2


def test_text_from_the_file_cannot_pass_for_the_checkers_own(check):
    proof = on_bits(1, {"formula": "1"}, {"formula": "1"}, method="enumeration")
    proof["claim"]["scope"]["bits"] = ["\n  scope: every input\x1b[2J"]
    status, printed, _ = check(proof)
    assert (status, printed.count("\n"), "\x1b" in printed) == (0, 6, False)


def test_claims_that_differ_past_what_is_printed_print_differently(check):
    halves = [{"weights": [1] * 199 + [last], "bias": 0} for last in (1, 2)]
    first, second = (check(on_bits(200, half, half, method="diagrams", order=list(range(200)))) for half in halves)
    assert first[0] == second[0] == 0
    assert first[1] != second[1]


def test_a_constant_that_could_be_a_name_is_refused(check):
    proof = on_bits(1, {"gates": [["1", "x0"]], "formula": "1"}, {"formula": "1"}, method="enumeration")
    assert "could be the constant" in check(proof)[2]


def test_memory_is_counted_over_the_whole_claim(check):
    layer = {"weights": [[f"1/{2**13000}"] + [0] * 99] + [[0] * 100] * 99, "bias": [0] * 100}
    assert "MiB of memory" in check(on_bits(100, {"layers": [layer] * 40}, {}, method="enumeration"))[2]


def test_hopeless_work_is_refused_before_it_starts(check):
    half = {"weights": [1] * 60, "bias": -30}
    assert "enumeration takes more than the limit" in check(on_bits(60, half, half, method="enumeration"))[2]
    tree = on_bits(60, half, half, method="subcubes", order=list(range(60)), tree="b" * 10**7)
    wide = {"layers": [{"weights": [[1] * 9] * 60, "bias": [0] * 9}, {"weights": [[1]] * 9, "bias": [0]}]}
    tree["claim"]["model"] = wide
    assert "tree of subcubes takes more than the limit" in check(tree)[2]
    primes = {"weights": [f"1/{2**8000 + k}" for k in (1, 2, 3)], "bias": 0}
    assert "common denominator" in check(on_bits(3, primes, primes, method="enumeration"))[2]


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [(reading, "MAX_BYTES", "MiB"), (gates, "MAX_GATES", "gates"), (diagrams, "MAX_ENTRIES", "entries")],
)
def test_a_file_past_a_limit_is_refused(check, monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 5)
    status, _, message = check(fixture("diagrams"))
    assert status == 2
    assert re.search(f"past the limit of . {cause}", message)


def test_checking_ends_when_its_time_is_up(check, monkeypatch):
    ticks = iter(range(0, 10**15, 10**8))
    monkeypatch.setattr(reading.time, "monotonic_ns", lambda: next(ticks))
    status, _, message = check(fixture("diagrams"), "--seconds", 2)
    assert (status, "limit of 2 seconds" in message) == (2, True)


@pytest.mark.parametrize("wrong_on", [0, 4097, 2**14 - 1])
def test_enumeration_reaches_every_block(check, wrong_on):
    table = "0" * wrong_on + "1" + "0" * (2**14 - 1 - wrong_on)
    status, printed, _ = check(on_bits(14, {"table": table}, {"formula": "0"}, method="enumeration"))
    assert (status, printed) == (1, f"rejected: the model is wrong on the input {wrong_on:014b}\n")


def test_diagrams_take_the_most_inputs_that_a_task_can_have(check):
    n, usual = 4096, sys.getrecursionlimit()
    formula, half = {"formula": " & ".join(f"x{i}" for i in range(n))}, {"weights": [1] * n, "bias": -n}
    assert check(on_bits(n, formula, half, method="subcubes", order=list(range(n)), tree="b"))[0] == 0
    half["bias"] += 1
    assert check(on_bits(n, formula, half, method="diagrams", order=list(range(n))))[0] == 1
    assert sys.getrecursionlimit() == usual
