"""Weights tied under a symmetry, which leaves a learner fewer functions to tell apart."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.core.learner import Domain

Tied = Literal[False, True, "halves", "all"]
"""``halves``: opposite weights on the two halves of the inputs. ``all``: one weight for all inputs, so that their
order does not matter. True: whichever of these the task hints. Biases stay free."""


def tying_matrix(tied: Tied, domain: Domain) -> NDArray[np.int64] | None:
    """The matrix T, inputs by free weights, for which the weights are T v. None if nothing is tied."""
    if not tied:
        return None
    symmetry, n_inputs = domain.hint("symmetry") if tied is True else tied, domain.n_inputs or 0
    if symmetry == "all":
        return np.ones((n_inputs, 1), np.int64)
    if symmetry != "halves":
        raise InputError("the task hints no symmetry; choose one with tied=halves or tied=all")
    if n_inputs % 2:
        raise InputError(f"tied=halves needs an even number of input bits, not {n_inputs}")
    half = np.eye(n_inputs // 2, dtype=np.int64)
    return np.vstack([half, -half])


def tied_symmetries(tied: Tied, domain: Domain) -> frozenset[str]:
    """The permutations of the inputs that a learner with these tied weights still treats alike."""
    symmetry = domain.hint("symmetry") if tied is True else tied
    return frozenset({"pairs" if symmetry == "halves" else "variables"})
