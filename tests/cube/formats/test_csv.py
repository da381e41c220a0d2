import csv
import io
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import teachsim
from helpers import cube
from teachsim import InputError
from teachsim.cube.formats.csv_table import CsvFile
from teachsim.files.source import Source

ADDER = "a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"


def read(text, inputs=None):
    return CsvFile(Source("f.csv", text.encode()), inputs)


def table(task):
    inputs = task.as_inputs(cube(task.n_inputs))
    return "".join(str(v) if cares else "-" for v, cares in zip(task.label(inputs), task.contains(inputs), strict=True))


@given(
    st.text("01-m", min_size=8, max_size=8).filter(lambda values: values.strip("-m")),
    st.sampled_from(
        [("0", "1"), ("FALSE", "TRUE"), ("F", "T"), ("n", "y"), ("-1", "+1"), ("0,0", "1,0"), (" falsch", "WAHR ")]
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([[], [["My table"], []], [["Table 1", "", "", ""], ["by me", "2024", "", ""], [""] * 4]]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.permutations(range(8)),
)
def test_tables_as_spreadsheets_save_them(values, words, delimiter, titles, quoting, order):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([*titles, ["a, or not", "x", "t", "f"]])
    for index in order:
        if values[index] != "m":
            output = "" if values[index] == "-" else words[int(values[index])]
            writer.writerows([[*(words[bit] for bit in cube(3)[index]), output], [""] * 4])
    task = read(text.getvalue()).task(0)
    assert task.input_names == ("a, or not", "x", "t")
    assert table(task) == values.replace("m", "-")


@given(st.text('01,,,\n\n;"-xaTy#', max_size=30))
def test_any_text_is_read_or_refused(text):
    try:
        task = read(text).task(0)
    except InputError as error:
        assert str(error).startswith("f.csv")
    else:
        assert table(task).strip("-")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,0,1\n0,1,0\n1,1,1\n", ["10-1"]),
        ("Title\nT,F\nF,T\n", ["10"]),
        ("x,f\n0,1\n1,0\n", ["10"]),
        ("sep=;\na;b;z\n0;-;1\n1;x;0\n", ["1100"]),
        (",,,\n,a,z,\n,0,1,\n,1,0,\n", ["10"]),
        ("a,,p,q\n0,,1,\n1,,0,1\n", ["10", "-1"]),
        ("Inputs,Outputs,\na,p,q\n0,1,1\n1,0,1\n", ["10", "11"]),
        ("a,b,out1,out2\n0,0,1,0\n1,1,X,1\n", ["1---", "0--1"]),
        ("a,b,z\n0,0,0\n0,0,\n0,0,0\n1,1,1\n", ["0--1"]),
        ("# a,z\n0.000e+00,1.000e+00\n# a comment\n1.000e+00,0.000e+00\n", ["10"]),
        (ADDER, ["0110", "0001"]),
        ("x,y,f\n-1,-1,-1\n-1,+1,1\n1,\u22121,1.0\n", ["011-"]),
        ("-1.0e+00 1.0e+00\n1.0e+00 -1.0e+00\n", ["10"]),
        ("p,q,y\n0,1,-1\n1,0,1\n", ["-01-"]),
        ("x,y,f\nn,y,y\ny,y,n\n", ["-1-0"]),
        ("N,Y\nY,N\n", ["10"]),
        ("x y z\n0 1 1\n1 1 0\n", ["-1-0"]),
        ("x|y|f\n-|-|-\nF|T|T\nT|T|F\n", ["-1-0"]),
        ("001,1\n100,0\n", ["-1--0---"]),
        ("minterm,f\n'01,y\n'10,n\n", ["-10-"]),
        ("minterm,f\n01,1\n10,0\n", ["-10-"]),
        ("a,b,sum\n0,0,00\n0,1,01\n1,0,01\n1,1,10\n", ["0001", "0110"]),
        ("10,11\n0,1\n1,0\n", ["10"]),
        ("1,2,3\n0,0,1\n1,1,0\n", ["1--0"]),
        ("1,2,f\n0,0,1\n1,1,0\n", ["1--0"]),
        ("0,1,f\n0,0,1\n1,1,0\n", ["1--0"]),
        ("0,1,F\n0,0,T\n1,1,F\n", ["10-0"]),
        ("4,2,1,z\n0,0,0,1\n1,1,1,0\n", ["1------0"]),
        ("2,1,0,f\n0,0,0,1\n1,1,1,0\n", ["1------0"]),
        ("2,1,0\n3,0,1\n4,1,0\n", ["10"]),
        ("a,out1,out2\n# checked, twice\n0,1,1\n1,0,1\n", ["10", "11"]),
        ("a,out1,out2\n# 0,0,0\n0,1,1\n1,0,1\n", ["10", "11"]),
        ("a,out1,out2\n,,-\n0,1,1\n1,0,1\n", ["10", "11"]),
        ("# 0,1,1\n0,0,1\n1,1,0\n", ["1--0"]),
        ("# by me, today\n0,0,1\n1,1,0\n", ["1--0"]),
        ("| a | out1 | out2 |\n|:-:|---|---|\n| 0 | 1 | 1 |\n| 1 | 0 | 1 |\n", ["10", "11"]),
        ("a | out1 | out2\n--+------+-----\n0 | 1 | 1\n1 | 0 | 1\n", ["10", "11"]),
        ("# a out1 out2\n0.0e+00 1.0e+00 1.0e+00 \n 1  0  1\n", ["10", "11"]),
        ("```csv\na,f\n0,1\n1,0\n```\n", ["10"]),
        (pd.DataFrame([[0, 0, 1], [0, 1, 1], [1, 0, 0]]).to_csv(), ["110-"]),
        (pd.DataFrame([[0, 0], [1, 1], [1, 0]]).assign(label=[1, 0, 0]).to_csv(), ["1-00"]),
        (pd.DataFrame([[0, 0], [1, 1]]).assign(y=[1, 0]).to_csv(index=False), ["1--0"]),
        (pd.DataFrame([[0, 0, 1], [0, 1, None], [1, 0, 0]]).to_csv(index=False), ["1-0-"]),
        (pd.DataFrame({"a": [True, False], "z": [0, 1]}, index=[7, 3]).to_csv(), ["10"]),
    ],
)
def test_layouts(text, expected):
    file = read(text)
    assert [table(file.task(output)) for output in range(file.n_outputs)] == expected


