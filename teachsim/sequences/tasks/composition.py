"""Composing given permutations with hidden ones (Wang et al., 2025, arXiv:2505.23683)."""

from itertools import permutations

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.numbers import as_count
from teachsim.sequences.automaton import Automaton
from teachsim.sequences.tasks.task import WordTask

MAX_POINTS, MAX_DEPTH = 6, 64


def composition(
    n: int = 5, k: int = 4, max_length: int | None = None, trace: bool = False, *, rng: np.random.Generator
) -> WordTask:
    """Where a point x ends up under 1 to k given permutations of n points, with a hidden one before each.

    The word ``x s1 ... sd`` has the label sd(pd(... s1(p1(x)))), and the hidden p1 to pk are drawn from the seed. A
    permutation is one symbol: ``120`` sends 0 to 1, 1 to 2 and 2 to 0. The state ``3@2`` is the point 3 at depth 2.

    Args:
        n: The number of points.
        k: The number of hidden permutations, which is the most permutations in a word.
        max_length: The length of the longest word in the domain. It is at most k + 1, which is also the default.
        trace: Whether each example also holds the states that the automaton passes through.
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
    """
    n, k = as_count(n, "n", 2, MAX_POINTS), as_count(k, "k", 1, MAX_DEPTH)
    longest = k + 1 if max_length is None else min(as_count(max_length, "max_length", 2), k + 1)
    return Composition([rng.permutation(n).tolist() for _ in range(k)], longest, trace)


class Composition(WordTask):
    """The task ``composition``. Its levels are the depths, which are the numbers of permutations in a word.

    The distribution ``hardest`` draws only the greatest depth, and ``mixture`` draws each depth equally often.
    """

    def __init__(self, hidden: list[list[int]], max_length: int, trace: bool) -> None:
        points = "".join(map(str, range(len(hidden[0]))))
        alphabet = [*points, *map("".join, permutations(points))]

        def step(state: tuple[int, int], symbol: str) -> tuple[int, int]:
            point, depth = state
            if len(symbol) == 1:
                return int(symbol), 0
            return (int(symbol[hidden[depth][point]]), depth + 1) if depth < len(hidden) else state

        machine = Automaton.explore(alphabet, (0, 0), step, lambda state: state[0], "moore", "{0[0]}@{0[1]}".format)
        super().__init__(machine, max_length=max_length, trace=trace, domain=_point_then_permutations(alphabet))
        self._depths = {f"depth-{depth}": f"lengths:min={depth + 1},max={depth + 1}" for depth in range(1, max_length)}
        self._aliases = {**self._depths, "hardest": f"lengths:min={max_length}", "mixture": "lengths"}
        self.distributions = (*self.distributions, "hardest", "mixture")
        self.details = {"hidden": ["".join(map(str, permutation)) for permutation in hidden]}

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(self._depths)

    def sample(self, n: int, rng: np.random.Generator, distribution: str | None = None) -> Inputs:
        return super().sample(n, rng, self._aliases.get(distribution or "", distribution))

    def why_outside(self) -> str:
        return f"is not a point followed by 1 to {len(self._depths)} permutations"


def _point_then_permutations(alphabet: list[str]) -> Automaton:
    def step(read: str, symbol: str) -> str:
        if len(symbol) == 1:
            return "point" if read == "nothing" else "malformed"
        return "permutation" if read in ("point", "permutation") else "malformed"

    return Automaton.explore(alphabet, "nothing", step, lambda read: read == "permutation")
