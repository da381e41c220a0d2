"""The verifier within a limit on queries, against a predictor that counts and against brute force."""

import itertools
import json
import re
from collections import Counter
from functools import partial

import numpy as np
import pytest
from scipy.stats import beta

import teachsim
from helpers import cube
from teachsim import CubeTask, InputError, Intractable, PieceError, verify
from teachsim.core.limited import error_bound
from teachsim.core.task import errors_of


class Counting(teachsim.Hypothesis):
    """The task's own labels, but wrong where ``is_wrong`` says so. It notes every input that it is given."""

    def __init__(self, task, is_wrong=lambda x: False):
        self.task, self.is_wrong, self.asked, self.output_space = task, is_wrong, [], task.output_space

    def predict(self, inputs):
        self.asked += map(self.task.format_input, inputs)
        labels = self.task.label(inputs).copy()
        if (wrong := np.array([self.is_wrong(x) for x in inputs], bool)).any():
            labels[wrong] = self.output_space.unlike(labels[wrong])
        return labels


def text(bits):
    return "".join(map(str, bits))


@pytest.mark.parametrize("spec", ["comparator:m=2", "adder:m=2"])
def test_every_limit_holds_and_every_verdict_is_true(spec):
    task, rng = teachsim.make_task(spec), np.random.default_rng(0)
    for limit, n_errors in itertools.product([1, 2, 5, 15, 16, 17, 18, 60], [0, 1, 5]):
        errors = set(map(text, rng.permutation(cube(4))[:n_errors]))
        model = Counting(task, lambda x, errors=errors: text(x) in errors)
        verdict = verify(task, model, max_queries=limit, count=True)
        assert len(model.asked) <= limit
        assert f"asked about {len(set(model.asked))} input" in verdict.detail or limit >= 16
        if limit >= 16:
            assert (verdict.status, verdict.errors) == ("refuted" if errors else "exact", n_errors)
        else:
            assert (verdict.status, verdict.errors) == ("refuted" if errors & set(model.asked) else "undecided", None)
        assert verdict.counterexample in (errors if verdict.status == "refuted" else {None})


@pytest.mark.parametrize("spec", ["comparator:m=40", "adder:m=6", "addition", "tomita:n=3", "logic:preset=quick"])
def test_a_right_model_on_a_large_domain_is_undecided_within_the_limit(spec):
    model = Counting(task := teachsim.make_task(spec))
    verdict = verify(task, model, max_queries=102)
    assert verdict.status == "undecided" and 60 < len(model.asked) == len(set(model.asked)) <= 102
    assert "50 independent draws and" in verdict.detail
    assert f"{task.distributions[0]!r} is at most 0.059" in verdict.detail


@pytest.mark.parametrize("draws", [1, 2, 29, 50, 299, 10**6])
def test_the_bound_is_clopper_and_pearsons_rounded_up(draws):
    exact = beta.ppf(0.95, 1, draws)
    assert exact <= float(error_bound(draws)) <= 1.1 * exact


def test_the_search_finds_an_error_on_the_boundary_that_random_inputs_never_hit():
    task = teachsim.make_task("comparator:m=20")
    model = Counting(task, lambda x: (x[:20] == x[20:]).all())
    verdict = verify(task, model, max_queries=100)
    assert verdict.status == "refuted" and verdict.counterexample[:20] == verdict.counterexample[20:]
    assert len(model.asked) <= 100


def test_a_counterexample_is_shrunk_within_the_limit():
    task = teachsim.make_task("comparator:m=12")
    model = Counting(task, lambda x: x[3] and x[17])
    assert verify(task, model, max_queries=100).counterexample == text(int(i in (3, 17)) for i in range(24))
    assert len(model.asked) <= 100
    model = Counting(task, lambda x: x.sum() >= 8)
    assert "ran out while the input was being shrunk" in verify(task, model, max_queries=8).detail
    assert len(model.asked) <= 8
    words = teachsim.make_task("parity-check")
    assert verify(words, Counting(words, lambda word: word.count("1") > 2), max_queries=200).counterexample == "1 1 1"


def test_shrinking_stays_in_a_domain_that_only_sample_states():
    class OneHot(teachsim.Task):
        input_space = teachsim.Bits(4)

        def label(self, inputs):
            return [1] * len(inputs)

        def sample(self, n, rng, distribution):
            return np.eye(4, dtype=np.int8)[rng.integers(4, size=n)]

    assert verify(OneHot(), lambda inputs: [0] * len(inputs), max_queries=30).counterexample.count("1") == 1


