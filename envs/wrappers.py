"""Other forms of the environments."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from teachsim.core.errors import InputError
from teachsim.cube.linear import Linear

from .queries import SUBMIT, Action
from .spaces import HypothesisSpace


class FloatWeights(gymnasium.ActionWrapper[Any, Any, Action], gymnasium.utils.RecordConstructorArgs):
    """Each action is a vector of the weights and then the bias, and submits that linear hypothesis.

    Floats stand for the exact real numbers that they hold. Scale does not change a hypothesis's predictions,
    so the ``Box`` runs from -1 to 1; numbers outside it are taken as they are, never clipped.
    """

    def __init__(self, env: gymnasium.Env[Any, Action]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        hypotheses = env.action_space[SUBMIT] if isinstance(env.action_space, spaces.OneOf) else None
        if not isinstance(hypotheses, HypothesisSpace):
            raise InputError(f"FloatWeights wraps teachsim/Queries-v0, not actions in {env.action_space}")
        self.action_space = spaces.Box(-1, 1, (hypotheses.n_inputs + 1,), np.float64)

    def action(self, action: Any) -> Action:
        numbers = np.asarray(action, object)  # a cast to any float type could round
        if numbers.shape != self.action_space.shape:
            raise InputError(
                f"expected the weights and then the bias, in shape {self.action_space.shape}, "
                f"but got shape {numbers.shape}"
            )
        return SUBMIT, Linear(numbers[:-1], numbers[-1])
