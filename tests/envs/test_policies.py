import sys
import threading

import gymnasium
import numpy as np
import pytest

import teachsim
from teachsim import InputError
from teachsim.envs import NoisyLabels, register_policy
from teachsim.loop.record import COUNT_FIELDS
from teachsim.registry.catalog import TEACHERS
from teachsim.registry.plugins import load_plugin
from teachsim.sweeps.fingerprint import fingerprint
from teachsim.testing import check_teacher

CURRICULUM, TEACHING = "teachsim/Curriculum-v0", "teachsim/Teaching-v0"
SMALL = {"task": "comparator:m=3,levels=carry", "learner": "perceptron", "budget": 150}


def episode(env, policy, seed):
    observation, _ = env.reset(seed=seed)
    ended = False
    while not ended:
        observation, _, *flags, _ = env.step(policy(observation))
        ended = any(flags)
    return env.unwrapped.last_record


def counts(record):
    return {name: getattr(record, name) for name in (*COUNT_FIELDS, "outcome", "last_inexact_at", "hypothesis")}


def worst_level(observation, rng):
    return (observation[:-1] + rng.random(len(observation) - 1) * (0.1 + observation[-1])).argmax()


def counterexample(observation, rng):
    return observation["counterexample"] ^ (rng.random() < observation["budget_left"][0] / 4)


def lowest_margin(observation, rng):
    return observation["margins"].argmin()


@pytest.mark.parametrize(
    ("name", "options", "policy"),
    [
        (CURRICULUM, {}, worst_level),
        (CURRICULUM, {"task": "threshold:d=5", "batch": 7, "budget": 30, "shaping": 1}, worst_level),
        (CURRICULUM, {"task": "threshold:d=6", "learner": "max-margin", "n_levels": 2}, worst_level),
        (CURRICULUM, {"schedule": "geometric:ratio=2"}, worst_level),
        (TEACHING, {"counterexample": "random"}, counterexample),
        (TEACHING, {"candidates": 8, "learner": "max-margin"}, lowest_margin),
    ],
)
def test_a_trial_has_the_counts_of_the_episode_with_its_seed(name, options, policy):
    options = SMALL | options
    env = gymnasium.make(name, **options)
    register_policy("mine", policy, env)
    settings = {key: options.get(key) for key in ("task", "learner", "budget", "schedule")}
    found = []
    for seed in (0, 1, 2, 2**53 - 1):
        rng = np.random.default_rng(seed)
        found.append(counts(episode(env, lambda observation, rng=rng: policy(observation, rng), seed)))
        assert counts(teachsim.run(teacher="mine", seed=seed, **settings)) == found[-1]
    assert any(other != found[0] for other in found)


@pytest.mark.filterwarnings("ignore::teachsim.envs.PolicyFitWarning")
def test_it_keeps_the_contract_of_a_teacher():
    check_teacher(register_policy("mine", worst_level, gymnasium.make(CURRICULUM)))


def test_another_budget_only_cuts_or_extends_the_episode():
    register_policy("mine", worst_level, gymnasium.make(CURRICULUM, **SMALL | {"budget": 12}))
    short, same, long = (
        teachsim.run(**SMALL | {"budget": budget}, teacher="mine", transcript=True).transcript for budget in (8, 12, 99)
    )
    assert len(long) > 12 and (short, same) == (long[:8], long[:12])


class InTurn:
    turn = 0

    def __call__(self, observation):
        self.turn += 1
        return self.turn % (len(observation) - 1)


def test_each_trial_starts_from_the_state_of_the_policy_object():
    env = gymnasium.make(CURRICULUM, **SMALL)
    teacher = register_policy("mine", InTurn(), env)
    before, expected = fingerprint(teacher), counts(episode(env, InTurn(), 0))
    env.action_space.sample()
    assert [counts(teachsim.run(**SMALL, teacher="mine")) for _ in range(2)] == [expected] * 2
    assert fingerprint(teacher) == before


def test_flattened_observations_reach_the_policy_flat():
    env = gymnasium.wrappers.FlattenObservation(gymnasium.make(TEACHING, **SMALL, candidates=4))
    weights = np.random.default_rng(0).normal(size=(*env.observation_space.shape, 4))

    def policy(observation):
        return (observation @ weights).argmax()

    register_policy("mine", policy, env)
    assert counts(teachsim.run(**SMALL, teacher="mine")) == counts(episode(env, policy, 0))


def sweep(folder):
    options = {"tasks": SMALL["task"], "learners": SMALL["learner"], "budget": SMALL["budget"]}
    teachsim.sweep(folder, teachers="mine", seeds=3, jobs=1, progress=False, **options)
    return teachsim.load(folder).sort_values("seed")[["outcome", "samples", "counterexamples"]].to_numpy().tolist()


def episodes(env, policy):
    records = [episode(env, policy, seed) for seed in range(3)]
    return [[record.outcome, record.samples, record.counterexamples] for record in records]


def test_a_sweep_runs_a_policy_again_only_when_its_weights_change(tmp_path):
    env, weights = gymnasium.make(CURRICULUM, **SMALL), np.ones(8)

    def policy(observation):
        return (observation[:-1] * weights).argmax()

    register_policy("mine", policy, env)
    first = sweep(tmp_path)
    assert first == episodes(env, policy)
    register_policy("mine", policy, env)
    assert sweep(tmp_path) == first and len(teachsim.load(tmp_path, superseded=True)) == 3
    weights[:] = np.arange(1, 9) ** 3
    assert first != sweep(tmp_path) == episodes(env, policy)


