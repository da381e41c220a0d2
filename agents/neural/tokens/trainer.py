"""Gradient steps on batches of tokens, shared among all of JAX's devices."""

import ctypes
import platform
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from numpy.typing import NDArray

from teachsim.core.examples import Mask

from ..recurrent_model import RecurrentNetwork
from ..transformer_model import (
    Attention,
    Decoder,
    cpu_attention,
    fused_attention,
    standard_attention,
)
from .batches import Pass, Passes, packed_passes, sorted_passes
from .cpu_gradient import cpu_gradient

Model = Decoder | RecurrentNetwork
Losses = Callable[[], NDArray[np.float32]]
_ACCELERATOR_ROWS = 64
"""The rows in one pass, on each device of an accelerator."""
_AMPERE = 8
"""The first compute capability with bfloat16 products."""


class Recipe(Protocol):
    """What a trainer needs of a learner's options."""

    @property
    def batch_size(self) -> int: ...

    def rate_at(self, step: int) -> float: ...

    def direction(self) -> optax.GradientTransformation: ...


class State(NamedTuple):
    params: Any
    """A ``Model``."""
    optimizer: Any


class Trainer:
    """Takes gradient steps on batches of tokens.

    A batch goes through the model in several passes, so that little is wasted on padding. The gradient is that of the
    whole batch. No call waits for the device, so the next problems can be made while it works.
    """

    def __init__(self, recipe: Recipe, passes: Passes, dtype: str, head_size: int = 0) -> None:
        self._recipe, self._passes = recipe, passes
        chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
        devices = jax.local_devices(backend=chosen) if chosen is None or isinstance(chosen, str) else [chosen]
        on_cpu = devices[0].platform == "cpu"
        self.dtype = _dtype_for(devices[0]) if dtype == "auto" else dtype
        self._attention = _attention_for(devices[0], self.dtype, head_size)
        share = -(-recipe.batch_size // len(devices))
        self._rows = len(devices) * min(share, passes.cpu_rows if on_cpu else _ACCELERATOR_ROWS)
        self._packs = passes.may_pack and not on_cpu
        self._uses_kernel = passes.may_use_kernel and on_cpu and len(devices) == 1 and self.dtype == "float32"
        self._devices = [device.id for device in devices], devices[0].platform
        if on_cpu:
            _keep_freed_memory()

    def _sharding(self, *axes: str) -> NamedSharding:
        """Build a sharding from the devices' ids. Devices cannot be copied, so a learner must not hold them."""
        ids, backend = self._devices
        devices = [device for device in jax.local_devices(backend=backend) if device.id in ids]
        return NamedSharding(Mesh(np.array(devices), ("problems",)), PartitionSpec(*axes))

    def placed(self, state: State) -> State:
        """Replicate the training state on every device."""
        copies: State = jax.device_put(state, self._sharding())
        return copies

    def start(self, params: Model) -> State:
        return self.placed(State(params, jax.jit(self._recipe.direction().init)(params)))

    def step(self, state: State, number: int, tokens: NDArray[np.int32], predicted: Mask) -> tuple[State, Losses]:
        """Take one step on the mean loss of the predicted tokens.

        Args:
            state: The weights and the optimiser's state.
            number: The number of steps before this one, which sets the learning rate.
            tokens: A sequence in each row, padded at its end with the token 0.
            predicted: Which of those tokens the model must predict from the ones before them.

        Returns:
            The next state, and a function that waits for the device and gives each row's greatest loss before the step.
            Sequences that were packed together get the greatest among them.
        """
        gradient, losses = self._gradient(state.params, tokens, predicted)
        return _descend(state, gradient, np.float32(self._recipe.rate_at(number)), self._recipe.direction()), losses

    def _gradient(self, params: Any, tokens: NDArray[np.int32], predicted: Mask) -> tuple[Any, Losses]:
        if self._uses_kernel:
            gradient, by_row = cpu_gradient(params, tokens, predicted)
            return gradient, lambda: by_row
        if self._packs:
            passes, row_of = packed_passes(tokens, predicted, len(self._devices[0]))
        else:
            passes, row_of = sorted_passes(tokens, predicted, self._rows, self._passes.width_for)
        options = self._attention, self.dtype, self._passes.last_only
        share, gradient, losses = np.float32(1 / predicted.sum()), _zeros_like(params), []
        for rows in jax.device_put(passes, self._sharding("problems")):
            gradient, greatest = _add_gradient(gradient, params, rows, share, *options)
            losses.append(greatest)
        return gradient, lambda: np.concatenate(losses)[row_of]


def token_losses(
    params: Model, tokens: Any, predicted: Any, attention: Attention, dtype: str, last_only: bool = False
) -> Array:
    """The cross-entropy of each predicted token, and 0 for the others. The weights are cast, and kept in float32."""
    cast = jax.tree.map(lambda leaf: leaf.astype(dtype), params)
    logits, first = cast(tokens[:, :-1], attention=attention, last_only=last_only), -1 if last_only else 1
    logits, due = logits.astype(jnp.float32), tokens[:, first:]
    if jax.default_backend() == "cpu":
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, due)
    else:  # without indexing, for the reason that ``looked_up`` gives
        losses = optax.softmax_cross_entropy(logits, jax.nn.one_hot(due, logits.shape[-1]))
    return jnp.multiply(losses, predicted[:, first:])


