import json
import shutil

import pytest

from helpers import ROOT

COMMAND = ("experiment", "logic-traces")
RESULTS = ROOT / "docs" / "results"
VERSION_1 = ROOT / "tests" / "fixtures" / "logic-result-version-1.json"


def test_the_committed_results_are_drawn_and_are_those_in_the_manual(cli, tmp_path):
    shutil.copytree(RESULTS / "logic-cpu", tmp_path, dirs_exist_ok=True)
    status, printed, messages = cli(*COMMAND, "--preset", "cpu", "--out", tmp_path)
    assert status == 0 and "Training" not in messages
    assert {path.name for path in tmp_path.glob("*.p??")} == {
        f"logic-{name}.{suffix}" for name in ("traces", "teaching") for suffix in ("png", "pdf")
    }
    manual = (ROOT / "docs" / "paper.md").read_text()
    rows = [line.split() for line in printed.splitlines() if " (0." in line]
    assert len(rows) == 15
    for run, test, problems, wrong, *_ in rows:
        assert f"| `{run}` | `{test}` | {wrong} of {problems} |" in manual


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


@pytest.mark.slow
def test_a_short_run_of_everything_gives_the_same_results_from_its_checkpoints(cli, tmp_path):
    command = (*COMMAND, "--problems", 160, "--tests", 64, "--out", tmp_path)
    status, printed, _ = cli(*command)
    results = {path.stem: json.loads(path.read_text()) for path in tmp_path.glob("*.json")}
    assert status == 0 and "not exact after 480 problems" in printed
    assert results["trace"]["samples"] == results["taught"]["samples"] == 160
    assert results["direct"]["tokens"] == pytest.approx(results["trace"]["tokens"], rel=0.1)
    for path in tmp_path.glob("*.json"):
        path.unlink()
    assert cli(*command)[1] == printed
