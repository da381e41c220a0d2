"""The three ways to run a decoder agree: whole sequences in JAX, JAX with a cache, and the CPU kernel."""

import equinox as eqx
import jax
import numpy as np
import pytest

import teachsim
from teachsim import InputError
from teachsim.agents.neural.tokens import jax_engine
from teachsim.agents.neural.tokens.batches import joined
from teachsim.agents.neural.tokens.cpu_engine import CpuEngine
from teachsim.agents.neural.tokens.hypothesis import DecoderModel
from teachsim.agents.neural.tokens.jax_engine import JaxEngine
from teachsim.agents.neural.transformer_model import Architecture, Decoder, cpu_attention
from teachsim.logic.vocabulary import ANSWER, lengths

TASK = teachsim.make_task("finite-logic:predicates=3,rules=2")
PROMPTS = TASK.rows_at(np.array([0, 1, 2, 25, 26, 400, 401, 700, 1100, 1101, 1102, 1103]))  # neighbours share a start
LIMITS, SEEDS = np.arange(9, 21), np.arange(12, dtype=np.uint32)
SHAPES = [
    {"depth": 2, "width": 20, "heads": 2, "mlp_width": 70, "lookback": 3, "key_norm": True},
    {"depth": 1, "width": 36, "heads": 1, "mlp_width": 5},
]


@pytest.fixture(scope="module", params=[0, pytest.param(1, marks=pytest.mark.slow)])
def model(request):
    rng = np.random.default_rng(request.param)
    fresh = Decoder(Architecture(vocabulary=len(TASK.tokens), **SHAPES[request.param]), rng)
    return jax.tree.map(lambda leaf: (np.asarray(leaf) * rng.uniform(0.5, 1.5, leaf.shape)).astype(np.float32), fresh)


@jax.jit
def logits_of(model, tokens):
    return model(tokens)


def uncached(model):
    """Greedy decoding that runs the whole sequence again for each token."""
    outputs, asked = np.zeros((len(PROMPTS), LIMITS.max()), np.int16), lengths(PROMPTS)
    for step in range(LIMITS.max()):
        logits = np.asarray(logits_of(model, joined(PROMPTS, outputs, len(PROMPTS), 64)[0]))
        for row in np.flatnonzero((step < LIMITS) & ~(outputs[:, : max(step - 1, 0)] == ANSWER).any(axis=1)):
            outputs[row, step] = 1 + logits[row, asked[row] + step - 1, 1:].argmax()
    return outputs


def test_no_token_changes_an_earlier_logit(model):
    tokens = np.random.default_rng(0).integers(1, len(TASK.tokens), 64) + np.zeros((12, 1), int)
    for row in range(1, 12):
        tokens[row, 5 * row] = 0
    logits = np.asarray(logits_of(model, tokens.astype(np.int32)))
    for row in range(1, 12):
        changed = np.abs(logits[row] - logits[0]).max(axis=1) > 1e-6
        assert not changed[: 5 * row].any() and changed[5 * row :].all()
    in_training = jax.jit(lambda model: model(tokens, attention=cpu_attention))(model)
    np.testing.assert_allclose(in_training, logits, atol=2e-5)


@pytest.mark.parametrize("engine", [CpuEngine, lambda model: JaxEngine(model, rows=12)], ids=["kernel", "jax"])
def test_cached_and_uncached_decoding_agree(model, engine):
    engine, expected = engine(model), uncached(model)
    assert engine.write(PROMPTS, LIMITS, 0.0, SEEDS).tolist() == expected.tolist()
    assert (engine.leads(PROMPTS, expected) > 0).all()
    drawn = engine.write(PROMPTS, LIMITS, 3.0, SEEDS)
    assert (engine.leads(PROMPTS, drawn) < 0).all()
    assert engine.write(PROMPTS[::-1], LIMITS[::-1].copy(), 3.0, SEEDS[::-1].copy())[::-1].tolist() == drawn.tolist()


def test_the_kernels_leads_are_the_plain_ones_and_no_batch_changes_a_bit(model):
    traces, engine = TASK.examples(PROMPTS).traces, CpuEngine(model)
    tokens, asked = joined(PROMPTS, traces, len(PROMPTS), 64)
    logits, leads = np.asarray(logits_of(model, tokens)), engine.leads(PROMPTS, traces)
    for row, lead in enumerate(leads):
        steps = [(logits[row, at - 1], tokens[row, at]) for at in range(asked[row], np.count_nonzero(tokens[row]))]
        assert lead == pytest.approx(min(z[given] - np.delete(z, [0, given]).max() for z, given in steps), abs=1e-4)
        assert lead == engine.leads(PROMPTS[row : row + 1], traces[row : row + 1])[0]


def test_the_kernel_is_given_only_what_it_can_read(model):
    hypothesis = DecoderModel(model, TASK.vocabulary, True)
    assert hypothesis.predict(PROMPTS[:0]).tolist() == []
    for rows, message in [(PROMPTS + 99, "token numbers"), (PROMPTS[:, ::-1], "not a logic problem"), ("a", "rows")]:
        with pytest.raises(InputError, match=message):
            hypothesis.predict(rows)
    with pytest.raises(InputError, match="diverged"):
        DecoderModel(jax.tree.map(lambda leaf: leaf * np.nan, model), TASK.vocabulary, True).predict(PROMPTS)


@pytest.mark.slow
def test_a_trace_that_outgrows_its_first_cache_is_the_kernels(model, monkeypatch):
    monkeypatch.setattr(jax_engine, "_NARROWEST_PROMPT", 8)
    endless = eqx.tree_at(lambda m: m.unembedding, model, model.unembedding * (np.arange(len(TASK.tokens)) != ANSWER))
    given = PROMPTS[:3], np.array([30, 1, 24]), 0.0, SEEDS[:3]
    written = JaxEngine(endless, rows=3).write(*given)
    assert lengths(PROMPTS[:3]).max() <= 8 and lengths(written).tolist() == [30, 1, 24]
    assert written.tolist() == CpuEngine(endless).write(*given).tolist()
