"""A model's errors on a task, where the two may differ in their alphabets, their outputs or their domains."""

from typing import Any

import numpy as np

from teachsim.core.examples import Examples, Inputs, Labels, Mask
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.spaces import Space
from teachsim.core.task import Task
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.words import Words


def check_output_form(model: Space, task: Space) -> None:
    """Refuse a model that gives a word where the task gives one value, or the other way round."""
    if (model.kind == "words") != (task.kind == "words"):
        raise InputError(f"the task's output is {task} and the model's is {model}")


def fitted(machine: Automaton, inputs: Words, outputs: Space) -> Automaton:
    """The automaton as a model of a task that has these spaces."""
    check_output_form(machine.output_space, outputs)
    return machine.over(inputs.alphabet)


def differ(predicted: Labels, labels: Labels, outputs: Space) -> Mask:
    """Classes are compared as text, so 3 equals "3". One that the task never gives is an error, and not bad input."""
    if outputs.kind == "words":
        return outputs.differ(predicted, labels)
    return np.asarray(predicted.astype(str) != labels.astype(str))


class TaskAsModel(Hypothesis):
    """One task on words as a model of another. It is wrong on each word that it has no label for."""

    def __init__(self, task: Task) -> None:
        assert isinstance(task.input_space, Words)
        self._task, self._symbols = task, frozenset(task.input_space.alphabet)
        self.input_space, self.output_space = task.input_space, task.output_space
        self.machine: Automaton | None = getattr(task, "machine", None)

    def predict(self, inputs: Any) -> Labels:
        return self._task.label(inputs)

    def has_label(self, words: Inputs) -> Mask:
        known = np.fromiter(map(self._symbols.issuperset, words), np.bool_, len(words))
        known[known] = self._task.contains(words[known])
        return known

    def mistakes(self, examples: Examples) -> Mask:
        wrong = ~(known := self.has_label(examples.inputs))
        wrong[known] = differ(self.predict(examples.inputs[known]), examples.labels[known], self.output_space)
        return wrong
