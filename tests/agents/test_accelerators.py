"""What is asked of a GPU, as far as a CPU can tell: with made-up devices, and from JAX's lowered programs."""

import os
import re
from functools import partial
from types import SimpleNamespace

import jax
import numpy as np
import optax
import pytest

from teachsim.agents.neural import runtime
from teachsim.agents.neural.forward import _forward
from teachsim.agents.neural.tokens.batches import Passes, packed_passes
from teachsim.agents.neural.tokens.jax_engine import _caches, _leads, _write, _Writing
from teachsim.agents.neural.tokens.trainer import Trainer, _attention_for, _dtype_for
from teachsim.agents.neural.transformer import Transformer
from teachsim.agents.neural.transformer_model import (
    Architecture,
    Decoder,
    cpu_attention,
    fused_attention,
    standard_attention,
)

DETERMINISTIC = "--xla_gpu_deterministic_ops=true"


def gpu(capability):
    return SimpleNamespace(platform="gpu", compute_capability=capability)


@pytest.mark.parametrize(
    ("device", "dtype", "attention"),
    [
        (SimpleNamespace(platform="cpu"), "float32", cpu_attention),
        (gpu("6.1"), "float32", standard_attention),
        (gpu("7.5"), "float32", standard_attention),
        (gpu("8.0"), "bfloat16", fused_attention),
        (gpu("12.0"), "bfloat16", fused_attention),
        (gpu("gfx90a"), "bfloat16", standard_attention),
        (SimpleNamespace(platform="tpu"), "bfloat16", standard_attention),
    ],
)
def test_the_type_and_the_attention_suit_the_device(device, dtype, attention):
    assert (_dtype_for(device), _attention_for(device, dtype, 32)) == (dtype, attention)


@pytest.mark.parametrize(("capability", "demands"), [("7.5", False), ("8.0", True)])
def test_only_ampere_and_later_are_asked_for_bfloat16_products(capability, demands):
    attention = _attention_for(gpu(capability), "bfloat16", 12)  # a head that cuDNN does not take
    part = jax.ShapeDtypeStruct((1, 4, 2, 12), "bfloat16")
    assert ("lhs_precision_type = bf16" in jax.jit(attention).lower(part, part, part).as_text()) == demands


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ("", DETERMINISTIC),
        ("--xla_gpu_autotune_level=0", f"--xla_gpu_autotune_level=0 {DETERMINISTIC}"),
        ("--xla_gpu_deterministic_ops=false", "--xla_gpu_deterministic_ops=false"),
        ("--xla_gpu_exclude_nondeterministic_ops", "--xla_gpu_exclude_nondeterministic_ops"),
        ("flags.txt", "flags.txt"),
    ],
)
def test_determinism_is_added_to_the_users_flags(own, expected, monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", own)
    runtime.configure_xla()
    assert os.environ["XLA_FLAGS"] == expected


def test_no_verdict_rests_on_products_of_reduced_precision():
    """By default a GPU multiplies float32 matrices in TF32, and a TPU in bfloat16."""
    model = Decoder(Architecture(vocabulary=9, depth=1, width=4, heads=2, mlp_width=4), np.random.default_rng(0))
    tokens, counts = np.ones((2, 5), np.int32), np.ones(2, np.int32)
    writing = _Writing(np.int32(0), counts, counts > 0, jax.eval_shape(_caches, model, tokens), tokens)
    for lowered in (
        _forward.lower(Transformer.apply, model, tokens),
        _leads.lower(model, tokens, counts),
        _caches.lower(model, tokens),
        _write.lower(model, writing, 3, counts, counts, counts, 0.0),
    ):
        products = re.findall(r"stablehlo\.dot_general.*", lowered.as_text())
        assert products and all("[HIGHEST, HIGHEST]" in product for product in products)


@pytest.mark.parametrize(("n", "longest", "devices"), [(1, 3, 1), (300, 400, 1), (90, 700, 3)])
def test_packing_keeps_every_sequence_whole_in_passes_of_one_shape(n, longest, devices):
    rng = np.random.default_rng(0)
    tokens = rng.integers(1, 99, (n, longest), np.int32) * (np.arange(longest) < rng.integers(2, longest, (n, 1)))
    passes, row_of = packed_passes(tokens, tokens % 3 == 1, devices)
    ((rows, _),) = {part.tokens.shape for part in passes}
    laid, predicted, positions = map(np.concatenate, zip(*passes, strict=True))
    assert rows % devices == 0 and np.array_equal(predicted, laid % 3 == 1) and not laid[:, -1].any()
    found = [
        (number, piece.tolist())
        for number, (row, places) in enumerate(zip(laid, positions, strict=True))
        for piece in np.split(row, np.flatnonzero(places == 0))
        if piece.any()
    ]
    assert sorted(found) == sorted((row, own[own > 0].tolist()) for row, own in zip(row_of, tokens, strict=True))


@pytest.mark.slow
def test_an_accelerators_step_has_the_cpus_gradient(monkeypatch):
    """It packs its rows, and does without indexing."""
    rng, recipe = np.random.default_rng(0), SimpleNamespace(batch_size=3, rate_at=lambda _: 1, direction=optax.identity)
    model = Decoder(Architecture(vocabulary=9, depth=1, width=4, heads=2, mlp_width=4), rng)
    tokens = rng.integers(1, 9, (3, 7), np.int32) * (np.arange(7) < np.array([[4], [7], [5]]))
    trainer = Trainer(recipe, Passes(3, int), "float32")

    def stepped():
        return trainer.step(trainer.start(model), 0, tokens, (tokens > 0) & (np.arange(7) > 1))[0].params

    plain, trainer._packs = stepped(), True
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-4), stepped(), plain)
