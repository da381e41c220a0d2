"""All the plots of a store, as figures with a panel for each task and learner."""

import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from teachsim.analysis.axes import Axis, find_axis
from teachsim.analysis.error_plot import NEEDS_MASSES, has_masses, plot_error_mass
from teachsim.analysis.families import find_families
from teachsim.analysis.samples_plot import plot_samples
from teachsim.analysis.share_plots import NEEDS_FULL_RUNS, full_runs, plot_exact_at, plot_exact_by
from teachsim.analysis.style import tidy
from teachsim.analysis.summary import Cell, ScheduleWarning, summarise

_TASKS_SIDE_BY_SIDE = 6


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    panels: list[pd.DataFrame]
    draw: Callable[..., object]
    note: str = ""
    """Why some or all of the panels are missing."""
    size: tuple[float, float] = (4.6, 3.7)
    grid: tuple[int, int] = (3, 3)
    """The most rows and columns on a page."""
    x: str | None = None

    def pages(self) -> Iterator[tuple[str, Figure]]:
        """Each figure, with a name for its file."""
        per_page = math.prod(self.grid)
        for page, start in enumerate(range(0, len(self.panels), per_page), 1):
            yield self.name + (f"-{page}" if page > 1 else ""), self._figure(self.panels[start : start + per_page])

    def _curve_columns(self) -> list[str]:
        """Return the columns that tell the entries of a legend apart."""
        return ["teacher"] if self.x is None or self.draw is plot_samples else list(Cell._fields)

    def _figure(self, panels: list[pd.DataFrame]) -> Figure:
        rows = math.ceil(len(panels) / self.grid[1])
        columns = math.ceil(len(panels) / rows)
        legend = 0.22 * max(len(panel.drop_duplicates(self._curve_columns())) for panel in panels)
        figure = Figure(figsize=(columns * self.size[0], rows * (self.size[1] + legend)), layout="constrained")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ScheduleWarning)  # the commands say it once, and not for every panel
            for place, panel in enumerate(panels, 1):
                self.draw(panel, tidy(figure.add_subplot(rows, columns, place)), x=self.x)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # laying out again for each format would double the time
        return figure


def plan_plots(frame: pd.DataFrame, x: str | None = None) -> list[Plot]:
    """With the option ``x``, samples are drawn against it, and the other plots have a curve for each of its values."""
    axis = None if x is None else find_axis(summarise(frame), x)
    overviews, panels, unused = _panels_by_task(frame) if axis is None else _panels_by_option(frame, axis)
    full, measured = [p for p in panels if len(full_runs(p))], [p for p in panels if has_masses(p)]
    option = None if axis is None else str(axis.option)

    def note(kept: list[pd.DataFrame], reason: str) -> str:
        missing, units = len(panels) - len(kept), "tasks and learners" if axis is None else "settings"
        if not kept:
            return f"left out, because {reason}"
        return f"no panel for {missing:,} of {len(panels):,} {units}: {reason}" if missing else ""

    plots = [
        Plot(
            "samples",
            f"Samples against {'problem size' if axis is None else axis.name}",
            "The median and quartiles of the samples until the first exact hypothesis. A thick bar is a median that "
            "is only known to lie between two checks.",
            overviews,
            plot_samples,
            unused,
            size=(8.0, 3.8),
            grid=(3, 2),
        ),
        Plot(
            "exact-by",
            "Share of runs exact by n samples",
            "Kaplan-Meier curves of the runs proved exact, with pointwise 95% bands. Stalled and unrealizable runs "
            "are never exact.",
            panels,
            plot_exact_by,
        ),
        Plot(
            "exact-at",
            "Share of runs exact at n samples",
            "The hypothesis held after n samples, with pointwise 95% bands. A run that ended keeps its last verdict, "
            "and one that was cut short is censored.",
            full,
            plot_exact_at,
            note(full, NEEDS_FULL_RUNS),
        ),
        Plot(
            "error-mass",
            "Error mass beside exactness",
            "Thin lines are single runs, and thick ones medians. Only the bottom row is exact.",
            measured,
            plot_error_mass,
            note(measured, NEEDS_MASSES),
        ),
    ]
    return [plot._replace(x=option) for plot in plots]


class _Panels(NamedTuple):
    overviews: list[pd.DataFrame]
    """The trials of each panel in the plot of samples."""
    curves: list[pd.DataFrame]
    """The trials of each panel in the other plots."""
    note: str = ""


def _panels_by_task(frame: pd.DataFrame) -> _Panels:
    return _Panels(
        [panel for own in _by_learner(frame) for panel in _by_family(own)],
        [panel for own in _by_learner(frame) for _, panel in own.groupby("task", sort=False)],
    )


def _panels_by_option(frame: pd.DataFrame, axis: Axis) -> _Panels:
    """Split the trials into panels.

    A learner or teacher that lacks the option stands beside those that have it, but a task that lacks it gets no panel.
    """
    trials = frame.groupby(list(Cell._fields), sort=False).indices
    overviews = defaultdict(list)
    for shared, cells in axis.series.items():
        overviews[shared.task, None if axis.option.kind == "learner" else shared.learner].append(cells)

    def panels(groups: Iterable[list[Mapping[Any, Cell]]]) -> list[pd.DataFrame]:
        kept = (group for group in groups if any(value is not None for cells in group for value in cells))
        rows = ([row for cells in group for cell in cells.values() for row in trials[cell]] for group in kept)
        return [frame.iloc[own] for own in rows]

    drawn = panels(overviews.values())
    unused = len(frame) - sum(map(len, drawn))
    note = f"no panel for {unused:,} trials, whose {axis.option.kind}s have no {axis.name}" if unused else ""
    return _Panels(drawn, panels([cells] for cells in axis.series.values()), note)


def _by_learner(frame: pd.DataFrame) -> list[pd.DataFrame]:
    return [own for _, own in frame.groupby("learner", sort=False)]


def _by_family(frame: pd.DataFrame) -> list[pd.DataFrame]:
    groups = [list(family.of_task) for family in find_families(frame)]
    placed = {task for group in groups for task in group}
    others = [task for task in frame["task"].unique() if task not in placed]
    groups += [others[start : start + _TASKS_SIDE_BY_SIDE] for start in range(0, len(others), _TASKS_SIDE_BY_SIDE)]
    return [frame[frame["task"].isin(group)] for group in groups]
