"""Simulated trials whose true law is known: intervals must cover it, and tests must keep their size."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from teachsim.analysis import compare_teachers, exact_curves, fit_growth, median_samples

EVERY = np.arange(100_001)
GRIDS = {
    "every": EVERY,
    "by 20": EVERY[::20],
    "by 50": EVERY[::50],
    "doubling": np.append(0, 2 ** np.arange(50)),
    "geometric": np.unique(np.append(0, np.ceil(1.25 ** np.arange(150)))).astype(int),
}
SPREAD, TIED = stats.geom(1 / 40), stats.geom(0.4)


def observed(needed, grid="every", budget=10_000, time_limit=None, cut_within=None):
    """What trials that need so many samples leave behind.

    Past ``time_limit`` they are lost, which is the worst case. With ``cut_within``, each trial is cut short at a
    random count below that, and keeps the count of its last check.
    """
    checks = np.append(GRIDS[grid][GRIDS[grid] < budget], budget)
    after = np.searchsorted(checks, needed)
    columns = {
        "outcome": np.where(needed > budget, "budget", "exact").astype(object),
        "samples": checks[after.clip(max=len(checks) - 1)].astype(float),
        "last_inexact_at": checks[after - 1].astype(float),
        "failure": np.full(needed.shape, None),
    }
    lost = needed > (time_limit or np.inf)
    for name, value in {"outcome": "error", "samples": np.nan, "last_inexact_at": np.nan, "failure": "timeout"}.items():
        columns[name][lost] = value
    if cut_within:
        cuts = np.random.default_rng(cut_within).integers(cut_within, size=needed.shape)
        last_check = checks[np.searchsorted(checks, cuts, side="right") - 1]
        cut = last_check < np.minimum(needed, budget)
        columns["outcome"][cut], columns["failure"][cut] = "error", "timeout"
        columns["samples"][cut] = columns["last_inexact_at"][cut] = last_check[cut]
    study, seed = np.indices(needed.shape)
    columns |= {"task": study.astype(str), "seed": seed}
    settings = {"learner": "l", "teacher": "a", "budget": budget, "schedule": "every", "stop": "first-exact"}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()} | settings)


def assert_rare(faults):
    """Fails if there are so many faults that their chance is almost surely above 5%."""
    assert stats.binom.sf(faults.sum() - 1, len(faults), 0.05) > 0.001, f"{faults.mean():.1%} of {len(faults)}"


def cases(settings, quick, long):
    """Each quick one is a name, the trials of a study and the studies. A slow run has every name with each pair."""
    slow = [pytest.param(name, *pair, marks=pytest.mark.slow) for name in settings for pair in long]
    return pytest.mark.parametrize(("name", "seeds", "studies"), [*quick, *slow])


ESTIMATES = {
    "censored": (SPREAD, {"budget": 35}),
    "tied": (TIED, {}),
    "coarse": (SPREAD, {"grid": "by 50"}),
    "coarse and censored": (SPREAD, {"grid": "doubling", "budget": 50}),
    "slowest lost": (SPREAD, {"time_limit": 45}),
    "cut short": (SPREAD, {"cut_within": 100}),
    "coarse and cut short": (SPREAD, {"grid": "by 20", "cut_within": 100}),
}


@cases(ESTIMATES, [("coarse and censored", 20, 40), ("slowest lost", 60, 40)], [(6, 400), (15, 400), (100, 400)])
def test_intervals_and_bands_cover_the_truth(name, seeds, studies):
    law, settings = ESTIMATES[name]
    frame = observed(law.rvs((studies, seeds), random_state=0), **settings)
    medians, curves = median_samples(frame).query("exact + budget > 0"), exact_curves(frame)
    assert_rare((medians.low.fillna(frame.budget[0]) > law.median()) | (medians.high.fillna(10**9) < law.median()))
    for n in law.ppf([0.1, 0.5]):
        rows = curves[curves.samples <= n].groupby("task").last()
        assert_rare((rows.low > law.cdf(n)) | (rows.high < law.cdf(n)))


TESTS = {
    "censored": (SPREAD, {"budget": 30}, {"budget": 30}),
    "two budgets": (SPREAD, {"budget": 30}, {}),
    "tied": (TIED, {}, {}),
    "one grid": (SPREAD, {"grid": "doubling", "budget": 100}, {"grid": "doubling", "budget": 100}),
    "one rounded": (SPREAD, {"grid": "by 50"}, {}),
    "two grids": (SPREAD, {"grid": "by 20"}, {"grid": "by 50", "budget": 120}),
    "slowest lost": (SPREAD, {"time_limit": 45}, {}),
    "both cut short": (SPREAD, {"cut_within": 100}, {"cut_within": 101}),
    "one cut short": (SPREAD, {"cut_within": 40}, {}),
    "cut short on two grids": (SPREAD, {"grid": "by 20", "cut_within": 100}, {"grid": "by 50"}),
}


def p_values(first, second):
    return compare_teachers(pd.concat([first, second.assign(teacher="b")]), "a", "b").p_value


@cases(TESTS, [("one rounded", 6, 40), ("slowest lost", 100, 20)], [(5, 400), (20, 200), (100, 400)])
def test_equal_teachers_are_rarely_told_apart(name, seeds, studies):
    law, ours, theirs = TESTS[name]
    first, second = law.rvs((2, studies, seeds), random_state=0)
    assert_rare(p_values(observed(first, **ours), observed(second, **theirs)) <= 0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("ours", "theirs", "shared"), [(50, 500, 0), (3, 100, 0), (60, 60, 0.7)])
def test_unequal_numbers_and_seeds_that_share_a_task_keep_the_size(ours, theirs, shared):
    common, *own = np.random.default_rng(0).normal(size=(3, 400, theirs))
    first, second = (SPREAD.ppf(stats.norm.cdf(shared**0.5 * common + (1 - shared) ** 0.5 * noise)) for noise in own)
    assert_rare(p_values(observed(first[:, :ours]), observed(second)) <= 0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("ours", "theirs"), [(4, 40), (40, 4), (10, 100), (100, 10)])
def test_unequal_numbers_keep_the_size_when_one_side_is_cut_short(ours, theirs):
    first, second = (SPREAD.rvs((400, seeds), random_state=seeds) for seeds in (ours, theirs))
    assert_rare(p_values(observed(first, cut_within=40), observed(second)) <= 0.05)


@pytest.mark.parametrize("grid", ["every", "geometric"])
def test_a_real_difference_is_found_on_a_fine_grid(grid):
    first, second = SPREAD.rvs((2, 10, 60), random_state=0)
    assert (p_values(observed(first, "geometric"), observed(4 * second, grid)) <= 0.05).all()


LAWS = {"polynomial": (lambda d: 5 * d**3, "degree", 3), "exponential": (lambda d: 5 * 3**d, "base", 3)}


@pytest.mark.parametrize("grid", ["geometric", pytest.param("every", marks=pytest.mark.slow)])
@cases(LAWS, [("exponential", 15, 10)], [(1, 100), (15, 100)])
def test_growth_is_rarely_misjudged_and_its_interval_covers(name, seeds, studies, grid):
    law, measure, truth = LAWS[name]
    rng, parts = np.random.default_rng(0), []
    for d in range(2, 11):
        part = observed(rng.geometric(1 / law(d), (studies, seeds)), grid, budget=100_000)
        parts.append(part.assign(teacher=part.task, task=f"point:d={d}", inputs=d))
    fits = fit_growth(pd.concat(parts))
    assert_rare(~fits.verdict.isin([name, "cannot tell"]))
    assert_rare((fits[f"{measure}_low"] > truth) | (fits[f"{measure}_high"] < truth))
    assert fits[measure].notna().all()
