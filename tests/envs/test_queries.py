"""The environment is the trial: the same counts, honest endings, and nothing about the target."""

import dataclasses
import threading
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import teachsim
from helpers import cube, exact_labels, strings
from teachsim import CubeTask, Examples, Formula, InputError, Linear
from teachsim.agents.learners.max_margin import MaxMargin
from teachsim.core.learner import Domain
from teachsim.envs import ASK, DRAW, SUBMIT

pytestmark = pytest.mark.filterwarnings("error")

TEACHERS = [f"{order}-counterexample" for order in ("first", "worst", "nearest", "random")]
MAJORITY = Linear([1, 1, 1], -2)
NEVER = Linear([0, 0, 0], -1)


class Majority(Formula):
    def evaluate(self, variables, true):
        a, b, c = variables
        return (a & b) | (a & c) | (b & c)


def started(task="majority:d=3", seed=0, **options):
    env = gymnasium.make("teachsim/Queries-v0", task=task, **options)
    env.reset(seed=seed)
    return env


def shown(info):
    return [(strings([bits])[0], label) for bits, label in info["examples"]]


def play_max_margin(env, draw=False):
    """It learns only from what the steps return. Gives the last step's flags, and the return."""
    learner = MaxMargin()
    learner.start(Domain(env.observation_space["input"].n), None)
    total = 0
    while True:
        for action in [(SUBMIT, learner.hypothesis()), (DRAW, 0)][: 1 + draw]:
            _, reward, terminated, truncated, info = env.step(action)
            total += reward
            if terminated or truncated:
                return terminated, truncated, total
            if info["examples"]:
                learner.update(Examples(*(np.array(c, np.uint8) for c in zip(*info["examples"], strict=True))))


def comparable(record):
    return dataclasses.replace(record, learner="", seconds=0)


@pytest.mark.parametrize("teacher", [*TEACHERS, "random-counterexample:n=3", "iid", "iid:distribution=support"])
@pytest.mark.parametrize(("task", "seed"), [("comparator:m=3", 1), ("threshold:d=5", 2), ("threshold:d=6", 3)])
def test_the_record_is_that_of_run_at_budgets_around_the_need(task, seed, teacher):
    needed = teachsim.run(task, "max-margin", teacher, seed=seed).samples
    outcomes = []
    for budget in (0, needed - 1, needed, needed + 1):
        expected = teachsim.run(task, "max-margin", teacher, seed=seed, budget=budget)
        env = started(task, seed, teacher=teacher, budget=budget, submit_cost=3, draw_cost=0.5)
        terminated, truncated, total = play_max_margin(env, draw=teacher.startswith("iid"))
        assert comparable(env.unwrapped.last_record) == comparable(expected)
        assert (terminated, truncated) == (expected.outcome == "exact", expected.outcome == "budget")
        assert total == -3 * expected.equivalence_queries - 0.5 * expected.draws
        outcomes.append(expected.outcome)
    assert outcomes[0] == "budget" and outcomes[2:] == ["exact", "exact"]
    assert outcomes[1] == "budget" or "n=3" in teacher  # a part of the last batch may be enough


def test_first_counterexamples_meet_the_closed_form():
    env = gymnasium.make("teachsim/Queries-v0")
    env.reset()
    assert env.unwrapped.last_record is None
    assert play_max_margin(env) == (True, False, -(2**5))
    assert env.unwrapped.last_record.samples == 2**5 - 1


def test_draws_are_the_iid_teachers_whatever_is_asked_between_them():
    received = []

    def spy(examples):
        received[:] = zip(strings(examples.inputs), examples.labels.tolist(), strict=True)
        return Linear([0] * 8)

    teachsim.run("threshold", spy, "iid", seed=5, budget=150)
    env, drawn = started("threshold", 5, teacher="random-counterexample"), []
    for _ in range(150):
        drawn += shown(env.step((DRAW, 0))[4])
        env.step((SUBMIT, Linear([0] * 8)))
        env.step((ASK, "00000000"))
    assert drawn == received


def test_an_unseeded_episode_is_new_and_its_record_replays_it():
    env, records = started("threshold:d=6", teacher="random-counterexample"), []
    for _ in range(2):
        env.reset()
        play_max_margin(env)
        records.append(env.unwrapped.last_record)
    assert records[0].hypothesis != records[1].hypothesis
    for record in records:
        again = teachsim.run(record.task, "max-margin", record.teacher, seed=record.seed)
        assert comparable(again) == comparable(record)


