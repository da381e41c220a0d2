import numpy as np
import pandas as pd
import pytest
from scipy import stats

from teachsim import InputError
from teachsim.analysis import fit_growth


@pytest.fixture
def fit(trials):
    def call(ends, sizes=range(2, 11), budget=10**40):
        return fit_growth(pd.concat(trials({"a": ends(d)}, task=f"point:d={d}", budget=budget) for d in sizes)).iloc[0]

    return call


def test_closed_forms_are_recovered(fit):
    cubic, huge = fit(lambda d: [5 * d**3]), fit(lambda d: [3 * 1000**d])
    assert (cubic.verdict, cubic.degree) == ("polynomial", pytest.approx(3))
    assert (huge.verdict, huge.base) == ("exponential", pytest.approx(1000))
    assert fit(lambda d: [7]).verdict == fit(lambda d: [4 * d - 2]).verdict == "polynomial"


def test_the_interval_is_that_of_least_squares(fit):
    row, line = fit(lambda d: [d * 2**d]), stats.linregress(range(2, 11), [np.log(d * 2**d) for d in range(2, 11)])
    assert np.log(row.base_high) == pytest.approx(line.slope + stats.t.ppf(0.975, 7) * line.stderr)


def test_censored_sizes_are_bounds_and_not_medians(fit):
    row = fit(lambda d: [4**d] * 3, sizes=range(2, 20), budget=5000)
    assert (row.verdict, row.base, row.censored) == ("exponential", pytest.approx(4), tuple(range(7, 20)))
    assert fit(lambda d: [d**2], budget=50).verdict == "polynomial"


@pytest.mark.parametrize(
    ("ends", "settings", "why"),
    [
        (lambda d: [d**2 if d < 8 else 10**6], {"budget": 500}, ""),
        (lambda d: [4**d], {"budget": 300}, "has 3"),
        (lambda d: [d + 100], {}, "tenfold"),
        (lambda d: [d], {"sizes": range(20, 26)}, "factor of 2"),
        (lambda d: [d if d < 9 else "stalled"], {}, "never"),
        (lambda d: [d, d if d < 5 else "timeout"], {}, "failed"),
    ],
)
def test_it_says_when_it_cannot_tell(fit, ends, settings, why):
    row = fit(ends, **settings)
    assert row.verdict == "cannot tell" and why in row.note


@pytest.mark.parametrize(("law", "truth"), [(lambda d: 10 * d**3, "polynomial"), (lambda d: 10 * 2**d, "exponential")])
def test_noise_gives_no_verdict_more_often_than_a_wrong_one(trials, law, truth):
    rng = np.random.default_rng(0)

    def verdicts(seeds, spread):
        noise = {d: rng.lognormal(0, spread, (40, seeds)) * law(d) for d in range(2, 10)}
        ends = {d: {str(i): row.astype(int).tolist() for i, row in enumerate(rows)} for d, rows in noise.items()}
        return fit_growth(pd.concat(trials(ends[d], task=f"point:d={d}", budget=10**6) for d in ends)).verdict

    assert (verdicts(20, 0.3) == truth).mean() >= 0.9
    assert verdicts(1, 1.0).isin([truth, "cannot tell"]).mean() >= 0.95


def test_families_are_fitted_apart(trials):
    laws = {"comparator:m={}": lambda m: m, "comparator:m={},strict=true": lambda m: 3**m, "point:d={}": lambda m: m**2}
    frame = pd.concat(trials({"a": [law(m)]}, task=task.format(m)) for task, law in laws.items() for m in range(1, 7))
    assert fit_growth(frame).verdict.tolist() == ["polynomial", "exponential", "polynomial"]
    with pytest.raises(InputError, match="one size"):
        fit_growth(frame.head(1))


def between(last_inexact_at, samples):
    return [{"samples": samples, "last_inexact_at": last_inexact_at}]


def test_narrow_ranges_are_fitted_and_widen_the_interval(fit):
    row = fit(lambda d: between(4**d - 1, 5 * 4**d // 4))
    assert row.verdict == "exponential" and 3.7 < row.base_low < 3.95 and 4.05 < row.base_high < 4.3


def test_one_range_for_all_sizes_is_no_constant_median(fit):
    assert fit(lambda d: between(5000, 10_000)).verdict == "cannot tell"


def test_a_wide_range_is_not_fitted_but_can_contradict(fit):
    row = fit(lambda d: between(0, 100) if d < 4 else [4**d])
    assert (row.verdict, row.base, row.unresolved) == ("exponential", pytest.approx(4), (2, 3))
    assert fit(lambda d: between(0, 3) if d < 4 else [4**d]).verdict == "cannot tell"


@pytest.mark.parametrize("sizes_that_share_draws", [1, 6])
def test_the_interval_holds_the_base_although_sizes_share_their_luck(trials, sizes_that_share_draws):
    waits = np.random.default_rng(0).exponential(size=(12, 60, 11))  # by size, study and seed

    def at_size(d):
        ends = waits[d // sizes_that_share_draws] * 2 ** (20 + d)
        ends = {str(study): row.astype(int).tolist() for study, row in enumerate(ends)}
        return trials(ends, task=f"point:d={20 + d}", budget=10**15)

    fits = fit_growth(pd.concat(map(at_size, range(12))))
    assert ((fits.base_low <= 2) & (fits.base_high >= 2)).mean() >= 0.9
    assert np.log(fits.base_high / fits.base).median() < 3 * np.log(fits.base).std()  # and is not far too wide
