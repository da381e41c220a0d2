"""Uncertainty sampling."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError, Stalled
from teachsim.core.hypothesis import Hypothesis, as_hypothesis
from teachsim.core.learner import ActiveLearner, Dialogue, Domain, Learner
from teachsim.core.queries import Membership, Propose
from teachsim.cube.functions.bits import Bits
from teachsim.registry.building import build_learner

from .pool import Pool, check_pool


class UncertaintySampling(ActiveLearner):
    """Asks for the label of the new input whose score is nearest to 0, and needs no counterexamples.

    The method is that of Lewis and Gale (1994). With ``max-margin``, it is the "simple margin" of Tong and Koller
    (2001). No input is asked twice, so 2^d queries is the only bound. No method does much better on all halfspaces,
    because a single positive input can hide anywhere.

    Args:
        learner: The learner that fits the answers. It may be any passive learner with scores.
        pool: About how many candidates are compared for each query. A cube of at most this many inputs is compared in
            full.
    """

    def __init__(self, learner: object = "max-margin", pool: int = 4096) -> None:
        check_pool(pool)
        built = build_learner(learner)
        if not isinstance(built.piece, Learner) or "scores" not in built.piece.offers:
            raise InputError(f"it needs a passive learner that offers 'scores', which {built.name!r} is not")
        self._learner, self._pool_size = built.piece, pool
        self.needs = built.piece.needs | {"cube"}
        self.offers = built.piece.offers & {"linear", "formula", "scores"}

    def check(self, domain: Domain) -> None:
        check_pool(self._pool_size, domain.n_inputs or 1)
        self._learner.check(domain)

    def queries(self, domain: Domain, rng: np.random.Generator) -> Dialogue:
        learner_rng, pool_rng = rng.spawn(2)
        pool = Pool(domain.n_inputs or 0, self._pool_size, pool_rng)
        self._learner.start(domain, learner_rng)
        self.device = self._learner.device
        while True:
            hypothesis = as_hypothesis(self._learner.hypothesis(), inputs=domain.input_space)
            yield Propose(hypothesis)
            if (query := pool.take(partial(_certainty, hypothesis))) is None:
                raise Stalled("it has asked about every input")
            self._learner.update((yield Membership(query)))


def _certainty(hypothesis: Hypothesis, inputs: Bits) -> tuple[NDArray[np.float64]]:
    return (np.abs(hypothesis.scores(inputs)),)
