"""Fitted scikit-learn models as hypotheses. One shows a structure only if that is exactly what it predicts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs, Labels
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.spaces import BIT
from teachsim.cube.functions.bits import subset_sums
from teachsim.cube.functions.formula import B, Dnf, Formula, Term
from teachsim.cube.functions.linear import Linear, linear_from_integers
from teachsim.cube.functions.spelling import formula_json, spell_dnf

_LINEAR = {
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "Perceptron",
    "RidgeClassifier",
    "SGDClassifier",
}
_MAX_SEARCHED_INPUTS = 36


def has_scores(model: Any) -> bool:
    return hasattr(model, "decision_function") or hasattr(model, "predict_proba")


def is_tree(model: Any) -> bool:
    return _own_name(model) in ("DecisionTreeClassifier", "ExtraTreeClassifier")


def _own_name(model: Any) -> str | None:
    """The name of a scikit-learn class. It is None for a user's subclass, which may predict in another way."""
    return type(model).__name__ if type(model).__module__.startswith("sklearn.") else None


def as_fitted_hypothesis(model: Any, names: Sequence[str]) -> Hypothesis:
    if is_tree(model):
        return Tree(model, names)
    return (_exactly_linear(model) if _own_name(model) in _LINEAR else None) or Fitted(model, len(names))


class Fitted(Hypothesis):
    """The model's own ``predict``, which the verifier has to enumerate."""

    def __init__(self, model: Any, n_inputs: int) -> None:
        self.model, self.n_inputs = model, n_inputs

    def predict(self, inputs: Inputs) -> Labels:
        if len(inputs) == 0:
            return np.empty(0, np.int8)
        return BIT.outputs(self.model.predict(np.asarray(inputs, np.float64)), len(inputs))

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        if not has_scores(self.model):
            return super().scores(inputs)
        if len(inputs) == 0:
            return np.empty(0)
        floats = np.asarray(inputs, np.float64)
        if hasattr(self.model, "decision_function"):
            raw = self.model.decision_function(floats)
        else:
            raw = self.model.predict_proba(floats)[:, 1] - 0.5
        # scikit-learn gives a tie to label 0, and a model's scores need not agree with its predictions at all.
        raw = np.asarray(raw, np.float64)
        return np.asarray(np.where(self.predict(inputs), np.fmax(raw, 0.0), np.fmin(raw, -math.ulp(0))))


class Tree(Dnf):
    """One term for each leaf that predicts 1."""

    def __init__(self, model: Any, names: Sequence[str]) -> None:
        tree = model.tree_
        children = (tree.children_left.tolist(), tree.children_right.tolist())
        features, labels = tree.feature.tolist(), tree.value[:, 0].argmax(axis=1).tolist()
        terms: list[Term] = []
        paths: list[tuple[int, Term]] = [(0, ())]
        while paths:
            node, path = paths.pop()
            if children[0][node] >= 0:  # a split of bits has its threshold in [0, 1)
                paths += [(children[value][node], (*path, (features[node], value))) for value in (0, 1)]
            elif labels[node]:
                terms.append(tuple(sorted(path)))
        super().__init__(terms, len(names))
        self._fitted, self._names = Fitted(model, len(names)), names

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        return self._fitted.scores(inputs)

    def to_json(self) -> dict[str, Any]:
        return formula_json(spell_dnf(self.terms, self._names), self._names)


class Constant(Formula):
    def __init__(self, label: int, names: Sequence[str]) -> None:
        self.n_inputs, self._label, self._names = len(names), label, names

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        return true if self._label else ~true

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        return np.full(len(inputs), 2.0 * self._label - 1)

    def to_json(self) -> dict[str, Any]:
        return formula_json(str(self._label), self._names)


def _exactly_linear(model: Any) -> Linear | None:
    """The ``Linear`` that predicts just as the model does on every input, or None if that cannot be shown.

    The model predicts 1 where a float sum is above 0, and a ``Linear`` where the exact sum is at least 0.
    """
    numbers = np.append(model.coef_, model.intercept_)
    if numbers.dtype != np.float64 or not np.isfinite(size := np.abs(numbers).sum()):
        return None
    linear = Linear(numbers[:-1], numbers[-1])
    *weights, bias = linear.numerators
    if sum(map(abs, linear.numerators)) < 2**53:  # no sum rounds, so only ties differ; half a step settles them
        return linear_from_integers([*(2 * weight for weight in weights), 2 * bias - 1], 2 * linear.denominator)
    if len(weights) > _MAX_SEARCHED_INPUTS:
        return None
    # Meet in the middle, to see that no score is within the rounding of 0: the model's, and that of this search.
    rounding, half = 4 * len(numbers) * 2.0**-53 * size, len(weights) // 2
    left = np.sort(subset_sums(numbers[:half], np.float64))
    right = np.sort(-subset_sums(numbers[half:-1], np.float64) - numbers[-1])
    near = np.searchsorted(left, right - rounding, "left") < np.searchsorted(left, right + rounding, "right")
    return None if near.any() else linear
