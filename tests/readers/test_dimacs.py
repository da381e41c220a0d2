import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import cube
from teachsim import InputError
from teachsim.readers.dimacs import DimacsFile
from teachsim.readers.source import Source

clause_lists = st.lists(st.lists(st.sampled_from([1, 2, 3, 10, -1, -2, -3, -10]), max_size=4), max_size=6)


def read(text):
    return DimacsFile(Source("f.cnf", text.encode())).task(0)


def write(clauses, n=10, space=" "):
    return f"p cnf {n} {len(clauses)}\n" + space.join(str(word) for clause in clauses for word in [*clause, 0])


@given(clause_lists, st.sampled_from([" ", "\n", "\nc p cnf 1 1\n\t"]), st.sampled_from(["", "\n%\n0\n"]))
def test_true_where_every_clause_holds(clauses, space, end):
    task = read("c p cnf 9 9\n" + write(clauses, space=space) + end)
    expected = [all(any(row[abs(v) - 1] == (v > 0) for v in c) for c in clauses) for row in cube(10).tolist()]
    assert task.label(cube(10)).tolist() == expected
    assert task.describe()["positives"] == sum(expected)
    assert task.input_names[::9] == ("x1", "x10")


@given(clause_lists.filter(len), st.data())
def test_every_truncation_is_refused(clauses, data):
    text = write(clauses)
    with pytest.raises(InputError, match=r"line \d"):
        read(text[: data.draw(st.integers(1, len(text) - 1))])


def test_a_shuffled_chain_gets_an_order_with_a_small_diagram():
    chain = (np.random.default_rng(0).permutation(200) + 1).tolist()
    facts = read(write([[chain[i], chain[i + 1]] for i in range(199)], 200)).describe()
    fibonacci = [1, 2]
    for _ in range(199):
        fibonacci.append(sum(fibonacci[-2:]))
    assert facts["positives"] == fibonacci[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 0", "line 1: expected the header"),
        ("p wcnf 2 1 5\n", "line 1: expected the header"),
        ("c\np cnf 99999999999 1\n", "line 2: a task has 1 to 4,096 variables"),
        ("p cnf 2 99999999999\n", "line 1: .* past the limit"),
        ("p cnf 2 1\n1 -3 0", "line 2: the header says 2 variables, but this uses 3"),
        ("p cnf 2 1\n1 0\n2 0", "line 3: the header says 1 clauses"),
        ("p cnf 2 2\n1 0\nx1 2 0", "line 3: .* not 'x1'"),
        ("p cnf 2 1\n1 0\n%\n2 0", "line 4: .* after the %"),
    ],
)
def test_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
