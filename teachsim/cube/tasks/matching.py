"""Which input of a task each input of a model stands for."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis, Predictor, predictions
from teachsim.core.names import Names, checked_names, listed
from teachsim.cube.functions.formula import B, Formula, check_operators
from teachsim.cube.functions.linear import Linear
from teachsim.cube.functions.parsing import TypedFormula
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.functions.table import TruthTable
from teachsim.cube.proofs.clauses import at_least_zero


def places_by_name(names: Names, model: Hypothesis, wanted: Names, target: Hypothesis) -> list[int] | None:
    """For each input of the model, its place among the task's inputs, which are named ``wanted``.

    The result is None if the inputs are to be matched by position instead.
    """
    is_typed = isinstance(model, TypedFormula)
    if names == wanted or (not is_typed and len(names) != len(wanted)):  # only a formula may leave inputs out
        return None
    if not set(names) <= set(wanted):
        _check_positions(names, model, wanted, target)
        return None
    if not is_typed and _is_unnamed(names):
        raise InputError(
            f"the task's inputs are in the order {listed(wanted)}, so the model's {listed(names)} could "
            "be matched by name or by position; list the task's inputs in the model's order"
        )
    return [wanted.index(name) for name in names]


def _check_positions(names: Names, model: Hypothesis, wanted: Names, target: Hypothesis) -> None:
    """Refuse to match by position unless both sides state an order of their inputs, and no shared name conflicts."""
    stranger = next(name for name in names if name not in wanted)
    problem = f"the model's input {stranger[:40]!r} is not one of the task's ({listed(wanted)})"
    if len(names) != len(wanted):
        raise InputError(f"{problem}, and the model has {len(names)} input bits and the task {len(wanted)}")
    for side, function in (("model", model), ("task", target)):
        if isinstance(function, TypedFormula) and not function.is_ordered and not _is_unnamed(function.names):
            if side == "task" and _is_unnamed(names):
                continue  # like weights, a model without names can only mean the task's own order
            raise InputError(f"{problem}; use the same names, or list the {side}'s inputs to match by position")
    if not (_is_unnamed(names) or _is_unnamed(wanted)):
        for name, own in zip(names, wanted, strict=True):
            if name != own and name in wanted:
                raise InputError(
                    f"{problem}, and {name[:40]!r} is in another place, so neither names nor positions fit"
                )


def _is_unnamed(names: Sequence[str]) -> bool:
    return bool(names) and tuple(names) == checked_names(None, len(names))


def rewired(function: Hypothesis, places: list[int], n_inputs: int) -> Hypothesis:
    if isinstance(function, Linear):
        weights = dict(zip(places, function.weights, strict=True))
        return Linear([weights.get(index, 0) for index in range(n_inputs)], function.bias)
    if isinstance(function, ReluNetwork):
        (first, bias), *later = function.layers
        return ReluNetwork([(first[np.argsort(places)], bias), *later])
    if isinstance(function, TruthTable):
        return function.rewired(places)
    if isinstance(function, Formula):
        return _Rewired(function, places, n_inputs)
    return Predictor(partial(_predict_at, function, places))


def _predict_at(function: Hypothesis, places: list[int], inputs: Inputs) -> Labels:
    return predictions(function, np.asarray(inputs)[:, places])


class _Rewired(Formula):
    def __init__(self, formula: Formula, places: list[int], n_inputs: int) -> None:
        check_operators(formula, len(places))
        self._formula, self._places, self.n_inputs = formula, places, n_inputs

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        return self._formula.evaluate([variables[place] for place in self._places], true)


def wrong_where_open(model: Hypothesis, cares: Hypothesis, target: Hypothesis) -> Hypothesis:
    """Turn a model that has don't-cares of its own into a hypothesis that is wrong on each of them.

    A model that gives no label on an input of the task's domain is not exact. Making it predict the opposite of the
    target there lets the usual proof methods find and count those inputs as errors.

    Args:
        model: The model's labels.
        cares: A function that is 1 where the model gives a label, and 0 where it leaves the input open.
        target: The task's target.
    """
    is_symbolic = all(isinstance(part, Formula | Linear) for part in (model, cares, target))
    return (_CompletedFormula if is_symbolic else _Completed)(model, cares, target)


def leaves_open(hypothesis: Hypothesis, inputs: Inputs) -> bool:
    """Whether the hypothesis came from ``wrong_where_open``, and its model has no label for one of these inputs."""
    return isinstance(hypothesis, _Completed) and not predictions(hypothesis.cares, inputs).all()


def as_given(hypothesis: Hypothesis) -> Hypothesis:
    """The model that ``wrong_where_open`` completed, or any other hypothesis as it is."""
    return hypothesis.model if isinstance(hypothesis, _Completed) else hypothesis


class _Completed(Hypothesis):
    """Predicts the model's label where the model has one, and elsewhere the opposite of the target's."""

    def __init__(self, model: Hypothesis, cares: Hypothesis, target: Hypothesis) -> None:
        self.model, self.cares, self._target = model, cares, target

    def predict(self, inputs: Inputs) -> Labels:
        labels, has_label = predictions(self.model, inputs), predictions(self.cares, inputs)
        wrong_labels = 1 - predictions(self._target, inputs)
        return np.where(has_label, labels, wrong_labels)


class _CompletedFormula(_Completed, Formula):
    """The same function as a formula, so that it can be proved without trying every input."""

    def evaluate(self, variables: Sequence[B], true: B) -> B:
        label, has_label = _value_of(self.model, variables, true), _value_of(self.cares, variables, true)
        wrong_label = ~_value_of(self._target, variables, true)
        return (label & has_label) | (wrong_label & ~has_label)


def _value_of(function: Hypothesis, variables: Sequence[B], true: B) -> B:
    """Evaluate a halfspace or a formula with Boolean operations."""
    if isinstance(function, Linear):
        return at_least_zero(function, variables, true)
    assert isinstance(function, Formula)
    check_operators(function, len(variables))
    return function.evaluate(variables, true)
