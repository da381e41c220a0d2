"""Curves and medians with their intervals, as DataFrames."""

import pandas as pd

from teachsim.analysis.bands import Point, band, median_interval
from teachsim.analysis.frame import results_frame
from teachsim.analysis.summary import ENDINGS, MEDIAN, Cell, Summary, summarise, warn_of_schedules


def exact_curves(frame: pd.DataFrame, *, confidence: float = 0.95) -> pd.DataFrame:
    """The Kaplan-Meier curve of each task, learner and teacher, with a pointwise confidence band.

    ``share_exact`` of the trials were exact by ``samples``, and the true share lies from ``low`` to ``high``.
    A row holds up to the next one.
    """
    warn_of_schedules(summaries := summarise(frame))
    rows = [(*cell, *point) for cell, summary in summaries.items() for point in band(summary, confidence)]
    return results_frame(rows, (*Cell._fields, *Point._fields), counts=["samples"])


def median_samples(frame: pd.DataFrame, *, confidence: float = 0.95) -> pd.DataFrame:
    """The median samples until exact of each task, learner and teacher, and how its trials ended.

    ``median``, ``low`` and ``high`` are missing where they were not reached. ``text`` then says why, as in
    ``> 1,000 (812 to > 1,000)``.
    """
    rows = []
    for cell, summary in summarise(frame).items():
        counts = (summary.curve.quantile(MEDIAN), *median_interval(summary, confidence))
        endings = (summary.endings[ending] for ending in ENDINGS)
        rows.append((*cell, *counts, _text(summary, *counts), summary.schedule, len(summary.trials), *endings))
    columns = (*Cell._fields, "median", "low", "high", "text", "schedule", "trials", *ENDINGS)
    return results_frame(rows, columns, counts=["median", "low", "high"])


def _text(summary: Summary, median: int | None, low: int | None, high: int | None) -> str:
    curve = summary.curve
    if not curve.trials:
        return "unknown"
    middle, first, last = (curve.spell(count, MEDIAN) for count in (median, low, high))
    return middle if low is None else f"{middle} ({first} to {last})"
