"""Following a trial as it runs. An observer only looks: it is not counted, and it changes nothing."""

from typing import Any, Literal, NamedTuple

import numpy as np

from teachsim.core.examples import Examples, Mask
from teachsim.core.target import in_domain
from teachsim.core.task import Task
from teachsim.loop.watcher import Watcher

Route = Literal["teacher", "draw", "membership"]


class Batch(NamedTuple):
    """Examples that have been counted, and that the learner is about to receive."""

    examples: Examples
    route: Route
    rounds: range
    """One round number for the whole batch, or one for each example."""
    wrong: Mask | None
    """Which examples the current hypothesis gets wrong, if the trial already knows."""


class Observer:
    """A trial calls these hooks on each of its ``observers``."""

    def given(self, batch: Batch) -> None:
        """The learner is about to receive a batch."""

    def rested(self) -> None:
        """A passive learner has been refitted, and its hypothesis is the watcher's."""

    def checked(self) -> None:
        """The hypothesis has been checked. Only a trial that is ``followed`` calls this hook."""


def error_flags(task: Task, watcher: Watcher, examples: Examples, known: Mask | None) -> list[bool | None]:
    """Whether the hypothesis held is wrong on each example. None if there is no hypothesis, or it cannot say."""
    unknown: list[bool | None] = [None] * len(examples)
    if watcher.hypothesis is None:
        return unknown
    try:
        wrong = task.mistakes(watcher.hypothesis, examples) if known is None else known
        return list((wrong & in_domain(task, examples.inputs)).tolist())
    except Exception:  # an unobserved trial would not have asked, so this must not end it
        return unknown


def spelled(task: Task, examples: Examples) -> list[dict[str, Any]]:
    """Write each example as a record holds it: a dictionary with its ``input`` and ``label``."""
    pairs = zip(examples.inputs, task.output_space.to_json(examples.labels), strict=True)
    return [{"input": task.format_input(x), "label": label} for x, label in pairs]


class Transcript(Observer):
    """Keeps every example, with its round and whether it was an error."""

    def __init__(self, task: Task, watcher: Watcher) -> None:
        self._task, self._watcher = task, watcher
        self._batches: list[tuple[Batch, list[bool | None]]] = []

    def given(self, batch: Batch) -> None:
        self._batches.append((batch, error_flags(self._task, self._watcher, batch.examples, batch.wrong)))

    def entries(self) -> list[dict[str, Any]]:
        entries = []
        for batch, flags in self._batches:
            rounds = np.broadcast_to(batch.rounds, len(flags)).tolist()
            for entry, number, flag in zip(spelled(self._task, batch.examples), rounds, flags, strict=True):
                entries.append({**entry, "round": number, "error": flag})
        return entries
