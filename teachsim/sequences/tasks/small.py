"""The tasks on words that the contract tests of ``teachsim.testing`` use."""

from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask


def small_tasks() -> dict[str, object]:
    """The tasks, keyed by what is special about each."""
    # The empty word is a don't-care, since it is the word that a piece is likeliest to make up.
    starts_with_b = Automaton("ab", [[1, 2], [1, 1], [2, 2]], [0, 0, 1])
    ends_with_a = Automaton("ab", [[1, 0], [1, 0]], [0, 1])
    return {
        "task 'tomita:n=4', on words of every length": "tomita:n=4",
        "task 'parity-check:max_length=4', with traces": "parity-check:max_length=4,trace=true",
        "a task on words whose labels are all 0": WordTask(Automaton("ab", [[0, 0]], [0])),
        "a task on words with don't-cares": WordTask(ends_with_a, max_length=4, domain=starts_with_b),
        "a Python function of words of up to 4 symbols": WordTask(_is_palindrome, "ab", max_length=4),
        "a task on words whose output is one of 3 classes": "cycle-navigation:n=3",
        "a Mealy machine, whose output is a word": "addition:base=2",
    }


def _is_palindrome(word: str) -> bool:
    return word == word[::-1]
