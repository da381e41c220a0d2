"""Figure 1: how long does gradient flow take to be exact on a teaching set, and how many normalised steps?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.special import log_expit, logsumexp

from teachsim import CubeTask, Domain, Examples, Linear, Task, make_task
from teachsim.agents.learners.flow import Flow, check_time
from teachsim.analysis.style import add_legend, plain
from teachsim.analysis.table import aligned
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import Preset, Tasks, expanded, panels, task_colours
from teachsim.cli.support import Plugins
from teachsim.cube.max_margin.boundary import boundary
from teachsim.loop.schedule import Geometric
from teachsim.registry.plugins import load_plugins

NAME = "gradient-flow"
PRESETS = {"quick": ("comparator:m=2..7", 1e12, 1_000_000), "full": ("comparator:m=2..12", 1e26, 10_000_000)}
STEP_LENGTH = 0.1
CHECKS = Geometric(1.02)


@dataclass(frozen=True)
class Curve:
    moments: list[float]
    log_losses: list[float]
    """The losses as logarithms to base 10, since normalised steps take the loss below the smallest float."""
    exact_at: float | None


def gradient_flow(
    task: Tasks = None,
    preset: Preset = "quick",
    time: Annotated[float | None, typer.Option(metavar="T", help="Where the flow ends, such as 1e30.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, max=10**9, metavar="N", help="The most normalised steps.")] = None,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Train a halfspace from zero on each task's teaching set, and find when it is first proved exact."""
    load_plugins(plugins)
    default_tasks, default_time, default_steps = PRESETS[preset]
    time, steps = default_time if time is None else time, steps or default_steps
    check_time(time)
    experiment = Experiment(NAME, out, jobs)
    learner = f"gradient-flow:time={time!r}"
    cells = [experiment.cell(spec, learner, "teaching-set") for spec in expanded(task or [default_tasks])]
    frame = experiment.run([(cell, range(1)) for cell in cells])
    rows, curves = [["task", "examples", "flow time", "normalised steps"]], {}
    for trial in frame.to_dict("records"):
        if trial["outcome"] in ("error", "unrealizable", "undecided"):
            rows.append([trial["task"], str(trial["samples"]), trial["outcome"], ""])
            continue
        target = make_task(trial["task"])
        assert isinstance(target, CubeTask)
        examples = boundary(target.structure).examples  # what the teacher showed
        flow, stepped = curves[trial["task"]] = _flow(target, examples, time), _normalised(target, examples, steps)
        flow_text = f"> {time:.3g}" if flow.exact_at is None else f"{flow.exact_at:.3g}"
        steps_text = f"> {steps:,}" if stepped.exact_at is None else f"{stepped.exact_at:,}"
        rows.append([trial["task"], str(len(examples)), flow_text, steps_text])
    note = f"Steps have length {STEP_LENGTH}. They are checked 2% apart, so an earlier exact step can be missed."
    print("\n".join(["First proved exact, on the teaching set", "", *aligned(rows, 1), "", note]), flush=True)
    if curves:
        experiment.save_plot(_plot(curves))
    experiment.finish()


def _flow(task: Task, examples: Examples, time: float) -> Curve:
    flow = Flow(examples, time)
    moments = np.geomspace(min(0.1, time / 10), time, 300).tolist()
    return Curve(moments, [_log_loss(flow.hypothesis(moment), examples) for moment in moments], flow.first_exact(task))


def _normalised(task: Task, examples: Examples, steps: int) -> Curve:
    """Take normalised gradient steps, up to the first check that finds the halfspace exact."""
    from teachsim.agents.neural.logistic import Logistic

    learner = Logistic(normalised=True, learning_rate=STEP_LENGTH, init_scale=0)
    learner.start(Domain(task.n_inputs), np.random.default_rng(0))
    learner.update(examples)
    moments: list[float] = []
    log_losses = []
    while True:
        hypothesis = learner.to_hypothesis(learner.params)
        moments.append(taken := learner.steps_taken)
        log_losses.append(_log_loss(hypothesis, examples))
        exact = task.errors(hypothesis).verdict().status == "exact"
        if exact or taken == steps:
            return Curve(moments[1:], log_losses[1:], taken if exact else None)  # a log axis has no step 0
        learner.train(min(CHECKS.after(taken), steps) - taken)


def _log_loss(hypothesis: Linear, examples: Examples) -> float:
    margins = hypothesis.scores(examples.inputs) * (2 * examples.labels - 1)
    # From a margin of 40, log(1 + e^-m) is e^-m to float64's precision.
    logs = np.where(margins < 40, np.log(-log_expit(np.minimum(margins, 40))), -margins)
    return float(logsumexp(logs, b=1 / len(examples)) / np.log(10))


def _plot(curves: dict[str, tuple[Curve, Curve]]) -> Axes:
    axes, colours = panels(1, 2), task_colours(list(curves))
    for task, pair in curves.items():
        for ax, curve in zip(axes, pair, strict=True):
            ax.plot(curve.moments, curve.log_losses, color=colours[task])
            if curve.exact_at:
                height = np.interp(np.log(curve.exact_at), np.log(curve.moments), curve.log_losses)
                ax.plot(curve.exact_at, height, "o", color=colours[task], markeredgecolor="white", zorder=3)
    axes[0].set(xscale="log", xlabel="time", ylabel="log₁₀ of the training loss", title="Gradient flow")
    axes[1].set(xscale="log", xlabel="steps", title="Normalised steps")
    handles = [Line2D([], [], color=colour, label=plain(task)) for task, colour in colours.items()]
    add_legend(axes[1], [*handles, Line2D([], [], color="black", marker="o", linestyle="", label="first exact")])
    return axes[0]


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, gradient_flow, argv)


if __name__ == "__main__":
    main()
