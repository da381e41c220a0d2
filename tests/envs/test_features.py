"""The forms of the teachers' environments that are the same at every size, and mixes of tasks."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import teachsim
from teachsim import InputError
from teachsim.envs import register_policy
from teachsim.loop.record import COUNT_FIELDS

CURRICULUM, TEACHING = "teachsim/Curriculum-v0", "teachsim/Teaching-v0"
MIX = ["comparator:m=2,levels=carry", "threshold:d=5", "majority:d=7"]


def make(name, task, **options):
    return gymnasium.make(name, **{"task": task, "learner": "max-margin", "features": True, "budget": 60} | options)


def columns(env, observation):
    return dict(zip(env.unwrapped.feature_names, observation.T, strict=True))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "task", "options"),
    [
        (CURRICULUM, MIX, {}),
        (CURRICULUM, "comparator:m=3,levels=carry", {"n_levels": 3, "batch": 2}),
        (CURRICULUM, "constant:d=2", {}),
        (TEACHING, MIX, {"counterexample": "random"}),
        (TEACHING, "adder:m=2", {"candidates": 1, "learner": "perceptron"}),
        (TEACHING, ["parity-check", "tomita:n=1"], {"learner": "rpni"}),
    ],
)
def test_gymnasiums_checker_passes_and_observations_stay_in_their_space(name, task, options):
    env = make(name, task, **options)
    check_env(env.unwrapped)
    env.action_space.seed(0)
    for seed in range(3):
        observation, info = env.reset(seed=seed)
        while info["outcome"] == "running" and info["samples"] < 8:
            observation, *_, info = env.step(env.action_space.sample())
            assert observation in env.observation_space


@pytest.mark.parametrize("name", [CURRICULUM, TEACHING])
def test_the_spaces_do_not_depend_on_the_task(name):
    small, large = (make(name, task) for task in ("majority:d=3", "comparator:m=10,levels=carry"))
    assert (small.observation_space, small.action_space) == (large.observation_space, large.action_space)
    assert small.reset(seed=0, options={"task": "comparator:m=6"})[0] in large.observation_space


@pytest.mark.parametrize("name", [CURRICULUM, TEACHING])
def test_an_episode_of_a_mix_is_the_trial_of_its_seeds_task(name):
    def policy(rows):
        return (rows @ np.linspace(1, -0.2, rows.shape[1])).argmax()

    env = make(name, MIX)
    register_policy("mine", policy, env)
    for seed in range(4):
        observation, info = env.reset(seed=seed)
        while info["outcome"] == "running":
            observation, *_, info = env.step(policy(observation))
        episode, trial = (
            env.unwrapped.last_record,
            teachsim.run(MIX[seed % 3], "max-margin", "mine", seed=seed, budget=60),
        )
        assert episode.task == trial.task
        assert [getattr(episode, name) for name in COUNT_FIELDS] == [getattr(trial, name) for name in COUNT_FIELDS]
        probed_each_round = 16 if name == TEACHING else 16 * len({names[0] for names in env.unwrapped.levels})
        assert episode.teacher_probes == trial.teacher_probes == probed_each_round * trial.samples


def test_level_features_follow_from_the_plain_observations_and_the_actions():
    task, n = "comparator:m=3,levels=carry", 8
    env, plain = make(CURRICULUM, task), make(CURRICULUM, task, features=False)
    observation, errors = env.reset(seed=1)[0], plain.reset(seed=1)[0][:-1]
    recent, taken = np.zeros(n), []
    for level in (7, 0, 3, 7, 5):
        recent = (recent + errors) / 2
        expected = {
            "present": [1] * n,
            "difficulty": np.arange(n) / (n - 1),
            "errors": errors,
            "relative_errors": errors / errors.max(),
            "recent_errors": recent,
            "easier_errors": [max(errors[:k], default=0) for k in range(n)],
            "harder_errors": [max(errors[k + 1 :], default=0) for k in range(n)],
            "novelty": [1 / (1 + taken.count(k)) for k in range(n)],
            "recency": [1 / (1 + taken[::-1].index(k)) if k in taken else 0 for k in range(n)],
        }
        assert not observation[:-n].any()
        for name, values in columns(env, observation[-n:]).items():
            assert values == pytest.approx(expected[name]), name
        # Any spare action stands for the easiest level.
        observation, errors = env.step(64 - n + level if level else 11)[0], plain.step(level)[0][:-1]
        taken.append(level)


def test_candidate_features_follow_from_the_plain_observations():
    env, plain = (make(TEACHING, "comparator:m=3", candidates=6, features=each) for each in (True, False))
    (observation, _), (seen, _) = env.reset(seed=2), plain.reset(seed=2)
    shown = []
    for action in (0, 3, 5, 1, 2):
        offered = list(zip(seen["candidates"], seen["labels"], strict=True))
        gaps, labels = abs(seen["candidates"] @ [4, 2, 1, -4, -2, -1]), seen["labels"]
        expected = {
            "present": [1] * 6,
            "wrong": seen["wrong"],
            "margin": seen["margins"],
            "margin_rank": [(seen["margins"] >= margin).mean() for margin in seen["margins"]],
            "boundary_rank": [(gaps[labels == label] >= gap).mean() for gap, label in zip(gaps, labels, strict=True)],
            "like_same_label": [max([(x == z).mean() for z, b in shown if a == b], default=0) for x, a in offered],
            "like_other_label": [max([(x == z).mean() for z, b in shown if a != b], default=0) for x, a in offered],
        }
        for name, values in columns(env, observation).items():
            assert values == pytest.approx(expected[name]), name
        shown.append(offered[action])
        observation, seen = env.step(action)[0], plain.step(action)[0]
    assert len({label for _, label in shown}) == 2


def test_without_features_a_mix_must_have_one_size():
    env = make(CURRICULUM, ["majority:d=4", "comparator:m=2,levels=carry"], features=False)
    assert env.action_space.n == 6
    for name in (CURRICULUM, TEACHING):
        with pytest.raises(InputError, match="features=True"):
            make(name, MIX, features=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": []}, "at least one task"),
        ({"task": [MIX[0], "majorty"]}, "majority"),
        ({"features": "no"}, "or False"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    for name in (CURRICULUM, TEACHING):
        with pytest.raises(InputError, match=message):
            make(name, **{"task": MIX} | options)
