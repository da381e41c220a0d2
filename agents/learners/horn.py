"""Angluin, Frazier and Pitt's learner of Horn formulas."""

from functools import reduce
from operator import and_

import numpy as np

from teachsim.core.learner import Dialogue, Domain, Unrealizable

from .answers import Answers, Asking, QueryBound, QueryLearner, bits_of
from .normal_forms import AndOfDnfs, Cube

_FALSE = -1
"""The intersection of no points: all inputs and more, so a body with this closure implies a contradiction."""


def horn_bound(n_inputs: int, rules: int) -> QueryBound:
    """Bound the queries that the learner ``horn`` asks.

    Args:
        n_inputs: The number of input bits.
        rules: The number of Horn clauses that the target is a conjunction of.

    Returns:
        A named pair of the most ``equivalence_queries``, including the last "yes", and the most ``membership_queries``.
    """
    steps = rules * (n_inputs + 1)
    return QueryBound(2 * steps + 1, rules * steps)


class Horn(QueryLearner):
    """Angluin, Frazier and Pitt's learner of Horn formulas, with membership and equivalence queries.

    It keeps a list of negatives as bodies, and each implies what all known positives above it share. A negative
    counterexample shrinks the first body with which its intersection is smaller and negative, or else joins the list.

    The algorithm is that of "Learning conjunctions of Horn clauses" (1992). With n bits and m clauses the list
    never exceeds m, since no two bodies violate the same clause. Each counterexample changes a body or a set of
    heads, and each of those changes at most n + 1 times. So it asks at most 2 m (n + 1) + 1 equivalence and
    m^2 (n + 1) membership queries. Positives whose intersection is negative prove that the target is not Horn.

    >>> import teachsim
    >>> teachsim.run("threshold:weights=-1/-1/1,bias=1", "horn", "first-counterexample").hypothesis["formula"]
    '!x0 | !x1 | x2'
    """

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        names = domain.input_names or ()
        answers = Answers(len(names))
        bodies: list[int] = []
        closures: dict[int, int] = {}
        n_used = 0
        while True:
            fresh, n_used = answers.positives[n_used:], len(answers.positives)
            closures = {
                body: closures[body] & _closure(body, fresh) if body in closures else _closure(body, answers.positives)
                for body in bodies
            }
            for body in bodies:
                if closures[body] == body:
                    reason = "the target is not Horn: the intersection of these positives is negative"
                    raise Unrealizable(reason, answers.examples([*_needed(body, answers.positives), body]))
            point = yield from answers.counterexample(AndOfDnfs(map(_rule, bodies, closures.values()), names))
            if not answers.known[point]:
                yield from _refine(bodies, point, answers)


def _refine(bodies: list[int], negative: int, answers: Answers) -> Asking[None]:
    # Only a target that is not Horn could repeat a body. Keeping them distinct is why such a trial ends.
    taken = set(bodies)
    for place, body in enumerate(bodies):
        if (smaller := body & negative) not in taken and not (yield from answers.label(smaller)):
            bodies[place] = smaller
            return
    bodies.append(negative)


def _closure(body: int, positives: list[int]) -> int:
    return reduce(and_, [point for point in positives if point & body == body], _FALSE)


def _rule(body: int, closure: int) -> list[Cube]:
    heads = [] if closure == _FALSE else [(closure ^ body, closure ^ body)]
    return [(bit, 0) for bit in bits_of(body)] + heads


def _needed(body: int, positives: list[int]) -> list[int]:
    """Choose positives whose intersection is the body, such that none of them can be left out."""
    chosen, common = [], _FALSE
    for point in sorted((point for point in positives if point & body == body), key=int.bit_count):
        if common & point != common:
            chosen.append(point)
            common &= point
    for point in list(chosen):
        if _closure(body, others := [other for other in chosen if other != point]) == body:
            chosen = others
    return chosen
