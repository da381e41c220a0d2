"""What the environments add on words, where a hypothesis can be an automaton."""

import numpy as np

from teachsim.core.spaces import Classes, Space
from teachsim.core.task import Task
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.as_model import fitted
from teachsim.sequences.tasks.task import WordTask
from teachsim.sequences.words import Words

__all__ = ["Automaton", "Words", "fitted"]

MAX_PADDED_LENGTH = 1000


def input_width(task: Task) -> int | None:
    """The length of an array that holds any word of the domain, if there is one."""
    if not isinstance(task, WordTask) or task.max_length is None or task.max_length > MAX_PADDED_LENGTH:
        return None
    return max(task.max_length, 1)


def label_width(task: Task) -> int | None:
    """The length of an array that holds any output word. Only the labels of a Mealy machine are sure to fit one."""
    is_mealy = isinstance(task, WordTask) and task.machine is not None and task.machine.kind == "mealy"
    return input_width(task) if is_mealy else None


def random_automaton(inputs: Words, outputs: Space, rng: np.random.Generator) -> Automaton:
    """A machine of two states, of the kind that gives these outputs."""
    transitions = rng.integers(2, size=(2, len(inputs.alphabet)))
    if isinstance(outputs, Words):
        return Automaton(inputs.alphabet, transitions, rng.choice(outputs.alphabet, transitions.shape))
    return Automaton(inputs.alphabet, transitions, rng.choice(outputs.values if isinstance(outputs, Classes) else 2, 2))
