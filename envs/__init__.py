"""Gymnasium environments. Importing this package registers them."""

import gymnasium

from .queries import ASK, DRAW, SUBMIT, QueriesEnv
from .spaces import HypothesisSpace
from .wrappers import FloatWeights

__all__ = ["ASK", "DRAW", "SUBMIT", "FloatWeights", "HypothesisSpace", "QueriesEnv"]

gymnasium.register("teachsim/Queries-v0", entry_point="teachsim.envs:QueriesEnv")
