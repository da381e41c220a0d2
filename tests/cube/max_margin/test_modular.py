import copy
import itertools

import numpy as np
import pytest

import teachsim
from teachsim import Examples, Unrealizable
from teachsim.cube.max_margin import active_set, modular
from teachsim.cube.max_margin.inverse import Inverse
from teachsim.cube.max_margin.modular import ModularInverse
from teachsim.cube.max_margin.separator import Separator


def history(examples, tying=None):
    """Every solution, and the certificate if there is one. The separator is copied half way."""
    separator, seen = Separator(examples.inputs.shape[1], tying), []
    for place in range(len(examples)):
        separator = copy.deepcopy(separator) if place == len(examples) // 2 else separator
        separator.add(examples[place : place + 1])
        try:
            seen.append(separator.solve())
        except Unrealizable as proof:
            return [*seen, proof.certificate.inputs.tolist()]
    return seen


@pytest.mark.parametrize("primes_below", [modular.PRIMES_BELOW, 400])  # small primes often divide a determinant
@pytest.mark.parametrize("seed", range(4))
def test_residues_give_the_solutions_and_certificates_of_integers(monkeypatch, seed, primes_below):
    rng = np.random.default_rng(seed)
    inputs = rng.integers(0, 2, (70, 20), np.int8)
    labels = rng.integers(0, 2, 70) if seed % 2 else (inputs - 0.5) @ rng.normal(size=20) >= 0
    examples = Examples(inputs, labels.astype(np.int8))
    tying = np.vstack([np.eye(10, dtype=np.int64), -np.eye(10, dtype=np.int64)]) if seed == 3 else None
    plain = history(examples, tying)
    assert isinstance(plain[-1], list) == bool(seed % 2)
    monkeypatch.setattr(active_set, "MODULAR_AFTER", 0)
    monkeypatch.setattr(modular, "PRIMES_BELOW", primes_below)
    assert history(examples, tying) == plain


@pytest.mark.parametrize("bits", [0, 15, 16, 32, 33, 47, 48, 700, 3000])
def test_products_with_large_integers_are_exact(bits):
    integers = [(1 << bits) - 1, -(1 << bits), 0, -1, 3**bits % (1 << bits)]
    factors = np.array([*itertools.product([-(2**28), 0, 2**28], repeat=5)])
    expected = [sum(map(int.__mul__, row, integers)) for row in factors.tolist()]
    assert Inverse.combine(factors, integers) == ModularInverse.combine(factors, integers) == expected
    rows = [[left * right for right in integers] for left in integers]
    assert ModularInverse(rows, 7).times([5, -(2**40), 1, 0, 9]) == Inverse(rows, 7).times([5, -(2**40), 1, 0, 9])


@pytest.mark.parametrize(("m", "count"), [(32, 207), pytest.param(64, 618, marks=pytest.mark.slow)])
def test_worst_counterexamples_keep_the_counts_of_the_integer_solver(m, count):
    record = teachsim.run(f"comparator:m={m}", "max-margin", "worst-counterexample")
    assert (record.outcome, record.samples) == ("exact", count)
