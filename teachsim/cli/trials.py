"""The commands that run trials."""

import os
import sys
from typing import Annotated, Any

import typer

from teachsim.cli.support import AsJson, Beside, Budget, Plugins, parse_beside
from teachsim.core.exceptions import InputError
from teachsim.loop.options import Options
from teachsim.registry.catalog import EXPERIMENTS
from teachsim.registry.plugins import load_plugins


def run(
    task: Annotated[str, typer.Option(help="The function to learn: a spec such as comparator:m=8, or a file.")],
    learner: Annotated[str, typer.Option(help="The learning algorithm: a spec such as max-margin.")],
    teacher: Annotated[str, typer.Option(help="What chooses the examples: a spec such as worst-counterexample.")],
    seed: Annotated[int, typer.Option(min=0, help="The seed of the first trial.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, help="The number of trials, with consecutive seeds.")] = 1,
    budget: Budget = Options.budget,
    stop: Annotated[
        str,
        typer.Option(
            help="When to stop: first-exact, or budget to go on to the budget even after an exact hypothesis."
        ),
    ] = Options.stop,
    schedule: Annotated[
        str | None,
        typer.Option(help="After which samples to check the hypothesis: every, every:n=N or geometric:ratio=R."),
    ] = Options.schedule,
    checkpoints: Annotated[
        str | None,
        typer.Option(
            metavar="SCHEDULE", help="A schedule on which to record the error mass and the metrics. --json prints them."
        ),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="SPEC", help="A registered measurement to record. May be repeated."),
    ] = None,
    save: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Save the trained learner. A name that ends in .onnx saves only its network, and one in .dot, .svg, "
            ".png or .pdf its automaton. {seed} in the name stands for the seed.",
        ),
    ] = None,
    proof: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write a proof file for `teachsim check`. {seed} stands for the seed."),
    ] = None,
    transcript: Annotated[bool, typer.Option("--transcript", help="Record every example. --json prints them.")] = False,
    replay: Annotated[
        str | None,
        typer.Option(metavar="FILE.html", help="Write a web page that shows each round. {seed} stands for the seed."),
    ] = None,
    beside: Beside = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Teach a learner until it is proved exact or out of budget.

    A spec is a name with options, such as comparator:m=8. `teachsim list` prints all names and options.

    The exit status is 1 if a trial ends in an error. Ctrl-C prints the record so far, writes the files of --save and
    --replay, and exits with 130.
    """
    from teachsim.cli.running import Group, Plan, Runner
    from teachsim.loop.replaying import changed
    from teachsim.loop.setup import prepare

    _check_files({"--save": save, "--proof": proof, "--replay": replay}, seeds)
    if beside and replay is None:
        raise InputError("--beside is the second trial of a replay, so give --replay too")
    if transcript and not as_json:
        print("warning: the transcript is printed only with --json", file=sys.stderr)
    load_plugins(plugins)
    options, changes = Options(budget, stop, schedule, checkpoints, transcript, metrics), parse_beside(beside)

    def group(seed: int) -> Group:
        choices: dict[str, Any] = {"task": task, "learner": learner, "teacher": teacher, "seed": seed}
        save_path, proof_path, page = (name and name.replace("{seed}", str(seed)) for name in (save, proof, replay))
        plans = [Plan(f"seed {seed}", prepare(**choices, options=options), save_path, proof_path)]
        if changes:
            name = f"beside it, with {' and '.join(f'{key} {value}' for key, value in changes.items())}"
            plans.append(Plan(name, prepare(**changed(choices, changes), options=options)))
        return Group(plans, page)

    raise typer.Exit(Runner(seeds * (2 if changes else 1), as_json).run(map(group, range(seed, seed + seeds))))


def _check_files(names: dict[str, str | None], seeds: int) -> None:
    flags: dict[str, str] = {}
    for flag, name in names.items():
        if name is None:
            continue
        if not name:
            raise InputError(f"{flag} needs the name of a file")
        if seeds > 1 and "{seed}" not in name:
            raise InputError(f"each seed needs a file of its own: put {{seed}} in the name given to {flag}")
        if (other := flags.setdefault(os.path.realpath(name), flag)) != flag:
            raise InputError(f"{other} and {flag} name the same file")


def experiment(context: typer.Context, name: Annotated[str, typer.Argument(metavar="NAME [OPTIONS]")]) -> None:
    """Run an experiment. `teachsim list` names them, and `teachsim experiment NAME --help` gives its options."""
    EXPERIMENTS.find(name.removesuffix(".py").replace("_", "-")).load()(context.args)
