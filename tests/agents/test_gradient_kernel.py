"""The CPU's gradient kernel, against JAX's gradient of the plain model. Each of the two is slow to compile."""

import os
import subprocess
import sys
from dataclasses import replace

import jax
import numba
import numpy as np
import pytest
from safetensors.numpy import load_file

import teachsim
from helpers import TINY_DRAWN_LOGIC
from teachsim import InputError
from teachsim.agents.neural.tokens import learner as learner_module
from teachsim.agents.neural.tokens.batches import Passes, bucket
from teachsim.agents.neural.tokens.cpu_gradient import cpu_gradient, suits_kernel
from teachsim.agents.neural.tokens.learner import LogicTransformer
from teachsim.agents.neural.tokens.settings import PRESETS
from teachsim.agents.neural.tokens.trainer import Trainer, token_losses
from teachsim.agents.neural.transformer_model import Architecture, Decoder, standard_attention

SMALL = Architecture(vocabulary=24, depth=2, width=64, heads=2, mlp_width=32)
LENGTHS = np.array([0, 1, 2, 3, 4, 5, 6, 9, 10, 0, 32, 33, 34, 37, 64, 65, 66, 70])
"""Empty rows, rows shorter than a lookback, and rows on each side of the edges of the tiles."""


def model_and_tokens(architecture):
    """Every weight is moved from its start, where gains of 1 would hide a missing factor."""
    rng = np.random.default_rng(0)
    model = jax.tree.map(
        lambda leaf: np.asarray(leaf) + rng.normal(0, 0.1, leaf.shape).astype(np.float32), Decoder(architecture, rng)
    )
    tokens = rng.integers(1, architecture.vocabulary, (len(LENGTHS), LENGTHS.max()), np.int32)
    return model, tokens * (np.arange(LENGTHS.max()) < LENGTHS[:, None])


def predicted_from(first, tokens):
    return (np.arange(tokens.shape[1]) >= first) & (tokens > 0)


@jax.jit
def plain_gradient(model, tokens, predicted):
    def mean(model):
        losses = token_losses(model, tokens, predicted, standard_attention, "float32")
        return losses.sum() / predicted.sum(), losses.max(axis=1)

    return jax.grad(mean, has_aux=True)(model)


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"lookback": 0, "key_norm": False},
        {"lookback": 8, "key_norm": True},
        {"lookback": 8, "key_norm": False, "depth": 1, "width": 96, "heads": 3, "mlp_width": 160, "vocabulary": 33},
        {"lookback": 0, "key_norm": True, "depth": 1, "heads": 1, "vocabulary": 32, "rope_base": 50.0},
    ],
    ids=str,
)
def test_the_gradient_and_the_losses_are_jaxs(changes):
    model, tokens = model_and_tokens(replace(SMALL, **changes))
    assert suits_kernel(model.architecture)
    loss_on_all, loss_on_output = predicted_from(1, tokens), predicted_from(LENGTHS[:, None] // 2 + 1, tokens)
    one_row = loss_on_all & (LENGTHS == 3)[:, None]  # or the long rows would drown a fault in a short one
    for predicted in (loss_on_all, loss_on_output, one_row):
        (ours, losses), (jaxs, plain_losses) = (way(model, tokens, predicted) for way in (cpu_gradient, plain_gradient))
        np.testing.assert_allclose(losses, plain_losses, atol=1e-4)
        assert jax.tree.structure(ours) == jax.tree.structure(jaxs)
        for own, plain in zip(jax.tree.leaves(ours), jax.tree.leaves(jax.device_get(jaxs)), strict=True):
            np.testing.assert_allclose(own, plain, rtol=0, atol=1e-4 * np.abs(plain).max(), strict=True)


@pytest.mark.slow
def test_neither_threads_nor_padding_change_a_bit(monkeypatch):
    model, tokens = model_and_tokens(replace(SMALL, lookback=8, key_norm=True))

    def bits(threads, rows):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return [leaf.tobytes() for leaf in jax.tree.leaves(cpu_gradient(model, rows, predicted_from(1, rows)))]

    assert bits(1, tokens) == bits(2, tokens) == bits(3, tokens) == bits(16, np.pad(tokens, [(0, 0), (0, 7)]))
    assert bits(1, tokens[-1:]) == bits(4, tokens[-1:])  # fewer rows than parts


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["output", "all"])
def test_a_learner_trains_through_it_as_through_jax(loss, monkeypatch):
    task = teachsim.make_task("finite-logic:predicates=2,rules=1")
    examples = task.examples(task.sample(12, np.random.default_rng(0), "by-depth"))

    def change(uses_kernel):
        learner = LogicTransformer(loss=loss, depth=1, width=32, heads=1, mlp_width=32, batch_size=3, optimizer="adamw")
        learner.start(teachsim.Domain(None, tokens=task.tokens), np.random.default_rng(0))
        assert learner.trainer._uses_kernel == uses_kernel
        before = learner.hypothesis().params
        learner.update(examples)
        pairs = zip(*map(jax.tree.leaves, (learner.hypothesis().params, before)), strict=True)
        return np.concatenate([np.ravel(np.subtract(*pair)) for pair in pairs])

    ours = change(uses_kernel=True)
    monkeypatch.setattr(learner_module, "suits_kernel", lambda _: False)
    assert np.linalg.norm(ours - change(uses_kernel=False)) < 0.001 * np.linalg.norm(ours)


def test_it_takes_only_small_models_of_whole_tiles_in_float32():
    assert [name for name, preset in PRESETS.items() if suits_kernel(preset)] == ["quick", "cpu", "large"]
    for odd in ({"heads": 4}, {"width": 96}, {"mlp_width": 48}, {"width": 512}):
        assert not suits_kernel(replace(SMALL, **odd))
    passes = Passes(4, bucket, may_use_kernel=True)
    assert [Trainer(PRESETS["cpu"], passes, dtype)._uses_kernel for dtype in ("auto", "bfloat16")] == [True, False]


@pytest.mark.parametrize("stranger", [-1, SMALL.vocabulary])
def test_a_token_that_the_model_lacks_never_reaches_it(stranger):
    model, tokens = model_and_tokens(SMALL)
    tokens[-1, 5] = stranger
    with pytest.raises(InputError, match="only the tokens from 0 to 23"):
        cpu_gradient(model, tokens, predicted_from(1, tokens))


@pytest.mark.slow
def test_the_process_that_compiles_it_trains_to_the_same_bits_as_one_that_loads_it(tmp_path):
    def weights(name):
        learner = "logic-transformer:depth=1,width=64,heads=2,mlp_width=32,batch_size=4"
        trial = ["--task", TINY_DRAWN_LOGIC, "--learner", learner, "--teacher", "iid", "--budget", "16"]
        subprocess.run(
            [sys.executable, "-m", "teachsim", "run", *trial, "--stop", "budget", "--save", tmp_path / name],
            env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "kernels")},
            check=True,
        )
        return {key: array.tobytes() for key, array in load_file(tmp_path / name).items()}

    compiled = weights("compiled.safetensors")
    assert list(tmp_path.glob("kernels/*/gradient_kernel.*.nbc"))
    assert weights("loaded.safetensors") == compiled
