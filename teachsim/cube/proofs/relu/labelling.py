"""A ReLU network's exact labels on the whole cube: short numbers propose, and close calls are settled exactly."""

import importlib.util
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Labels
from teachsim.core.exceptions import unknown
from teachsim.core.rounding import error_bounds
from teachsim.core.xla import configure_xla
from teachsim.cube.functions.bits import from_indices
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.relu.audit import require_agreement, with_planted_errors
from teachsim.cube.proofs.relu.screen import make_screen
from teachsim.cube.proofs.relu.tables import UNSURE, leading_rows, make_tables

KERNEL_FROM = 13
"""Inputs. Below this, loading the kernel would take longer than plain NumPy."""
_DEVICE_FROM = 26
_LOW_BITS = 7
_AUDITED = 128
_BLOCKS_AT_ONCE = {"cpu": 16, "jax": 256}
_DEVICE_THREADS = 8
"""At most. They settle close calls while the device works, and each holds two of its large batches."""
_SETTING = "TEACHSIM_ENUMERATE_ON"


def kernel_applies(network: ReluNetwork, block_bits: int) -> bool:
    finite = np.isfinite(error_bounds(network.floats, np.float64)[-1])
    return network.n_inputs >= KERNEL_FROM and block_bits >= _LOW_BITS and bool(finite)


class _Kernel:
    """The compiled code, with one network's tables."""

    def __init__(self, network: ReluNetwork, block_bits: int) -> None:
        self._network, self._block_bits = network, block_bits
        quick, fine = (make_tables(network, block_bits, _LOW_BITS, dtype) for dtype in (np.float32, np.float64))
        assert fine is not None
        self.where = _where(network.n_inputs) if quick else "cpu"
        self._screen, self._quick, self._fine = make_screen(network, fine), quick or fine, fine

    def propose(self, blocks: range) -> NDArray[np.int8]:
        """A row of 0, 1 or ``UNSURE`` for each block."""
        from teachsim.cube.proofs.relu import kernel

        leading = leading_rows(self._network, self._block_bits, blocks)
        if self.where == "jax":
            from teachsim.cube.proofs.relu import device_kernel

            return kernel.settle_close_calls(self._fine, leading, device_kernel.label_blocks(self._quick, leading))
        return kernel.label_blocks(self._screen, self._quick, self._fine, leading)

    def audit(self, blocks: range, proposed: NDArray[np.int8], plant: bool) -> None:
        """Compare some proposed labels with NumPy's. With ``plant``, do so for a twin with planted errors too."""
        places = np.append(np.random.default_rng(0).integers(proposed.size, size=_AUDITED - 2), [0, proposed.size - 1])
        inputs = from_indices(places + (blocks.start << self._block_bits), self._network.n_inputs)
        labels = proposed.reshape(-1)[places]
        sure = labels != UNSURE
        remedy = f"set {_SETTING}=cpu, and " if self.where == "jax" else ""
        require_agreement(
            "the compiled kernel", inputs[sure], labels[sure] == self._network.predict(inputs[sure]), remedy
        )
        twin = with_planted_errors(self._network, inputs, self._quick.low.dtype.type) if plant else None
        if twin is not None and kernel_applies(twin, self._block_bits):
            kernel = _Kernel(twin, self._block_bits)
            kernel.audit(blocks, kernel.propose(blocks), plant=False)


class NetworkLabeller:
    """Called with a block's number. Asked for consecutive ones, it works ahead in threads.

    The first batch of each size is audited, so no label leaves it from code that has not been checked.
    """

    def __init__(self, network: ReluNetwork, block_bits: int) -> None:
        self._network, self._block_bits = network, block_bits
        self._count = 1 << (network.n_inputs - block_bits)
        self._kernel = _Kernel(network, block_bits)
        self._audited: set[int] = set()
        self._held = range(0)
        self._coming: deque[tuple[range, Future[NDArray[np.int8]]]] = deque()

    def __call__(self, block: int) -> Labels:
        if block not in self._held:
            if block == self._held.stop > 0:
                self._work_ahead()
                self._held, coming = self._coming.popleft()
                self._labels = coming.result()
            else:  # a search for one error often ends in its first block
                self._coming.clear()
                self._audited.clear()  # an audit may have been among the batches that were dropped
                self._held = range(block, block + 1)
                self._labels = self._job(self._held)()
        labels: Labels = self._labels[block - self._held.start]
        return labels

    @cached_property
    def _threads(self) -> tuple[ThreadPoolExecutor, int]:
        """Python's threads, since Numba's own spin while they wait, which ruins a busy machine."""
        from teachsim.cube.proofs.relu.kernel import THREADS

        count = THREADS if self._kernel.where == "cpu" else min(THREADS, _DEVICE_THREADS)
        return ThreadPoolExecutor(count), count

    def _work_ahead(self) -> None:
        """Keep the threads busy with the next batches while the caller compares this one."""
        threads, count = self._threads
        start = (self._coming[-1][0] if self._coming else self._held).stop
        while len(self._coming) < 2 * count + 1 and start < self._count:
            batch = range(start, min(start + _BLOCKS_AT_ONCE[self._kernel.where], self._count))
            self._coming.append((batch, threads.submit(self._job(batch))))
            start = batch.stop

    def _job(self, blocks: range) -> Callable[[], NDArray[np.int8]]:
        audit = len(blocks) not in self._audited
        # XLA compiles a program for each size of batch, and Numba one for all.
        plant = self._kernel.where == "jax" or not self._audited
        self._audited.add(len(blocks))
        return partial(self._settled, blocks, audit, plant)

    def _settled(self, blocks: range, audit: bool, plant: bool) -> NDArray[np.int8]:
        labels = self._kernel.propose(blocks)
        if audit:
            self._kernel.audit(blocks, labels, plant)
        if labels.max() < UNSURE:
            return labels
        places = np.flatnonzero(labels == UNSURE)
        for start in range(0, len(places), 1 << 16):
            some = places[start : start + (1 << 16)]
            inputs = from_indices(some + (blocks.start << self._block_bits), self._network.n_inputs)
            labels.reshape(-1)[some] = self._network.predict(inputs)
        return labels


def _where(n_inputs: int) -> str:
    if (chosen := os.environ.get(_SETTING)) is None:
        return "jax" if n_inputs >= _DEVICE_FROM and _has_accelerator() else "cpu"
    if chosen not in _BLOCKS_AT_ONCE:
        raise unknown(f"value of {_SETTING},", chosen, _BLOCKS_AT_ONCE)
    return chosen


@cache
def _has_accelerator() -> bool:
    if not any(map(importlib.util.find_spec, ("jax_plugins", "libtpu"))):
        return False  # and JAX need not be imported to learn that
    configure_xla()
    import jax

    return bool(jax.default_backend() != "cpu")
