"""Halfspaces and ReLU networks as ONNX files."""

import os
import warnings
from typing import Any

import numpy as np

from teachsim.core.bit_vectors import Bits
from teachsim.core.exceptions import InputError
from teachsim.core.extras import import_extra
from teachsim.core.learner import BaseLearner, Domain
from teachsim.core.per_output import PerOutput
from teachsim.core.spaces import Classes
from teachsim.cube.functions.linear import Linear
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.tasks.task import CubeTask
from teachsim.files.writing import check_writable, replacing
from teachsim.models.dense import Array
from teachsim.models.onnx.reading import PRODUCER
from teachsim.models.reading import Expected, read_any

_OPSET, _IR_VERSION = 17, 8
"""The versions of ONNX that files are written in, which are old enough for any runtime in use."""


def save_onnx(model: object, path: str | os.PathLike[str]) -> None:
    """Write a halfspace or a ReLU network as an ONNX file. This needs the extra ``onnx``.

    The graph takes float32 rows of 0 and 1 as ``inputs``, and gives ``logits``, with a column for each bit of the
    output. A logit of 0 or more predicts 1. The graph computes in float64 if float32 cannot hold the weights. If
    float64 cannot hold them either, they are rounded, with a warning.

    Args:
        model: A ``Linear``, a ``ReluNetwork``, a trial's record, a trained learner, or a file of weights.
        path: The file to write. An existing file is replaced whole or not at all.

    Raises:
        InputError: The model is of another kind, the file cannot be written, or ONNX is not installed.
    """
    onnx = import_extra("onnx", "onnx")
    layers = _layers_of(read_any(model, Expected()).model)
    exact = [array for layer in layers for array in layer]
    with np.errstate(over="ignore"):
        arrays = [_as_doubles(array) for array in exact]
        dtype = np.float32 if all((array.astype(np.float32) == array).all() for array in arrays) else np.float64
    if not all((array.astype(object) == own).all() for array, own in zip(arrays, exact, strict=True)):
        warnings.warn(f"float64 cannot hold these weights, so {path} is a rounded model; verify it again", stacklevel=2)
    helper, kind = onnx.helper, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    names = [f"{number}.{part}" for number in range(len(layers)) for part in ("weights", "bias")]
    nodes = [helper.make_node("Cast", ["inputs"], ["0.in"], to=kind)]
    for number in range(len(layers)):
        result = "logits" if number == len(layers) - 1 else f"{number}.out"
        nodes.append(helper.make_node("Gemm", [f"{number}.in", *names[2 * number : 2 * number + 2]], [result]))
        nodes += [] if result == "logits" else [helper.make_node("Relu", [result], [f"{number + 1}.in"])]
    graph = helper.make_graph(
        nodes,
        "teachsim",
        [helper.make_tensor_value_info("inputs", onnx.TensorProto.FLOAT, ["batch", len(exact[0])])],
        [helper.make_tensor_value_info("logits", kind, ["batch", len(exact[-1])])],
        [onnx.numpy_helper.from_array(array.astype(dtype), name) for array, name in zip(arrays, names, strict=True)],
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    written = helper.make_model(graph, producer_name=PRODUCER, opset_imports=opsets, ir_version=_IR_VERSION)
    with replacing(path) as file:
        file.write(written.SerializeToString())


def check_exporting(learner: BaseLearner, domain: Domain, path: str) -> None:
    """Before a trial starts, refuse a learner or a path for which its last hypothesis cannot be saved as ONNX."""
    import_extra("onnx", "onnx")
    check_writable(path)
    if not isinstance(domain.input_space, Bits) or "formula" in learner.offers:
        raise InputError(f"{path} would hold a halfspace or a ReLU network on bits, and this trial learns none")


def _layers_of(model: Any) -> list[tuple[Array, Array]]:
    if isinstance(model, CubeTask) and model.structure.domain is None:
        model = model.structure.target
    if isinstance(model, Linear):  # the numerators have the same signs, and are whole numbers
        numbers = [*model.weights, model.bias] if model.denominator.bit_count() == 1 else model.numerators
        return [(np.array(numbers[:-1], object)[:, None], np.array(numbers[-1:], object))]
    if isinstance(model, ReluNetwork):
        return list(model.layers)
    if isinstance(model, PerOutput) and not isinstance(model.output_space, Classes):
        return _side_by_side(list(map(_layers_of, model.parts)))
    raise InputError("only a halfspace or a ReLU network, or one for each bit of the output, can be written as ONNX")


def _side_by_side(parts: list[list[tuple[Array, Array]]]) -> list[tuple[Array, Array]]:
    """Join the outputs' networks into one. The first layers are written once, as far as all networks share them."""
    if len({len(layers) for layers in parts}) > 1:
        raise InputError("the outputs' networks have different depths, so they cannot be written as one")
    joined, is_shared = [], True
    for number, layers in enumerate(zip(*parts, strict=True)):
        weights, biases = zip(*layers, strict=True)
        if is_shared and number < len(parts[0]) - 1 and all(all(map(np.array_equal, own, layers[0])) for own in layers):
            joined.append(layers[0])
            continue
        blocks = [
            [w if i == j else np.zeros((len(w), v.shape[1])) for j, v in enumerate(weights)]
            for i, w in enumerate(weights)
        ]
        joined.append((np.hstack(weights) if is_shared else np.block(blocks), np.concatenate(biases)))
        is_shared = False
    return joined


def _as_doubles(exact: Array) -> Array:
    try:
        return exact.astype(np.float64)
    except OverflowError:
        raise InputError("a weight is too large for float64, so the model cannot be written as ONNX") from None
