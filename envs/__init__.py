"""Gymnasium environments. Importing this package registers them."""

import gymnasium

from .curriculum import CurriculumEnv
from .fit import PolicyFitWarning
from .policies import register_policy
from .queries import ASK, DRAW, SUBMIT, QueriesEnv
from .spaces import HypothesisSpace
from .teaching import TeachingEnv
from .trained_policy import TrainedPolicy
from .wrappers import CacheQueries, FlatActions, FloatWeights, NoisyLabels, RecordTranscript

__all__ = [
    "ASK",
    "DRAW",
    "SUBMIT",
    "CacheQueries",
    "CurriculumEnv",
    "FlatActions",
    "FloatWeights",
    "HypothesisSpace",
    "NoisyLabels",
    "PolicyFitWarning",
    "QueriesEnv",
    "RecordTranscript",
    "TeachingEnv",
    "TrainedPolicy",
    "register_policy",
]

gymnasium.register("teachsim/Queries-v0", entry_point="teachsim.envs:QueriesEnv")
gymnasium.register("teachsim/Teaching-v0", entry_point="teachsim.envs:TeachingEnv")
gymnasium.register("teachsim/Curriculum-v0", entry_point="teachsim.envs:CurriculumEnv")
