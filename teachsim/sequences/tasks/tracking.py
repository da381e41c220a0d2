"""Small tasks whose answer is one running value: a parity, a position or a stored bit."""

from teachsim.core.numbers import as_count
from teachsim.core.spaces import Classes
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask


def parity_check(max_length: int | None = None, trace: bool = False) -> WordTask:
    """The number of 1s in a word of bits, modulo 2.

    Args:
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.
    """
    machine = Automaton("01", [[0, 1], [1, 0]], [0, 1], state_names=["even", "odd"])
    return WordTask(machine, max_length=max_length, trace=trace)


def even_pairs(max_length: int | None = None, trace: bool = False) -> WordTask:
    """The number of the pairs 01 and 10 in a word of bits, modulo 2. It is 1 if the first and last bits differ.

    Args:
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.
    """
    machine = Automaton.explore(
        "01",
        "",
        lambda ends, bit: (ends or bit)[0] + bit,
        lambda ends: ends in ("01", "10"),
        name=lambda ends: "..".join(ends) or "start",
    )
    return WordTask(machine, max_length=max_length, trace=trace)


def cycle_navigation(n: int = 5, max_length: int | None = None, trace: bool = False) -> WordTask:
    """The place on a cycle of n places that the steps -1, 0 and 1 lead to, from place 0.

    Args:
        n: The number of places on the cycle.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.
    """
    n = as_count(n, "n", 2, Classes.MOST)
    machine = Automaton.explore((-1, 0, 1), 0, lambda place, step: (place + step) % n, int, "moore", "at{}".format)
    return WordTask(machine, max_length=max_length, trace=trace)


def flip_flop(max_length: int | None = None, trace: bool = False) -> WordTask:
    """The bit in a memory that starts at 0. The symbol r reads it, and w0 and w1 write it.

    Args:
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.
    """
    machine = Automaton(("r", "w0", "w1"), [[0, 0, 1], [1, 0, 1]], [0, 1], state_names=["off", "on"])
    return WordTask(machine, max_length=max_length, trace=trace)
