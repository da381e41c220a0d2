"""Other forms of the environments."""

import json
import os
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces

from teachsim.core.exceptions import InputError
from teachsim.core.spaces import BitCoded
from teachsim.loop.observers import Transcript
from teachsim.loop.record import Record

from .cube import from_weights
from .noise import Noise, flippable_outputs
from .queries import ASK, DRAW, SUBMIT, Action, QueriesEnv
from .spaces import HypothesisSpace
from .trial_env import CACHE, NOISE, Info, TrialEnv


class FloatWeights(gymnasium.ActionWrapper[Any, Any, Action], gymnasium.utils.RecordConstructorArgs):
    """A wrapper of ``Queries-v0`` in which every action submits a halfspace, as a vector of its weights and bias.

    Floats stand for the exact real numbers that they hold. Scale does not change a hypothesis's predictions, so the
    ``Box`` runs from -1 to 1. Numbers outside it are taken as they are, and never clipped. With several outputs or
    classes, the vector holds the weights and bias of each, one after another.

    Args:
        env: A ``Queries-v0`` environment whose inputs are bits.
    """

    def __init__(self, env: gymnasium.Env[Any, Action]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        n_inputs, self._outputs = _linear_sizes(env, "FloatWeights")
        self.action_space = spaces.Box(-1, 1, (len(self._outputs.bit_names) * (n_inputs + 1),), np.float64)

    def action(self, action: Any) -> Action:
        numbers = np.asarray(action, object)  # a cast to any float type could round
        if numbers.shape != self.action_space.shape:
            raise InputError(
                f"expected the weights and then the bias, in shape {self.action_space.shape}, "
                f"but got shape {numbers.shape}"
            )
        return SUBMIT, from_weights(numbers, self._outputs)


class FlatActions(gymnasium.ActionWrapper[Any, Any, Action], gymnasium.utils.RecordConstructorArgs):
    """A wrapper that puts all three actions of ``Queries-v0`` in one ``Box``, for libraries that take no ``OneOf``.

    The largest of the first three numbers picks ``ASK``, ``SUBMIT`` or ``DRAW``. The next ``d`` numbers are the input
    to ask about, with a 1 where they are positive. The rest are the weights and the bias to submit, ``d + 1`` numbers
    for each output or class.

    Args:
        env: A ``Queries-v0`` environment whose inputs are ``d`` bits.
    """

    def __init__(self, env: gymnasium.Env[Any, Action]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._n_inputs, self._outputs = _linear_sizes(env, "FlatActions")
        n_weights = len(self._outputs.bit_names) * (self._n_inputs + 1)
        self.action_space = spaces.Box(-1, 1, (3 + self._n_inputs + n_weights,), np.float32)

    def action(self, action: Any) -> Action:
        numbers = np.asarray(action)
        if numbers.shape != self.action_space.shape or numbers.dtype.kind not in "fiu":
            raise InputError(f"expected numbers in shape {self.action_space.shape}, but got {action!r:.60}")
        if not np.isfinite(numbers).all():
            raise InputError(f"an action holds finite numbers, not {numbers[~np.isfinite(numbers)][0]}")
        kinds, bits, weights = np.split(numbers, [3, 3 + self._n_inputs])
        kind = int(kinds.argmax())
        if kind == SUBMIT:
            return SUBMIT, from_weights(weights, self._outputs)
        return (ASK, (bits > 0).astype(np.int8)) if kind == ASK else (DRAW, 0)


def _linear_sizes(env: gymnasium.Env[Any, Any], wrapper: str) -> tuple[int, BitCoded]:
    """The number of inputs, and the outputs, of the halfspaces that a wrapper would submit."""
    hypotheses = env.action_space[SUBMIT] if isinstance(env.action_space, spaces.OneOf) else None
    if not isinstance(hypotheses, HypothesisSpace):
        raise InputError(f"{wrapper} wraps teachsim/Queries-v0, not actions in {env.action_space}")
    if hypotheses.n_inputs is None or not isinstance(hypotheses._outputs, BitCoded):
        raise InputError(f"{wrapper} submits halfspaces, so it needs a task with bits in, and bits or a class out")
    return hypotheses.n_inputs, hypotheses._outputs


class _Setting(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A wrapper that only passes an option to ``reset``. The trial applies it, so wrappers may come in any order."""

    def __init__(self, env: gymnasium.Env[Any, Any], key: str, value: object) -> None:
        super().__init__(env)
        self._option = {key: value}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """Start a new episode, to which this wrapper applies.

        Args:
            seed: The trial's seed. By default it is drawn from the environment's generator.
            options: With ``{"task": task}``, this episode uses that task.

        Returns:
            The first observation and the info.
        """
        if options and not self._option.keys().isdisjoint(options):
            raise InputError(f"an environment takes one {type(self).__name__}, not two")
        return self.env.reset(seed=seed, options={**(options or {}), **self._option})


class CacheQueries(_Setting, gymnasium.utils.RecordConstructorArgs):
    """A wrapper under which asking for a label that the episode has already given is free, and is not counted.

    Args:
        env: A ``Queries-v0`` environment.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        if not isinstance(env.unwrapped, QueriesEnv):
            raise InputError(f"CacheQueries wraps teachsim/Queries-v0, not {env.unwrapped}")
        super().__init__(env, CACHE, True)


class NoisyLabels(_Setting, gymnasium.utils.RecordConstructorArgs):
    """A wrapper that flips some of the labels that the learner receives. The verdict still uses the true target.

    Each of several outputs is flipped on its own, and a class turns into any other class.

    Args:
        env: Any of teachsim's environments, on a task whose outputs are bits or classes.
        rate: The chance that a label is flipped.
        persistent: Whether an input keeps the label that it was first given in the episode.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], rate: float, persistent: bool = False) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, rate=rate, persistent=persistent)
        flippable_outputs(_trial_env(env, "NoisyLabels")._episodes.example.task.piece)
        if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 <= float(rate) <= 1:
            raise InputError(f"the rate of noise must be a number from 0 to 1, not {rate!r}")
        super().__init__(env, NOISE, Noise(float(rate), bool(persistent)))


class RecordTranscript(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """A wrapper that keeps each example that the learner receives, as ``teachsim.run(..., transcript=True)`` does.

    Args:
        env: Any of teachsim's environments.
        path: If given, the record of each episode that ends is appended to this file, as a line of JSON.

    Attributes:
        transcript: A dict for each example of the current episode, with its ``input``, ``label`` and ``round``, and
            whether it was an ``error``.
        last_record: The ``Record`` of the latest episode that ended, with its transcript, or None before the first.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], path: str | os.PathLike[str] | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, path=path)
        super().__init__(env)
        self._core = _trial_env(env, "RecordTranscript")
        self._path = None if path is None else Path(path).expanduser().absolute()
        self._append("")  # so that a bad path is refused before any episode
        self.transcript: list[dict[str, Any]] = []
        self.last_record: Record | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """Start a new episode, with an empty ``transcript``.

        Args:
            seed: The trial's seed. By default it is drawn from the environment's generator.
            options: With ``{"task": task}``, this episode uses that task.

        Returns:
            The first observation and the info.
        """
        result = self.env.reset(seed=seed, options=options)
        self.transcript = []
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        """Take a step, and add its examples to ``transcript``.

        Args:
            action: An action of the wrapped environment.

        Returns:
            That environment's observation, reward, terminated, truncated and info.
        """
        if (trial := self._core._trial) is None:
            return self.env.step(action)  # which asks for a reset
        task = trial.setup.task.piece
        trial.observers.append(this_step := Transcript(task, trial.watcher))
        try:
            result = self.env.step(action)
        finally:
            trial.observers.remove(this_step)
        # An answer from the cache has no entry. The info has the labels that the learner received, with any noise.
        for entry, (_, label) in zip(this_step.entries(), result[-1]["examples"], strict=False):
            [received] = task.output_space.to_json(np.fromiter([label], object, 1))
            self.transcript.append({**entry, "label": received})
        if trial.outcome is not None and self._core.last_record is not None:
            self.last_record = replace(self._core.last_record, transcript=list(self.transcript))
            self._append(json.dumps(self.last_record.to_json()) + "\n")
        return result

    def _append(self, line: str) -> None:
        if self._path is None:
            return
        try:
            with self._path.open("ab") as file:  # one write a line, so that the workers of make_vec can share a file
                file.write(line.encode())
        except OSError as error:
            raise InputError(f"cannot write transcripts to {self._path}: {error.strerror}") from None


def _trial_env(env: gymnasium.Env[Any, Any], wrapper: str) -> TrialEnv[Any, Any]:
    if not isinstance(env.unwrapped, TrialEnv):
        raise InputError(f"{wrapper} wraps an environment of teachsim, not {env.unwrapped}")
    return env.unwrapped
