"""The commands that run a sweep, and that replay or export its trials."""

import os
import shlex
import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from teachsim.cli.support import AsJson, Beside, Plugins, parse_beside, writing
from teachsim.core.exceptions import InputError

Folder = Annotated[str, typer.Argument(metavar="DIR", help="The folder that a sweep wrote to.")]


def sweep(
    file: Annotated[str, typer.Argument(metavar="FILE.toml", help="The grid: tasks, learners, teachers and seeds.")],
    out: Annotated[str, typer.Option(metavar="DIR", help="The folder for the results.")],
    jobs: Annotated[
        int | None, typer.Option(min=1, help="The number of worker processes. By default one for each core.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Run failed trials again.")] = False,
) -> None:
    """Run a grid of trials, and store their records.

    The sweep file names the tasks, learners, teachers and seeds, and every combination is run. Trials that the folder
    already holds are not run again, so the same command resumes a sweep. The exit status is 1 if any trial has failed.
    """
    from teachsim.sweeps.runner import Execution
    from teachsim.sweeps.study import read_study
    from teachsim.sweeps.sweeping import run_study

    study = read_study(file)
    execution = Execution(jobs, scheduler, study.time_limit, retry_failed)
    try:
        command = shlex.join(["teachsim", "sweep", file, "--out", out])
        summary = run_study(study, out, execution, command, os.path.dirname(file))
    except KeyboardInterrupt:
        print("Interrupted. The finished trials are stored, and the same command goes on from there.", file=sys.stderr)
        raise typer.Exit(130) from None
    outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(summary.outcomes.items()))
    total = sum(summary.outcomes.values())
    stored = f"; {total - summary.ran:,} already stored. In all" if summary.ran < total else ""
    print(f"Ran {summary.ran:,} of the grid's {total:,} trials{stored}: {outcomes}.")
    if summary.superseded:
        print(f"{summary.superseded:,} older trials had other settings or code; `export --superseded` includes them.")
    if summary.failures:
        for message in summary.failures:
            print(f"error: {message}", file=sys.stderr)
        print("--retry-failed runs the failed trials again.", file=sys.stderr)
        raise typer.Exit(1)


def replay(
    folder: Folder,
    out: Annotated[str, typer.Option(metavar="FILE.html", help="The page to write.")],
    task: Annotated[str | None, typer.Option(help="The trial's task, if the sweep has several.")] = None,
    learner: Annotated[str | None, typer.Option(help="The trial's learner, if the sweep has several.")] = None,
    teacher: Annotated[str | None, typer.Option(help="The trial's teacher, if the sweep has several.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The trial's seed. By default the lowest stored.")] = None,
    beside: Beside = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Write a web page that shows each round of a stored trial.

    The trial is run again. The exit status is 1 if its counts differ from the stored ones.
    """
    from teachsim.cli.running import Group, Plan, Runner
    from teachsim.registry.plugins import load_plugins
    from teachsim.sweeps.replaying import stored_trials

    load_plugins(plugins)
    choices = {"task": task, "learner": learner, "teacher": teacher, "seed": seed}
    with redirect_stdout(sys.stderr):  # a plugin's prints must not mix with the results
        found = stored_trials(folder, out, choices, parse_beside(beside) or None)
    plans = [Plan(f"{one.setup.teacher.name}, seed {one.setup.seed}", one.setup, stored=one) for one in found]
    raise typer.Exit(Runner(len(plans), as_json).run([Group(plans, out)]))


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


def export(
    folder: Folder,
    file_format: Annotated[
        Format | None, typer.Option("--format", help="By default jsonl if --out ends in .jsonl, else csv.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write to this file instead of printing.")] = None,
    superseded: Annotated[
        bool, typer.Option("--superseded", help="Include trials that were run with older settings or code.")
    ] = False,
    transcripts: Annotated[bool, typer.Option("--transcripts", help="Include the stored transcripts.")] = False,
) -> None:
    """Print a sweep's records as CSV or JSON lines."""
    from teachsim.sweeps.results import save_rows, write_csv, write_json_lines
    from teachsim.sweeps.store import Store

    as_lines = file_format is Format.JSONL or (file_format is None and out is not None and out.suffix == ".jsonl")
    write = write_json_lines if as_lines else write_csv
    with Store(folder) as store:
        rows = store.rows(superseded, transcripts)
        if out is None:
            write(rows, sys.stdout)
            return
        with writing(out := out.expanduser()):
            make_room(out, store.path)
        save_rows(rows, out, write)
    if file_format is None and not as_lines and out.suffix.lower() not in ("", ".csv", ".txt"):
        print(f"warning: {out} is CSV, whatever its name; the other format is jsonl", file=sys.stderr)


def make_room(out: Path, store: Path) -> None:
    """Make the folder of a file that is about to be written, and refuse to overwrite the store."""
    if out.exists() and out.samefile(store):
        raise InputError(f"{out} is the store itself; choose another --out")
    out.parent.mkdir(parents=True, exist_ok=True)
