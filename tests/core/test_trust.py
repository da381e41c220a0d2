"""What users' code may do to its arguments and its claims, without a false proof or a corrupted example."""

import numpy as np
import pandas as pd
import pytest

import teachsim
from helpers import cube, strings
from teachsim import CubeTask, InputError, Linear, PieceError, ReluNetwork, Verdict, verify


class Evens(teachsim.Task):
    def label(self, inputs):
        return inputs % 2 == 0

    def sample(self, n, rng, distribution):
        return rng.integers(0, 50_000, n)

    def all_inputs(self):
        yield np.arange(50_000)


class Credulous:
    def verdict(self):
        return Verdict("exact", "hope")


class CredulousEvens(Evens):
    def errors(self, hypothesis):
        return Credulous()


class MistakenMajority(CubeTask):
    def errors(self, hypothesis):
        return super().errors(Linear([1, 1, 1], -2))


def test_a_tasks_own_proof_is_spot_checked():
    assert verify(CredulousEvens(), lambda x: x % 2 == 0) == Verdict("exact", "hope")
    with pytest.raises(PieceError, match="by 'hope' says exact, but the hypothesis is wrong on 49999"):
        verify(CredulousEvens(), lambda x: (x % 2 == 0) | (x == 49_999))
    record = teachsim.run(CredulousEvens(), lambda examples: lambda x: x % 2, "iid")
    assert record.outcome == "error" and "says exact" in record.message
    with pytest.raises(PieceError, match="says exact"):
        verify(MistakenMajority(Linear([1, 1, 1], -2)), Linear([1, 1, 1], -1))


def hidden(values):
    return np.ma.array(values, mask=np.arange(np.size(values)).reshape(np.shape(values)) == 0)


@pytest.mark.parametrize(
    "use",
    [
        lambda: verify("formula:a & b", lambda x: hidden(x[:, 0] & x[:, 1])),
        lambda: verify("formula:a & b", lambda x: hidden(x.sum(axis=1) - 1.5), outputs="logits"),
        lambda: verify(CubeTask(lambda x: hidden(x[:, 0]), 2), Linear([1, 0], -1)),
        lambda: Linear(hidden([1.0, 1.0]), -2),
        lambda: ReluNetwork([(hidden([[1.0], [1.0]]), [0]), ([[1]], [0])]),
        lambda: teachsim.make_task("formula:a & b").as_inputs(hidden([[1, 1]])),
        lambda: teachsim.make_task("formula:a & b").as_inputs([hidden([1, 1])]),
    ],
)
def test_masked_values_are_refused(use):
    with pytest.raises(InputError, match="masked"):
        use()


def test_a_mask_that_hides_nothing_is_harmless():
    assert verify("formula:a & b", lambda x: np.ma.array(x[:, 0] & x[:, 1])).status == "exact"


@pytest.mark.parametrize("table", [dict, pd.Series, lambda named: pd.DataFrame([named])])
def test_named_weights_are_matched_by_name(table):
    b_and_not_a = Linear(table({"b": 1, "a": -1}), -1)
    assert verify("formula:a & !b", b_and_not_a).status == "refuted"
    assert verify("formula:!a & b", b_and_not_a).status == "exact"
    assert verify(CubeTask(b_and_not_a), "formula:!a & b").status == "exact"
    assert verify("threshold:weights=1/-1,bias=-1", b_and_not_a).status == "exact"  # this task names no inputs
    assert "in another place" in teachsim.run("formula:a & !b", lambda examples: b_and_not_a, "iid").message
    with pytest.raises(InputError, match="in another place"):
        CubeTask(b_and_not_a, input_names=["a", "b"])
    assert Linear(table({1: -7, 0: 5})).weights == (5, -7)


def test_weights_whose_order_is_unknown_are_refused():
    for weights in ({0: 5, 2: 1}, {5, -7}, pd.Series([1, 2], index=[7, 3])):
        with pytest.raises(InputError, match="not the numbers|no fixed order"):
            Linear(weights)
    assert Linear(pd.Series([0, 1, 2])[1:]).weights == (1, 2)


