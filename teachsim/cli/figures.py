"""The commands that plot a sweep's trials, and test groups of them against each other."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teachsim.cli.stores import Folder, make_room
from teachsim.cli.support import AsJson, writing
from teachsim.core.exceptions import InputError
from teachsim.files.writing import write_text

if TYPE_CHECKING:
    import pandas as pd

_FORMATS = ("png", "pdf", "svg")
AxisOption = Annotated[
    str | None,
    typer.Option(
        "--x", metavar="OPTION", help="Plot against this option of the task, learner or teacher, such as width."
    ),
]


def plot(
    folder: Folder,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. By default plots/ in the sweep's folder.")
    ] = None,
    x: AxisOption = None,
) -> None:
    """Draw a sweep's plots as PNG, PDF and SVG."""
    frame = _load(folder)
    from teachsim.analysis.axes import worth_an_axis
    from teachsim.analysis.pages import plan_plots
    from teachsim.analysis.style import save
    from teachsim.analysis.summary import schedule_warning, summarise

    out = (out or Path(folder) / "plots").expanduser()
    summaries, plots = summarise(frame), plan_plots(frame, x)
    if warning := schedule_warning(summaries):
        print(f"warning: {warning}", file=sys.stderr)
    if x is None and (options := worth_an_axis(summaries)):
        print(f"To plot against an option, add {' or '.join(f'--x {name}' for name in options)}.", file=sys.stderr)
    with writing(out):
        if out.exists() and not out.is_dir():
            raise InputError(f"--out must be a folder, and {out} is a file")
        out.mkdir(parents=True, exist_ok=True)
    for planned in plots:
        ours = re.compile(rf"{planned.name}(-\d+)?\.({'|'.join(_FORMATS)})")
        older = {path for path in out.glob("*") if ours.fullmatch(path.name)}
        for name, figure in planned.pages():
            paths = [out / f"{name}.{suffix}" for suffix in _FORMATS]
            save(figure.axes[0], paths)
            print(*paths, sep="\n")
            older -= set(paths)
        if planned.note:
            print(f"{planned.name}: {planned.note}", file=sys.stderr)
        if older:
            print(
                f"warning: from an earlier run, and not redrawn: {', '.join(sorted(map(str, older)))}", file=sys.stderr
            )


def report(
    folder: Folder,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write. By default report.html in the sweep's folder.")
    ] = None,
    x: AxisOption = None,
) -> None:
    """Write one HTML page with a sweep's plots and tables.

    The page also has the commands that reproduce them.
    """
    frame = _load(folder)
    from teachsim.analysis.report import render_report
    from teachsim.sweeps.store import Store

    with Store(folder) as store:
        sweeps = store.sweeps()
    out = (out or Path(folder)).expanduser()
    with writing(out):
        out = out / "report.html" if out.is_dir() else out
        make_room(out, store.path)
    write_text(out, render_report(frame, sweeps, folder, x))
    print(out)


def compare(
    folder: Folder,
    first: Annotated[
        str, typer.Argument(metavar="FIRST", help="A task, learner or teacher, or an option's value, such as width=8.")
    ],
    second: Annotated[
        str,
        typer.Argument(
            metavar="SECOND", help="The group to compare it with. Join several conditions as in 'mlp + iid'."
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Test which of two groups of trials needs fewer samples."""
    frame = _load(folder)
    from teachsim.analysis.comparison import compare_groups
    from teachsim.analysis.table import comparison_table

    tests = compare_groups(frame, first, second)
    if as_json:
        print(json.dumps(tests.astype(object).where(tests.notna(), None).to_dict("records")))
    else:
        print(comparison_table(tests))


def _load(folder: str) -> "pd.DataFrame":
    from teachsim.sweeps.results import load

    frame = load(folder)
    if frame.empty:
        raise InputError(f"{folder} holds no trials yet")
    return frame
