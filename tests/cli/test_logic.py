import io
import json
import os
import subprocess
import sys

import pytest

from teachsim.cli.logic import BLOCK

PROBLEM = "Rules: If red then blue. If red then gold. Facts: red. Query: blue?"
TRACE = "Reasoning: Facts: red . If red then blue . Newfact: blue . Facts: red , blue . Answer: yes"
SOLVED = {
    "preds": ["red", "blue", "gold"],
    "rules": [[["red"], "blue"], [["red"], "gold"]],
    "facts": ["red"],
    "query": "blue",
    "label": 1,
    "depth": 1,
    "trace": TRACE,
}


@pytest.fixture
def solve(cli, monkeypatch):
    def call(text):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        status, out, err = cli("logic", "solve", "-")
        return status, [json.loads(line) for line in out.splitlines()], err

    return call


def test_solve_prints_a_line_for_each_problem_and_reads_its_own_output(solve):
    assert solve(f"{PROBLEM}\n{PROBLEM} {TRACE.replace(' .', '.')}") == (0, [SOLVED, SOLVED], "")
    assert solve(json.dumps(SOLVED)) == (0, [SOLVED], "")


def test_solve_checks_a_trace_that_is_not_its_own(solve):
    reordered = TRACE.replace("red , blue", "blue , red")
    status, (valid, invalid), _ = solve(f"{PROBLEM} {reordered}\n{PROBLEM} Facts: red. Answer: yes")
    assert status == 0
    assert valid == {**SOLVED, "check": {"valid": True, "answer": 1, "step": None, "reason": None}}
    assert (invalid["trace"], invalid["check"]["valid"], invalid["check"]["step"]) == (TRACE, False, 1)


def test_a_wrong_label_is_reported_and_the_rest_still_solved(solve):
    message = "standard input, line 2: the stated answer is no, but the true one is yes\n"
    assert solve(f"{PROBLEM} yes\n{PROBLEM} Answer: no\n{PROBLEM}") == (1, [SOLVED] * 3, message)


def test_bad_input_prints_no_results(solve):
    assert solve(f"{PROBLEM}\nRules: Unless")[:2] == (2, [])


def test_solve_loads_no_compiler(tmp_path):
    (path := tmp_path / "problem.txt").write_text(PROBLEM)
    code = "import sys, teachsim.cli.app\ntry: teachsim.cli.app.main()\nfinally: print(*sys.modules, file=sys.stderr)"
    ran = subprocess.run([sys.executable, "-c", code, "logic", "solve", path], capture_output=True, text=True)
    assert (ran.returncode, json.loads(ran.stdout)) == (0, SOLVED)
    assert not {"numba", "jax"} & set(ran.stderr.split())


@pytest.mark.parametrize("recipe", ["rp", "lp"])
def test_a_sample_is_what_solve_prints_in_either_form(cli, solve, recipe):
    status, out, _ = cli("logic", "sample", "--recipe", recipe, "-n", 20)
    lines = [json.loads(line) for line in out.splitlines()]
    assert (status, len(lines), {line["label"] for line in lines}) == (0, 20, {0, 1})
    assert solve(out) == (0, lines, "")
    text = cli("logic", "sample", "--recipe", recipe, "-n", 20, "--text")[1]
    assert text.startswith("Rules: ") and text.count("? Reasoning: ") == 20
    assert solve(text) == (0, lines, "")


def test_a_smaller_sample_begins_a_larger_one_of_the_same_seed_and_recipe(cli):
    def sample(count, seed=3, recipe="rp"):
        return cli("logic", "sample", "-n", count, "--seed", seed, "--recipe", recipe)[1].splitlines()

    longest = sample(BLOCK + 9)
    assert len(set(longest)) == BLOCK + 9
    for count in (0, 5, BLOCK + 1):
        assert sample(count) == longest[:count]
    assert longest[:5] not in (sample(5, seed=4), sample(5, recipe="lp"))


@pytest.mark.parametrize("count", ["1", "1e12"])
def test_a_sample_streams_and_ends_quietly_when_the_pipe_closes(cli, monkeypatch, count):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", pipe)
        patch.setattr("sys.stderr", messages := io.StringIO())
        status = cli("logic", "sample", "-n", count)[0]
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), writer)  # so that closing can flush what is left
    assert status == 141 and not messages.getvalue()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--recipe", "rpp"), "unknown recipe 'rpp'; did you mean 'rp'?"),
        (("--task", "comparator:m=2"), "has no logic problems"),
        (("-n", "-1"), "not a whole number"),
    ],
)
def test_sample_refuses(cli, arguments, message):
    status, out, err = cli("logic", "sample", *arguments)
    assert (status, out) == (2, "")
    assert message in err
