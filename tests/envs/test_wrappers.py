import gymnasium
import numpy as np
import pytest

from helpers import cube, exact_labels
from teachsim import InputError
from teachsim.envs import FloatWeights


def started(task):
    env = FloatWeights(gymnasium.make("teachsim/Queries-v0", task=task))
    env.reset(seed=0)
    return env


@pytest.mark.parametrize(
    ("action", "exact"),
    [
        ([0.1, 0.2, -0.3], True),
        ([0.1, 0.2, -(0.1 + 0.2)], False),  # the float sum is 0, and the real one is below it
        ([1.0, -1e-300, -1.0], False),
        (np.array([0.1, 0.2, -0.3], np.float32), False),
        ([300.0, 200.0, -400.0], True),  # clipped, it would be an OR
        ([2**60 + 1, 1.0, -(2**60) - 2], True),
    ],
)
def test_floats_are_the_reals_that_they_hold(action, exact):
    assert started("threshold:weights=1/1,bias=-2").step(action)[2] == exact


def test_counterexamples_are_those_of_brute_force():
    env, inputs = started("comparator:m=3"), cube(6)
    env.action_space.seed(0)
    labels = exact_labels([4, 2, 1, -4, -2, -1], 0, inputs)
    for _ in range(30):
        action = env.action_space.sample().round(1)  # many scores are then within rounding of 0
        errors = inputs[exact_labels(action[:-1], action[-1], inputs) != labels]
        assert env.step(action)[0]["input"].tolist() == errors[0].tolist()


@pytest.mark.parametrize(
    ("action", "message"),
    [([1, 1, 1], "then the bias"), (0.5, "then the bias"), ([1, 1, np.nan, 0], "finite"), ([1, None, 1, 0], "finite")],
)
def test_bad_weights_leave_the_episode_as_it_was(action, message):
    env = started("majority:d=3")
    with pytest.raises(InputError, match=message):
        env.step(action)
    _, _, terminated, _, info = env.step([1, 1, 1, -2])
    assert terminated and info["equivalence_queries"] == 1


def test_other_environments_are_refused():
    with pytest.raises(InputError, match="wraps teachsim/Queries-v0"):
        FloatWeights(gymnasium.make("CartPole-v1"))
