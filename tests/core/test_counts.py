import math

import numpy as np
import pytest

from teachsim import InputError
from teachsim.core.numbers import as_count


@pytest.mark.parametrize("value", [1, 1000, 1e3, np.uint8(7), np.float32(7)])
def test_a_whole_number_in_the_range_becomes_an_int(value):
    count = as_count(value, "width", 1, 1000)
    assert type(count) is int and count == value


@pytest.mark.parametrize("value", [0, 1001, 2.5, True, "3", None, math.inf, math.nan])
def test_anything_else_is_refused_by_name(value):
    with pytest.raises(InputError, match=f"^width must be a whole number between 1 and 1,000, not {value!r}$"):
        as_count(value, "width", 1, 1000)


@pytest.mark.parametrize("power", [0, 15, 23, 30, 300])
def test_a_large_float_is_the_count_that_was_written(power):
    assert as_count(float(f"1e{power}"), "budget") == as_count(np.float64(f"1e{power}"), "budget") == 10**power
