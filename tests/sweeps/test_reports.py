"""A trial that the time limit ends keeps what it had established."""

import sys

import pytest

import teachsim
from teachsim.sweeps.store import Store

PLUGIN = """
import time, teachsim
@teachsim.register_teacher("tiring")
class Tiring(teachsim.Teacher):
    def __init__(self, at: int = 5, hog: bool = False):
        self.at, self.hog = at, hog
    def __call__(self, view):
        if len(view.history) == self.at:
            sum(range(10**15)) if self.hog else time.sleep(600)
        time.sleep(0.1 * self.hog)
        errors = view.counterexamples() if view.error_mass() else []
        return errors if len(errors) else view.task.sample(1, view.rng)
@teachsim.register_learner("late")
def late(examples):
    time.sleep(600)
@teachsim.register_task("unwritable")
class Unwritable(teachsim.CubeTask):
    def __init__(self):
        super().__init__(teachsim.Linear([1, -1]))
    def exactness_proof(self, hypothesis):
        time.sleep(600)
"""
KEYS = {"tasks": "comparator:m=3", "learners": "max-margin", "teachers": "tiring", "plugins": "p.py", "time_limit": 3}
FINISHED = "comparator:m=3", "max-margin", "first-counterexample"
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "p.py").write_text(PLUGIN)


def swept(**keys):
    teachsim.sweep("out", **KEYS | keys)
    with Store("out") as store:
        return list(store.rows(transcripts=True))


def assert_censored_at_five(row):
    assert (row["outcome"], row["failure"]) == ("error", "timeout")
    assert row["samples"] == row["last_inexact_at"] == row["counterexamples"] == 5
    assert row["checkpoints"] == teachsim.run(*FINISHED, checkpoints="geometric:ratio=2").checkpoints[:4]


@slow
@pytest.mark.parametrize("teacher", ["tiring", "tiring:hog=true"])
def test_the_counts_and_checkpoints_are_kept_also_if_the_interpreter_is_locked(teacher):
    for row in swept(teachers=teacher, seeds=2, jobs=1):
        assert_censored_at_five(row)


@slow
def test_they_are_kept_on_dask():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings) as cluster:
        assert_censored_at_five(swept(scheduler=cluster)[0])


@slow
def test_a_replay_stops_where_the_stored_trial_did(cli):
    swept(jobs=1)
    status, out, err = cli("replay", "out", "--out", "page.html")
    assert status == 0 and "interrupted after 5 samples" in out and "its counts match" in err


@slow
def test_a_trial_without_any_verdict_has_no_counts(cli):
    [row] = swept(learners="late", jobs=1)
    assert (row["failure"], row["samples"], row["checkpoints"]) == ("timeout", None, None)
    assert "left no counts" in cli("replay", "out", "--out", "page.html")[2]


@slow
def test_a_trial_that_was_exact_before_its_time_ran_out_is_not_censored():
    [row] = swept(teachers="tiring:at=20", stop="budget", jobs=1)
    assert (row["outcome"], row["failure"], row["total_samples"]) == ("exact", None, 20)
    assert row["samples"] == teachsim.run(*FINISHED).samples and "time limit" in row["message"]


@slow
def test_a_slow_proof_file_does_not_cost_the_record():
    [row] = swept(tasks="unwritable", teachers="first-counterexample", proofs=True, transcript=True, jobs=1)
    assert (row["outcome"], row["failure"], row["proof_file"]) == ("exact", None, None)
    assert "time limit" in row["no_proof_file"] and row["hypothesis"] and len(row["transcript"]) == row["samples"]
    assert row["checkpoints"][-1]["verdict"] == "exact"
