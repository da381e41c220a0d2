"""Littlestone's Winnow, with exact weights."""

import math
from fractions import Fraction

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.learner import Domain, Unrealizable
from teachsim.core.numbers import as_fraction
from teachsim.cube.functions.bits import Bits
from teachsim.cube.functions.linear import Linear, linear_from_integers
from teachsim.cube.max_margin.separator import Separator

from .mistake_driven import MistakeDriven, SeparabilityCheck

_TINY_BITS = 256


def mistake_bound(n_inputs: int, k: int, monotone: bool = False) -> int:
    """Bound the mistakes that the learner ``winnow``, with ``alpha=2``, makes on a disjunction.

    Args:
        n_inputs: The number of input bits.
        k: The number of literals in the disjunction.
        monotone: The learner's option of that name.

    Returns:
        The most mistakes, under any teacher.
    """
    n_features = n_inputs if monotone else 2 * n_inputs
    return 2 + 3 * k * (n_features - 1).bit_length()


def margin_bound(n_inputs: int, delta: float, total_weight: float, monotone: bool = False) -> int:
    """Bound the mistakes that the learner ``winnow``, with alpha = 1 + delta / 2, makes on a target with a gap.

    The target's weights must not be negative. Its weighted sum must be at least 1 on positives, and at most 1 - delta
    on negatives. For example, "at least r of k inputs" has delta = 1 / r and a total weight of k / r.

    Args:
        n_inputs: The number of input bits.
        delta: The gap between the positives and the negatives.
        total_weight: The sum of the target's weights.
        monotone: The learner's option of that name.

    Returns:
        The most mistakes, under any teacher.
    """
    n_features = n_inputs if monotone else 2 * n_inputs
    return math.floor(8 / delta**2 + (5 / delta + 14 * math.log(n_features) / delta**2) * total_weight)


class Winnow(MistakeDriven):
    """Multiplies or divides by alpha the weights of the inputs that are on in a mistake.

    This is Winnow2 (Littlestone, 1988) on n features: the d inputs and, unless ``monotone``, their
    negations. Weights start at 1 and the threshold is n. With alpha = 2 it makes at most 2 + 3 k ceil(log2 n)
    mistakes on a disjunction of k features. With alpha = 1 + delta / 2 it makes at most
    8 / delta^2 + (5 / delta + 14 ln n / delta^2) sum(u) on a target with weights u >= 0 that score at least 1 on
    positives and at most 1 - delta on negatives.

    The proof, for P missed positives and D missed negatives: the total weight stays positive, so
    D < alpha / (alpha - 1) + alpha P. A weight grows only while it is below n, so P <= k ceil(log2 n) on a
    disjunction, and P - (1 - delta) D <= (1 + ln n / ln alpha) sum(u) on a target with a gap.

    Args:
        alpha: The factor by which a weight changes. It is a fraction above 1.
        monotone: Whether the negations of the inputs are left out of the features.
    """

    offers = frozenset({"linear", "scores", "mistake-driven"})

    def __init__(self, alpha: Fraction = Fraction(2), monotone: bool = False) -> None:
        self._alpha, self._monotone = as_fraction(str(alpha)), monotone  # so that the float 1.1 means 11/10
        if self._alpha <= 1 or self._alpha.numerator > 1024:
            raise InputError(f"alpha must be a fraction above 1 with a numerator of at most 1024, not {alpha}")

    def symmetries(self, domain: Domain) -> frozenset[str]:
        return frozenset({"variables"})

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._exponents = np.zeros((domain.n_inputs or 0) * (1 if self._monotone else 2), np.int64)
        self._check = _MonotoneCheck(domain) if self._monotone else SeparabilityCheck(domain)
        self._current = self._linear()

    def _correct(self, point: Bits, label: int) -> Linear:
        self._check.note(point, label)
        features = point if self._monotone else np.concatenate([point, 1 - point])
        self._exponents = self._exponents + features if label else self._exponents - features
        return self._linear()

    def _linear(self) -> Linear:
        exponents = self._exponents.tolist()
        levels = self._levels_that_matter(exponents)
        top, bottom = max([0, *levels]), min([0, *levels])
        up, down = self._alpha.as_integer_ratio()
        denominator = up**-bottom * down**top
        numerators = {level: up ** (level - bottom) * down ** (top - level) for level in levels}
        weights, bias = [numerators.get(exponent, 0) for exponent in exponents], -len(exponents) * denominator
        if not self._monotone:
            plain, negated = weights[: len(weights) // 2], weights[len(weights) // 2 :]
            weights, bias = [a - b for a, b in zip(plain, negated, strict=True)], bias + sum(negated)
        return linear_from_integers([*weights, bias], denominator)

    def _levels_that_matter(self, exponents: list[int]) -> list[int]:
        """Outside its class, some weights shrink for ever. They are shown as 0 while that changes no prediction.

        The larger weights and the threshold are multiples of one step. Weights that add up to less than that step
        cannot lift a sum to the threshold.
        """
        levels = sorted(set(exponents), reverse=True)
        up, down = self._alpha.as_integer_ratio()
        bits_per_level, top, bottom = math.log2(self._alpha), max(0, levels[0]), 0
        for place, level in enumerate(levels):
            step_bits = top * math.log2(down) - bottom * math.log2(up)
            if -level * bits_per_level > step_bits + _TINY_BITS:  # far more than the log2(n) bits that it takes
                return levels[:place]
            bottom = min(0, level)
        return levels


class _MonotoneCheck(SeparabilityCheck):
    """Tests for positive weights and a positive threshold, by way of made-up examples with one more input.

    With that input on, 0 is negative and each unit vector is positive, which says only that all weights are
    positive. With it off, 0 is negative, which says that the threshold is.
    """

    def _test(self, mistakes: Examples) -> None:
        d = self._n_inputs
        if self._separator is None:
            made_up = np.eye(d + 2, d + 1, dtype=np.int8)
            made_up[:d, d] = 1
            self._separator = Separator(d + 1)
            self._separator.add(Examples(made_up, np.array([1] * d + [0, 0], np.int8)))
        try:
            super()._test(Examples(np.pad(mistakes.inputs, ((0, 0), (0, 1))), mistakes.labels))
        except Unrealizable as proof:
            inputs, labels = proof.certificate.inputs, proof.certificate.labels
            real = (inputs[:, d] == 0) & (inputs.any(axis=1) | (labels == 1))
            reason = "no halfspace with positive weights and a positive threshold fits these examples"
            raise Unrealizable(reason, Examples(inputs[real, :d], labels[real])) from None