def test_spare_queries_catch_a_predictor_that_depends_on_its_batch():
    task = teachsim.make_task("comparator:m=2")

    def wrong_alone(inputs):
        return task.label(inputs) ^ (len(inputs) == 1)

    def right_alone(inputs):
        return task.label(inputs) ^ (len(inputs) > 1)

    with pytest.raises(PieceError, match="right in the proof and wrong when it was asked alone"):
        verify(task, wrong_alone, max_queries=17)
    with pytest.raises(PieceError, match="failed its recheck"):
        verify(task, right_alone, max_queries=17)
    assert "one answer to each input, and none was rechecked" in verify(task, task, max_queries=16).scope.arithmetic
    assert "4 were confirmed" in verify(task, task, max_queries=20).scope.arithmetic


def test_a_function_of_bits_is_not_tabulated():
    calls = []

    def model(x0, x1, x2, x3, x4, x5, x6):
        calls.append(1)
        return x0 + x1 + x2 + x3 + x4 + x5 + x6 > 3

    assert verify("majority:d=7", model, max_queries=10).status == "undecided" and len(calls) == 10
    assert verify("majority:d=7", partial(model), max_queries=10).status == "undecided" and len(calls) == 20
    assert verify("majority:d=7", model, max_queries=128).status == "exact"
    assert verify("adder:m=1", lambda a, b: (a & b, a ^ b), max_queries=4).status == "exact"
    assert verify("formula:a & !b", lambda b, a: a and not b, max_queries=4).status == "exact"


def test_a_few_inputs_of_a_wide_cube_are_enumerated():
    domain = teachsim.Linear([-1] * 40, 1)  # at most one bit is set
    task = CubeTask(teachsim.Linear([1] + [0] * 39, -1), domain=domain)
    assert verify(task, model := Counting(task), max_queries=41).status == "exact"
    assert len(set(model.asked)) == 41 and all(asked.count("1") <= 1 for asked in model.asked)
    assert verify(task, Counting(task), max_queries=40).status == "undecided"


def test_inputs_that_print_alike_are_not_taken_for_each_other():
    class Alike(teachsim.Task):
        def label(self, inputs):
            return [0] * len(inputs)

        def sample(self, n, rng, distribution):
            return [[1]] * n

        def all_inputs(self):
            yield [[1], [2], 1, "1"]

        def format_input(self, single_input):
            return "one"

    for error in ([2], "1"):
        assert verify(Alike(), lambda xs, e=error: [int(x == e) for x in xs], max_queries=4).status == "refuted"


@pytest.mark.parametrize("limit", [16, 15])
def test_counterexamples_keep_their_orders(limit):
    task = teachsim.make_task("comparator:m=2")
    errors = ["0011", "0100", "1110"]
    model, rng = Counting(task, lambda x: text(x) in errors), np.random.default_rng(0)
    assert list(map(text, errors_of(task, model, limit).counterexamples(2, "first", rng))) == errors[:2]
    verifier = errors_of(task, model, limit)
    verifier.counterexamples(3, "first", rng)
    drawn = Counter()
    for _ in range(150):
        try:
            drawn[text(verifier.counterexamples(1, "random", rng)[0])] += 1
        except Intractable:  # so few draws may all miss
            assert limit < 16
    assert sorted(drawn) == errors and min(drawn.values()) > 30


@pytest.mark.parametrize("limit", [0, -1, 1.5, True, "9", 10**7 + 1])
def test_a_limit_that_is_no_count_is_refused(limit):
    with pytest.raises(InputError, match="max_queries must be a whole number between 1 and 10,000,000"):
        verify("comparator:m=2", "comparator:m=2", max_queries=limit)


def test_a_model_of_another_size_is_refused():
    with pytest.raises(InputError, match="has 3 input bits and the task 4"):
        verify("comparator:m=2", teachsim.Linear([1, 1, 1]), max_queries=5)


def test_the_flag(cli):
    status, out, _ = cli("verify", "comparator:m=12", "comparator:m=12", "--max-queries", "1e2", "--json")
    assert status == 3 and re.search(r"at most 0.06; the model was asked about 98 inputs", json.loads(out)["detail"])
    assert cli("verify", "comparator:m=12", "comparator:m=12,strict=true", "--max-queries", 100)[0] == 1
    assert cli("verify", "comparator:m=3", "comparator:m=3", "--max-queries", 64)[0] == 0
    assert cli("verify", "comparator:m=3", "comparator:m=3", "--max-queries", 0)[0] == 2
