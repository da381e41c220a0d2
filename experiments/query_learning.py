"""How do the classical learners' queries grow with the size of the target, beside their bounds?"""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import pandas as pd
import typer
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from teachsim import InputError, Linear
from teachsim.agents.learners import cutting_plane, elimination, halving, parity, perceptron, winnow
from teachsim.agents.learners.cdnf import cdnf_bound
from teachsim.agents.learners.horn import horn_bound
from teachsim.agents.learners.monotone_dnf import monotone_dnf_bound
from teachsim.agents.learners.obdd import obdd_bound
from teachsim.analysis.style import GREY, add_legend, plain, tidy
from teachsim.analysis.table import aligned
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.support import Budget, Plugins
from teachsim.cube.formats.choosing import read_functions
from teachsim.registry.building import build_learner, build_teacher
from teachsim.registry.plugins import load_plugins
from teachsim.sweeps.cells import Cell

NAME = "query-learning"
FILE_LEARNERS = ["obdd", "cdnf"]
_KINDS = {"equivalence_queries": ("#0072B2", "o"), "membership_queries": ("#D55E00", "s")}


class Family(NamedTuple):
    learner: str
    task: str
    """With ``{}`` for the size."""
    size_name: str
    sizes: Sequence[int]
    bound: Callable[[int], Sequence[int]]
    """The most equivalence queries and, for an active learner, the most membership queries."""


def _mistakes(bound: Callable[[int], int]) -> Callable[[int], Sequence[int]]:
    return lambda size: [bound(size) + 1]  # and the last "yes"


