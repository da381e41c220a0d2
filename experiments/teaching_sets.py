"""Proposition B.1: how do max-margin's teaching sets compare with the bounds 2d + 2 and d + 1?"""

import itertools
from collections import Counter
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from teachsim.analysis.style import GREY, add_legend, new_axes, plain
from teachsim.analysis.table import aligned
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Preset, Seeds, Tasks, expanded, task_colours
from teachsim.cli.support import Plugins
from teachsim.registry.building import depends_on_seed, task_spec
from teachsim.registry.plugins import load_plugins

NAME = "teaching-sets"
PRESETS = {"quick": ((2, 4, 8, 12, 16, 24, 32), 20), "full": ((2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128), 100)}


def teaching_sets(
    task: Tasks = None,
    preset: Preset = "quick",
    seeds: Seeds = None,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Build each task's teaching set, and prove that max-margin is exact on it. Seeds draw the random tasks."""
    load_plugins(plugins)
    sizes, default_seeds = PRESETS[preset]
    tasks = expanded(task or [*(f"comparator:m={d // 2}" for d in sizes), *(f"threshold:d={d}" for d in sizes)])
    experiment = Experiment(NAME, out, jobs)
    cells = {spec: experiment.cell(spec, "max-margin", "teaching-set") for spec in tasks}
    frame = experiment.run(
        [(cell, range(seeds or default_seeds if depends_on_seed(spec) else 1)) for spec, cell in cells.items()]
    )
    print(_table(frame), flush=True)
    experiment.save_plot(_plot(frame[frame["outcome"] == "exact"]))
    experiment.finish()


def _table(frame: pd.DataFrame) -> str:
    rows = [["task", "outcomes", "least", "mean", "most", "d + 1", "2d + 2"]]
    for task, trials in frame.groupby("task", sort=False):
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in Counter(trials["outcome"]).items())
        exact, figures = trials[trials["outcome"] == "exact"], [""] * 5
        if len(exact):
            sizes, d = exact["samples"], exact["inputs"].max()
            figures = [str(sizes.min()), f"{sizes.mean():.1f}", str(sizes.max()), str(d + 1), str(2 * d + 2)]
        rows.append([str(task), outcomes, *figures])
    return "\n".join(["Examples in the teaching sets that made max-margin exact", "", *aligned(rows, 2)])


def _plot(exact: pd.DataFrame) -> Axes:
    ax, ends = new_axes(), [0, max(exact["inputs"], default=1)]
    handles: list[Line2D] = [
        *ax.plot(ends, [2 * d + 2 for d in ends], "--", color=GREY, label="2d + 2"),
        *ax.plot(ends, [d + 1 for d in ends], ":", color=GREY, label="d + 1"),
    ]
    families = exact["task"].map(lambda task: task_spec(task).name)
    for (family, colour), marker in zip(task_colours(list(families.unique())).items(), itertools.cycle("o+xsD")):
        d, sizes = (exact[families == family][column].tolist() for column in ("inputs", "samples"))
        handles += ax.plot(d, sizes, marker, color=colour, fillstyle="none", markersize=8, label=plain(family))
    ax.set(xlabel="inputs d", ylabel="examples in the teaching set", ylim=(0, None))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    add_legend(ax, handles)
    return ax


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, teaching_sets, argv)


if __name__ == "__main__":
    main()
