import sys
from functools import partial

import gymnasium
import numpy as np
import pytest

import teachsim
from helpers import ROOT
from teachsim import InputError
from teachsim.envs import TrainedPolicy
from teachsim.experiments import train_teacher

SMALL = ("experiment", "train-teacher", "--task", "comparator:m=3,levels=carry", "--jobs", 1, "--budget", 100)


def saved(path, sharpness):
    """A policy for 8 levels that prefers those with many errors, or with few if ``sharpness`` is negative."""
    TrainedPolicy(((np.eye(9, 8) * sharpness, np.zeros(8)),)).save(path)
    return path


def test_a_saved_policy_is_scored_and_new_weights_replace_its_results(cli, tmp_path):
    for sharpness, verdict in (30, "ppo beats uniform-levels"), (-30, "uniform-levels:batch=1 beats ppo"):
        file = saved(tmp_path / "mine.npz", sharpness)
        status, table, _ = cli(*SMALL, "--seeds", 10, "--policy", file, "--out", tmp_path)
        assert status == 0 and verdict in table
    assert len(teachsim.load(tmp_path, superseded=True)) == 30
    assert {(tmp_path / f"train-teacher.{suffix}").exists() for suffix in ("png", "pdf")} == {True}


def test_a_missing_extra_is_named_before_anything_is_written(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    status, _, message = cli(*SMALL, "--out", tmp_path / "out")
    assert status == 2 and "[rl]" in message and not (tmp_path / "out").exists()


def test_a_policy_of_another_task_is_refused(cli, tmp_path):
    status, _, message = cli(*SMALL[:2], "--policy", saved(tmp_path / "mine.npz", 1), "--out", tmp_path)
    assert status == 2 and "12 levels" in message


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (None, "cannot read"),
        ({}, "must hold the arrays"),
        ({"weights_0": np.eye(2), "bias_1": np.ones(2)}, "must hold the arrays"),
        ({"weights_0": np.eye(2), "bias_0": np.ones(3)}, "do not fit"),
        ({"weights_0": np.eye(2), "bias_0": np.ones(2), "weights_1": np.eye(3), "bias_1": np.ones(3)}, "layer 1"),
        ({"weights_0": np.eye(2), "bias_0": np.array([1, np.nan])}, "not a finite number"),
        ({"weights_0": np.eye(2), "bias_0": np.array([{}, {}])}, "pickle"),
    ],
)
def test_a_bad_file_is_refused(arrays, message, tmp_path):
    if arrays is not None:
        np.savez(tmp_path / "mine.npz", **arrays)
    with pytest.raises(InputError, match=message):
        TrainedPolicy.load(tmp_path / "mine.npz")


@pytest.mark.slow
def test_the_saved_arrays_give_the_chances_of_the_model(tmp_path):
    pytest.importorskip("stable_baselines3")
    model = train_teacher.new_model(partial(gymnasium.make, "teachsim/Curriculum-v0"), 0)
    train_teacher.train(model, 1000)
    train_teacher.actor_of(model).save(tmp_path / "mine.npz")
    observations = np.random.default_rng(0).random((20, 11), np.float32)
    expected = model.policy.get_distribution(model.policy.obs_to_tensor(observations)[0]).distribution.probs
    policy = TrainedPolicy.load(tmp_path / "mine.npz")
    assert np.allclose([policy.chances(row) for row in observations], expected.detach(), atol=1e-6)


@pytest.mark.slow
def test_the_trained_teacher_beats_uniform_levels(cli, tmp_path):
    pytest.importorskip("stable_baselines3")
    status, table, _ = cli(*SMALL[:2], "--steps", 12_000, "--seeds", 30, "--jobs", 1, "--out", tmp_path)
    assert status == 0 and "ppo beats uniform-levels" in table


def test_a_policy_saved_in_version_1_still_opens_and_a_later_one_is_refused(tmp_path):
    path, (a, b) = ROOT / "tests" / "fixtures" / "policy-version-1.npz", np.tanh([1, 2.5])
    assert TrainedPolicy.load(path).chances(np.ones(2))[0] == pytest.approx(1 / (1 + np.exp(b - 2 * a)))
    np.savez(tmp_path / "later.npz", **{**np.load(path), "teachsim_format": 2})
    with pytest.raises(teachsim.InputError, match="upgrade teachsim"):
        TrainedPolicy.load(tmp_path / "later.npz")
