"""The enumeration kernel on a GPU, against the CPU's kernel and against NumPy."""

from itertools import pairwise

import numpy as np
import pytest

import teachsim
from helpers import cube, ripple_network, strings
from teachsim import CubeTask, ReluNetwork
from teachsim.core.rounding import error_bounds
from teachsim.cube.functions.table import TruthTable
from teachsim.cube.proofs import branch_and_bound
from teachsim.cube.proofs.relu import device_kernel
from teachsim.cube.proofs.relu.labelling import NetworkLabeller
from teachsim.cube.proofs.relu.tables import UNSURE, leading_rows, make_tables

pytestmark = pytest.mark.gpu
HIDDEN = [(64,), (8, 4), (128, 64), (5, 33, 2), (1500,)]
DRAWS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(-1, 2, shape).astype(float),
    "tenths": lambda rng, shape: rng.integers(-2, 3, shape) * 0.1,
    "cancelling": lambda rng, shape: rng.integers(-1, 2, shape) * 2.0**12 + rng.integers(-2, 3, shape) / 4,
    "underflow": lambda rng, shape: rng.integers(-2, 3, shape) * 1e-20,
}


def random_layers(n_inputs, hidden, kind="normal", seed=0):
    rng = np.random.default_rng(seed)
    return [(DRAWS[kind](rng, (a, b)), DRAWS[kind](rng, b)) for a, b in pairwise([n_inputs, *hidden, 1])]


def all_labels(network):
    labeller = NetworkLabeller(network, min(network.n_inputs, 16))
    return np.concatenate([labeller(block) for block in range(max(1, 2**network.n_inputs >> 16))])


@pytest.fixture
def on_device(monkeypatch):
    """Sends every enumeration to the GPU, and counts the inputs that it labels."""
    labelled, label_blocks = [], device_kernel.label_blocks

    def counted(tables, leading):
        labelled.append((labels := label_blocks(tables, leading)).size)
        return labels

    monkeypatch.setenv("TEACHSIM_ENUMERATE_ON", "jax")
    monkeypatch.setattr(device_kernel, "label_blocks", counted)
    monkeypatch.setattr(branch_and_bound, "WORK_LIMIT", 0)
    return labelled


@pytest.mark.parametrize("hidden", HIDDEN, ids=str)
def test_labels_are_the_cpu_kernels_and_numpys(hidden, on_device, monkeypatch):
    for kind in DRAWS if sum(hidden) < 100 else ["normal", "ties"]:
        network = ReluNetwork(random_layers(14, hidden, kind))
        for where in ("jax", "cpu"):
            monkeypatch.setenv("TEACHSIM_ENUMERATE_ON", where)
            assert np.array_equal(all_labels(network), network.predict(cube(14))), (kind, where)
    assert on_device


@pytest.mark.parametrize("hidden", [(64,), (128, 64)], ids=str)
def test_a_pass_in_large_batches_gives_the_cpu_kernels_labels(hidden, on_device, monkeypatch):
    *layers, (weights, bias) = random_layers(25, hidden)
    median = np.median(
        ReluNetwork([*layers, (weights, bias)]).scores(np.random.default_rng(0).integers(0, 2, (99, 25)))
    )
    labels = all_labels(network := ReluNetwork([*layers, (weights, bias - median)]))
    monkeypatch.setenv("TEACHSIM_ENUMERATE_ON", "cpu")
    assert sum(on_device) >= 2**25 and 0.2 < labels.mean() < 0.8 and np.array_equal(labels, all_labels(network))


def test_products_keep_every_bit_of_float32():
    """TF32, a GPU's default, would round each hidden value down to 1, and make every score negative."""
    value, width = 1 + 2.0**-12, 32
    layers = [
        (np.zeros((14, width)), np.full(width, value)),
        (np.eye(width), np.zeros(width)),
        (np.ones((width, 1)), [-width * (1 + value) / 2]),
    ]
    network = ReluNetwork(layers)
    assert error_bounds(network.floats, np.float32)[-1] < width * (value - 1) / 2
    labels = device_kernel.label_blocks(make_tables(network, 14, 7, np.float32), leading_rows(network, 14, range(1)))
    assert (labels == 1).all()


def test_a_tie_is_left_to_exact_arithmetic(on_device):
    """The score is 0.1 (x - y) for two inputs, which floats cannot tell from a little less than 0."""
    first = np.zeros((14, 2))
    first[0, 0] = first[13, 1] = 0.1
    network = ReluNetwork([(first, [0.3, 0.3]), ([[1.0], [-1.0]], [0.0])])
    proposed = device_kernel.label_blocks(make_tables(network, 14, 7, np.float32), leading_rows(network, 14, range(1)))
    x, y = cube(14)[:, 0], cube(14)[:, 13]
    assert np.array_equal(proposed[0] == UNSURE, x == y)
    assert teachsim.verify(CubeTask(TruthTable(x >= y)), network).status == "exact"
    assert teachsim.verify(CubeTask(TruthTable(x > y)), network, count=True).errors == 2**13


@pytest.mark.parametrize("hidden", HIDDEN[:3], ids=str)
def test_a_network_that_is_constant_but_for_three_inputs_is_refuted(hidden, on_device):
    """A kernel that gives one label everywhere would prove these."""
    for seed in range(8):
        *layers, (weights, bias) = random_layers(14, hidden, seed=seed)
        top = np.sort(ReluNetwork([*layers, (weights, bias)]).scores(cube(14)))
        network = ReluNetwork([*layers, (weights, bias - (top[-3] + top[-4]) / 2)])
        wrong = strings(cube(14)[network.predict(cube(14)) == 1])
        verdict = teachsim.verify("constant:d=14", network, count=True)
        assert (verdict.status, verdict.errors, verdict.counterexample) == ("refuted", len(wrong), wrong[0])
    assert on_device


@pytest.mark.parametrize("planted", [None, "0" * 28, "1011001110001110110011100010", "1" * 28])
def test_one_planted_error_among_2_to_the_28_inputs(planted, on_device, monkeypatch):
    monkeypatch.delenv("TEACHSIM_ENUMERATE_ON")  # at this size, the GPU is the default
    (first, bias), (last, last_bias) = layers = ripple_network(14, noise=1e-3)
    if planted:  # one more unit, which is active on that input alone and turns its output over
        x = np.array(list(planted), int)
        score = ReluNetwork(layers).scores(x[None])[0]
        layers = [
            (np.column_stack([first, 2 * x - 1]), np.append(bias, 1 - x.sum())),
            (np.vstack([last, [-score - np.sign(score) / 4]]), last_bias),
        ]
    verdict = teachsim.verify("comparator:m=14", ReluNetwork(layers), count=True)
    assert (verdict.method, verdict.errors, verdict.counterexample) == ("enumeration", int(bool(planted)), planted)
    assert sum(on_device) >= 2**28
