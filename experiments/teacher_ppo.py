"""Training a teacher's policy with Stable-Baselines3's PPO."""

from collections.abc import Callable
from typing import Any

import gymnasium
import pandas as pd

from teachsim import InputError
from teachsim.cli.support import progress
from teachsim.envs import TrainedPolicy

N_ENVS, _ROLLOUT = 8, 128
HORIZON = 20
"""The steps that the discount looks ahead. Each costs 1 / this, which keeps returns between -1 and 0."""


def new_model(make_env: Callable[[], gymnasium.Env[Any, Any]], seed: int) -> Any:
    """An untrained PPO model. Making one seeds torch, so train it before making the next."""
    try:
        import torch
        from stable_baselines3 import PPO
        from stable_baselines3.common.vec_env import DummyVecEnv

        from teachsim.experiments.teacher_network import RowPolicy
    except ImportError as error:
        raise InputError(
            f'training needs Stable-Baselines3 ({error}); install the extra with pip install "teachsim[rl]", '
            'or pip install ".[rl]" in a checkout'
        ) from None
    torch.set_num_threads(1)  # the network is too small to gain from more
    envs = DummyVecEnv([make_env] * N_ENVS)
    return PPO(
        RowPolicy if envs.envs[0].unwrapped.feature_names else "MlpPolicy",
        envs,
        learning_rate=1e-3,
        n_steps=_ROLLOUT,
        batch_size=256,
        gamma=1 - 1 / HORIZON,
        gae_lambda=0.9,
        seed=seed,
        device="cpu",
    )


def train(model: Any, steps: int, title: str = "Training") -> pd.DataFrame:
    """Train the model. Returns the step at which each episode ended, and its samples."""
    episodes: list[tuple[int, int]] = []
    rollouts = -(-steps // (N_ENVS * _ROLLOUT))
    with progress(rollouts * _ROLLOUT * N_ENVS, "steps", title) as advance:

        def note(variables: dict[str, Any], _: object) -> bool:
            ended = (info for info in variables["infos"] if info["outcome"] != "running")
            episodes.extend((model.num_timesteps, info["samples"]) for info in ended)
            latest = [samples for _, samples in episodes[-50:]]
            advance(f"{sum(latest) / len(latest):,.1f} samples an episode" if latest else "", N_ENVS)
            return True

        model.learn(steps, callback=note)
    return pd.DataFrame(episodes, columns=["step", "samples"])


def actor_of(model: Any) -> TrainedPolicy:
    modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    linear = [module for module in modules if hasattr(module, "weight")]
    return TrainedPolicy(tuple((m.weight.detach().numpy().T.copy(), m.bias.detach().numpy().copy()) for m in linear))