def test_a_networks_named_rows_are_matched_by_name():
    first = pd.DataFrame([[1.0, 0], [-1, 0], [0, 1]], index=["c", "a", "b"], columns=["u", "v"])
    network = ReluNetwork([(first, [0, 0]), (pd.Series({"u": 1.0, "v": 0}), [-1])])
    assert verify("formula:!a & (b | !b) & c", network).status == "exact"
    assert verify("formula:a & !b & (c | !c)", network).status == "refuted"
    with pytest.raises(InputError, match="two orders"):
        ReluNetwork([(first, [0, 0]), (pd.Series({"v": 0, "u": 1.0}), [-1])])


ROW = {"b": 0, "a": 1}


@pytest.mark.parametrize(
    "shown",
    [
        pd.DataFrame([ROW]),
        pd.DataFrame([{**ROW, "note": "kept out"}]),
        pd.DataFrame([{1: 0, 0: 1}]),
        pd.Series(ROW),
        pd.Series(["10"], index=["first"]),
        [pd.Series(ROW)],
        ROW,
        [ROW],
    ],
)
def test_a_teachers_named_inputs_are_matched_by_name(shown):
    record = teachsim.run("formula:a & !b", "perceptron", lambda view: shown, budget=1, transcript=True)
    assert record.transcript == [{"input": "10", "label": 1, "round": 1, "error": False}]


def test_inputs_that_fit_neither_by_name_nor_by_position_are_refused():
    task = teachsim.make_task("formula:a & !b")
    assert task.label(pd.DataFrame([ROW])).tolist() == [1]
    with pytest.raises(InputError, match="'b' is in another place"):
        task.as_inputs(pd.DataFrame([{"b": 0, "z": 1}]))


def scribbling_majority(x):
    x *= 2
    x -= 1
    return x.sum(axis=1) > 0


@pytest.mark.parametrize("teacher", ["iid", "first-counterexample", "adversarial"])
def test_a_target_that_writes_to_its_argument_corrupts_nothing(teacher):
    records = [
        teachsim.run(CubeTask(target, 5), "max-margin", teacher, transcript=True)
        for target in (scribbling_majority, lambda x: x.sum(axis=1) > 2)
    ]
    assert records[0].outcome == "exact" and records[0].transcript == records[1].transcript


@pytest.mark.parametrize("teacher", ["worst-counterexample", "near-miss", "adversarial"])
def test_a_hypothesis_that_writes_to_its_argument_corrupts_nothing(teacher):
    class Scribbler(teachsim.Hypothesis):
        def predict(self, x):
            return scribbling_majority(x)

        def scores(self, x):
            return scribbling_majority(x) - 0.5

    teachsim.register_learner("scribbler", lambda examples: Scribbler(), offers=["scores"])
    record = teachsim.run("threshold:weights=1/1/1,bias=-1", "scribbler", teacher, budget=3, transcript=True)
    assert record.outcome == "budget" and {shown["input"] for shown in record.transcript} <= {"001", "010", "100"}
    assert verify("majority:d=3", scribbling_majority).status == "exact"


def test_a_task_may_consume_the_lists_that_it_labels():
    class LastBit(teachsim.Task):
        def label(self, inputs):
            return [word.pop() for word in inputs]

        def contains(self, inputs):
            return [word.pop() < 2 for word in inputs]

        def sample(self, n, rng, distribution):
            return rng.integers(0, 2, (n, 2)).tolist()

    record = teachsim.run(LastBit(), lambda _: lambda x: [0] * len(x), lambda view: [[0, 1]], budget=1, transcript=True)
    assert record.transcript == [{"input": "[0, 1]", "label": 1, "round": 1, "error": True}]


def test_two_functions_that_share_a_buffer_are_not_taken_for_equal():
    buffer = np.empty(4096, np.int8)

    def column(index):
        return lambda x: np.positive(x[:, index], out=buffer[: len(x)])

    assert verify(CubeTask(column(0), 2), column(1)).counterexample == strings(cube(2))[1]


def test_a_method_that_returns_nothing_proves_nothing():
    class Forgetful(teachsim.Method):
        name = "forgetful"

        def witness(self):
            pass

    class ForgetfulEvens(Evens):
        def proof_methods(self, hypothesis):
            return [Forgetful()]

    with pytest.raises(PieceError, match="method 'forgetful' returned None"):
        verify(ForgetfulEvens(), lambda x: x % 2 == 0)


def test_a_failure_inside_numpy_is_placed_in_the_users_file():
    record = teachsim.run("comparator:m=2", "max-margin", lambda view: view.rng.choice(3, 9, replace=False))
    assert record.outcome == "error" and "(test_trust.py, line" in record.message
