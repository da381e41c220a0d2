import itertools

import numpy as np
import pytest
from scipy import stats

from teachsim import CubeTask, Domain, Intractable, Linear, load, make_task, run, sweep
from teachsim.agents.learners.max_margin import MaxMargin
from teachsim.cube.functions.bits import whole_cube
from teachsim.cube.max_margin import arrivals
from teachsim.cube.max_margin.separator import Separator
from teachsim.cube.proofs import cheap_paths
from teachsim.loop import waiting

LAZY = 10**12


@pytest.fixture
def at_once(monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE", 1)
    monkeypatch.setattr("teachsim.loop.passive._MIN_LOOKAHEAD", 1)


def law_of_first_exact(task, chances, longest):
    """The chance of each count of draws up to ``longest``, from the Markov chain on the sets of inputs seen."""
    cube = whole_cube(task.n_inputs)

    def is_exact(seen):
        separator = Separator(task.n_inputs)
        separator.add(task.examples(cube[[bool(seen >> place & 1) for place in range(len(cube))]]))
        return (separator.solve().predict(cube) == task.label(cube)).all()

    exact = np.array([is_exact(seen) for seen in range(1 << len(cube))])
    states, law = np.eye(len(exact))[0], []
    for _ in range(longest + 1):
        law.append(states[exact].sum())
        going, states = np.where(exact, 0, states), np.zeros(len(exact))
        for place, chance in enumerate(chances):
            np.add.at(states, np.arange(len(exact)) | 1 << place, chance * going)
    return np.array(law)


@pytest.mark.parametrize("distribution", ["product:p=0.2", "mixture:weights=30/1"])
def test_counts_follow_the_law_of_the_markov_chain(at_once, distribution):
    levels = {"without": lambda x: x[:, 0] == 0, "with": lambda x: x[:, 0] == 1}
    task = CubeTask(Linear([2, 1, 1], -3), levels=levels)
    product = [0.2 ** sum(bits) * 0.8 ** (3 - sum(bits)) for bits in itertools.product([0, 1], repeat=3)]
    chances = product if distribution.startswith("product") else [30 / 124] * 4 + [1 / 124] * 4
    below = law_of_first_exact(task, chances, 3000).cumsum()
    records = [run(task, "max-margin", f"iid:distribution={distribution}", seed=s, budget=LAZY) for s in range(150)]
    assert all(r.outcome == "exact" and r.last_inexact_at == r.samples - 1 == r.draws - 1 for r in records)
    assert np.mean([r.distinct_samples is None for r in records]) > 0.9
    counts, noise = np.array([r.samples for r in records]), np.random.default_rng(0).random(len(records))
    assert stats.kstest(noise * below[counts] + (1 - noise) * below[counts - 1], "uniform").pvalue > 1e-3


def test_places_are_not_off_by_one():
    # With one input seen, the other is the only draw that matters, and it comes after a geometric wait.
    task, learner = CubeTask(Linear([1], -1)), MaxMargin()
    learner.start(Domain(1), None)
    learner.update(task.examples(task.as_inputs(["0"])))
    rng = np.random.default_rng(0)
    waits = [min(next(task.decisive_draws(learner, "uniform", LAZY, rng))[0], 4) for _ in range(600)]
    assert stats.chisquare(np.bincount(waits), 600 / np.array([2, 4, 8, 16, 16])).pvalue > 1e-3


@pytest.mark.slow
def test_counts_have_the_distribution_of_the_plain_loop_to_within_five_percent(at_once):
    gaps, variances = [], []
    for m, n in [(3, 3000), (4, 2000), (5, 2000), (6, 1000)]:
        task = make_task(f"comparator:m={m}")
        skipping = [run(task, "max-margin", "iid", seed=seed, budget=LAZY) for seed in range(n)]
        assert np.mean([record.distinct_samples is None for record in skipping]) > 0.9
        lazy = np.log([record.samples for record in skipping])
        plain = np.log([run(task, "max-margin", "iid:skip=false", seed=n + seed).samples for seed in range(n)])
        assert stats.ks_2samp(lazy, plain).pvalue > 1e-3
        gaps.append(lazy.mean() - plain.mean())
        variances.append((lazy.var() + plain.var()) / n)
        print(f"m={m}: {np.exp(lazy).mean():.1f} against {np.exp(plain).mean():.1f}")
    gap, error = np.average(gaps, weights=np.reciprocal(variances)), np.reciprocal(variances).sum() ** -0.5
    print(f"bias {gap:.4f}, with a standard error of {error:.4f}")
    assert abs(gap) < 3 * error
    assert min(abs(gap + np.log(1.05)), abs(gap + np.log(0.95))) > 3 * error  # the same test fails on biased counts


def test_a_small_budget_or_no_skipping_keeps_the_released_count():
    for teacher, budget in [("iid", None), ("iid", 10**7), ("iid:skip=false", LAZY)]:
        record = run("comparator:m=8", "max-margin", teacher, budget=budget)
        assert record.samples == 145087 and record.distinct_samples is not None


def test_budget_checkpoints_and_going_on_past_exactness(at_once):
    record = run("point:d=100", "max-margin", "iid", budget=10**25, checkpoints=[10**20])
    assert (record.outcome, record.samples, record.last_inexact_at) == ("budget", 10**25, 10**25)
    assert record.checkpoints[0]["samples"] == 10**20
    first = run("comparator:m=4", "max-margin", "iid", budget=LAZY)
    whole = run("comparator:m=4", "max-margin", "iid", budget=LAZY, stop="budget")
    assert (whole.samples, whole.total_samples) == (first.samples, LAZY)
    assert whole.hypothesis == {"weights": [16, 8, 4, 2, -16, -8, -4, -2], "bias": 1}


def test_a_task_that_is_not_linear_is_proved_so_after_as_many_draws_as_it_takes():
    # Only the two inputs that are all 0 or all 1 are positive, and both must be drawn.
    task = CubeTask(lambda x: x.all(axis=1) | ~x.any(axis=1), 16)
    record = run(task, "max-margin", "iid", budget=LAZY)
    assert record.outcome == "unrealizable" and record.distinct_samples is None and 2**12 < record.samples < 2**20


def test_nothing_is_skipped_for_those_who_may_need_every_draw(at_once):
    class Counting(MaxMargin):
        pass

    class Skewed(CubeTask):
        def sample(self, n, rng, distribution="uniform"):
            return (rng.random((n, 3)) < 0.3).astype(np.int8)

    task, skewed = make_task("comparator:m=3"), Skewed(Linear([1, 1, 1], -3))
    assert run(task, "max-margin", "iid", budget=10**9).distinct_samples is None
    for record in [
        run(task, Counting(), "iid", budget=10**9),
        run(task, "max-margin", "iid", budget=10**9, transcript=True),
        run(skewed, "max-margin", "iid", budget=10**9),
        run(skewed, "perceptron", "iid", budget=10**9),
    ]:
        assert record.outcome == "exact" and record.distinct_samples is not None
    assert "in a way of its own" in run(skewed, "max-margin", "iid", budget=LAZY).message


def test_a_limit_half_way_ends_the_trial_without_a_count(at_once, monkeypatch):
    calls, draw = itertools.count(), cheap_paths.Proposals.draw

    def failing(self, rng):
        if next(calls) == 12:
            raise Intractable("too many misses")
        return draw(self, rng)

    monkeypatch.setattr(cheap_paths.Proposals, "draw", failing)
    record = run("comparator:m=6", "max-margin", "iid", budget=10**9)
    assert record.outcome == "error" and "too many misses" in record.message


def test_a_wait_past_the_range_of_floats_is_not_taken_for_the_budget():
    assert "more than 10^300" in run("point:d=1000", "max-margin:tied=all", "iid", budget=10**400).message
    record = run("comparator:m=2", "max-margin", "iid", budget=10**400, stop="budget", checkpoints="geometric:ratio=99")
    assert (record.outcome, record.checkpoints[-1]["samples"]) == ("exact", 10**400)


def test_a_metric_that_is_shown_the_examples_changes_no_count(at_once):
    class Watching:
        def observe(self, examples):
            pass

        def __call__(self, snapshot):
            return 0

    watched, alone = (run("comparator:m=4", "max-margin", "iid", budget=LAZY, metrics=m) for m in (Watching, None))
    assert watched.samples == alone.samples


def test_a_stored_trial_that_made_every_draw_is_replayed_in_that_way(at_once, tmp_path, monkeypatch, cli):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("teachsim.loop.setup.PLAIN_DRAWS", LAZY)
        sweep(tmp_path, tasks="comparator:m=3", learners="max-margin", teachers="iid", budget=LAZY, seeds=1, jobs=1)
    assert load(tmp_path)["distinct_samples"].notna().all()
    assert cli("replay", tmp_path, "--out", tmp_path / "page.html")[0] == 0


def test_huge_counts_have_the_spread_of_a_poisson_and_reach_every_integer():
    rng = np.random.default_rng(0)
    counts = [arrivals._poisson(2.0**80, rng) for _ in range(500)]
    assert stats.kstest([(count - 2**80) / 2**40 for count in counts], "norm").pvalue > 1e-3
    assert stats.binomtest(sum(count % 2 for count in counts), 500).pvalue > 1e-3


@pytest.mark.slow
def test_the_comparator_of_24_bits_takes_about_4_to_the_24_draws():
    record = run("comparator:m=24", "max-margin", "iid", budget=10**18)
    assert record.outcome == "exact" and 0.1 < record.samples / 4**24 < 10


def test_a_draw_before_the_wait_past_the_range_of_floats_still_counts():
    levels = {str(ones): lambda x, ones=ones: x.sum(axis=1) == ones for ones in (0, 2, 1)}
    task, teacher = CubeTask(Linear([1, 1], -1), levels=levels), "iid:distribution=mixture:weights=1/1e-6/1e-400"
    within, past = (run(task, "max-margin", teacher, budget=budget) for budget in (10**300, 10**301))
    assert within.outcome == past.outcome == "exact" and within.samples == past.samples
