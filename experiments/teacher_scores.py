"""Trained teachers beside untrained ones: the rules, the table and the plot."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray
from tabulate import tabulate

from teachsim.analysis import compare_teachers, median_samples, plot_exact_by
from teachsim.analysis.comparison import holm
from teachsim.analysis.style import add_legend, looks_in
from teachsim.cli.presets import panels
from teachsim.envs.features import CandidateFeatures, LevelFeatures

_ERRORS = LevelFeatures.names.index("errors")
_WRONG, _MARGIN = map(CandidateFeatures.names.index, ("wrong", "margin"))
_PANELS_IN_A_ROW = 3


def worst_level(rows: NDArray[np.float32]) -> int:
    """The level with the most errors, and the easiest among ties. Without any error, the hardest level."""
    errors = rows[:, _ERRORS]
    return int(errors.argmax()) if errors.any() else len(rows) - 1


def hardest_worst_level(rows: NDArray[np.float32]) -> int:
    """The level with the most errors, and the hardest among ties."""
    return len(rows) - 1 - int(rows[::-1, _ERRORS].argmax())


def worst_candidate(rows: NDArray[np.float32]) -> int:
    """The candidate with the least margin, and an error if there is one."""
    return int((rows[:, _MARGIN] - rows[:, _WRONG]).argmin())


LEVEL_RULES = {"worst-level": worst_level, "hardest-worst-level": hardest_worst_level}
CANDIDATE_RULES = {"worst-candidate": worst_candidate}


def scoreboard(frame: pd.DataFrame, trained: Sequence[str]) -> str:
    """For the trials of one task: each teacher's counts, and a test of each trained one against each of the others."""
    rows = []
    for row in median_samples(frame).to_dict("records"):
        probes = frame.loc[frame["teacher"] == row["teacher"], "teacher_probes"].dropna()
        effort = f"{probes.quantile(0.5, interpolation='lower'):,.0f}" if len(probes) else "unknown"
        rows.append((row["teacher"], f"{row['exact']:,}/{row['trials']:,}", row["text"], effort))
    header = "teacher", "exact", "median samples (95% interval)", "median probes"
    table = tabulate(rows, header, "plain", disable_numparse=True)
    return "\n".join([table, "", *_verdicts(frame, trained)]).rstrip()


def _verdicts(frame: pd.DataFrame, trained: Sequence[str]) -> Iterator[str]:
    teachers = frame["teacher"].unique().tolist()  # Ctrl-C may have left only some
    pairs = [(ours, other) for other in teachers for ours in teachers if ours in trained and other not in trained]
    tests = [compare_teachers(frame, *pair).iloc[0] for pair in pairs]
    for pair, test, p_value in zip(pairs, tests, holm([test["p_value"] for test in tests]), strict=True):
        yield _verdict(*pair, test, p_value)
    if pairs:
        yield f"The p-values are raised by Holm's method for these {len(pairs)} tests. A tied pair counts half."


def _verdict(ours: str, other: str, test: Mapping[str, Any], p_value: float) -> str:
    if test["method"] == "none":
        return f"{ours} and {other} cannot be compared: {test['note']}."
    winner, loser = (ours, other) if test["statistic"] > 0 else (other, ours)
    # Curves that cross also give a small p, and then the test and the pairs can point different ways.
    is_shown = p_value < 0.05 and test["statistic"] * (test["first_wins"] - 0.5) > 0
    claim = f"{winner} beats {loser}" if is_shown else f"Neither {ours} nor {other} is shown to be better"
    return (
        f"{claim}: log-rank z = {test['statistic']:.1f}, p = {p_value:.1g}; "
        f"{ours} needs fewer samples in {test['first_wins']:.1%} of pairs of trials."
    ) + (f" Note: {test['note']}." if test["note"] else "")


def plot_scores(frame: pd.DataFrame, trainings: Mapping[str, pd.DataFrame]) -> Axes:
    """A panel for the episodes of the trainings, if there are any, and one for each scored task."""
    tasks = frame["task"].unique().tolist()
    trainings = {name: episodes for name, episodes in trainings.items() if not episodes.empty}
    count = len(tasks) + bool(trainings)
    axes = panels(-(-count // _PANELS_IN_A_ROW), min(count, _PANELS_IN_A_ROW))
    for spare in axes[count:]:
        spare.remove()
    if trainings:
        _plot_trainings(axes[0], trainings, {name: look.colour for name, look in looks_in(frame).items()})
    for ax, task in zip(axes[bool(trainings) : count], tasks, strict=True):
        plot_exact_by(frame[frame["task"] == task], ax)
    return axes[0]


def _plot_trainings(ax: Axes, trainings: Mapping[str, pd.DataFrame], colours: Mapping[str, str]) -> None:
    lines = []
    for name, episodes in trainings.items():
        window = max(len(episodes) // 25, 1)
        medians = episodes["samples"].rolling(window, center=True).median()
        ax.plot(episodes["step"], episodes["samples"], ".", color="0.6", alpha=0.3, markersize=3, zorder=1)
        label = f"{name}: median of {window:,} episodes"
        lines += ax.plot(episodes["step"], medians, color=colours.get(name, "k"), label=label)
    add_legend(ax, lines, True)
    ax.locator_params(axis="x", nbins=4)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set(xlabel="steps of training", ylabel="samples in an episode", title="Training", ylim=(0, None))
