"""Bit vectors. Input 0 is the first character of a bit string and the top bit of its index."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.core.spaces import checked_bits

Bits = NDArray[Any]
MAX_INPUTS = 4096


def check_input_count(n_inputs: int) -> None:
    if not 1 <= n_inputs <= MAX_INPUTS:
        raise InputError(f"a task has between 1 and {MAX_INPUTS} input bits, not {n_inputs}")


def from_indices(indices: Iterable[int] | NDArray[np.integer[Any]], n_inputs: int) -> Bits:
    """The inputs at these places in the order of bit strings."""
    width = (n_inputs + 7) // 8
    if isinstance(indices, np.ndarray) and indices.dtype != object:
        octets = indices.astype(">u8").view(np.uint8).reshape(-1, 8)[:, 8 - width :]
    else:
        joined = b"".join(int(index).to_bytes(width, "big") for index in indices)
        octets = np.frombuffer(joined, np.uint8).reshape(-1, width)
    return np.ascontiguousarray(np.unpackbits(octets, axis=1)[:, 8 * width - n_inputs :]).view(np.int8)


def whole_cube(n_inputs: int) -> Bits:
    """Every input, in the order of bit strings."""
    return from_indices(np.arange(1 << n_inputs), n_inputs)


def cube_in_blocks(n_inputs: int, block_bits: int = 16) -> Iterator[Bits]:
    """Every input, in the order of bit strings, a block at a time."""
    size = 1 << min(n_inputs, block_bits)
    return (from_indices(np.arange(start, start + size), n_inputs) for start in range(0, 1 << n_inputs, size))


def random_bits(n: int, n_inputs: int, rng: np.random.Generator) -> Bits:
    octets = rng.integers(0, 256, (n, (n_inputs + 7) // 8), np.uint8)
    return np.unpackbits(octets, axis=1, count=n_inputs).view(np.int8)


def checked_batch(inputs: object, n_inputs: int) -> Bits:
    """Check that the inputs are rows of bits, without copying them. Exact arithmetic and rounding bounds need that."""
    bits = np.asarray(inputs)
    if bits.ndim != 2 or bits.shape[1] != n_inputs:
        raise InputError(f"expected inputs of shape (n, {n_inputs}), but got {bits.shape}")
    if bits.dtype != np.int8:
        checked_bits(bits, "inputs are made of 0 and 1")
    return bits


def subset_sums(weights: Iterable[int], dtype: type) -> NDArray[Any]:
    """The weighted sum of every bit string over these weights, in the order of the strings."""
    sums: NDArray[Any] = np.zeros(1, dtype)
    for weight in reversed(list(weights)):
        sums = np.concatenate([sums, sums + weight])
    return sums
