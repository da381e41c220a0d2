"""Every method against brute force in fractions."""

import math
import tracemalloc
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import teachsim
from helpers import cube, exact_labels, exact_scores, strings
from teachsim import CubeTask, Formula, InputError, Intractable, Linear, make_task, verify
from teachsim.core.enumeration import Enumeration
from teachsim.core.exceptions import PieceError
from teachsim.core.hypothesis import Predictor
from teachsim.cube.functions import diagram
from teachsim.cube.functions.formula import Dnf
from teachsim.cube.functions.table import TruthTable
from teachsim.cube.proofs import blocks
from teachsim.cube.proofs.diagrams import Diagrams
from teachsim.cube.proofs.halves import Halves
from teachsim.cube.proofs.sat import Sat
from teachsim.cube.proofs.shortest_paths import ShortestPaths


def as_dnf(table, n_inputs):
    return Dnf([tuple(enumerate(row)) for row in cube(n_inputs)[table == 1].tolist()], n_inputs)


def random_task(rng, n_inputs):
    """A target of any form, perhaps with don't-cares, in any order, and its values: 0, 1, or 2 outside the domain."""
    weights = rng.integers(-4, 5, n_inputs).tolist()
    table = rng.integers(0, 2, 2**n_inputs, np.uint8)
    cares = (rng.random(2**n_inputs) < 0.7).astype(np.uint8) | (np.arange(2**n_inputs) == 0)
    forms = [TruthTable, lambda t: as_dnf(t, n_inputs), lambda t: Predictor(TruthTable(t).predict)]
    target = forms[rng.integers(3)](table)
    if rng.random() < 0.4:
        target, table = Linear(weights, 1), exact_labels(weights, 1, cube(n_inputs))
    domain = forms[rng.integers(3)](cares) if rng.random() < 0.5 else None
    task = CubeTask(target, n_inputs, domain=domain, order=rng.permutation(n_inputs).tolist())
    return task, table if domain is None else np.where(cares, table, 2)


def finder_of(kind, task, hypothesis):
    if kind is Enumeration:
        return next(f for f in task.errors(hypothesis).methods if isinstance(f, Enumeration))
    return kind(task.structure, hypothesis)


@pytest.fixture(autouse=True)
def small_blocks(request, monkeypatch):
    """So that enumeration crosses many block boundaries even on tiny cubes."""
    if "large" not in request.node.name:
        monkeypatch.setattr(blocks, "BLOCK_BITS", 3)


@given(st.integers(0, 10**9), st.integers(1, 7), st.sampled_from([1, 2**70]), st.integers(1, 6))
def test_all_methods_agree_with_brute_force_on_linear_hypotheses(seed, n_inputs, scale, n):
    rng = np.random.default_rng(seed)
    task, values = random_task(rng, n_inputs)
    # Small weights make many ties, and the large scale hides the differences from floats.
    *weights, bias = [scale * int(a) + int(b) for a, b in rng.integers(-2, 3, (n_inputs + 1, 2))]
    linear, inputs = Linear(weights, bias), cube(n_inputs)
    scored = zip(strings(inputs), exact_scores(weights, bias, inputs), values, strict=True)
    errors = {x: abs(score) for x, score, value in scored if value != 2 and (score >= 0) != value}
    expected = {
        "first": sorted(errors)[:n],
        "worst": sorted(errors, key=lambda x: (-errors[x], x))[:n],
        "nearest": sorted(errors, key=lambda x: (errors[x], x))[:n],
    }
    offered = {
        ShortestPaths: ["first", "worst"],
        Halves: ["nearest"],
        Diagrams: ["first"],
        **({} if task.structure.is_opaque else {Sat: ["first"]}),
        Enumeration: list(expected),
    }
    for kind, orders in offered.items():
        finder = finder_of(kind, task, linear)
        for order in orders:
            assert strings(getattr(finder, order)(n)) == expected[order], (kind, order)
        if kind not in (ShortestPaths, Sat):
            assert finder.count() == len(errors)
            assert sorted(strings(finder.random(2**n_inputs, rng))) == sorted(errors)
    assert task.errors(linear).verdict().status == ("refuted" if errors else "exact")
    assert task.errors(linear).mass() == Fraction(len(errors), int((values != 2).sum()))
    assert [task.describe()[name] for name in ("negatives", "positives", "dont_cares")] == [
        (values == value).sum() for value in range(3)
    ]


