import json
import os
import subprocess
import sys

import pytest

from helpers import ROOT, shared


@pytest.fixture
def experiment(cli, tmp_path):
    def run(*options):
        status, out, err = cli("experiment", "equivalence-queries", "--out", tmp_path / "out", *options)
        log = tmp_path / "out" / "records.jsonl"
        return status, out, err, [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    return run


def test_the_script_prints_the_table_and_writes_records_and_plots(tmp_path):
    command = [sys.executable, ROOT / "experiments/equivalence_queries.py", "--task", "comparator:m=2..4"]
    table = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"COLUMNS": "200"}, text=True)
    row = next(line for line in table.splitlines() if line.startswith("4 ")).split()
    assert (row[5], row[-2], row[-1]) == ("31", "12", "9")
    out = tmp_path / "results" / "equivalence-queries"
    assert (out / "equivalence-queries.png").read_bytes().startswith(b"\x89PNG")
    assert (out / "equivalence-queries.pdf").read_bytes().startswith(b"%PDF")
    assert len((out / "records.jsonl").read_text().splitlines()) == 3 * (15 + 1 + 15 + 1 + 1)


@pytest.mark.parametrize(("file", "outcome"), [("truth/ex15.truth", "exact"), ("pla/9sym.pla", "unrealizable")])
def test_public_files(experiment, file, outcome):
    status, _, _, records = experiment("--task", shared(file), "--seeds", 2)
    assert (status, len(records), {record["outcome"] for record in records}) == (0, 10, {outcome})


def test_a_file_that_is_not_linear(experiment, tmp_path):
    (tmp_path / "xor.truth").write_text("0110\n")
    assert "unrealizable, by 4 examples" in experiment("--task", tmp_path / "xor.truth", "--seeds", 1)[1]


def test_plugin_teachers_join_the_table_and_their_faults_are_named(experiment, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import teachsim\n"
        "teachsim.register_teacher('first-two', lambda view: view.counterexamples(2))\n"
        "teachsim.register_teacher('parrot', lambda view: [[0] * view.task.n_inputs])\n"
        "teachsim.register_teacher('silent', lambda view: None)\n"
    )
    options = "--task", "comparator:m=2..3", "--teacher", "teaching-set", "--budget", 100, "--seeds", 2
    status, table, err, records = experiment(*options, "--plugin", tmp_path / "mine.py")
    assert {record["teacher"]: record["outcome"] for record in records} == {
        "teaching-set": "exact",
        "first-two": "exact",
        "parrot": "budget",
        "silent": "error",
    }
    assert "first-two" in table and "> 100" in table
    assert status == 1 and err.count("teacher 'silent': it returned nothing") == 1


def test_a_default_teacher_that_cannot_run_is_shown_and_a_named_one_is_refused(experiment):
    too_large = ("--task", "comparator:m=501", "--learner", "perceptron", "--budget", 3, "--seeds", 1)
    status, table, _, _ = experiment(*too_large)
    assert status == 0 and "refused: teacher 'random-counterexample'" in table
    status, table, err, _ = experiment(*too_large, "--teacher", "random-counterexample")
    assert (status, table) == (2, "") and "cannot be found exactly" in err


def test_a_second_run_reports_only_its_own_trials(experiment):
    experiment("--task", "comparator:m=2", "--teacher", "iid", "--seeds", 3)
    records = experiment("--task", "comparator:m=2", "--teacher", "iid", "--seeds", 2, "--budget", 1)[3]
    assert [(record["seed"], record["outcome"]) for record in records] == [(0, "budget"), (1, "budget")]


@pytest.mark.parametrize("option", ["--task", "--learner", "--teacher"])
def test_a_wrong_name_is_refused(experiment, option):
    status, _, err, records = experiment(option, "nonsense")
    assert (status, records) == (2, []) and "nonsense" in err


def test_an_out_that_is_a_file_is_refused(experiment, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert experiment()[0] == 2 and (tmp_path / "out").read_text() == "mine"


def test_the_clock_cuts_seeds_only_outside_the_default_grid(experiment, monkeypatch):
    monkeypatch.setattr("teachsim.experiments.equivalence_queries.SECONDS_FOR_A_CELL", 0.0)
    records = experiment("--task", "comparator:m=2", "--task", "majority:d=3", "--teacher", "iid")[3]
    assert sorted(record["task"] for record in records) == ["comparator:m=2"] * 15 + ["majority:d=3"]
