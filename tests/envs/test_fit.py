"""The warnings for a policy that is used where it does not fit, and the file that says where it does."""

import json

import gymnasium
import numpy as np
import pytest

import teachsim
from helpers import ROOT
from teachsim import InputError
from teachsim.envs import PolicyFitWarning, TrainedPolicy, register_policy
from teachsim.sweeps.fingerprint import fingerprint

pytestmark = pytest.mark.filterwarnings("error::teachsim.envs.PolicyFitWarning")

FIXTURE = ROOT / "tests" / "fixtures" / "policy-version-2.npz"
FLAT = TrainedPolicy(((np.eye(9, 8), np.zeros(8)),))
BY_ROWS = TrainedPolicy(((np.eye(9)[:, [2]] * 30, np.zeros(1)),))


def carry(m):
    return f"comparator:m={m},levels=carry"


def make(task, **options):
    return gymnasium.make("teachsim/Curriculum-v0", task=task, budget=50, **options)


@pytest.mark.parametrize(
    ("policy", "options", "task", "learner", "message"),
    [
        (
            FLAT,
            {},
            carry(5),
            "max-margin",
            "with 6 input bits and 8 levels, and this one has 10 input bits and 12 levels",
        ),
        (lambda seen: 0, {"n_levels": 12}, carry(5), "max-margin", "features=True"),
        (FLAT, {}, "comparator:m=3", "max-margin", "has 6 input bits and 4 levels"),
        (FLAT, {}, carry(3), "perceptron", "has the learner 'max-margin'"),
        (BY_ROWS, {"features": True}, "majority:d=5", "max-margin", r"kinds of levels \(band\)"),
        (BY_ROWS, {"features": True, "n_levels": 9}, carry(4), "max-margin", "10 levels for 9 actions"),
    ],
)
def test_a_trial_unlike_the_environment_warns_and_still_runs(policy, options, task, learner, message):
    register_policy("mine", policy, make(carry(3), **options))
    with pytest.warns(PolicyFitWarning, match=message):
        assert teachsim.run(task, learner, "mine", budget=2).samples == 2
    teachsim.run(carry(3), "max-margin", "mine", budget=2)


def test_a_policy_that_fits_is_not_warned_of():
    register_policy(
        "mine", BY_ROWS.trained_in(make([carry(2), carry(3)], features=True)), make(carry(4), features=True)
    )
    assert teachsim.run(carry(6), "max-margin", "mine").outcome == "exact"
    register_policy("mine", lambda seen: 0, make("threshold:d=4"))
    assert len({len(teachsim.make_task("threshold:d=4", seed=seed).levels) for seed in range(6)}) > 1
    for seed in range(6):
        teachsim.run("threshold:d=4", "perceptron", "mine", seed=seed, budget=1)


@pytest.mark.parametrize(
    ("policy", "task", "options", "message"),
    [
        (FLAT, carry(5), {"n_levels": 8}, "trained on comparator:m=3,levels=carry, not on comparator:m=5"),
        (FLAT, carry(3), {"learner": "perceptron"}, "learner=max-margin, not learner=perceptron"),
        (BY_ROWS, "comparator:m=3", {}, "not on comparator:m=3$"),
        (BY_ROWS, carry(5), {"probes": 4}, "environment: it was trained with probes=16, not probes=4$"),
    ],
)
def test_a_saved_policy_warns_of_another_environment(policy, task, options, message, tmp_path):
    features = policy is BY_ROWS
    policy.trained_in(make(carry(3), features=features)).save(tmp_path / "mine")
    with pytest.warns(PolicyFitWarning, match=message):
        register_policy("mine", TrainedPolicy.load(tmp_path / "mine.npz"), make(task, features=features, **options))


def test_a_policy_that_cannot_read_the_observations_is_refused():
    flat, by_rows = make(carry(3)), make(carry(3), features=True)
    for policy, env, message in [
        (FLAT, make(carry(4)), "9 inputs and 8 outputs"),
        (FLAT, by_rows, "9 inputs and 8 outputs"),
        (BY_ROWS.trained_in(by_rows), flat, "gives observations without features"),
        (BY_ROWS.trained_in(by_rows), gymnasium.make("teachsim/Teaching-v0", features=True), "features present, wrong"),
    ]:
        with pytest.raises(InputError, match=message):
            register_policy("mine", policy, env)


def test_what_only_serves_the_warnings_is_no_part_of_a_sweeps_key():
    env = make(carry(3))
    teachers = [register_policy("mine", FLAT, env), register_policy("mine", FLAT.trained_in(env), env)]
    teachers.append(register_policy("mine", FLAT, make(carry(4), n_levels=8, learner="perceptron")))
    assert len(set(map(fingerprint, teachers))) == 1


def test_a_policy_saved_in_version_2_still_opens():
    policy = TrainedPolicy.load(FIXTURE)
    assert policy.training.tasks == [carry(2), carry(3)] and policy.training.settings["learner"] == "max-margin"
    rows = np.zeros((4, 9))
    rows[1:, 0], rows[1:, 2] = 1, [0, 0.5, 1]
    odds = np.exp(8 * np.tanh([0, 0.5, 1]))
    assert policy.chances(rows) == pytest.approx([0, *odds / odds.sum()])
    register_policy("mine", policy, make(carry(5), features=True))


@pytest.mark.parametrize(
    "training", [None, b"\xff", b"[" * 5000, b"[]", json.dumps({"tasks": [1], "features": [], "settings": {}}).encode()]
)
def test_a_damaged_note_of_the_training_is_refused(training, tmp_path):
    arrays = {name: array for name, array in np.load(FIXTURE).items() if name != "training"}
    np.savez(tmp_path / "mine", **arrays, **({"training": np.frombuffer(training, np.uint8)} if training else {}))
    with pytest.raises(InputError, match="missing or damaged"):
        TrainedPolicy.load(tmp_path / "mine.npz")
