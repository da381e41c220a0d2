"""Random automata with a given number of states, none of which is redundant."""

import string

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.core.numbers import as_count
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask
from teachsim.sequences.words import MAX_SYMBOLS

MAX_RANDOM_TRANSITIONS = 1 << 18


def random_dfa(
    states: int = 50, symbols: int = 4, max_length: int | None = None, trace: bool = False, *, rng: np.random.Generator
) -> WordTask:
    """A random minimal DFA over the symbols a, b, c and so on. Each state accepts with chance one half.

    Args:
        states: The number of states, none of which is redundant.
        symbols: The size of the alphabet.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
    """
    return WordTask(_minimal_machine(states, symbols, None, rng), max_length=max_length, trace=trace)


def random_mealy(
    states: int = 50,
    symbols: int = 4,
    outputs: int = 4,
    max_length: int | None = None,
    trace: bool = False,
    *,
    rng: np.random.Generator,
) -> WordTask:
    """A random minimal Mealy machine over the symbols a, b, c and so on, with uniform outputs 0, 1, 2 and so on.

    Args:
        states: The number of states, none of which is redundant.
        symbols: The size of the alphabet.
        outputs: The number of different outputs to draw from.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
    """
    machine = _minimal_machine(states, symbols, as_count(outputs, "outputs", 2, MAX_SYMBOLS), rng)
    return WordTask(machine, max_length=max_length, trace=trace)


def _minimal_machine(n_states: int, n_symbols: int, mealy_outputs: int | None, rng: np.random.Generator) -> Automaton:
    """Draw machines until one is minimal, which takes a few draws at any size."""
    n_states, n_symbols = as_count(n_states, "states", 1), as_count(n_symbols, "symbols", 1, MAX_SYMBOLS)
    if n_states * n_symbols > MAX_RANDOM_TRANSITIONS:
        raise InputError(f"states times symbols is past the limit of {MAX_RANDOM_TRANSITIONS:,}")
    letters = string.ascii_lowercase
    alphabet = letters[:n_symbols] if n_symbols <= len(letters) else [f"a{number}" for number in range(n_symbols)]
    names = [f"q{state}" for state in range(n_states)]
    while True:
        transitions = _reaching_every_state(n_states, n_symbols, rng)
        outputs = rng.integers(mealy_outputs or 2, size=transitions.shape if mealy_outputs else n_states)
        if (machine := Automaton(alphabet, transitions, outputs).minimized()).n_states == n_states:
            return Automaton(alphabet, machine.transitions, machine.outputs, state_names=names)


def _reaching_every_state(n_states: int, n_symbols: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each state in turn gets a random unused transition of an earlier one. The other transitions are uniform."""
    transitions = rng.integers(n_states, size=n_states * n_symbols)
    unused = list(range(n_symbols))
    for state in range(1, n_states):
        place = rng.integers(len(unused))
        unused[place], unused[-1] = unused[-1], unused[place]
        transitions[unused.pop()] = state
        unused += range(state * n_symbols, (state + 1) * n_symbols)
    return transitions.reshape(n_states, n_symbols)