def _perceptron_bound(d: int) -> int:
    return int(perceptron.mistake_bound(Linear([1] * d, -(d // 2 + 1))))


_DOUBLING = (4, 8, 16, 32, 64)
FAMILIES = (
    Family("monotone-dnf", "monotone-dnf:d=20,terms={},k=4", "terms", _DOUBLING, lambda n: monotone_dnf_bound(20, n)),
    Family("horn", "horn:d=20,rules={}", "rules", _DOUBLING[:-1], lambda n: horn_bound(20, n)),
    Family("cdnf", "decision-tree:d=16,depth={}", "depth", (2, 3, 4, 5), lambda h: cdnf_bound(16, 2**h, 2**h)),
    Family("obdd", "comparator:m={}", "m", _DOUBLING, lambda m: obdd_bound(2 * m, 3 * m + 1)),
    Family("elimination", "conjunction:d={},k=3", "d", _DOUBLING, _mistakes(elimination.mistake_bound)),
    Family("parity", "parity:d={},k=3", "d", _DOUBLING, _mistakes(parity.mistake_bound)),
    Family("halving", "conjunction:d={},k=2", "d", (3, 4, 6, 8), _mistakes(lambda d: halving.mistake_bound(3**d + 1))),
    Family("winnow", "disjunction:d={},k=3", "d", _DOUBLING, _mistakes(lambda d: winnow.mistake_bound(d, 3))),
    Family("perceptron", "majority:d={}", "d", (3, 5, 9, 17), _mistakes(_perceptron_bound)),
    Family(
        "cutting-plane",
        "comparator:m={}",
        "m",
        (2, 4, 8, 16),
        _mistakes(lambda m: cutting_plane.mistake_bound(2 * m, 2**m)),
    ),
)


def query_learning(
    folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Learn every output of every file in here, and print a table.")
    ] = None,
    learner: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="A learner. By default all, or obdd and cdnf with --folder."),
    ] = None,
    teacher: Annotated[
        str, typer.Option(metavar="SPEC", help="The teacher that gives the counterexamples.")
    ] = "first-counterexample",
    seeds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The number of seeds. By default 7, or 1 with --folder.")
    ] = None,
    budget: Budget = None,
    time_limit: Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="The time limit of each trial.")] = 60,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Count queries against size, with the bounds drawn in; or, with --folder, on your own files."""
    load_plugins(plugins)
    experiment = Experiment(NAME, out, jobs)

    def cell(task: str, name: str) -> Cell:
        return experiment.cell(task, name, teacher, budget=budget)

    def run(cells: list[Cell], default_seeds: int) -> pd.DataFrame:
        return experiment.run([(cell, range(seeds or default_seeds)) for cell in cells], time_limit)

    if folder is None:
        families = _chosen(learner)
        if not build_teacher(teacher).piece.answers_equivalence:
            raise InputError(f"the bounds count equivalence queries, which the teacher {teacher!r} does not answer")
        frame = run([cell(family.task.format(size), family.learner) for family in families for size in family.sizes], 7)
        print(*aligned(_family_rows(frame, families), 3), sep="\n")
        experiment.save_plot(_plot(frame, families, teacher))
    else:
        names = list(dict.fromkeys(learner or FILE_LEARNERS))
        for name in names:
            build_learner(name)  # a misspelt one must not pass for one that these files do not suit
        labels, skipped = _tasks_in(folder.expanduser(), experiment.folder)
        cells, refused = [], []
        for task, name in product(labels, names):
            try:
                cells.append(cell(task, name))
            except InputError as error:
                refused.append(str(error))
        if not cells:
            raise InputError(refused[0])
        frame = run(cells, 1)
        notes = [f"skipped: {reason}" for reason in dict.fromkeys(skipped + refused)]
        print(*aligned(_file_rows(frame, labels), 3), *notes, sep="\n")
        experiment.save_plot(_plot_files(frame), f"{NAME}-files")
    experiment.finish()


def _chosen(learners: list[str] | None) -> list[Family]:
    known = [family.learner for family in FAMILIES]
    if strangers := [name for name in learners or () if name not in known]:
        raise InputError(f"there is no bound for {strangers[0]!r}; choose from {', '.join(known)}, or give --folder")
    return [family for family in FAMILIES if family.learner in (learners or known)]


def _tasks_in(folder: Path, out: Path) -> tuple[dict[str, str], list[str]]:
    """A short label for each task, and why any file was left out."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    labels: dict[str, str] = {}
    skipped = []
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder)
        is_result = path.parent != folder and path.parent.samefile(out)
        if is_result or any(part.startswith(".") for part in name.parts):
            continue
        try:
            outputs = range(read_functions(path).n_outputs)
        except InputError as error:
            skipped.append(str(error))
        else:
            labels |= {f"file:path={path},output={output}": f"{name} [{output}]" for output in outputs}
    if not labels:
        raise InputError("; ".join([f"{folder} holds no readable task", *skipped[:1]]))
    return labels, skipped


def _endings(trials: pd.DataFrame) -> str:
    counts = trials["failure"].fillna(trials["outcome"]).value_counts()
    return ", ".join(ending if len(counts) == 1 else f"{count} {ending}" for ending, count in counts.items())


def _most(trials: pd.DataFrame, column: str) -> str:
    counts = trials[column].dropna()
    return f"{int(counts.max()):,}" if len(counts) else ""


def _trials_of(frame: pd.DataFrame, family: Family, size: int) -> pd.DataFrame:
    return frame[(frame["learner"] == family.learner) & (frame["task"] == family.task.format(size))]


def _family_rows(frame: pd.DataFrame, families: list[Family]) -> list[list[str]]:
    rows = [["learner", "task", "outcome", "most equivalence", "bound", "most membership", "bound"]]
    for family in families:
        for size in family.sizes:
            trials = _trials_of(frame, family, size)
            pairs = [(_most(trials, kind), f"{most:,}") for kind, most in zip(_KINDS, family.bound(size), strict=False)]
            counts = [text for pair in [*pairs, ("", "")][:2] for text in pair]
            rows.append([family.learner, family.task.format(size), _endings(trials), *counts])
    return rows


def _file_rows(frame: pd.DataFrame, labels: dict[str, str]) -> list[list[str]]:
    rows = [["file [output]", "learner", "outcome", "inputs", "samples", "equivalence", "membership", "seconds"]]
    for (task, learner), trials in frame.groupby(["task", "learner"], sort=False):
        counts = [_most(trials, column) for column in ("inputs", "samples", *_KINDS)]
        rows.append([labels[task], learner, _endings(trials), *counts, f"{trials['seconds'].max():.2f}"])
    return rows


