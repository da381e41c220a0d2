"""Where the plot of samples puts each cell along its horizontal axis, and how that axis is labelled."""

import itertools
import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from teachsim.analysis.axes import Axis, find_axis, spell
from teachsim.analysis.panel import split_names
from teachsim.analysis.sizes import Reference, References, Sizes, find_reference, find_sizes
from teachsim.analysis.style import Look, font_inches, inches_wide, looks_in, plain, teacher_looks
from teachsim.analysis.summary import Cell, Summary
from teachsim.sweeps.option_columns import is_number

_MOST_VARIANTS = 4
"""As many as there are kinds of line."""
_LEAST_TICK_GAP = 0.09


class Trace(NamedTuple):
    """One entry of the legend, with its cells by their place on the axis."""

    name: str
    look: Look
    variant: int
    """Tells apart the traces that have one look."""
    joined: Mapping[float, Summary]
    apart: Mapping[float, Summary]
    """The cells that no line joins, since their places have no order."""
    reference: Reference | None = None


class Layout(NamedTuple):
    title: str
    traces: list[Trace]
    label_axis: Callable[[Axes, float], None]
    """Takes the share of the width to leave free on the right."""


def by_task(frame: pd.DataFrame, summaries: Mapping[Cell, Summary], references: References | None) -> Layout:
    """Lay out the cells against the size of their tasks, or side by side if the tasks have no size."""
    sizes, looks = find_sizes(frame), looks_in(frame)
    tasks, learners = list(frame["task"].unique()), list(frame["learner"].unique())
    series: dict[tuple[str, str], dict[str, Summary]] = {}
    for cell, summary in summaries.items():
        series.setdefault((cell.learner, cell.teacher), {})[cell.task] = summary
    traces = []
    for index, ((learner, teacher), cells) in enumerate(series.items()):
        shift = _shift(index, len(series))
        places = sizes.of_task if sizes else {task: place + shift for place, task in enumerate(tasks)}
        points = {places[task]: cells[task] for task in sorted(cells, key=places.__getitem__)}
        name = teacher if len(learners) == 1 else f"{teacher}, {learner}"
        joined, apart = (points, {}) if sizes else ({}, points)
        reference = find_reference(references, sizes, learner, teacher)
        traces.append(Trace(name, looks[teacher], learners.index(learner), joined, apart, reference))
    title = ", ".join([*([sizes.family] if sizes else []), *(learners if len(learners) == 1 else [])])
    return Layout(title, traces, partial(_label_sizes, sizes) if sizes else lambda ax, _: _label_tasks(ax, tasks))


def by_option(frame: pd.DataFrame, summaries: Mapping[Cell, Summary], x: str, references: References | None) -> Layout:
    """Lay out the cells against an option. Pieces without it stand to the right, and words stand side by side."""
    axis = find_axis(summaries, x)
    ruler = _Ruler.of(axis)
    title, names = split_names(list(axis.series))
    traces = []
    for index, ((shared, cells), style) in enumerate(zip(axis.series.items(), _styles(frame, axis), strict=True)):
        joined, apart, shift = {}, {}, _shift(index, len(axis.series))
        for value, cell in cells.items():
            if ruler is None:
                apart[axis.values.index(value) + shift] = summaries[cell]
            elif is_number(value):
                joined[float(value)] = summaries[cell]
            else:
                apart[ruler.at(1.3 + shift / 4)] = summaries[cell]
        reference = (references or {}).get((shared.task, axis.option.name, shared.learner, shared.teacher))
        traces.append(Trace(", ".join(reversed(names[shared])) or shared.teacher, *style, joined, apart, reference))
    title = title if len(axis.series) > 1 else title[:-1]  # the legend names the teacher
    return Layout(", ".join(title), traces, partial(_label_option, axis, ruler))


def _shift(index: int, count: int) -> float:
    return 0.8 * ((index + 0.5) / count - 0.5)


