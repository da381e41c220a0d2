"""The evidence that no hyperplane separates some examples: a point that both classes' convex hulls hold."""

import numpy as np
from flint import fmpz_mat

from teachsim.core.examples import Examples, Inputs
from teachsim.core.learner import Unrealizable
from teachsim.cube.max_margin.active_set import ActiveSet


def convex_combination(examples: Examples) -> tuple[Inputs, list[int]] | None:
    """Inputs, and weights under which the positives have the negatives' mean. None if the examples are separable."""
    active, signs = ActiveSet(examples.inputs.shape[1]), 2 * examples.labels.astype(np.int64) - 1
    try:
        while len(examples):
            margins = active.solution.integer_scores(examples.inputs) * signs
            if margins[worst := int(margins.argmin())] >= active.solution.denominator and not active.empty:
                break
            active.enforce(examples.inputs[worst], int(examples.labels[worst]))
    except Unrealizable as proof:
        # All but one of these are affinely independent, so they have one affine dependence. Its signs are the labels.
        inputs = proof.certificate.inputs
        basis, _ = fmpz_mat([*inputs.T.tolist(), [1] * len(inputs)]).nullspace()
        weights = np.array([abs(int(basis[row, 0])) for row in range(len(inputs))], object)
        return inputs, (weights // np.gcd.reduce(weights)).tolist()
    return None
