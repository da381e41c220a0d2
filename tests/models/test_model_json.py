import json
import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import teachsim
from teachsim import InputError
from teachsim.models.model_json import is_model_source, model_from_json, read_model

AND = '{"weights": [1, 1], "bias": -2}'
numbers = st.one_of(
    st.integers(-(2**500), 2**500),
    st.floats(allow_nan=False, allow_infinity=False),
    st.fractions(max_denominator=999).map(str),
    st.decimals(-999, 999, places=30).map(str),
)


@given(st.lists(numbers, min_size=1, max_size=5), numbers)
def test_numbers_are_exact(weights, bias):
    model = read_model(json.dumps({"weights": weights, "bias": bias}))
    assert [*model.weights, model.bias] == [Fraction(number) for number in [*weights, bias]]
    assert read_model(json.dumps(model.to_json())) == model


def test_a_float_is_its_float64_and_a_string_its_decimal():
    model = read_model('{"weights": [0.1, "0.1"], "bias": -0.0e-5}')
    assert (*model.weights, model.bias) == (Fraction(3602879701896397, 2**55), Fraction(1, 10), 0)


def test_scikit_learn_shapes():
    assert read_model('{"weights": [[1.0, 1.0]], "bias": [-2.0]}') == read_model(AND)
    assert model_from_json({"weights": np.ones((1, 2), np.float32), "bias": np.array([-2])}) == read_model(AND)


def test_a_trial_record():
    record = teachsim.run("comparator:m=3", "max-margin", "teaching-set").to_json()
    assert teachsim.verify("comparator:m=3", json.dumps(record)).status == "exact"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"weights": [1, NaN], "bias": 0}', "weight 1: 'nan' is not a finite number"),
        ('{"weights": [1], "bias": -Infinity}', "bias: '-inf' is not a finite number"),
        ('{"weights": [1e999], "bias": 0}', "'1e999' is outside the range of float64"),
        ('{"weights": [1], "bias": -1e-999}', "'-1e-999' is outside the range of float64"),
        ('{"weights": ["1e999999999"], "bias": 0}', "weight 0: .* usable size"),
        ('{"weights": ["1/0"], "bias": 0}', "weight 0: '1/0'"),
        ('{"weights": ["1,5"], "bias": 0}', "weight 0: '1,5'"),
        ('{"weights": [true], "bias": 0}', "weight 0 must be a number, not true"),
        ('{"weights": [1], "bias": null}', "bias must be a number, not null"),
        ('{"weights": [1], "bias": [1, 2]}', "bias must be a number, not a list of 2"),
        ('{"weights": [[1], [2]], "bias": 0}', '"weights" has 2 rows'),
        ('{"weights": [[[1]]], "bias": 0}', "weight 0 must be a number"),
        ('{"weights": "11", "bias": 0}', '"weights" must be a list'),
        ('{"weights": [], "bias": 0}', "between 1 and 4096 input bits, not 0"),
        ('{"weights": [1], "bias": 0, "bias": 1}', "the key 'bias' twice"),
        ('{"weights": [1,], "bias": 0}', "remove the comma before the bracket"),
        ("{'weights': [1], 'bias': 0}", "straight double quotes"),
        ('{"weights": array([1]), "bias": 0}', "save it with json.dump"),
        ('{"weights": [1], // mine\n"bias": 0}', "no comments"),
        ('{"formula": "\\"\\\\ud800\\""}', "not valid Unicode"),
        ('{"weight": [1], "bias": 0}', "unknown key 'weight'; did you mean 'weights'"),
        ('{"weights": [1]}', '"bias" is missing'),
        ('{"layers": []}', '"layers" must be a list of 1 to'),
        ('{"outcome": "exact", "hypothesis": null}', "holds no model"),
        ("[1, 2]", "a model is .*, not a list of 2"),
        ('{"weights": [1,\n2', "line 2: this is not valid JSON"),
        (f"{AND}\n{AND}", "line 2: a second JSON object"),
        pytest.param('{"weights": ' + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param('{"weights": [1], "bias": ' + "9" * 5000 + "}", "more than 8192 bits", id="large"),
        pytest.param('{"weights": [1], "bias": ' + "9" * 50_000 + "}", "longer than the limit", id="long"),
    ],
)
def test_refused(text, message):
    with pytest.raises(InputError, match=f"^the model.*{message}"):
        read_model(text)


def test_models_are_told_from_tasks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("saved", "majority"):
        Path(name).write_text("\r\n" + AND, "utf-16")
    Path("{a}.pla").write_text(".i 2\n.o 1\n11 1\n")
    Path("binary").write_bytes(bytes(range(256)))
    for model in (AND, " " + AND, "saved", Path("saved"), "./majority"):
        assert is_model_source(model)
        assert teachsim.verify("{a}.pla", model).status == "exact"
    for task in ("majority", "comparator:m=2", "{a}.pla", "file:path=f.json", "missing.pla", "binary", "."):
        assert not is_model_source(task)
    with pytest.raises(InputError, match=r"missing\.json: no such file"):
        teachsim.verify("{a}.pla", "missing.json")


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no paths here")
def test_a_model_may_come_through_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, AND.encode())
    os.close(writing)
    with os.fdopen(reading):
        assert teachsim.verify("threshold:weights=1/1,bias=-2", f"/dev/fd/{reading}").status == "exact"
