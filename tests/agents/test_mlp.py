import numpy as np
import pytest

import teachsim
from helpers import cube, exact_labels, shared
from teachsim import InputError, Linear, ReluNetwork
from teachsim.agents.neural.logistic import Logistic
from teachsim.agents.neural.mlp import Mlp
from teachsim.loop.setup import prepare

INPUTS = cube(6).astype(np.int8)
GAP = np.array([4, 2, 1, -4, -2, -1])
SOLUTION = [(np.c_[GAP, -GAP], [0.5, -0.5]), ([[1], [-1]], [0])]


def started(learner, task="comparator:m=3", seed=0, examples=0):
    setup = prepare(task, learner, "iid")
    learner.start(setup.domain, np.random.default_rng(seed))
    learner.update(setup.task.piece.examples(INPUTS[np.random.default_rng(seed).permutation(64)[:examples]]))
    return learner


def labels_of(record):
    """The record's network on the whole cube, in plain NumPy."""
    values = cube(record.inputs).astype(float)
    for layer in record.hypothesis["layers"]:
        values = np.maximum(values, 0) @ layer["weights"] + layer["bias"]
    return values[:, 0] >= 0


def assert_compares(record):
    left, right = np.divmod(np.arange(2**record.inputs), 2 ** (record.inputs // 2))
    assert record.outcome == "exact"
    assert (labels_of(record) == (left >= right)).all()


@pytest.mark.parametrize("learner", ["mlp", "mlp:tied=true", "mlp:depth=2,width=16,loss=hinge"])
def test_a_small_comparator_is_learned_exactly(learner):
    assert_compares(teachsim.run("comparator:m=3", learner, "random-counterexample"))


@pytest.mark.parametrize("learner", ["logistic", "logistic:normalised=true"])
def test_logistic_learns_a_comparator(learner):
    record = teachsim.run("comparator:m=3", learner, "worst-counterexample")
    assert record.outcome == "exact"
    assert (exact_labels(**record.hypothesis, inputs=INPUTS) == (INPUTS @ GAP >= 0)).all()


@pytest.mark.parametrize("options", [{}, {"tied": "halves"}, {"tied": "all", "depth": 2, "width": 16, "loss": "hinge"}])
def test_the_proved_network_is_the_trained_one(options):
    learner = started(Mlp(steps=20, **options), examples=30)
    scores = learner.hypothesis().scores(INPUTS)
    np.testing.assert_allclose(scores, Mlp.apply(learner.params, learner.encode(INPUTS)), atol=1e-4)


def test_tied_weights_stay_exactly_tied():
    first = started(Mlp(tied=True), examples=30).hypothesis().layers[0][0]
    assert first.any()
    assert (first[:3] == -first[3:]).all()
    record = teachsim.run("majority:d=9", "mlp:tied=true", "random-counterexample")
    assert (record.outcome, record.side_information) == ("exact", {"symmetry": "all"})
    assert record.samples <= 10  # the number of distinct sums
    assert len({tuple(row) for row in record.hypothesis["layers"][0]["weights"]}) == 1


@pytest.mark.parametrize("make", [Mlp, Logistic])
def test_the_first_weights_favour_no_label_and_no_input(make):
    learner, units = make(), np.eye(6, dtype=np.int8)
    domain, scores = prepare("comparator:m=3", learner, "iid").domain, []
    for seed in range(400):
        learner.start(domain, np.random.default_rng(seed))
        scores.append(learner.hypothesis().scores(units))
    assert np.abs((np.array(scores) >= 0).mean(axis=0) - 0.5).max() < 0.1  # four standard errors
    assert np.ptp(np.log(np.std(scores, axis=0))) < 0.25


@pytest.mark.parametrize("tied", [False, True])
def test_it_starts_from_given_weights(tied):
    learner = started(Mlp(initial=SOLUTION, tied=tied))
    assert learner.hypothesis().same_as(ReluNetwork(SOLUTION))
    record = teachsim.run("comparator:m=3", Mlp(initial=learner.params, tied=tied), "iid")
    assert (record.outcome, record.samples) == ("exact", 0)


@pytest.mark.parametrize(
    ("task", "make", "cause"),
    [
        ("comparator:m=4", lambda: Mlp(initial=SOLUTION), "6 input bits where 8"),
        ("comparator:m=3", lambda: Mlp(initial=SOLUTION, tied="all"), "symmetry"),
        ("comparator:m=3", lambda: Mlp(initial=Linear(GAP)), "must be a ReluNetwork"),
        ("comparator:m=4", lambda: Logistic(initial=Linear(GAP)), "6 input bits where 8"),
        ("comparator:m=3", lambda: Logistic(initial=SOLUTION), "must be a Linear"),
        ("majority:d=5", lambda: Mlp(tied="halves"), "even number"),
    ],
)
def test_weights_that_do_not_fit_are_refused(task, make, cause):
    with pytest.raises(InputError, match=cause):
        teachsim.run(task, make(), "iid")


def test_other_activations_are_judged_by_their_forward_pass():
    record = teachsim.run("comparator:m=3", "mlp:activation=tanh", "random-counterexample")
    assert (record.outcome, record.proof) == ("exact", "enumeration")
    assert "float32 forward pass" in record.message


def test_a_forward_pass_does_not_depend_on_the_batch():
    learner = started(Mlp(activation="tanh"), examples=30)
    hypothesis = learner.hypothesis()
    scores = hypothesis.scores(INPUTS)
    (first, last), (first_bias, last_bias) = learner.params.weights, learner.params.biases
    plain = np.tanh((2.0 * INPUTS - 1) @ np.asarray(first) + np.asarray(first_bias)) @ np.asarray(last) + last_bias
    np.testing.assert_allclose(scores, plain[:, 0], atol=1e-4)
    rows = np.random.default_rng(0).integers(64, size=2500)
    assert (hypothesis.scores(INPUTS[rows]) == scores[rows]).all()
    assert [hypothesis.scores(row[None])[0] for row in INPUTS] == scores.tolist()
    assert hypothesis.scores(INPUTS[:0]).shape == (0,)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_the_comparator_at_m_8(seed):
    assert_compares(teachsim.run("comparator:m=8", "mlp", "random-counterexample", seed=seed))


@pytest.mark.slow
def test_the_comparator_at_m_12():
    record = teachsim.run("comparator:m=12", "mlp", "random-counterexample:n=64", budget=20_000)
    assert record.outcome == "exact"


@pytest.mark.slow
def test_the_comparator_past_enumeration():
    record = teachsim.run("comparator:m=18", "mlp", "random-counterexample:n=1024", budget=10**6)
    assert (record.outcome, record.proof) == ("exact", "branch-and-bound")


def test_past_enumeration_only_a_relu_network_gets_counterexamples_and_only_random_ones():
    assert teachsim.run("comparator:m=18", "mlp", "random-counterexample", budget=2).counterexamples == 2
    for m, learner, order in [(18, "mlp:activation=tanh", "random"), (18, "mlp", "first"), (33, "mlp", "random")]:
        with pytest.raises(InputError, match=f"{order} counterexamples cannot be found exactly"):
            teachsim.run(f"comparator:m={m}", learner, f"{order}-counterexample")


@pytest.mark.slow
def test_9sym():
    record = teachsim.run(shared("pla/9sym.pla"), "mlp", "random-counterexample")
    assert record.outcome == "exact"
    assert (labels_of(record) == np.isin(cube(9).sum(axis=1), [3, 4, 5, 6])).all()
