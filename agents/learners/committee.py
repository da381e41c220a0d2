"""Query by committee, for halfspaces."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples
from teachsim.core.exceptions import Stalled
from teachsim.core.learner import ActiveLearner, Dialogue, Domain
from teachsim.core.numbers import as_count
from teachsim.core.queries import Membership, Propose
from teachsim.cube.functions.bits import Bits
from teachsim.cube.functions.linear import Linear
from teachsim.cube.max_margin.active_set import check_dimension
from teachsim.cube.max_margin.separator import Separator

from .pool import Pool, check_pool
from .sgd import signed_inputs

Floats = NDArray[np.float64]
MAX_MEMBERS = 1024
_MAX_CONSTRAINTS = 2048


class QueryByCommittee(ActiveLearner):
    """Asks for the label of the new input that splits a committee of halfspaces most evenly.

    The members are drawn from the halfspaces that fit the answers (Seung, Opper and Sompolinsky, 1992), roughly
    uniformly, by a random walk. It proposes the exact max-margin solution, whose least |score| also breaks ties.
    No input is asked twice, so 2^d queries is the only bound: the logarithmic one of Freund, Seung, Shamir and
    Tishby (1997) is for the expected error on a sphere, not for exactness on the cube.

    Args:
        members: The number of halfspaces in the committee.
        pool: About how many candidates are compared for each query. A cube of at most this many inputs is compared in
            full.
    """

    needs = frozenset({"cube"})
    offers = frozenset({"linear", "scores"})

    def __init__(self, members: int = 16, pool: int = 4096) -> None:
        check_pool(pool)
        as_count(members, "members", 2, MAX_MEMBERS)
        self._n_members, self._pool_size = members, pool

    def check(self, domain: Domain) -> None:
        check_dimension(domain.n_inputs or 0)
        check_pool(self._pool_size, max(domain.n_inputs or 1, self._n_members))

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        d = domain.n_inputs or 0
        pool, separator, committee = Pool(d, self._pool_size, rng), Separator(d), Committee(d, self._n_members, rng)
        while True:
            solution = separator.solve()
            yield Propose(solution)
            committee.walk(solution)
            if (query := pool.take(partial(_agreement, committee, solution))) is None:
                raise Stalled("it has asked about every input")
            answer = yield Membership(query)
            separator.add(answer)
            committee.add(answer)


def _agreement(committee: "Committee", solution: Linear, inputs: Bits) -> tuple[Floats, Floats]:
    members = committee.members
    ayes = np.count_nonzero(inputs @ members[:, :-1].T >= -members[:, -1], axis=1)
    return np.abs(ayes - len(members) / 2), np.abs(solution.scores(inputs))


class Committee:
    """Weights and biases in the unit ball that fit the examples. They only pick queries, so floats will do."""

    def __init__(self, n_inputs: int, size: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._rows = np.empty((0, n_inputs + 1))
        self.members = np.zeros((size, n_inputs + 1))

    def add(self, examples: Examples) -> None:
        self._rows = np.vstack([self._rows, signed_inputs(examples)])

    def walk(self, solution: Linear) -> None:
        """Hit-and-run, from the members that still fit, or from the solution if none does."""
        largest = max(map(abs, solution.numerators))
        inside = np.array([numerator / largest for numerator in solution.numerators])
        inside /= 2 * np.linalg.norm(inside)
        if len(self._rows) > 2 * _MAX_CONSTRAINTS:  # keeping the tightest stops a long trial from slowing down
            self._rows = self._rows[np.argsort(self._rows @ inside, kind="stable")[:_MAX_CONSTRAINTS]]
        rows, (size, n) = self._rows, self.members.shape
        fits = (self.members @ rows.T > 0).all(axis=1)
        starts = self.members[fits] if fits.any() else inside[None]
        members = starts[np.arange(size) % len(starts)]
        # Directions follow Dikin's ellipsoid, or the walk would hardly move along a thin set of solutions.
        scaled = rows / np.maximum(rows @ members.mean(axis=0), 1e-12)[:, None]
        shape = np.linalg.inv(np.linalg.qr(np.vstack([scaled, np.eye(n)]), mode="r")).T
        for _ in range(2 * n):
            directions = self._rng.standard_normal((size, n)) @ shape
            members += self._rng.uniform(*_chords(members, directions, rows))[:, None] * directions
        self.members = members


def _chords(points: Floats, directions: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """How far back and forth each point can go, staying in the unit ball and on the positive side of all rows."""
    square = (directions**2).sum(axis=1)
    middle = -(points * directions).sum(axis=1) / square
    half = np.sqrt(middle**2 + np.maximum(1 - (points**2).sum(axis=1), 0) / square)
    rates = (directions @ rows.T) / np.maximum(points @ rows.T, 1e-150)
    back, forth = rates.max(axis=1, initial=1e-150), -rates.min(axis=1, initial=-1e-150)
    return np.minimum(np.maximum(middle - half, -1 / back), 0), np.maximum(np.minimum(middle + half, 1 / forth), 0)
