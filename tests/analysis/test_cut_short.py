"""A trial that timed out or was interrupted is censored at its last known count, and every result says so."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from teachsim import analysis
from teachsim.analysis.checkpoints import cut_tracks, tracks
from teachsim.analysis.counts import counts_of
from teachsim.analysis.report import render_report
from teachsim.analysis.scoreboard import plot_scoreboard, scoreboard, scoreboard_table
from teachsim.analysis.summary import Cell
from teachsim.analysis.table import samples_table
from teachsim.loop.options import Options
from teachsim.loop.running import start_trial
from teachsim.loop.setup import prepare
from teachsim.sweeps.frame import to_frame
from teachsim.sweeps.reports import TIME_LIMIT

CAVEAT = "may depend on"


def cut(samples, ending="timeout", **fields):
    how = {"outcome": "error", "failure": ending} if ending == "timeout" else {"outcome": ending}
    return how | {"samples": samples, "last_inexact_at": samples} | fields


BY_HAND = [2, cut(3), 5, cut(5, "interrupted"), 8, cut(9), 12, 2000]
# At 2, one of 8 is exact. At 5, one of 6: the trial that is censored at 5 was still watched. Then 1 of 4, and 1 of 2.
INEXACT = dict(zip([2, 5, 8, 12], np.cumprod([7 / 8, 5 / 6, 3 / 4, 1 / 2]), strict=True))


def legend(ax):
    return " ".join(text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts())


def curve(ax):
    (line,) = (line for line in ax.lines if line.get_label().startswith("a ("))
    return {x: y for x, y in line.get_xydata().tolist() if x >= 0}


def test_the_curve_is_the_kaplan_meier_estimate_by_hand(trials):
    frame = trials({"a": BY_HAND})
    for shares in (
        analysis.exact_curves(frame).set_index("samples").share_exact,
        curve(analysis.plot_exact_by(frame)),
    ):
        assert [shares[n] for n in (*INEXACT, 1000)] == pytest.approx([1 / 8, 13 / 48, 29 / 64, 93 / 128, 93 / 128])
    row = analysis.median_samples(frame).iloc[0]
    assert (row["median"], row.timeout, row.interrupted) == (12, 2, 1)  # leaving the three out would give 8


def test_every_result_says_what_it_censored(trials, monkeypatch):
    frame = trials({"a": BY_HAND, "b": [1, 2]})
    cell = Cell("point:d=3", "l", "a")
    board = scoreboard(frame, {cell: cell}, {})
    monkeypatch.setattr("teachsim.analysis.report.plan_plots", lambda frame, x: [])
    for text in (
        analysis.exact_curves(frame).note[0],
        analysis.median_samples(frame).note[0],
        analysis.compare_teachers(frame, "a", "b").note[0],
        analysis.fit_growth(pd.concat([frame, trials({"a": [1]}, task="point:d=4")])).note[0],
        samples_table(frame),
        scoreboard_table(board),
        plot_scoreboard(board).figure.get_supxlabel(),
        legend(analysis.plot_exact_by(frame)),
        render_report(frame.assign(versions=[{}] * len(frame)), [], "s"),
    ):
        text = " ".join(text.split())
        assert "2 timeout, 1 interrupted" in text and CAVEAT in text and "left out" not in text
    ax = analysis.plot_samples(frame)
    marks = [y for line in ax.lines if line.get_marker() == "+" for y in line.get_ydata()]
    assert sorted(marks) == [3, 5, 9] and CAVEAT in legend(ax)


def test_a_time_out_without_counts_is_still_left_out(trials):
    frame = trials({"a": [4, "timeout", cut(2), cut(None, "interrupted"), 6]})
    assert "a (3 runs; censored: 1 timeout; left out: 1 timeout, 1 interrupted)" in legend(
        analysis.plot_exact_by(frame)
    )
    assert analysis.median_samples(frame)["median"][0] == 4 and "kept no count is left out" in samples_table(frame)


def test_a_median_that_the_time_limit_hides_is_not_made_up(trials):
    frame = trials({"a": [cut(30), cut(40)]})
    assert analysis.median_samples(frame).text[0].startswith("> 40") and "> 40 [2 timeout]" in samples_table(frame)
    assert max(curve(analysis.plot_exact_by(frame))) == 40


def test_an_interval_never_ends_below_a_trial_that_was_exact(trials):
    assert analysis.median_samples(trials({"a": [cut(1), 10, 20, 50]})).text[0].endswith("to > 50)")


def test_a_cut_inside_a_range_keeps_the_bounds_in_order(trials):
    frame = trials({"a": [{"samples": 10, "last_inexact_at": 0}, cut(5), cut(6)]})
    row, points = analysis.median_samples(frame).iloc[0], analysis.exact_curves(frame)
    assert row.median_at_least <= row["median"] == 10
    assert (points.share_exact <= points.share_possibly_exact).all() and (points.share_exact <= points.high).all()


@pytest.mark.parametrize("seeds", [12, 90])
def test_the_log_rank_test_agrees_with_scipy(trials, seeds):
    rng = np.random.default_rng(0)
    needed, cuts = rng.geometric([[0.1], [0.06]], (2, seeds)), rng.integers(0, [[25], [60]], (2, seeds))
    sides = list(zip(np.minimum(needed, cuts).tolist(), (needed > cuts).tolist(), strict=True))
    ends = [[cut(n) if censored else n for n, censored in zip(*side, strict=True)] for side in sides]
    row = analysis.compare_teachers(trials(dict(zip("ab", ends, strict=True))), "a", "b").iloc[0]
    expected = stats.logrank(*(stats.CensoredData.right_censored(*side) for side in sides))
    assert row.statistic == pytest.approx(expected.statistic) and row.p_value >= expected.pvalue - 1e-12
    assert row.p_value == pytest.approx(expected.pvalue, abs=0.1 if seeds == 12 else 1e-12)


def test_a_pair_is_in_order_only_if_the_cut_came_after_the_other_was_exact(trials):
    row = analysis.compare_teachers(trials({"a": [3, 10], "b": [cut(3), cut(9)]}), "a", "b").iloc[0]
    assert (row.first_wins, row.ties) == (0.75, 0.5)


def test_the_clock_does_not_make_a_deterministic_teacher_look_random(trials):
    ends = {"a": [{"samples": 5, "taught": 5}] * 20, "b": [cut(n, taught=n) for n in range(30, 50)]}
    assert math.isnan(analysis.compare_teachers(trials(ends), "a", "b").p_value[0])


def with_checkpoints(end):
    """A trial of BY_HAND that is checked after every sample."""
    fields = end if isinstance(end, dict) else {"samples": min(end, 16), "outcome": "exact" if end < 16 else "budget"}
    points = [
        {"samples": n, "verdict": "refuted", "error_mass": str(Fraction(1, n))} for n in range(1, fields["samples"] + 1)
    ]
    if fields["outcome"] == "exact":
        points[-1] |= {"verdict": "exact", "error_mass": "0"}
    return fields | {"checkpoints": points, "total_samples": fields["samples"]}


def test_the_plots_of_checkpoints_agree_with_the_curve_by_hand(trials):
    frame = trials({"a": list(map(with_checkpoints, BY_HAND))}, budget=16, stop="budget")
    at, masses = analysis.plot_exact_at(frame), analysis.plot_error_mass(frame)
    assert [1 - curve(at)[n] for n in INEXACT] == pytest.approx(list(INEXACT.values()))
    assert min(n for n, height in curve(masses).items() if height == masses.get_yticks()[-1]) == 12
    assert all("8 runs; censored: 2 timeout, 1 interrupted" in legend(ax) for ax in (at, masses))


def test_nothing_is_drawn_past_the_last_trial_that_was_watched(trials):
    ends = {"a": [2, cut(4), cut(0)], "b": [2000]}
    frame = trials({name: list(map(with_checkpoints, own)) for name, own in ends.items()}, budget=16, stop="budget")
    assert max(curve(analysis.plot_exact_at(frame))) == max(curve(analysis.plot_error_mass(frame))) == 4


def test_real_records_of_trials_that_were_stopped_before_and_after_they_were_exact():
    def stopped_after(samples):
        options = Options(budget=64, stop="budget", schedule="every", checkpoints="every")
        trial = start_trial(prepare("point:d=2", "max-margin", "iid:skip=false", 0, options), followed=True)
        while trial.samples < samples:
            trial.step()
        return trial.record()

    early, late = stopped_after(1), stopped_after(40)
    assert (early.outcome, late.outcome) == ("interrupted", "exact")
    frame = to_frame([early, replace(late, seed=1), replace(late, seed=2, message=f"{TIME_LIMIT} of 1 s")])
    assert counts_of(frame)[0] == (early.samples + 1, math.inf, "interrupted")
    assert not tracks(frame) and [trial.until for trial in cut_tracks(frame)] == [1, 40, 40]
    assert "2 censored after being exact" in legend(analysis.plot_exact_at(frame))