def test_labels_are_the_targets_and_each_action_has_its_cost():
    env = started("threshold:weights=3/-2/5,bias=-2", budget=10, label_cost=2, submit_cost=7, draw_cost=0.25)
    for count, (bits, label) in enumerate(zip(cube(3), exact_labels([3, -2, 5], -2, cube(3)), strict=True), 1):
        observation, reward, *_ = env.step((ASK, bits))
        assert (observation["input"].tolist(), observation["label"], reward) == (bits.tolist(), label, -2)
        assert observation["has_example"] == 1
        assert observation["budget_left"] == pytest.approx(1 - count / 10)
    assert env.step((SUBMIT, NEVER))[1:4] == (-7, False, False)
    assert env.step((DRAW, None))[1:4] == (-0.25, False, False)


@pytest.mark.parametrize("action", [(ASK, "011"), (DRAW, 0), (SUBMIT, NEVER)])
def test_an_action_past_the_budget_gives_nothing_and_costs_nothing(action):
    env = started(budget=1)
    assert env.step((ASK, "111"))[2:4] == (False, False)
    observation, *flags, info = env.step(action)
    assert flags == [0, False, True]
    assert (info["outcome"], info["samples"], info["examples"]) == ("budget", 1, ())
    assert observation["has_example"] == 0
    with pytest.raises(InputError, match="call reset"):
        env.step(action)


@pytest.mark.parametrize("hypothesis", [Linear(["1/3"] * 3, "-2/3"), Majority(), lambda x: x.sum(axis=1) >= 2])
def test_every_kind_of_hypothesis_can_be_proved(hypothesis):
    env = started()
    assert (SUBMIT, hypothesis) in env.action_space
    assert env.step((SUBMIT, hypothesis))[2:4] == (True, False)


def test_one_wrong_input_among_2_to_the_128_does_not_terminate():
    env = started("point:d=128")
    _, _, terminated, _, info = env.step((SUBMIT, Linear([-1] * 128, -Fraction(1, 10**40))))
    assert not terminated and shown(info) == [("0" * 128, 1)]
    with pytest.raises(InputError, match="need a Linear"):
        env.step((SUBMIT, lambda x: ~x.any(axis=1)))
    assert env.step((SUBMIT, Linear([-1] * 128)))[2]


def test_a_batch_arrives_whole_with_a_counterexample_first():
    env = started(teacher=lambda view: ["000", "110", "001"])
    observation, reward, _, _, info = env.step((SUBMIT, NEVER))
    assert shown(info) == [("110", 1), ("000", 0), ("001", 0)]
    assert (observation["input"].tolist(), observation["label"], reward) == ([1, 1, 0], 1, -1)
    assert (info["samples"], info["counterexamples"], info["taught"]) == (3, 1, 2)


def test_examples_of_the_step_that_uses_up_the_budget_are_not_lost():
    env = started(teacher=lambda view: ["000", "001"], budget=4)
    env.step((ASK, "111"))
    _, _, terminated, truncated, info = env.step((SUBMIT, NEVER))
    assert (terminated, truncated, info["samples"]) == (False, True, 4)
    assert shown(info) == [("000", 0), ("001", 0), ("000", 0)]


def test_a_stalled_teacher_truncates_and_says_so():
    def teacher(view):
        if len(view.history):
            raise teachsim.Stalled("out of ideas")
        return ["000"]

    env = started(teacher=teacher)
    _, _, terminated, truncated, info = env.step((SUBMIT, NEVER))
    assert (terminated, truncated, info["outcome"], shown(info)) == (False, True, "stalled", [("000", 0)])
    assert env.unwrapped.last_record.message == "out of ideas"


def test_no_error_found_is_not_terminated():
    env = started("point:d=40", teacher=lambda view: view.counterexamples(1), offers=())
    _, _, terminated, truncated, info = env.step((SUBMIT, lambda x: np.zeros(len(x), bool)))
    assert (terminated, truncated, info["outcome"]) == (False, True, "undecided")


