"""The automaton that a task or a model computes: describing it, and writing it to a file."""

import os
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.core.task import Task
from teachsim.files.writing import check_writable
from teachsim.loop.record import Record
from teachsim.models.reading import Expected, read_any
from teachsim.sequences.automaton import Automaton, FiniteState
from teachsim.sequences.formats.dot_writing import SUFFIXES, suffix_of, write_automaton
from teachsim.sequences.tasks.task import WordTask
from teachsim.sequences.words import Words


def save_automaton(model: object, path: str | os.PathLike[str], *, seed: int = 0) -> None:
    """Write an automaton as a DOT file, which AALpy also loads, or draw it as a picture.

    An existing file is replaced whole or not at all.

    Args:
        model: An ``Automaton``, a trial's record, a task whose target is an automaton, or any finite-state model that
            ``verify`` takes. A model is minimised, and a task's target is written as it stands.
        path: The file to write. Its name ends in ``.dot``, ``.svg``, ``.png`` or ``.pdf``.
        seed: The seed that picks the target, for a task that is drawn at random.

    Raises:
        InputError: The model is not a finite-state machine on words, or the file cannot be written.
    """
    given = {"hypothesis": model.hypothesis} if isinstance(model, Record) else model
    write_automaton(automaton_of(read_any(given, Expected(), seed).model), path)


def automaton_of(model: object) -> Automaton:
    """A task's target, or the smallest automaton that computes what a model does."""
    if isinstance(model, WordTask) and model.machine:
        return model.machine
    if isinstance(model, FiniteState):
        return model.automaton().minimized()
    if model is None:
        raise InputError("the learner has made no hypothesis, so there is no automaton to write")
    raise InputError(f"the {'task' if isinstance(model, Task) else 'model'} is not a finite-state machine on words")


def describe_automaton(machine: Automaton) -> dict[str, Any]:
    """What ``teachsim inspect`` prints of a model."""
    return {
        name: fact for name, fact in WordTask(machine).describe().items() if name not in ("domain", "distributions")
    }


def is_automaton_file(path: str) -> bool:
    """Whether the path's extension is one that ``save_automaton`` writes."""
    return suffix_of(path) in SUFFIXES


def check_writing(task: Task, path: str) -> None:
    """Before a trial starts, refuse a task or a path for which its last hypothesis cannot be saved as an automaton."""
    if not isinstance(task.input_space, Words):
        raise InputError(f"{path} would hold an automaton, but the task's inputs are not words")
    check_writable(path)
