from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from teachsim import CubeTask, make_task, run
from teachsim.loop import waiting


@pytest.mark.parametrize(
    ("task", "learner", "distribution"),
    [
        ("conjunction:d=8,k=6", "elimination", "uniform"),
        ("conjunction:d=7,k=5", "elimination", "product:p=0.3"),
        ("threshold:weights=1/1/1/1/1/1/1,bias=-1", "winnow:monotone=true", "uniform"),
        ("comparator:m=2", "perceptron", "mixture:weights=9/9/1"),
    ],
)
def test_skipping_and_the_plain_loop_give_the_same_distribution(task, learner, distribution, monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE", 1)
    monkeypatch.setattr("teachsim.loop.passive._MIN_LOOKAHEAD", 1)
    task, teacher = make_task(task), f"iid:distribution={distribution}"
    skipping = [run(task, learner, teacher, seed=seed) for seed in range(200)]
    plain = [run(task, learner, teacher + ",skip=false", seed=seed) for seed in range(200, 400)]
    assert all(r.outcome == "exact" and r.last_inexact_at == r.samples - 1 == r.draws - 1 for r in skipping + plain)
    assert np.mean([r.distinct_samples is None for r in skipping]) > 0.9 and None not in [
        r.distinct_samples for r in plain
    ]
    assert stats.ks_2samp([r.samples for r in skipping], [r.samples for r in plain]).pvalue > 1e-3


def test_the_skipped_wait_is_not_off_by_one(monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE", 1)
    monkeypatch.setattr("teachsim.loop.passive._MIN_LOOKAHEAD", 1)
    task = make_task("point:d=2")
    counts = np.bincount([min(run(task, "elimination", "iid", seed=seed).samples, 6) for seed in range(1000)])[1:]
    assert stats.chisquare(counts, 1000 * np.array([*(0.75**k / 4 for k in range(5)), 0.75**5])).pvalue > 1e-3


def test_a_conjunction_of_40_literals_takes_2_to_the_40_draws():
    records = [run("conjunction:d=40,k=40", "elimination", "iid", seed=seed) for seed in range(40)]
    assert {record.outcome for record in records} == {"exact"}
    assert stats.kstest([record.draws / 2**40 for record in records], "expon").pvalue > 1e-3


def test_the_budget_and_checkpoints_hold_across_a_skip():
    record = run("point:d=200", "elimination", "iid", budget=10**30, checkpoints=[10**20])
    assert (record.outcome, record.samples, record.last_inexact_at) == ("budget", 10**30, 10**30)
    assert record.checkpoints[0] == {"samples": 10**20, "verdict": "refuted", "error_mass": f"1/{2**200}"}
    record = run("point:d=3", "elimination", "iid", stop="budget", budget=10**15)
    assert (record.outcome, record.total_samples, record.exact_at_end) == (
        "exact",
        10**15,
        True,
    ) and record.samples < 999


def test_errors_that_cannot_be_counted_are_not_skipped():
    rare = CubeTask(lambda x: x[:, :15].all(axis=1), 40)
    assert "give a budget of at most 1e10" in run(rare, "elimination", "iid").message
    assert run(rare, "elimination", "iid", budget=6000).distinct_samples == 6000


def test_a_task_with_its_own_verifier_skips_as_the_release_did():
    class Own(CubeTask):
        def errors(self, hypothesis):
            return super().errors(hypothesis)

    assert run(Own(make_task("conjunction:d=20,k=20").structure.target), "elimination", "iid").samples == 971_809


def test_huge_waits_reach_every_integer():
    rng = np.random.default_rng(0)
    waits = [waiting.failures_before_success(Fraction(1, 2**100), rng) for _ in range(400)]
    assert stats.kstest([wait / 2**100 for wait in waits], "expon").pvalue > 1e-3
    assert stats.binomtest(sum(wait % 2 for wait in waits), 400).pvalue > 1e-3