@given(st.integers(0, 10**9), st.integers(1, 6), st.integers(0, 3))
def test_formulas_and_black_boxes_agree_with_brute_force(seed, n_inputs, n_flips):
    rng = np.random.default_rng(seed)
    task, values = random_task(rng, n_inputs)
    table = (values & 1).astype(np.uint8)
    table[rng.integers(0, len(table), n_flips)] ^= 1
    errors = strings(cube(n_inputs)[(values != 2) & (values != table)])
    for hypothesis, method in [
        (as_dnf(table, n_inputs), "decision-diagram"),
        (TruthTable(table), "decision-diagram"),
        (Predictor(TruthTable(table).predict), "enumeration"),
    ]:
        found = task.errors(hypothesis)
        verdict = found.verdict()
        assert (verdict.status, verdict.method) == ("refuted" if errors else "exact", method)
        assert verdict.counterexample in (errors or [None])
        assert strings(found.counterexamples(2, "first", rng)) == errors[:2]
        assert sorted(strings(found.counterexamples(9, "random", rng))) == errors
        assert finder_of(Enumeration, task, hypothesis).count() == len(errors)


@pytest.mark.parametrize("kind", [Halves, Diagrams, Enumeration])
def test_random_errors_are_uniform(kind):
    task, linear = make_task("comparator:m=3"), Linear([3, 1, 1, -2, -2, 0], 0)
    errors = strings(cube(6)[task.label(cube(6)) != linear.predict(cube(6))])
    finder, rng = finder_of(kind, task, linear), np.random.default_rng(0)
    pairs = [strings(finder.random(2, rng)) for _ in range(900)]
    for place in (0, 1):
        counts = Counter(pair[place] for pair in pairs)
        assert sorted(counts) == errors
        assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_large_random_errors_are_uniform_at_32_inputs():
    task, strict = make_task("comparator:m=16"), make_task("comparator:m=16,strict=true").structure.target
    errors, rng = task.errors(strict), np.random.default_rng(0)
    assert errors.mass() == Fraction(1, 2**16)
    drawn = [x for _ in range(400) for x in strings(errors.counterexamples(1, "random", rng))]
    assert all(x[:16] == x[16:] for x in drawn)
    assert stats.kstest([int(x[:16], 2) / 2**16 for x in drawn], "uniform").pvalue > 1e-3


def one_error_model(m):
    """The comparator's weights, tilted so that among LEFT = RIGHT only all ones falls below 0."""
    places = [4 * m * 2**bit for bit in reversed(range(m))]
    return {"weights": [place - 1 for place in places] + [-place for place in places], "bias": m - 1}


@pytest.mark.parametrize("m", [3, 64])
def test_large_a_single_wrong_input_is_named(m):
    verdict = verify(f"comparator:m={m}", one_error_model(m))
    assert (verdict.status, verdict.counterexample) == ("refuted", "1" * 2 * m)
    errors = make_task(f"comparator:m={m}").errors(Linear(**one_error_model(m)))
    assert strings(errors.counterexamples(5, "first", None)) == ["1" * 2 * m]
    assert errors.mass() == Fraction(1, 4**m)


class RippleComparator(Formula):
    def __init__(self, m):
        self.m = m

    def evaluate(self, variables, true):
        at_least = true
        for left, right in reversed(list(zip(variables[: self.m], variables[self.m :], strict=True))):
            at_least &= left | ~right
            at_least |= left & ~right
        return at_least


def test_large_formulas_are_proved_at_128_inputs():
    assert verify("comparator:m=64", RippleComparator(64)) == teachsim.Verdict("exact", "decision-diagram")
    wrong_at = verify("comparator:m=64,strict=true", RippleComparator(64)).counterexample
    assert wrong_at[:64] == wrong_at[64:]


def test_large_diagrams_fall_back_or_leave_it_undecided(monkeypatch):
    monkeypatch.setattr(diagram, "NODE_LIMIT", 500)
    badly_ordered = lambda m: CubeTask(RippleComparator(m), 2 * m)  # noqa: E731
    for model in (RippleComparator(10), "comparator:m=10"):
        assert verify(badly_ordered(10), model) == teachsim.Verdict("exact", "enumeration")
    assert verify(badly_ordered(10), one_error_model(10)).counterexample == "1" * 20
    assert badly_ordered(10).describe()["positives"] == 512 * 1025
    for model in (RippleComparator(32), "comparator:m=32"):
        assert verify(badly_ordered(32), model) == teachsim.Verdict("exact", "sat")
    assert verify(badly_ordered(32), one_error_model(32)) == teachsim.Verdict("refuted", "sat", "1" * 64)
    monkeypatch.setattr("teachsim.cube.proofs.sat.CONFLICT_LIMIT", 1)
    verdict = verify(badly_ordered(32), "comparator:m=32")
    assert verdict.status == "undecided"
    assert all(limit in verdict.detail for limit in ("500 nodes", "1 conflicts", "262,144 random inputs"))
    assert verify(badly_ordered(32), Linear([0] * 64)).status == "refuted"
    with pytest.raises(Intractable, match="random counterexamples cannot be found exactly"):
        badly_ordered(32).errors(Linear(**one_error_model(32))).counterexamples(1, "random", np.random.default_rng(0))


