"""The commands that look at one task."""

import io
import json
import sys
from typing import Annotated

import typer

import teachsim
from teachsim.cli.support import AsJson, Plugins, name_input, parse_count, users_code
from teachsim.loop.record import plain_json
from teachsim.registry.plugins import load_plugins

_EXIT_STATUS = {"exact": 0, "refuted": 1, "undecided": 3}

TaskArgument = Annotated[str, typer.Argument(metavar="TASK", help="A spec such as comparator:m=8, or a file.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed, for a task whose target is drawn at random.")]


def verify(
    task: TaskArgument,
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A file (JSON, .npz, safetensors, ONNX or a saved learner), a language model as lm:model=NAME, "
            "or another task.",
        ),
    ],
    count: Annotated[bool, typer.Option("--count", help="Count the errors exactly.")] = False,
    proof: Annotated[
        str | None, typer.Option(metavar="FILE", help="If the model is exact, write a proof file for `teachsim check`.")
    ] = None,
    max_queries: Annotated[
        int | None, typer.Option(parser=parse_count, metavar="N", help="Ask the model about at most N inputs.")
    ] = None,
    outputs: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="What an ONNX model's outputs are: logits, probabilities or labels."),
    ] = None,
    seed: Seed = 0,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Prove a model right on every input of a task, or refute it.

    The exit status is 0 if the model is exact, 1 if it is refuted, and 3 if that is undecided.
    """
    load_plugins(plugins)
    with users_code(f"checking {model[:60]!r} on task {task!r}"):
        verdict = teachsim.verify(
            task, model, seed=seed, count=count, outputs=outputs, proof=proof, max_queries=max_queries
        )
    if as_json:
        print(json.dumps(verdict.to_json()))
    else:
        summaries = {
            "exact": f"exact, proved by {verdict.method}",
            "refuted": f"refuted by {name_input(verdict.counterexample)}, found by {verdict.method}",
            "undecided": "undecided",
        }
        print(summaries[verdict.status] + (f": {verdict.detail}" if verdict.detail else ""))
        if (size := (fields := verdict.to_json()).get("domain_size")) is not None:
            print(f"wrong on {fields['errors']:,} of {size:,} inputs")
        if by_length := fields.get("by_length"):
            print(
                "wrong words by length:",
                ", ".join(f"{length}: {n:,}" for length, n in enumerate(by_length) if n) or "none",
            )
    raise typer.Exit(_EXIT_STATUS[verdict.status])


def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Anything that verify takes as a model, or a task.")],
    task: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="The model's task, if the model does not say what its inputs are."),
    ] = None,
    seed: Seed = 0,
    plugins: Plugins = None,
) -> None:
    """Print a model's output for each line of standard input.

    An input outside a task's domain prints as "-", and a language model's unreadable answer as "?".
    """
    from teachsim.models.predicting import predict_lines

    load_plugins(plugins)
    lines, results = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace"), sys.stdout
    with users_code(f"the model {model[:60]!r}"):
        results.writelines(f"{output}\n" for output in predict_lines(model, lines, task, seed))


def inspect(
    task: Annotated[str, typer.Argument(metavar="TASK", help="A spec, a task's file, or a finite-state model.")],
    seed: Seed = 0,
    plugins: Plugins = None,
    as_json: AsJson = False,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the automaton as .dot, or draw it as .svg, .png or .pdf.")
    ] = None,
) -> None:
    """Describe a task, with exact counts of its inputs.

    For a model with finitely many states, describe the smallest automaton that computes the same function.
    """
    from teachsim.models.automata import automaton_of, describe_automaton, save_automaton
    from teachsim.models.reading import read_task_or_model

    load_plugins(plugins)
    with users_code(f"task {task!r}"):
        found = read_task_or_model(task, seed)
        if isinstance(found, teachsim.Task):
            facts = plain_json(found.describe())
        else:
            facts = plain_json(describe_automaton(found := automaton_of(found)))
        if out is not None:
            save_automaton(found, out)
    if as_json:
        print(json.dumps(facts))
        return
    width = max(map(len, facts))
    for name, value in facts.items():
        print(f"{name:{width}}  {_shown(name, value)}")


def _shown(name: str, value: object) -> str:
    from teachsim.sequences.words import Words

    if not isinstance(value, list):
        return "unknown" if value is None else str(value)
    if name in ("alphabet", "outputs") and value:  # a symbol may hold spaces
        return " ".join(Words([symbol]).format((str(symbol),)) for symbol in value)
    return " ".join(map(str, value))
