"""What the scripts of experiments/ share: a folder with a store, the sweeps that fill it, and their plots."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import chdir, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from teachsim.cli.support import run_command
from teachsim.core.exceptions import InputError
from teachsim.loop.options import Options
from teachsim.sweeps.cells import Cell, CellMaker
from teachsim.sweeps.results import PROVENANCE, save_rows, write_json_lines
from teachsim.sweeps.runner import Execution, Work, run_cells
from teachsim.sweeps.store import FILE_NAME, Store

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the records and the plots go.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The number of worker processes. By default one for each core.")
]


class Experiment:
    """The folder in which an experiment stores its trials. Trials that it already holds are not run again.

    The constructor makes the folder, and refuses one that cannot be written.

    Args:
        name: What ``teachsim experiment`` calls the experiment.
        out: The folder.
        jobs: The number of worker processes. By default there is one for each core.
        trains: Whether the trials are long trainings, which run one at a time and show their own progress. They run
            with the folder as the working directory. Their specs then name files by relative paths, so the stored
            trials are still found after the folder has moved.
    """

    def __init__(self, name: str, out: Path, jobs: int | None = None, trains: bool = False) -> None:
        self.name, self.folder = name, out.expanduser()
        self.interrupted = False
        self._execution = Execution(1, progress=False) if trains else Execution(jobs)
        self._working_folder = self.folder.absolute() if trains else Path()
        self._maker = CellMaker(os.getcwd() if trains else "")
        self._rows: dict[tuple[str, int], dict[str, Any]] = {}
        self._tried: set[str] = set()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = "it is a file, not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"cannot write to {self.folder}: {cause}") from None
        if not os.access(self.folder, os.W_OK):
            raise InputError(f"cannot write to {self.folder}: it is read-only")

    def cell(self, task: str, learner: str, teacher: str, **options: Any) -> Cell:
        """Make a cell, with the options of ``teachsim.run``. Raises ``InputError`` if the pieces do not fit."""
        with chdir(self._working_folder), redirect_stdout(sys.stderr):  # a plugin's prints are not results
            return self._maker.make(task, learner, teacher, Options(**options))

    def run(self, work: Work, time_limit: float | None = None) -> "pd.DataFrame":
        """Run these cells and seeds, and return their records in that order. After Ctrl-C, return those finished."""
        from teachsim.sweeps.frame import rows_to_frame

        keys = {cell.key for cell, _ in work}
        # What failed in an earlier run gets another chance, and what failed in this one does not.
        execution = replace(self._execution, time_limit=time_limit, retry_failed=not keys & self._tried)
        self._tried |= keys
        try:
            if not self.interrupted:
                out = self.folder.absolute()
                with chdir(self._working_folder):
                    run_cells(out, work, execution, {}, _command(self.name))
        except KeyboardInterrupt:
            self.interrupted = True
            print("Interrupted. The finished trials are kept, and the same command goes on.", file=sys.stderr)
        stored = {(row["task"], row["learner"], row["teacher"], row["seed"]): row for row in self.stored_trials()}
        rows = {
            (cell.key, seed): stored[place]
            for cell, seeds in work
            for seed in seeds
            if (place := (cell.task.given, cell.learner.given, cell.teacher.given, seed)) in stored
        }
        self._rows |= rows
        if not rows:
            self.finish()
        return rows_to_frame(list(rows.values()), PROVENANCE)

    def stored_trials(self) -> list[dict[str, Any]]:
        """The record of each current trial in the folder."""
        if not (self.folder / FILE_NAME).exists():
            return []
        with Store(self.folder) as store:
            return list(store.rows())

    def save_plot(self, ax: "Axes", name: str | None = None) -> None:
        """Saves the whole figure that the axes belong to."""
        from teachsim.analysis.style import save

        paths = [self.folder / f"{name or self.name}.{suffix}" for suffix in ("png", "pdf")]
        save(ax, paths)
        print(f"Wrote {paths[0]} and {paths[1].name}.", file=sys.stderr)

    def finish(self) -> NoReturn:
        """Write this run's records, and exit: with 1 if a trial raised or crashed, and 130 after Ctrl-C."""
        if self._rows:
            save_rows(self._rows.values(), self.folder / "records.jsonl", write_json_lines)
        first: dict[tuple[str, str], str] = {}  # later messages tend to differ only in the size
        for row in self._rows.values():
            if row["failure"] in ("raised", "crashed"):
                named = row["learner"] in row["message"] or row["teacher"] in row["message"]
                who = "" if named else f"learner {row['learner']!r} with teacher {row['teacher']!r}: "
                first.setdefault((row["learner"], row["teacher"]), who + row["message"])
        for message in dict.fromkeys(first.values()):
            print(f"error: {message}", file=sys.stderr)
        raise typer.Exit(130 if self.interrupted else int(bool(first)))


def _command(name: str) -> str:
    return shlex.join(["teachsim", "experiment", name, *_arguments])


_arguments: list[str] = []


def run_experiment(name: str, function: Callable[..., Any], argv: Sequence[str] | None) -> None:
    """Run an experiment's function as a command. ``argv`` is None if the script was started by its path."""
    _arguments[:] = sys.argv[1:] if argv is None else argv
    run_command(function, _arguments, None if argv is None else f"teachsim experiment {name}")
