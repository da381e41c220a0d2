import sys
from functools import partial

import gymnasium
import numpy as np
import pytest

import teachsim
from helpers import ROOT
from teachsim import InputError
from teachsim.envs import TrainedPolicy, register_policy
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
    assert len(teachsim.load(tmp_path, superseded=True)) == 50  # four teachers, and the first weights
    assert {(tmp_path / f"train-teacher.{suffix}").exists() for suffix in ("png", "pdf")} == {True}


def test_a_missing_extra_is_named_before_anything_is_written(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    status, _, message = cli(*SMALL, "--out", tmp_path / "out")
    assert status == 2 and "[rl]" in message and not (tmp_path / "out").exists()


def test_a_policy_of_another_task_is_refused(cli, tmp_path):
    status, _, message = cli(*SMALL[:2], "--policy", saved(tmp_path / "mine.npz", 1), "--out", tmp_path)
    assert status == 2 and "12 levels" in message


def test_policies_with_features_are_scored_on_other_sizes_beside_the_rules(cli, tmp_path):
    file = ROOT / "tests" / "fixtures" / "policy-version-2.npz"
    options = "--score-on", "comparator:m=4..5,levels=carry", "--policy", file, "--policy", file, "--seeds", 4
    status, table, _ = cli(*SMALL, *options, "--out", tmp_path)
    assert status == 0 and table.count("seeds from 1,000,000") == table.count("for these 6 tests") == 2
    trials = teachsim.load(tmp_path).set_index(["teacher", "task", "seed"])["samples"].sort_index()
    assert trials["ppo-0"].equals(trials["ppo-1"]) and trials["ppo-1"].sum() < trials["uniform-levels:batch=1"].sum()

    def as_in_the_manual(observation):
        return observation[:-1].argmax() if observation[:-1].any() else len(observation) - 2

    task = "comparator:m=5,levels=carry"
    register_policy("mine", as_in_the_manual, gymnasium.make("teachsim/Curriculum-v0", task=task))
    expected = [teachsim.run(task, "max-margin", "mine", seed=seed).samples for seed in range(1_000_000, 1_000_004)]
    assert trials["worst-level", task].tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--distribution", "uniform"), "needs --candidates"),
        (("--candidates", 4, "--batch", 2), "leave out --batch"),
        (("--score-on", "comparater"), "did you mean"),
        (("--policy", "mine.npz", "--trainings", 2), "no --trainings"),
        (("--seed", 999_990, "--trainings", 9), "lower --seed"),
    ],
)
def test_options_that_do_not_go_together_are_refused_before_anything_is_written(cli, tmp_path, options, message):
    status, _, error = cli(*SMALL, *options, "--out", tmp_path / "out")
    assert status == 2 and message in error and not (tmp_path / "out").exists()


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


@pytest.mark.slow
@pytest.mark.parametrize("name", ["teachsim/Curriculum-v0", "teachsim/Teaching-v0"])
def test_the_saved_arrays_of_a_policy_with_features_give_the_chances_of_the_model(name):
    pytest.importorskip("stable_baselines3")
    tasks = ["comparator:m=2", "majority:d=5"]
    make_env = partial(gymnasium.make, name, task=tasks, learner="perceptron", features=True, budget=30)
    model = train_teacher.new_model(make_env, 0)
    train_teacher.train(model, 1000)
    observations = np.array([make_env().reset(seed=seed)[0] for seed in range(6)])
    expected = model.policy.get_distribution(model.policy.obs_to_tensor(observations)[0]).distribution.probs
    policy = train_teacher.actor_of(model)
    assert np.allclose([policy.chances(rows) for rows in observations], expected.detach(), atol=1e-6)
    register_policy("mine", model, make_env(), deterministic=False)
    assert teachsim.run("comparator:m=6", "perceptron", "mine", budget=5).samples == 5


@pytest.mark.slow
def test_a_teacher_trained_on_small_sizes_beats_uniform_levels_on_a_larger_one(cli, tmp_path):
    pytest.importorskip("stable_baselines3")
    tasks = "--task", "comparator:m=3..5,levels=carry", "--score-on", "comparator:m=8,levels=carry"
    status, table, _ = cli(*SMALL[:2], *tasks, "--steps", 15_000, "--seeds", 20, "--jobs", 1, "--out", tmp_path)
    assert status == 0 and "ppo beats uniform-levels" in table


def test_a_policy_saved_in_version_1_still_opens_and_a_later_one_is_refused(tmp_path):
    path, (a, b) = ROOT / "tests" / "fixtures" / "policy-version-1.npz", np.tanh([1, 2.5])
    assert TrainedPolicy.load(path).chances(np.ones(2))[0] == pytest.approx(1 / (1 + np.exp(b - 2 * a)))
    np.savez(tmp_path / "later.npz", **{**np.load(path), "teachsim_format": 3})
    with pytest.raises(teachsim.InputError, match="upgrade teachsim"):
        TrainedPolicy.load(tmp_path / "later.npz")
