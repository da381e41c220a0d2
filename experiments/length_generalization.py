"""Does a network that is right on short words stay right on long ones, and how many samples until that is proved?"""

import itertools
import warnings
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import pandas as pd
import typer

from teachsim.analysis.summary import ScheduleWarning
from teachsim.analysis.table import aligned, samples_table
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Seeds, expanded
from teachsim.cli.support import Budget, Plugins
from teachsim.experiments.length_plots import (
    BY_LENGTH,
    HARDEST,
    LENGTHS,
    accuracies,
    hardest_accuracies,
    plot_composition,
    plot_lengths,
    verdicts,
)
from teachsim.loop.metrics import Snapshot, register_metric
from teachsim.registry.plugins import load_plugins
from teachsim.sequences.tasks.task import WordTask

NAME = "length-generalization"
TEST_WORDS = 64
"""The number of test words of each length."""
TRAINED_UP_TO = 10
FIRST_SEED = 100
"""The learners' defaults were chosen on lower seeds."""
_SCHEDULE = "geometric:ratio=1.4"
COUNTEREXAMPLES = "random-counterexample:n=4"
TEACHERS = {
    f"iid:distribution=lengths:max={TRAINED_UP_TO}": "random words",
    "easy-to-hard": "curriculum by length",
    COUNTEREXAMPLES: "counterexamples",
}
COMPOSITION_LEARNER = "rnn:max_steps=20,width=64"


class Preset(NamedTuple):
    tasks: list[str]
    learners: list[str]
    seeds: int
    budget: int
    composition: str
    composition_batch: int
    composition_budget: int


PRESETS = {
    "quick": Preset(["parity-check"], ["discrete-rnn", "rnn:cell=gru"], 1, 160, "composition:n=2,k=3", 5, 400),
    "full": Preset(
        ["parity-check", "addition:base=2"],
        ["discrete-rnn", "rnn:cell=gru", "transformer"],
        3,
        160,
        "composition:n=3,k=5",
        500,
        100_000,
    ),
}


def length_generalization(
    preset: Annotated[Literal["quick", "full"], typer.Option(help="The tasks, learners, seeds and budgets.")] = "quick",
    study: Annotated[Literal["lengths", "composition", "both"], typer.Option(help="Which study to run.")] = "both",
    task: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="A task for the study of lengths. May be repeated.")
    ] = None,
    learner: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="A learner for both studies. May be repeated.")
    ] = None,
    seeds: Seeds = None,
    budget: Budget = None,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Train networks on words, and show their accuracy at each length beside the verifier's verdict."""
    load_plugins(plugins)
    register_metric(BY_LENGTH)(accuracy_by_length)
    register_metric(HARDEST)(accuracy_at_hardest_depth)
    chosen, experiment = PRESETS[preset], Experiment(NAME, out, jobs)
    trials = range(FIRST_SEED, FIRST_SEED + (seeds or chosen.seeds))
    if study != "composition":
        tasks, learners = expanded(task or chosen.tasks), expanded(learner or chosen.learners)
        _study_lengths(experiment, tasks, learners, trials, chosen.budget if budget is None else budget)
    if study != "lengths":
        limit = chosen.composition_budget if budget is None else budget
        _study_composition(experiment, chosen, expanded(learner or [COMPOSITION_LEARNER]), trials, limit)
    experiment.finish()


def _study_lengths(experiment: Experiment, tasks: list[str], learners: list[str], trials: range, budget: int) -> None:
    cells = [
        experiment.cell(task, learner, teacher, budget=budget, schedule=_schedule(teacher), metrics=(BY_LENGTH,))
        for task, learner, teacher in itertools.product(tasks, learners, TEACHERS)
    ]
    frame = experiment.run([(cell, trials) for cell in cells])
    print(samples_table(frame), "", *_accuracy_table(frame), "", sep="\n", flush=True)
    with warnings.catch_warnings(action="ignore", category=ScheduleWarning):
        experiment.save_plot(plot_lengths(frame, TEACHERS, TRAINED_UP_TO))


def _study_composition(experiment: Experiment, preset: Preset, learners: list[str], trials: range, budget: int) -> None:
    batch = preset.composition_batch
    teachers = {
        "iid:distribution=hardest": "hardest depth alone",
        f"easy-to-hard:batch={batch}": "curriculum over depth",
        "iid:distribution=mixture": "mixture of depths",
    }
    watched = {"schedule": f"every:n={4 * batch}", "checkpoints": f"every:n={12 * batch}", "metrics": (HARDEST,)}
    cells = [
        experiment.cell(preset.composition, learner, teacher, budget=budget, **watched)
        for learner, teacher in itertools.product(learners, teachers)
    ]
    frame = experiment.run([(cell, trials) for cell in cells])
    print(*_depth_table(frame, teachers), "", sep="\n", flush=True)
    experiment.save_plot(plot_composition(frame, teachers), "composition")


def _schedule(teacher: str) -> str:
    """Each check costs a fit, so there are few of them unless the teacher needs the hypothesis anyway."""
    return "every" if teacher == COUNTEREXAMPLES else _SCHEDULE


def accuracy_by_length(snapshot: Snapshot) -> dict[int, float] | None:
    """The share of random words of each length that the last hypothesis labels rightly."""
    if not snapshot.final:
        return None
    task, lengths = snapshot.task, list(LENGTHS)
    if isinstance(task, WordTask):
        longest = max(LENGTHS) if task.max_length is None else task.max_length
        lengths = [length for length in task.domain.lengths(0, min(longest, max(LENGTHS))) if length in LENGTHS]
    tests = (task.sample(TEST_WORDS, snapshot.rng, f"lengths:min={length},max={length}") for length in lengths)
    wrong = (task.mistakes(snapshot.hypothesis, task.examples(words)) for words in tests)
    return {length: 1 - float(mistakes.mean()) for length, mistakes in zip(lengths, wrong, strict=True)}


def accuracy_at_hardest_depth(snapshot: Snapshot) -> float:
    """The share of random words of the greatest depth that the hypothesis labels rightly."""
    words = snapshot.task.sample(8 * TEST_WORDS, snapshot.rng, "hardest")
    return 1 - float(snapshot.task.mistakes(snapshot.hypothesis, snapshot.task.examples(words)).mean())


def _depth_table(frame: pd.DataFrame, teachers: dict[str, str]) -> list[str]:
    rows = [["learner", "teacher", "verdicts", "samples at the end", "accuracy at the hardest depth"]]
    for (learner, teacher), trials in frame.groupby(["learner", "teacher"], sort=False):
        last, samples = hardest_accuracies(trials).iloc[:, -1:].squeeze(axis=1), trials["samples"]
        ranges = f"{samples.min():,.0f} to {samples.max():,.0f}", f"{last.min():.3f} to {last.max():.3f}"
        rows.append([learner, teachers[teacher], verdicts(trials), *ranges])
    return aligned(rows, 3)


def _accuracy_table(frame: pd.DataFrame) -> list[str]:
    shown = LENGTHS[1::3]
    rows = [["task", "learner", "teacher", "verdicts", *(f"length {length}" for length in shown)]]
    for (task, learner, teacher), trials in frame.groupby(["task", "learner", "teacher"], sort=False):
        means = accuracies(trials).mean()
        cells = [f"{means[length]:.3f}" if length in means else "" for length in shown]
        rows.append([task, learner, TEACHERS[teacher], verdicts(trials), *cells])
    return aligned(rows, 4)


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, length_generalization, argv)


if __name__ == "__main__":
    main()
