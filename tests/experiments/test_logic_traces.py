import json
import re
import shutil
from dataclasses import asdict

import pytest

import teachsim
from helpers import ROOT

COMMAND = ("experiment", "logic-traces")
RESULTS = ROOT / "tests" / "fixtures" / "logic-results-version-1"
VERSION_1 = RESULTS / "exact.json"


def test_result_files_of_version_1_are_printed_and_drawn(cli, tmp_path):
    shutil.copytree(RESULTS, tmp_path, dirs_exist_ok=True)
    status, printed, messages = cli(*COMMAND, "--preset", "cpu", "--out", tmp_path)
    assert status == 0 and "Training" not in messages
    assert {path.name for path in tmp_path.glob("*.p??")} == {
        f"logic-{name}.{suffix}" for name in ("traces", "teaching") for suffix in ("png", "pdf")
    }
    rows = [line.split() for line in printed.splitlines() if " (0." in line]
    assert " ".join(row[3] for row in rows) == "0 1 1 48 146 612 123 0 0 0 1 3 1 17 1,091"


def test_a_result_is_reused_only_for_its_own_settings(cli, tmp_path):
    def again(*options):
        return cli(*COMMAND, "--preset", "cpu", "--run", "exact", "--problems", 160_000, "--out", tmp_path, *options)

    shutil.copy(VERSION_1, path := tmp_path / "exact.json")
    assert "exact after 160,000 problems" in again()[1]
    assert "holds a run with seed 0, not 1" in again("--seed", 1)[2]
    assert "did you mean 'direct'" in again("--run", "diret")[2]
    assert "has no logic problems" in again("--task", "point")[2]
    path.write_text(json.dumps({**json.loads(VERSION_1.read_text()), "format": 2}))
    assert "upgrade" in again()[2]
    path.write_text("[1, 2")
    assert "not a result of this experiment" in again()[2] and path.read_text() == "[1, 2"


def test_the_run_growing_is_taught_from_small_to_large_and_is_in_both_plots():
    from teachsim.experiments.logic_plots import LABELS, plot_accuracy, plot_errors_left
    from teachsim.experiments.logic_runs import plan

    wanted = plan("growing", "cpu", None, 0, None, None)
    assert (wanted.teacher, wanted.mode) == ("small-to-large:distribution=rp-by-depth", "trace")
    results = {"growing": {**json.loads((RESULTS / "taught.json").read_text()), "plan": asdict(wanted)}}
    for panel in plot_accuracy(results).figure.axes:
        assert panel.get_visible() and LABELS["growing"] in panel.get_legend_handles_labels()[1]
    assert plot_errors_left(results).get_legend_handles_labels()[1] == [wanted.teacher]


@pytest.mark.slow
def test_a_short_run_of_growing_is_stored_and_reported(cli, tmp_path):
    task = "logic:preset=quick,max_predicates=12,max_rules=4,words=12,search=64"
    options = ("--run", "growing", "--task", task, "--problems", 32, "--tests", 8, "--out", tmp_path)
    status, printed, _ = cli(*COMMAND, *options)
    (trial,) = teachsim.load(tmp_path).to_dict("records")
    assert status == 0 and trial["teacher"].startswith("small-to-large") and trial["teacher_probes"] > 0
    assert re.search(rf"growing: 32 problems, [\d,]+ tokens, {trial['teacher_probes']:,} probes", printed)
    assert {"growing.safetensors", "logic-traces.png", "logic-teaching.png"} <= {p.name for p in tmp_path.iterdir()}


@pytest.mark.slow
def test_a_short_run_of_everything_is_stored_and_gives_the_same_results_from_its_checkpoints(cli, tmp_path):
    command = (*COMMAND, "--problems", 160, "--tests", 64, "--out")
    status, printed, _ = cli(*command, out := tmp_path / "a,b=1")
    assert status == 0 and "not exact after 480 problems" in printed
    # These counts are those of version 0.1.0, and do not depend on the weights.
    assert "trace: 160 problems, 7,294 tokens" in printed and "direct: 288 problems, 7,635 tokens" in printed
    trials = teachsim.load(out)
    assert trials.samples.tolist() == [160, 288, 160, 160, 480]
    assert {path.stem for path in out.glob("*.safetensors")} == {"trace", "direct", "taught", "control", "exact"}
    assert not list(out.glob("*.json"))

    moved = out.rename(tmp_path / "moved")
    assert cli(*command, moved)[1] == printed
    assert teachsim.load(moved, superseded=True).seconds.tolist() == trials.seconds.tolist()
    assert "holds the run 'trace' with other settings: seed 0" in cli(*command, moved, "--seed", 1)[2]

    checkpoints = {path: path.stat().st_mtime_ns for path in (moved / "checkpoints").iterdir()}
    (moved / "trials.sqlite").unlink()
    assert cli(*command, moved)[1] == printed
    assert checkpoints == {path: path.stat().st_mtime_ns for path in (moved / "checkpoints").iterdir()} != {}
