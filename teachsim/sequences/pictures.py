"""Words in a replay: a row of words for each length, and the learned automaton."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from teachsim.core.hypothesis import Hypothesis
from teachsim.core.pictures import Graph, Layout, Lines, Picture
from teachsim.core.progress import counted
from teachsim.sequences.automaton import Automaton, FiniteState
from teachsim.sequences.domain import WordDomain
from teachsim.sequences.words import Word, as_batch

_LENGTHS, _WIDTH = 16, 128
_MOST_STATES, _MOST_TRANSITIONS, _LINES_ON_AN_ARROW = 30, 1000, 6
_TITLE = "The learned automaton"


def rows_by_length(domain: WordDomain, rng: np.random.Generator) -> Layout:
    """A row for each of the shortest lengths. It holds all the words if they fit, and otherwise random ones."""
    limit = domain.shortest + 4 * _LENGTHS  # a domain may skip lengths
    lengths = domain.lengths(domain.shortest, limit if domain.longest is None else min(limit, domain.longest))[
        :_LENGTHS
    ]
    sampled = [length for length in lengths if domain.count(length) > _WIDTH]
    words: list[Word] = []
    cells = []
    for length in lengths:
        found = domain.random(np.full(_WIDTH, length), rng) if length in sampled else domain.of_length(length)
        row = sorted(set(found), key=domain.encode)
        cells.append(len(words) + np.arange(_WIDTH) * len(row) // _WIDTH)
        words += row
    caption = f"Rows are lengths, from {lengths[0]} at the top to {lengths[-1]}, with words in the alphabet's order."
    if sampled:
        caption += f" Lengths with over {_WIDTH} words, the first of which is {sampled[0]}, show random ones."
    return Layout(as_batch(words), np.array(cells), not sampled and lengths[-1] == domain.longest, caption)


def automaton_in(hypothesis: Hypothesis, is_proved: bool) -> Iterator[Picture]:
    """A network's automaton can be costly to find, so it is drawn only once a proof has found it."""
    if isinstance(hypothesis, Automaton):
        machine, caption = hypothesis, ""
    elif isinstance(hypothesis, FiniteState) and is_proved:
        machine, caption = hypothesis.automaton().minimized(), " It is the smallest that computes what the model does."
    else:
        return
    size = counted(machine.n_states, "state")
    if machine.n_states > _MOST_STATES or machine.transitions.size > _MOST_TRANSITIONS:
        yield Lines(_TITLE, "", [("Too large to draw", f"{size} and {machine.transitions.size:,} transitions")])
    else:
        accepting = " A double circle accepts." if machine.kind == "dfa" else ""
        yield _graph(machine, f"It has {size}.{accepting}{caption}")


def _graph(machine: Automaton, caption: str) -> Graph:
    kind, outputs = machine.kind, machine.outputs.tolist()
    arrows = defaultdict(list)
    for (state, column), following in np.ndenumerate(machine.transitions):
        emitted = f" / {outputs[state][column]}" if kind == "mealy" else ""
        arrows[state, int(following)].append(machine.input_space.format((machine.alphabet[column],)) + emitted)
    for lines in arrows.values():
        if len(lines) > _LINES_ON_AN_ARROW + 1:
            lines[_LINES_ON_AN_ARROW:] = [f"and {len(lines) - _LINES_ON_AN_ARROW:,} more"]
    names = enumerate(machine.state_names)
    nodes = [[name, f"gives {outputs[state]}"] if kind == "moore" else [name] for state, name in names]
    return Graph(_TITLE, caption, nodes, arrows, np.flatnonzero(outputs).tolist() if kind == "dfa" else ())
