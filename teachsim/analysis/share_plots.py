"""The plots of the share of runs that are exact: by n samples, and at n samples."""

from bisect import bisect_right
from collections import Counter

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from teachsim.analysis.bands import band, binomial_interval
from teachsim.analysis.checkpoints import cut_tracks, share_of, tracks, weighted_states, with_checkpoints
from teachsim.analysis.counts import CUT_SHORT, NEVER_EXACT
from teachsim.analysis.panel import Series, finish, left_edge, mark_cut_short, panel_of, right_edge
from teachsim.analysis.style import legend_key, new_axes
from teachsim.core.exceptions import InputError

NEEDS_FULL_RUNS = (
    'the share exact at a fixed n needs trials with checkpoints and stop = "budget", and there are none: '
    "exactness can be lost, so a trial that stopped at its first exact hypothesis does not tell"
)


def plot_exact_by(
    frame: pd.DataFrame, ax: Axes | None = None, *, confidence: float = 0.95, x: str | None = None
) -> Axes:
    """Plot the share of trials that have been exact by n samples, with a Kaplan-Meier curve for each teacher.

    The solid curve is the share that was proved exact. If checks were several samples apart, a dotted curve adds the
    trials that may have become exact since their last check. A plus marks each count at which a time limit or Ctrl-C
    stopped a trial.

    Args:
        frame: Trials of one task and one learner, as ``teachsim.load`` gives them.
        ax: The matplotlib axes to draw on. By default a new figure is made, outside pyplot.
        confidence: The chance that the shaded band holds the true share, at any one count.
        x: An option in which the trials may differ too, such as ``"width"``. Each of its values gets a curve.

    Returns:
        The axes.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> analysis.plot_exact_by(frame[frame.d == 5]).figure.savefig("exact-by.png")
    """
    panel = panel_of(frame, x)
    bands = [band(series.summary, confidence) for series in panel.curves]
    right = right_edge(points[-1].samples for points in bands if points)
    ax = new_axes() if ax is None else ax
    handles = []
    for series, points in zip(panel.curves, bands, strict=True):
        summary, (colour, marker) = series.summary, series.look
        if points and summary.curve.horizon not in summary.curve.censored:
            points.append(points[-1]._replace(samples=max(points[-1].samples, min(summary.budget, int(right)))))
        xs, shares = [float(point.samples) for point in points], [point.share_exact for point in points]
        lows, highs = [point.low for point in points], [point.high for point in points]
        ax.fill_between(xs, lows, highs, step="post", color=colour, alpha=0.13, linewidth=0)
        never = [f"{summary.outcomes[outcome]:,} {outcome}" for outcome in NEVER_EXACT if summary.outcomes[outcome]]
        label = series.label(summary.curve.trials, summary.left_out, *never)
        marked = [next((i for i, share in enumerate(shares) if share >= 0.5), len(xs) - 1)] if xs else []
        handles += ax.step(xs, shares, where="post", color=colour, marker=marker, markevery=marked, label=label)
        if summary.is_rounded:
            ax.step(xs, [point.share_possibly_exact for point in points], ":", where="post", color=colour, linewidth=1)
        if summary.outcomes["budget"]:
            ax.plot(xs[-1:], shares[-1:], ">", color=colour, markerfacecolor="white", markersize=8)
        cuts = (samples for ending in CUT_SHORT for samples in summary.ended_at(ending))
        mark_cut_short(ax, ((float(samples), summary.curve.share_by(samples)) for samples in cuts), colour)
    if any(series.summary.outcomes["budget"] for series in panel.curves):
        handles.append(legend_key(ax, "out of budget", marker=">", fillstyle="none"))
    if any(series.summary.is_rounded for series in panel.curves):
        handles.append(legend_key(ax, "perhaps exact since the last check", linestyle=":", linewidth=1))
    _scale_shares(ax, "by", confidence)
    curves = [series.summary.earliest for series in panel.curves]
    ends = (count for curve in curves for count in (*(step.samples for step in curve.steps), *curve.censored))
    finish(ax, panel, handles, right, left_edge(ends))
    return ax


