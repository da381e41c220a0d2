"""What the plots of one task and learner against samples share."""

import itertools
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import StrMethodFormatter, SymmetricalLogLocator

from teachsim.analysis.axes import Axis, find_axis
from teachsim.analysis.checkpoints import are_cut_short_after_exact
from teachsim.analysis.counts import tally
from teachsim.analysis.style import MARKERS, Look, add_legend, legend_key, looks_in, ordered_looks, plain
from teachsim.analysis.summary import Cell, Summary, summarise, warn_of_schedules
from teachsim.core.exceptions import InputError

CUT_SHORT_MARK = "+"
CUT_SHORT_LABEL = "cut short: censored there, which\nmay depend on its difficulty"


class Series(NamedTuple):
    name: str
    summary: Summary
    look: Look

    def label(self, trials: int, left_out: Counter[str], *remarks: str) -> str:
        """Write a legend entry, such as ``iid (18 runs; censored: 1 timeout; left out: 2 crashed)``."""
        parts = [f"{trials:,} run{'' if trials == 1 else 's'}", *remarks]
        if self.summary.checks:
            parts.append(f"checked {self.summary.checks}")
        if self.summary.cut_short:
            parts.append(f"censored: {tally(self.summary.cut_short)}")
        if left_out:
            parts.append(f"left out: {tally(left_out)}")
        return _wrapped(f"{self.name} ({'; '.join(parts)})", 64)

    def label_of_checkpoints(self, trials: int, left_out: Counter[str], *remarks: str) -> str:
        stopped = are_cut_short_after_exact(self.summary.trials).sum()
        return self.label(trials, left_out, *remarks, *([f"{stopped:,} censored after being exact"] if stopped else []))


class Panel(NamedTuple):
    title: str
    curves: list[Series]


def summaries_to_plot(frame: pd.DataFrame) -> dict[Cell, Summary]:
    if not (summaries := summarise(frame)):
        raise InputError("there are no trials to plot")
    return summaries


def panel_of(frame: pd.DataFrame, x: str | None) -> Panel:
    """A curve for each teacher of one task and learner, or with ``x`` for each value of that option."""
    summaries = summaries_to_plot(frame)
    panel = _by_teacher(frame, summaries) if x is None else _by_value(find_axis(summaries, x), summaries)
    warn_of_schedules(summaries)
    return panel


def _by_teacher(frame: pd.DataFrame, summaries: Mapping[Cell, Summary]) -> Panel:
    for column in ("task", "learner"):
        if len(names := frame[column].unique()) > 1:
            raise InputError(
                f"this plot shows one {column}, and the frame has {len(names):,}; "
                f"choose one, as in frame[frame.{column} == {names[0]!r}], or name the option that varies as x"
            )
    looks, first = looks_in(frame), next(iter(summaries))
    curves = [Series(cell.teacher, summary, looks[cell.teacher]) for cell, summary in summaries.items()]
    return Panel(f"{first.task}, {first.learner}", curves)


def _by_value(axis: Axis, summaries: Mapping[Cell, Summary]) -> Panel:
    """Make a curve for each value of the option.

    Colours show the values, and markers the series if there are several.
    """
    title, names = split_names(list(axis.series))
    looks, curves = dict(zip(axis.values, ordered_looks(len(axis.values)), strict=True)), []
    for (shared, cells), marker in zip(axis.series.items(), itertools.cycle(MARKERS)):
        for value, cell in cells.items():
            look = looks[value] if len(axis.series) == 1 else looks[value]._replace(marker=marker)
            curves.append(Series(", ".join([*names[shared], axis.label(value)]), summaries[cell], look))
    return Panel(", ".join(title), curves)


def split_names(cells: list[Cell]) -> tuple[list[str], dict[Cell, list[str]]]:
    """The names that all these cells share, and for each cell its others."""
    is_shared = [len(set(names)) == 1 for names in zip(*cells, strict=True)]
    own = {cell: [str(name) for name, same in zip(cell, is_shared, strict=True) if not same] for cell in cells}
    return [str(name) for name in itertools.compress(cells[0], is_shared)], own


def mark_cut_short(ax: Axes, points: Iterable[tuple[float, float]], colour: str) -> None:
    if marked := sorted(set(points)):
        ax.plot(*zip(*marked, strict=True), CUT_SHORT_MARK, color=colour, markersize=9, zorder=5)


def right_edge(counts: Iterable[int]) -> float:
    return 1.5 * float(max([10, *counts]))


def left_edge(counts: Iterable[int]) -> float:
    """The power of ten below the first count, or 0 where that saves little room."""
    power = len(str(max(min(counts, default=0) - 1, 0))) - 1
    return 10.0**power if power else 0.0


def finish(ax: Axes, panel: Panel, handles: list[Line2D], right: float, left: float = 0) -> None:
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)  # a learner can be right before any example
    ax.set_xlim(left, right)
    if right < min(100 * max(left, 1), 100_000):  # too few powers of ten to read by, and short numbers
        ax.xaxis.set_major_locator(SymmetricalLogLocator(linthresh=1, base=10, subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.set_xlabel("samples, n")
    ax.set_title(_wrapped(panel.title, 50), fontsize="medium")
    is_marked = any(line.get_marker() == CUT_SHORT_MARK for line in ax.lines)
    if is_marked or any(series.summary.cut_short for series in panel.curves):
        handles = [*handles, legend_key(ax, CUT_SHORT_LABEL.replace("\n", " "), marker=CUT_SHORT_MARK, markersize=9)]
    add_legend(ax, handles, below=True)


def _wrapped(text: str, width: int) -> str:
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    return plain("\n".join(lines if len(lines) <= 4 else [*lines[:2], "...", lines[-1]]))
