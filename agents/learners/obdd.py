"""A learner of ordered binary decision diagrams."""

from numbers import Integral

import numpy as np

from teachsim.core.exceptions import InputError, unknown
from teachsim.core.learner import Dialogue, Domain
from teachsim.cube.functions.obdd import Obdd

from .answers import Answers, QueryBound, QueryLearner
from .obdd_draft import Draft


def obdd_bound(n_inputs: int, nodes: int) -> QueryBound:
    """Bound the queries that the learner ``obdd`` asks.

    Args:
        n_inputs: The number of input bits.
        nodes: The number of nodes, terminals included, in the target's reduced diagram under the learner's order.

    Returns:
        A named pair of the most ``equivalence_queries``, including the last "yes", and the most ``membership_queries``.
    """
    return QueryBound(nodes, 2 * nodes * (_log2(n_inputs) + 3 * nodes))


class ObddLearner(QueryLearner):
    """A learner of any function as a decision diagram, by binary search over counterexamples.

    With n bits and a reduced diagram of s nodes, terminals included, it asks at most s equivalence and 2 s (ceil(log2
    n) + 3 s) membership queries. It follows Nakamura's "An efficient query learning algorithm for ordered binary
    decision diagrams"; arXiv:2303.03195 states this bound for that algorithm's extension to many terminals.

    The term in s^2 comes from testing every edge against every level that it skips. This learner leaves those tests to
    later counterexamples for as long as it has queries to spare. With k = s - 2 inner nodes, sorting the 2 k + 1 edges
    takes at most 2 k queries each, k + 1 searches take 2 ceil(log2 n) + 4 each, and other searches 2 k^2 in all.

    Args:
        order: The names or numbers of all inputs, in the order in which the diagram tests them. By default it is the
            order that the task hints.

    Examples:
        >>> import teachsim
        >>> teachsim.run("majority:d=3", "obdd:order=2/1/0", "first-counterexample").hypothesis["formula"]
        '(x2 & (x1 | x0)) | (!x2 & x1 & x0)'
    """

    def __init__(self, order: list[str] | None = None) -> None:
        self._order = None if order is None else list(order)

    def check(self, domain: Domain) -> None:
        if self._order is not None:
            _indices(self._order, domain.input_names or ())

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        names = domain.input_names or ()
        given = None if self._order is None else _indices(self._order, names)
        order = tuple(given or domain.hint("order") or range(len(names)))
        answers = Answers(len(names))
        draft = Draft(order, answers, (yield from answers.label(0)))
        # With k inner nodes the bound allows 2 k^2 queries beyond sorting the edges and one search for each node.
        search_cost, spent = 2 * _log2(len(names)) + 4, 0
        while True:
            hypothesis = Obdd(draft.nodes, draft.root.target, order, names)
            point = answers.known_error(hypothesis)
            size = len(draft.nodes) - 2
            must_find_node = spent > 2 * size**2 or (point is None and answers.submitted > size)
            if must_find_node and not draft.is_tight:
                yield from draft.tighten()
                continue
            if point is None:
                point = yield from answers.submit(hypothesis)
            yield from draft.correct(point)
            if len(draft.nodes) - 2 == size:
                spent += search_cost


def _log2(n: int) -> int:
    return (n - 1).bit_length()


def _indices(order: list[str], names: tuple[str, ...]) -> list[int]:
    """Turn an order into the inputs' numbers. Text that is both a name and a number is read as the name."""
    places = {str(index): index for index in range(len(names))} | {name: index for index, name in enumerate(names)}
    indices: list[int] = []
    for entry in order:
        is_index = isinstance(entry, Integral)
        if is_index and 0 <= int(entry) < len(names):
            index = int(entry)
        elif not is_index and entry in places:
            index = places[entry]
        elif str(entry).removeprefix("-").isdigit():
            raise InputError(f"order has the index {entry}, but the inputs count from 0 to {len(names) - 1}")
        else:
            raise unknown("input", str(entry), names)
        if index in indices:
            raise InputError(f"order lists the input {names[index]!r} twice")
        indices.append(index)
    if missing := set(range(len(names))) - set(indices):
        raise InputError(f"order must list all {len(names)} inputs, and lacks {names[min(missing)]!r}")
    return indices
