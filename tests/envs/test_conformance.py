"""What Gymnasium and its users expect of an environment."""

import re

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from helpers import ROOT
from teachsim import Linear
from teachsim.envs import SUBMIT, FloatWeights

ID = "teachsim/Queries-v0"
RANDOM = {"task": "threshold:d=5", "teacher": "random-counterexample:n=3", "budget": 12}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, RANDOM, {"teacher": "iid"}, {"task": "comparator:m=20", "offers": "formula"}])
def test_check_env_passes_without_warnings(options):
    check_env(gymnasium.make(ID, **options).unwrapped)


@pytest.mark.filterwarnings("error", "ignore:.*different from the unwrapped version")
def test_check_env_passes_with_float_weights():
    env = FloatWeights(gymnasium.make(ID))
    check_env(env)
    assert gymnasium.make(env.spec).action_space == env.action_space


def random_steps(env, seed, count):
    env.action_space.seed(seed)
    steps = [env.reset(seed=seed)]
    for _ in range(count):
        steps.append(env.step(env.action_space.sample()))
        if any(steps[-1][2:4]):
            steps.append(env.reset())
    return steps


def test_a_seed_replays_many_episodes():
    env = gymnasium.make(ID, **RANDOM)
    first, other, again = (random_steps(env, seed, 60) for seed in (1, 2, 1))
    assert len(first) > 63
    assert data_equivalence(first, again, exact=True)
    assert not data_equivalence(first, other, exact=True)


def test_each_info_key_has_one_type_and_every_example_arrives():
    env = gymnasium.make(ID, **{**RANDOM, "task": "threshold:d=2", "budget": 6})
    steps, received = random_steps(env, 0, 400), 0
    assert {step[-1]["outcome"] for step in steps} == {"running", "exact", "budget"}
    assert len({tuple((key, type(value)) for key, value in step[-1].items()) for step in steps}) == 1
    for observation, *flags, info in steps:
        assert observation in env.observation_space
        received = received + len(info["examples"]) if flags else 0
        assert received == info["samples"]


@pytest.mark.parametrize("wrappers", [[], [FloatWeights]])
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_match_single_ones(mode, wrappers):
    # Forking is unsafe once other tests have started threads.
    vector_kwargs = {"context": "spawn"} if mode == "async" else {}
    envs = gymnasium.make_vec(ID, 2, mode, vector_kwargs, wrappers, **RANDOM)
    singles = [gymnasium.make(ID, **RANDOM) for _ in range(2)]
    singles = [FloatWeights(env) if wrappers else env for env in singles]
    try:
        envs.reset(seed=7)
        envs.action_space.seed(0)
        for index, env in enumerate(singles):
            env.reset(seed=7 + index)
        ended = [False, False]
        for _ in range(30):
            actions = envs.action_space.sample()
            observations, rewards, terminated, truncated, infos = envs.step(actions)
            for index, env in enumerate(singles):
                observation, *flags, info = env.reset() if ended[index] else env.step(actions[index])
                assert [rewards[index], terminated[index], truncated[index]] == (flags or [0, False, False])
                assert all(np.array_equal(observations[key][index], observation[key]) for key in observation)
                assert data_equivalence(infos["examples"][index], info["examples"], exact=True)
                assert (infos["samples"][index], infos["outcome"][index]) == (info["samples"], info["outcome"])
                ended[index] = any(flags[1:])
        seeds = [env.unwrapped.last_record.seed for env in singles]
        assert [record.seed for record in envs.get_attr("last_record")] == seeds
    finally:
        envs.close()


def test_environments_and_episodes_do_not_share_a_teachers_state():
    class InTurn:
        def __init__(self):
            self.left = ["111", "110", "101", "011"]

        def __call__(self, view):
            return [self.left.pop(0)]

    envs = gymnasium.make_vec(ID, 2, "sync", task="majority:d=3", teacher=InTurn())
    for _ in range(2):
        envs.reset(seed=0)
        observations = envs.step(((SUBMIT, Linear([0, 0, 0], -1)),) * 2)[0]
        assert observations["input"].tolist() == [[1, 1, 1]] * 2


def test_the_examples_in_the_manual_print_what_they_say(capsys):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "environments.md").read_text(), re.S)
    assert examples
    for example in examples:
        exec(example, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", example)
