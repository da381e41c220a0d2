"""How soon does a search find a language model's first error, and do counterexamples remove its errors sooner?"""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Seeds, expanded
from teachsim.cli.support import Plugins
from teachsim.core.examples import Inputs
from teachsim.core.searching import hard_inputs, random_inputs
from teachsim.core.specs import spell_option
from teachsim.core.target import are_errors
from teachsim.experiments.language_plots import (
    FIRST_ERROR,
    errors_left_table,
    first_error_table,
    plot_errors_left,
    plot_first_errors,
)
from teachsim.loop.metrics import Snapshot, register_metric
from teachsim.registry.catalog import LEARNERS
from teachsim.registry.plugins import load_plugins

NAME = "language-models"
FIRST_SEED = 100
"""The learner's defaults were chosen on lower seeds."""
TEST_INPUTS, SEARCHES, MOST_QUERIES = 64, 5, 200
"""In each trial: the random inputs for the accuracy, the searches of each kind, and the queries of one search."""
ROUND = 4
TEACHERS = {"iid": "random examples", f"random-counterexample:n={ROUND}": "counterexamples"}
LARGE_TASKS = ["comparator:m=8", "adder:m=8", "finite-logic:predicates=3,rules=3"]
SMALL_TASKS = ["comparator:m=3", "adder:m=2", "finite-logic:predicates=2,rules=1"]
_CONTEXT_BUDGET, _TUNING_BUDGET, _TUNED_ON = 16, 64, 256
_SMALLER_CONTEXTS = {"google/flan-t5-small": 8}
"""An encoder reads all the examples again for each question, where a causal model reads them once."""
_SHORT_QUESTION = "template=Is {left} >= {right}?"
"""A shorter prompt for the comparator, which halves the cost of fine-tuning."""
_AT_ONCE = 4


class Preset(NamedTuple):
    models: list[str]
    tasks: int
    """How many tasks the preset takes from the start of each list of tasks."""
    seeds: int


class Subject(NamedTuple):
    """A learner in one study, with the number of examples that it may get and its tasks."""

    learner: str
    label: str
    budget: int
    tasks: list[str]


PRESETS = {
    "quick": Preset(["distilbert/distilgpt2"], 1, 1),
    "full": Preset(["distilbert/distilgpt2", "google/flan-t5-small", "openai-community/gpt2"], 3, 3),
}
Study = Literal["search", "context", "fine-tune", "all"]


def language_models(
    preset: Annotated[Literal["quick", "full"], typer.Option(help="The models, tasks and seeds.")] = "quick",
    study: Annotated[Study, typer.Option(help="Which study to run.")] = "all",
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A model's name or folder, or a plugin's learner. May be repeated. The first model is fine-tuned.",
        ),
    ] = None,
    task: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="A task to run instead of the preset's. May be repeated.")
    ] = None,
    seeds: Seeds = None,
    budget: Annotated[int | None, typer.Option(min=1, metavar="N", help="The most examples in a trial.")] = None,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = 1,
) -> None:
    """Search language models for errors, and teach them by random examples and by counterexamples."""
    load_plugins(plugins)
    register_metric(FIRST_ERROR)(first_errors)
    chosen, experiment = PRESETS[preset], Experiment(NAME, out, jobs)
    models = list(dict.fromkeys(model or chosen.models))
    large, small = (expanded(task or tasks[: chosen.tasks]) for tasks in (LARGE_TASKS, SMALL_TASKS))
    trials = range(FIRST_SEED, FIRST_SEED + (seeds or chosen.seeds))
    tuned = [name for name in models if name not in LEARNERS][:1]  # a function has no weights
    tuning = ["learn=fine-tune"] if task else ["learn=fine-tune", _SHORT_QUESTION]
    if study in ("search", "all"):
        few, n = "max_queries=20", budget or _TUNED_ON  # the trial's own verdict is not what is measured here
        subjects = [Subject(_learner(name, few), _short(name), 0, large) for name in models]
        subjects += [
            Subject(_learner(name, few, *tuning), f"{_short(name)}, tuned on {n}", n, large[:1]) for name in tuned
        ]
        _study_search(experiment, subjects, trials)
    if study in ("context", "all"):
        budgets = {name: budget or _SMALLER_CONTEXTS.get(name, _CONTEXT_BUDGET) for name in models}
        subjects = [Subject(_learner(name), _short(name), budgets[name], small) for name in models]
        _study_teaching(experiment, "context", subjects, trials)
    if study in ("fine-tune", "all") and tuned:
        learner, label = _learner(tuned[0], *tuning), f"{_short(tuned[0])}, fine-tuned"
        subject = Subject(learner, label, budget or _TUNING_BUDGET, small if task else small[:1])
        _study_teaching(experiment, "fine-tune", [subject], trials)
    experiment.finish()


