"""Any option is an axis, and any two groups can be compared."""

import math

import pandas as pd
import pytest

from teachsim import InputError
from teachsim.analysis import compare_groups, compare_teachers, fit_growth, plot_exact_by, plot_samples
from teachsim.analysis.pages import plan_plots

WIDTHS = {"mlp:width=128": 128, "mlp:width=8": 8, "mlp": 64, "mlp:depth=1,width=32": 32}


@pytest.fixture
def widths(trials):
    """With iid, the median is the square of the width."""
    ends = {name: {"iid": [w**2 + k for k in range(-2, 3)], "mine": range(1, 6)} for name, w in WIDTHS.items()}
    return pd.concat([trials(own, learner=name, budget=10**5) for name, own in ends.items()], ignore_index=True)


def drawn(ax):
    return {line.get_label(): line.get_xydata().tolist() for line in ax.get_legend_handles_labels()[0]}


def ticks(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


def test_every_spelling_and_the_default_share_one_axis_in_numeric_order(widths):
    ax = plot_samples(widths, x="width")
    assert drawn(ax)["iid"] == [[w, w**2] for w in (8, 32, 64, 128)]
    assert (ax.get_xlabel(), ax.get_xscale(), ax.get_title()) == ("width", "log", "point:d=3, mlp")
    fits = fit_growth(widths, x="learner.width").set_index("teacher")
    assert fits.loc["iid", ["family", "size", "learner", "verdict"]].tolist() == [
        "point:d=3",
        "width",
        "mlp",
        "polynomial",
    ]
    assert fits.degree.tolist() == pytest.approx([2, 0])


def test_other_options_are_never_pooled_and_a_piece_without_the_option_stands_aside(widths, trials):
    others = [trials({"iid": [7]}, learner=name) for name in ("mlp:depth=2,width=8", "max-margin")]
    frame = pd.concat([widths.query("teacher == 'iid'"), *others])
    lines = drawn(ax := plot_samples(frame, x="width"))
    assert list(lines) == ["mlp", "mlp:depth=2", "max-margin"] and lines["mlp:depth=2"] == [[8, 7]]
    assert ticks(ax) == ["8", "32", "64", "128", "not set"] and lines["max-margin"][0][0] > 128
    assert fit_growth(frame, x="width").learner.tolist() == ["mlp", "mlp:depth=2"]


def test_options_of_tasks_and_teachers_and_words_are_axes_too(trials):
    tasks = [f"dnf:d={d},k={k}" for d in (4, 5, 6) for k in (2, 3)]
    frame = pd.concat(trials({"iid": [n], "iid:skip=false": [50]}, task=task) for n, task in enumerate(tasks, 1))
    assert drawn(plot_samples(frame, x="k"))["iid, dnf:d=5"] == [[2, 3], [3, 4]]
    assert ticks(plot_samples(frame, x="skip")) == ["false", "true"]
    with pytest.raises(InputError, match="numbers"):
        fit_growth(frame, x="skip")


def test_renamed_pieces_keep_their_place(widths):
    frame = widths.assign(resolved_learner=widths.learner, learner=widths.learner.map(WIDTHS).map("Net {}".format))
    ax = plot_samples(frame, x="width")
    assert drawn(ax) == drawn(plot_samples(widths, x="width")) and ax.get_title().endswith("mlp")
    with pytest.raises(InputError, match="one place"):
        plot_samples(pd.concat([frame, widths]), x="width")


def test_the_other_plots_get_a_curve_for_each_value(widths, trials):
    lines = drawn(plot_exact_by(widths.query("teacher == 'iid'"), x="width"))
    assert list(lines) == [f"width={w} (5 runs)" for w in (8, 32, 64, 128)] and [64, 0.6] in lines["width=8 (5 runs)"]
    samples, by, *_ = plan_plots(pd.concat([widths, trials({"iid": [1]}, task="tomita")]), "width")
    assert [len(panel) for panel in (*samples.panels, *by.panels)] == [40, 20, 20] and "1 trials" in samples.note


def test_a_shared_name_means_the_option_that_varies_or_is_refused(trials):
    frame = pd.concat(trials({"first-counterexample": [n]}, task=f"tomita:n={n}") for n in (1, 2))
    assert plot_samples(frame, x="n").get_xlabel() == "task.n"
    with pytest.raises(InputError, match="task.n or teacher.n"):
        plot_samples(pd.concat([frame, trials({"first-counterexample:n=2": [1]})]), x="n")
    with pytest.raises(InputError, match="unknown option 'size'.*these vary: task.n"):
        plot_samples(frame, x="size")


@pytest.mark.parametrize(
    "groups", [("width=8", "width=64"), ("mlp:width=8", "mlp"), ("learner.width = 8", "learner=mlp:width=64")]
)
def test_two_widths_are_compared_for_each_teacher(widths, groups):
    tests = compare_groups(widths, *groups)
    assert tests[["teacher", "first", "second"]].values.tolist() == [[t, "mlp:width=8", "mlp"] for t in ("iid", "mine")]
    assert tests.learner.isna().all() and tests.first_wins.tolist() == [1, 0.5]
    assert tests.p_value.tolist() == pytest.approx([2 / math.comb(10, 5), 1])


def test_groups_may_differ_in_several_pieces_and_teachers_give_the_teachers_test(widths):
    [row] = compare_groups(widths, "width=8 + iid", ["mlp", "mine"]).itertuples()
    assert (row.task, row.first, row.second, row.first_wins) == ("point:d=3", "mlp:width=8 + iid", "mlp + mine", 0)
    assert compare_groups(widths, "iid", "mine").drop(columns="teacher").equals(compare_teachers(widths, "iid", "mine"))


def test_a_name_alone_stands_for_all_its_settings_which_are_paired_like_with_like(trials):
    learners = [*(f"{name}:width={w}" for name in ("mlp", "transformer") for w in (8, 16)), "max-margin"]
    frame = pd.concat(trials({"iid": [1, 2]}, learner=learner) for learner in learners)
    assert compare_groups(frame, "mlp", "transformer")[["first", "second"]].values.tolist() == [
        ["mlp:width=8", "transformer:width=8"],
        ["mlp:width=16", "transformer:width=16"],
    ]
    assert compare_groups(frame, "mlp", "max-margin")["first"].tolist() == learners[:2]


@pytest.mark.parametrize("name", ["transformer", "transformer:width=8"])
def test_a_name_also_stands_for_the_learner_that_ran_in_its_place(trials, name):
    ran_as = {"point:d=3": "transformer", "tomita:n=3": "word-transformer"}
    frame = pd.concat(
        trials({"iid": [1, 2]}, task=task, learner=given).assign(resolved_learner=resolved)
        for task, own in ran_as.items()
        for given, resolved in [("transformer:depth=5,width=8", f"{own}:depth=5,width=8"), ("mine", "mine")]
    )
    assert compare_groups(frame, name, "mine").task.tolist() == list(ran_as)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("width=8", "width=9", "its values are 8, 32, 64, 128"),
        ("width=8", "widht=32", "did you mean 'width'"),
        ("width=8", "mlp:width=16", "unknown task, learner or teacher"),
        ("width=8", "iid", "both hold"),
        ("width=8 + width=32", "mlp", "no trial meets"),
        ("width=8", 32, "a group is text"),
        ("parity", "mlp", "task=parity or learner=parity"),
        ("learner=parity", "mlp", "never run with all else the same"),
        ("width=8", "halving", "schedules differ"),
    ],
)
def test_groups_that_cannot_be_compared_are_refused(widths, trials, first, second, cause):
    others = (
        trials({"iid": [1]}, task="parity", learner="parity"),
        trials({"iid": [1]}, learner="halving", schedule="x"),
    )
    with pytest.raises(InputError, match=cause):
        compare_groups(pd.concat([widths, *others]), first, second)
