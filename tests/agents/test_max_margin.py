"""The reference values for max-margin, under each teacher."""

import math

import numpy as np
import pytest

import teachsim
from helpers import cube, exact_labels, threshold_functions
from teachsim import CubeTask, InputError, Linear, run
from teachsim.agents.learners.max_margin import MaxMargin

slow = pytest.mark.slow
XOR = CubeTask(lambda x: x[:, 0] ^ x[:, 2], 4)


def samples(task, teacher, seed=0):
    record = run(task, "max-margin", teacher, seed=seed)
    assert record.outcome == "exact"
    return record.samples


def test_counterexample_counts():
    comparators = [f"comparator:m={m}" for m in range(2, 9)]
    majorities = [f"majority:d={d}" for d in (5, 9, 15)]
    assert [samples(task, "first-counterexample") for task in comparators] == [7, 15, 31, 63, 127, 255, 511]
    assert [samples(task, "worst-counterexample") for task in comparators] == [6, 8, 12, 15, 22, 21, 30]
    assert [samples(task, "first-counterexample") for task in majorities] == [8, 16, 31]
    assert [samples(task, "worst-counterexample") for task in majorities] == [7, 10, 10]


@pytest.mark.parametrize("n_seeds", [100, pytest.param(1500, marks=slow)])
@pytest.mark.parametrize(
    ("teacher", "m", "mean", "sd", "n_reference"),
    [
        ("random-counterexample", 3, 13.6, 1.8, 500),
        ("random-counterexample", 4, 23.0, 2.6, 500),
        ("random-counterexample", 5, 35.3, 3.4, 500),
        ("iid:distribution=support", 3, 20.5, 12.4, 2000),
        ("iid:distribution=support", 4, 39.1, 28.2, 2000),
        ("iid:distribution=support", 5, 75.8, 58.3, 2000),
        ("iid:distribution=support", 6, 151, 115, 2000),
        ("iid:distribution=support", 8, 606, 458, 2000),
        ("iid", 3, 85.6, 52.6, 600),
        ("iid", 4, 319, 246, 600),
        ("iid", 5, 1241, 1008, 600),
    ],
)
def test_random_counts(teacher, m, mean, sd, n_reference, n_seeds):
    task = teachsim.make_task(f"comparator:m={m}")
    counts = np.array([samples(task, teacher, seed) for seed in range(n_seeds)])
    relative_error = math.sqrt(1 / n_seeds + 1 / n_reference)
    assert abs(counts.mean() - mean) < 3.5 * sd * relative_error
    # The standard error of a standard deviation is at most 1.5 times that of the mean, for tails like these.
    assert abs(counts.std() - sd) < 3.5 * 1.5 * sd * relative_error


@pytest.mark.parametrize("m", [1, 4, 12, 32, 64])
def test_the_teaching_set_gives_the_known_solution(m):
    record = run(f"comparator:m={m}", "max-margin", "teaching-set")
    places = [2**bit for bit in range(m, 0, -1)]
    assert (record.outcome, record.samples, record.equivalence_queries) == ("exact", 2 * m + 1, 0)
    assert Linear(**record.hypothesis) == Linear(places + [-place for place in places], 1)


def test_the_helper_lists_every_threshold_function():
    assert [len(threshold_functions(d)) for d in (2, 3, 4)] == [14, 104, 1882]


@pytest.mark.parametrize(("n_inputs", "stride"), [(1, 1), (2, 1), (3, 1), (4, 9), pytest.param(4, 1, marks=slow)])
def test_every_threshold_function_is_taught_with_d_plus_1_examples(n_inputs, stride):
    inputs = cube(n_inputs)
    for weights, bias in threshold_functions(n_inputs)[::stride]:
        linear = Linear(weights, bias)
        for task in (CubeTask(linear), CubeTask(linear.predict, n_inputs)):  # with and without known weights
            record = run(task, "max-margin", "teaching-set")
            assert record.outcome == "exact" and record.samples <= n_inputs + 1
            assert (exact_labels(**record.hypothesis, inputs=inputs) == exact_labels(weights, bias, inputs)).all()


