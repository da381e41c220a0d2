"""An ONNX file as a hypothesis: by its layers where they are dense, and otherwise by what ONNX Runtime computes."""

import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.extras import import_extra
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.spaces import BIT, Space
from teachsim.cube.functions.bits import check_input_count
from teachsim.files.source import MAX_FILE_BYTES, Source, excerpt
from teachsim.models.dense import NotDense, probe_inputs
from teachsim.models.predictors import Outputs, meaning_of_floats

PRODUCER = "teachsim"
_ROWS = 1024
"""Rounding can depend on the shape of a batch, so a graph that leaves it free always gets this many."""
_MOST_FIXED_ROWS = 1 << 16


def is_onnx(source: Source) -> bool:
    """Whether the file is named or begins like ONNX. Its first byte, a backspace, begins no text file."""
    return source.suffix == ".onnx" or (source.data[:1] == b"\x08" and source.data[2:3] in (b"\x12", b"\x28", b"\x3a"))


def read_onnx(source: Source, space: Space | None, outputs: str | None) -> tuple[Hypothesis, str]:
    """The hypothesis, and how the graph was read. Its first output is the model's. With no task, ``space`` is None."""
    model = _loaded(source)
    from teachsim.models.onnx.graph import Graph

    runner = _Runner(model)
    graph, own = Graph(model.graph, runner.input_name), runner(probes := probe_inputs(runner.n_inputs))
    space, outputs = _output_space(model, own, space), outputs or _meaning(model, own, graph.last_operations())
    try:
        stack = graph.dense_layers(runner.n_inputs)
        if outputs != stack.outputs:
            raise NotDense(f"its outputs are {outputs}")
        is_half = np.float16 in (own.dtype, runner.dtype)
        stack.confirm(probes, own, float(np.finfo(np.float16 if is_half else np.float32).eps))
        return stack.model(
            space
        ), f"{stack.describe()}, which ONNX Runtime confirms; its outputs are taken for {outputs}"
    except InputError as obstacle:  # also weights too long for exact arithmetic
        reading = f"not read as dense layers, since {obstacle}; its outputs are taken for {outputs}"
    predictor = Outputs(runner, outputs, space)
    predictor.n_inputs = runner.n_inputs
    predictor.judged_by = "outputs are those that ONNX Runtime computes on this CPU"
    return predictor, reading


def _output_space(model: Any, own: NDArray[Any], wanted: Space | None) -> Space:
    """Decide whether the output's columns are classes or bits, from the task or because teachsim wrote the file."""
    width, is_floats = own[:1].size, own.dtype.kind == "f"
    if wanted in (None, BIT) and width > 1 and model.producer_name == PRODUCER:
        return Bits(width)
    is_one_bit = width <= 2 if is_floats else width == 1
    if wanted is None and not (is_one_bit and (is_floats or np.isin(own, (0, 1)).all())):
        raise InputError("its outputs could be classes or bits; name its task with --task")
    return (wanted or BIT) if is_one_bit or wanted != BIT else Bits(width)


def _meaning(model: Any, own: NDArray[Any], operations: list[str]) -> str:
    if own.dtype.kind != "f":
        return "labels"
    meaning = meaning_of_floats(own, operations)
    if meaning is None or (meaning == "logits" and model.producer_name == "skl2onnx"):  # which is a regressor, then
        raise InputError(
            "its outputs may not be logits; say what they are with --outputs logits, probabilities or labels"
        )
    return meaning


def _loaded(source: Source) -> Any:
    onnx = import_extra("onnx", "onnx")
    try:
        model = onnx.load_model_from_string(source.data)
    except Exception:  # protobuf's own error says no more
        raise InputError("this is not an ONNX file, or it is damaged or cut short") from None
    if not model.graph.output:
        raise InputError("this ONNX file holds no graph with an output")
    room = MAX_FILE_BYTES
    for tensor in _tensors_in(model):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            tensor.raw_data = _external_data(source, {entry.key: entry.value for entry in tensor.external_data}, room)
            room -= len(tensor.raw_data)
            tensor.ClearField("data_location")
            tensor.ClearField("external_data")
    return model


def _tensors_in(message: Any) -> Iterator[Any]:
    """Every tensor, wherever it stands, so that the runtime is left with no file to open."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors_in(child)


def _external_data(source: Source, place: dict[str, str], room: int) -> bytes:
    name, folder = place.get("location", ""), os.path.dirname(os.path.abspath(os.path.expanduser(source.name)))
    path = os.path.join(folder, name)
    if "\0" in name or os.path.dirname(os.path.realpath(path)) != os.path.realpath(folder):
        raise InputError(f"it keeps weights in {excerpt(name)}, and only a file in its own folder is read")
    if not os.path.isfile(path):
        raise InputError(f"it keeps weights in {excerpt(name)}, which is missing; copy that file beside it")
    try:
        offset = int(place.get("offset", 0))
        if (length := int(place.get("length", os.path.getsize(path) - offset))) > room:
            raise InputError(f"its external weights are past the limit of {MAX_FILE_BYTES >> 20} MiB")
        with open(path, "rb") as file:
            file.seek(offset)
            if len(data := file.read(max(length, 0))) != length:
                raise InputError(f"{excerpt(name)} is cut short")
    except InputError:
        raise
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"its weights in {excerpt(name)} cannot be read: {error}") from None
    return data


class _Runner:
    """The graph's first output on rows of bits, whatever batch size and shape of input it was exported with."""

    def __init__(self, model: Any) -> None:
        runtime = import_extra("onnxruntime", "onnx")
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._session = runtime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        except Exception as error:  # it has a class for each kind of fault
            raise InputError(f"ONNX Runtime cannot load it: {' '.join(str(error).split())[:300]}") from None
        if len(inputs := self._session.get_inputs()) != 1:
            raise InputError(f"it has {len(inputs)} inputs; export it with one tensor that holds all the bits")
        self.input_name, shape = inputs[0].name, inputs[0].shape
        declared = next(own.type.tensor_type for own in model.graph.input if own.name == self.input_name)
        self._is_batched = len(shape) > 1
        self._shape = shape[self._is_batched :]
        if not (declared.elem_type and self._shape and all(isinstance(size, int) for size in self._shape)):
            raise InputError(
                f"its input must be a tensor with a fixed number of bits in a row, but has the shape {shape}"
            )
        self.dtype = import_extra("onnx", "onnx").helper.tensor_dtype_to_np_dtype(declared.elem_type)
        self._rows = 1 if not self._is_batched else shape[0] if isinstance(shape[0], int) else _ROWS
        if not 1 <= self._rows <= _MOST_FIXED_ROWS:
            raise InputError(f"its batches have {self._rows:,} rows, and the limit is {_MOST_FIXED_ROWS:,}")
        self.n_inputs = math.prod(self._shape)
        check_input_count(self.n_inputs)

    def __call__(self, inputs: Inputs) -> NDArray[Any]:
        padded = np.pad(inputs, [(0, -len(inputs) % self._rows), (0, 0)], mode="edge").astype(self.dtype)
        batches = padded.reshape(-1, *([self._rows] if self._is_batched else []), *self._shape)
        first = [self._session.get_outputs()[0].name]
        try:
            results = [self._session.run(first, {self.input_name: batch})[0] for batch in batches]
            values = np.concatenate([result.reshape(self._rows, -1) for result in results])[: len(inputs)]
        except Exception as error:
            problem = " ".join(str(error).split())[:300]
            raise InputError(f"its first output is no tensor with a row for each input: {problem}") from None
        return values[:, 0] if values.shape[1] == 1 else values
