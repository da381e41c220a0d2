"""The 16-bit stage alone: it may leave an input unsure, and may never be wrong."""

import numpy as np
import pytest

from helpers import cube, ripple_network
from teachsim import ReluNetwork
from teachsim.cube.proofs.relu import kernel
from teachsim.cube.proofs.relu.screen import make_screen
from teachsim.cube.proofs.relu.tables import UNSURE, leading_rows, make_tables

INPUTS = cube(12).astype(np.int64)


def screened(layers):
    network = ReluNetwork(layers)
    screen = make_screen(network, make_tables(network, 10, 7, np.float64))
    labels, doubts = np.empty((4, 8, 128), np.int8), np.empty((4, 8), np.int32)
    kernel._screen(screen, leading_rows(network, 10, range(4)), doubts, labels)
    assert (doubts == (labels == UNSURE).sum(axis=2)).all()
    return labels.ravel()


@pytest.mark.parametrize("units", [1, 7, 64, 256])
@pytest.mark.parametrize("kind", ["random", "copies", "heavy high bits", "one heavy unit", "one bit each"])
def test_it_is_never_wrong_even_where_all_roundings_go_one_way(units, kind):
    rng = np.random.default_rng(units)
    for _ in range(10):
        first, last = rng.integers(-1000, 1001, (13, units)), rng.integers(-1000, 1001, units)
        if kind == "copies":
            first, last = first[:, [0] * units], last[[0] * units] | 1
        if kind == "one bit each":  # the sums wrap around most where few units change the same way
            first[5:12] *= np.arange(7)[:, None] == rng.integers(7, size=units)
        first[:5] *= 10**5 if kind == "heavy high bits" else 1
        last[0] *= 10**4 if kind == "one heavy unit" else 1
        scores = np.maximum(INPUTS @ first[:12] + first[12], 0) @ last  # exact, in integers
        bias = -int(rng.choice(scores)) - int(rng.integers(2))  # so that one input is on the boundary, or just below
        labels = screened([(first[:12], first[12]), (last[:, None], [bias])])
        assert ((labels == UNSURE) | (labels == (scores + bias >= 0))).all()
        assert kind != "random" or units == 1 or (labels == UNSURE).mean() < 0.1


def test_it_settles_all_of_a_comparators_inputs_but_those_at_the_boundary():
    left, right = np.divmod(np.flatnonzero(screened(ripple_network(6)) == UNSURE), 64)
    assert np.abs(left - right).max(initial=0) <= 2
