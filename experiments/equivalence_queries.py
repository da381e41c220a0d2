"""How many examples does max-margin need to learn the comparator exactly, from each teacher?"""

import itertools
import shutil
import warnings
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from teachsim import InputError, make_task
from teachsim.analysis import summary
from teachsim.analysis.samples_plot import plot_samples
from teachsim.analysis.sizes import Reference
from teachsim.analysis.table import samples_table
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Preset, expanded
from teachsim.cli.support import Budget, Plugins
from teachsim.core.specs import Spec
from teachsim.registry.building import depends_on_seed
from teachsim.registry.catalog import LEARNERS, TEACHERS, Catalog
from teachsim.registry.plugins import load_plugins
from teachsim.sweeps.cells import Cell

NAME = "equivalence-queries"
TASKS = ["comparator:m=2..10"]
FULL_TASKS = [*TASKS, "comparator:m=12", "comparator:m=16", "comparator:m=20"]
DEFAULT_LEARNERS = ["max-margin"]
DEFAULT_TEACHERS = ["iid", "first-counterexample", "random-counterexample", "worst-counterexample", "teaching-set"]
SEEDS = 15
FULL_BUDGET = 10**30
"""The budget of max-margin under ``iid`` in the full preset. At this size, draws that change nothing are skipped."""
_TOO_MANY_ROUNDS = {summary.Cell(task, "max-margin", "first-counterexample") for task in FULL_TASKS[-2:]}
SECONDS_FOR_A_CELL = 15.0
SECONDS_FOR_A_TRIAL = 60.0
_USE_NO_RANDOMNESS = {"max-margin", "soft-margin", "teaching-set"} | {
    f"{order}-counterexample" for order in ("first", "nearest", "worst")
}
_GROWTH = {
    "iid": Reference("about 4^m", "4^m", lambda m: 4.0**m),
    "first-counterexample": Reference("2^(m+1) - 1", "2^{m+1}-1", lambda m: 2.0 ** (m + 1) - 1),
    "teaching-set": Reference("2m + 1", "2m+1", lambda m: 2 * m + 1),
}
REFERENCES = {("comparator", "m", "max-margin", teacher): growth for teacher, growth in _GROWTH.items()}


def _specs(defaults: list[str]) -> Any:
    return typer.Option(metavar="SPEC", help=f"May be repeated, and may hold ranges. By default {', '.join(defaults)}.")


def equivalence_queries(
    task: Annotated[list[str] | None, _specs(TASKS)] = None,
    learner: Annotated[list[str] | None, _specs(DEFAULT_LEARNERS)] = None,
    teacher: Annotated[list[str] | None, _specs(DEFAULT_TEACHERS)] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"The trials in each cell. By default up to {SEEDS}.")
    ] = None,
    budget: Budget = None,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
    preset: Preset = "quick",
) -> None:
    """Count the samples until a learner is proved exact, for each teacher. Exits with 1 if a trial fails."""
    load_plugins(plugins)
    experiment = Experiment(NAME, out, jobs)
    tasks = expanded(task or (FULL_TASKS if preset == "full" else TASKS))
    cells, refused = _cells(experiment, tasks, expanded(learner or ()), expanded(teacher or ()), budget, preset)
    # A default teacher may be hopeless on the user's task. Nobody asked for it by name, so its time is limited.
    time_limit = SECONDS_FOR_A_TRIAL if task and not teacher and budget is None and preset == "quick" else None
    frame = experiment.run([(cell, range(seeds or 1)) for cell in cells], time_limit)
    if seeds is None:
        frame = experiment.run([(cell, range(_seeds_worth_running(cell, frame))) for cell in cells], time_limit)
    try:
        width = shutil.get_terminal_size(fallback=(200, 24)).columns
        print(samples_table(frame, refused=refused, references=REFERENCES, width=width), flush=True)
    finally:  # a reader that closed the pipe still gets the plot
        with warnings.catch_warnings(action="ignore", category=summary.ScheduleWarning):  # table and legend say so
            experiment.save_plot(plot_samples(frame, references=REFERENCES))
    experiment.finish()


def _with_plugins(specs: list[str], catalog: Catalog) -> list[str]:
    present = {Spec.parse(spec).name for spec in specs}
    return specs + [name for name in catalog.added() if name not in present]


def _cells(
    experiment: Experiment,
    tasks: list[str],
    learners: list[str],
    teachers: list[str],
    budget: int | None,
    preset: Preset,
) -> tuple[list[Cell], dict[summary.Cell, str]]:
    """The cells that can run, and why the others cannot. What the user asked for by name must be able to run."""
    all_learners = _with_plugins(learners or DEFAULT_LEARNERS, LEARNERS)
    all_teachers = _with_plugins(teachers or DEFAULT_TEACHERS, TEACHERS)
    required = learners or (DEFAULT_LEARNERS if all_learners == DEFAULT_LEARNERS else [])
    cells, refused = [], {}
    for task, learner in itertools.product(tasks, all_learners):
        row = [summary.Cell(task, learner, teacher) for teacher in all_teachers]
        for names in row:
            is_default = preset == "full" and budget is None
            if is_default and not teachers and names in _TOO_MANY_ROUNDS:
                continue
            skips = is_default and names[1:] == ("max-margin", "iid")
            try:
                cells.append(experiment.cell(*names, budget=FULL_BUDGET if skips else budget))
            except InputError as error:
                if learner in required and names.teacher in teachers:
                    raise
                refused[names] = str(error)
        if all(names in refused for names in row):
            make_task(task)  # if the task is at fault, this says so
            if learner in required:
                raise InputError(refused[row[0]])
    if not cells:
        raise InputError(next(iter(refused.values())))
    return cells, refused


def _seeds_worth_running(cell: Cell, pilot: pd.DataFrame) -> int:
    """Choose a cell's number of seeds from its first trial.

    A slow trial, or one that ran out of budget, means fewer. One that failed or uses no randomness means no more.
    """
    names = [cell.task.given, cell.learner.given, cell.teacher.given]
    first = pilot[(pilot[["task", "learner", "teacher"]] == names).all(axis=1)]
    if first.empty or first["outcome"].iloc[0] == "error" or _ignores_the_seed(cell):
        return 1
    most = 3 if first["outcome"].iloc[0] == "budget" else SEEDS
    if summary.Cell(*names) in itertools.product(expanded(FULL_TASKS), DEFAULT_LEARNERS, DEFAULT_TEACHERS):
        return most  # the headline figures must not depend on how busy the machine is
    return max(1, min(most, int(SECONDS_FOR_A_CELL / first["seconds"].iloc[0])))


def _ignores_the_seed(cell: Cell) -> bool:
    """Tell whether the cell gives the same trial under every seed. That is known only for built-in pieces."""
    pieces = {Spec.parse(piece.given).name for piece in (cell.learner, cell.teacher)}
    return pieces <= _USE_NO_RANDOMNESS and not depends_on_seed(cell.task.given)


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, equivalence_queries, argv)


if __name__ == "__main__":
    main()
