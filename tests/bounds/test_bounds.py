"""The bounds against brute force that shares no code with them."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import teachsim
from helpers import cube
from teachsim import CubeTask, InputError, Intractable, Learner
from teachsim.bounds import class_bound, gauges, search, symmetric, symmetry_bound
from teachsim.cube.functions import diagram
from teachsim.cube.functions.table import TruthTable


def declaring(*words):
    members = dict.fromkeys(("start", "update", "hypothesis"), lambda *_: None)
    return type("Declaring", (Learner,), {**members, "symmetries": lambda self, domain: frozenset(words)})()


def masses(task, p=Fraction(1, 2)):
    inputs = cube(task.n_inputs)
    weights = np.array([math.prod(p if bit else 1 - p for bit in row) for row in inputs.tolist()])
    weights = weights * task.contains(inputs).astype(int)
    return weights / weights.sum()


def disagreement(task, mass, permutation, flip):
    """None if the image is the same function."""
    inputs = cube(task.n_inputs)
    differ = (task.label(inputs) != task.label(inputs[:, list(permutation)]) ^ int(flip)) & task.contains(inputs)
    return mass[differ].sum() if differ.any() else None


def brute_force(task, mass, words):
    d, found = task.n_inputs, []
    for order in itertools.permutations(range(d)):
        keeps_pairs = all(abs(order[i] - order[i + d // 2]) == d // 2 for i in range(d // 2))
        if "variables" in words or ("pairs" in words and keeps_pairs) or order == tuple(range(d)):
            found += [disagreement(task, mass, order, flip) for flip in range(1 + ("labels" in words))]
    return min((p for p in found if p is not None), default=None)


def random_task(rng, d, dont_cares=False):
    domain = TruthTable(cube(d).sum(axis=1) != 1) if dont_cares else None
    return CubeTask(TruthTable(rng.random(2**d) < rng.choice([0.1, 0.5])), domain=domain, order=rng.permutation(d))


def nearly_unchanged_by_two_swaps(rng):
    orbits = [min((a, b, c, d, e), (b, a, d, c, e)) for a, b, c, d, e in cube(5).tolist()]
    labels = (rng.random(32) < 0.5)[np.array(orbits) @ [16, 8, 4, 2, 1]]
    return CubeTask(TruthTable(labels ^ (np.arange(32) == 0b10011)))


def force_diagrams(monkeypatch):
    monkeypatch.setattr(symmetric, "INPUTS_PER_NODE", 0)


@pytest.mark.parametrize(
    "words", [("variables",), ("labels", "variables"), ("pairs",), ("labels", "pairs"), ("labels",)]
)
@pytest.mark.parametrize("p", [Fraction(1, 2), Fraction(1, 5), Fraction(0)])
def test_the_closest_image_is_that_of_brute_force(words, p):
    rng = np.random.default_rng(0)
    for case in range(8):
        task = random_task(rng, 4 if case else 2, dont_cares=case % 2)
        name = "uniform" if p == Fraction(1, 2) else f"product:p={float(p)}"
        bound, mass = symmetry_bound(task, declaring(*words), distribution=name), masses(task, p)
        assert bound.complete and bound.disagreement == brute_force(task, mass, words)
        if bound.symmetry is not None:
            assert (
                disagreement(task, mass, bound.symmetry.permutation, bound.symmetry.flips_labels) == bound.disagreement
            )


@pytest.mark.parametrize("route", ["diagram", "table", "blocks", "product"])
def test_a_local_search_gives_a_true_bound_no_worse_than_any_swap(route, monkeypatch):
    monkeypatch.setattr(search, "EXHAUSTIVE_LIMIT", 0)
    if route == "diagram":
        force_diagrams(monkeypatch)
    if route == "blocks":
        monkeypatch.setattr(gauges, "TABULATION_LIMIT", 0)
    name, p = ("product:p=0.2", Fraction(1, 5)) if route == "product" else ("uniform", Fraction(1, 2))
    rng, longest = np.random.default_rng(1), 0
    for case in range(8):
        task = random_task(rng, 5, dont_cares=case % 2) if case < 4 else nearly_unchanged_by_two_swaps(rng)
        bound, mass = symmetry_bound(task, distribution=name), masses(task, p)
        assert not bound.complete and (bound.method == "diagram") == (route in ("diagram", "product"))
        assert disagreement(task, mass, bound.symmetry.permutation, bound.symmetry.flips_labels) == bound.disagreement
        for i, j in itertools.combinations(range(5), 2):
            swap = [j if k == i else i if k == j else k for k in range(5)]
            assert bound.disagreement <= (disagreement(task, mass, swap, False) or 1)
        longest = max(longest, sum(i != j for i, j in enumerate(bound.symmetry.permutation)))
    assert longest > 2


@pytest.mark.parametrize("learner", [None, "max-margin", "max-margin:tied=true"])
@pytest.mark.parametrize("m", [2, 3, 4, 32])
def test_the_comparator_takes_2_to_the_m(m, learner):
    bound = symmetry_bound(f"comparator:m={m}", learner)
    assert (bound.disagreement, bound.samples, bound.complete) == (Fraction(1, 2 ** (m + 1)), 2**m, m <= 4)


def test_a_mirror_image_is_found_where_no_swap_comes_close():
    sizes = [10**6 * (8 + i) + 2**i for i in range(8)]  # no two sets of them have the same sum
    bound = symmetry_bound(CubeTask(teachsim.Linear([*sizes, *(-size for size in sizes)])))
    assert bound.symmetry.flips_labels and bound.disagreement == Fraction(1, 2**8)


def test_a_function_that_no_symmetry_changes_has_no_bound():
    bound = symmetry_bound("majority:d=101", "max-margin:tied=true")
    assert (bound.samples, bound.symmetry, bound.complete, bound.failure_at_least(1)) == (None, None, True, 0)
    assert symmetry_bound("majority:d=101").description == "flip the label"


def test_only_distributions_that_the_group_preserves_are_taken():
    for name in ("support", "mixture", "product:p=0.1/0.1/0.1/0.1/0.1/0.2"):
        with pytest.raises(InputError, match="must preserve"):
            symmetry_bound("comparator:m=3", distribution=name)
    with pytest.raises(InputError, match="don't-cares"):
        symmetry_bound(CubeTask(lambda x: x[:, 0], 3, domain=lambda x: x[:, 1]))
    # Neither level is preserved, but their even mixture is the uniform distribution.
    task = CubeTask(lambda x: x[:, 0], 3, levels={"off": lambda x: 1 - x[:, 0], "on": lambda x: x[:, 0]})
    assert symmetry_bound(task, distribution="mixture").disagreement == Fraction(1, 2)
    with pytest.raises(InputError, match="must preserve"):
        symmetry_bound(task, distribution="mixture:weights=1/2")


@pytest.mark.parametrize("p", [Fraction(1, 2), Fraction(3, 10)])
def test_a_class_is_bounded_by_its_closest_different_pair(p):
    rng, inputs = np.random.default_rng(2), cube(5)
    for case in range(10):
        tasks = [random_task(rng, 5, dont_cares=case % 2) for _ in range(4)]
        tasks.append(CubeTask(tasks[1].label, 5, domain=tasks[1].structure.domain))
        labels, mass = {tuple(task.label(inputs)) for task in tasks}, masses(tasks[0], p)
        least = min(mass[np.not_equal(*pair)].sum() for pair in itertools.combinations(labels, 2))
        bound = class_bound(tasks[0], tasks[1:], distribution=f"product:p={float(p)}")
        assert (bound.disagreement, bound.samples, bound.functions) == (least, 1 / (2 * least), len(labels))


def test_levels_mix_by_their_weights_and_an_unseen_difference_is_never_learned():
    pair = "comparator:m=3,levels=carry", "comparator:m=3,strict=true"
    levels = teachsim.make_task(pair[0]).levels
    weights = "/".join({"equal": "1", "carry-0": "6"}.get(level, "0") for level in levels)
    assert class_bound(*pair, distribution=f"mixture:weights={weights}").disagreement == Fraction(1, 7)
    unseen = class_bound(*pair, distribution="carry-1")
    assert (unseen.disagreement, unseen.samples, unseen.enough_samples()) == (0, math.inf, math.inf)
    assert (unseen.failure_at_least(10**400), unseen.failure_at_most(10**400)) == (0.5, 1)


def test_the_chances_of_failure():
    bound = class_bound("point:d=3", ["constant:d=3", "constant:d=3,value=1"])
    assert bound.failure_at_least(0) == 0.5 and bound.failure_at_least(4) == pytest.approx((7 / 8) ** 4 / 2)
    assert bound.failure_at_most(20) == pytest.approx(2 * (7 / 8) ** 20)
    assert bound.enough_samples(0.01) == math.ceil(8 * math.log(200))
    assert class_bound("point:d=2000", "constant:d=2000").failure_at_least(2**2000) == pytest.approx(0.5 / math.e)
    assert class_bound("point:d=70", "constant:d=70,value=1").failure_at_least(1) == pytest.approx(2.0**-71, 1e-9, 0)
    assert class_bound("constant", "constant:value=1").failure_at_least(1) == 0


@pytest.mark.parametrize("node_limit", [diagram.NODE_LIMIT, 20])
def test_with_or_without_diagrams(node_limit, monkeypatch):
    monkeypatch.setattr(diagram, "NODE_LIMIT", node_limit)
    force_diagrams(monkeypatch)
    pair, method = ("comparator:m=6", "comparator:m=6,strict=true"), "diagram" if node_limit > 20 else "enumeration"
    for bound, p in ((class_bound(*pair), Fraction(1, 64)), (symmetry_bound(pair[0]), Fraction(1, 128))):
        assert (bound.disagreement, bound.method) == (p, method)
    target = teachsim.make_task(pair[0]).structure.target
    with pytest.raises(InputError, match="different don't-cares"):
        class_bound(CubeTask(target), CubeTask(target, domain=lambda x: x[:, 0]))
    with pytest.raises(InputError, match="same function"):
        class_bound(pair[0], pair[0])
    if method == "enumeration":
        with pytest.raises(Intractable, match="only the uniform"):
            class_bound(*pair, distribution="product:p=0.1")
        with pytest.raises(Intractable, match="34 input bits"):
            symmetry_bound("comparator:m=18")


def test_inputs_are_matched_by_name():
    assert class_bound("formula:a & !b & c", "formula:!b & a").disagreement == Fraction(1, 8)
