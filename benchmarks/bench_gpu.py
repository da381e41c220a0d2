"""What a GPU gains: the enumeration kernel against the CPU's, and the speed of the paper's logic transformer."""

import itertools
import os

import jax
import numpy as np
from harness import best_of, finish, report

import teachsim
from teachsim.agents.neural.runtime import start_jax
from teachsim.agents.neural.tokens.batches import joined, packed_passes
from teachsim.agents.neural.tokens.learner import LogicTransformer
from teachsim.cube.proofs import branch_and_bound
from teachsim.cube.proofs.relu.kernel import THREADS
from teachsim.logic.vocabulary import lengths


def full_pass(m: int, hidden: tuple[int, ...], repeats: int) -> None:
    """Random weights, with half of the inputs on each side of 0. Nothing can be skipped."""
    rng, widths, task = np.random.default_rng(0), [2 * m, *hidden, 1], teachsim.make_task(f"comparator:m={m}")
    layers = [(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in itertools.pairwise(widths)]
    layers[-1][1][0] -= np.median(teachsim.ReluNetwork(layers).scores(rng.integers(0, 2, (999, 2 * m))))
    seconds, masses = {}, {}
    for where in ("jax", "cpu"):
        os.environ["TEACHSIM_ENUMERATE_ON"] = where
        seconds[where], masses[where] = best_of(repeats, lambda: task.errors(teachsim.ReluNetwork(layers)).mass())
    figure = ", ".join(
        f"{seconds[where]:.1f} s ({4**m / seconds[where] / 1e9:.2f} billion a second) on {name}"
        for where, name in (("jax", "the GPU"), ("cpu", f"{THREADS} threads"))
    )
    report(f"2^{2 * m} inputs, hidden units {hidden}", figure, "equal counts", masses["jax"] == masses["cpu"])


def paper_preset(steps: int = 128) -> None:
    task, learner, rng = teachsim.make_task("logic"), LogicTransformer("paper"), np.random.default_rng(0)
    learner.start(teachsim.Domain(None, tokens=task.tokens), rng)
    size = learner.settings.batch_size

    def train() -> teachsim.Examples:
        learner.update(examples := task.examples(task.sample(steps * size, rng, "rp")))
        jax.block_until_ready(learner.state)
        return examples

    def lay_out() -> int:
        """The host's part of those steps. It returns the number of tokens in the passes, padding included."""
        examples, laid = task.examples(task.sample(steps * size, rng, "rp")), 0
        for start in range(0, len(examples), size):
            batch = examples[start : start + size]
            tokens = joined(batch.inputs, batch.traces, size, batch.inputs.shape[1] + batch.traces.shape[1])[0]
            laid += sum(rows.tokens[:, 1:].size for rows in packed_passes(tokens, tokens > 0, devices=1)[0])
        return laid

    (first, _), (seconds, examples), (hosts, laid) = best_of(1, train), best_of(1, train), best_of(1, lay_out)
    tokens = int((lengths(examples.inputs) + lengths(examples.traces)).sum())
    figure = (
        f"{len(examples) / seconds:,.0f} problems and {tokens / seconds:,.0f} tokens a second, after "
        f"{first - seconds:.0f} s of compiling; {1 - tokens / laid:.0%} is padding, and the host is busy "
        f"{hosts / seconds:.0%} of the time"
    )
    report("the paper preset's training", figure, "the host keeps up", hosts < seconds)

    model, tests = learner.hypothesis(), examples[:512]
    seconds, _ = best_of(2, lambda: model.leads(tests.inputs, tests.traces))
    print(f"        its teacher-forced pass in float32: {len(tests) / seconds:,.0f} problems a second", flush=True)
    seconds, written = best_of(2, lambda: model.write(tests.inputs[:128]))
    print(f"        its decoding in float32: {lengths(written).sum() / seconds:,.0f} tokens a second")


if __name__ == "__main__":
    if not (device := start_jax()).startswith("gpu"):
        print("skipped  JAX finds no GPU")
    else:
        print(f"        {device}, JAX {jax.__version__}", flush=True)
        branch_and_bound.WORK_LIMIT = 0
        full_pass(16, (64,), repeats=2)
        full_pass(17, (64,), repeats=1)
        full_pass(15, (64, 64), repeats=2)
        paper_preset()
    finish()
