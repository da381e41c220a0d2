"""A full pass of a ReLU network over the cube, against jitted and batched JAX on the same cores."""

import jax
import jax.numpy as jnp
import numpy as np
from harness import best_of, finish, in_new_process, report

import teachsim

# Random weights: no unit is stable and the errors are many, so nothing can be skipped.
SET_UP = """
import numpy as np, teachsim
from teachsim.cube.proofs import branch_and_bound
branch_and_bound.WORK_LIMIT = 0
rng = np.random.default_rng(0)
layers = [(rng.normal(size=s).astype("f4"), rng.normal(size=s[1]).astype("f4")) for s in [(2 * m, 64), (64, 1)]]
"""
FULL_PASS = "teachsim.make_task(f'comparator:m={m}').errors(teachsim.ReluNetwork(layers)).mass()"


def jax_counter(layers: list, m: int, batch: int):
    """Inputs, labels and the count all stay inside one compiled loop."""
    (first, bias), (last, last_bias) = layers

    def count_batch(start):
        indices = start + jnp.arange(batch, dtype=jnp.uint32)
        inputs = (indices[:, None] >> jnp.arange(2 * m - 1, -1, -1).astype(jnp.uint32) & 1).astype(jnp.float32)
        scores = (jax.nn.relu(inputs @ first + bias) @ last + last_bias)[:, 0]
        return jnp.sum((scores >= 0) != (indices >> m >= indices & (2**m - 1)))

    count = jax.jit(lambda starts: jax.lax.map(count_batch, starts).sum())
    return lambda: int(count(jnp.arange(0, 4**m, batch, dtype=jnp.uint32)))


def against_jax(m: int = 12) -> None:
    scope = {"m": m}
    exec(SET_UP, scope)
    layers, task = scope["layers"], teachsim.make_task(f"comparator:m={m}")
    ours, mass = best_of(9, lambda: task.errors(teachsim.ReluNetwork(layers)).mass())
    # The first of each three runs compiles, and JAX gets its best batch size.
    theirs, errors = min(best_of(3, jax_counter(layers, m, 1 << bits)) for bits in (10, 12, 14, 16))
    assert np.isclose(errors, float(mass * 4**m), atol=50), "they may differ only by float32's close calls"
    figure = f"{theirs / ours:.1f}x ({ours * 1000:.0f} ms against {theirs * 1000:.0f} ms)"
    report("2^24 inputs, 64 hidden units, against JAX", figure, "20x", theirs / ours >= 20)


def whole_processes() -> None:
    for m in (12, 16):
        seconds, megabytes = in_new_process(f"m = {m}\n{SET_UP}\n{FULL_PASS}")
        figure = f"{seconds:.1f} s, {megabytes:.0f} MB"
        report(f"2^{2 * m} inputs in a new process", figure, "under 45 s and 500 MB", seconds < 45 and megabytes < 500)


if __name__ == "__main__":
    against_jax()
    whole_processes()
    finish()
