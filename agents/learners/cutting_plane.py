"""Halfspaces in polynomially many counterexamples, from any teacher."""

import math

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.learner import Domain, Learner
from teachsim.cube.functions.linear import Linear
from teachsim.cube.max_margin.store import ExampleStore

from .ellipsoid import Ellipsoid
from .mistake_driven import count_leading

MAX_INPUTS = 128


def mistake_bound(n_inputs: int, max_weight: int | None = None) -> int:
    """Bound the mistakes that the learner ``cutting-plane`` makes on a halfspace.

    Args:
        n_inputs: The number of input bits.
        max_weight: If the target's weights and bias are integers, the largest of their absolute values. Without it, the
            bound holds for every halfspace.

    Returns:
        The most mistakes, under any teacher.
    """
    n = n_inputs + 1
    size = math.isqrt(n**n)
    if max_weight is not None:
        size = min(size, 2 * max_weight + 1)
    return math.floor(3 * n**2 * math.log((math.isqrt(n) + 1) * (n * size + 1)))


class CuttingPlane(Learner):
    """Proposes the centre of an ellipsoid that encloses the weights that still fit, after Maass and Turán.

    With n = d + 1 it makes at most 3 n^2 ln((sqrt(n) + 1) (n W + 1)) mistakes, where W = n^(n/2) for any
    halfspace, and W = 2 M + 1 for one whose weights and bias are integers of size at most M. That is
    O(d^3 log d).

    The proof: some solution with margin 1 has no entry above W, by Cramer's rule and Hadamard's inequality, so
    the solutions in the box [-1, 1]^n hold a ball of radius 1 / (n W + 1). The first ellipsoid is a ball of
    radius at most sqrt(n) + 1, and each mistake cuts it no further than 1 / (8n) of a radius behind its centre,
    which multiplies its volume by less than exp(-1 / (3n)).
    """

    needs = frozenset({"cube"})
    offers = frozenset({"linear", "scores"})
    cheap = True

    def check(self, domain: Domain) -> None:
        if (domain.n_inputs or 0) > MAX_INPUTS:
            raise InputError(f"it takes up to {MAX_INPUTS} input bits, not {domain.n_inputs}")

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._ellipsoid = Ellipsoid(domain.n_inputs or 0)
        self._store = ExampleStore(domain.n_inputs or 0)
        self._current = self._ellipsoid.centre()
        self._fits = True

    def update(self, examples: Examples) -> None:
        self._fits = self._fits and self._count_fitted(examples) == len(examples)
        self._store.add(examples)

    def hypothesis(self) -> Linear:
        # Floats only propose. The weights are integers, so this exact test of a margin of 1 is one of the sign.
        while not self._fits and (violated := self._store.most_violated(self._current)) is not None:
            self._ellipsoid.cut(*violated)
            self._current = self._ellipsoid.centre()
        self._fits = True
        return self._current

    def count_harmless(self, examples: Examples) -> int:
        self.hypothesis()
        return self._count_fitted(examples)

    def _count_fitted(self, examples: Examples) -> int:
        scores = self._current.scores(examples.inputs)
        return count_leading(np.where(examples.labels, scores <= 0, scores >= 0))
