"""A trained policy's weights, and their file."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.files.source import MAX_FILE_BYTES
from teachsim.files.tensors import read_tensors
from teachsim.files.writing import replacing

from .fit import Training
from .teacher_seat import seat_of

FORMAT_VERSION = 2
"""Version 2 adds the array ``training``. A policy that does not know its training is still written as version 1."""
_VERSION_KEY, _TRAINING_KEY = "teachsim_format", "training"
Array = NDArray[Any]


@dataclass(frozen=True)
class TrainedPolicy:
    """A trained policy as plain arrays, which can be stored without a pickle and run without PyTorch.

    It holds the actor network of PPO. Called with an observation and a NumPy generator, it draws an action. For a flat
    observation, the last layer has a score for each action. For an observation with a row of features for each action,
    the last layer has one output, and the same layers score every row.

    Attributes:
        layers: A pair of weights and a bias for each layer, with tanh between the layers. The weights have a row for
            each input and a column for each output.
    """

    layers: tuple[tuple[Array, Array], ...]

    @cached_property  # not a field, since a sweep's key covers fields, and this changes no action
    def training(self) -> Training | None:
        """The ``tasks``, ``features`` and ``settings`` that the policy was trained with, or None if unknown."""
        return None

    def trained_in(self, env: gymnasium.Env[Any, Any]) -> "TrainedPolicy":
        """Note the environment that the policy was trained in, so that ``register_policy`` can warn of another one.

        Args:
            env: A ``Teaching-v0`` or ``Curriculum-v0`` environment.

        Returns:
            A policy with the same weights, whose ``training`` describes ``env`` and is saved with it.
        """
        return self._with_training(Training.of(seat_of(env)))

    def _with_training(self, training: Training) -> "TrainedPolicy":
        policy = TrainedPolicy(self.layers)
        vars(policy)["training"] = training
        return policy

    def chances(self, observation: Array) -> Array:
        """Compute the policy's distribution over the actions.

        Args:
            observation: One observation of the environment.

        Returns:
            The chance of each action. Among rows of features, a row whose first feature, ``present``, is 0 has chance
            0.
        """
        values = observation = np.asarray(observation, np.float64)
        for index, (weights, bias) in enumerate(self.layers):
            values = (np.tanh(values) if index else values) @ weights + bias
        if observation.ndim == 2 and values.shape[1] == 1:
            values = np.where(observation[:, 0] > 0, values[:, 0], -np.inf)
        odds: Array = np.exp(values - values.max())
        return odds / float(odds.sum())

    def __call__(self, observation: Array, rng: np.random.Generator) -> int:
        chances = self.chances(observation)
        return int(rng.choice(len(chances), p=chances))

    def save(self, path: str | Path) -> None:
        """Write the weights and ``training`` to a NumPy archive.

        Args:
            path: The file to write. ``.npz`` is added to a name that lacks it, as NumPy does.
        """
        arrays: dict[str, Any] = {_VERSION_KEY: np.array(FORMAT_VERSION if self.training else 1)}
        if self.training:
            arrays[_TRAINING_KEY] = np.frombuffer(json.dumps(asdict(self.training)).encode(), np.uint8)
        for index, (weights, bias) in enumerate(self.layers):
            arrays |= {f"weights_{index}": weights, f"bias_{index}": bias}
        with replacing(str(path).removesuffix(".npz") + ".npz") as file:
            np.savez(file, **arrays)

    @staticmethod
    def load(path: str | Path) -> "TrainedPolicy":
        """Read a policy that ``save`` wrote.

        Args:
            path: The file to read.

        Returns:
            The policy.

        Raises:
            InputError: The file cannot be read, or is not such a policy.
        """
        try:
            with Path(path).expanduser().open("rb") as file:
                arrays = read_tensors(file.read(MAX_FILE_BYTES))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{path} is not a policy that teachsim saved: {error}") from None
        version = np.ravel(arrays.pop(_VERSION_KEY, 1)).tolist()
        if version == [1]:
            return TrainedPolicy(_read_layers(arrays, path))
        if version != [FORMAT_VERSION]:
            raise InputError(f"{path} has a later format than version {FORMAT_VERSION}; upgrade teachsim")
        training = _read_training(arrays.pop(_TRAINING_KEY, np.zeros(0)), path)
        return TrainedPolicy(_read_layers(arrays, path))._with_training(training)


def _read_layers(arrays: dict[str, Array], path: str | Path) -> tuple[tuple[Array, Array], ...]:
    names = [(f"weights_{index}", f"bias_{index}") for index in range(max(len(arrays) // 2, 1))]
    if set(arrays) != {name for pair in names for name in pair}:
        raise InputError(f"{path} must hold the arrays weights_0, bias_0, weights_1 and so on, and no others")
    if not all(array.dtype.kind in "fiu" and np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{path} holds a weight that is not a finite number")
    layers = tuple((arrays[weights], arrays[bias]) for weights, bias in names)
    for index, (weights, bias) in enumerate(layers):
        follows = index == 0 or weights.shape[:1] == layers[index - 1][1].shape
        if weights.ndim != 2 or bias.shape != weights.shape[1:] or not follows:
            raise InputError(f"{path}: the shapes of layer {index}, {weights.shape} and {bias.shape}, do not fit")
    return layers


def _read_training(array: Array, path: str | Path) -> Training:
    try:
        fields = json.loads(array.tobytes())
    except (ValueError, RecursionError):
        fields = None
    match fields:
        case {"tasks": list(tasks), "features": list(features), "settings": dict(settings)} if all(
            isinstance(text, str) for text in (*tasks, *features, *settings.values())
        ):
            return Training(tasks, features, settings)
    raise InputError(f"{path}: the array {_TRAINING_KEY}, which says how the policy was trained, is missing or damaged")