def test_worst_counterexamples_reach_64_inputs():
    record = run("comparator:m=32", "max-margin", "worst-counterexample")
    assert record.outcome == "exact"
    left = np.random.default_rng(0).integers(0, 2**32 - 1, 200).tolist()
    for gap in (0, 1):
        inputs = np.array([list(f"{x:032b}{x + gap:032b}") for x in left]).astype(np.uint8)
        assert (exact_labels(**record.hypothesis, inputs=inputs) == 1 - gap).all()


def test_empty_and_one_class_starts():
    assert samples("constant:value=1", "iid") == 0
    assert samples("constant:value=0", "iid") == 1


class Plain(MaxMargin):
    count_harmless = teachsim.Learner.count_harmless


@pytest.mark.parametrize("task", ["comparator:m=4", "point:d=6", "threshold:d=7", "constant:d=3", XOR])
@pytest.mark.parametrize(("stop", "budget"), [("first-exact", None), ("first-exact", 70), ("budget", 500)])
def test_skipping_harmless_draws_changes_no_record(task, stop, budget):
    for seed in range(4):
        fast, plain = (
            run(task, learner, "iid", seed=seed, stop=stop, budget=budget).to_json() | {"seconds": 0, "learner": ""}
            for learner in (MaxMargin(), Plain())
        )
        assert fast == plain


@pytest.mark.parametrize("learner", ["max-margin", "max-margin:solver=cvxpy", "soft-margin", "soft-margin:penalty=l1"])
@pytest.mark.parametrize("teacher", ["iid", "first-counterexample", "teaching-set"])
def test_a_task_that_is_not_linear_is_unrealizable(learner, teacher):
    record = run(XOR, learner, teacher)
    assert record.outcome == "unrealizable" and record.proof is None
    assert 4 <= len(record.certificate) <= 6
    inputs = np.array([list(example["input"]) for example in record.certificate]).astype(np.uint8)
    labels = [example["label"] for example in record.certificate]
    assert labels == (inputs[:, 0] ^ inputs[:, 2]).tolist()
    assert all(exact_labels(w, b, inputs).tolist() != labels for w, b in FOUR_INPUT_THRESHOLDS)


FOUR_INPUT_THRESHOLDS = threshold_functions(4)


@pytest.mark.parametrize("learner", ["max-margin:solver=cvxpy", "soft-margin"])
def test_cvxpy_finds_the_same_solution_at_a_small_size(learner):
    record = run("comparator:m=3", learner, "teaching-set")
    found = Linear(**record.hypothesis)
    assert record.outcome == "exact"
    assert np.allclose(np.array([*found.weights, found.bias], float), [8, 4, 2, -8, -4, -2, 1], atol=1e-4)


def test_a_float_solver_failure_is_reported_and_not_called_unrealizable():
    record = run("comparator:m=48", "max-margin:solver=cvxpy", "teaching-set")
    assert record.outcome == "error"
    assert "cvxpy" in record.message and "separable" in record.message


@pytest.mark.parametrize(("penalty", "c", "weight"), [("l2", 0.5, 0.5), ("l2", 9, 2), ("l1", 0.5, 0), ("l1", 9, 2)])
def test_soft_margin_has_the_closed_form_on_one_input(penalty, c, weight):
    # On the examples 0 -> 0 and 1 -> 1 the hinge losses add up to max(0, 2 - w).
    record = run("majority:d=1", f"soft-margin:penalty={penalty},c={c}", "teaching-set")
    assert float(Linear(**record.hypothesis).weights[0]) == pytest.approx(weight, abs=1e-4)


@pytest.mark.parametrize(
    ("teacher", "within", "beyond"), [("random-counterexample", 64, 501), ("nearest-counterexample", 16, 64)]
)
def test_exact_sampling_is_refused_where_it_is_out_of_reach(teacher, within, beyond):
    with pytest.raises(InputError, match=f"cannot be found exactly among {2 * beyond} input bits"):
        run(f"comparator:m={beyond}", "perceptron", teacher, budget=1)
    assert run(f"comparator:m={within}", "max-margin", teacher, budget=40).outcome == "budget"
