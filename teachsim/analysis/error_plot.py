"""The plot of error mass against samples, with exactness in a row of its own."""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from teachsim.analysis.checkpoints import (
    NEARLY_EXACT,
    State,
    Track,
    cut_tracks,
    median_states,
    tracks,
    with_checkpoints,
)
from teachsim.analysis.panel import finish, mark_cut_short, panel_of, right_edge
from teachsim.analysis.style import GREY, legend_key, new_axes
from teachsim.core.exceptions import InputError

NEEDS_MASSES = "the plot of error mass needs checkpoints at which it was counted, and there are none"
_MOST_RUNS_DRAWN = 40
_SMALLEST = 1e-200
"""A smaller mass is drawn here, since as a float it could become 0, which would look exact."""


def plot_error_mass(frame: pd.DataFrame, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """Plot the share of the domain that the hypothesis gets wrong, against the number of samples.

    Each teacher gets thin lines for up to 40 of its trials, and a thick line for the median of all its trials. The
    scale is logarithmic and has no 0, so hypotheses that were proved exact lie in a separate row at the bottom. A cross
    marks a hypothesis that is at least 99.99% accurate and still wrong, and the legend counts the trials that held one.

    Args:
        frame: Trials of one task and one learner, with checkpoints, as ``teachsim.load`` gives them.
        ax: The matplotlib axes to draw on. By default a new figure is made, outside pyplot.
        x: An option in which the trials may differ too, such as ``"width"``. Each of its values gets a curve.

    Returns:
        The axes.

    Raises:
        InputError: The error mass was not counted at any checkpoint.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> analysis.plot_error_mass(frame[frame.d == 5]).figure.savefig("error-mass.png")
    """
    panel = panel_of(frame, x)
    if not has_masses(frame):
        raise InputError(NEEDS_MASSES)
    finished = [tracks(series.summary.trials) for series in panel.curves]
    cut = [cut_tracks(series.summary.trials) for series in panel.curves]
    cells = [[*whole, *(trial.track for trial in short)] for short, whole in zip(cut, finished, strict=True)]
    masses = [max(float(s.mass), _SMALLEST) for cell in cells for track in cell for s in track.values() if s.mass]
    any_close = any(state.nearly_exact for cell in cells for track in cell for state in track.values())
    decades = math.ceil(-math.log10(min([*masses, float(NEARLY_EXACT) / 10 if any_close else 0.1])))
    row = 0.06 * decades  # half the height of the bottom row, in powers of ten
    edge, floor = 10 ** -(decades + row), 10 ** -(decades + 2 * row)

    def height(state: State) -> float:
        if state.verdict == "exact":
            return floor
        return math.nan if state.mass is None else max(float(state.mass), 10.0**-decades)

    ax = new_axes() if ax is None else ax
    handles = []
    for series, cell, whole, short in zip(panel.curves, cells, finished, cut, strict=True):
        colour, marker = series.look
        for track in cell[:_MOST_RUNS_DRAWN]:
            _draw(ax, {float(n): height(s) for n, s in track.items()}, floor, colour, alpha=0.25, linewidth=0.6)
        close = sorted({(float(n), height(s)) for track in cell for n, s in track.items() if s.nearly_exact})
        ax.plot([n for n, _ in close], [y for _, y in close], "x", color=colour, markersize=5, zorder=3)
        last_seen = (max(trial.track.items()) for trial in short if trial.track)
        mark_cut_short(ax, ((float(n), height(s)) for n, s in last_seen), colour)
        medians = {float(samples): height(state) for samples, state in median_states(whole, short).items()}
        label = series.label_of_checkpoints(len(cell), series.summary.failures, *_count_nearly_exact(cell))
        handles.append(_draw(ax, medians, floor, colour, marker=marker, markersize=4, label=label, zorder=4))

    ax.set_yscale("log")
    ax.set_ylim(10 ** -(decades + 3 * row), 10 ** (row / 2))
    powers = range(0, decades + 1, math.ceil(decades / 8))
    ax.set_yticks([*(10.0**-p for p in powers), floor], [*(f"$10^{{{-p}}}$" if p else "1" for p in powers), "exact"])
    ax.yaxis.set_minor_locator(NullLocator())
    ax.axhline(edge, color="black", linewidth=0.8)
    ax.set_ylabel("error mass\n(runs and median)")
    if any_close:
        _shade_nearly_exact(ax, edge)
        handles.append(legend_key(ax, "99.99% accurate, proved wrong", marker="x"))
    finish(ax, panel, handles, right_edge(max(track, default=0) for cell in cells for track in cell))
    return ax


def has_masses(frame: pd.DataFrame) -> bool:
    """Tell whether the error mass was counted at any checkpoint of these trials."""
    lists = with_checkpoints(frame)["checkpoints"]
    return any(point["error_mass"] is not None for points in lists for point in points)


def _shade_nearly_exact(ax: Axes, edge: float) -> None:
    ax.axhspan(edge, float(NEARLY_EXACT), color="0.94", zorder=0)
    ax.annotate(
        "99.99% accurate,\nstill wrong",
        (0, float(NEARLY_EXACT)),
        xycoords=ax.get_yaxis_transform(),
        xytext=(4, -3),
        textcoords="offset points",
        va="top",
        color=GREY,
        fontsize="small",
    )


def _draw(ax: Axes, heights: dict[float, float], floor: float, colour: str, **style: Any) -> Line2D:
    """A jump to or from exactness is dotted, since it passes through none of the masses on its way."""
    points: list[tuple[float, float]] = []
    jumps: list[tuple[float, float]] = []
    gap = (math.nan, math.nan)
    for point in heights.items():
        if points and (points[-1][1] == floor) != (point[1] == floor):
            jumps += [points[-1], point, gap]
            points.append(gap)
        points.append(point)
    ax.plot([x for x, _ in jumps], [y for _, y in jumps], ":", color=colour, linewidth=0.9, alpha=style.get("alpha"))
    return ax.plot([x for x, _ in points], [y for _, y in points], color=colour, **style)[0]


def _count_nearly_exact(cell: list[Track]) -> list[str]:
    runs = sum(any(state.nearly_exact for state in track.values()) for track in cell)
    return [f"{runs:,} wrong though 99.99% accurate"] if runs else []
