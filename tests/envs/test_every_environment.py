"""What holds for each registered environment, wrapped or not."""

import dataclasses
import json

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence

from teachsim import InputError
from teachsim.envs import FlatActions, NoisyLabels, RecordTranscript

IDS = sorted(name for name in gymnasium.registry if name.startswith("teachsim/"))
RANDOM = {"task": "threshold:d=4", "budget": 10}

pytestmark = [pytest.mark.parametrize("name", IDS), pytest.mark.filterwarnings("error")]


def rollout(env, seed, count=40, **reset):
    env.action_space.seed(seed)
    steps = [env.reset(seed=seed, **reset)]
    for _ in range(count):
        steps.append(env.step(env.action_space.sample()))
        if env.render_mode:
            env.render()
        if any(steps[-1][2:4]):
            steps.append(env.reset(**reset))
    return steps


def test_check_env_passes_without_warnings(name):
    check_env(gymnasium.make(name).unwrapped)


def test_a_seed_replays_many_episodes_and_rendering_changes_nothing(name):
    env = gymnasium.make(name, **RANDOM)
    first, other = rollout(env, 1), rollout(env, 2)
    assert len(first) > 42
    assert data_equivalence(first, rollout(env, 1), exact=True)
    assert data_equivalence(first, rollout(gymnasium.make(name, render_mode="ansi", **RANDOM), 1), exact=True)
    assert not data_equivalence(first, other, exact=True)


def test_each_info_key_has_one_type(name):
    env = gymnasium.make(name, **RANDOM)
    steps = rollout(env, 0)
    assert len({step[-1]["outcome"] for step in steps}) > 1
    assert len({tuple((key, type(value)) for key, value in step[-1].items()) for step in steps}) == 1
    assert all(step[0] in env.observation_space for step in steps)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_match_single_ones(name, mode):
    # Forking is unsafe once other tests have started threads.
    envs = gymnasium.make_vec(name, 2, mode, {"context": "spawn"} if mode == "async" else {}, **RANDOM)
    single, ended = gymnasium.make(name, **RANDOM), False
    try:
        envs.reset(seed=7)
        single.reset(seed=8)
        envs.action_space.seed(0)
        for _ in range(30):
            actions = envs.action_space.sample()
            _, rewards, terminated, truncated, infos = envs.step(actions)
            _, *flags, info = single.reset() if ended else single.step(actions[1])
            assert [rewards[1], terminated[1], truncated[1]] == (flags or [0, False, False])
            assert data_equivalence(infos["examples"][1], info["examples"], exact=True)
            ended = any(flags[1:])
        assert envs.get_attr("last_record")[1].seed == single.unwrapped.last_record.seed
    finally:
        envs.close()


def test_a_chosen_target_holds_for_one_episode(name):
    env = gymnasium.make(name, **RANDOM)
    steps = rollout(env, 0, options={"task": "majority:d=4"})
    examples = [pair for step in steps for pair in step[-1]["examples"]]
    assert {label for _, label in examples} == {0, 1}
    assert all(label == (bits.sum() > 2) for bits, label in examples)
    assert env.unwrapped.last_record.task == "majority:d=4"
    assert data_equivalence(rollout(env, 0), rollout(gymnasium.make(name, **RANDOM), 0), exact=True)
    with pytest.raises(InputError, match="one size"):
        env.reset(options={"task": "majority:d=5"})


def test_it_has_a_form_that_stable_baselines_takes(name):
    env = gymnasium.make(name)
    env = FlatActions(env) if isinstance(env.action_space, spaces.OneOf) else env
    observed = env.observation_space
    parts = [env.action_space, *(observed.values() if isinstance(observed, spaces.Dict) else [observed])]
    assert all(isinstance(part, spaces.Box | spaces.Discrete | spaces.MultiBinary) for part in parts)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_stable_baselines_trains_on_it(name):
    ppo = pytest.importorskip("stable_baselines3").PPO
    env = gymnasium.make(name, **RANDOM)
    env = FlatActions(env) if isinstance(env.action_space, spaces.OneOf) else env
    policy = "MultiInputPolicy" if isinstance(env.observation_space, spaces.Dict) else "MlpPolicy"
    model = ppo(policy, env, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(128)
    assert env.unwrapped.last_record.samples > 0
    env.step(model.predict(env.reset()[0])[0])


@pytest.mark.parametrize("rate", [0, 1])
def test_the_transcript_holds_what_the_learner_received(name, rate, tmp_path):
    path = tmp_path / "episodes.jsonl"
    env = RecordTranscript(NoisyLabels(gymnasium.make(name, task="majority:d=5", budget=6), rate), path)
    steps = rollout(gymnasium.make(env.spec), 0)
    records = [json.loads(line) for line in path.read_text().splitlines()]
    assert len(records) == sum(any(step[2:4]) for step in steps) > 1
    for record in records:
        assert len(record["transcript"]) == record["samples"]
        assert all(shown["label"] == (shown["input"].count("1") > 2) ^ rate for shown in record["transcript"])
        assert record["teacher"].endswith(f"with label noise {rate}.0")
    rollout(env, 0)
    assert dataclasses.replace(env.last_record, seconds=records[-1]["seconds"]).to_json() == records[-1]


def test_noise_is_replayed_by_the_seed(name):
    env = NoisyLabels(gymnasium.make(name, task="majority:d=5", budget=6), 0.25)
    steps = rollout(env, 3, 200)
    flips = [label != (bits.sum() > 2) for step in steps for bits, label in step[-1]["examples"]]
    assert np.mean(flips) == pytest.approx(0.25, abs=4 * (0.25 * 0.75 / len(flips)) ** 0.5)
    assert data_equivalence(steps, rollout(env, 3, 200), exact=True)