def _plot(frame: pd.DataFrame, families: list[Family], teacher: str) -> Axes:
    columns = min(len(families), 4)
    rows = -(-len(families) // columns)
    figure = Figure(figsize=(3.3 * columns, 2.8 * rows), layout="constrained")
    for place, family in enumerate(families, 1):
        ax = tidy(figure.add_subplot(rows, columns, place))
        bounds = zip(*map(family.bound, family.sizes), strict=True)
        # Squares are hollow, since the two counts can be equal.
        for (kind, (colour, marker)), bound in zip(_KINDS.items(), bounds, strict=False):
            ax.plot(family.sizes, bound, "--", color=colour, linewidth=1)
            for size in family.sizes:
                trials = _trials_of(frame, family, size).dropna(subset=kind)
                for exact, counts in trials[kind].astype(float).groupby(trials["outcome"] == "exact"):
                    style = {"ms": 6, "mfc": "none"} if marker == "s" else {"ms": 4}
                    ax.plot([size] * len(counts), counts, marker if exact else "^", color=colour, alpha=0.6, **style)
        ax.set(xscale="log", xlabel=family.size_name, ylabel="queries")
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)  # a learner may ask no membership query at all
        ax.set_xticks(family.sizes, map(str, family.sizes))
        ax.set_xticks([], minor=True)
        ax.set_ylim(-0.5, 2 * ax.dataLim.ymax)
        lost = _uncounted(frame[frame["learner"] == family.learner])
        ax.set_title(f"{family.learner}{lost}\non {family.task.format(family.size_name.upper())}", fontsize="small")
    handles = [_handle(kind.replace("_", " "), colour, marker) for kind, (colour, marker) in _KINDS.items()]
    handles[1].set_markerfacecolor("none")
    handles += [Line2D([], [], color=GREY, linestyle="--", linewidth=1, label="bound")]
    handles += _inexact_handle(frame)
    figure.legend(
        handles=handles,
        title=plain(f"one point a trial, with {teacher}"),
        loc="outside lower center",
        ncols=4,
        frameon=False,
    )
    return ax


def _plot_files(frame: pd.DataFrame) -> Axes:
    ax = tidy(Figure(figsize=(5.6, 4.2)).add_subplot())
    handles = []
    for index, (learner, trials) in enumerate(frame.groupby("learner", sort=False)):
        colour, exact = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")[index % 4], trials["outcome"] == "exact"
        for some, marker in ((trials[exact], "osDP"[index % 4]), (trials[~exact], "^")):
            inputs, samples = some[["inputs", "samples"]].dropna().to_numpy(float).T
            ax.plot(inputs + 0.2 * index, samples, marker, color=colour, alpha=0.5, ms=4)
        label = f"{learner}: {exact.sum()} of {len(exact)} exact{_uncounted(trials)}"
        handles.append(_handle(plain(label), colour, "osDP"[index % 4]))
    ax.set_yscale("symlog", linthresh=1, linscale=0.3)
    ax.set(xlabel="inputs", ylabel="samples, one point a trial", ylim=(0, 2 * max(1, ax.dataLim.ymax)))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    add_legend(ax, handles + _inexact_handle(frame))
    return ax


def _uncounted(trials: pd.DataFrame) -> str:
    """A note on the trials that left no counts to draw, such as time-outs."""
    lost = trials[trials["samples"].isna()]
    return f" ({len(lost)} not drawn: {_endings(lost)})" if len(lost) else ""


def _inexact_handle(frame: pd.DataFrame) -> list[Line2D]:
    return [_handle("not exact", GREY, "^")] if (frame.dropna(subset="samples")["outcome"] != "exact").any() else []


def _handle(label: str, colour: str, marker: Any) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="", label=label)


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, query_learning, argv)


if __name__ == "__main__":
    main()
