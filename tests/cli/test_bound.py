import json
import sys
from fractions import Fraction

import pytest


def fields(cli, *arguments):
    status, out, _ = cli("bound", *arguments, "--json")
    assert status == 0
    return json.loads(out)


def test_at_least_against_greater(cli):
    found = fields(cli, "comparator:m=64", "--against", "comparator:m=64,strict=true", "--at", 2**64)
    assert (found["disagreement"], found["samples"]) == (f"1/{2**64}", str(2**63))
    assert (found["failure_at_least"], found["failure_at_most"]) == pytest.approx((0.18394, 0.36788), abs=1e-5)


def test_the_symmetry_is_printed_with_the_state_of_the_search(cli):
    found = fields(cli, "comparator:m=4")
    assert (found["disagreement"], found["samples"], found["complete"]) == ("1/32", "16", True)
    assert sorted(found["symmetry"]["permutation"]) == list(range(8))
    text = cli("bound", "comparator:m=8", "--learner", "max-margin:tied=true")[1]
    assert "swap left1 and left0, swap right1 and right0" in text and "not complete" in text


def test_no_bound_and_an_infinite_one(cli):
    assert fields(cli, "majority", "--learner", "max-margin")["samples"] is None
    assert "no bound" in cli("bound", "majority", "--learner", "max-margin", "--at", 3)[1]
    unseen = "point", "--against", "constant", "--distribution", "product:p=1"
    assert fields(cli, *unseen)["samples"] == "inf" and "at any n" in cli("bound", *unseen, "--at", 3)[1]


def test_a_fraction_too_long_for_str(cli):
    arguments = "point:d=1000", "--against", "constant:d=1000", "--distribution", "product:p=0.12345"
    text, limit = fields(cli, *arguments)["disagreement"], sys.get_int_max_str_digits()
    assert cli("bound", *arguments)[0] == 0
    sys.set_int_max_str_digits(0)
    try:
        assert Fraction(text) == Fraction("0.87655") ** 1000
    finally:
        sys.set_int_max_str_digits(limit)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("point --against point:d=9", "has 8 input bits"),
        ("point --against constant --learner mlp", "no --learner"),
        ("point --learner cdnf", "its own queries"),
        ("point --learner soft-margin", "declares no symmetry"),
        ("point --distribution unifrom", "did you mean 'uniform'"),
        ("comparator --distribution support", "must preserve"),
        ("point --at -1", "whole number"),
    ],
)
def test_refusals(cli, arguments, cause):
    status, out, message = cli("bound", *arguments.split())
    assert (status, out) == (2, "") and cause in message
