"""Can reinforcement learning find a better teacher than drawing levels uniformly, also for sizes that it never saw?"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import gymnasium
import pandas as pd
import typer

from teachsim import InputError
from teachsim.cli.experiment import Experiment, Jobs, Out, run_experiment
from teachsim.cli.presets import expanded
from teachsim.cli.support import Budget, Plugins
from teachsim.envs import TrainedPolicy, register_policy
from teachsim.experiments.teacher_ppo import HORIZON, N_ENVS, actor_of, new_model, train
from teachsim.experiments.teacher_scores import CANDIDATE_RULES, LEVEL_RULES, plot_scores, scoreboard
from teachsim.registry.plugins import load_plugins

NAME = "train-teacher"
DEFAULT_TASK = "comparator:m=5,levels=carry"
FIRST_SCORED_SEED = 1_000_000
"""Training starts on the few seeds from ``--seed`` up, and draws the rest from 2^53."""
_MOST_TRAININGS = 100

Env = gymnasium.Env[Any, Any]


def _count(text: str, least: int = 1, most: int | None = None) -> Any:
    return typer.Option(min=least, max=most, metavar="N", help=text)


def _specs(text: str) -> Any:
    return typer.Option(metavar="SPEC", help=f"{text} May be repeated, and may hold ranges.")


def train_teacher(
    task: Annotated[list[str] | None, _specs(f"A task with levels to train on. By default {DEFAULT_TASK}.")] = None,
    score_on: Annotated[list[str] | None, _specs("A task to score on. By default those of --task.")] = None,
    learner: Annotated[str, typer.Option(metavar="SPEC", help="A passive learner.")] = "max-margin",
    features: Annotated[
        bool,
        typer.Option("--features", help="Train a policy for any size. A second task, or --candidates, implies this."),
    ] = False,
    batch: Annotated[int, _count("The examples in each round, for all teachers.")] = 1,
    probes: Annotated[
        int, _count("The number of inputs of each level on which the policy measures the error rate.")
    ] = 16,
    candidates: Annotated[
        int | None, _count("Let the policy pick one of N inputs (Teaching-v0) instead of a level.")
    ] = None,
    distribution: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The distribution of the candidates. By default mixture: all levels alike."),
    ] = None,
    budget: Budget = 1000,
    steps: Annotated[int, _count("The number of steps in each training.")] = 60_000,
    seed: Annotated[int, _count("The seed of the first training.", 0, FIRST_SCORED_SEED - N_ENVS)] = 0,
    trainings: Annotated[
        int, _count("The number of policies to train, with consecutive seeds.", 1, _MOST_TRAININGS)
    ] = 1,
    seeds: Annotated[int, _count("The number of fresh seeds on which each teacher is scored.")] = 100,
    policy: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Score the policy.npz of an earlier run, without training. May be repeated."),
    ] = None,
    out: Out = Path("results") / NAME,
    plugins: Plugins = None,
    jobs: Jobs = None,
) -> None:
    """Train a teacher with PPO, and score it against uniform-levels and simple rules. Training needs the extra rl."""
    load_plugins(plugins)
    tasks = expanded(task or [DEFAULT_TASK])
    scored = expanded(score_on or tasks)
    features = features or candidates is not None or len({*tasks, *scored}) > 1
    make_env = _env_maker(learner, batch, probes, candidates, distribution, budget)
    if seed + trainings - 1 > FIRST_SCORED_SEED - N_ENVS:
        raise InputError(f"the trainings' seeds would reach those of scoring, from {FIRST_SCORED_SEED:,}; lower --seed")
    if policy and trainings > 1:
        raise InputError("--policy scores without training, so it takes no --trainings; repeat --policy instead")

    names = _numbered("ppo", range(len(policy)) if policy else range(seed, seed + trainings))
    scoring_env = make_env(task=scored, features=True)
    rules = CANDIDATE_RULES if candidates else LEVEL_RULES
    for name, rule in rules.items():
        register_policy(name, rule, scoring_env)
    make_training_env = partial(make_env, task=tasks, features=features)
    if policy:
        _register_saved(dict(zip(names, policy, strict=True)), partial(make_env, task=tasks), scoring_env)
    else:
        new_model(make_training_env, seed)  # a missing extra or a bad task is named before anything is written
    experiment = Experiment(NAME, out, jobs)
    cell = partial(experiment.cell, learner=learner, budget=budget)
    baselines = [cell(each, teacher=name) for each in scored for name in (f"uniform-levels:batch={batch}", *rules)]
    episodes = {}
    if not policy:
        files = {name: experiment.folder / f"{name.replace('ppo', 'policy')}.npz" for name in names}
        for number, name in enumerate(names):
            episodes[name] = _train_into(files[name], make_training_env, seed + number, steps)
        _register_saved(files, partial(make_env, task=tasks), scoring_env)

    cells = [cell(each, teacher=name) for each in scored for name in names] + baselines
    frame = experiment.run([(each, range(FIRST_SCORED_SEED, FIRST_SCORED_SEED + seeds)) for each in cells])
    try:
        boards = (
            f"{learner} on {name}, seeds from {FIRST_SCORED_SEED:,}\n\n{scoreboard(trials, names)}"
            for name, trials in frame.groupby("task", sort=False)
        )
        print("\n\n".join(boards), flush=True)
    finally:  # a reader that closed the pipe still gets the plot
        experiment.save_plot(plot_scores(frame, episodes))
    experiment.finish()


def _env_maker(
    learner: str, batch: int, probes: int, candidates: int | None, distribution: str | None, budget: int | None
) -> Callable[..., Env]:
    """``gymnasium.make``, with all arguments but ``task`` and ``features``."""
    make = partial(gymnasium.make, learner=learner, budget=budget, sample_cost=1 / (HORIZON * batch))
    if candidates is None:
        if distribution is not None:
            raise InputError("--distribution says where candidates come from, so it needs --candidates")
        return partial(make, "teachsim/Curriculum-v0", batch=batch, probes=probes)
    if (batch, probes) != (1, 16):
        raise InputError("with --candidates, a round probes those and shows one, so leave out --batch and --probes")
    return partial(make, "teachsim/Teaching-v0", candidates=candidates, distribution=distribution or "mixture")


def _numbered(stem: str, numbers: range) -> list[str]:
    return [stem] if len(numbers) == 1 else [f"{stem}-{number}" for number in numbers]


def _train_into(file: Path, make_env: Callable[[], Env], seed: int, steps: int) -> pd.DataFrame:
    model = new_model(make_env, seed)
    episodes = train(model, steps, f"Training with seed {seed}")
    actor_of(model).trained_in(make_env()).save(file)
    print(f"Wrote {file}.", file=sys.stderr)
    return episodes


def _register_saved(files: dict[str, Path], make_env: Callable[..., Env], scoring_env: Env) -> None:
    """Register saved policies as teachers, and check that each fits its environment.

    A policy with features is checked against the scored tasks. Any other must have the size of ``--task``.
    """
    for name, path in files.items():
        policy = TrainedPolicy.load(path)
        if policy.training and policy.training.features:
            register_policy(name, policy, scoring_env)
            continue
        env = make_env(features=False)
        sizes = len(policy.layers[0][0]), len(policy.layers[-1][1])
        if sizes != ((n_levels := gymnasium.spaces.flatdim(env.action_space)) + 1, n_levels):
            trained_on = f", {' and '.join(policy.training.tasks)}" if policy.training else ""
            raise InputError(
                f"{path} has {sizes[0]} inputs and {sizes[1]} outputs, and the task's {n_levels} levels need "
                f"{n_levels + 1} and {n_levels}; give the --task that it was trained on{trained_on}"
            )
        register_policy(name, policy, env)


def main(argv: list[str] | None = None) -> None:
    run_experiment(NAME, train_teacher, argv)


if __name__ == "__main__":
    main()