def test_large_a_black_box_past_enumeration_is_never_exact():
    task = make_task("comparator:m=20")
    assert verify(task, lambda x: task.label(x)).status == "undecided"


@pytest.mark.parametrize("n_inputs", [22, pytest.param(32, marks=pytest.mark.slow)])
def test_large_enumeration_finds_the_last_input_in_bounded_memory(n_inputs):
    def wrong_on_all_ones(x):
        labels = x[:, 0].copy()
        labels[np.flatnonzero(x[:, -16:].view(np.uint64).min(axis=1) == 0x0101010101010101)] &= ~x[-1].all()
        return labels

    tracemalloc.start()
    verdict = verify(CubeTask(Linear([1] + [0] * (n_inputs - 1), -1)), wrong_on_all_ones)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict == teachsim.Verdict("refuted", "enumeration", "1" * n_inputs)
    assert peak < 20e6


def test_large_errors_of_majority_are_counted_in_closed_form():
    errors = make_task("majority:d=101").errors(Linear([1] * 101, -50))
    assert errors.mass() == Fraction(math.comb(101, 50), 2**101)


@pytest.mark.parametrize(
    "predict", [lambda x: 1, lambda x: x, lambda x: 2 * x[:, 0].astype(int) - 1, lambda x: x[:, 0] * 0.9]
)
def test_a_predictor_that_gives_no_labels_is_refused(predict):
    with pytest.raises(InputError, match="labels"):
        verify("constant:d=3,value=1", predict)


def test_a_predictor_that_scribbles_on_its_input_cannot_fake_a_proof():
    def scribbler(x):
        labels = 1 - (x.sum(axis=1) == 6).astype(int)
        if x.flags.writeable:
            x[:] = 0
        return labels

    assert verify("constant:d=6,value=1", scribbler).counterexample == "111111"


def test_a_counterexample_that_does_not_survive_its_recheck_is_an_error():
    with pytest.raises(PieceError, match="recheck"):
        verify("constant:d=3", lambda x: np.full(len(x), len(x) > 1))


def test_a_model_with_dont_cares_is_not_exact_where_it_says_nothing():
    partial = CubeTask(TruthTable([0, 0, 0, 1]), domain=TruthTable([1, 0, 1, 1]))
    total = CubeTask(TruthTable([0, 0, 0, 1]))
    assert verify(partial, total).status == verify(partial, partial).status == "exact"
    assert verify(total, partial).counterexample == "01"


def test_sizes_must_match():
    for model in (Linear([1, 1]), "majority:d=2"):
        with pytest.raises(InputError, match="2 input bits and the task 3"):
            verify("majority:d=3", model)


@pytest.mark.parametrize("rule", [lambda v: v[0] or v[1], lambda v: v[0] if v[0] == v[1] else v[1], lambda v: True])
def test_a_formula_that_branches_in_python_is_refused(rule):
    branching = type("Branching", (Formula,), {"evaluate": lambda self, variables, true: rule(variables)})()
    with pytest.raises(InputError, match="Formula"):
        verify("threshold:weights=1/0,bias=-1", branching)
    with pytest.raises(InputError, match="Formula"):
        verify(CubeTask(branching, 2), Linear([1, 0], -1))


def test_a_task_cannot_label_otherwise_than_its_target():
    with pytest.raises(TypeError, match="target and domain"):
        type("Patched", (CubeTask,), {"label": lambda self, inputs: inputs[:, 0]})


def test_large_a_predictor_that_depends_on_its_batch_is_not_exact():
    with pytest.raises(PieceError, match="another batch"):
        verify("majority:d=5", lambda x: x.sum(axis=1) > x.sum(axis=1).mean())


def test_a_predictor_that_guesses_is_never_exact():
    def guesser(examples, rng):
        return lambda x: rng.integers(0, 2, len(x))

    assert {teachsim.run("majority:d=1", guesser, "iid", seed=s, budget=0).outcome for s in range(40)} == {
        "budget",
        "error",
    }


def test_bits_and_labels_are_signed():
    assert verify("comparator:m=1", lambda x: x[:, 0] - x[:, 1] >= 0).status == "exact"
    seen = []

    def teacher(view):
        found = [view.counterexamples(1, order) for order in ("first", "worst", "nearest", "random")]
        drawn = [view.task.sample(2, view.rng, name) for name in view.task.distributions]
        seen.extend([*found, *drawn, view.history.inputs, view.history.labels, view.hypothesis.predict(found[0])])
        return found[0]

    teachsim.run("comparator:m=2", "max-margin", teacher)
    assert {array.dtype for array in seen} == {np.dtype(np.int8)}
