import math

import pytest
from scipy import stats

import teachsim
from teachsim import Equivalence, Linear, run


def always_zero(domain):
    while True:
        yield Equivalence(Linear([0] * domain.n_inputs, -1))


def test_it_accepts_a_wrong_hypothesis_as_often_as_the_closed_form_says():
    task, tried = teachsim.make_task("point:d=6"), math.ceil(math.log(2 / 0.2) / 0.05)
    teacher = "sampled-counterexample:epsilon=0.05,delta=0.2"
    records = [run(task, always_zero, teacher, seed=seed, budget=1) for seed in range(400)]
    fooled = [record for record in records if record.accepted]
    assert stats.binomtest(len(fooled), 400, (1 - 1 / 64) ** tried).pvalue > 1e-3
    for record in fooled:
        assert (record.outcome, record.proof, record.samples) == ("stalled", None, 0)
        assert (record.verdict["verdict"], record.verdict["counterexample"]) == ("refuted", "000000")
        assert (record.teacher_probes, record.equivalence_queries) == (tried, 1)


def test_what_it_accepts_is_approximately_correct_and_rarely_exact():
    teacher = "sampled-counterexample:epsilon=0.05"
    records = [run("comparator:m=12", "max-margin", teacher, seed=seed, checkpoints=[]) for seed in range(5)]
    for record in records:
        assert (record.accepted, record.outcome) == (True, "stalled")
        assert record.equivalence_queries == record.counterexamples + 1 == record.samples + 1
        assert 0 < teachsim.make_task(record.task).errors(Linear(**record.hypothesis)).mass() <= 0.05


def test_an_exact_hypothesis_is_accepted_and_other_teachers_accept_nothing():
    record = run("comparator:m=2", "max-margin", "sampled-counterexample")
    assert (record.outcome, record.accepted, record.verdict["verdict"]) == ("exact", True, "exact")
    assert run("comparator:m=2", "max-margin", "iid").accepted is None


def test_its_options_are_checked():
    with pytest.raises(teachsim.InputError, match="epsilon"):
        run("comparator:m=2", "max-margin", "sampled-counterexample:epsilon=0")
