"""The commands that run trials."""

import json
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

import typer

import teachsim
from teachsim.cli.support import AsJson, Budget, Plugins, progress, users_code
from teachsim.core.exceptions import InputError
from teachsim.loop.options import Options
from teachsim.registry.catalog import EXPERIMENTS
from teachsim.registry.plugins import load_plugins

if TYPE_CHECKING:
    from teachsim.loop.record import Record


def run(
    task: Annotated[str, typer.Option(help="A spec such as comparator:m=8, or a file.")],
    learner: Annotated[str, typer.Option(help="A spec such as max-margin.")],
    teacher: Annotated[str, typer.Option(help="A spec such as worst-counterexample.")],
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, help="The number of trials, with consecutive seeds.")] = 1,
    budget: Budget = Options.budget,
    stop: Annotated[str, typer.Option(help="first-exact, or budget to go on past exactness.")] = Options.stop,
    schedule: Annotated[
        str | None, typer.Option(help="When to check: every, every:n=N or geometric:ratio=R.")
    ] = Options.schedule,
    checkpoints: Annotated[
        str | None, typer.Option(metavar="SCHEDULE", help="When to record the error mass and the metrics, for --json.")
    ] = None,
    metrics: Annotated[
        list[str] | None, typer.Option("--metric", metavar="SPEC", help="A registered metric. May be repeated.")
    ] = None,
    save: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Save the trained learner, or its automaton as .dot, .svg, .png or .pdf. {seed} stands for the seed.",
        ),
    ] = None,
    proof: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write a proof file for `teachsim check`. {seed} stands for the seed."),
    ] = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Run trials. Exits with 1 if one ends in an error."""
    from teachsim.files.writing import check_writable
    from teachsim.loop.proof_files import keep_trial_proof
    from teachsim.loop.running import start_trial
    from teachsim.loop.setup import prepare
    from teachsim.models.automata import automaton_of, check_writing, is_automaton_file
    from teachsim.models.saving import check_saving

    load_plugins(plugins)
    options = Options(budget=budget, stop=stop, schedule=schedule, checkpoints=checkpoints, metrics=metrics)
    for flag, name in (("--save", save), ("--proof", proof)):
        if name is not None and seeds > 1 and "{seed}" not in name:
            raise InputError(f"each seed needs a file of its own: put {{seed}} in the name given to {flag}")
    failed = False
    with progress(seeds, "trials") as advance:
        for trial_seed in range(seed, seed + seeds):
            path, proof_path = (name and name.replace("{seed}", str(trial_seed)) for name in (save, proof))
            if proof_path is not None:
                check_writable(proof_path)
            with redirect_stdout(sys.stderr):  # a plugin's prints must not mix with the results
                setup = prepare(task, learner, teacher, trial_seed, options)
                pupil: Any = setup.learner.piece
                if path is not None and is_automaton_file(path):
                    check_writing(setup.task.piece, path)
                elif path is not None:
                    check_saving(pupil, path)
                record = (trial := start_trial(setup)).run()
                if proof_path is not None:
                    record = keep_trial_proof(trial, record, proof_path)
            print(json.dumps(record.to_json()) if as_json else _summary(record), flush=True)
            if record.outcome == "error":
                failed = True
                print(f"error: {record.message}", file=sys.stderr)
            elif path is not None:
                with users_code(f"saving learner {learner!r}"):
                    if is_automaton_file(path):
                        teachsim.save_automaton(automaton_of(trial.watcher.hypothesis), path)
                    else:
                        teachsim.save_learner(pupil, path)
            advance()
    raise typer.Exit(int(failed))


def _summary(record: "Record") -> str:
    routes = {
        "membership queries": record.membership_queries,
        "counterexamples": record.counterexamples,
        "draws": record.draws,
        "taught": record.taught,
    }
    output = f" on output {record.output}" if record.output else ""
    line = f"seed {record.seed}: {record.outcome}{output} after {record.samples:,} samples"
    if record.samples:
        line += f" ({', '.join(f'{route}: {count:,}' for route, count in routes.items() if count)})"
    if record.proof:
        line += f", proved by {record.proof}"
        if record.last_inexact_at is not None and record.last_inexact_at < record.samples - 1:
            line += f", last seen wrong at {record.last_inexact_at:,}"
        if not record.exact_at_end:
            line += f", not exact at {record.total_samples:,}"
    lines = [f"{line}, in {record.seconds:.2f} s"]
    if record.message and record.outcome != "error":
        lines.append(f"  {record.message}")
    lines += [f"  {example['input']} -> {example['label']}" for example in record.certificate or []]
    lines += [f"  proof file: {record.proof_file}"] if record.proof_file else []
    lines += [f"  {name}: {json.dumps(value)}" for name, value in (record.metrics or {}).items()]
    return "\n".join(lines)


def experiment(context: typer.Context, name: Annotated[str, typer.Argument(metavar="NAME [OPTIONS]")]) -> None:
    """Run an experiment. `teachsim list` names them, and `teachsim experiment NAME --help` gives its options."""
    EXPERIMENTS.find(name.removesuffix(".py").replace("_", "-")).load()(context.args)
