"""Bshouty's learner of any Boolean function, by the monotone theory."""

import numpy as np

from teachsim.core.learner import Dialogue, Domain

from .answers import Answers, Asking, QueryBound, QueryLearner, bits_of
from .normal_forms import AndOfDnfs, Cube, covers


def cdnf_bound(n_inputs: int, terms: int, clauses: int) -> QueryBound:
    """Bound the queries that the learner ``cdnf`` asks.

    Args:
        n_inputs: The number of input bits.
        terms: The number of terms in a DNF of the target.
        clauses: The number of clauses in a CNF of the target.

    Returns:
        A named pair of the most ``equivalence_queries``, including the last "yes", and the most ``membership_queries``.
    """
    return QueryBound(clauses * (terms + 1) + 1, clauses * terms * n_inputs * (n_inputs + 1) // 2)


class Cdnf(QueryLearner):
    """Bshouty's learner of any function, with queries polynomial in the sizes of its DNF and its CNF.

    The hypothesis is a conjunction of DNFs, each monotone as seen from one negative counterexample, its basis. A
    positive that a DNF misses walks towards that basis while the label stays 1, and becomes a term where it stops.

    The algorithm is that of "Exact learning Boolean functions via the monotone theory" (1995). With n bits, t terms
    and c clauses, each basis violates a new clause, and each of its walks ends in a new term of the target, after
    passes of at most n, n - 1, ... queries. So it asks at most c (t + 1) + 1 equivalence and c t n (n + 1) / 2
    membership queries. A decision tree has at least t + c leaves.

    >>> import teachsim
    >>> teachsim.run("comparator:m=3", "cdnf", "first-counterexample").outcome
    'exact'
    """

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        names = domain.input_names or ()
        answers = Answers(len(names))
        dnfs: dict[int, list[Cube]] = {}
        positives: list[int] = []
        while True:
            point = yield from answers.counterexample(AndOfDnfs(dnfs.values(), names))
            if answers.known[point]:
                positives.append(point)
                lessons = [(basis, point) for basis in dnfs]
            else:
                dnfs[point] = []
                lessons = [(point, positive) for positive in positives]
            for basis, positive in lessons:
                if not covers(dnfs[basis], positive):
                    end = yield from _walk(positive, basis, answers)
                    mask = end ^ basis
                    dnfs[basis] = [cube for cube in dnfs[basis] if cube[0] & mask != mask] + [(mask, end & mask)]


def _walk(positive: int, basis: int, answers: Answers) -> Asking[int]:
    """A positive between the two from which every step towards the basis is negative."""
    before = None
    while positive != before:
        before = positive
        for bit in bits_of(positive ^ basis):
            if (yield from answers.label(positive ^ bit)):
                positive ^= bit
    return positive
