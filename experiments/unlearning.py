"""Start at an exact solution and train on a small random sample: which loss destroys exactness, and when?"""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from teachsim import CubeTask, InputError, Linear, make_task, register_learner, verify
from teachsim.agents.neural.logistic import Logistic
from teachsim.analysis.checkpoints import tracks
from teachsim.analysis.style import add_legend, plain
from teachsim.analysis.table import aligned
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Preset, Seeds, Tasks, expanded, panels, task_colours
from teachsim.cli.support import Plugins
from teachsim.cube.max_margin.boundary import boundary
from teachsim.registry.plugins import load_plugins

NAME = "unlearning"
LEARNER = "logistic-from"
PRESETS = {
    "quick": (["comparator:m=4"], (10, 100, 1000, 10_000), 20),
    "full": (["comparator:m=4", "comparator:m=6"], (10, 100, 1000, 10_000, 100_000), 50),
}
MAX_WEIGHT = 1 << 16
SAMPLES = (8, 64, 512)
LOSSES = ("cross-entropy", "hinge")
MARGINS = (1.0, 0.25)
"""The least margin at the start. From 1 up the hinge loss is flat, so only a smaller one puts it to the test."""


@dataclass(kw_only=True, eq=False)
class LogisticFrom(Logistic):
    """The logistic learner, with its first weights in the spec."""

    weights: list[float]
    bias: float

    def __post_init__(self) -> None:
        self.initial = Linear(self.weights, self.bias)
        super().__post_init__()


class Setting(NamedTuple):
    task: str
    margin: float
    loss: str
    steps: int


Verdicts = dict[tuple[Setting, int], Counter[str]]
"""For each setting and sample size, how many trials had each verdict."""


def unlearning(
    task: Tasks = None,
    preset: Preset = "quick",
    seeds: Seeds = None,
    learning_rate: Annotated[
        float, typer.Option(metavar="RATE", help="The learning rate of full-batch gradient descent.")
    ] = 0.5,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Take gradient steps from a linear task's max-margin solution, on uniform samples, and verify the result."""
    load_plugins(plugins)
    register_learner(LEARNER, "teachsim.experiments.unlearning:LogisticFrom")
    default_tasks, step_counts, default_seeds = PRESETS[preset]
    experiment = Experiment(NAME, out, jobs)
    # Every fit starts again from the exact weights, so one trial serves all the sample sizes.
    options = {"budget": SAMPLES[-1], "stop": "budget", "schedule": "geometric:ratio=8", "checkpoints": SAMPLES}
    work, settings = [], {}
    for spec, margin in itertools.product(expanded(task or default_tasks), MARGINS):
        starts = defaultdict(list)  # a random task has a start for each seed
        for seed in range(seeds or default_seeds):
            starts[_exact_start(spec, seed, margin)].append(seed)
        for loss, steps, start in itertools.product(LOSSES, step_counts, starts):
            learner = f"{LEARNER}:{start},loss={loss},steps={steps},learning_rate={learning_rate!r},warm_start=false"
            settings[spec, learner] = Setting(spec, margin, loss, steps)
            work.append((experiment.cell(spec, learner, "iid", **options), starts[start]))
    frame = experiment.run(work)
    verdicts: Verdicts = {(setting, n): Counter() for setting in settings.values() for n in SAMPLES}
    for names, setting in settings.items():
        for track in tracks(frame[(frame["task"] == names[0]) & (frame["learner"] == names[1])]):
            for n in SAMPLES:
                verdicts[setting, n][track[n].verdict] += 1
    print(_table(verdicts, step_counts), flush=True)
    experiment.save_plot(_plot(verdicts, step_counts))
    experiment.finish()


def _exact_start(spec: str, seed: int, margin: float) -> str:
    """The task's max-margin solution at this least margin, as options. It is proved exact as the learner holds it."""
    task = make_task(spec, seed=seed)
    if not isinstance(task, CubeTask) or (solution := boundary(task.structure).solution) is None:
        raise InputError(f"task {spec!r} is not a halfspace, so there are no exact weights to start from")
    if max(map(abs, (*solution.weights, solution.bias))) > MAX_WEIGHT:
        raise InputError(f"task {spec!r} needs weights above {MAX_WEIGHT:,}, where float32 would round the steps away")
    scaled = Linear([weight * margin for weight in solution.weights], solution.bias * margin)
    learner = Logistic()
    start = learner.to_hypothesis(learner.given_params(scaled))
    if verify(task, start).status != "exact":
        raise InputError(f"the solution of task {spec!r} is no longer exact in float32")
    return f"weights={'/'.join(repr(float(weight)) for weight in start.weights)},bias={float(start.bias)!r}"


def _lines(verdicts: Verdicts) -> list[tuple[str, float, str]]:
    return list(dict.fromkeys(setting[:3] for setting, _ in verdicts))


def _table(verdicts: Verdicts, step_counts: tuple[int, ...]) -> str:
    rows = [["task", "loss", "first margin", "samples", *(f"{steps:,} steps" for steps in step_counts)]]
    for (task, margin, loss), n in itertools.product(_lines(verdicts), SAMPLES):
        counts = [verdicts[Setting(task, margin, loss, steps), n] for steps in step_counts]
        rows.append([task, loss, f"{margin:g}", str(n), *(f"{count['exact']}/{count.total()}" for count in counts)])
    return "\n".join(["Trials proved exact after training; all were exact before", "", *aligned(rows, 2)])


def _plot(verdicts: Verdicts, step_counts: tuple[int, ...]) -> Axes:
    lines, colours = _lines(verdicts), task_colours([str(n) for n in SAMPLES])
    axes = panels(len(lines) // len(LOSSES), len(LOSSES))
    handles: list[Line2D] = []
    for ax, (task, margin, loss) in zip(axes, lines, strict=True):
        handles = []
        for n, size in zip(SAMPLES, (11, 8, 5), strict=True):  # nested markers stay visible where curves coincide
            counts = [verdicts[Setting(task, margin, loss, steps), n] for steps in step_counts]
            shares = [count["exact"] / count.total() if count else float("nan") for count in counts]
            handles += ax.plot(step_counts, shares, "o-", markersize=size, color=colours[str(n)], label=f"{n} samples")
        ax.set(xscale="log", ylim=(-0.06, 1.06), xlabel="steps", ylabel="share of trials exact")
        ax.set_title(f"{plain(task)}\n{loss}, from a margin of {margin:g}", fontsize="medium")
    add_legend(axes[len(LOSSES) - 1], handles)
    return axes[0]


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, unlearning, argv)


if __name__ == "__main__":
    main()
