"""A policy of an environment in the teacher's seat, as a registered teacher."""

import types
import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, cast

import gymnasium
import numpy as np
from gymnasium import spaces

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError, describe_exception
from teachsim.core.learner import BaseLearner, Learner
from teachsim.core.specs import parameters
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.registry.decorators import register_teacher

from .fit import Home, PolicyFitWarning, Training
from .teacher_seat import Codec, TeacherSeatEnv, seat_of
from .trained_policy import TrainedPolicy
from .wrappers import NoisyLabels


def register_policy(
    name: str, policy: object, env: gymnasium.Env[Any, Any], *, deterministic: bool = True
) -> type[Teacher]:
    """Register a policy as a teacher, so that trials and sweeps can name it.

    The teacher's trial with a given seed is the policy's episode with that seed. A ``PolicyFitWarning`` is given if a
    trial's task or learner is unlike that of ``env``, or if a ``TrainedPolicy`` was trained in an environment that is
    unlike ``env``.

    Args:
        name: The teacher's name in specs.
        policy: A function or other callable from an observation to an action, or a Stable-Baselines3 model. If the
            function has a parameter ``rng``, that gets ``np.random.default_rng(seed)`` for the trial's seed.
        env: The ``Teaching-v0`` or ``Curriculum-v0`` environment that the policy is for. If it is wrapped in
            ``FlattenObservation``, the teacher flattens its observations too. ``NoisyLabels``, and other wrappers that
            change observations or actions, are refused.
        deterministic: Whether a Stable-Baselines3 model takes its likeliest action. Otherwise it samples one, and a DQN
            takes a random action at its current exploration rate.

    Returns:
        The new teacher's class.

    Examples:
        >>> import teachsim
        >>> env = gymnasium.make("teachsim/Curriculum-v0")
        >>> _ = register_policy("worst-level", lambda observation: observation[:-1].argmax(), env)
        >>> teachsim.run("comparator:m=4,levels=carry", "max-margin", "worst-level").outcome
        'exact'
    """
    seat = seat_of(env)
    codec, budget = seat.new_codec(), seat._episodes.example.budget
    act = _as_function(policy, deterministic)
    given = _Recipe(act, "rng" in parameters(act), codec, _describe_spaces(seat), _is_flattened(env), budget)
    given.new_policy()
    vars(given)["home"] = Home(seat, trained=isinstance(act, TrainedPolicy | _Model))
    if isinstance(policy, TrainedPolicy):
        _check_trained(name, policy, env)

    # A class, so that each trial has an instance of its own, and running one never changes the fingerprint.
    class Policy(_PolicyTeacher):
        needs = codec.needs
        recipe = given

    register_teacher(name, Policy)
    return Policy


@dataclass(frozen=True)
class _Recipe:
    """All that decides the teacher's choices. A sweep fingerprints it, and sends it to its workers."""

    policy: Callable[..., Any]
    wants_rng: bool
    codec: Codec
    spaces: str
    """As text, since a space holds a generator that changes whenever it is sampled."""
    flattened: bool
    budget: int

    @cached_property  # not a field, since a sweep's key covers fields, and this changes no action
    def home(self) -> Home | None:
        return None

    def new_policy(self) -> Callable[..., Any]:
        try:
            return deepcopy(self.policy)
        except Exception as error:
            raise InputError(
                f"each trial needs a copy of the policy, but copying raised {describe_exception(error)}"
            ) from error


class _PolicyTeacher(Teacher):
    answers_equivalence = False
    recipe: ClassVar[_Recipe]

    def start(self, task: Task, learner: BaseLearner) -> None:
        if not isinstance(learner, Learner):
            raise InputError("the learner picks its own queries, and only a passive one can be taught")
        self._codec = deepcopy(self.recipe.codec)
        self._codec.start(task, learner)
        if (needed := _describe_spaces(self._codec)) != self.recipe.spaces:
            raise InputError(f"its policy is for {self.recipe.spaces}, and this needs {needed}")
        if self.recipe.home:
            _warn("this policy does not fit the trial", self.recipe.home.misfits(task, learner))
        self._policy = self.recipe.new_policy()
        self._extra_budget: int | None = None

    def __call__(self, view: View) -> Inputs:
        if self._extra_budget is None:
            self._extra_budget = view.remaining - self.recipe.budget
            # The trial's seed. Drawing from the view's own generator would shift what the codec draws.
            seed = cast(np.random.SeedSequence, view.rng.bit_generator.seed_seq).entropy
            self._keywords = {"rng": np.random.default_rng(seed)} if self.recipe.wants_rng else {}
        as_in_episode = _ViewWithBudget(view, max(view.remaining - self._extra_budget, 0))
        observation = self._codec.observe(cast(View, as_in_episode))
        if self.recipe.flattened:
            observation = spaces.flatten(self._codec.observation_space, observation)
        return self._codec.inputs(view, self._policy(observation, **self._keywords))


class _ViewWithBudget:
    """A view with the budget of the policy's environment, since the policy observes the budget on that scale."""

    def __init__(self, view: View, remaining: int) -> None:
        self._view, self.remaining = view, remaining

    def __getattr__(self, name: str) -> Any:
        return getattr(self._view, name)