@pytest.mark.parametrize(
    ("header", "row", "outputs", "warning"),
    [
        ("label,a,b", "{f},{a},{b}", ("label",), None),
        ("label,,a,b", "{f},,{a},{b}", ("label",), None),
        ("y,a,b", "{f},{a},{b}", ("y",), "taken to be column 'y'.*inputs=2"),
        ("out1,out2,a,b", "{f},{a},{a},{b}", ("out1", "out2"), "taken to be column 'out1', column 'out2'"),
        ("a,b,Label,Notes", "{a},{b},{f},seen", ("Label",), "notes, and not read: column 'Notes'"),
        ("a,b,z,comment", "{a},{b},{f},", ("z",), "column 'comment'"),
        ("a,why,b,f", "{a},because,{b},{f}", ("f",), "column 'why'"),
        ("sample_id,a,b,z", "s{a}{b},{a},{b},{f}", ("z",), "column 'sample_id'"),
        (",a,b,z", "s{a}{b},{a},{b},{f}", ("z",), "not read: column 1"),
        ("a,b,split,label", "{a},{b},train,{f}", ("label",), "column 'split'"),
        ("is_train,a,b,label", "{a},{a},{b},{f}", ("label", "is_train"), "output=is_train"),
        ("a,b,y_pred,y_true", "{a},{b},{b},{f}", ("y_true", "y_pred"), "output=y_pred"),
        ("a,b,y,y_hat,score", "{a},{b},{f},{b},0.7", ("y", "y_hat"), "'score'.*output=y_hat"),
        ("a,b,label,checked", "{a},{b},{f},{a}", ("label", "checked"), "taken to be column 'label'.*inputs=3"),
        ("a,b,prediction", "{a},{b},{f}", ("prediction",), None),
        ("a,b,split", "{a},{b},{f}", ("split",), "'split' is read as the output.*inputs=2"),
    ],
)
@pytest.mark.parametrize("words", [("0", "1"), ("n", "y"), ("F", "T"), ("-1", "1")])
def test_other_columns_beside_the_function(header, row, outputs, warning, words):
    rows = [row.format(a=words[a], b=words[b], f=words[a > b]) for a, b in [(0, 0), (1, 0), (1, 1)]]
    file = read("\n".join([header, *rows]))
    task = file.task(0)
    assert (task.input_names, file.output_names, table(task)) == (("a", "b"), outputs, "0-10")
    assert re.search(warning, task.details["warning"]) if warning else "warning" not in task.details


@pytest.mark.parametrize(
    ("text", "inputs", "warning"),
    [
        ("x,y,z\n0,1,1\n", ("x", "y"), None),
        ("x,y,prediction\n0,1,1\n", ("x", "y"), None),
        ("p,y,q\n0,1,1\n", ("p", "y"), "'y' is read as an input.*inputs=2"),
        ("a,target,hit\n0,0,1\n0,1,0\n", ("a", "target"), "'target' is read as an input"),
        ("is_test,a,z\n0,0,1\n", ("is_test", "a"), "'is_test' is read as an input"),
        ("a,b,f\n0,-1,1\n1,1,0\n", ("a", "b"), "some inputs hold -1 and others 0"),
        ("0:0:1\n0,1,1\n", ("x0", "x1"), "line 1, '0:0:1', is skipped as a title"),
        ("a,f\n(1),(2)\n0,1\n", ("(1)",), "line 1, 'a f', is skipped as a title"),
        ("id,word,c,label\nr1,01,1,0\n", ("word_0", "word_1", "c"), "column 'id'"),
    ],
)
def test_a_doubtful_reading_is_announced(text, inputs, warning):
    task = read(text).task(0)
    assert task.input_names == inputs
    assert re.search(warning, task.details["warning"]) if warning else "warning" not in task.details


