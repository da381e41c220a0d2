"""Tables whose lists expand, and options as the columns of ``load``."""

import json
import shutil
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import teachsim
from helpers import ROOT
from teachsim import InputError
from teachsim.core.specs import Spec, bind, parameters
from teachsim.registry.catalog import CATALOGS
from teachsim.sweeps.frame import with_options
from teachsim.sweeps.option_columns import option_columns
from teachsim.sweeps.study import Study, read_study
from teachsim.sweeps.tables import expand_pieces

QUIET = {"jobs": 1, "progress": False, "budget": 4}


def specs(kind, *pieces):
    study = Study.from_keys({"tasks": "point", "learners": "halving", "teachers": "iid", f"{kind}s": pieces})
    assert Study.from_keys(json.loads(json.dumps(study.to_keys()))) == study  # as the store keeps it
    return expand_pieces(getattr(study, f"{kind}s"), CATALOGS[kind])


@pytest.mark.parametrize(
    ("kind", "table", "expected"),
    [
        ("task", {"name": "point"}, "point"),
        ("task", {"name": ["point", "majority"], "d": ["2..3"]}, "point:d=2 point:d=3 majority:d=2 majority:d=3"),
        ("task", {"name": "point", "d": np.array([3, 5])}, "point:d=3 point:d=5"),
        ("task", {"name": "group:name=S3", "max-length": [None, 2]}, "group:name=S3 group:name=S3,max_length=2"),
        (
            "task",
            {"name": "data/a.pla", "output": [0, "1"]},
            'file:path=data/a.pla,output=0 file:path=data/a.pla,output="1"',
        ),
        ("task", {"name": "regex", "pattern": ["1..3", "a{1,3}"]}, 'regex:pattern="1..3" regex:pattern=a{1,3}'),
        ("task", {"name": "formula", "text": '"a"&b'}, 'formula:text="a"&b'),
        ("task", {"name": "threshold", "weights": [[1, 2], "3/4"]}, "threshold:weights=1/2 threshold:weights=3/4"),
        ("task", {"name": "threshold", "weights": [[Fraction(1, 2), 0.1]]}, 'threshold:weights="1/2"/0.1'),
        (
            "learner",
            {"name": "winnow", "alpha": [2, 1.5], "monotone": [True, False]},
            "winnow:alpha=2,monotone=true winnow:alpha=2,monotone=false "
            "winnow:alpha=1.5,monotone=true winnow:alpha=1.5,monotone=false",
        ),
        ("teacher", {"name": "mix", "teachers": [["iid", "a:b=1,c=2"]]}, 'mix:teachers=iid/"a:b=1,c=2"'),
    ],
)
def test_a_table_stands_for_the_specs_that_a_person_would_write(kind, table, expected):
    assert specs(kind, table) == expected.split()


@pytest.mark.parametrize("text", ["a,n=2", "x=1..3,y", "a/b;c", " a ", "", "a,", "01", "true", r"a\.", 'a"b', "é:"])
def test_any_text_reaches_the_piece_as_it_stands(text):
    @teachsim.register_teacher("piece")
    def piece(view, word: str = "", items: list[str] | None = None, anything=None):
        pass

    [spec] = specs("teacher", {"name": piece, "word": text, "items": [[text, text]], "anything": text})
    accepted = {key: option for key, option in parameters(piece).items() if key != "view"}
    assert bind(Spec.parse(spec), accepted) == {"word": text, "items": [text, text], "anything": text}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"d": 3}, "needs the key name"),
        ({"name": 3}, "neither a spec"),
        ({"name": "point", "d": []}, "from 1 to 100,000 items"),
        ({"name": "point", "d": range(10**15)}, "from 1 to 100,000 items"),
        ({"name": "point", **{f"k{n}": [1, 2] for n in range(200)}}, "limit is 100,000"),
        ({"name": "dnf", "d": "1..60000", "k": [1, 2]}, "limit is 100,000"),
        ({"name": "regex", "pattern": "a" * 10**6, "max_length": range(1000)}, "67,108,864 characters"),
        ({"name": "point", "d": [[8, 2]]}, "takes no list"),  # 8/2 would be read as 4
        ({"name": "threshold", "weights": [1, 2, 3]}, r"weights = \[\[a, b\]\]"),
        ({"name": "threshold", "weights": [[[1]]]}, "a value is"),
        ({"name": "point", "d": {"a": 1}}, "a value is"),
        ({"name": "point", "d": float("nan")}, "finite"),
        ({"name": "point", "d": 16**4000}, "2,000 digits"),
        ({"name": "point", "d=1,k": 3}, "cannot name an option"),
        ({"name": "point:d=2", "d": 3}, "given twice"),
        ({"name": "tomita", "max-length": 3, "max_length": 4}, "given twice"),
        ({"name": "regex", "pattern": '"a",b=c'}, "cannot be written"),
        ({"name": "regex", "pattern": '"a', "alphabet": 'b"'}, "would join"),
        ({"name": "point", "dd": [2, 3]}, "did you mean 'd'"),
    ],
)
def test_a_bad_table_is_refused_before_a_store_is_made(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        teachsim.sweep(tmp_path / "out", tasks=table, learners="halving", teachers="iid", **QUIET)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("table", "hint"), [('{"name": "a"}', "with ="), ('{name = "a",\nd = 3}', "one line")])
def test_a_table_in_the_style_of_python_gets_a_hint(tmp_path, table, hint):
    (tmp_path / "study.toml").write_text(f"tasks = [{table}]")
    with pytest.raises(InputError, match=hint):
        read_study(tmp_path / "study.toml")