def _check_trained(name: str, policy: TrainedPolicy, env: gymnasium.Env[Any, Any]) -> None:
    subject = f"the policy {name!r} does not fit this environment"
    try:
        misfits = list(policy.training.misfits(Training.of(seat_of(env)))) if policy.training else []
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    shape, n_inputs, n_outputs = env.observation_space.shape, len(policy.layers[0][0]), len(policy.layers[-1][1])
    if not shape or shape[-1] != n_inputs or (len(shape) == 2 and n_outputs != 1):
        problem = f"it has {n_inputs} inputs and {n_outputs} outputs, and the observations are {env.observation_space}"
        raise InputError(f"{subject}: {'; '.join([problem, *misfits])}")
    _warn(subject, misfits)


def _warn(subject: str, misfits: Iterable[str]) -> None:
    if reasons := "; ".join(misfits):
        warnings.warn(f"{subject}: {reasons}", PolicyFitWarning, stacklevel=1)


def _describe_spaces(owner: Codec | TeacherSeatEnv) -> str:
    return f"observations in {owner.observation_space} and actions in {owner.action_space}"


def _is_flattened(env: gymnasium.Env[Any, Any]) -> bool:
    """Whether ``env`` flattens its observations. A teacher can imitate no other change, so those are refused."""
    flattened = False
    while isinstance(env, gymnasium.Wrapper):
        same_spaces = (env.observation_space, env.action_space) == (env.env.observation_space, env.env.action_space)
        if isinstance(env, NoisyLabels):
            raise InputError("a teacher's trials have true labels, so give the environment without NoisyLabels")
        if isinstance(env, gymnasium.wrappers.FlattenObservation):
            flattened = True
        elif isinstance(env, gymnasium.ObservationWrapper | gymnasium.ActionWrapper) or not same_spaces:
            raise InputError(
                f"the wrapper {type(env).__name__} changes observations or actions, which a teacher cannot repeat; "
                "do that inside the policy, and give the environment without it"
            )
        env = env.env
    return flattened


def _as_function(policy: Any, deterministic: bool) -> Callable[..., Any]:
    if isinstance(policy, types.MethodType) and policy.__name__ == "predict":
        policy = policy.__self__
    if hasattr(policy, "policy_class") and hasattr(policy, "predict"):
        if getattr(policy.get_vec_normalize_env(), "norm_obs", False):
            raise InputError("the model was trained on observations from VecNormalize; train it with norm_obs=False")
        return _Model(policy, deterministic)
    if not callable(policy) or isinstance(policy, type) or hasattr(policy, "predict"):
        raise InputError(
            "a policy is a function from an observation to an action, or a whole Stable-Baselines3 model, "
            f"not {policy!r:.60}"
        )
    if not deterministic:
        raise InputError("deterministic=False is for a model; a function draws from its parameter rng")
    return _by_value(policy) if isinstance(policy, types.FunctionType) else policy


def _by_value(function: types.FunctionType) -> types.FunctionType:
    """The same function, as if a notebook had defined it.

    A sweep knows a file's function by the file's text alone, and would miss weights that the file has loaded.
    """
    twin = types.FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    twin.__kwdefaults__, twin.__module__ = function.__kwdefaults__, "__main__"
    vars(twin).update(vars(function))
    return twin


class _Model:
    """A Stable-Baselines3 model. Copying or pickling it gives its network alone, with the weights of that moment.

    The rest of a model holds environments, which cannot be pickled, and clocks, which would change its fingerprint.
    """

    def __init__(self, model: Any, deterministic: bool) -> None:
        self._model, self._deterministic = model, deterministic

    def __call__(self, observation: Any, rng: np.random.Generator) -> Any:
        return deepcopy(self)(observation, rng)

    def __reduce__(self) -> tuple[Any, ...]:
        model = self._model
        weights = {name: tensor.cpu().numpy().copy() for name, tensor in model.policy.state_dict().items()}
        both_spaces = deepcopy((model.observation_space, model.action_space))
        for space in both_spaces:
            space.seed(0)
        arguments = model.policy_class, both_spaces, model.policy_kwargs, weights, self._deterministic
        if not self._deterministic and hasattr(model, "exploration_rate"):
            return _ExploringNetwork, (float(model.exploration_rate), *arguments)
        return _Network, arguments


class _Network:
    """Runs on the CPU, wherever it was trained, and leaves torch's own generator as it was."""

    def __init__(
        self, kind: type, both_spaces: Any, options: Mapping[str, Any], weights: Mapping[str, Any], deterministic: bool
    ) -> None:
        import torch

        self._arguments = kind, both_spaces, options, weights, deterministic
        self._deterministic, self._state = deterministic, None
        with torch.random.fork_rng(devices=[]):
            self._network = kind(*both_spaces, lambda progress: 0.0, **options)
        self._network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def __call__(self, observation: Any, rng: np.random.Generator) -> Any:
        import torch

        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            action, self._state = self._network.predict(observation, self._state, deterministic=self._deterministic)
        return action

    def __reduce__(self) -> tuple[Any, ...]:
        return _Network, self._arguments


class _ExploringNetwork(_Network):
    """A DQN's network always takes the best action. Its model adds the random ones, so they are added here."""

    def __init__(self, rate: float, kind: type, both_spaces: Any, *others: Any) -> None:
        super().__init__(kind, both_spaces, *others)
        self._rate, self._actions = rate, both_spaces[1]

    def __call__(self, observation: Any, rng: np.random.Generator) -> Any:
        if rng.random() < self._rate:
            return self._actions.start + rng.integers(self._actions.n)
        return super().__call__(observation, rng)

    def __reduce__(self) -> tuple[Any, ...]:
        return _ExploringNetwork, (self._rate, *self._arguments)
