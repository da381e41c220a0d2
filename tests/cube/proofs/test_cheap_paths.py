import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from teachsim import InputError, Intractable, Linear, make_task, run
from teachsim.cube.functions.bits import whole_cube
from teachsim.cube.functions.diagram import ON, Diagram
from teachsim.cube.proofs import cheap_paths
from teachsim.cube.proofs.cheap_paths import CheapPaths
from teachsim.cube.proofs.paths import ClassPaths
from teachsim.cube.proofs.shortest_paths import RoundedPaths


@pytest.mark.parametrize("seed", range(40))
def test_each_cheap_path_has_its_ranks_before_and_after_learning(seed, monkeypatch):
    monkeypatch.setattr(cheap_paths, "_STEPS_FOR_AN_INPUT", 1)  # so that there are misses
    rng, cube = np.random.default_rng(seed), whole_cube(6).tolist()
    values = rng.integers(0, 3, 64)
    costs = [int(cost) << 70 * (seed % 2) for cost in rng.integers(-40, 40, 6)]
    totals = [sum(map(int.__mul__, costs, bits)) for bits in cube]
    limit = totals[seed] - seed % 3 // 2 if seed else min(totals) - 99
    odds = tuple(map(tuple, rng.integers(0, 3, (6, 2)).tolist())) if seed % 4 == 3 else None
    weights = [math.prod(odds[i][bit] for i, bit in enumerate(bits)) if odds else 1 for bits in cube]
    expected = Counter({i: weights[i] for i in range(64) if values[i] == ON and totals[i] <= limit})
    paths = CheapPaths(ClassPaths(Diagram.from_table(values), ON), costs, limit, odds)
    while None in (found := [paths.path(rank, learn=False) for rank in range(paths.size)]):
        assert Counter(index for index in found if index is not None) == expected
        paths.path(found.index(None), learn=True)
        assert paths.size < len(found)
    assert Counter(found) == expected
    assert sorted(paths.indices()) == sorted(expected)


def test_errors_are_uniform_and_different():
    task, rng = make_task("comparator:m=4"), np.random.default_rng(0)
    linear, cube = Linear([7, 5, 1, 2, -8, -3, -3, 0], bias="-1/3"), whole_cube(8)
    errors = set(map(bytes, cube[linear.predict(cube) != task.label(cube)]))
    method = RoundedPaths(task.structure, linear)
    counts = Counter(bytes(error) for _ in range(300) for error in method.random(5, rng))
    assert set(counts) == errors and stats.chisquare(list(counts.values())).pvalue > 1e-3
    assert sorted(map(bytes, method.random(100, rng))) == sorted(errors)
    assert RoundedPaths(task.structure, task.structure.target).random(1, rng).shape == (0, 8)


def test_errors_past_enumeration_have_the_shares_of_a_closed_form():
    # Without its last two pairs of bits, the comparator is wrong where the rest tie and these make RIGHT larger.
    weights = [2**place for place in range(39, 1, -1)] + [0, 0]
    errors = make_task("comparator:m=40").errors(Linear(weights + [-weight for weight in weights]))
    drawn = errors.counterexamples(600, "random", np.random.default_rng(0))
    endings = Counter(map(bytes, drawn[:, [38, 39, 78, 79]]))
    assert len(endings) == 6 and stats.chisquare(list(endings.values())).pvalue > 1e-3
    assert stats.binomtest(int(drawn[:, :38].sum()), 600 * 38).pvalue > 1e-3


def test_limits_are_named(monkeypatch):
    with pytest.raises(InputError, match="takes up to 1,000 input bits"):
        run("conjunction:d=1001,k=3", "perceptron", "random-counterexample")
    monkeypatch.setattr(cheap_paths, "MAX_MISSES", 0)
    task = make_task("comparator:m=4")
    with pytest.raises(Intractable, match="all narrowly missed"):
        RoundedPaths(task.structure, Linear([0] * 8)).random(1, np.random.default_rng(0))


@pytest.mark.slow
def test_random_counterexamples_teach_the_comparator_of_32_bits():
    assert run("comparator:m=32", "max-margin", "random-counterexample").outcome == "exact"
