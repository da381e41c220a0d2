"""Curves and medians with their intervals, as DataFrames."""

import pandas as pd

from teachsim.analysis.bands import Point, band, median_interval
from teachsim.analysis.counts import censoring_note
from teachsim.analysis.summary import ENDINGS, MEDIAN, Cell, Summary, summarise, warn_of_schedules
from teachsim.sweeps.frame import results_frame


def exact_curves(frame: pd.DataFrame, *, confidence: float = 0.95) -> pd.DataFrame:
    """The Kaplan-Meier curve of each task, learner and teacher, with a pointwise confidence band.

    Args:
        frame: Trials, as ``teachsim.load`` gives them.
        confidence: The chance that the band holds the true share at any one count.

    Returns:
        A row for each step, which holds up to the next. ``share_exact`` of the trials were proved exact by
        ``samples``, and ``share_possibly_exact`` adds those that may have become exact since their last check.
        The true share lies from ``low`` to ``high``. ``note`` says if trials that timed out or were interrupted are
        censored.
    """
    warn_of_schedules(summaries := summarise(frame))
    rows = [
        (*cell, *point, censoring_note(summary.cut_short))
        for cell, summary in summaries.items()
        for point in band(summary, confidence)
    ]
    return results_frame(rows, (*Cell._fields, *Point._fields, "note"), counts=["samples"])


def median_samples(frame: pd.DataFrame, *, confidence: float = 0.95) -> pd.DataFrame:
    """The median samples until exact of each task, learner and teacher, and how its trials ended.

    Args:
        frame: Trials, as ``teachsim.load`` gives them.
        confidence: The chance that the interval holds the true median.

    Returns:
        A row for each. Half of the trials were proved exact by ``median`` samples. Where checks were several
        samples apart, the trials' median lies anywhere from ``median_at_least`` up to that. The confidence interval
        runs from ``low`` to ``high``. A count that was not reached is missing, and ``text`` says what is known, as
        in ``> 1,000 (812 to > 1,000)`` or ``≤ 5,000 (1 to 5,000)``. ``note`` says if trials that timed out or
        were interrupted are censored.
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
    if not summary.curve.trials:
        return "unknown"
    first, last = (summary.curve.spell(count, MEDIAN) for count in (low, high))
    return summary.median_text() + ("" if low is None else f" ({first} to {last})")