def _styles(frame: pd.DataFrame, axis: Axis) -> list[tuple[Look, int]]:
    """The teacher gives the look, and the task and learner the kind of line, unless that is hard to tell apart."""
    teachers = {shared.teacher for shared in axis.series}
    variants = list(dict.fromkeys(shared[:2] for shared in axis.series))
    if len(variants) > (_MOST_VARIANTS if len(teachers) > 1 else 1):
        own = teacher_looks(map(str, axis.series))
        return [(own[str(shared)], 0) for shared in axis.series]
    looks = teacher_looks(teachers) if axis.option.kind == "teacher" else looks_in(frame)
    return [(looks[shared.teacher], variants.index(shared[:2])) for shared in axis.series]


class _Ruler(NamedTuple):
    """An axis of numbers."""

    numbers: list[float]
    is_log: bool

    @staticmethod
    def of(axis: Axis) -> "_Ruler | None":
        """Make a linear or log axis, whichever spreads the values more evenly. None unless they are several numbers."""
        values = [value for value in axis.values if value is not None]
        numbers = sorted({float(value) for value in values if is_number(value) and abs(value) < 1e200})
        if len(numbers) < max(len(values), 2):
            return None
        is_wide = numbers[0] > 0 and numbers[-1] >= 8 * numbers[0]
        return _Ruler(numbers, is_wide and _widest_gap(list(map(math.log, numbers))) < _widest_gap(numbers))

    def at(self, share: float) -> float:
        """The place that lies this share of the way from the first number to the last."""
        first, last = self.numbers[0], self.numbers[-1]
        return float(first * (last / first) ** share) if self.is_log else first + share * (last - first)

    def share_at(self, place: float) -> float:
        first, last = self.numbers[0], self.numbers[-1]
        return math.log(place / first, last / first) if self.is_log else (place - first) / (last - first)


def _widest_gap(places: list[float]) -> float:
    return max(right - left for left, right in itertools.pairwise(places)) / (places[-1] - places[0])


def _label_option(axis: Axis, ruler: _Ruler | None, ax: Axes, margin: float) -> None:
    ax.set_xlabel(plain(axis.name))
    if ruler is None:
        _label_places(ax, ["not set" if value is None else spell(value) for value in axis.values])
        return
    ax.set_xscale("log" if ruler.is_log else "linear")
    ax.xaxis.set_minor_locator(NullLocator())
    ticks = [ruler.numbers[0]]
    for number in ruler.numbers[1:]:  # each value has a tick, unless it would crowd the one before
        if ruler.share_at(number) - ruler.share_at(ticks[-1]) >= _LEAST_TICK_GAP:
            ticks.append(number)
    labels = [f"{tick:.6g}" for tick in ticks]
    if has_unset := None in axis.values:
        ax.axvline(ruler.at(1.15), color="0.85", linewidth=0.8)
        ticks, labels = [*ticks, ruler.at(1.3)], [*labels, "not set"]
    ax.set_xticks(ticks, labels)
    ax.set_xlim(ruler.at(-0.05), ruler.at(1.5 if has_unset else 1 + margin))


def _label_sizes(sizes: Sizes, ax: Axes, margin: float) -> None:
    places = sorted(sizes.of_task.values())
    span = places[-1] - places[0]
    ax.set_xlim(places[0] - 0.04 * span, places[-1] + margin * span)
    ticks = MaxNLocator(integer=all(x % 1 == 0 for x in places)).tick_values(places[0], places[-1])
    ax.set_xticks([x for x in ticks if places[0] <= x <= places[-1]])
    ax.set_xlabel(plain(sizes.name))


def _label_tasks(ax: Axes, tasks: list[str]) -> None:
    short = [PurePath(task).name if _is_path(task) else task for task in tasks]
    names = [name if len(name) <= 40 else f"{name[:15]}...{name[-22:]}" for name in short]
    _label_places(ax, names if len(set(names)) == len(tasks) else tasks)


def _label_places(ax: Axes, names: list[str]) -> None:
    crowded = 0.7 * font_inches() * sum(map(len, names)) > inches_wide(ax)
    slant: dict[str, Any] = {"rotation": 25, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(names)), [plain(name) for name in names], **slant)
    ax.set_xlim(-0.5, len(names) - 0.5)
    for border in range(1, len(names)):
        ax.axvline(border - 0.5, color="0.85", linewidth=0.8)


def _is_path(task: str) -> bool:
    """Tell a file's path from a spec, whose options may hold slashes too. The registry may lack a plugin's names."""
    return not re.match(r"[\w-]{2,}:", task)  # one letter is a Windows drive
