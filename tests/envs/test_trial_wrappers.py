"""Flat actions, the cache and noise."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import teachsim
from helpers import cube, exact_labels
from teachsim import InputError, Linear
from teachsim.envs import ASK, DRAW, SUBMIT, CacheQueries, FlatActions, NoisyLabels, RecordTranscript
from teachsim.loop import active


def queries(**options):
    return gymnasium.make("teachsim/Queries-v0", **{"task": "majority:d=3", **options})


def taught(task, learner, rate, seed, **options):
    env = NoisyLabels(gymnasium.make("teachsim/Teaching-v0", task=task, learner=learner, budget=60), rate, **options)
    env.reset(seed=seed)
    env.action_space.seed(seed)
    while not any(env.step(env.action_space.sample())[2:4]):
        pass
    return env.unwrapped.last_record


def test_flat_actions_reach_all_three():
    env = FlatActions(queries())
    env.reset(seed=0)
    rest = [0.2, -0.2, 0.9, 0.25, 0.25, 0.25, -0.5]
    observation, *_, info = env.step(np.float32([1, 0, 0, *rest]))
    assert (observation["input"].tolist(), info["membership_queries"]) == ([1, 0, 1], 1)
    assert env.step([-1, -1, -0.5, *rest])[-1]["draws"] == 1
    for bad in ([0.0] * 9, [np.nan] * 10, ["1"] * 10):
        with pytest.raises(InputError):
            env.step(bad)
    assert env.step([0, 1, 0, *rest])[2]


@pytest.mark.filterwarnings("error", "ignore:.*different from the unwrapped version")
def test_check_env_passes_with_all_wrappers():
    check_env(RecordTranscript(CacheQueries(FlatActions(NoisyLabels(queries(), 0.2)))))


def test_a_label_that_came_by_any_route_is_free_until_the_next_episode():
    env = RecordTranscript(CacheQueries(queries()))
    for _ in range(2):
        env.reset(seed=0)
        for count, action in enumerate([(ASK, "101"), (SUBMIT, Linear([0, 0, 0], -1)), (DRAW, 0)], 1):
            paid = env.step(action)
            free = env.step((ASK, paid[0]["input"]))
            assert (paid[1], free[1], free[-1]["samples"], len(env.transcript)) == (-1, 0, count, count)
            assert gymnasium.utils.env_checker.data_equivalence(paid[0], free[0])


def test_an_agent_that_only_asks_the_cache_stalls(monkeypatch):
    monkeypatch.setattr(active, "MAX_IDLE_QUERIES", 5)
    env = CacheQueries(queries())
    env.reset(seed=0)
    assert [env.step((ASK, "101"))[3] for _ in range(6)] == [False] * 5 + [True]
    assert (env.unwrapped.last_record.outcome, env.unwrapped.last_record.samples) == ("stalled", 1)


def test_the_transcript_is_that_of_run():
    env = RecordTranscript(gymnasium.make("teachsim/Teaching-v0", task="comparator:m=2", counterexample="first"))
    observation, terminated = env.reset(seed=0)[0], False
    while not terminated:
        observation, _, terminated, _, _ = env.step(observation["counterexample"])
    expected = teachsim.run("comparator:m=2", "perceptron", "first-counterexample", transcript=True)
    assert env.last_record.transcript == expected.transcript


@pytest.mark.parametrize(("persistent", "kinds"), [(False, 2), (True, 1)])
def test_persistent_noise_repeats_its_label(persistent, kinds):
    env, seen = NoisyLabels(queries(), 0.5, persistent), set()
    for seed in range(12):
        env.reset(seed=seed)
        labels = {env.step((ASK, "101"))[0]["label"] for _ in range(30)}
        assert len(labels) == kinds
        seen |= labels
    assert seen == {0, 1}


def test_the_verdict_is_against_the_true_target():
    env = NoisyLabels(queries(), 1)
    env.reset(seed=0)
    assert not env.step((SUBMIT, Linear([-1, -1, -1], 1)))[2]
    assert env.step((SUBMIT, Linear([1, 1, 1], -2)))[2]

    inverted = taught("majority:d=3", "max-margin", 1, seed=0)
    assert inverted.outcome == "budget"
    assert list(exact_labels(**inverted.hypothesis, inputs=cube(3))) == [int(sum(x) < 2) for x in cube(3)]


@pytest.mark.parametrize("learner", ["max-margin", "perceptron"])
@pytest.mark.parametrize("persistent", [False, True])
def test_noise_never_makes_a_halfspace_unrealizable(learner, persistent):
    records = [taught("majority:d=3", learner, 0.3, seed, persistent=persistent) for seed in range(8)]
    assert {record.outcome for record in records} <= {"exact", "stalled", "budget"}
    assert learner == "perceptron" or any("flipped label" in (record.message or "") for record in records)


def test_a_certificate_of_true_labels_stands_under_noise():
    records = [taught("parity:d=2,k=2", "max-margin", 0.1, seed) for seed in range(12)]
    assert {record.outcome for record in records} == {"unrealizable", "stalled"}
    for record in records:
        assert (record.certificate is not None) == (record.outcome == "unrealizable")
        assert all(shown["label"] == shown["input"].count("1") % 2 for shown in record.certificate or [])


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda: NoisyLabels(queries(), 1.5), "from 0 to 1"),
        (lambda: NoisyLabels(queries(), float("nan")), "from 0 to 1"),
        (lambda: NoisyLabels(NoisyLabels(queries(), 0.1), 0.1).reset(), "not two"),
        (lambda: NoisyLabels(gymnasium.make("CartPole-v1"), 0.1), "environment of teachsim"),
        (lambda: CacheQueries(gymnasium.make("teachsim/Teaching-v0")), "wraps teachsim/Queries-v0"),
        (lambda: FlatActions(gymnasium.make("teachsim/Teaching-v0")), "wraps teachsim/Queries-v0"),
        (lambda: RecordTranscript(queries(), "no/such/folder/a.jsonl"), "cannot write"),
    ],
)
def test_bad_wrapping_is_refused(wrap, message):
    with pytest.raises(InputError, match=message):
        wrap()
