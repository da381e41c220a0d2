"""How many words does it take to learn an automaton, and how often does testing accept a wrong one?"""

import itertools
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import pandas as pd
import typer
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from teachsim.analysis.bands import binomial_interval
from teachsim.analysis.estimates import median_samples
from teachsim.analysis.style import GREY, Look, plain
from teachsim.analysis.table import aligned
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Preset, Seeds, expanded, panels
from teachsim.cli.support import Plugins
from teachsim.registry.plugins import load_plugins
from teachsim.sweeps.cells import Cell

NAME = "automata-learning"
CONFIDENCE = 0.95


class Settings(NamedTuple):
    states: list[int]
    seeds: int
    budget: int
    costs: list[int]
    tester_seeds: int


PRESETS = {
    "quick": Settings([4, 8, 16, 32], 7, 20_000, [30, 300, 3000], 10),
    "full": Settings([4, 8, 16, 32, 64, 128], 15, 100_000, [100, 1000, 10_000, 100_000], 40),
}


class Method(NamedTuple):
    label: str
    learner: str
    teacher: str
    look: Look
    schedule: str | None = None


METHODS = (
    Method("random words (rpni)", "rpni", "iid", Look("#D55E00", "o"), "geometric:ratio=1.25"),
    Method("characteristic sample (rpni)", "rpni", "teaching-set", Look("#009E73", "P")),
    Method("queries (l-star)", "l-star", "first-counterexample", Look("#E69F00", "s")),
    Method("queries (l-sharp)", "l-sharp", "first-counterexample", Look("#0072B2", "D")),
)
FAMILIES = {"DFA": "random-dfa:states={},symbols=4", "Mealy machine": "random-mealy:states={},symbols=4"}
MACHINES = [
    "tomita:n=3",
    "random-mealy:states=20,symbols=2,outputs=2",
    "regex:pattern=[ab]*abbabaa[ab]*",
    "random-dfa:states=20,symbols=2",
]
TESTERS = {
    "w-method": Look("#0072B2", "s"),
    "wp-method": Look("#56B4E9", "D"),
    "random-walk": Look("#D55E00", "o"),
    "random-wp": Look("#009E73", "P"),
}
PROOF = "first-counterexample"


