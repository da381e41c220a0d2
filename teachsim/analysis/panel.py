"""What the plots of one task and learner against samples share."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from teachsim.analysis.style import Look, add_legend, looks_in, plain
from teachsim.analysis.summary import Summary, summarise, warn_of_schedules
from teachsim.core.errors import InputError


class Series(NamedTuple):
    teacher: str
    summary: Summary
    look: Look

    def label(self, trials: int, left_out: Counter[str], *remarks: str) -> str:
        """Such as ``iid (18 runs; left out: 2 timeout)``."""
        parts = [f"{trials:,} run{'' if trials == 1 else 's'}", *remarks]
        if self.summary.schedule != "every":
            parts.append(f"checked on {self.summary.schedule}")
        if left_out:
            parts.append("left out: " + ", ".join(f"{count:,} {ending}" for ending, count in left_out.items()))
        return _wrapped(f"{self.teacher} ({'; '.join(parts)})", 64)


def teachers_of(frame: pd.DataFrame) -> list[Series]:
    summaries, looks = summarise(frame), looks_in(frame)
    if not summaries:
        raise InputError("there are no trials to plot")
    for column in ("task", "learner"):
        if len(names := frame[column].unique()) > 1:
            raise InputError(
                f"this plot shows one {column}, and the frame has {len(names):,}; "
                f"choose one, as in frame[frame.{column} == {names[0]!r}]"
            )
    warn_of_schedules(summaries)
    return [Series(cell.teacher, summary, looks[cell.teacher]) for cell, summary in summaries.items()]


def right_edge(counts: Iterable[int]) -> float:
    return 1.5 * float(max([10, *counts]))


def finish(ax: Axes, frame: pd.DataFrame, handles: list[Line2D], right: float) -> None:
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)  # a learner can be right before any example
    ax.set_xlim(0, right)
    ax.set_xlabel("samples, n")
    ax.set_title(_wrapped(f"{frame['task'].iloc[0]}, {frame['learner'].iloc[0]}", 50), fontsize="medium")
    add_legend(ax, handles, below=True)


def _wrapped(text: str, width: int) -> str:
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    return plain("\n".join(lines if len(lines) <= 4 else [*lines[:2], "...", lines[-1]]))
