"""How soon does a search find a language model's first error, and do counterexamples remove its errors sooner?"""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Seeds, expanded
from teachsim.cli.support import Budget, Plugins
from teachsim.core.costly import Ledger
from teachsim.core.examples import Inputs
from teachsim.core.searching import hard_inputs, random_inputs
from teachsim.core.specs import spell_option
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
_CONTEXT_BUDGET, _TUNING_BUDGET, _TUNED_ON = 16, 96, 256
_AT_ONCE = 4


class Preset(NamedTuple):
    models: list[str]
    tasks: int
    """How many of the three it takes."""
    seeds: int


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
            metavar="NAME", help="A name, a folder or a plugin's learner. May be repeated. The first is tuned."
        ),
    ] = None,
    task: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="In place of the preset's. May be repeated.")
    ] = None,
    seeds: Seeds = None,
    budget: Budget = None,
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
    if study in ("search", "all"):
        _study_search(experiment, large, models, tuned, trials, _TUNED_ON if budget is None else budget)
    if study in ("context", "all"):
        learners = {_learner(name): _short(name) for name in models}
        _study_teaching(experiment, "context", small, learners, trials, _CONTEXT_BUDGET if budget is None else budget)
    if study in ("fine-tune", "all") and tuned:
        learners = {_learner(name, "learn=fine-tune"): f"{_short(name)}, fine-tuned" for name in tuned}
        tasks, limit = small if task else small[:1], _TUNING_BUDGET if budget is None else budget
        _study_teaching(experiment, "fine-tune", tasks, learners, trials, limit)
    experiment.finish()


def _learner(model: str, *options: str) -> str:
    """A plugin's learner takes no options from here."""
    return model if model in LEARNERS else "lm:" + ",".join([spell_option("model", model, None), *options])


def _short(model: str) -> str:
    return Path(model).name


def _study_search(
    experiment: Experiment, tasks: list[str], models: list[str], tuned: list[str], trials: range, tuned_on: int
) -> None:
    """The models as they come, and one that is fine-tuned on the first task, so that its errors are rare."""
    few = "max_queries=20"  # the trial's own verdict is not what is measured here
    names = {_learner(name, few): _short(name) for name in models}
    plans = [(task, learner, 0) for learner, task in itertools.product(names, tasks)]
    for name in tuned:
        names[learner := _learner(name, few, "learn=fine-tune")] = f"{_short(name)}, tuned on {tuned_on}"
        plans.append((tasks[0], learner, tuned_on))
    cells = [
        experiment.cell(task, learner, "iid", budget=n, schedule=f"every:n={max(n, 1)}", metrics=(FIRST_ERROR,))
        for task, learner, n in plans
    ]
    frame = experiment.run([(cell, trials) for cell in cells])
    print(*first_error_table(frame, names, MOST_QUERIES), "", sep="\n", flush=True)
    experiment.save_plot(plot_first_errors(frame, names, MOST_QUERIES), "first-errors")


def _study_teaching(
    experiment: Experiment, name: str, tasks: list[str], learners: dict[str, str], trials: range, budget: int
) -> None:
    """Both teachers' learners are refitted and checked after the same number of examples."""
    grid = f"every:n={ROUND}"
    cells = [
        experiment.cell(task, learner, teacher, budget=budget, checkpoints=grid, schedule=schedule)
        for learner, task in itertools.product(learners, tasks)
        for teacher, schedule in zip(TEACHERS, (grid, "every"), strict=True)
    ]
    frame = experiment.run([(cell, trials) for cell in cells])
    print(*errors_left_table(frame, learners, TEACHERS), "", sep="\n", flush=True)
    experiment.save_plot(plot_errors_left(frame, learners, TEACHERS), name)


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
    ledger = Ledger(snapshot.task, snapshot.hypothesis, MOST_QUERIES)
    for batch in itertools.islice(batches, MOST_QUERIES):
        for place in range(len(batch)):
            if ledger.are_errors(batch[place : place + 1])[0]:
                return ledger.asked
            if ledger.left == 0:
                return None
    return None


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, language_models, argv)


if __name__ == "__main__":
    main()
