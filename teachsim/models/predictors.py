"""Models that are Python objects: functions of a batch, and those of scikit-learn and its like."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.arrays import refuse_masked
from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.hypothesis import Hypothesis, NamedInputs, as_hypothesis
from teachsim.core.names import checked_names, labels_along
from teachsim.core.spaces import BIT, BitCoded, Classes, Space
from teachsim.files.tensors import as_array

OUTPUTS = ("labels", "logits", "probabilities")


def check_outputs(outputs: str | None) -> None:
    if outputs not in (None, *OUTPUTS):
        raise unknown("kind of outputs", str(outputs), OUTPUTS)


def meaning_of_floats(values: NDArray[Any], operations: Sequence[str]) -> str | None:
    """Whether a network's floats are labels, probabilities or logits. None if they are a logarithm of one.

    Args:
        values: Its outputs on some inputs.
        operations: The names of what it does after its last product with weights, in small letters.
    """
    distinct = set(np.unique(values).tolist())
    if distinct == {0, 1} or (distinct <= {0, 1} and set(operations) - {"add"}):
        return "labels"
    if {"log", "log_sigmoid"} & set(operations[-1:]) and values[:1].size == 1:
        return None
    is_squashed = {"sigmoid", "softmax"} & set(operations) and all(0 <= value <= 1 for value in distinct)
    return "probabilities" if is_squashed else "logits"


def as_predictor(model: Any, outputs: str | None, space: Space = BIT) -> Hypothesis:
    """A hypothesis that reads the model's outputs as values of ``space``."""
    function = getattr(model, "predict", model)
    if not callable(function):
        return as_hypothesis(model)  # which refuses it
    if outputs not in (None, "labels") and hasattr(model, "classes_"):
        raise InputError(f"a classifier's predict gives labels, not {outputs}; leave outputs out")
    names = getattr(model, "feature_names_in_", None)
    predictor = Outputs(function if names is None else partial(_on_columns, function, list(names)), outputs, space)
    predictor.n_inputs = getattr(model, "n_features_in_", None)
    predictor.names = None if names is None else checked_names(names, len(names))
    return predictor


def _on_columns(function: Callable[[Any], Any], names: list[str], inputs: Inputs) -> Any:
    import pandas as pd

    return function(pd.DataFrame(inputs, columns=names))


class Outputs(NamedInputs):
    """Labels from whatever a model gives. ``floats_are_labels`` lets 0.0 and 1.0 pass without ``outputs``."""

    def __init__(
        self, function: Callable[[Inputs], Any], outputs: str | None, space: Space, floats_are_labels: bool = True
    ) -> None:
        self.output_space = space
        self._function, self._outputs, self._floats_are_labels = function, outputs, floats_are_labels

    def predict(self, inputs: Inputs) -> Labels:
        refuse_masked(outputs := self._function(inputs), "outputs of the model")
        space, count = self.output_space, len(inputs)
        if not isinstance(space, BitCoded):
            return space.outputs(outputs, count)
        values = _in_order(outputs, space)
        if self._outputs == "labels" or (self._outputs is None and values.dtype.kind != "f"):
            return space.outputs(values, count)
        if self._outputs == "logits" and values.dtype.kind == "b":  # False is a logit of 0, which would predict 1
            raise InputError("the model gives True and False, which are labels and not logits; leave outputs out")
        widths = (1, 2) if space == BIT else (len(space.bit_names),)
        if isinstance(space, Classes) and values.shape == (count,) and self._outputs is None:
            return space.outputs(values, count)
        if values.shape not in [(count, width) for width in widths] and (space != BIT or values.shape != (count,)):
            wanted = "one or two" if space == BIT else widths[0]
            raise InputError(f"expected {wanted} outputs for each of {count} inputs, but got shape {values.shape}")
        values = values.reshape(count, -1)
        if np.isnan(values).any():
            raise InputError("the model gives NaN, which is no prediction")
        if self._outputs == "probabilities" and (outside := values[(values < 0) | (values > 1)]).size:
            raise InputError(f"the model gives {outside[0]:.6g}, which is not a probability")
        if values.shape[1] > 1 and not isinstance(space, Bits):  # logits or probabilities, it is their argmax
            return space.outputs(
                np.take(space.values if isinstance(space, Classes) else (0, 1), values.argmax(axis=1)), count
            )
        if self._outputs is not None:
            return space.outputs(values >= (0 if self._outputs == "logits" else 0.5), count)
        if self._floats_are_labels and not ((values != 0) & (values != 1)).any():
            return space.outputs(values, count)
        example = values.flat[np.argmax((values != 0) & (values != 1))]
        raise InputError(
            f"the model gives real numbers, such as {example:.6g}, but labels must be 0 or 1; "
            'say outputs="logits" (1 from 0 up), outputs="probabilities" (1 from 0.5 up) or outputs="labels"'
        )


def _in_order(outputs: Any, space: BitCoded) -> NDArray[Any]:
    """A model's outputs as an array. The columns of a data frame or a dict are matched by name to the task's."""
    if isinstance(outputs, Mapping) and isinstance(space, Bits):
        values = np.stack([as_array(column) for column in outputs.values()], axis=-1)
    else:
        values = as_array(outputs)
    wanted = ("0", "1") if space == BIT else space.bit_names
    if values.shape[1:] != (len(wanted),) or (given := labels_along(outputs, -1)) is None:
        return values
    return values[:, Bits(len(wanted), wanted).places_in(Bits(len(given), list(map(str, given))))]
