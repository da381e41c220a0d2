"""Figure 3 of the paper: reasoning traces make a transformer nearly right. Can teaching remove the errors left?"""

from pathlib import Path
from typing import Annotated

import typer

from teachsim.analysis.bands import binomial_interval
from teachsim.analysis.table import aligned
from teachsim.cli.experiment import Experiment, run_experiment
from teachsim.cli.support import parse_count
from teachsim.core.exceptions import InputError, unknown
from teachsim.experiments.logic_metrics import TEST_SETS
from teachsim.experiments.logic_plots import plot_accuracy, plot_errors_left
from teachsim.experiments.logic_results import Result, read_result_file, result_of
from teachsim.experiments.logic_runs import Plan, Preset, cell_of, naming_metric, plan

NAME = "logic-traces"
DEFAULT_RUNS = ("trace", "direct", "taught", "control", "exact")
RUNS = (*DEFAULT_RUNS, "growing")


def logic_traces(
    preset: Annotated[Preset, typer.Option(help="The sizes of the problems and of the model.")] = "quick",
    run: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"One of {', '.join(RUNS)}. May be repeated. By default all but the run named growing."
        ),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC", help="A logic task in place of the preset's, for all runs but the one named exact."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="The seed of the training. The test sets stay the same.")
    ] = 0,
    problems: Annotated[
        int | None,
        typer.Option(
            parser=parse_count, metavar="N", help="The number of problems to train on. By default the preset's."
        ),
    ] = None,
    tests: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The size of every test set. By default 2,048 or more.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help=f"Where the results and plots go. By default results/{NAME}/PRESET."),
    ] = None,
) -> None:
    """Train with traces and without, then with a teacher and its control, and then until exact on a finite domain.

    A run whose result is in the folder is not repeated, and one that was interrupted goes on from its checkpoint.
    """
    if strangers := [name for name in run or () if name not in RUNS]:
        raise unknown("run", strangers[0], RUNS)
    if problems == 0:
        raise InputError("--problems must be at least 1")
    experiment = Experiment(NAME, out or Path("results") / NAME / preset, trains=True)
    plans = {name: plan(name, preset, task, seed, problems, tests) for name in RUNS if name in (run or DEFAULT_RUNS)}
    from_files = {name: read_result_file(experiment.folder / f"{name}.json", plans[name]) for name in plans}
    from_trials = _run_trials({name: plans[name] for name in plans if from_files[name] is None}, seed, experiment)
    results = {name: result for name in plans if (result := from_files[name] or from_trials.get(name))}
    if tested := {name: result for name, result in results.items() if "tests" in result}:
        print(*_table(tested), sep="\n")
        experiment.save_plot(plot_accuracy(tested))
    if curves := {name: result for name, result in results.items() if "curve" in result}:
        print(*(_errors_left(name, result) for name, result in curves.items()), sep="\n")
        experiment.save_plot(plot_errors_left(curves), "logic-teaching")
    if "exact" in results:
        print(_exactness(results["exact"]))
    experiment.finish()


def _run_trials(plans: dict[str, Plan], seed: int, experiment: Experiment) -> dict[str, Result]:
    """The results of those of the runs that finish, or that the store holds."""
    if not plans:
        return {}
    cells = {name: cell_of(name, wanted, experiment) for name, wanted in plans.items()}
    for record in experiment.stored_trials():
        for name, cell in cells.items():
            held = (record["task"], record["learner"], record["seed"], sorted(record.get("metrics") or ()))
            wanted = (cell.task.given, cell.learner.given, seed, sorted(cell.options.metrics))
            if naming_metric(name) in held[-1] and held != wanted:  # the new run would replace its saved learner
                raise InputError(
                    f"{experiment.folder} holds the run {name!r} with other settings: seed {record['seed']}, "
                    f"{record['task']}, {record['learner']}, {', '.join(record['metrics'])}; choose another --out"
                )
    trials = experiment.run([(cell, [seed]) for cell in cells.values()]).to_dict("records")
    return {
        name: result_of(record, wanted)
        for name, wanted in plans.items()
        for record in trials
        if record["outcome"] != "error" and naming_metric(name) in record["metrics"]
    }


def _table(results: dict[str, Result]) -> list[str]:
    rows = [
        [
            "run",
            "test",
            "problems",
            "wrong",
            "accuracy (95%)",
            "query is a fact",
            "invalid",
            "abstains",
            "seen verbatim",
        ]
    ]
    for name, result in results.items():
        counts = {test: result["tests"][test] for test in TEST_SETS}
        for test, count in (counts | {key: result[key] for key in ("adversarial",) if key in result}).items():
            total, traced = count["problems"], result["plan"]["mode"] == "trace"
            wrong, invalid, abstains = (f"{total - count[field]:,}" for field in ("right", "valid", "covered"))
            low, high = binomial_interval(count["right"], total, 0.95)
            accuracy = f"{count['right'] / total:.5f} ({low:.5f} to {high:.5f})"
            baseline, seen = f"{count['baseline'] / total:.3f}", f"{count['seen'] / total:.1%}"
            checked = [invalid, abstains] if traced else ["", ""]
            rows.append([name, test, f"{total:,}", wrong, accuracy, baseline, *checked, seen])
    trained = [
        f"{name}: {result['samples']:,} problems, {result['tokens']:,} tokens, {result['teacher_probes']:,} probes"
        for name, result in results.items()
    ]
    return [*aligned(rows, 2), "", *trained]


def _errors_left(name: str, result: Result) -> str:
    last, verdict = result["curve"][-1], result["verdict"]
    found = "; ".join(filter(None, [verdict["counterexample"], verdict["detail"]]))
    return (
        f"\n{name}: wrong on {last['errors']:,} of {last['problems']:,} adversarial problems. "
        f"The verifier says {verdict['verdict']}: {found}"
    )


def _exactness(result: Result) -> str:
    size, whole = result["size"], result["whole"]
    ending = "exact after" if whole else "not exact after"
    return (
        f"\nexact: on {result['domain']} ({sum(result['by_depth'][2:]):,} of depth 2 or more), it is {ending} "
        f"{result['samples']:,} problems. It saw {result['seen_up_to_order'] / size:.1%} of them, or "
        f"{result['seen_up_to_renaming'] / size:.1%} up to renaming."
    ) + (f" {whole['valid']:,} of its traces are valid." if whole else "")


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, logic_traces, argv)


if __name__ == "__main__":
    main()