def test_a_table_resumes_the_equal_specs_and_every_option_is_a_typed_column(tmp_path):
    tasks, teachers = ["point:d=10", "point:d=2"], ["first-counterexample", "first-counterexample:n=2"]
    learners = ["winnow", "winnow:alpha=3/2", "perceptron"]
    assert teachsim.sweep(tmp_path, tasks=tasks, learners=learners, teachers=teachers, **QUIET).ran == 12
    before = teachsim.load(tmp_path)
    (tmp_path / "study.toml").write_text(
        'tasks = {name = "point", d = [10, 2]}\n'
        'learners = [{name = "winnow", alpha = [2, 1.5], monotone = false}, "perceptron"]\n'
        '[[teachers]]\nname = "first-counterexample"\nn = "1..2"'
    )
    assert teachsim.sweep(tmp_path, **read_study(tmp_path / "study.toml").to_keys(), **QUIET).ran == 0
    frame, options = teachsim.load(tmp_path), ["d", "alpha", "monotone", "n"]
    assert list(frame.columns[-4:]) == options and frame[options].equals(before[options])
    assert frame[options].dtypes.astype(str).tolist() == ["int64", "Float64", "boolean", "int64"]
    assert frame.d.sort_values().unique().tolist() == [2, 10] and frame.attrs["teachers"]
    assert frame.alpha[:6].tolist() == [2, 2, 1.5, 1.5, pd.NA, pd.NA]


def columns(*cells):
    rows = [dict(zip(("resolved_task", "resolved_learner", "resolved_teacher"), cell, strict=True)) for cell in cells]
    return with_options(pd.DataFrame(index=range(len(rows))), option_columns(rows))


def test_a_name_that_is_taken_gets_its_kind_in_front():
    frame = columns(("random-dfa:states=3", "mine:n=1,seed=2,probes=4", "adversarial"), ("tomita", "rpni", "mine:n=3"))
    assert set(frame) == {
        *("states", "task.symbols", "trace", "task.n", "learner.n", "teacher.n"),
        *("learner.seed", "learner.probes", "teacher.probes"),
    }


def test_text_that_looks_like_a_number_stays_text_and_numbers_sort_before_words():
    tasks = ["regex:pattern=01", "threshold:weights=1/2,bias=1/2", f"point:d={2**70}"]
    frame = columns(*((task, "l", f"uniform-levels:batch={n}") for task, n in zip(tasks, ["all", 10, 9], strict=True)))
    assert (frame.pattern[0], frame.weights[1], frame.bias[1], frame.d[2]) == ("01", "1/2", 0.5, 2**70)
    assert frame.batch.sort_values().tolist() == [9, 10, "all"]


def test_a_released_store_has_the_columns_too(tmp_path):
    frame = teachsim.load(shutil.copytree(ROOT / "tests/fixtures/store-version-1", tmp_path / "old"))
    comparators = frame[frame.task.str.startswith("comparator")]
    assert len(comparators) and (2 * comparators.m == comparators.inputs).all()
