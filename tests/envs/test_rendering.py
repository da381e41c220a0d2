"""A rendering shows the true errors and the examples."""

import gymnasium
import numpy as np
import pytest

from teachsim import CubeTask, InputError, Linear
from teachsim.envs import ASK, SUBMIT, TeachingEnv

ORANGE, RED = (0xE6, 0x9F, 0x00), (0xB2, 0x36, 0x1B)


def after_three_queries(mode):
    task = CubeTask(Linear([2, 1, -2, -1]), domain=lambda x: x.sum(axis=1) < 4)
    env = gymnasium.make("teachsim/Queries-v0", task=task, render_mode=mode)
    env.reset(seed=0)
    for action in (ASK, "1000"), (ASK, "0011"), (SUBMIT, Linear([1, 0, -1, 0])):
        env.step(action)
    return env.render()


def test_the_text_is_the_cube():
    lines = after_three_queries("ansi").splitlines()
    assert lines[1] == "3 of 20,000 samples, hypothesis refuted, outcome running"
    assert lines[3:7] == ["+ X . 0", "+ + . .", "1 + + x", "+ + +  "]
    assert lines[-3:] == ["1000 1", "0011 0", "0001 0"]


def test_the_image_gives_each_cell_the_same_area():
    image = after_three_queries("rgb_array")
    assert (image.shape, image.dtype) == ((640, 640, 3), np.uint8)
    cube = image[:, :465]  # without the legend
    areas = [(cube == colour).all(axis=2).sum() for colour in (ORANGE, RED, (0xA9, 0xCC, 0xE3))]
    assert (areas[0] / areas[2], areas[1]) == (pytest.approx(2 / 9, rel=0.05), 0)


def test_a_large_cube_is_cut_through_an_error():
    task = CubeTask(Linear([-1] * 60, 59))  # the perceptron starts wrong on one input of 2^60
    env = TeachingEnv(task, render_mode="ansi")
    with pytest.raises(InputError, match="call reset"):
        env.render()
    env.reset(seed=0)
    grid = "".join(env.render().splitlines()[3:35])
    assert (grid.count("x"), grid.count("+")) == (1, 1023)
