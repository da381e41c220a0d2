"""The command that prints a lower bound on the samples of exact learning."""

import json
import math
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any

import typer

from teachsim.cli.support import AsJson, Plugins, parse_count, users_code
from teachsim.cli.tasks import Seed, TaskArgument
from teachsim.core.exceptions import InputError
from teachsim.registry.plugins import load_plugins

if TYPE_CHECKING:
    from teachsim.bounds import ClassBound, SymmetryBound

Report = tuple[dict[str, Any], dict[str, str]]
"""The fields of the JSON, and the lines of the text."""


def bound(
    task: TaskArgument,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK", help="Another function that the target might be. May be repeated."),
    ] = None,
    distribution: Annotated[str, typer.Option(metavar="NAME", help="The distribution of the examples.")] = "uniform",
    learner: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="Give the bound for this learner, from the symmetries that it declares."),
    ] = None,
    at: Annotated[
        int | None,
        typer.Option(
            "--at",
            "-n",
            parser=parse_count,
            metavar="N",
            help="Also bound the chance of not being exact after N samples.",
        ),
    ] = None,
    seed: Seed = 0,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Print a lower bound on the random examples for a task.

    Up to that many examples, a learner fails to be exact with a chance of at least 1/4. By default the bound holds for
    learners that treat all inputs alike, and both labels alike. With --against, it holds for any learner, on one of the
    given functions.
    """
    from teachsim.bounds import class_bound, symmetry_bound

    if against and learner is not None:
        raise InputError("the bound of --against holds for every learner, so it takes no --learner")
    load_plugins(plugins)
    with users_code(f"bounding task {task!r}"):
        if against:
            fields, lines = _class_report(class_bound(task, against, distribution=distribution, seed=seed), at)
        else:
            fields, lines = _symmetry_report(symmetry_bound(task, learner, distribution=distribution, seed=seed), at)
    if as_json:
        print(json.dumps({**fields, "distribution": distribution}))
        return
    for name, line in lines.items():
        print(f"{name:12}  {line}")


def _exact(number: Fraction | float | None) -> str | None:
    if number is None or number == math.inf:
        return None if number is None else "inf"
    top, bottom = (f"{Decimal(part):f}" for part in number.as_integer_ratio())  # str refuses very long integers
    return top if bottom == "1" else f"{top}/{bottom}"


def _readable(number: Fraction | float | None) -> str:
    if not isinstance(number, Fraction | int) or (largest := max(number.as_integer_ratio())) < 1000:
        return str(_exact(number))
    if largest.bit_count() == 1 and min(number.as_integer_ratio()) == 1:
        return f"{_exact(number)} (2^{'-' if number < 1 else ''}{largest.bit_length() - 1})"
    return f"{_exact(number)} ({Decimal(number.numerator) / number.denominator:.3g})"


def _lower_report(found: "ClassBound | SymmetryBound", at: int | None, who: str) -> Report:
    fields: dict[str, Any] = {"disagreement": _exact(found.disagreement), "samples": _exact(found.samples)}
    lines = {"disagreement": _readable(found.disagreement), "samples": _readable(found.samples)}
    if found.disagreement == 0:
        lines["meaning"] = f"they differ only where nothing is drawn, so at any n {who} with a chance of at least 1/2"
    else:
        lines["meaning"] = f"with at most that many samples, {who} with a chance of at least 1/4"
    if at is not None:
        fields |= {"n": at, "failure_at_least": found.failure_at_least(at)}
        lines["at n"] = f"with {at:,} samples, that chance is at least {found.failure_at_least(at):.6g}"
    return fields | {"method": found.method}, lines


def _class_report(found: "ClassBound", at: int | None) -> Report:
    fields, lines = _lower_report(found, at, "any learner fails on one of the pair")
    fields |= {"pair": found.pair, "functions": found.functions, "enough_samples": _exact(found.enough_samples())}
    lines["pair"] = f"{found.pair[0]} and {found.pair[1]}, the closest of {found.functions} different functions"
    if found.disagreement:
        lines["upper bound"] = (
            f"a learner that picks a consistent function of the class fails with a chance of at most 1/4 "
            f"from {_readable(found.enough_samples())} samples"
        )
    if at is not None:
        fields["failure_at_most"] = found.failure_at_most(at)
        if found.disagreement:
            lines["upper bound"] += f", and of at most {found.failure_at_most(at):.6g} with {at:,}"
    return fields, lines


def _symmetry_report(found: "SymmetryBound", at: int | None) -> Report:
    fields, lines = _lower_report(found, at, "a learner with these symmetries fails")
    fields |= {"symmetry": None, "group": found.group, "complete": found.complete}
    if found.symmetry is None:
        lines = {"no bound": "no symmetry of the group changes the function"}
    else:
        fields["symmetry"] = {**vars(found.symmetry), "description": found.description}
        lines["symmetry"] = str(found.description)
    lines["group"] = " and ".join(found.group)
    lines["search"] = "complete" if found.complete else "not complete; the bound holds, and a larger one may exist"
    return fields, lines
