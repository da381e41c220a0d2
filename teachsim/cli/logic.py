"""The commands that draw and solve logic problems."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import teachsim
from teachsim.cli.support import Plugins, new_app, parse_count, users_code
from teachsim.core.exceptions import InputError, unknown
from teachsim.registry.plugins import load_plugins

if TYPE_CHECKING:
    from teachsim.logic.problem import Problem, Solution

BLOCK = 256
"""Problems are drawn this many at a time, however few are wanted, so a longer sample extends a shorter."""

app = new_app(no_args_is_help=True, help="Draw and solve logic problems: rules, facts and a query.")


@app.command()
def sample(
    recipe: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="How to draw: rp (rule priority), lp (label priority), or another distribution or level.",
        ),
    ] = "rp",
    count: Annotated[
        int, typer.Option("-n", parser=parse_count, metavar="N", help="The number of problems, such as 1e6.")
    ] = 10,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same problems.")] = 0,
    spec: Annotated[str, typer.Option("--task", metavar="SPEC", help="A logic task, with its sizes.")] = "logic",
    text: Annotated[bool, typer.Option("--text", help="Print each problem and its trace as text.")] = False,
    plugins: Plugins = None,
) -> None:
    """Print random problems as JSON lines, each with its label, depth and trace."""
    import numpy as np

    from teachsim.logic.tasks.task import LogicTask

    load_plugins(plugins)
    with users_code(f"task {spec!r}"):
        task = teachsim.make_task(spec, seed=seed)
    if not isinstance(task, LogicTask):
        raise InputError(f"the task {spec!r} has no logic problems; give --task logic, with any options")
    if recipe not in task.distributions and recipe not in task.levels:  # finding the levels takes a pilot sample
        raise unknown("recipe", recipe, (*task.distributions, *task.levels))
    rng = np.random.default_rng(seed)
    for printed in range(0, count, BLOCK):
        with users_code(f"task {spec!r}"):
            problems = [task.problem(row) for row in task.sample(BLOCK, rng, recipe)[: count - printed]]
        for problem in problems:
            solution = problem.solve()
            print(f"{problem} {solution.trace}" if text else json.dumps(_solved(problem, solution)))


@app.command()
def solve(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="SimpleLogic JSON, JSON lines or typed problems; - is standard input.")
    ],
) -> None:
    """Print each problem as a JSON line, with its label, depth and trace.

    A trace in the file that is not the solver's is checked step by step, and the result is added as "check".
    Exits with 1 if a label in the file is wrong.
    """
    from teachsim.logic.checker import check_trace
    from teachsim.logic.formats.problems import read_problems

    any_wrong = False
    for entry in read_problems(file):
        solution = entry.problem.solve()
        fields = _solved(entry.problem, solution)
        if entry.trace is not None and entry.trace != solution.trace:
            fields["check"] = asdict(check_trace(entry.problem, entry.trace))
        print(json.dumps(fields), flush=True)
        if entry.label not in (None, solution.label):
            stated, true = ("no", "yes") if solution.label else ("yes", "no")
            print(f"{entry.place}: the stated answer is {stated}, but the true one is {true}", file=sys.stderr)
            any_wrong = True
    raise typer.Exit(int(any_wrong))


def _solved(problem: "Problem", solution: "Solution") -> dict[str, Any]:
    return {**problem.to_json(), "label": solution.label, "depth": solution.depth, "trace": solution.trace}
