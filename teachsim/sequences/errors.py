"""A finite-state model's errors, length by length."""

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.numbers import as_count
from teachsim.core.task import Task
from teachsim.sequences.distributions import MAX_DRAWN_SYMBOLS, MAX_LENGTH
from teachsim.sequences.proofs.product import ProductSearch
from teachsim.sequences.tasks.task import WordTask
from teachsim.sequences.words import Word


def errors_by_length(task: Task, model: Hypothesis | Task, longest: int) -> list[int]:
    """Count exactly how many words of each length a finite-state model gets wrong.

    Args:
        task: A task whose target is an automaton, as ``teachsim.make_task`` gives it.
        model: An ``Automaton``, a finite-state network such as a ``SignRnn``, or a task whose target is an automaton.
        longest: The greatest length to count. The counts stop sooner if the task's ``max_length`` is smaller.

    Returns:
        The number of wrong words of each length, from 0.

    Examples:
        >>> from teachsim import make_task
        >>> errors_by_length(make_task("parity-check"), make_task("tomita:n=1"), 3)
        [1, 0, 3, 3]
    """
    return _search(task, model).count_by_length(as_count(longest, "longest", 0, MAX_LENGTH))


def draw_errors(task: Task, model: Hypothesis | Task, length: int, n: int, rng: np.random.Generator) -> list[Word]:
    """Draw different words of one length that a finite-state model gets wrong, exactly uniformly.

    Args:
        task: A task whose target is an automaton, as ``teachsim.make_task`` gives it.
        model: An ``Automaton``, a finite-state network such as a ``SignRnn``, or a task whose target is an automaton.
        length: The length of the words.
        n: How many words to draw. If there are fewer errors of this length, all are returned.
        rng: The source of randomness.

    Returns:
        The words, as tuples of symbols.
    """
    search, longest = _search(task, model), getattr(task, "max_length", None)
    length = as_count(length, "length", 0, MAX_LENGTH if longest is None else longest)
    return list(search.random_of_length(length, as_count(n, "n", 0, MAX_DRAWN_SYMBOLS // max(length, 1)), rng))


def _search(task: Task, model: Hypothesis | Task) -> ProductSearch:
    fits = isinstance(task, WordTask) and isinstance(model, Hypothesis | Task)
    if fits and isinstance(method := next(iter(task.proof_methods(task.as_model(model)))), ProductSearch):
        return method
    raise InputError("errors are counted by length where both the task and the model are finite-state machines")
