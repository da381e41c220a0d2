"""Curves and medians with their intervals, as DataFrames."""

import pandas as pd

from teachsim.analysis.bands import Point, band, median_interval
from teachsim.analysis.counts import censoring_note
from teachsim.analysis.summary import ENDINGS, MEDIAN, Cell, Summary, summarise, warn_of_schedules
from teachsim.sweeps.frame import results_frame


def exact_curves(frame: pd.DataFrame, *, confidence: float = 0.95) -> pd.DataFrame:
    """Estimate the share of trials that are exact by each number of samples, as a Kaplan-Meier curve.

    There is a curve for each task, learner and teacher. A trial that stopped before it was exact, for example at its
    budget, is censored: it counts as needing more samples than it had.

    Args:
        frame: Trials, as ``teachsim.load`` gives them.
        confidence: The chance that the band from ``low`` to ``high`` holds the true share, at any one count.

    Returns:
        A row for each step of each curve, which is valid from its ``samples`` up to the next step. ``share_exact`` is
        the share of trials that were proved exact by then. ``share_possibly_exact`` adds those that may have become
        exact since their last check. ``note`` says if any trials were censored by a time limit or Ctrl-C.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> curves = analysis.exact_curves(frame)
        >>> float(curves.query("task == 'point:d=2' and teacher == 'iid'").share_exact.iloc[-1])
        1.0
    """
    warn_of_schedules(summaries := summarise(frame))
    rows = [
        (*cell, *point, censoring_note(summary.cut_short))
        for cell, summary in summaries.items()
        for point in band(summary, confidence)
    ]
    return results_frame(rows, (*Cell._fields, *Point._fields, "note"), counts=["samples"])


def median_samples(frame: pd.DataFrame, *, confidence: float = 0.95) -> pd.DataFrame:
    """Estimate the median number of samples until exact, for each task, learner and teacher.

    A trial that stopped before it was exact, for example at its budget, counts as needing more samples than it had.

    Args:
        frame: Trials, as ``teachsim.load`` gives them.
        confidence: The chance that the interval from ``low`` to ``high`` holds the true median.

    Returns:
        A row for each task, learner and teacher. ``median`` is the number of samples by which half of the trials were
        proved exact. If checks were several samples apart, half may have been exact as early as ``median_at_least``. A
        value that the trials did not reach is missing. ``text`` spells out what is known of the median and its
        interval, as in ``> 1,000 (812 to > 1,000)``. Further columns give the ``schedule``, the number of ``trials``,
        and how many ended in each way. ``note`` says if any trials were censored by a time limit or Ctrl-C.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> medians = analysis.median_samples(frame).set_index(["task", "teacher"])["median"]
        >>> bool(medians["point:d=5", "random-counterexample"] < medians["point:d=5", "iid"])
        True
    """
    rows = []
    *endings, interrupted = ENDINGS
    for cell, summary in summarise(frame).items():
        low, high = median_interval(summary, confidence)
        median = (summary.curve.quantile(MEDIAN), low, high, median_with_interval(summary, low, high))
        trials = (summary.schedule, len(summary.trials), *(summary.endings[ending] for ending in endings))
        rest = (summary.earliest.quantile(MEDIAN), summary.endings[interrupted], censoring_note(summary.cut_short))
        rows.append((*cell, *median, *trials, *rest))
    columns = (
        *(*Cell._fields, "median", "low", "high", "text", "schedule", "trials", *endings),
        *("median_at_least", interrupted, "note"),
    )
    return results_frame(rows, columns, counts=["median", "low", "high", "median_at_least"])


def median_with_interval(summary: Summary, low: int | None, high: int | None) -> str:
    """Write a median and its interval as text, such as ``> 1,000 (812 to > 1,000)``."""
    if not summary.curve.trials:
        return "unknown"
    first, last = (summary.curve.spell(count, MEDIAN) for count in (low, high))
    return summary.median_text() + ("" if low is None else f" ({first} to {last})")