def test_the_fingerprint_covers_weights_that_a_plugin_loads_and_the_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "plugin.py").write_text(
        "import gymnasium, numpy, teachsim.envs\n"
        "W = numpy.load('weights.npy')\n"
        "def policy(observation): return (observation[:-1] * W).argmax()\n"
        f"teachsim.envs.register_policy('mine', policy, gymnasium.make('{CURRICULUM}'))\n"
    )
    found = []
    for weight in (1, 2, 1):
        np.save("weights.npy", np.full(10, weight))
        load_plugin("plugin.py")
        found.append(fingerprint(TEACHERS.find("mine").load()))
    assert found[0] == found[2] != found[1]
    settings = [{}, {"batch": 2}, {"probes": 3}, {"budget": 9}]
    teachers = [register_policy("mine", worst_level, gymnasium.make(CURRICULUM, **options)) for options in settings]
    assert len(set(map(fingerprint, teachers))) == 4


def test_what_cannot_become_a_teacher_is_refused():
    env, locked = gymnasium.make(CURRICULUM), InTurn()
    locked.lock = threading.Lock()
    for policy, other, message in [
        (worst_level, CURRICULUM, "as gymnasium.make gives it"),
        (worst_level, gymnasium.make("teachsim/Queries-v0"), "must be one"),
        (worst_level, gymnasium.make_vec(CURRICULUM, 1), "must be one"),
        (worst_level, gymnasium.wrappers.NormalizeObservation(env), "NormalizeObservation changes"),
        (worst_level, gymnasium.wrappers.FrameStackObservation(env, 2), "FrameStackObservation changes"),
        (worst_level, NoisyLabels(env, 0.1), "true labels"),
        ("model.zip", env, "a policy is a function"),
        (InTurn, env, "a policy is a function"),
        (locked, env, "needs a copy of the policy"),
    ]:
        with pytest.raises(InputError, match=message):
            register_policy("mine", policy, other)


def test_a_task_with_other_spaces_is_refused_and_a_bad_action_is_an_error():
    register_policy("mine", lambda observation: 7, gymnasium.make(TEACHING, **SMALL, candidates=4))
    with pytest.raises(InputError, match="its policy is for"):
        teachsim.run("comparator:m=2", "perceptron", "mine")
    record = teachsim.run(**SMALL, teacher="mine")
    assert record.outcome == "error" and "teacher 'mine'" in record.message and "from 0 to 3" in record.message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "network", "name", "options"),
    [
        ("PPO", "MlpPolicy", CURRICULUM, {}),
        ("DQN", "MlpPolicy", CURRICULUM, {}),
        ("A2C", "MultiInputPolicy", TEACHING, {"candidates": 4}),
        ("A2C", "MultiInputPolicy", TEACHING, {"counterexample": "first"}),
    ],
)
def test_a_stable_baselines_model_is_a_teacher(algorithm, network, name, options, tmp_path):
    library = pytest.importorskip("stable_baselines3")
    env, training = (gymnasium.make(name, **SMALL, **options) for _ in range(2))
    settings = {"n_steps": 64} if algorithm == "PPO" else {}
    model = getattr(library, algorithm)(network, training, seed=0, policy_kwargs={"net_arch": [16]}, **settings)
    teacher = register_policy("mine", model.learn(128), env)
    before = fingerprint(teacher)

    def policy(observation):
        return model.predict(observation, deterministic=True)[0]

    assert counts(teachsim.run(**SMALL, teacher="mine", seed=5)) == counts(episode(env, policy, 5))
    assert fingerprint(teacher) == before
    model.learn(128)
    assert fingerprint(teacher) != before
    if algorithm == "PPO":
        assert sweep(tmp_path) == episodes(env, policy)
        register_policy("sampled", model, env, deterministic=False)
        likeliest, sampled, again = (teachsim.run(**SMALL, teacher=name) for name in ("mine", "sampled", "sampled"))
        assert counts(likeliest) != counts(sampled) == counts(again)


@pytest.mark.slow
def test_a_dqn_explores_at_its_rate_unless_it_is_deterministic():
    library = pytest.importorskip("stable_baselines3")
    env = gymnasium.make(CURRICULUM, **SMALL)
    model = library.DQN("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [16]})
    model.exploration_rate = 0.4
    observation = env.reset(seed=0)[0]
    best = model.predict(observation, deterministic=True)[0]

    def actions(deterministic):
        policy = register_policy("mine", model, env, deterministic=deterministic).recipe.new_policy()
        rng = np.random.default_rng(0)
        return np.array([policy(observation, rng) for _ in range(1000)])

    assert (actions(True) == best).all()
    explored = actions(False)
    assert (explored == actions(False)).all() and set(explored) == set(range(env.action_space.n))
    assert (explored != best).mean() == pytest.approx(0.4 * (1 - 1 / env.action_space.n), abs=0.06)  # 4 sigma
    before = fingerprint(TEACHERS.find("mine").load())
    model.exploration_rate = 0.1
    assert fingerprint(TEACHERS.find("mine").load()) != before
