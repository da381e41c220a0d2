import json

import pytest

from teachsim import CubeTask, InputError, Linear, verify

A_NOT_B = "formula:a & !b,inputs=a/b"


@pytest.mark.parametrize(
    ("task", "model", "status"),
    [
        ("formula:a & !b", "formula:!b & a", "exact"),
        ("formula:a & !b", "formula:b & !a", "refuted"),
        (A_NOT_B, {"formula": "a & !b", "inputs": ["b", "a"]}, "exact"),
        (A_NOT_B, json.dumps({"hypothesis": {"formula": "a & !b", "inputs": ["a", "b"]}}), "exact"),
        (A_NOT_B, {"formula": "p & !q", "inputs": ["p", "q"]}, "exact"),
        (A_NOT_B, {"formula": "p & !q", "inputs": ["q", "p"]}, "refuted"),
        (A_NOT_B, CubeTask(Linear([-1, 1], -1), input_names="ba"), "exact"),
        ("formula:a & !b", "threshold:weights=1/-1,bias=-1", "exact"),
        ("comparator:m=1", {"formula": "right0 -> left0"}, "exact"),
        ("threshold:weights=0/0/1,bias=-1", {"formula": "x2"}, "exact"),
        ("constant:d=99", {"formula": "0"}, "exact"),
        ("formula:x1 & !x0", "formula:!x0 & x1", "exact"),
    ],
)
def test_names_come_before_positions(task, model, status):
    assert verify(task, model).status == status


def test_a_counterexample_is_in_the_order_of_the_task():
    assert verify(A_NOT_B, "formula:b & !b & a").counterexample == "10"


def test_dont_cares_move_with_their_inputs():
    model = CubeTask(Linear([0, 0]), domain=lambda x: x[:, 0], input_names="ba")
    assert verify(CubeTask(Linear([0, 0]), domain=lambda x: x[:, 1], input_names="ab"), model).status == "exact"
    assert verify(CubeTask(Linear([0, 0]), domain=lambda x: x[:, 0], input_names="ab"), model).status == "refuted"


@pytest.mark.parametrize(
    ("task", "model", "message"),
    [
        (A_NOT_B, "formula:p & !q", "list the model's inputs"),
        ("formula:a & !b", "formula:p & !q,inputs=p/q", "list the task's inputs"),
        (A_NOT_B, {"formula": "b", "inputs": ["b", "c"]}, "'b' is in another place"),
        (A_NOT_B, {"formula": "c"}, "the model has 1 input bits and the task 2"),
        ("formula:x1 & !x0", "point:d=2", "by name or by position"),
        (A_NOT_B, {"formula": 1}, "must be a string"),
        (A_NOT_B, {"formula": "a", "inputs": "ab"}, "list of names"),
        (A_NOT_B, {"formula": "a", "input": ["a"]}, "did you mean 'inputs'"),
        (A_NOT_B, '{"formula": "a &"}', "the model: column 4"),
    ],
)
def test_refused(task, model, message):
    with pytest.raises(InputError, match=message):
        verify(task, model)
