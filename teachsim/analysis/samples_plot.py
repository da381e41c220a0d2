"""The plot of samples until exact against the size of the task, or against any option."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from matplotlib.transforms import ScaledTranslation

from teachsim.analysis.counts import COUNTED, FINISHED
from teachsim.analysis.layouts import Trace, by_option, by_task
from teachsim.analysis.panel import CUT_SHORT_LABEL, CUT_SHORT_MARK, summaries_to_plot
from teachsim.analysis.sizes import Reference, References
from teachsim.analysis.style import GREY, Look, add_legend, inches_wide, legend_key, new_axes, plain
from teachsim.analysis.summary import LOWER, MEDIAN, UPPER, Summary, warn_of_schedules

_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_MARKS = {
    "budget": ("^", "a run out of budget"),
    "unrealizable": ("x", "ended unrealizable: never exact"),
    "stalled": ("1", "ended stalled: never exact"),
    "undecided": ("$?$", "undecided: left out"),
    "timeout": ("$T$", "timed out: left out"),
}
_FAILED = ("$!$", "failed: left out")
_RANGE_STYLE: dict[str, Any] = {"linestyle": "-", "linewidth": 5, "alpha": 0.45, "solid_capstyle": "butt"}
_ROOM_FOR_LEGEND = 3.5  # inches; beside narrower axes, as in a paper's column, it would squeeze them
_MAX_WRITTEN = 10  # more numbers than this run into each other


def plot_samples(
    frame: pd.DataFrame, ax: Axes | None = None, *, references: References | None = None, x: str | None = None
) -> Axes:
    """Plot the samples until exact against the size of the task, with a line for each learner and teacher.

    The points are medians and the bars are quartiles, on a log scale. Marks show the trials that did not become exact.
    If checks were several samples apart, the point is the count by which half of the trials were proved exact, and a
    thick bar reaches down to the least that the median can be.

    Args:
        frame: Trials, as ``teachsim.load`` gives them.
        ax: The matplotlib axes to draw on. By default a new figure is made, outside pyplot.
        references: Known rates of growth to draw as dotted lines. Each key is a tuple of family, size, learner and
            teacher, such as ``("comparator", "m", "max-margin", "iid")``. Each value has ``samples``, a function of the
            size, and ``tex``, its formula.
        x: The option of the task, learner or teacher to plot against, such as ``"width"``. By default it is the numeric
            option in which the tasks differ. If there is none, the tasks stand side by side.

    Returns:
        The axes.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> analysis.plot_samples(frame).figure.savefig("samples.png")
    """
    warn_of_schedules(summaries := summaries_to_plot(frame))
    layout = by_task(frame, summaries, references) if x is None else by_option(frame, summaries, x, references)
    ax = new_axes() if ax is None else ax
    legend = []
    marked: Counter[tuple[float, float | None]] = Counter()
    for trace in layout.traces:
        line = _draw_medians(ax, trace.joined or trace.apart, trace, joined=bool(trace.joined))
        if trace.joined and trace.apart:
            _draw_medians(ax, trace.apart, trace, joined=False)
        points = {**trace.joined, **trace.apart}
        coarse = sorted({summary.checks for summary in points.values()} - {""})
        line.set_label(plain(trace.name + (f"\n(checked {', '.join(coarse)})" if coarse else "")))
        legend.append(line)
        _mark_inexact(ax, points, trace.look, marked)
        if len(summaries) <= _MAX_WRITTEN:
            _write_medians(ax, trace.apart)

    _scale_samples(ax, summaries.values())
    known = [(trace.reference, list(trace.joined)) for trace in layout.traces if trace.reference and trace.joined]
    for reference, xs in known:
        _draw_reference(ax, reference, min(xs), max(xs))
    layout.label_axis(ax, 0.17 if known else 0.06)  # room for the references' names
    ax.set_title(plain(layout.title), fontsize="medium")
    ax.set_ylabel("samples until exact\n(median, quartiles)")
    marks = dict.fromkeys(mark for summary in summaries.values() for _, mark in _marks_of(summary))
    legend += [legend_key(ax, label, **_mark_style(marker, GREY)) for marker, label in marks]
    if any(summary.is_rounded for summary in summaries.values()):
        legend.append(legend_key(ax, "range of a median\nbetween two checks", **_RANGE_STYLE))
    legend += [legend_key(ax, "reference growth", linestyle=":", linewidth=1)] if known else []
    slanted = any(label.get_rotation() for label in ax.get_xticklabels())
    add_legend(ax, legend, below=inches_wide(ax) < _ROOM_FOR_LEGEND and not slanted)
    return ax


def _draw_medians(ax: Axes, points: Mapping[float, Summary], trace: Trace, joined: bool) -> Line2D:
    xs, look = list(points), trace.look
    lower, least = (np.array([_height(s.earliest.quantile(q)) for s in points.values()]) for q in (LOWER, MEDIAN))
    median, upper = (np.array([_height(s.curve.quantile(q)) for s in points.values()]) for q in (MEDIAN, UPPER))
    for x, bottom, top in zip(xs, least, median, strict=True):
        if bottom < top:
            ax.plot([x, x], [bottom, top], color=look.colour, **_RANGE_STYLE)
    # An upper quartile that was not reached lies beyond the last trial, so the spread goes that far.
    furthest = [max(n for outcome in COUNTED for n in [0, *s.ended_at(outcome)]) for s in points.values()]
    upper = np.where(np.isnan(upper), np.array(furthest, float), upper)
    ax.vlines(xs, lower, upper, color=look.colour, linewidth=1.2)
    if joined:
        ax.fill_between(xs, lower, upper, color=look.colour, alpha=0.15, linewidth=0)
    return ax.plot(
        xs,
        median,
        color=look.colour,
        marker=look.marker,
        markersize=5 if joined else 7,
        fillstyle=("full", "none", "left", "bottom")[trace.variant % 4],
        linestyle=_DASHES[trace.variant % 4] if joined else "none",
        linewidth=1.4,
    )[0]


def _write_medians(ax: Axes, points: Mapping[float, Summary]) -> None:
    for x, summary in points.items():
        if (samples := summary.curve.quantile(MEDIAN)) is not None:
            _write(ax, summary.median_text(), x, float(samples), fontsize="x-small")


def _mark_inexact(
    ax: Axes, points: Mapping[float, Summary], look: Look, marked: Counter[tuple[float, float | None]]
) -> None:
    """Mark the trials that were not exact. Marks often coincide, as at the budget, so later ones move to the right."""
    for x, summary in points.items():
        for ends, (marker, _) in _marks_of(summary):
            style = _mark_style(marker, look.colour)
            for end in map(float, ends):
                ax.plot([x], [end], transform=ax.transData + _aside(ax, marked[x, end]), **style)
                marked[x, end] += 1
            if not ends:  # its count means nothing, so it goes on the bottom edge
                ax.plot([x], [0.025], transform=ax.get_xaxis_transform() + _aside(ax, marked[x, None]), **style)
                marked[x, None] += 1


def _marks_of(summary: Summary) -> Iterator[tuple[list[int], tuple[str, str]]]:
    """Yield the counts and the mark for each way in which trials were not exact. Trials left out have no counts."""
    for ending in summary.endings:
        if ending in FINISHED and ending != "exact":
            yield summary.ended_at(ending), _MARKS[ending]
        if summary.cut_short[ending]:
            yield summary.ended_at(ending), (CUT_SHORT_MARK, CUT_SHORT_LABEL)
        if summary.left_out[ending]:
            yield [], _MARKS.get(ending, _FAILED)


def _aside(ax: Axes, steps: int) -> ScaledTranslation:
    return ScaledTranslation(0.06 * steps, 0, ax.figure.dpi_scale_trans)


def _mark_style(marker: str, colour: str) -> dict[str, Any]:
    return {"marker": marker, "color": colour, "linestyle": "none", "markersize": 8, "markerfacecolor": "none"}


def _scale_samples(ax: Axes, summaries: Collection[Summary]) -> None:
    ends = [count for summary in summaries for outcome in COUNTED for count in summary.ended_at(outcome)]
    ends += [lower for summary in summaries if (lower := summary.earliest.quantile(LOWER)) is not None]
    counts = [float(count) for count in ends] or [1.0]
    low, high = min(counts), max(*counts, 5.0)
    ax.set_ylim(low / 1.6 if low else -0.2, high * 1.8)
    if low == 0:  # a learner can be right before any example
        ax.set_yscale("symlog", linthresh=1, linscale=0.5)
        return
    ax.set_yscale("log")
    if high < 100 * low:  # too few powers of ten to read the scale by
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        ax.yaxis.set_minor_formatter(NullFormatter())


def _draw_reference(ax: Axes, reference: Reference, first: float, last: float) -> None:
    xs = np.linspace(first, last, 400)
    ys = np.array([reference.samples(x) for x in xs])
    inside = ys <= ax.get_ylim()[1] / 1.2
    if inside.any():
        ax.plot(xs[inside], ys[inside], color=GREY, linestyle=":", linewidth=1, zorder=3)
        _write(ax, f"${reference.tex}$", xs[inside][-1], ys[inside][-1], color=GREY, fontsize="small")


def _write(ax: Axes, text: str, x: float, y: float, **style: Any) -> None:
    ax.annotate(text, (x, y), xytext=(6, 0), textcoords="offset points", va="center", **style)


def _height(samples: int | None) -> float:
    return math.nan if samples is None else float(samples)
