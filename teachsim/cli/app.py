"""The commands, by name. Each imports what it needs when it runs, which keeps ``--help`` fast."""

from collections.abc import Sequence
from typing import Annotated

import typer

import teachsim
from teachsim.cli import bounds, figures, listing, logic, proofs, stores, tasks, trials
from teachsim.cli.support import new_app, run_app

app = new_app(no_args_is_help=True)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"teachsim {teachsim.__version__}")
        raise typer.Exit


# If --help has no default, Typer imports Pydantic to check its absence, which doubles the time of a quick command.
@app.callback(context_settings={**app.info.context_settings, "default_map": {"help": False}})  # type: ignore[dict-item]
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """How many examples does this learner need, from this teacher, until it is right on every input?"""


app.command("run")(trials.run)
app.command("verify")(tasks.verify)
app.command("check")(proofs.check)
app.command("checker")(proofs.checker)
app.command("predict")(tasks.predict)
app.command("inspect")(tasks.inspect)
app.command("bound")(bounds.bound)
app.command("sweep")(stores.sweep)
app.command("plot")(figures.plot)
app.command("report")(figures.report)
app.command("compare")(figures.compare)
app.command("export")(stores.export)
app.command("replay")(stores.replay)
typer.Typer.command(app, "list", cls=listing.ListCommand)(listing.list_pieces)
app.add_typer(logic.app, name="logic")
app.command(
    "experiment",
    context_settings={"allow_extra_args": True, "allow_interspersed_args": False},
)(trials.experiment)


def main(argv: Sequence[str] | None = None) -> None:
    run_app(app, argv, "teachsim")
