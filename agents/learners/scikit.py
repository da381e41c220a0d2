"""Any scikit-learn classifier as a learner."""

import importlib.util
import warnings
from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, describe_exception, unknown
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.learner import Domain, Learner
from teachsim.cube.functions.bits import random_bits

from .scikit_models import Constant, as_fitted_hypothesis, has_scores, is_tree

_ENOUGH = 64
"""Examples of each class on which a model must work. With fewer, it may ask for more neighbours or folds."""


class Sklearn(Learner):
    """A scikit-learn classifier, fitted afresh on all examples. Further options are the model's own parameters.

    While the learner has seen fewer than two classes, or too few examples for the model, it predicts the majority
    label, or 1 on a tie. It needs the extra ``sklearn``.

    Args:
        model: The classifier's name within scikit-learn, such as ``svm.SVC``, or from Python a classifier object.
        **parameters: The classifier's own parameters. Every ``random_state`` that is None is drawn from the trial's
            seed.
    """

    needs = frozenset({"cube"})

    def __init__(self, model: Any = "tree.DecisionTreeClassifier", **parameters: Any) -> None:
        try:
            from sklearn.base import clone, is_classifier
        except ImportError:
            raise InputError(
                'it needs scikit-learn; in your checkout of teachsim, run pip install ".[sklearn]"'
            ) from None
        self._clone = clone
        if isinstance(model, str):
            parameters = {key: _read_value(value) for key, value in parameters.items()}
            model = _make(model)
        if not hasattr(model, "get_params") or not is_classifier(model):
            raise InputError(f"{type(model).__name__} is not a scikit-learn classifier")
        known = model.get_params()
        for key in parameters:
            if key not in known:
                raise unknown(f"parameter of {type(model).__name__},", key, known)
        self._model = clone(model).set_params(**parameters)
        offered = {"scores": has_scores(self._model), "formula": is_tree(self._model)}
        self.offers = frozenset(word for word, holds in offered.items() if holds)

    def check(self, domain: Domain) -> None:
        """Fit on made-up data, so that bad parameters are refused now and never pass for a lack of examples."""
        rng = np.random.default_rng(0)
        inputs = random_bits(2 * _ENOUGH, domain.n_inputs or 0, rng)
        # Separable labels come first, since a hard-margin solver never ends on others. With few inputs they can
        # leave a class too small or too uniform for a model, which then gets labels that ignore the inputs.
        majority = inputs.sum(axis=1) > inputs.shape[1] / 2
        for labels in (majority, np.arange(2 * _ENOUGH) % 2):
            try:
                with warnings.catch_warnings(action="ignore"):
                    _fit(self._seeded(rng), Examples(inputs, labels.astype(np.int8)))
                return
            except Exception as error:
                cause = describe_exception(error)
        raise InputError(f"the model cannot be fitted: {cause}")

    def _seeded(self, rng: np.random.Generator) -> Any:
        unset = [key for key, value in sorted(self._model.get_params().items()) if value is None]
        seeds = {key: int(rng.integers(2**31)) for key in unset if key.rpartition("__")[2] == "random_state"}
        return self._clone(self._model).set_params(**seeds)

    def start(self, domain: Domain, rng: np.random.Generator) -> None:
        self._names = domain.input_names or ()
        self._history = domain.new_history()
        self._unfitted = self._seeded(rng)

    def update(self, examples: Examples) -> None:
        self._history.append(examples)

    def hypothesis(self) -> Hypothesis:
        examples = self._history.examples()
        negatives, positives = np.bincount(examples.labels, minlength=2).tolist()
        if negatives and positives:
            try:
                return as_fitted_hypothesis(_fit(self._clone(self._unfitted), examples), self._names)
            except ValueError:
                if min(negatives, positives) >= _ENOUGH:
                    raise
        return Constant(int(positives >= negatives), self._names)


def _fit(model: Any, examples: Examples) -> Any:
    inputs = examples.inputs.astype(np.float64)  # a kernel would overflow int8
    model.fit(inputs, examples.labels.astype(np.int64))
    model.predict(inputs[:1])  # nearest neighbours complain only here
    return model


def _make(name: str) -> Any:
    """Only scikit-learn's own classifiers can be named, so a sweep file cannot run other code."""
    module, _, class_name = name.removeprefix("sklearn.").rpartition(".")
    import sklearn

    if module in sklearn.__all__ and importlib.util.find_spec(f"sklearn.{module}"):
        found = getattr(importlib.import_module(f"sklearn.{module}"), class_name, None)
    else:
        found = None
    if not (isinstance(found, type) and issubclass(found, sklearn.base.BaseEstimator)):
        classifiers = dict(sklearn.utils.all_estimators("classifier"))
        if module or class_name not in classifiers:
            paths = [f"{kind.__module__.split('.')[1]}.{short}" for short, kind in classifiers.items()]
            raise unknown("scikit-learn classifier", name, paths)
        found = classifiers[class_name]
    try:
        return found()
    except TypeError:
        raise InputError(f"{name} is built from other models, so pass it as an object from Python") from None


def _read_value(value: Any) -> Any:
    """What a spec cannot spell by itself: ``none``, and tuples such as ``64/64``."""
    if not isinstance(value, str):
        return value
    if "/" in value:
        try:
            return tuple(int(item) if item.strip().isdigit() else float(item) for item in value.split("/"))
        except ValueError:
            return value
    return None if value.lower() == "none" else value