def automata_learning(
    preset: Preset = "quick",
    part: Annotated[
        Literal["samples", "testers", "both"], typer.Option(help="Which of the two figures to make.")
    ] = "both",
    states: Annotated[
        list[int] | None, typer.Option(min=1, metavar="N", help="A size of the random machines. May be repeated.")
    ] = None,
    machine: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="An automaton for the study of testers. May be repeated.")
    ] = None,
    learner: Annotated[str, typer.Option(metavar="SPEC", help="The learner in the study of testers.")] = "l-sharp",
    cost: Annotated[
        list[int] | None,
        typer.Option(
            min=1, metavar="N", help="The symbols and resets that a tester may spend on a hypothesis. May be repeated."
        ),
    ] = None,
    seeds: Seeds = None,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Count the samples that automata take to learn, and how often conformance testers accept a wrong one."""
    load_plugins(plugins)
    settings, experiment = PRESETS[preset], Experiment(NAME, out, jobs)
    sizes, costs = sorted(set(states or settings.states)), sorted(set(cost or settings.costs))
    # All cells are made first, so that a mistake in an option is refused before anything runs.
    sample_cells = [] if part == "testers" else _sample_cells(experiment, sizes, settings.budget)
    tester_cells = [] if part == "samples" else _tester_cells(experiment, expanded(machine or MACHINES), learner, costs)
    if sample_cells:
        frame = experiment.run([(cell, range(seeds or settings.seeds)) for cell in sample_cells])
        medians = median_samples(frame, confidence=CONFIDENCE).set_index(["task", "learner", "teacher"])
        print(*aligned(_sample_rows(medians, sizes), 1), sep="\n")
        experiment.save_plot(_plot_samples(medians, sizes, settings.budget))
    if tester_cells and not experiment.interrupted:
        rates = wrong_acceptances(experiment.run([(c, range(seeds or settings.tester_seeds)) for c in tester_cells]))
        print(*aligned(_tester_rows(rates, costs), 2), sep="\n")
        experiment.save_plot(_plot_testers(rates, costs, learner), "conformance-testers")
    experiment.finish()


def _sample_cells(experiment: Experiment, sizes: list[int], budget: int) -> list[Cell]:
    return [
        experiment.cell(family.format(size), method.learner, method.teacher, budget=budget, schedule=method.schedule)
        for family, size, method in itertools.product(FAMILIES.values(), sizes, METHODS)
    ]


def _median(medians: pd.DataFrame, task: str, method: Method) -> pd.Series:
    """The row of one cell. It is blank if the run was interrupted before that cell."""
    return medians.reindex([(task, method.learner, method.teacher)]).iloc[0]


def _sample_rows(medians: pd.DataFrame, sizes: list[int]) -> list[list[str]]:
    rows = [["median samples (95% interval)", *(method.label for method in METHODS)]]
    for family, size in itertools.product(FAMILIES.values(), sizes):
        texts = (_median(medians, family.format(size), method)["text"] for method in METHODS)
        rows.append([family.format(size), *("" if pd.isna(text) else text for text in texts)])
    return rows


def _plot_samples(medians: pd.DataFrame, sizes: list[int], budget: int) -> Axes:
    axes = panels(1, len(FAMILIES))
    axes[1].sharey(axes[0])
    for ax, (kind, family) in zip(axes, FAMILIES.items(), strict=True):
        for method in METHODS:
            cells = pd.DataFrame([_median(medians, family.format(size), method) for size in sizes])
            median, low, high = (cells[name].astype("Float64").astype(float) for name in ("median", "low", "high"))
            colour, marker = method.look
            ax.plot(sizes, median, color=colour, marker=marker, markersize=5, label=method.label)
            ax.fill_between(sizes, low, high.fillna(budget), color=colour, alpha=0.15, linewidth=0)
            if short := list(itertools.compress(sizes, cells["budget"] > 0)):
                label = "some trials used up the budget"
                ax.plot(short, [budget] * len(short), "^", color=colour, markerfacecolor="none", label=label)
        ax.set(xscale="log", yscale="log", xlabel="states", title=f"random {kind}, 4 symbols")
        _label_ticks(ax, sizes)
    axes[0].set_ylabel("samples until exact\n(median, 95% interval)")
    _legend_below(axes, 2, "random words are checked each time that their number grows by a quarter")
    return axes[0]


def _capped(tester: str, cost: int) -> str:
    return f"{tester}:max_cost={cost}"


def _tester_cells(experiment: Experiment, machines: list[str], learner: str, costs: list[int]) -> list[Cell]:
    teachers = [PROOF, *itertools.starmap(_capped, itertools.product(TESTERS, costs))]
    return [experiment.cell(machine, learner, teacher) for machine in machines for teacher in teachers]


class Rate(NamedTuple):
    wrong: int
    trials: int
    undecided: int
    """Trials that ended neither with a proof nor with an acceptance. They are not among ``trials``."""

    def __str__(self) -> str:
        return f"{self.wrong} of {self.trials}" + (f" ({self.undecided} unfinished)" if self.undecided else "")


Rates = dict[str, dict[str, Rate]]


def wrong_acceptances(frame: pd.DataFrame) -> Rates:
    """For each task and teacher, how many trials ended with the teacher accepting a machine that was refuted."""
    rates: Rates = {}
    for (task, teacher), trials in frame.groupby(["task", "teacher"], sort=False):
        exact = int((trials["outcome"] == "exact").sum())
        wrong = int((trials["accepted"].eq(True) & (trials["outcome"] == "stalled")).sum())
        rates.setdefault(task, {})[teacher] = Rate(wrong, wrong + exact, len(trials) - wrong - exact)
    return rates


def _names(rates: Rates) -> dict[str, str]:
    """A file goes by its name alone, unless another has the same."""
    names = {task: Path(task).name if Path(task).is_file() else task for task in rates}
    return names if len(set(names.values())) == len(names) else {task: task for task in rates}


def _tester_rows(rates: Rates, costs: list[int]) -> list[list[str]]:
    rows = [["wrong machines accepted", "teacher", *(f"cost {cost:,}" for cost in costs)]]
    for task, name in _names(rates).items():
        rows += [[name, tester, *(str(rates[task].get(_capped(tester, c), "")) for c in costs)] for tester in TESTERS]
        rows.append([name, "proof", *[str(rates[task].get(PROOF, ""))] * len(costs)])
    return rows


def _plot_testers(rates: Rates, costs: list[int], learner: str) -> Axes:
    columns = min(len(rates), 2)
    axes = panels(-(-len(rates) // columns), columns)
    if len(axes) > len(rates):
        axes.pop().remove()
    for ax, (task, name) in zip(axes, _names(rates).items(), strict=True):
        for place, (tester, look) in enumerate(TESTERS.items()):
            aside = 1.1 ** (place - 1.5)  # so that equal rates do not hide each other
            _draw_rates(ax, {cost * aside: rates[task].get(_capped(tester, cost)) for cost in costs}, tester, look)
        proof_at = 8 * costs[-1]
        _draw_rates(ax, {proof_at: rates[task].get(PROOF)}, "proof", Look(GREY, "*"))
        ax.set(xscale="log", ylim=(-0.04, 1.04), xlabel="symbols and resets for testing each hypothesis")
        ax.set_title(plain(name), fontsize="medium")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        _label_ticks(ax, costs)
        ax.set_xticks([*costs, proof_at], [*(f"{cost:,}" for cost in costs), "proof"])
    for ax in axes[::columns]:
        ax.set_ylabel("trials that accept a wrong machine")
    _legend_below(axes, 3 * columns, plain(f"hypotheses of {learner}; bars are 95% intervals"))
    return axes[0]


def _draw_rates(ax: Axes, rates: dict[float, Rate | None], label: str, look: Look) -> None:
    known = {x: rate for x, rate in rates.items() if rate and rate.trials}
    shares = [rate.wrong / rate.trials for rate in known.values()]
    ax.plot(list(known), shares, color=look.colour, marker=look.marker, markersize=5, linewidth=1.2, label=label)
    for x, rate in known.items():
        ax.vlines(x, *binomial_interval(rate.wrong, rate.trials, CONFIDENCE), color=look.colour, linewidth=0.8)


def _label_ticks(ax: Axes, values: list[int]) -> None:
    ax.set_xticks(values, [f"{value:,}" for value in values])
    ax.set_xticks([], minor=True)


def _legend_below(axes: list[Axes], columns: int, title: str) -> None:
    lines = {line.get_label(): line for ax in axes for line in ax.get_lines()}
    axes[0].figure.legend(
        handles=list(lines.values()), title=title, loc="outside lower center", ncols=columns, frameon=False
    )


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, automata_learning, argv)


if __name__ == "__main__":
    main()
