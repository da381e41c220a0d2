"""Angluin's learner of monotone formulas."""

import numpy as np

from teachsim.core.learner import Dialogue, Domain, Unrealizable

from .answers import Answers, QueryBound, QueryLearner, bits_of
from .normal_forms import AndOfDnfs


def monotone_dnf_bound(n_inputs: int, terms: int) -> QueryBound:
    """Bound the queries that the learner ``monotone-dnf`` asks.

    Args:
        n_inputs: The number of input bits.
        terms: The number of terms in a monotone DNF of the target.

    Returns:
        A named pair of the most ``equivalence_queries``, including the last "yes", and the most ``membership_queries``.
    """
    return QueryBound(terms + 1, terms * n_inputs)


class MonotoneDnf(QueryLearner):
    """Angluin's learner of monotone DNF, with membership and equivalence queries.

    It turns off the ones of a positive counterexample while the label stays 1, and adds the rest as a term (Angluin,
    "Queries and concept learning", 1988). That is a new term of the target, so with n bits and t terms it asks at
    most t + 1 equivalence and t n membership queries. A negative above a positive proves that the target is not
    monotone.

    >>> import teachsim
    >>> teachsim.run("majority:d=3", "monotone-dnf", "first-counterexample").hypothesis["formula"]
    '(x1 & x2) | (x0 & x2) | (x0 & x1)'
    """

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        names = domain.input_names or ()
        # Only the teacher's negatives refute, so a don't-care can cost terms but never ends the trial.
        answers = Answers(len(names), trust_zeros=False)
        terms: list[int] = []
        while True:
            point = yield from answers.counterexample(AndOfDnfs([[(term, term) for term in terms]], names))
            if not answers.known[point]:
                below = next(term for term in terms if term & point == term)
                reason = "the target is not monotone: a positive lies below a negative"
                raise Unrealizable(reason, answers.examples([below, point]))
            for bit in bits_of(point):
                if (yield from answers.label(point ^ bit)):
                    point ^= bit
            terms = [term for term in terms if term & point != point] + [point]
