"""The runs of logic_traces.py. Each is one trial, with its metrics."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

import teachsim
from teachsim.agents.neural.tokens.settings import PRESETS
from teachsim.agents.teachers.logic_search import LogicSearch
from teachsim.agents.teachers.small_to_large import SmallToLarge
from teachsim.cli.experiment import Experiment
from teachsim.core.exceptions import InputError
from teachsim.core.specs import parameters
from teachsim.logic.tasks.finite import FiniteLogicTask
from teachsim.logic.tasks.task import LogicTask
from teachsim.logic.vocabulary import lengths
from teachsim.sweeps.cells import Cell

from .logic_metrics import TEST_SEED, register_metrics

Preset = Literal["quick", "cpu", "large", "paper"]
_MOST_PROBLEMS_TO_EXACT = 500_000
_TEACHERS = {"taught": "logic-search", "growing": "small-to-large"}


@dataclass(frozen=True)
class Plan:
    """All that decides a run's result."""

    task: str
    teacher: str
    preset: Preset
    mode: Literal["trace", "direct"]
    problems: int
    seed: int
    test_size: int
    adversarial_size: int


def plan(run: str, preset: Preset, task: str | None, seed: int, problems: int | None, tests: int | None) -> Plan:
    task, problems = task or f"logic:preset={preset}", problems or PRESETS[preset].problems
    if isinstance(_logic_task(task), FiniteLogicTask):
        raise InputError("--task takes the task logic, with any options; the run exact has its own finite domain")
    # The paper draws RP as it comes. A small model needs more of the deep problems.
    distribution = "rp" if preset == "paper" else "rp-by-depth"
    teacher = f"{_TEACHERS.get(run, 'iid')}:distribution={distribution}"
    if run == "control":  # the kinds of problem that the teacher searches among, without its choice
        teacher = "iid:distribution=adversarial"
    if run == "direct":
        problems = round(problems * _token_ratio(task, distribution))
    sizes = (tests, tests) if tests else (2048, 204_800 if preset == "cpu" else 4096)
    if run == "exact":
        sizes = (0, 0)  # its test is the whole domain
        task = "finite-logic:predicates=3,rules=3" if preset == "quick" else "finite-logic:predicates=4,rules=4"
        teacher, problems = "logic-search:distribution=by-depth", min(problems, PRESETS["cpu"].problems)
    return Plan(task, teacher, preset, "direct" if run == "direct" else "trace", problems, seed, *sizes)


def _token_ratio(spec: str, distribution: str) -> float:
    """Return how many times more tokens a problem has with its trace than with its answer alone.

    Runs count as using equal compute if they train on equally many tokens.
    """
    task = _logic_task(spec)
    examples = task.examples(task.sample(20_000, np.random.default_rng(TEST_SEED), distribution))
    prompt = lengths(examples.inputs).mean()
    return round(float((prompt + lengths(examples.traces).mean()) / (prompt + 2)), 1)


def _logic_task(spec: str) -> LogicTask:
    task = teachsim.make_task(spec)
    if not isinstance(task, LogicTask):
        raise InputError(f"the task {spec!r} has no logic problems; give logic, with any options")
    return task


def cell_of(run: str, plan: Plan, experiment: Experiment) -> Cell:
    """The trial of a run. It keeps its learner's checkpoints, and the trained learner, in the experiment's folder."""
    register_metrics()
    # About ten checks, which fall on the learner's checkpoints if the run is long enough.
    every = plan.problems // 160_000 * 16_000 or -(-plan.problems // 10)
    budget = min(3 * plan.problems, _MOST_PROBLEMS_TO_EXACT) if run == "exact" else plan.problems
    # A check waits for the end of the teacher's batch, and the metrics are taken at the checks.
    teacher = {"logic-search": LogicSearch, "small-to-large": SmallToLarge}.get(plan.teacher.partition(":")[0])
    batch = parameters(teacher)["batch"].default if teacher else 1
    checks = sorted({-(-due // batch) * batch for due in range(0, budget, every)})
    cell = experiment.cell(
        plan.task,
        f"transformer:preset={plan.preset},mode={plan.mode},problems={plan.problems},checkpoints=checkpoints",
        plan.teacher,
        budget=budget,
        stop="first-exact" if run == "exact" else "budget",
        schedule=f"every:n={every}",
        checkpoints=tuple(checks),
        metrics=tuple(sorted([naming_metric(run), *_tests(run, plan)])),
    )
    return replace(cell, save_to=f"{run}.safetensors")


def naming_metric(run: str) -> str:
    """The metric by which a stored trial is known to be this run."""
    return f"logic-tokens:run={run}"


def _tests(run: str, plan: Plan) -> list[str]:
    if run == "exact":
        return ["logic-whole-domain"]
    if plan.mode == "direct":
        return [f"logic-tests:size={plan.test_size}"]
    hard = plan.adversarial_size
    return [f"logic-tests:size={plan.test_size},adversarial={hard}", f"logic-errors-left:size={hard}"]
