import io

import pandas as pd
import pytest
from scipy import stats

from teachsim import InputError
from teachsim.analysis import plot_error_mass, plot_exact_at, plot_exact_by, plot_samples
from teachsim.analysis.pages import plan_plots
from teachsim.analysis.style import looks_in, new_axes
from teachsim.sweeps.frame import rows_to_frame

WRONG, CLOSE, EXACT, UNSURE = ("refuted", "1/2"), ("refuted", "1/65536"), ("exact", "0"), ("undecided", None)


def run(states, **fields):
    points = [{"samples": n, "verdict": verdict, "error_mass": mass} for n, (verdict, mass) in states.items()]
    return {"checkpoints": points, "total_samples": max(states), "samples": 2, "stop": "budget", **fields}


def curve(ax, teacher):
    (line,) = (line for line in ax.lines if line.get_label().split(" ")[0] == teacher)
    return {x: y for x, y in line.get_xydata().tolist() if x >= 0}  # without the gaps


def legend(ax):
    return " ".join(text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts())


def test_a_curve_stops_at_the_budget_and_names_what_is_left_out(trials):
    ax = new_axes()
    assert plot_exact_by(trials({"a": [3, 9, "stalled", 2000, "timeout"], "b": ["crashed"]}), ax) is ax
    assert curve(ax, "a") == {0: 0, 3: 0.25, 9: 0.5, 1000: 0.5}
    assert "a (4 runs; 1 stalled; left out: 1 timeout)" in legend(ax) and "1 crashed" in legend(ax)


def test_exactness_can_be_lost_and_an_ended_run_keeps_its_verdict(trials):
    runs = [
        run({1: WRONG, 2: EXACT, 4: WRONG, 8: EXACT}),
        run({1: WRONG, 2: WRONG, 3: EXACT}),
        run({1: WRONG, 2: EXACT}, total_samples=4),  # unrealizable after that
        run({1: WRONG, 2: UNSURE, 4: UNSURE, 8: UNSURE}, outcome="undecided"),
    ]
    ax = plot_exact_at(trials({"a": runs}, budget=8))
    assert curve(ax, "a") == {1: 0, 2: 0.5, 4: 0.25, 8: 0.5}
    assert "undecided" in legend(ax)


def test_plots_say_which_trials_they_need(trials):
    with pytest.raises(InputError, match='stop = "budget"'):
        plot_exact_at(trials({"a": [run({2: EXACT}, stop="first-exact")]}))
    with pytest.raises(InputError, match="checkpoints"):
        plot_error_mass(trials({"a": [1]}))
    with pytest.raises(InputError, match="one task"):
        plot_exact_by(pd.concat([trials({"a": [1]}), trials({"a": [1]}, task="other")]))


def test_only_a_proof_reaches_the_exact_row(trials):
    runs = {"a": [run({1: WRONG, 2: CLOSE, 4: EXACT})], "b": [run({1: WRONG, 4: ("refuted", f"1/{2**2000}")})]}
    ax = plot_error_mass(trials(runs))
    exact_row = ax.get_yticks()[-1]
    assert curve(ax, "a") == {1: 0.5, 2: 1 / 65536, 4: exact_row}
    assert curve(ax, "b")[4] > exact_row > 0
    assert legend(ax).count("1 wrong though 99.99% accurate") == 2


@pytest.mark.parametrize("plot", [plot_exact_by, plot_samples])
def test_different_schedules_are_pointed_out(trials, plot):
    with pytest.warns(UserWarning, match="schedules differ"):
        ax = plot(pd.concat([trials({"a": [1]}), trials({"b": [4]}, schedule="every:n=4")]))
    assert "every:n=4" in legend(ax)


def test_a_teacher_keeps_its_look_in_every_plot_and_subset(trials):
    frame = trials({f"t{i}": [run({1: WRONG, 2: EXACT})] for i in range(8)})

    def looks(ax):
        return {
            line.get_label()[:2]: (line.get_color(), line.get_marker()) for line in ax.get_legend_handles_labels()[0]
        }

    whole = looks(plot_samples(frame))
    assert len(set(whole.values())) == 8
    for plot in (plot_exact_by, plot_exact_at, plot_error_mass, plot_samples):
        assert looks(plot(frame.tail(3))).items() <= whole.items()