def _learner(model: str, *options: str) -> str:
    """Write the spec of a model's learner. A learner from a plugin gets none of these options."""
    return model if model in LEARNERS else "lm:" + ",".join([spell_option("model", model, None), *options])


def _short(model: str) -> str:
    return Path(model).name


def _study_search(experiment: Experiment, subjects: list[Subject], trials: range) -> None:
    """A model with a budget gets that many random examples at once, so that its errors are rare."""
    cells = [
        experiment.cell(task, learner, "iid", budget=n, schedule=f"every:n={max(n, 1)}", metrics=(FIRST_ERROR,))
        for learner, _, n, tasks in subjects
        for task in tasks
    ]
    frame = experiment.run([(cell, trials) for cell in cells])
    labels = {subject.learner: subject.label for subject in subjects}
    print(*first_error_table(frame, labels, MOST_QUERIES), "", sep="\n", flush=True)
    experiment.save_plot(plot_first_errors(frame, labels, MOST_QUERIES), "first-errors")


def _study_teaching(experiment: Experiment, name: str, subjects: list[Subject], trials: range) -> None:
    """Under both teachers, the learner is refitted and checked after the same number of examples."""
    grid = f"every:n={ROUND}"
    cells = [
        experiment.cell(task, learner, teacher, budget=budget, checkpoints=grid, schedule=schedule)
        for learner, _, budget, tasks in subjects
        for task in tasks
        for teacher, schedule in zip(TEACHERS, (grid, "every"), strict=True)
    ]
    frame = experiment.run([(cell, trials) for cell in cells])
    labels = {subject.learner: subject.label for subject in subjects}
    print(*errors_left_table(frame, labels, TEACHERS), "", sep="\n", flush=True)
    experiment.save_plot(plot_errors_left(frame, labels, TEACHERS), name)


def first_errors(snapshot: Snapshot) -> dict[str, Any]:
    """The accuracy on random inputs, and the queries that each of some searches takes to its first error."""
    task, rng = snapshot.task, snapshot.rng
    tests = task.examples(random_inputs(task, TEST_INPUTS, rng))
    draws = (random_inputs(task, _AT_ONCE, rng) for _ in itertools.count())
    return {
        "accuracy": 1 - task.mistakes(snapshot.hypothesis, tests).mean(),
        "random": [_queries_to_error(snapshot, draws) for _ in range(SEARCHES)],
        "adversarial": [_queries_to_error(snapshot, hard_inputs(task, rng)) for _ in range(SEARCHES)],
    }


def _queries_to_error(snapshot: Snapshot, batches: Iterable[Inputs]) -> int | None:
    """The different inputs up to and including the first error, or None if the queries run out first."""
    task, tried = snapshot.task, set[str]()
    for batch in itertools.islice(batches, MOST_QUERIES):
        for single_input, is_wrong in zip(batch, are_errors(task, snapshot.hypothesis, batch), strict=True):
            tried.add(task.format_input(single_input))
            if is_wrong or len(tried) == MOST_QUERIES:
                return len(tried) if is_wrong else None
    return None


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, language_models, argv)


if __name__ == "__main__":
    main()
