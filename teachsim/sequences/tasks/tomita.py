"""Tomita's seven languages of bits, the usual first test of a learner of automata."""

from teachsim.core.numbers import as_count
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask

_DEAD = {"dead": ("dead", "dead", 0)}
# For each state, the start first: the next state after a 0, the next state after a 1, and whether it accepts.
_LANGUAGES: dict[int, dict[str, tuple[str, str, int]]] = {
    1: {"ones": ("dead", "ones", 1), **_DEAD},
    2: {"whole": ("dead", "half", 1), "half": ("whole", "dead", 0), **_DEAD},
    3: {
        "even-ones": ("even-ones", "odd-ones", 1),
        "odd-ones": ("odd-zeros", "even-ones", 1),
        "odd-zeros": ("even-zeros", "dead", 0),
        "even-zeros": ("odd-zeros", "even-zeros", 1),
        **_DEAD,
    },
    4: {"run0": ("run1", "run0", 1), "run1": ("run2", "run0", 1), "run2": ("dead", "run0", 1), **_DEAD},
    5: {
        "even-even": ("odd-even", "even-odd", 1),
        "odd-even": ("even-even", "odd-odd", 0),
        "even-odd": ("odd-odd", "even-even", 0),
        "odd-odd": ("even-odd", "odd-even", 0),
    },
    6: {"gap0": ("gap1", "gap2", 1), "gap1": ("gap2", "gap0", 0), "gap2": ("gap0", "gap1", 0)},
    7: {
        "block1": ("block1", "block2", 1),
        "block2": ("block3", "block2", 1),
        "block3": ("block3", "block4", 1),
        "block4": ("dead", "block4", 1),
        **_DEAD,
    },
}


def tomita(n: int = 4, max_length: int | None = None, trace: bool = False) -> WordTask:
    """Tomita's language number n, from 1 to 7, on words of bits.

    1. ``1*``.
    2. ``(10)*``.
    3. No odd run of 0s comes anywhere after an odd run of 1s.
    4. No ``000``.
    5. An even number of 0s and an even number of 1s.
    6. The numbers of 0s and of 1s differ by a multiple of 3.
    7. ``0*1*0*1*``.

    Args:
        n: The number of the language.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.
    """
    table = _LANGUAGES[as_count(n, "n", 1, len(_LANGUAGES))]
    machine = Automaton.explore(
        (0, 1), next(iter(table)), lambda state, bit: str(table[state][bit]), lambda state: table[state][2], name=str
    )
    return WordTask(machine, max_length=max_length, trace=trace)
