import equinox as eqx
import jax
import numpy as np
import pytest
from scipy.special import softmax

import teachsim
from helpers import cube
from teachsim.agents.neural.transformer import Transformer
from teachsim.agents.neural.transformer_model import Architecture, Decoder, rope

SMALL = Architecture(vocabulary=7, depth=2, width=8, heads=2, mlp_width=12, rope_base=50)
TOKENS = np.random.default_rng(0).integers(0, 7, (3, 6))


@pytest.fixture(scope="module")
def model():
    return Decoder(SMALL, np.random.default_rng(1))


@eqx.filter_jit
def logits(model, tokens, positions=np.arange(6), last_only=False):  # noqa: B008
    with jax.default_matmul_precision("highest"):
        return model(tokens, positions, last_only=last_only)


def plain_logits(model, tokens):
    """One sequence, a head and a position at a time, with RoPE as a complex rotation."""
    model = jax.tree.map(lambda array: np.asarray(array, float), model)

    def norm(x, gain):
        return gain * x / np.sqrt((x**2).mean(axis=1, keepdims=True) + 1e-6)

    def turned(x):
        return (x[:, :2] + 1j * x[:, 2:]) * np.exp(1j * np.outer(range(len(x)), [1, 50**-0.5]))

    x = model.embedding[tokens]
    for block in model.blocks:
        q, k, v = np.split(norm(x, block.attention_gain) @ block.query_key_value, 3, axis=1)
        heads = []
        for head in (slice(0, 4), slice(4, 8)):
            products = (turned(q[:, head]) @ turned(k[:, head]).conj().T).real / 2
            heads.append([softmax(products[t, : t + 1]) @ v[: t + 1, head] for t in range(len(x))])
        x = x + np.hstack(heads) @ block.attention_out
        h = norm(x, block.mlp_gain) @ block.mlp_in
        x = x + (h / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))) @ block.mlp_out
    return norm(x, model.final_gain) @ model.unembedding


def test_it_computes_what_a_plain_transformer_does(model):
    expected = np.array([plain_logits(model, tokens) for tokens in TOKENS])
    np.testing.assert_allclose(logits(model, TOKENS), expected, atol=2e-5)
    np.testing.assert_allclose(logits(model, TOKENS, last_only=True), expected[:, -1:], atol=2e-5)
    assert sum(leaf.size for leaf in jax.tree.leaves(model)) == SMALL.n_weights


@pytest.mark.parametrize("place", range(6))
def test_a_token_changes_only_its_own_and_later_logits(model, place):
    changed = TOKENS.copy()
    changed[:, place] = (changed[:, place] + 1) % 7
    differs = (np.asarray(logits(model, TOKENS)) != np.asarray(logits(model, changed))).any(axis=2)
    assert (differs == (np.arange(6) >= place)).all()


def test_only_relative_positions_matter(model):
    np.testing.assert_allclose(logits(model, TOKENS, np.arange(6) + 17), logits(model, TOKENS), atol=1e-4)
    assert np.abs(np.asarray(logits(model, TOKENS, 2 * np.arange(6))) - np.asarray(logits(model, TOKENS))).max() > 0.01
    pair = np.random.default_rng(0).normal(size=(2, 1, 1, 8)).repeat(5, axis=1)
    queries, keys = np.asarray(jax.jit(rope, static_argnums=2)(pair, np.arange(5), 100.0))[:, :, 0]
    products = queries @ keys.T
    np.testing.assert_allclose(products[1:, 1:], products[:-1, :-1], atol=1e-5)
    assert np.ptp(products[0]) > 0.1


def test_it_keeps_the_type_of_its_weights(model):
    halved = jax.tree.map(lambda array: np.asarray(array).astype(jax.numpy.bfloat16), model)
    assert eqx.filter_eval_shape(Decoder.__call__, halved, TOKENS).dtype == jax.numpy.bfloat16


def test_a_score_does_not_depend_on_the_batch():
    learner = Transformer(depth=1, width=8, heads=1)
    learner.start(teachsim.Domain(9), np.random.default_rng(0))
    hypothesis, inputs = learner.hypothesis(), cube(9)
    scores, order = hypothesis.scores(inputs), np.random.default_rng(0).permutation(512)[:301]
    assert (hypothesis.scores(inputs[order]) == scores[order]).all()
    assert [hypothesis.scores(inputs[[at]])[0] for at in order[:20]] == scores[order[:20]].tolist()
    assert "float32 forward pass" in hypothesis.judged_by


@pytest.mark.parametrize(
    ("task", "learner", "message"),
    [
        ("comparator:m=2", "transformer:width=12,heads=4", "multiple of 2"),
        ("comparator:m=2", "transformer:heads=0", "heads must be"),
        ("comparator:m=2", "transformer:width=65536", "weights, and the limit"),
        ("comparator:m=200", "transformer", "at most 256 input bits"),
    ],
)
def test_refused(task, learner, message):
    with pytest.raises(teachsim.InputError, match=message):
        teachsim.run(task, learner, "iid")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_it_is_proved_exact_on_the_comparator(seed):
    learner, inputs = Transformer(), cube(10)
    record = teachsim.run("comparator:m=5", learner, "random-counterexample:n=16", seed=seed)
    assert (record.outcome, record.proof) == ("exact", "enumeration")
    assert (learner.hypothesis().predict(inputs) == (np.arange(1024) // 32 >= np.arange(1024) % 32)).all()
