"""The public surface is pinned in public_api.txt. To add to it, run this file; no line may be lost or changed."""

import dataclasses
import importlib
import inspect
import re
from functools import cached_property
from pathlib import Path

import gymnasium
import typer.main

from teachsim.cli.app import app
from teachsim.registry.building import options_of
from teachsim.registry.catalog import CATALOGS, EXPERIMENTS

PINNED = Path(__file__).with_name("public_api.txt")
REFERENCE = set(re.findall(r"`(\w+)", (PINNED.parent.parent / "docs" / "api.md").read_text()))
PACKAGES = [
    "teachsim",
    *(f"teachsim.{name}" for name in ("agents", "analysis", "bounds", "envs", "logic", "sequences", "testing")),
]
FUNCTIONS = {
    **dict.fromkeys(("cutting_plane", "elimination", "halving", "parity", "perceptron"), ("mistake_bound",)),
    "winnow": ("mistake_bound", "margin_bound"),
    **{name: (f"{name}_bound",) for name in ("cdnf", "horn", "l_sharp", "l_star", "monotone_dnf", "obdd")},
}


def names():
    for package in map(importlib.import_module, PACKAGES):
        yield from ((f"{package.__name__}.{name}", getattr(package, name)) for name in package.__all__)
    for learner, functions in FUNCTIONS.items():
        module = importlib.import_module(f"teachsim.agents.learners.{learner}")
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in functions)


def parameters(owner, found):
    """A line for each, so that a new optional one changes no other line."""
    yield owner
    for place, parameter in enumerate(p for p in found if p.name != "self"):
        if parameter.name.startswith(("_", "hints_")):
            continue
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        position = place if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD else "*"
        yield f"{owner} {position} {parameter.name}{re.sub('<.*>', '...', default)}"


def members(name, value, inherited):
    own_init = inspect.isclass(value) and inspect.isfunction(value.__init__) and not getattr(value, "_is_protocol", 0)
    yield from parameters(
        name, inspect.signature(value).parameters.values() if own_init or inspect.isfunction(value) else ()
    )
    bases = [base for base in getattr(value, "__mro__", ()) if base.__module__.startswith("teachsim")]
    public = [base for base in bases[1:] if base.__name__ in REFERENCE]
    yield from (f"{name} is a {base.__name__}" for base in public)
    ours = [base for base in bases if inherited or not any(issubclass(parent, base) for parent in public)]
    fields = {field.name for field in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else set()
    for member in {key for base in ours for key in vars(base)} & REFERENCE - fields:
        function = inspect.isfunction(found := getattr(value, member))
        yield from parameters(f"{name}.{member}", inspect.signature(found).parameters.values() if function else ())


def flags(name, command):
    yield name
    yield from (f"{name} {flag}" for parameter in command.params for flag in parameter.opts)
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {child}", subcommand)


def surface(inherited=False):
    """A member is pinned where it is defined. It is not lost by moving to a base class, which ``inherited`` allows."""
    lines = {line for name, value in names() for line in members(name, value, inherited)}
    lines |= set(flags("$ teachsim", typer.main.get_command(app)))
    lines |= {f"environment {name}" for name in gymnasium.registry if name.startswith("teachsim/")}
    for catalog in CATALOGS.values():
        for name in catalog.built_in:
            source = catalog.find(name).load()
            if catalog is EXPERIMENTS:
                (script := typer.Typer(add_completion=False)).command()(
                    getattr(inspect.getmodule(source), name.replace("-", "_"))
                )
                lines |= set(flags(f"$ teachsim experiment {name}", typer.main.get_command(script)))
            else:
                options = options_of(catalog.kind, source).values()
                lines |= set(parameters(f"{catalog.kind} {name}", [p.replace(kind=p.KEYWORD_ONLY) for p in options]))
    return lines


def test_nothing_public_is_lost_and_nothing_becomes_public_by_accident():
    pinned, found = set(PINNED.read_text().splitlines()), surface()
    assert not pinned - surface(inherited=True), "programs that use these would break"
    assert not found - pinned, "to make these public for good, run python tests/test_public_api.py"


def test_every_public_name_is_in_the_index_and_in_the_generated_reference():
    generated = "".join(page.read_text() for page in (PINNED.parent.parent / "docs" / "reference").glob("*.md"))
    for name, value in names():
        assert name.rpartition(".")[2] in REFERENCE, name
        assert (f"::: {name}\n" if callable(value) else f"`{name}`") in generated, name


def explains(docstring, name):
    """Whether a section such as Args or Attributes has an entry for the name."""
    return re.search(rf"^ +\*{{0,2}}{name}:", docstring, re.MULTILINE)


def unexplained(owner, function, docstring):
    for name in inspect.signature(function).parameters:
        if name not in ("self", "cls") and not name.startswith("_") and not explains(docstring, name):
            yield f"{owner} does not explain {name}"


def gaps_of_function(name, function, docstring):
    if not docstring:
        yield f"{name} has no docstring"
        return
    yield from unexplained(name, function, docstring)
    # As Google's style allows, a summary that starts with "Return" can stand for the section.
    has_result = re.search(r"\A(Return|Yield) |^(Returns|Yields):$", docstring, re.MULTILINE)
    if inspect.signature(function).return_annotation not in (None, "None") and not has_result:
        yield f"{name} does not say what it returns"


def gaps_of_class(name, value, members):
    """``help`` shows inherited docstrings for methods, but none at all for attributes, which the class must explain."""
    if not vars(value)["__doc__"] or value.__doc__.startswith(f"{value.__name__}("):  # a dataclass makes that one up
        yield f"{name} has no docstring"
    if inspect.isfunction(value.__init__) and not getattr(value, "_is_protocol", False):
        yield from unexplained(name, value, f"{inspect.getdoc(value)}\n{inspect.getdoc(value.__init__)}")
    of_classes = "\n".join(inspect.getdoc(base) or "" for base in value.__mro__)
    for member in members:
        found = getattr(value, member)
        if inspect.isfunction(found) or inspect.ismethod(found):
            yield from gaps_of_function(f"{name}.{member}", found, inspect.getdoc(found))
        elif not explains(of_classes, member):
            properties = (vars(base).get(member) for base in value.__mro__)
            if not any(isinstance(own, property | cached_property) and own.__doc__ for own in properties):
                yield f"{name} does not explain its attribute {member}"


def test_help_explains_every_public_name_with_its_parameters_and_result():
    pinned, gaps = PINNED.read_text(), []
    for name, value in names():
        if inspect.isclass(value):
            gaps += gaps_of_class(name, value, re.findall(rf"^{re.escape(name)}\.(\w+)$", pinned, re.MULTILINE))
        elif callable(value):
            gaps += gaps_of_function(name, value, inspect.getdoc(value))
    assert not gaps, "\n".join(gaps)


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted({*PINNED.read_text().splitlines(), *surface()})))
