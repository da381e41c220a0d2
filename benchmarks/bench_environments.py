"""Steps per second of Teaching-v0 against CartPole-v1, both through gymnasium.make and with their resets."""

import statistics
import time
from typing import Any

import gymnasium
from harness import finish, report

import teachsim
import teachsim.envs

TASK, STEPS, ROUNDS = "comparator:m=6", 10_000, 15


def random_actions(env: gymnasium.Env[Any, Any]) -> list[Any]:
    env.action_space.seed(0)
    return [env.action_space.sample() for _ in range(STEPS)]


def steps_per_second(env: gymnasium.Env[Any, Any], actions: list[Any]) -> float:
    """The actions are made beforehand, so that only the environment is timed."""
    started = time.process_time()
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions) / (time.process_time() - started)


def against_cart_pole(env: gymnasium.Env[Any, Any], actions: list[Any]) -> tuple[float, str]:
    """The median of rounds that take turns, so that both meet the same load."""
    cart_pole = gymnasium.make("CartPole-v1")
    pushes = random_actions(cart_pole)
    rounds = [(steps_per_second(env, actions), steps_per_second(cart_pole, pushes)) for _ in range(ROUNDS)]
    ratio = statistics.median(ours / theirs for ours, theirs in rounds)
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    return ratio, f"{ratio:.2f}x ({ours:,.0f} steps a second against {theirs:,.0f})"


if __name__ == "__main__":
    teaching = gymnasium.make("teachsim/Teaching-v0", task=TASK, learner="perceptron")
    ratio, figure = against_cart_pole(teaching, random_actions(teaching))
    report("Teaching-v0 against CartPole-v1, random actions", figure, "0.25x", ratio >= 0.25)

    trial = teachsim.run(TASK, "perceptron", "worst-counterexample", transcript=True)
    mistakes = list(teachsim.make_task(TASK).as_inputs([example["input"] for example in trial.transcript or []]))
    print(f"        the same where every step is a mistake: {against_cart_pole(teaching, mistakes)[1]}")
    finish()
