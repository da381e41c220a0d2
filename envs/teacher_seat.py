"""What the two environments share in which the agent is the teacher."""

from abc import ABC, abstractmethod
from typing import Any

from gymnasium import Space

from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.learner import BaseLearner, Learner
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.loop.passive import PassiveTrial
from teachsim.loop.setup import Options, Setup
from teachsim.loop.view import checked_inputs

from .episodes import Episodes
from .noise import NoisyTrial
from .trial_env import NOISE, Info, TrialEnv, as_cost, info_of


class Codec(ABC):
    """Turns a teacher's ``View`` into an observation, and an action into the inputs to show.

    It works from the view alone and draws only from ``view.rng``, so a policy acts the same in an environment
    and as a teacher in ``teachsim.run``. ``observe`` is called once before each action, and once after the last.
    """

    needs: frozenset[str] = frozenset()
    """As ``Teacher.needs``."""
    checks_inputs: bool = False
    """Whether ``inputs`` makes sure itself that they are the task's and in its domain, so that nobody else need."""
    feature_names: tuple[str, ...] = ()
    """The columns of an observation that has a row for each action. Such a codec has the same spaces at every size."""
    observation_space: Space[Any]
    action_space: Space[Any]

    @abstractmethod
    def start(self, task: Task, learner: BaseLearner) -> None:
        """Forget everything, and set both spaces. Raise ``InputError`` to refuse a pairing."""

    @abstractmethod
    def observe(self, view: View) -> Any:
        """A new member of ``observation_space``."""

    @abstractmethod
    def inputs(self, view: View, action: Any) -> Inputs:
        """At least one input of the domain. An invalid action raises ``InputError`` before anything changes."""

    def settings(self) -> dict[str, Any]:
        """The environment's arguments that change what a policy sees or does."""
        return {}


class _Agent(Teacher):
    """Stands for the agent when the pairing is checked, and in the record."""

    name = "agent"
    answers_equivalence = False

    def __init__(self, codec: Codec) -> None:
        self.codec = codec
        self.needs = codec.needs

    def start(self, task: Task, learner: BaseLearner) -> None:
        if not isinstance(learner, Learner):
            raise InputError("the learner picks its own queries, and only a passive one can be taught")
        self.codec.start(task, learner)

    def __call__(self, view: View) -> Inputs:
        raise InputError("the agent's inputs come through the environment's step")


class TeacherSeatEnv(TrialEnv[Any, Any], ABC):
    """An episode is one trial of a passive learner, and ``reset(seed=s)`` starts the trial with seed ``s``.

    Each sample costs ``sample_cost``, and a step earns ``shaping`` times the fall in the share of the domain that
    is wrong. Only a proof terminates. A subclass gives ``new_codec``, which must work before this ``__init__``.
    """

    _trial: PassiveTrial | None = None

    def __init__(
        self,
        task: object,
        learner: object,
        *,
        budget: int | None = None,
        schedule: str | None = None,
        sample_cost: float = 1.0,
        shaping: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        self._sample_cost = as_cost(sample_cost, "sample_cost")
        self._shaping = as_cost(shaping, "shaping")
        options, codec = Options(budget, schedule=schedule), self.new_codec()
        any_size = bool(codec.feature_names)
        super().__init__(Episodes(task, lambda _: learner, _Agent(codec), options, any_size), render_mode)
        self._codec = _codec_of(self._episodes.example.teacher.piece)
        self.observation_space, self.action_space = self._codec.observation_space, self._codec.action_space
        for setup in self._episodes.examples:
            self._fitting_codec(setup)
        self._under_way = False
        self._error = 0.0

    @property
    def feature_names(self) -> tuple[str, ...]:
        """With ``features=True``, the name of each column of an observation. Otherwise it is empty."""
        return self._codec.feature_names

    @abstractmethod
    def new_codec(self) -> Codec:
        """A codec with this environment's settings, not yet started. Each episode gets a deep copy of one."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """Start a new episode, with a fresh learner.

        Args:
            seed: The trial's seed. By default it is drawn from the environment's generator.
            options: With ``{"task": task}``, this episode uses that task.

        Returns:
            The first observation and the info.
        """
        self._under_way = False
        setup = self._next_setup(seed, options)
        codec = self._fitting_codec(setup)
        learner, noise = setup.learner.piece, (options or {}).get(NOISE)
        assert isinstance(learner, Learner)
        self._codec = codec
        self._trial = trial = NoisyTrial(setup, learner, noise) if noise else PassiveTrial(setup, learner)
        self._view = trial.view()
        if trial.outcome is not None:  # Gymnasium cannot end an episode here, so the first step will say so
            self._keep_record(trial)
        self._error = self._shaped_error()
        report = self._report(trial, None)
        self._under_way = True
        return report

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Show the learner the examples that an action stands for.

        Args:
            action: A member of ``action_space``: an input, or the number of a candidate or of a level.

        Returns:
            Gymnasium's observation, reward, terminated, truncated and info. The info holds the step's ``examples``, the
            ``outcome`` and the counts so far.

        Raises:
            InputError: The action is invalid, or no episode is under way. Nothing has changed.
        """
        trial = self._trial
        if trial is None or not self._under_way:
            raise InputError("no episode is under way; call reset first")
        before, examples = trial.samples, None
        if trial.outcome is None:
            inputs = self._codec.inputs(self._view, action)
            if not self._codec.checks_inputs:
                inputs = checked_inputs(trial.setup.task.piece, inputs)
            if len(inputs) == 0:
                raise InputError("an action must show at least one input")
            trial.show(inputs)
            examples = trial.last_shown
            if trial.outcome is not None:
                self._under_way = False
                self._keep_record(trial)
        else:  # reset kept the record, before its observation made any probe
            self._under_way = False
        observation, info = self._report(trial, examples)
        reward = self._sample_cost * (before - info["samples"])
        if self._shaping:
            error, self._error = self._error, self._shaped_error()
            reward += error - self._error
        return observation, reward, trial.outcome == "exact", trial.outcome not in (None, "exact"), info

    def _fitting_codec(self, setup: Setup) -> Codec:
        codec = _codec_of(setup.teacher.piece)
        for own, needed in (self.action_space, codec.action_space), (self.observation_space, codec.observation_space):
            if own != needed:
                raise InputError(
                    f"task {setup.task.name!r} with seed {setup.seed} needs the space {needed}, "
                    f"but the environment has {own}"
                )
        return codec

    def _shaped_error(self) -> float:
        return self._shaping * float(self._view.error_mass()) if self._shaping else 0.0

    def _report(self, trial: PassiveTrial, examples: Examples | None) -> tuple[Any, Info]:
        return self._codec.observe(self._view), info_of(trial, examples)


def seat_of(env: object) -> TeacherSeatEnv:
    """The environment inside any wrappers. Raises ``InputError`` if the agent is not its teacher."""
    if not isinstance(seat := getattr(env, "unwrapped", None), TeacherSeatEnv):
        raise InputError(
            "the policy's environment must be one teachsim/Teaching-v0 or teachsim/Curriculum-v0, "
            f"as gymnasium.make gives it, not {env!r:.80}"
        )
    return seat


def _codec_of(teacher: Teacher) -> Codec:
    assert isinstance(teacher, _Agent)
    return teacher.codec