@pytest.mark.parametrize("plot", [plot_exact_by, plot_exact_at, plot_error_mass])
def test_odd_names_and_huge_counts_are_drawn(trials, plot):
    ax = plot(trials({r"_$\no$": [run({1: WRONG, 2**70: EXACT}, samples=2**70)]}, task="$^$", budget=2**70))
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert "no" in legend(ax) and ax.get_xlim()[1] > 2**70


def test_every_task_and_learner_gets_a_panel(trials):
    tasks = [*(f"point:d={d}" for d in range(1, 6)), "majority:d=3", "gone.pla"]
    samples, by, at, _ = plan_plots(pd.concat(trials({"a": [1]}, task=t, learner=name) for t in tasks for name in "xy"))
    assert [panel.task.tolist() for panel in samples.panels] == [tasks[:5], tasks[5:]] * 2
    assert (len(by.panels), at.panels) == (14, []) and at.note.startswith("left out, because")


def test_time_outs_are_marked_apart_from_other_failures(trials):
    assert legend(plot_samples(trials({"a": [3, "timeout", "crashed"]}))) == "a timed out: left out failed: left out"


def test_a_renamed_teacher_keeps_its_look_but_two_names_never_share_one(trials):
    rows = trials({"iid": [1, 2], "mine": [3]}).to_dict("records")
    frame = rows_to_frame([row | {"resolved_teacher": f"{row['teacher']}:n=1"} for row in rows], ["resolved_teacher"])
    before = looks_in(frame)
    assert looks_in(frame.assign(teacher=["A", "A", "B"])) == {"A": before["iid"], "B": before["mine"]}
    assert len(set(looks_in(frame.assign(teacher=["A", "C", "B"])).values())) == 3


@pytest.mark.parametrize("plot", [plot_exact_by, plot_samples])
def test_lost_names_and_empty_selections_are_refused(trials, plot):
    frame = trials({"a": [1], "b": [2]})
    with pytest.raises(InputError, match="teacher is missing in 1 rows"):
        plot(frame.assign(teacher=frame.teacher.map({"a": "A"})))
    with pytest.raises(InputError, match="no trials"):
        plot(frame[frame.task == "mistyped"])


@pytest.mark.parametrize("plot", [plot_exact_by, plot_samples])
def test_a_legend_that_is_made_again_still_explains_the_marks(trials, plot):
    ax = plot(trials({"a": [3, 2000]}))
    ax.legend(loc="best")
    assert "out of budget" in legend(ax)


def test_the_axes_cover_the_data_and_little_more(trials):
    assert [plot_exact_by(trials({"a": [n, 900]})).get_xlim()[0] for n in (0, 10, 100, 101)] == [0, 0, 10, 100]
    assert plot_error_mass(trials({"a": [run({1: WRONG, 2: EXACT})]})).get_ylim()[0] > 0.01


@pytest.mark.parametrize("slowest", [run({64: WRONG, 89: EXACT}), run({64: ("refuted", None), 99: WRONG})])
def test_the_median_error_mass_is_exact_from_the_median_run(trials, slowest):
    ax = plot_error_mass(trials({"a": [run({64: WRONG, 70: EXACT}), run({64: WRONG, 74: EXACT}), slowest]}))
    assert min(n for n, height in curve(ax, "a").items() if height == ax.get_yticks()[-1]) == 74


def test_the_band_at_n_allows_for_runs_that_failed_or_are_undecided(trials):
    runs = [run({8: EXACT})] * 4 + [run({8: WRONG})] * 3 + [run({8: UNSURE}, outcome="undecided"), "timeout", "timeout"]
    heights = plot_exact_at(trials({"a": runs}, budget=8, stop="budget")).collections[0].get_paths()[0].vertices[:, 1]
    expected = stats.binomtest(4, 10).proportion_ci().low, stats.binomtest(7, 10).proportion_ci().high
    assert (heights.min(), heights.max()) == pytest.approx(expected)