def test_the_options_that_warnings_name_settle_the_doubt(tmp_path):
    (path := tmp_path / "f.csv").write_text("a,y_true,y_pred\n0,0,1\n1,1,1\n")
    with pytest.warns(UserWarning, match="not read as inputs: column 'y_pred'"):
        assert table(teachsim.make_task(f"file:path={path},output=y_pred")) == "11"
    assert table(teachsim.make_task(f"file:path={path},inputs=2")) == "1--1"


def test_a_split_that_is_inferred_is_announced(tmp_path):
    (path := tmp_path / "adder").write_text(ADDER)
    with pytest.warns(UserWarning, match="begin at column 'sum'"):
        assert teachsim.make_task(path).structure.domain is None
    assert table(teachsim.make_task(f"file:path={path},inputs=2,output=carry")) == "0001"
    assert table(teachsim.make_task(f"file:path={path},inputs=3")) == "0--0-01-"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,f\n0,1,1\n\n0,1,0\n", r"line 4: output 0 is both 1 \(line 2\) and 0 \(line 4\) on the input 01"),
        ("a,b,f\n0,1,1\n1,1", "line 3: this row is cut short"),
        ("a,b,f\n0,1,1\n1,1,0,1", "line 3: this row is too long"),
        ("a,b,f\n0,1,1\n1,1,TR", "line 3: column 'f' holds 'TR'"),
        ("a,f\n0,O\n1,1\n", "line 2: column 'f' holds 'O'"),
        ("a,b,f\nT,Q,T\nF,F,T\n", "line 2: column 'b' holds 'Q'"),
        ("a,b,f\n0,1,1\n1,,0\n", "line 3: the input in column 'b' is missing"),
        ("a,b,f\n0,1,1\n#REF!,1,0\n", "line 3: column 'a' holds '#REF!'"),
        ("a,f\n0,-1\n1,0\n", "line 2: column 'f' holds '-1', and also 0"),
        ("x,f\n0,0\n1,1\n10,1\n11,0\n", "line 2: column 'x' holds '0', among strings of 2 bits.*leading zeros"),
        ("x,f\n000,0\n01,1\n", "line 3: column 'x' holds '01', among strings of 3 bits"),
        ("a,f\n0,0\n1,11\n0,0\n", "line 3: column 'f' holds '11'"),
        ("a,b,class\n0,0,cat\n0,1,dog\n", "line 2: column 'class' holds 'cat'"),
        ("a,b,verdict\n0,0,good\n0,1,bad\n", "line 2: column 'verdict' holds 'good'.*name it 'note'"),
        ("a,b,label\n0,0,1\n1,O,1\n1,Q,0\n", "line 3: column 'b' holds 'O'"),
        ("a,b,score\n0,0,0.2\n0,1,0.9\n", "line 2: column 'score' holds '0.2'"),
        ("x,f\n00,inf\n01,1\n10,0\n", "line 2: column 'f' holds 'inf'"),
        ("T F T\nF,F,T\n", "line 1: 'T F T' looks like a row of values"),
        pytest.param("x,f\n0," + "1" * 20_000, "limit of 16,384 columns", id="long string"),
        ("a,a,f\n0,1,1\n", "line 1: column 2 repeats the name 'a'"),
        ("a,,f\n0,1,1\n", "line 1: column 2 has no name"),
        ("a,b,f\n0,1,2\n1,1,0\n", "line 2: column 'f' holds '2'"),
        ("a,b,f\n2,0.5,7\n1,1,0\n", "line 2: column 'a' holds '2'"),
        ("1,3,7\n1,1,0\n", "line 1: column 2 holds '3'.* if this row is the header"),
        ("0 0 1\n1,1,0\n", "line 1: '0 0 1' looks like a row of values"),
        ('"0,0,1"\n1,1,0\n', "line 1: '0,0,1' looks like a row of values"),
        ("label,a,b\nfirst half\n0,1,1\n", "line 2: this line stands between the header, on line 1, and"),
        ("a,b,f\n", "line 1: the file ends without a row"),
        ("a,f\n0,\n1,\n", "every input of output 0 is a don't-care"),
        (ADDER[:-8], "line 1: the outputs may begin at column 'sum'.*inputs=2 or inputs=3"),
        pytest.param("0," * 5000 + "1", "line 1: 5,000 input bits", id="wide"),
    ],
)
def test_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text).task(0)