def plot_exact_at(
    frame: pd.DataFrame, ax: Axes | None = None, *, confidence: float = 0.95, x: str | None = None
) -> Axes:
    """Plot the share of trials whose hypothesis is exact after exactly n samples, with a curve for each teacher.

    Unlike the curve of ``plot_exact_by``, this one can fall, since a learner can lose exactness again. The axes are in
    samples and in shares from 0 to 1, so a lower bound can be drawn over them with ``ax.plot``.

    Args:
        frame: Trials of one task and one learner, as ``teachsim.load`` gives them. Only those with checkpoints and
            ``stop="budget"`` are used.
        ax: The matplotlib axes to draw on. By default a new figure is made, outside pyplot.
        confidence: The chance that the shaded band holds the true share, at any one count.
        x: An option in which the trials may differ too, such as ``"width"``. Each of its values gets a curve.

    Returns:
        The axes.

    Raises:
        InputError: No trial has both checkpoints and ``stop="budget"``.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> analysis.plot_exact_at(frame[frame.d == 5]).figure.savefig("exact-at.png")
    """
    panel = panel_of(frame, x)
    if (runs := full_runs(frame)).empty:
        raise InputError(NEEDS_FULL_RUNS)
    counts = {samples for track in (*tracks(runs), *(trial.track for trial in cut_tracks(runs))) for samples in track}
    ax = new_axes() if ax is None else ax
    drawn = [_draw_share_at(ax, series, counts, confidence) for series in panel.curves]
    handles = [line for line, _ in drawn]
    if any(is_undecided for _, is_undecided in drawn):
        handles.append(legend_key(ax, "exact or undecided", linestyle=":"))
    _scale_shares(ax, "at", confidence)
    finish(ax, panel, handles, right_edge(counts))
    return ax


def _draw_share_at(ax: Axes, series: Series, counts: set[int], confidence: float) -> tuple[Line2D, bool]:
    """Draw one curve. Return its line, and whether any of its runs was undecided."""
    summary, (colour, marker) = series.summary, series.look
    runs = full_runs(summary.trials)
    cut = cut_tracks(runs)
    found = dict(weighted_states(tracks(runs), cut, (samples for samples in counts if samples <= summary.budget)))
    xs, shares = [float(samples) for samples in found], [share_of("exact", states) for states in found.values()]
    # A run that failed, is undecided or was cut short before may or may not be exact, and the band allows for both.
    tallies = [Counter(state.verdict for state, _ in states) for states in found.values()]
    total = len(runs) + summary.failures.total()
    lows = [binomial_interval(tally["exact"], total, confidence)[0] for tally in tallies]
    highs = [binomial_interval(total - tally["refuted"], total, confidence)[1] for tally in tallies]
    ax.fill_between(xs, lows, highs, color=colour, alpha=0.13, linewidth=0)
    unfit = Counter({"not run to the budget with checkpoints": len(summary.trials) - total})
    label = series.label_of_checkpoints(len(runs), summary.failures + unfit)
    [line] = ax.plot(xs, shares, color=colour, marker=marker, markersize=4, label=label)
    last_seen = (bisect_right(xs, trial.until) - 1 for trial in cut)
    mark_cut_short(ax, ((xs[place], shares[place]) for place in last_seen if place >= 0), colour)
    if is_undecided := any(tally["undecided"] for tally in tallies):
        ax.plot(xs, [1 - share_of("refuted", states) for states in found.values()], ":", color=colour)
    return line, is_undecided


def full_runs(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep the trials with checkpoints and ``stop="budget"``. Only they tell whether they were exact at a given n."""
    return with_checkpoints(frame[frame["stop"] == "budget"])


def _scale_shares(ax: Axes, when: str, confidence: float) -> None:
    ax.set_ylim(-0.03, 1.03)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_ylabel(f"runs exact {when} n\n({100 * confidence:g}% band)")
