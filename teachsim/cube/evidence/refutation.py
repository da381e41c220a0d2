"""A SAT solver's refutation, with the hints that let a short checker follow each step without a search."""

from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray
from pysat.solvers import Cadical195

from teachsim.checker.clauses import Clause
from teachsim.checker.reading import Rejected, TooLarge
from teachsim.core.compiling import kernel
from teachsim.cube.proofs.sat import solve

Numbers = NDArray[np.int64]
_NONE = -1


def refutation(clauses: list[Clause]) -> list[list[list[int]]]:
    """The steps that the empty clause rests on, each as its literals and its hints."""
    every = [tuple(dict.fromkeys(clause)) for clause in (*clauses, *_lemmas(clauses), ())]
    propagation, needed, hints = _Propagation(every), {len(every) - 1}, {}
    for number in reversed(range(len(clauses), len(every))):  # backwards, so that unused lemmas cost nothing
        if number in needed:
            hints[number] = propagation.hints_for(number)
            needed.update(hints[number])
    renumbered = {old: new for new, old in enumerate(sorted(hints), len(clauses))}
    return [[list(every[old]), [renumbered.get(hint, hint) for hint in hints[old]]] for old in renumbered]


def _lemmas(clauses: list[Clause]) -> list[Clause]:
    with Cadical195(bootstrap_with=clauses, with_proof=True) as solver, ThreadPoolExecutor(1) as thread:
        if (satisfiable := solve(solver, thread, [])) is None:
            raise TooLarge("the SAT solver gave up")
        if satisfiable:
            raise Rejected("the solver finds an input on which the claim's task and model differ")
        added = (line.split()[:-1] for line in solver.get_proof() if not line.startswith("d"))
        return [tuple(map(int, literals)) for literals in added if literals]


class _Propagation:
    """Unit propagation with two watched literals. Literal v is coded as 2v, and its negation as 2v + 1."""

    def __init__(self, clauses: list[Clause]) -> None:
        literals = np.fromiter(chain.from_iterable(clauses), np.int64)
        self._codes = 2 * np.abs(literals) + (literals < 0)
        self._starts = np.fromiter(accumulate(map(len, clauses), initial=0), np.int64)
        self._units = np.flatnonzero(np.diff(self._starts) == 1)
        # Watch 2c + k is on the k-th literal of clause c. The watches on one literal form a linked list.
        first, following = [_NONE] * (int(self._codes.max() | 1) + 1), [_NONE] * (2 * len(clauses))
        for number in np.flatnonzero(np.diff(self._starts) > 1).tolist():
            for side in (0, 1):
                code = self._codes[self._starts[number] + side]
                following[2 * number + side], first[code] = first[code], 2 * number + side
        self._first, self._following = np.array(first), np.array(following)

    def hints_for(self, lemma: int) -> list[int]:
        """The earlier clauses that refute the lemma's negation, in order. Later clauses are dropped for good."""
        reasons, trail, conflict = _propagate(
            lemma, self._codes, self._starts, self._units, self._first, self._following
        )
        if conflict == _NONE:
            raise TooLarge("the solver took a step that unit propagation does not confirm")
        hints: list[int] = _used(conflict, reasons, trail, self._codes, self._starts).tolist()
        return hints


@kernel
def _propagate(
    lemma: int, codes: Numbers, starts: Numbers, units: Numbers, first: Numbers, following: Numbers
) -> tuple[Numbers, Numbers, int]:
    """For each variable the clause that forced it, the true literals in order, and the clause that became false."""
    is_true, reasons = np.zeros(len(first), np.bool_), np.full(len(first) // 2, _NONE)
    trail, size, done = np.empty(len(first), np.int64), 0, 0
    for code in codes[starts[lemma] : starts[lemma + 1]]:
        is_true[code ^ 1], trail[size], size = True, code ^ 1, size + 1
    for unit in units[units < lemma]:
        code = codes[starts[unit]]
        if is_true[code ^ 1]:
            return reasons, trail[:size], unit
        if not is_true[code]:
            is_true[code], reasons[code >> 1], trail[size], size = True, unit, code, size + 1
    while done < size:
        false, done = trail[done] ^ 1, done + 1
        watch, previous = first[false], _NONE
        while watch != _NONE:
            clause, after = watch >> 1, following[watch]
            own, other = starts[clause] + (watch & 1), codes[starts[clause] + 1 - (watch & 1)]
            stays = clause < lemma
            if stays and not is_true[other]:
                for place in range(starts[clause] + 2, starts[clause + 1]):
                    if not is_true[codes[place] ^ 1]:
                        codes[own], codes[place] = codes[place], false
                        following[watch], first[codes[own]], stays = first[codes[own]], watch, False
                        break
                if stays and is_true[other ^ 1]:
                    return reasons, trail[:size], clause
                if stays:
                    is_true[other], reasons[other >> 1], trail[size], size = True, clause, other, size + 1
            if stays:
                previous = watch
            elif previous == _NONE:
                first[false] = after
            else:
                following[previous] = after
            watch = after
    return reasons, trail[:size], _NONE


@kernel
def _used(conflict: int, reasons: Numbers, trail: Numbers, codes: Numbers, starts: Numbers) -> Numbers:
    """Walk back from the conflict, and keep only the clauses that it rests on."""
    matters, hints, size = np.zeros(len(reasons), np.bool_), np.empty(len(trail) + 1, np.int64), 0
    for place in range(len(trail), -1, -1):
        clause = conflict if place == len(trail) else reasons[trail[place] >> 1]
        if place == len(trail) or (clause != _NONE and matters[trail[place] >> 1]):
            hints[size], size = clause, size + 1
            for code in codes[starts[clause] : starts[clause + 1]]:
                matters[code >> 1] = True
    return hints[:size][::-1]
