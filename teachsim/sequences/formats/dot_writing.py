"""Writing an automaton as DOT, and drawing it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from teachsim.core.exceptions import InputError
from teachsim.files.library_messages import library_messages
from teachsim.files.writing import replacing, write_text
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.formats.dot import DotFile
from teachsim.sequences.formats.dot_labels import escape, wrapped

SUFFIXES = (*DotFile.suffixes, ".svg", ".png", ".pdf")
MAX_DRAWN_TRANSITIONS = 1000
_LAYERED_ARROWS = 120
"""Past this, a layout from left to right can take minutes, so springs place the states."""
_SHOWN_CHARACTERS = 100
_RECORD_SIGNS = "[{}<>]"
_START = ['__start0 [label="", shape=none, width=0, height=0];', "__start0 -> s0;"]


def suffix_of(path: str | os.PathLike[str]) -> str:
    return PurePath(path).suffix.lower()


def write_automaton(machine: Automaton, path: str | os.PathLike[str]) -> None:
    """Write DOT or a drawing, as the file's extension says."""
    if (suffix := suffix_of(path)) not in SUFFIXES:
        raise InputError(f"{path} cannot hold an automaton; its name must end in one of {', '.join(SUFFIXES)}")
    if suffix in DotFile.suffixes:
        write_text(path, as_dot(machine))
        return
    if machine.transitions.size > MAX_DRAWN_TRANSITIONS:
        size = f"{machine.transitions.size:,} transitions are past the limit of {MAX_DRAWN_TRANSITIONS:,} in a drawing"
        raise InputError(f"{path}: {size}; write a .dot file")
    from pygraphviz import AGraph

    graph = AGraph().from_string(_digraph(list(_drawn_lines(machine))))
    with library_messages():  # the font library remarks on the system's settings
        picture = graph.draw(format=suffix[1:], prog="dot" if graph.number_of_edges() <= _LAYERED_ARROWS else "neato")
    with replacing(path) as file:
        file.write(picture)


def as_dot(machine: Automaton) -> str:
    """AALpy's form, with one input on each edge. ``kind`` and ``alphabet`` leave our reader nothing to guess."""
    # AALpy takes any line with the word "label" for a state.
    alphabet = wrapped([escape(symbol, r"\||l(?=abel)") for symbol in machine.alphabet], "|", 3)
    lines = [f"kind={machine.kind};", f'alphabet="{alphabet}";']
    outputs = machine.outputs.tolist()
    for state, name in enumerate(machine.state_names):
        if machine.kind == "moore":
            label = escape(name, f"{_RECORD_SIGNS}|[|]") + "|" + escape(str(outputs[state]), _RECORD_SIGNS)
            lines.append(f's{state} [label="{label}", shape=record, style=rounded];')
        else:
            lines.append(f's{state} [label="{escape(name)}", shape={_circle(machine, state)}];')
    inputs = [escape(symbol, "/" if machine.kind == "mealy" else "") for symbol in machine.alphabet]
    for state, row in enumerate(machine.transitions.tolist()):
        for column, target in enumerate(row):
            label = inputs[column]
            if machine.kind == "mealy":
                label += f"/{outputs[state][column] and escape(outputs[state][column])}"
            lines.append(f's{state} -> s{target} [label="{label}"];')
    return _digraph(lines)


def _drawn_lines(machine: Automaton) -> Iterator[str]:
    """A drawing has one arrow between two states, with a line for each of its inputs."""
    yield 'rankdir=LR; node [fontname="Helvetica"]; edge [fontname="Helvetica", fontsize=12, len=4];'
    for state, name in enumerate(machine.state_names):
        output = f"\\n{_shown(machine.outputs[state])}" if machine.kind == "moore" else ""
        shape = "box, style=rounded" if output else _circle(machine, state)
        yield f's{state} [label="{_shown(name)}{output}", shape={shape}];'
    for state, row in enumerate(machine.transitions.tolist()):
        arrows = defaultdict(list)
        for column, target in enumerate(row):
            output = f" / {_shown(machine.outputs[state, column])}" if machine.kind == "mealy" else ""
            arrows[target].append(_shown(machine.alphabet[column]) + output)
        for target, labels in arrows.items():
            label = "\\n".join(labels)
            yield f's{state} -> s{target} [label="{label}"];'


def _shown(value: object) -> str:
    """Text that would be invisible, or that SVG cannot hold, is drawn as Python would spell it."""
    text = str(value)
    text = text if text and text.isprintable() and text == text.strip() else repr(text)
    return escape(text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}...")


def _circle(machine: Automaton, state: int) -> str:
    return "doublecircle" if machine.kind == "dfa" and machine.outputs[state] else "circle"


def _digraph(lines: list[str]) -> str:
    return "\n".join(["digraph automaton {", *lines, *_START, "}\n"])
