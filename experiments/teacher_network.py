"""PPO's networks for observations that have a row of features for each action. Importing this needs the extra rl."""

from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import nn

_WIDTH = 32
_NEVER = -1e8
"""The score of a row that is not present. Minus infinity would make the entropy's gradient NaN."""


class _RowNetworks(nn.Module):  # type: ignore[misc]
    """The actor scores each row by itself. The critic sums up the rows, and knows how many there are."""

    latent_dim_pi, latent_dim_vf = 1, _WIDTH

    def __init__(self, n_features: int) -> None:
        super().__init__()
        self._n_features = n_features
        self.policy_net = nn.Sequential(
            nn.Linear(n_features, _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, 1)
        )
        self.row_net = nn.Sequential(nn.Linear(n_features, _WIDTH), nn.Tanh())
        self.summary_net = nn.Sequential(nn.Linear(_WIDTH + 1, _WIDTH), nn.Tanh())

    def forward(self, flat: Any) -> tuple[Any, Any]:
        return self.forward_actor(flat), self.forward_critic(flat)

    def forward_actor(self, flat: Any) -> Any:
        rows, present = self._present_rows(flat)
        return torch.full(present.shape, _NEVER).masked_scatter(present, self.policy_net(rows))

    def forward_critic(self, flat: Any) -> Any:
        rows, present = self._present_rows(flat)
        counts = present.sum(dim=1, keepdim=True)
        sums = torch.zeros(len(flat), _WIDTH).index_add(0, present.nonzero()[:, 0], self.row_net(rows))
        return self.summary_net(torch.cat([sums / counts, counts.log()], dim=1))

    def _present_rows(self, flat: Any) -> tuple[Any, Any]:
        """The rows of a whole batch, end to end, and which places they come from."""
        rows = flat.reshape(len(flat), -1, self._n_features)
        present = rows[..., 0] > 0
        return rows[present], present


class RowPolicy(ActorCriticPolicy):  # type: ignore[misc]
    """A Stable-Baselines3 policy whose weights do not depend on the number of rows."""

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = _RowNetworks(self.observation_space.shape[1])

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # the usual last layer has weights for each action
        self.init_weights(self.mlp_extractor.policy_net[-1], gain=0.01)  # so that training starts from uniform choices
