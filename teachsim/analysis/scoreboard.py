"""Teachers side by side: the samples that each needed, and its effort, as a table and as a plot."""

import math
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from teachsim.analysis.bands import median_interval
from teachsim.analysis.counts import censoring_note
from teachsim.analysis.estimates import median_with_interval
from teachsim.analysis.style import GREY, Look, plain, teacher_looks
from teachsim.analysis.summary import ENDINGS, MEDIAN, Cell, Summary, summarise
from teachsim.analysis.table import ROUNDED, aligned, cut_short_note

_WIDTH = 120


@dataclass(frozen=True)
class Score:
    """One teacher's entry on the board. ``median``, ``low`` and ``high`` are None if the trials did not reach them."""

    text: str
    median: int | None = None
    low: int | None = None
    high: int | None = None
    beyond: int | None = None
    """The count at which the last trial was censored, where the median lies past it."""
    probes: int | None = None
    schedule: str = ""
    endings: str = ""
    refusal: str | None = None
    is_bound: bool = False
    """Whether the median was rounded up to a check."""
    cut_short: Counter[str] = field(default_factory=Counter)


Board = Mapping[Cell, Score]


def scoreboard(frame: pd.DataFrame, ran_as: Mapping[Cell, Cell], refused: Mapping[Cell, str]) -> Board:
    """``ran_as`` maps the names to show to those in the frame. Cells without trials are left out."""
    summaries = summarise(frame)
    board = {shown: _score(summaries[cell]) for shown, cell in ran_as.items() if cell in summaries}
    return board | {cell: Score("refused", refusal=reason) for cell, reason in refused.items()}


def _score(summary: Summary) -> Score:
    median, (low, high) = summary.curve.quantile(MEDIAN), median_interval(summary, 0.95)
    probes = summary.trials["teacher_probes"].dropna().sort_values()
    return Score(
        median_with_interval(summary, low, high),
        median,
        low,
        high,
        beyond=summary.curve.horizon if median is None and not summary.curve.out_of_reach(MEDIAN) else None,
        probes=int(probes.iloc[(len(probes) - 1) // 2]) if len(probes) else None,
        schedule="each batch" if summary.is_rounded and summary.schedule == "every" else summary.schedule,
        endings=", ".join(f"{summary.endings[ending]} {ending}" for ending in ENDINGS if summary.endings[ending]),
        is_bound=median != summary.earliest.quantile(MEDIAN),
        cut_short=summary.cut_short,
    )


def _cut_short(board: Board) -> Counter[str]:
    return sum((score.cut_short for score in board.values()), Counter[str]())


def _rank(score: Score) -> tuple[float, bool, bool]:
    return math.inf if score.median is None else score.median, score.beyond is None, score.refusal is not None


def scoreboard_table(board: Board) -> str:
    """A table for each task and learner, with the least median first, and then why pairings were refused."""
    lines = ["Samples until exact, as the median (95% interval), and the median of the teacher's probes"]
    for task, learner in dict.fromkeys(cell[:2] for cell in board):
        scores = {cell.teacher: score for cell, score in board.items() if cell[:2] == (task, learner)}
        rows = [["teacher", "checked", "samples", "probes", "trials"]]
        for teacher, score in sorted(scores.items(), key=lambda pair: _rank(pair[1])):
            rows.append([teacher, score.schedule, score.text, _effort(score), score.endings])
        lines += ["", f"{learner} on {task}", *aligned(rows, 2)]
    notes = [
        "A probe is an input that the teacher tested, or a fit of a copy of the learner. Exact counterexamples and "
        "knowledge of the target are not counted as probes.",
        "The order is that of the medians. Where two intervals overlap, it may be due to chance or to the checks.",
    ]
    notes += [ROUNDED] if any(score.is_bound for score in board.values()) else []
    notes += [cut_short_note(_cut_short(board))] if _cut_short(board) else []
    reasons: dict[str, list[str]] = {}
    for cell, score in board.items():
        if score.refusal is not None:
            reasons.setdefault(cell.teacher, []).append(score.refusal)
    for first, *others in reasons.values():
        notes.append(f"refused: {first}" + (f" (also refused in {len(others)} more)" if others else ""))
    wrapped = (textwrap.fill(note, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for note in notes)
    return "\n".join([*lines, "", *wrapped])


def _effort(score: Score) -> str:
    return "" if score.probes is None else f"{score.probes:,}"


def plot_scoreboard(board: Board) -> Axes:
    """A row of panels for each task, on one scale, with the teachers in the order of their mean log samples.

    A teacher that was refused in every panel is left out.
    """
    tasks, learners, _ = (list(dict.fromkeys(names)) for names in zip(*board, strict=True))
    teachers = list(dict.fromkeys(cell.teacher for cell, score in board.items() if score.refusal is None))
    teachers.sort(key=lambda teacher: _typical([score for cell, score in board.items() if cell.teacher == teacher]))
    looks = teacher_looks(teachers)
    size = (3.7 * len(learners) + 3, (0.2 * len(teachers) + 1) * len(tasks) + 0.3)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(tasks), len(learners), sharex="row", sharey=True, squeeze=False)
    for task, axes in zip(tasks, grid, strict=True):
        scores = [score for cell, score in board.items() if cell.task == task]
        counts = [max(n, 1) for score in scores for n in (score.median, score.low, score.high, score.beyond) if n]
        for learner, ax in zip(learners, axes, strict=True):
            ax.set(xscale="log", xlim=(min(counts, default=1) / 1.5, max(counts, default=10) * 1.5))
            ax.xaxis.set_minor_formatter(NullFormatter())
            ax.set_title(plain(f"{learner} on {task}"), fontsize="medium", loc="left", pad=14)
            ax.set_yticks(range(len(teachers)), map(plain, teachers), fontsize="small")
            ax.set_ylim(len(teachers) - 0.4, -0.6)
            ax.spines[["top", "right"]].set_visible(False)
            ax.grid(color="0.93")
            ax.set_axisbelow(True)
            _write(ax, 1.02, -1, "probes")
            for place, teacher in enumerate(teachers):
                if (cell := Cell(task, learner, teacher)) in board:
                    _draw(ax, place, board[cell], looks[teacher])
    censoring = censoring_note(_cut_short(board))
    figure.supxlabel(
        "Samples until exact: median and 95% interval\n"
        "Pointing right: past the budget. Dotted: no upper end. Hollow: rounded up to a check."
        + ("\n" + textwrap.fill(f"Some trials are {censoring}.", 90) if censoring else ""),
        fontsize="small",
    )
    first: Axes = grid[0, 0]
    return first


def _typical(scores: list[Score]) -> float:
    counts = [count for score in scores if (count := score.beyond or score.median) is not None]
    return sum(map(math.log1p, counts)) / len(counts) if counts else math.inf


def _draw(ax: Axes, place: int, score: Score, look: Look) -> None:
    _write(ax, 1.02, place, _effort(score))
    if not (count := score.median or score.beyond):
        _write(ax, 0.02, place, score.text.partition(" (")[0])  # refused, never, or 0, which has no logarithm
        return
    left, right = ax.get_xlim()
    if score.low is not None:
        ends = [max(score.low, left), score.high or right]
        ax.plot(ends, [place, place], color=look.colour, linestyle="-" if score.high else ":")
    face = "white" if score.is_bound else look.colour
    ax.plot(count, place, marker=">" if score.beyond else look.marker, color=look.colour, markerfacecolor=face)


def _write(ax: Axes, across: float, place: int, text: str) -> None:
    ax.text(across, place, text, transform=ax.get_yaxis_transform(), va="center", fontsize="x-small", color=GREY)
