"""The plots of logic_traces.py, from the results of its runs."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from teachsim.analysis.bands import binomial_interval
from teachsim.analysis.style import GREY
from teachsim.cli.presets import panels

from .logic_results import Result

LABELS = {
    "trace": "with traces",
    "direct": "direct",
    "taught": "with traces, taught by search",
    "control": "with traces, control",
    "growing": "with traces, from small to large",
}
_COLOURS = {"trace": "#D55E00", "direct": "#56B4E9", "taught": "#009E73", "control": "#882255", "growing": "#0072B2"}
_MARKERS = {"trace": "o", "direct": "s", "taught": "P", "control": "d", "growing": "^"}
_BASELINE = "“the query is a fact”"
_SETS = {"rp": "RP", "lp": "LP", "rp-by-depth": "RP by depth"}


def plot_accuracy(results: dict[str, Result]) -> Axes:
    """Figure 3, the accuracy by depth, and the share of valid traces."""
    by_recipe, by_depth, traces = panels(1, 3)
    shown = [run for run in results if run in ("trace", "direct")] or [next(iter(results))]
    modes = {run: results[run]["tests"] for run in shown}
    _bars(by_recipe, modes)
    by_recipe.set_title(f"Trained by {results[shown[0]]['plan']['teacher'].replace(':distribution=', ' on ')}")
    levels = [name for name in next(iter(modes.values())) if name not in _SETS]
    for run, tests in modes.items():
        _points(by_depth, run, np.arange(len(levels)), [tests[level] for level in levels], "right", "-")
    baseline = [tests[level]["baseline"] / tests[level]["problems"] for level in levels]
    by_depth.plot(baseline, "--", color=GREY, label=_BASELINE)
    by_depth.set_xticks(range(len(levels)), [level.removeprefix("depth-") for level in levels])
    by_depth.set(
        title="By depth, on RP", xlabel="Depth", ylabel="Accuracy", ylim=(min(0.4, by_depth.get_ylim()[0]), 1.03)
    )
    by_depth.legend(frameon=False, fontsize="small")
    checked = [run for run in ("trace", "taught", "growing") if run in results]
    for place, run in enumerate(checked):
        counts = [*(results[run]["tests"][name] for name in _SETS), results[run]["adversarial"]]
        _points(traces, run, np.arange(len(counts)) + 0.2 * (place - (len(checked) - 1) / 2), counts, "valid", "")
        traces.legend(fontsize="small", loc="lower left")
    traces.set_xticks(range(len(_SETS) + 1), [*_SETS.values(), "adversarial"])
    traces.set(title="Traces that the checker accepts", ylabel="Share of problems", xlim=(-0.5, len(_SETS) + 0.5))
    traces.ticklabel_format(axis="y", useOffset=False)
    traces.set_visible(bool(checked))
    return by_recipe


def plot_errors_left(results: dict[str, Result]) -> Axes:
    """A rate of 0 has no place on the scale, so it is drawn as a triangle at its upper limit."""
    (ax,) = panels(1, 1)
    for run, result in results.items():
        samples = np.array([point["samples"] for point in result["curve"]])
        rate, low, high = _shares(result["curve"], "errors")
        label, colour = result["plan"]["teacher"], _COLOURS[run]
        ax.plot(samples, np.where(rate > 0, rate, np.nan), marker=_MARKERS[run], color=colour, label=label)
        ax.fill_between(samples, np.where(rate > 0, low, np.nan), high, color=colour, alpha=0.2, linewidth=0)
        ax.plot(samples[rate == 0], high[rate == 0], "v", color=colour, fillstyle="none")
    ax.set(yscale="log", xlim=0, xlabel="Training problems", ylabel="Share of wrong answers")
    ax.set_title("Errors left on a fresh adversarial set")
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.legend(frameon=False, fontsize="small")
    return ax


def _shares(counts: list[dict[str, int]], field: str) -> np.typing.NDArray[np.float64]:
    """Three rows: the shares, and the ends of their 95% intervals."""
    pairs = [(count[field], count["problems"]) for count in counts]
    return np.array([(hits / total, *binomial_interval(hits, total, 0.95)) for hits, total in pairs]).T


def _points(ax: Axes, run: str, at: np.typing.ArrayLike, counts: list[dict[str, int]], field: str, line: str) -> None:
    share, low, high = _shares(counts, field)
    style = _MARKERS[run] + line
    ax.errorbar(at, share, [share - low, high - share], fmt=style, color=_COLOURS[run], capsize=3, label=LABELS[run])


def _bars(ax: Axes, modes: dict[str, dict[str, dict[str, int]]]) -> None:
    kinds = [(LABELS[run], _COLOURS[run], tests, "right") for run, tests in modes.items()]
    kinds.append((_BASELINE, "0.75", kinds[0][2], "baseline"))
    width = 0.84 / len(kinds)
    for place, (label, colour, tests, field) in enumerate(kinds):
        share, low, high = _shares([tests[name] for name in _SETS], field)
        at = np.arange(len(_SETS)) + (place - (len(kinds) - 1) / 2) * width
        bars = ax.bar(at, share, width, yerr=[share - low, high - share], color=colour, capsize=2, label=label)
        ax.bar_label(bars, [f"{value:.4f}" for value in share], fontsize=6.5, padding=1)
    ax.set_xticks(range(len(_SETS)), list(_SETS.values()))
    ax.set(ylabel="Accuracy", ylim=(0, 1.2), yticks=np.linspace(0, 1, 6))
    ax.legend(frameon=False, fontsize="small", ncols=len(kinds), loc="upper center", columnspacing=1, handlelength=1)
