"""The classical learners from examples, against brute force and their mistake bounds."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

import teachsim
from helpers import cube, exact_labels, threshold_functions
from teachsim import InputError, Linear
from teachsim.agents.learners import cutting_plane, elimination, halving, parity, perceptron, winnow
from teachsim.agents.learners.ellipsoid import cut_shape
from teachsim.agents.learners.finite_classes import NamedTable
from teachsim.core.bit_vectors import PackedHistory
from teachsim.core.examples import Examples
from teachsim.core.learner import Domain, Unrealizable
from teachsim.registry.building import build_learner


def started(learner, d):
    learner = build_learner(learner).piece
    learner.start(
        Domain(d, tuple(f"x{i}" for i in range(d)), {}, PackedHistory(d, np.empty(0, np.int8))),
        np.random.default_rng(0),
    )
    return learner


def mistakes_until_exact(spec, inputs, labels, seed, limit):
    """A teacher by brute force. The seed picks the first, the last or a random error."""
    inputs, labels = inputs.astype(np.int8), np.asarray(labels, np.int8)
    learner, rng = started(spec, inputs.shape[1]), np.random.default_rng(seed)
    for count in range(limit + 1):
        wrong = np.flatnonzero(learner.hypothesis().predict(inputs) != labels)
        if len(wrong) == 0:
            return count
        row = [(wrong[0], wrong[-1], rng.choice(wrong))[seed % 3]]
        learner.update(Examples(inputs[row], labels[row]))
    raise AssertionError(f"{spec} passed its bound of {limit} with seed {seed}")


def literals(inputs, k, monotone, rng):
    return inputs[:, rng.choice(inputs.shape[1], k, replace=False)] == (1 if monotone else rng.integers(0, 2, k))


def table_of(hypothesis_json, inputs):
    return teachsim.make_task(
        f"formula:text={hypothesis_json['formula']},inputs={'/'.join(hypothesis_json['inputs'])}"
    ).label(inputs.astype(np.int8))


def certificate_of(trial):
    assert trial.outcome == "unrealizable", trial.message
    inputs = np.array([list(map(int, example["input"])) for example in trial.certificate])
    return inputs, np.array([example["label"] for example in trial.certificate])


@pytest.mark.parametrize("form", ["conjunction", "disjunction"])
@pytest.mark.parametrize("monotone", [False, True])
def test_elimination_is_exact_within_its_bound(form, monotone):
    inputs, counts = cube(7), []
    for seed in range(200):
        chosen = literals(inputs, seed % 8, monotone, np.random.default_rng(seed))
        labels = chosen.all(axis=1) if form == "conjunction" else chosen.any(axis=1)
        counts.append(mistakes_until_exact(f"elimination:form={form},monotone={monotone}", inputs, labels, seed, 8))
    assert max(counts) == elimination.mistake_bound(7, monotone) == 8 - monotone


@pytest.mark.parametrize("affine", [False, True])
def test_parity_learns_every_parity_within_its_bound(affine):
    inputs = cube(7)
    counts = [
        mistakes_until_exact(f"parity:affine={affine}", inputs, (inputs @ mask + negated) % 2, seed, 8)
        for seed, (mask, negated) in enumerate(itertools.product(inputs, range(1 + affine)))
    ]
    assert max(counts) == parity.mistake_bound(7, affine) == 7 + affine


def members(name, d):
    inputs = cube(d).astype(int)
    if name == "thresholds":
        return {tuple(exact_labels(weights, bias, inputs)) for weights, bias in threshold_functions(d)}
    if name == "parities":
        return {tuple((inputs @ mask + negated) % 2) for mask in inputs for negated in (0, 1)}
    pool = list(inputs.T) if "monotone" in name else [*inputs.T, *(1 - inputs.T)]
    chosen = (np.array(pool)[subset == 1] for subset in cube(len(pool)))
    return {tuple(rows.all(axis=0) if "conjunctions" in name else rows.any(axis=0)) for rows in chosen}


@pytest.mark.parametrize("name", halving.CLASSES)
@pytest.mark.parametrize("d", [1, 2, 4])
def test_halving_learns_every_member_within_its_bound(name, d):
    targets = sorted(members(name, d))
    assert halving.Halving(name).class_size(d) == len(targets)
    bound = halving.mistake_bound(len(targets))
    assert bound == math.floor(math.log2(len(targets)))
    for seed, labels in enumerate(targets):
        mistakes_until_exact(f"halving:concepts={name}", cube(d), labels, seed, bound)


def test_halving_takes_a_list_of_hypotheses():
    concepts = [Linear([1] * 5, -r) for r in range(7)] + [lambda x: x[:, 0] ^ x[:, 1]]
    trial = teachsim.run("majority:d=5", halving.Halving(concepts), "first-counterexample")
    assert trial.outcome == "exact" and trial.samples <= 3
    assert teachsim.run("point:d=5", halving.Halving(concepts), "iid").outcome == "unrealizable"
    with pytest.raises(InputError, match="concept 0 has 5 input bits"):
        teachsim.run("point:d=4", halving.Halving(concepts), "iid")


def test_a_table_prints_as_the_function_that_it_is():
    rng = np.random.default_rng(0)
    for values in [*cube(4), *rng.integers(0, 2, (30, 32))]:
        d = len(values).bit_length() - 1
        assert (table_of(NamedTable(values, "abcde"[:d]).to_json(), cube(d)) == values).all()


def test_the_perceptron_is_exact_within_novikoffs_bound():
    inputs = cube(5)
    for seed in range(200):
        *weights, bias = np.random.default_rng(seed).integers(-3, 4, 6).tolist()
        bound = perceptron.mistake_bound(Linear(weights, bias))
        assert bound == 6 * (4 * sum(w * w for w in weights) + (2 * bias + 1) ** 2)
        mistakes_until_exact("perceptron", inputs, exact_labels(weights, bias, inputs), seed, bound)


@pytest.mark.parametrize("monotone", [False, True])
def test_winnow_is_exact_on_disjunctions_within_its_bound(monotone):
    inputs = cube(8)
    assert winnow.mistake_bound(8, 2, monotone) == (20 if monotone else 26)
    for seed in range(200):
        labels = literals(inputs, k := seed % 5, monotone, np.random.default_rng(seed)).any(axis=1)
        mistakes_until_exact(f"winnow:monotone={monotone}", inputs, labels, seed, winnow.mistake_bound(8, k, monotone))


def test_winnow_learns_r_of_k_functions_within_the_margin_bound():
    inputs = cube(7)
    for seed in range(100):
        rng = np.random.default_rng(seed)
        r = int(rng.integers(1, (k := 1 + seed % 4) + 1))
        learner = winnow.Winnow(1 + Fraction(1, 2 * r), monotone=True)
        labels = literals(inputs, k, True, rng).sum(axis=1) >= r
        mistakes_until_exact(learner, inputs, labels, seed, winnow.margin_bound(7, 1 / r, k / r, monotone=True))


def test_winnow_needs_few_mistakes_among_many_inputs():
    trial = teachsim.run("disjunction:d=256,k=3", "winnow", "first-counterexample")
    assert trial.outcome == "exact" and trial.samples <= winnow.mistake_bound(256, 3)


@pytest.mark.parametrize("alpha", [Fraction(2), Fraction(3, 2)])
def test_winnow_predicts_like_the_textbook_even_when_weights_vanish(alpha):
    inputs = cube(3).astype(np.int8)
    learner, weights = started(winnow.Winnow(alpha, monotone=True), 3), [Fraction(1)] * 3
    learner._check.note = lambda *_: None  # so that it goes on outside its class
    for row, label in itertools.islice(itertools.cycle([(4, 1), (6, 0), (1, 1), (5, 1), (7, 1)]), 3000):
        if exact_labels(weights, -3, inputs[[row]])[0] != label:
            weights = [w * alpha ** (int(bit) * (2 * label - 1)) for w, bit in zip(weights, inputs[row], strict=True)]
        learner.update(Examples(inputs[[row]], np.array([label], np.int8)))
        assert (learner.hypothesis().predict(inputs) == exact_labels(weights, -3, inputs)).all()
    assert learner.hypothesis().weights == (weights[0], 0, weights[2])


@pytest.mark.parametrize("n_targets", [200, pytest.param(2000, marks=pytest.mark.slow)])
def test_cutting_plane_is_exact_within_its_bound(n_targets):
    for seed in range(n_targets):
        rng, inputs, size = np.random.default_rng(seed), cube(d := 1 + seed % 7), 1 + seed % 20
        *weights, bias = rng.integers(-size, size + 1, d + 1).tolist()
        labels = exact_labels(weights, bias, inputs)
        mistakes_until_exact("cutting-plane", inputs, labels, seed, cutting_plane.mistake_bound(d, size))


def test_every_cut_shrinks_the_ellipsoid_as_the_proof_says():
    for n in range(2, cutting_plane.MAX_INPUTS + 2):
        for depth in [*np.linspace(-1 / (8 * n), 0.5, 20), -1 / (4 * n)]:
            centre, along, across = cut_shape(n, depth)
            assert math.log(along) + (n - 1) * math.log(across) < (-1 / (3 * n) if depth >= -1 / (8 * n) else 0)
            heights = np.linspace(depth, 1, 9)  # points on the kept part of the sphere
            assert (((heights - centre) / along) ** 2 + (1 - heights**2) / across**2 < 1).all()


def test_cutting_plane_learns_the_comparator_of_16_bits():
    trial = teachsim.run("comparator:m=16", "cutting-plane", "first-counterexample")
    assert trial.outcome == "exact" and trial.counterexamples < 1000


@pytest.mark.slow
def test_cutting_plane_goes_past_the_precision_of_floats():
    # "At least 1010...10" in binary needs weights that grow like Fibonacci's numbers.
    target = Linear([1 << bit for bit in reversed(range(84))], -int("10" * 42, 2))
    trial = teachsim.run(teachsim.CubeTask(target), "cutting-plane", "worst-counterexample")
    assert trial.outcome == "exact" and trial.samples <= cutting_plane.mistake_bound(84, 2**84)
    sizes = sorted(abs(int(weight)) for weight in trial.hypothesis["weights"][:-1])
    assert sizes[-1] > 2**53 * sizes[0]


@pytest.mark.parametrize("spec", ["cutting-plane", "parity", "halving:concepts=thresholds"])
def test_a_batch_is_fitted_whole(spec):
    for seed in range(20):
        task = teachsim.make_task("parity:d=4" if spec == "parity" else "threshold:d=4", seed=seed)
        learner, batch = started(spec, 4), task.examples(task.sample(10, np.random.default_rng(seed)))
        learner.update(batch)
        assert (learner.hypothesis().predict(batch.inputs) == batch.labels).all()


@pytest.mark.parametrize(
    ("spec", "task"),
    [("elimination", "conjunction:d=9"), ("perceptron", "comparator:m=4"), ("winnow", "disjunction:d=9")],
)
def test_mistakes_alone_fix_a_mistake_driven_learner(spec, task):
    task = teachsim.make_task(task)
    stream = task.examples(task.sample(400, np.random.default_rng(0)))
    whole, errors_only = started(spec, task.n_inputs), started(spec, task.n_inputs)
    assert "mistake-driven" in whole.offers
    for end in range(50, 401, 50):
        whole.update(stream[end - 50 : end])
        for row in range(end - 50, end):
            if errors_only.hypothesis().predict(stream.inputs[[row]])[0] != stream.labels[row]:
                errors_only.update(stream[[row]])
        assert whole.hypothesis().to_json() == errors_only.hypothesis().to_json()


@pytest.mark.parametrize("teacher", ["first-counterexample", "random-counterexample:n=3", "iid"])
@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("elimination", "conjunctions"),
        ("elimination:form=disjunction,monotone=true", "monotone-disjunctions"),
        ("parity", "parities"),
        ("halving", "conjunctions"),
        ("cutting-plane", "thresholds"),
        ("perceptron", "thresholds"),
    ],
)
def test_outcomes_are_true_inside_and_outside_the_class(spec, name, teacher):
    tables, inputs = members(name, 3), cube(3)
    for seed, values in enumerate(cube(8)[::15]):
        trial = teachsim.run(
            teachsim.CubeTask(NamedTable(values, "abc")), spec, teacher, seed=seed, stop="budget", budget=2000
        )
        if tuple(values) in tables:
            assert trial.outcome == "exact"
            if "formula" in trial.hypothesis:
                assert (table_of(trial.hypothesis, inputs) == values).all()
        else:
            points, labels = certificate_of(trial)
            assert not (np.array(list(tables))[:, points @ [4, 2, 1]] == labels).all(axis=1).any()


@pytest.mark.parametrize(
    ("spec", "task"),
    [
        ("winnow:monotone=true", "comparator:m=3"),
        ("winnow:monotone=true", "constant:d=3,value=1"),
        ("winnow:monotone=true", "parity:d=5,k=2"),
        ("winnow", "parity:d=5,k=2"),
        ("cutting-plane", "parity:d=14,k=2"),
    ],
)
def test_a_linear_program_confirms_the_certificate(spec, task):
    points, labels = certificate_of(teachsim.run(task, spec, "random-counterexample"))
    rows = np.column_stack([points, -np.ones(len(points))]) * (1 - 2 * labels)[:, None]
    bounds = (0 if "monotone" in spec else None, None)
    assert linprog(np.zeros(rows.shape[1]), rows, -np.ones(len(rows)), bounds=bounds).status == 2


def test_parity_finds_a_contradiction_inside_a_batch():
    inputs = cube(3).astype(np.int8)
    with pytest.raises(Unrealizable):
        started("parity", 3).update(Examples(inputs, inputs.all(axis=1).astype(np.int8)))


@pytest.mark.parametrize(
    ("task", "spec", "message"),
    [
        ("point:d=11", "halving", "limit"),
        ("point:d=4000", "halving:concepts=thresholds", "up to 16 input bits"),
        ("point", "halving:concepts=parity", "did you mean 'parities'"),
        ("point", "winnow:alpha=1", "above 1"),
        ("point:d=129", "cutting-plane", "up to 128"),
    ],
)
def test_bad_input_is_refused(task, spec, message):
    with pytest.raises(InputError, match=message):
        teachsim.run(task, spec, "iid")
