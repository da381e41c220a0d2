"""The tables and figures of language_models.py."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import median_low
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from teachsim.analysis.checkpoints import tracks
from teachsim.analysis.style import GREY, plain, tidy
from teachsim.analysis.table import aligned

FIRST_ERROR = "first-error"
SEARCH_KINDS = ("random", "adversarial")
_COLOURS = ("#0072B2", "#D55E00")
Names = Mapping[str, str]
"""What a figure calls each spec."""


def _measured(frame: pd.DataFrame) -> Iterator[tuple[str, str, list[dict[str, Any]]]]:
    """Each task and learner, with the metric of each of its trials that has one."""
    for task, of_task in frame.groupby("task", sort=False):
        for learner, trials in of_task.groupby("learner", sort=False):
            if found := [metrics[FIRST_ERROR] for metrics in trials["metrics"] if isinstance(metrics, dict)]:
                yield str(task), str(learner), found


def _queries(found: list[dict[str, Any]], kind: str) -> list[float]:
    """A search that found no error counts as infinitely long."""
    return [math.inf if count is None else count for metric in found for count in metric[kind]]


def first_error_table(frame: pd.DataFrame, learners: Names, most: int) -> list[str]:
    def shown(count: float) -> str:
        return f">{most}" if count == math.inf else str(count)

    rows = [["task", "model", "accuracy", *(f"{kind}: median queries (most)" for kind in SEARCH_KINDS)]]
    for task, learner, found in _measured(frame):
        searches = (_queries(found, kind) for kind in SEARCH_KINDS)
        queries = [f"{shown(median_low(counts))} ({shown(max(counts))})" for counts in searches]
        rows.append([task, learners[learner], f"{np.mean([metric['accuracy'] for metric in found]):.3f}", *queries])
    return aligned(rows, 2)


def plot_first_errors(frame: pd.DataFrame, learners: Names, most: int) -> Axes:
    """A row for each task and model, with the accuracy of each trial beside the queries of each search."""
    rows = list(_measured(frame))
    figure = Figure(figsize=(10, 1.4 + 0.42 * len(rows)), layout="constrained")
    left, right = map(tidy, figure.subplots(1, 2, sharey=True, width_ratios=(2, 3)))
    for row, (_, _, found) in enumerate(rows):
        left.plot([metric["accuracy"] for metric in found], [row] * len(found), "o", color=GREY, alpha=0.6)
        for kind, colour, shift in zip(SEARCH_KINDS, _COLOURS, (-0.2, 0.2), strict=True):
            counts = _queries(found, kind)
            for count, times in Counter(counts).items():
                marker, face = (">", "none") if count == math.inf else ("o", colour)
                size = 12 * math.sqrt(times / len(counts))
                right.plot(min(count, most), row + shift, marker, color=colour, mfc=face, markersize=size, alpha=0.7)
            right.plot(min(median_low(counts), most), row + shift, "|", color="black", markersize=11)
    left.set_yticks(
        range(len(rows)), [plain(f"{task}\n{learners[learner]}") for task, learner, _ in rows], size="small"
    )
    left.set(xlim=(-0.04, 1.04), ylim=(len(rows) - 0.4, -0.6), xlabel="accuracy on random inputs (each seed)")
    right.set(xscale="log", xlim=(0.8, most * 1.2), xlabel="queries until the first error (area: share of searches)")
    right.xaxis.set_major_formatter("{x:g}")
    keys = [_key(f"{kind} search", colour, "o") for kind, colour in zip(SEARCH_KINDS, _COLOURS, strict=True)]
    keys += [_key("median", "black", "|"), _key(f"no error in {most} queries", GREY, ">", markerfacecolor="none")]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return left


def _key(label: str, colour: str, marker: str, linestyle: Literal["", "-"] = "", **style: Any) -> Line2D:
    return Line2D([], [], label=label, color=colour, marker=marker, linestyle=linestyle, **style)


def _errors_left(trials: pd.DataFrame) -> list["pd.Series[float]"]:
    """For each trial, the share of the domain that is wrong, at each checkpoint where it was counted."""
    curves = [
        {n: float(state.mass) for n, state in track.items() if state.mass is not None} for track in tracks(trials)
    ]
    return [pd.Series(curve).sort_index() for curve in curves if curve]


def errors_left_table(frame: pd.DataFrame, learners: Names, teachers: Names) -> list[str]:
    rows = [["task", "model", "teacher", "outcomes", "samples", "wrong at first", "wrong at the end"]]
    for (task, learner, teacher), trials in frame.groupby(["task", "learner", "teacher"], sort=False):
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in Counter(trials["outcome"]).items())
        samples, curves = " ".join(f"{count:.0f}" for count in trials["samples"]), _errors_left(trials)
        first = f"{curves[0].iloc[0]:.2f}" if curves else "not counted"
        last = " ".join(f"{curve.iloc[-1]:.2f}" for curve in curves)
        rows.append([task, learners[learner], teachers[teacher], outcomes, samples, first, last])
    return aligned(rows, 4)


def plot_errors_left(frame: pd.DataFrame, learners: Names, teachers: Names) -> Axes:
    """A row for each model and a column for each task, with a line for each trial."""
    tasks, models = list(frame["task"].unique()), list(frame["learner"].unique())
    size = max(3.4 * len(tasks), 6.4), max(2.3 * len(models), 3.4) + 0.6
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(len(models), len(tasks), sharex=True, sharey=True, squeeze=False)
    colours = dict(zip(teachers, _COLOURS, strict=True))
    for (task, learner, teacher), trials in frame.groupby(["task", "learner", "teacher"], sort=False):
        ax = axes[models.index(learner), tasks.index(task)]
        for curve in _errors_left(trials):
            ax.plot(curve.index, curve, color=colours[teacher], alpha=0.7, linewidth=1.4)
            if curve.iloc[-1] == 0:
                ax.plot(curve.index[-1], 0, "o", color=colours[teacher])
    for ax in axes.flat:
        tidy(ax).set_ylim(-0.04, 1.04)
        ax.xaxis.get_major_locator().set_params(integer=True, steps=[1, 2, 4, 10])
    for ax, task in zip(axes[0], tasks, strict=True):
        ax.set_title(plain(task), size="medium")
    for ax, learner in zip(axes[:, 0], models, strict=True):
        ax.set_ylabel(plain(f"{learners[learner]}\nshare of the domain wrong"))
    for ax in axes[-1]:
        ax.set_xlabel("examples shown")
    keys = [_key(name, colours[teacher], "", "-") for teacher, name in teachers.items()]
    figure.legend(handles=[*keys, _key("proved exact", GREY, "o")], loc="outside lower center", ncols=3, frameon=False)
    first: Axes = axes[0, 0]
    return first
