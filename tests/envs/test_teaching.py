"""An episode of Teaching-v0 is the trial that a teacher with the same choices would have."""

import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import teachsim
import teachsim.envs
from helpers import cube, exact_labels, exact_scores, strings
from teachsim import CubeTask, InputError, Linear

pytestmark = pytest.mark.filterwarnings("error")

ID = "teachsim/Teaching-v0"


def make(task="majority:d=3", learner="perceptron", **options):
    return gymnasium.make(ID, task=task, learner=learner, **options)


def play(env, policy, seed=0):
    observation, _ = env.reset(seed=seed)
    env.action_space.seed(seed)
    steps = []
    while not (steps and any(steps[-1][2:4])):
        steps.append(env.step(policy(observation) if policy else env.action_space.sample()))
        observation = steps[-1][0]
    return steps


class Replay(teachsim.Teacher):
    answers_equivalence = False

    def __init__(self, inputs):
        self.inputs = list(inputs)

    def __call__(self, view):
        return [self.inputs.pop(0)]


@pytest.mark.parametrize(
    ("task", "learner", "options", "outcome"),
    [
        ("comparator:m=2", "perceptron", {}, "exact"),
        ("threshold:d=4", "max-margin", {"candidates": 3, "counterexample": "random"}, "exact"),
        ("comparator:m=2", "max-margin", {"schedule": "every:n=7"}, "exact"),
        ("conjunction:d=4", "elimination", {"candidates": 2}, "exact"),
        ("comparator:m=5", "perceptron", {"budget": 9}, "budget"),
        ("parity:d=3,k=2", "max-margin", {}, "unrealizable"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_an_episode_has_the_record_of_run(task, learner, options, outcome, seed):
    env = make(task, learner, **options)
    steps = play(env, None, seed)
    shown = [bits for step in steps for bits, _ in step[-1]["examples"]]
    shared = {name: options[name] for name in ("budget", "schedule") if name in options}
    expected = teachsim.run(task, learner, Replay(shown), seed=seed, **shared)
    assert (
        dataclasses.replace(env.unwrapped.last_record, teacher=expected.teacher, seconds=expected.seconds) == expected
    )
    assert expected.outcome == steps[-1][-1]["outcome"] == outcome
    assert steps[-1][2:4] == (outcome == "exact", outcome != "exact")
    assert sum(step[1] for step in steps) == -len(shown) == -expected.samples


@pytest.mark.parametrize("seed", range(5))
def test_it_terminates_at_the_first_step_that_brute_force_finds_exact(seed):
    inputs, weights = cube(4), np.zeros(5, int)
    truth = list(exact_labels([2, 1, -2, -1], 0, inputs))
    for observation, _, terminated, _, info in play(make("comparator:m=2"), None, seed):
        ((bits, label),) = info["examples"]
        weights += (label - int(weights @ [*bits, 1] >= 0)) * np.array([*bits, 1])
        assert terminated == ((inputs @ weights[:-1] + weights[-1] >= 0).tolist() == truth)
        assert np.allclose(observation["hypothesis"] * np.abs(weights).max(), weights)
        assert observation["target"].tolist() == [1, 0.5, -1, -0.5, 0]
        assert observation["budget_left"][0] == pytest.approx(1 - info["samples"] / 20_000)
    assert terminated


def test_the_observation_describes_the_candidates_that_the_action_picks_from():
    env = make("comparator:m=2", candidates=5, counterexample="worst")
    observation, _ = env.reset(seed=0)
    weights, places, terminated = np.zeros(5, int), set(), False
    while not terminated:
        candidates = observation["candidates"]
        labels = np.array(exact_labels([2, 1, -2, -1], 0, candidates), int)
        scores = candidates @ weights[:-1] + weights[-1]
        assert observation["labels"].tolist() == labels.tolist()
        assert observation["wrong"].tolist() == ((scores >= 0) != labels).tolist()
        assert np.allclose(observation["margins"] * np.abs(scores).max(), scores * (2 * labels - 1))
        places.add(index := observation["wrong"].argmax())
        observation, _, terminated, _, info = env.step(index)
        assert info["examples"][0][0].tolist() == candidates[index].tolist()
        weights += (2 * int(labels[index]) - 1) * np.array([*candidates[index], 1])
    assert info["taught"] == 0
    assert len(places) > 2


@pytest.mark.parametrize("order", ["first", "worst", "random"])
def test_showing_the_observed_counterexample_is_the_counterexample_teacher(order):
    env = make("comparator:m=3", counterexample=order)
    last = play(env, lambda observation: observation["counterexample"], seed=4)[-1]
    expected = teachsim.run("comparator:m=3", "perceptron", f"{order}-counterexample", seed=4)
    assert (last[-1]["samples"], env.unwrapped.last_record.hypothesis) == (expected.samples, expected.hypothesis)
    assert last[0]["has_counterexample"] == 0


def test_shaping_pays_for_the_fall_in_error():
    steps = play(make("majority:d=3", sample_cost=0.5, shaping=8), None)
    # The perceptron starts by predicting 1 everywhere, which is wrong on half of the cube.
    assert sum(step[1] for step in steps) == pytest.approx(8 * 0.5 - 0.5 * len(steps))
    assert len({step[1] for step in steps}) > 1


@pytest.mark.parametrize("candidates", [None, 4])
def test_a_dont_care_is_never_shown(candidates):
    task = CubeTask(Linear([1, 1, 1], -2), domain=Linear([-1, 0, 0]))
    steps = play(make(task, candidates=candidates), lambda _: 0 if candidates else [1, 1, 1])
    assert {bits for step in steps for bits in strings([step[-1]["examples"][0][0]])} == set(strings(cube(3)[:4]))
    assert steps[-1][2]


class Words(teachsim.Task):
    def label(self, inputs):
        return np.array([len(word) % 2 for word in inputs])

    def sample(self, n, rng, distribution):
        return ["a" * length for length in rng.integers(5, size=n)]

    def all_inputs(self):
        yield self.as_inputs(["a" * length for length in range(5)])


def memorise(examples):
    positives = set(examples.inputs[examples.labels == 1])
    return lambda words: [word in positives for word in words]


def test_a_task_that_is_not_of_bits_is_taught_by_candidates():
    env = make(Words(), memorise, render_mode="ansi")
    steps = play(env, lambda observation: observation["wrong"].argmax())
    assert steps[-1][2]
    assert sorted(step[-1]["examples"][0] for step in steps) == [("a", 1), ("aaa", 1)]
    assert "aaa 1" in env.render()


@pytest.mark.parametrize("options", [{"candidates": 3, "counterexample": "random"}, {"counterexample": "first"}])
def test_check_env_passes_in_each_form(options):
    check_env(make("threshold:d=5", **options).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("options", "flags"), [({"task": "constant:d=3,value=1"}, (True, False)), ({"budget": 0}, (False, True))]
)
def test_a_trial_that_is_over_at_once_ends_on_a_free_first_step(options, flags):
    (step,) = play(make(**options), None)
    assert step[1:4] == (0, *flags)
    assert step[-1]["samples"] == 0


@pytest.mark.parametrize(
    ("candidates", "action"),
    [(None, [0, 1]), (None, np.int8([0, 2, 1])), (None, [[0, 0, 0]] * 2), (None, []), (3, 3), (3, -1), (3, 0.5)],
)
def test_an_invalid_action_leaves_the_episode_as_it_was(candidates, action):
    env = make(candidates=candidates).unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError):
        env.step(action)
    assert env.step(0 if candidates else "000")[-1]["samples"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "perceptro"}, "did you mean 'perceptron'"),
        ({"learner": lambda domain: (yield)}, "passive|equivalence|picks its own"),
        ({"candidates": 0}, "candidates"),
        ({"candidates": 10**9}, "candidates"),
        ({"distribution": "unifrom"}, "did you mean 'uniform'"),
        ({"counterexample": "wrost"}, "did you mean 'worst'"),
        ({"counterexample": "worst", "learner": "elimination"}, "have scores"),
        ({"sample_cost": -1}, "sample_cost"),
        ({"shaping": float("inf")}, "shaping"),
    ],
)
def test_bad_arguments_are_refused_at_once(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)


def test_a_failing_learner_raises_and_leaves_a_record():
    def fragile(examples):
        return Linear([0, 0, 0], 1 / (len(examples) - 1))

    env = make(learner=fragile)
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        env.step(np.zeros(3, np.int8))
    assert env.unwrapped.last_record.outcome == "error"
    with pytest.raises(InputError, match="call reset"):
        env.step(np.zeros(3, np.int8))


def test_one_input_is_predicted_as_it_is_in_a_batch():
    rng = np.random.default_rng(0)
    for scale in (1, 2**70):
        *weights, bias = (scale * int(number) + int(rng.integers(2)) for number in rng.integers(-2, 3, 7))
        expected = [int(score >= 0) for score in exact_scores(weights, bias, cube(6))]
        alone = [Linear(weights, bias).predict(row[None]).item() for row in cube(6).astype(np.int8)]
        assert alone == expected == Linear(weights, bias).predict(cube(6)).tolist()