def _within_sequences(attention: Attention, positions: Any) -> Attention:
    """Hide from each token the sequences before its own. RoPE needs no telling, since it sees only distances."""
    places = jnp.arange(positions.shape[1])
    return partial(attention, mask=(places >= (places - positions)[:, :, None])[:, None])


@jax.jit
def _zeros_like(params: Model) -> Any:
    return jax.tree.map(lambda leaf: leaf * 0, params)  # a constant would not be on the weights' devices


@partial(jax.jit, static_argnames=("attention", "dtype", "last_only"), donate_argnames="gradient")
def _add_gradient(
    gradient: Any, params: Model, rows: Pass, share: Array, attention: Attention, dtype: str, last_only: bool
) -> tuple[Any, Array]:
    if rows.positions is not None:
        attention = _within_sequences(attention, rows.positions[:, :-1])

    def summed(params: Model) -> tuple[Array, Array]:
        losses = token_losses(params, rows.tokens, rows.predicted, attention, dtype, last_only)
        return losses.sum(), losses.max(axis=1)

    added, greatest = jax.grad(summed, has_aux=True)(params)
    return jax.tree.map(lambda old, new: old + share * new, gradient, added), greatest


@partial(jax.jit, static_argnames="direction")
def _descend(state: State, gradient: Any, rate: Array, direction: optax.GradientTransformation) -> State:
    updates, optimizer = direction.update(gradient, state.optimizer, state.params)
    return State(jax.tree.map(lambda weights, update: weights - rate * update, state.params, updates), optimizer)


def _cuda_generation(device: Any) -> int | None:
    """The whole part of an NVIDIA GPU's compute capability. Other devices have none, or a name such as gfx90a."""
    version = re.fullmatch(r"(\d+)\.\d+", str(getattr(device, "compute_capability", "")))
    return int(version[1]) if version else None


def _has_bfloat16(device: Any) -> bool:
    generation = _cuda_generation(device)
    return device.platform != "cpu" and (generation is None or generation >= _AMPERE)


def _dtype_for(device: Any) -> str:
    return "bfloat16" if _has_bfloat16(device) else "float32"


def _attention_for(device: Any, dtype: str, head_size: int) -> Attention:
    # In bfloat16, JAX's own attention demands a product that GPUs before Ampere refuse, with or without cuDNN.
    if device.platform == "cpu" or (dtype == "bfloat16" and not _has_bfloat16(device)):
        return cpu_attention
    fits_cudnn = dtype == "bfloat16" and head_size % 8 == 0 and head_size <= 128
    return fused_attention if fits_cudnn and _cuda_generation(device) else standard_attention


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from handing each step's buffers back to the system. The page faults took a third of the time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for option, size in ((trim_threshold, 1 << 30), (top_pad, 64 << 20), (mmap_threshold, 32 << 20)):
            ctypes.CDLL(None).mallopt(option, size)
