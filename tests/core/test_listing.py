"""A listing that leaves out part of the domain gives no proof and no count."""

from dataclasses import dataclass

import numpy as np
import pytest

import teachsim
from teachsim import InputError, verify


class Listed(teachsim.Task):
    """A constant task that draws from one collection of inputs and lists another, two at a time."""

    def __init__(self, drawn, listed):
        self.drawn, self.listed = drawn, listed

    def label(self, inputs):
        return zeros(inputs)

    def sample(self, n, rng, distribution):
        places = rng.integers(0, len(self.drawn), n)
        return self.drawn[places] if isinstance(self.drawn, np.ndarray) else [self.drawn[place] for place in places]

    def all_inputs(self):
        return (self.listed[start : start + 2] for start in range(0, len(self.listed), 2))


def zeros(inputs):
    return np.zeros(len(inputs), int)


@dataclass(eq=False)
class Opaque:
    value: int


PAIRS = [(0, 0), (0, 1), (1, 0), (1, 1)]
DOMAINS = [np.arange(300), np.linspace(0, 1, 7), np.array(PAIRS), PAIRS, ["", "a", "ab"], [(), (1,), (1, (2, "x"))]]


@pytest.mark.parametrize("domain", DOMAINS)
def test_one_missing_input_is_named(domain):
    assert verify(Listed(domain, domain[::-1]), zeros).status == "exact"
    with pytest.raises(InputError, match="all_inputs does not list") as refusal:
        verify(Listed(domain, domain[:-1]), zeros)
    assert f"the input {domain[-1]}," in str(refusal.value)


@pytest.mark.parametrize(
    ("drawn", "listed"),
    [
        (np.arange(5, dtype=np.int8), np.arange(5.0)),
        (PAIRS, np.array(PAIRS, bool)),
        (np.array(PAIRS), [list(pair) for pair in PAIRS]),
        (np.array(["a", "bb", "ccc"]), ["a", "bb", "ccc"]),
        (np.array([-0.0, np.nan, np.inf]), np.array([0.0, np.nan, np.inf])),
        (np.array([[np.inf, -np.inf], [0.1, 3]], np.float32), np.array([[np.inf, -np.inf], [np.float32(0.1), 3]])),
        ([Opaque(1), Opaque(2)], [Opaque(1), Opaque(2)]),
        ([{"a": 1}, {"a": 2}], [{"a": 1}, {"a": 2}]),
    ],
)
def test_the_same_inputs_in_another_form_count_as_listed(drawn, listed):
    assert verify(Listed(drawn, listed), zeros).status == "exact"


def test_an_input_outside_the_domain_need_not_be_listed():
    class Evens(Listed):
        def contains(self, inputs):
            return inputs % 2 == 0

    assert verify(Evens(np.arange(10), np.arange(0, 10, 2)), lambda inputs: inputs % 2).status == "exact"


@pytest.mark.parametrize("options", [{}, {"count": True}, {"max_queries": 100}])
def test_listing_only_the_hours_hides_no_error_in_the_minutes(options):
    hours = Listed(np.arange(1440), np.arange(0, 1440, 60))
    with pytest.raises(InputError, match="all_inputs does not list"):
        verify(hours, lambda inputs: inputs == 359, **options)


def test_a_trial_on_such_a_task_ends_as_an_error():
    record = teachsim.run(Listed(np.arange(9), np.arange(8)), lambda examples: zeros, "iid")
    assert record.outcome == "error" and "the input 8, which its all_inputs does not list" in record.message
