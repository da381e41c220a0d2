"""The word problem of a finite group: the product of a word's elements."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from teachsim.core.exceptions import InputError
from teachsim.core.numbers import as_count
from teachsim.core.spaces import Classes
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask

_MOST_POINTS = 6
"""Each element is a class, and A7 has more elements than there may be classes."""


class _Group(NamedTuple):
    """An element is its name."""

    identity: str
    generators: list[str]
    times: Callable[[str, str], str]


def group(
    name: str = "A5",
    symbols: Literal["generators", "elements"] = "generators",
    max_length: int | None = None,
    trace: bool = False,
) -> WordTask:
    """The product of a word's elements, from left to right, in a group such as C5, D4, A5 or S5.

    A state is the product so far. These are the groups, with the names of their elements and their generators:

    - ``Cn`` adds the numbers 0 to n - 1. Its generator is 1.
    - ``Dn`` acts on the corners of an n-gon: ``rk`` sends i to k + i, and ``sk`` to k - i. Its generators are r1, s0.
    - ``Sn`` and ``An`` permute n points, and ``120`` sends 0 to 1, 1 to 2 and 2 to 0. One generator cycles the first
      two points (three in An). The other cycles them all, or in An with an even n, all but the first.

    Args:
        name: The group: ``Cn`` (cyclic), ``Dn`` (dihedral), ``An`` (alternating) or ``Sn`` (symmetric), for a number n.
        symbols: Whether the alphabet is the identity and the ``generators``, or all the ``elements``.
        max_length: The length of the longest word in the domain. By default there is no limit.
        trace: Whether each example also holds the states that the automaton passes through.

    Examples:
        >>> group("S3").label(["102 120"]).tolist()
        ['210']
    """
    if (parts := re.fullmatch(r"([CDAS])([0-9]{1,9})", name.upper())) is None:
        raise InputError(
            f"a group is Cn (cyclic), Dn (dihedral), An (alternating) or Sn (symmetric), not {name[:40]!r}"
        )
    identity, generators, times = _FAMILIES[parts[1]](int(parts[2]))
    machine = Automaton.explore(sorted({identity, *generators}), identity, times, str, "moore", str)
    if symbols == "elements":
        elements = sorted(
            machine.state_names, key=lambda element: (element.rstrip("0123456789"), len(element), element)
        )
        machine = Automaton.explore(elements, identity, times, str, "moore", str)
    return WordTask(machine, max_length=max_length, trace=trace)


def _cyclic(n: int) -> _Group:
    as_count(n, "the n of Cn", 2, Classes.MOST)
    return _Group("0", ["1"], lambda first, second: str((int(first) + int(second)) % n))


def _dihedral(n: int) -> _Group:
    as_count(n, "the n of Dn", 3, Classes.MOST // 2)

    def times(first: str, second: str) -> str:
        image_of_0 = int(second[1:]) + (int(first[1:]) if second[0] == "r" else -int(first[1:]))
        return f"{'r' if first[0] == second[0] else 's'}{image_of_0 % n}"

    return _Group("r0", ["r1", "s0"], times)


def _alternating(n: int) -> _Group:
    as_count(n, "the n of An", 3, _MOST_POINTS)
    return _Group(_cycle(n, 0, 0), [_cycle(n, 0, 3), _cycle(n, 0 if n % 2 else 1, n)], _then)


def _symmetric(n: int) -> _Group:
    as_count(n, "the n of Sn", 2, _MOST_POINTS)
    return _Group(_cycle(n, 0, 0), [_cycle(n, 0, 2), _cycle(n, 0, n)], _then)


def _cycle(n: int, start: int, end: int) -> str:
    """The permutation of n points that moves each from ``start`` up to ``end`` to the next, and the last one back."""
    points = "".join(map(str, range(n)))
    moved = points[start:end]
    return points[:start] + moved[1:] + moved[:1] + points[end:]


def _then(first: str, second: str) -> str:
    return "".join(second[int(image)] for image in first)


_FAMILIES = {"C": _cyclic, "D": _dihedral, "A": _alternating, "S": _symmetric}
