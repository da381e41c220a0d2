"""The scoreboard: how many samples does each teacher need, and how hard does it work to choose them?"""

import itertools
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from teachsim import make_task
from teachsim.agents.teachers.curriculum import Curriculum
from teachsim.analysis import summary
from teachsim.analysis.scoreboard import plot_scoreboard, scoreboard, scoreboard_table
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Preset, Seeds, Tasks, expanded
from teachsim.cli.support import Budget, Plugins
from teachsim.core.exceptions import InputError
from teachsim.core.specs import Spec
from teachsim.core.teacher import StreamTeacher
from teachsim.loop.schedule import parse_schedule
from teachsim.registry.building import build_learner, build_teacher
from teachsim.registry.catalog import TEACHERS
from teachsim.registry.plugins import load_plugins
from teachsim.sweeps.cells import Cell


class Settings(NamedTuple):
    tasks: list[str]
    seeds: int
    draws: int
    """The budget of iid and the curricula. The other teachers have the default of a trial."""
    seconds: float


NAME = "curricula"
PRESETS = {
    "quick": Settings(["majority:d=3", "comparator:m=4,levels=carry", "threshold:d=8"], 6, 10_000, 60),
    "full": Settings(
        ["majority:d=3", "comparator:m=6", "comparator:m=6,levels=carry", "threshold:d=12"], 20, 100_000, 600
    ),
}
LEARNERS = ["max-margin", "perceptron", "mlp"]
WITH_OPTIONS = {"mix": "mix:teachers=iid/random-counterexample,shares=95/5"}
FIRST_SEED = 100
"""The teachers' defaults were tuned on lower seeds."""


def curricula(
    preset: Preset = "quick",
    task: Tasks = None,
    learner: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help=f"A learner. May be repeated. By default {', '.join(LEARNERS)}."),
    ] = None,
    teacher: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="A teacher. May be repeated. By default every registered one."),
    ] = None,
    seeds: Seeds = None,
    budget: Budget = None,
    schedule: Annotated[
        str,
        typer.Option(
            metavar="SPEC",
            help="The schedule on which a learner that is not cheap is refitted under iid and the curricula.",
        ),
    ] = "geometric:ratio=1.25",
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Rank the teachers by the samples until a learner is proved exact, and show each teacher's own effort."""
    load_plugins(plugins)
    settings, schedule = PRESETS[preset], str(parse_schedule(schedule))
    tasks, learners = expanded(task or settings.tasks), expanded(learner or LEARNERS)
    registered = TEACHERS.added() if teacher else TEACHERS.names()
    named = {Spec.parse(spec).name for spec in teacher or ()}
    teachers = expanded([*(teacher or ()), *(WITH_OPTIONS.get(name, name) for name in registered if name not in named)])
    for build, specs in ((make_task, tasks), (build_learner, learners), (build_teacher, expanded(teacher or ()))):
        for spec in specs:
            build(spec)  # a mistake in what was typed is an error, not a refused pairing

    experiment = Experiment(NAME, out, jobs)
    cells, refused = {}, {}
    for names in itertools.starmap(summary.Cell, itertools.product(tasks, learners, teachers)):
        try:
            cells[names] = _cell(experiment, names, budget, settings.draws, schedule)
        except InputError as error:
            refused[names] = str(error)
    if not cells:
        raise InputError(next(iter(refused.values())))
    trials = range(FIRST_SEED, FIRST_SEED + (seeds or settings.seeds))
    frame = experiment.run([(cell, trials) for cell in cells.values()], settings.seconds)

    ran_as = {names: names._replace(teacher=cell.teacher.given) for names, cell in cells.items()}
    board = scoreboard(frame, ran_as, refused)
    try:
        print(scoreboard_table(board), flush=True)
    finally:  # a reader that closed the pipe still gets the plot
        experiment.save_plot(plot_scoreboard(board))
    experiment.finish()


def _cell(experiment: Experiment, names: summary.Cell, budget: int | None, draws: int, schedule: str) -> Cell:
    """Make one cell. Curricula get the budget and schedule of ``iid``, unless a spec sets its own batch."""
    teacher, spec = build_teacher(names.teacher).piece, Spec.parse(names.teacher)
    if not isinstance(teacher, StreamTeacher | Curriculum):
        return experiment.cell(*names, budget=budget)
    budget = draws if budget is None else budget
    if "batch" in spec.options or experiment.cell(names.task, names.learner, "iid").options.schedule == "every":
        return experiment.cell(*names, budget=budget)
    if isinstance(teacher, Curriculum):
        spec = Spec(spec.name, {**spec.options, "batch": schedule})
    return experiment.cell(names.task, names.learner, str(spec), budget=budget, schedule=schedule)


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, curricula, argv)


if __name__ == "__main__":
    main()