def test_a_failing_teacher_raises_and_leaves_a_record():
    def broken(view):
        return 1 / 0

    env = started(teacher=broken)
    with pytest.raises(RuntimeError, match="teacher 'broken' raised ZeroDivisionError"):
        env.step((SUBMIT, NEVER))
    assert env.unwrapped.last_record.outcome == "error"
    env.reset()
    assert env.step((SUBMIT, MAJORITY))[2]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (DRAW, "an action is"),
        ((3, 0), "an action is"),
        ((np.zeros(3), 0), "an action is"),
        (MAJORITY, "an action is"),
        ((DRAW, 5), "one example"),
        ((ASK, "01"), r"shape \(n, 3\)"),
        ((ASK, [0, 1, 2]), "0 and 1"),
        ((ASK, ["000", "111"]), "one input"),
        ((ASK, []), "one input"),
        ((SUBMIT, [1, 1, 1, -2]), "expected a hypothesis"),
        ((SUBMIT, Linear([1, 1])), "has 2 input bits"),
        ((SUBMIT, lambda x: x[:, 7]), "raised IndexError"),
        ((SUBMIT, lambda x: x.any(axis=0)), "expected 4 labels"),
        ((SUBMIT, lambda x: x.sum(axis=1)), "must be 0 or 1"),
        ((SUBMIT, Majority()), "has no scores"),
    ],
)
def test_an_invalid_action_leaves_the_episode_as_it_was(action, message):
    env, untouched = (started(teacher="worst-counterexample") for _ in range(2))
    with pytest.raises(InputError, match=message):
        env.step(action)
    for valid in [(DRAW, 0), (SUBMIT, NEVER), (SUBMIT, MAJORITY)]:
        assert data_equivalence(env.step(valid), untouched.step(valid), exact=True)
    assert comparable(env.unwrapped.last_record) == comparable(untouched.unwrapped.last_record)


class Words(teachsim.Task):
    def label(self, inputs):
        return np.array([len(word) % 2 for word in inputs])

    def sample(self, n, rng, distribution):
        return ["a" * length for length in rng.integers(9, size=n)]


class Locked:
    def __init__(self):
        self.lock = threading.Lock()

    def __call__(self, view):
        return view.counterexamples(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "comparatr"}, "did you mean 'comparator'"),
        ({"task": Words()}, "cannot list its inputs"),
        ({"teacher": "teaching-set"}, "no action would reach it"),
        ({"teacher": "worst-counterexample", "offers": "formula"}, "have scores"),
        ({"teacher": Locked()}, "copy of the teacher"),
        ({"task": "comparator:m=32", "offers": ()}, "cannot be found exactly"),
        ({"offers": ["score"]}, "did you mean 'scores'"),
        ({"budget": -1}, "the budget"),
        ({"label_cost": -1}, "label_cost"),
        ({"submit_cost": float("nan")}, "submit_cost"),
        ({"draw_cost": "1"}, "draw_cost"),
        ({"render_mode": "human"}, "choose from: ansi, rgb_array"),
    ],
)
def test_bad_arguments_are_refused_at_once(options, message):
    with pytest.raises(InputError, match=message):
        teachsim.envs.QueriesEnv(**options)


def test_bad_resets_are_refused():
    teachsim.register_task("any-size", lambda rng: CubeTask(Linear([1] * rng.integers(1, 1000))))
    env = started("any-size")
    with pytest.raises(InputError, match="one size"):
        env.reset(seed=1)
    with pytest.raises(InputError, match="unknown option of reset"):
        env.reset(options={"target": "majority"})
    with pytest.raises(InputError, match="the seed"):
        env.reset(seed=-1)


def rollout(task, seed, actions):
    env = gymnasium.make("teachsim/Queries-v0", task=task, budget=len(actions) - 1)
    return [repr(env.observation_space), repr(env.action_space), env.reset(seed=seed), *map(env.step, actions)]


def test_targets_that_agree_on_what_was_shown_look_the_same():
    """They differ in spec, variable order and number of errors, and the episodes run to their end."""
    targets = ["threshold:weights=1/1/1/1/1/1,bias=-6", "threshold:weights=1/2/3/4/5/6,bias=-20"]
    actions = [(ASK, "111111"), (DRAW, 0), (SUBMIT, Linear([0] * 6)), (DRAW, 0), (ASK, "000111"), (DRAW, 0)]
    first, second = (rollout(task, 0, actions) for task in targets)
    assert first[-1][3]
    assert data_equivalence(first, second, exact=True)
    telling = [(ASK, "011111"), *actions]
    assert not data_equivalence(*(rollout(task, 0, telling) for task in targets), exact=True)


def test_the_seed_of_a_random_target_does_not_show():
    asked = cube(6)[[0, 21, 63]]
    actions = [(ASK, bits) for bits in [*asked, asked[0]]]
    groups = {}
    for seed in range(20):
        task = teachsim.make_task("threshold:d=6", seed=seed)
        groups.setdefault(task.label(asked).tobytes(), []).append(rollout("threshold:d=6", seed, actions))
    for first, *others in groups.values():  # three labels make at most eight groups
        assert all(data_equivalence(first, other, exact=True) for other in others)
    assert len(groups) > 1
