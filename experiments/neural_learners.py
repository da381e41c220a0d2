"""Do networks need more examples than max-margin to be exact, and does its teaching set work for them?"""

import itertools
import shutil
import warnings
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teachsim.analysis.samples_plot import plot_samples
from teachsim.analysis.style import tidy
from teachsim.analysis.summary import ScheduleWarning
from teachsim.analysis.table import samples_table
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import expanded
from teachsim.cli.support import Budget, Plugins
from teachsim.core.specs import Spec
from teachsim.registry.plugins import load_plugins

NAME = "neural-learners"
TASKS = ["comparator:m=2..5"]
LEARNERS = ["max-margin", "mlp", "mlp:tied=true", "transformer"]
TEACHERS = ["iid", "random-counterexample", "teaching-set"]
SCHEDULE = "geometric:ratio=1.25"
"""Under iid. All learners are checked on it, so that none wins by being checked more often."""


def neural_learners(
    task: Annotated[list[str] | None, typer.Option(metavar="SPEC", help=f"A task. By default {TASKS[0]}.")] = None,
    learner: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help=f"A learner. By default {', '.join(LEARNERS)}.")
    ] = None,
    teacher: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help=f"A teacher. By default {', '.join(TEACHERS)}.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="The trials in each cell.")] = 3,
    budget: Budget = None,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Count the samples until each learner is proved exact. Tasks, learners and teachers may be repeated."""
    load_plugins(plugins)
    experiment = Experiment(NAME, out, jobs)
    tasks, learners, teachers = (expanded(texts) for texts in (task or TASKS, learner or LEARNERS, teacher or TEACHERS))
    cells = []
    for task_spec, learner_spec, teacher_spec in itertools.product(tasks, learners, teachers):
        stream = Spec.parse(teacher_spec).name == "iid"
        limit = budget if budget is not None else 100_000 if stream else 2_000
        cells.append(
            experiment.cell(task_spec, learner_spec, teacher_spec, budget=limit, schedule=SCHEDULE if stream else None)
        )
    frame = experiment.run([(cell, range(seeds)) for cell in cells])
    print(samples_table(frame, width=shutil.get_terminal_size(fallback=(200, 24)).columns), flush=True)
    with warnings.catch_warnings(action="ignore", category=ScheduleWarning):  # the table and the legend say so
        experiment.save_plot(_plot(frame))
    experiment.finish()


def _plot(frame: pd.DataFrame) -> Axes:
    """A panel for each learner, all on one scale."""
    learners = list(frame["learner"].unique())
    columns = min(len(learners), 2)
    rows = -(-len(learners) // columns)
    figure = Figure(figsize=(8 * columns, 3.8 * rows), layout="constrained")
    axes = [tidy(figure.add_subplot(rows, columns, place + 1)) for place in range(len(learners))]
    for ax, learner in zip(axes, learners, strict=True):
        plot_samples(frame[frame["learner"] == learner], ax)
    limits = [limit for ax in axes for limit in ax.get_ylim()]
    for ax in axes:
        ax.set_ylim(min(limits), max(limits))
    return axes[0]


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, neural_learners, argv)


if __name__ == "__main__":
    main()
