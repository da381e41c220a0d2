import pandas as pd
import pytest
from matplotlib.figure import Figure

from teachsim.analysis.samples_plot import plot_samples
from teachsim.analysis.sizes import Reference


@pytest.fixture
def family(trials):
    def make(tasks, results):
        return pd.concat([trials(results, task=task, inputs=3 + i) for i, task in enumerate(tasks)], ignore_index=True)

    return make


def test_medians_are_drawn_in_the_order_of_size_on_a_log_scale(trials):
    parts = [trials({"mine": [m, 10 * m, 5000]}, task=f"comparator:m={m}") for m in (10, 2)]
    ax = plot_samples(pd.concat(parts, ignore_index=True))
    [line] = [line for line in ax.lines if line.get_label() == "mine"]
    assert line.get_xydata().tolist() == [[2, 20], [10, 100]]
    assert (ax.get_xlabel(), ax.get_yscale()) == ("m", "log")


@pytest.mark.parametrize(
    ("tasks", "label"),
    [
        (["threshold:weights=1/2/3", "threshold:weights=1/2/3/4"], "inputs"),
        (["majority:d=3", "point:d=4"], ""),
        (["file:path=a.pla,output=0", "file:path=a.pla,output=1"], ""),
    ],
)
def test_only_a_family_of_tasks_gets_an_axis_of_size(family, tasks, label):
    assert plot_samples(family(tasks, {"mine": [5]})).get_xlabel() == label


@pytest.mark.parametrize(("options", "teacher", "drawn"), [("", "iid", 1), (",strict=true", "iid", 0), ("", "mine", 0)])
def test_a_reference_is_drawn_only_where_it_applies(family, options, teacher, drawn):
    frame = family([f"comparator:m={m}{options}" for m in (2, 3)], {teacher: [50]})
    ax = plot_samples(frame, references={("comparator", "m", "l", "iid"): Reference("4^m", "4^m", lambda m: 4**m)})
    assert [text.get_text() for text in ax.texts] == ["$4^m$"] * drawn


def test_marks_at_the_same_budget_do_not_hide_each_other(family):
    ax = plot_samples(family(["point:d=3", "point:d=4"], {"one": [5000], "two": [5000]}))
    marks = [line for line in ax.lines if line.get_marker() == "^" and len(line.get_xdata())]
    assert {line.get_ydata()[0] for line in marks} == {1000}
    assert len({tuple(line.get_transform().transform(line.get_xydata())[0]) for line in marks}) == 4


def test_in_a_column_of_a_paper_the_legend_leaves_the_axes_their_width(family):
    figure = Figure(figsize=(3.3, 2.6), layout="constrained")
    ax = plot_samples(family(["point:d=3", "point:d=4"], {"random-counterexample": [5, 9]}), figure.add_subplot())
    figure.draw_without_rendering()
    assert ax.get_position().width > 0.6 and ax.get_legend().get_window_extent().y1 < ax.bbox.y0
