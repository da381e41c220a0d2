"""The logic transformer's training step and its batched decoding on a GPU, against plainer ways to compute them."""

import jax
import numpy as np
import pytest

import teachsim
from teachsim.agents.neural.tokens.batches import joined, packed_passes
from teachsim.agents.neural.tokens.cpu_engine import CpuEngine
from teachsim.agents.neural.tokens.jax_engine import JaxEngine
from teachsim.agents.neural.tokens.learner import LogicTransformer
from teachsim.agents.neural.tokens.trainer import _add_gradient, _zeros_like, token_losses
from teachsim.agents.neural.transformer_model import cpu_attention
from teachsim.logic.model import CLEAR_LEAD
from teachsim.logic.vocabulary import lengths

pytestmark = pytest.mark.gpu


def started(preset, **options):
    """A fresh learner with two blocks, and some problems of the paper's size."""
    task, learner = teachsim.make_task("logic"), LogicTransformer(preset, depth=2, **options)
    learner.start(teachsim.Domain(None, tokens=task.tokens), rng := np.random.default_rng(0))
    return learner, task.examples(task.sample(70, rng, "rp"))


def test_the_gradient_of_packed_rows_in_bfloat16_is_near_the_plain_one_on_a_cpu():
    learner, examples = started("paper", width=256, heads=2, mlp_width=256)
    width = (lengths(examples.inputs[:12]) + lengths(examples.traces[:12])).max()
    tokens, asked = joined(examples.inputs[:12], examples.traces[:12], 12, width)
    predicted, params = (np.arange(width) >= asked[:, None]) & (tokens > 0), learner.state.params
    (rows,), _ = packed_passes(tokens, predicted, devices=1)
    options = learner.trainer._attention, learner.trainer.dtype, False
    fast = _add_gradient(_zeros_like(params), params, rows, np.float32(1), *options)[0]
    gradient = jax.jit(jax.grad(lambda params: token_losses(params, tokens, predicted, cpu_attention, "float32").sum()))
    plain = gradient(jax.device_put(jax.device_get(params), jax.devices("cpu")[0]))
    for ours, theirs in zip(*map(jax.tree.leaves, jax.device_get([fast, plain])), strict=True):
        assert np.linalg.norm(ours - theirs) < 0.03 * np.linalg.norm(theirs)


@pytest.mark.parametrize("preset", ["cpu", "paper"])
def test_batched_decoding_is_the_cpu_kernels_and_no_batch_changes_a_bit(preset):
    learner, examples = started(preset)
    examples = examples[np.flatnonzero(lengths(examples.inputs) + lengths(examples.traces) <= 128)]
    prompts, engine, kernel = examples.inputs, JaxEngine(learner.state.params), CpuEngine(learner.state.params)
    leads = engine.leads(prompts, examples.traces)
    np.testing.assert_allclose(leads, kernel.leads(prompts, examples.traces), atol=CLEAR_LEAD / 100)
    assert np.array_equal(engine.leads(prompts[::-1][:3], examples.traces[::-1][:3]), leads[::-1][:3])

    limits, seeds = np.full(len(prompts), 150), np.arange(len(prompts), dtype=np.uint32)
    written = engine.write(prompts, limits, 0.0, seeds)
    assert lengths(written).max() == 150  # so the cache had to grow
    # Among so many tokens some are near ties, which the two may break in different ways.
    assert (kernel.leads(prompts, written) > -CLEAR_LEAD / 100).all()
    for temperature in (0.0, 1.5):
        together = engine.write(prompts, limits, temperature, seeds)
        assert np.array_equal(engine.write(prompts[-1:], limits[-1:], temperature, seeds[-1:]), together[-1:])
