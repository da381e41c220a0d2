"""MODEL JSON: a halfspace, a ReLU network, a formula or a decision diagram."""

import json
import math
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from teachsim.core.bit_vectors import Bits
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.numbers import MAX_NUMBER_BITS, as_fraction
from teachsim.core.per_output import PerOutput
from teachsim.core.spaces import Classes
from teachsim.cube.functions.bits import check_input_count
from teachsim.cube.functions.circuit import FALSE, TRUE, Gate, input_wire
from teachsim.cube.functions.linear import Linear
from teachsim.cube.functions.parsing import TypedFormula, parse_formula
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.files.json_syntax import object_of_distinct_keys, syntax_problem
from teachsim.files.source import Source, excerpt
from teachsim.files.tensors import is_binary_model
from teachsim.models.dense import MAX_LAYERS, model_from_layers
from teachsim.models.onnx.reading import is_onnx
from teachsim.registry.building import task_spec
from teachsim.sequences.automaton import Automaton, Kind
from teachsim.sequences.sign_rnn import SignRnn, Weights

MAX_JSON_VALUES = 1 << 22
MAX_NUMBER_LENGTH = 10_000
_KEYS = ("weights", "bias")
_OTHER_KEYS = {
    "automaton": ("automaton", "alphabet", "transitions", "outputs"),
    "sign_rnn": ("sign_rnn", "alphabet", "outputs", *Weights._fields),
    "layers": ("layers",),
    "formula": ("formula", "inputs"),
    "diagram": ("diagram", "inputs"),
    "outputs": ("outputs", "names", "classes"),
}
_FORM = '{"weights": [...], "bias": b}, {"layers": [...]} or {"formula": text, "inputs": [names]}'
_SUFFIXES = (".json", ".npz", ".safetensors", ".npy", ".pt", ".pth", ".pkl", ".h5", ".keras", ".onnx")

T = TypeVar("T")
JsonModel = Linear | ReluNetwork | TypedFormula | PerOutput | Automaton | SignRnn


def is_model_source(given: str | os.PathLike[str]) -> bool:
    """Whether this is JSON text or a model's file, rather than a task's spec or a task's file."""
    if _is_inline(given):
        return True
    path = os.fspath(given)
    if task_spec(given).options.get("path") != path:
        return False
    location = os.path.expanduser(path)
    if path.lower().endswith(_SUFFIXES):
        return True
    if not os.path.isfile(location):
        # Looking into a pipe would use it up, and what comes through one is far more often a model.
        return os.path.exists(location) and not os.path.isdir(location)
    source = Source.open(path)
    if is_binary_model(source.data) or is_onnx(source):
        return True
    try:
        return source.first_line().startswith("{")
    except InputError:
        return False  # not text


def _is_inline(given: str | os.PathLike[str]) -> bool:
    return isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith(("{", "[")) and not os.path.exists(given)


def open_model(given: str | os.PathLike[str]) -> Source:
    return Source("the model", os.fspath(given).encode(errors="replace")) if _is_inline(given) else Source.open(given)


def read_model(given: str | os.PathLike[str] | Source) -> JsonModel:
    """The model in a JSON text or file."""
    return read_json(given if isinstance(given, Source) else open_model(given), model_from_json)


def read_json(source: Source, interpret: Callable[[Any], T]) -> T:
    """What ``interpret`` makes of the parsed JSON. An error in either step names the source."""
    if not (text := source.text):
        raise source.error("the file is empty")
    # Counted before parsing, since a value takes far more memory than its text.
    if sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise source.error(f"the JSON is past the limit of {MAX_JSON_VALUES:,} values; use .npz or safetensors")
    try:
        parsed = json.loads(text, object_pairs_hook=object_of_distinct_keys, parse_int=_integer, parse_float=_float)
        return interpret(parsed)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text[error.pos] == "{":
            raise source.error("a second JSON object begins here; give one model or record", error.lineno) from None
        raise source.error(syntax_problem(error), error.lineno) from None
    except RecursionError:
        raise source.error(f"the JSON is nested too deeply; a model is {_FORM}") from None
    except InputError as error:
        raise source.error(str(error)) from None


def _integer(text: str) -> int | str:
    """Parse a JSON integer. A very long one, which Python would refuse, stays text and is checked later."""
    return int(text) if len(text) < 100 else text


def _float(text: str) -> float:
    number = float(text)
    if math.isinf(number) or (number == 0 and text.lower().partition("e")[0].strip("-0.")):
        raise InputError(f"{excerpt(text)} is outside the range of float64; write it in a string to keep it exact")
    return number


def model_from_json(model: Mapping[str, Any]) -> JsonModel:
    """The model in parsed MODEL JSON, or in a trial record.

    >>> model_from_json({"weights": [[1, "-1/3"]], "bias": [0.5]})
    Linear([1, '-1/3'], bias='1/2')
    """
    if isinstance(model, Mapping) and "hypothesis" in model:
        if beside := [key for key in (*_KEYS, *_OTHER_KEYS) if key in model]:
            raise InputError(f'"{beside[0]}" stands beside the "hypothesis" of a trial record; give one model')
        model = model["hypothesis"]
        if model is None:
            raise InputError("this trial record holds no model; to keep a trained learner, run with --save")
    if not isinstance(model, Mapping):
        raise InputError(f"a model is {_FORM}, not {_describe(model)}")
    keys = next((keys for kind, keys in _OTHER_KEYS.items() if kind in model), _KEYS)
    for key in model:
        if key not in keys:
            raise unknown("key", str(key)[:40], {*keys, *(_OTHER_KEYS if keys == _KEYS else ())} - set(model) or keys)
    if "sign_rnn" in model:
        return _sign_rnn(**{key: _plain(model.get(key)) for key in keys})
    if "automaton" in model:
        return _automaton(*(_plain(model.get(key)) for key in keys))
    if "outputs" in model:
        return _several(*(_plain(model.get(key)) for key in keys))
    if "layers" in model:
        return _network(_plain(model["layers"]))
    if "diagram" in model:
        return _diagram(_plain(model["diagram"]), _plain(model.get("inputs")))
    if "formula" in model:
        return _formula(model["formula"], _plain(model.get("inputs")))
    for key in _KEYS:
        if key not in model:
            raise InputError(f'"{key}" is missing; a model is {_FORM}')
    weights, bias = _plain(model["weights"]), _plain(model["bias"])
    if not isinstance(weights, list):
        raise InputError(f'"weights" must be a list of numbers, not {_describe(weights)}')
    # scikit-learn gives a row of weights and a bias for each output.
    if weights and isinstance(row := _plain(weights[0]), list):
        if len(weights) > 1:
            raise InputError(f'"weights" has {len(weights)} rows, but a model has one output: give one list')
        weights = row
    if isinstance(bias, list) and len(bias) == 1:
        bias = bias[0]
    check_input_count(len(weights))
    return Linear([_number(weight, f"weight {index}") for index, weight in enumerate(weights)], _number(bias, "bias"))


def _automaton(kind: Any, alphabet: Any, transitions: Any, outputs: Any) -> Automaton:
    if not isinstance(kind, str) or not all(isinstance(part, list) for part in (alphabet, transitions, outputs)):
        raise InputError(
            'an automaton is {"automaton": kind, "alphabet": [...], "transitions": [[...]], "outputs": [...]}'
        )
    return Automaton(alphabet, transitions, outputs, cast(Kind, kind))


def _sign_rnn(sign_rnn: Any, alphabet: Any, outputs: Any, **weights: Any) -> SignRnn:
    if not (isinstance(alphabet, list) and isinstance(outputs, list)):
        raise InputError('a sign_rnn needs the lists "alphabet" and "outputs"')
    return SignRnn(alphabet, outputs, sign_rnn, **weights)


def _several(outputs: Any, names: Any, classes: Any) -> PerOutput:
    """A model of one bit for each output, or for each class."""
    if not isinstance(outputs, list) or len(outputs) < 2:
        raise InputError(f'"outputs" must be a list of two or more models, not {_describe(outputs)}')
    if not isinstance(names or [], list) or not all(isinstance(name, str) for name in names or ()):
        raise InputError('"names" must be a list of strings, one for each output')
    if classes is not None and (names or not isinstance(classes, list)):
        raise InputError('"classes" must be a list with a class for each output, and stands in place of "names"')
    parts = []
    for number, output in enumerate(outputs):
        try:
            parts.append(model_from_json(output))
        except InputError as error:
            raise InputError(f"output {number}: {error}") from None
    if any(isinstance(part, PerOutput) for part in parts):
        raise InputError('each of the "outputs" must be a model of one bit')
    return PerOutput(parts, Bits(len(parts), names or ()) if classes is None else Classes(classes))


def _network(layers: Any) -> Linear | ReluNetwork:
    if not isinstance(layers, list) or not 1 <= len(layers) <= MAX_LAYERS:
        raise InputError(f'"layers" must be a list of 1 to {MAX_LAYERS} layers, not {_describe(layers)}')
    checked: list[tuple[NDArray[Any], NDArray[Any]]] = []
    for number, layer in enumerate(layers):
        try:
            weights, bias = _layer(layer)
            if checked and len(weights) != len(checked[-1][1]):
                raise InputError(_misshapen(weights, f"{len(checked[-1][1])} rows, as the layer before has outputs"))
            if number == len(layers) - 1 and len(bias) > 2:
                raise InputError(_misshapen(weights, "one column, or two for two logits, in the last layer"))
        except InputError as error:
            raise InputError(f"layer {number}: {error}") from None
        checked.append((weights, bias))
    return model_from_layers(checked)


def _layer(layer: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    if not isinstance(layer, Mapping):
        raise InputError(f'a layer is {{"weights": [[...]], "bias": [...]}}, not {_describe(layer)}')
    for key in layer:
        if key not in _KEYS:
            raise unknown("key", str(key)[:40], _KEYS)
    if not isinstance(rows := _plain(layer.get("weights")), list) or not rows:
        raise InputError(f'"weights" must be a list of rows, not {_describe(rows)}')
    rows = [_numbers(row, f"row {index}, weight") for index, row in enumerate(rows)]
    for index, row in enumerate(rows):
        if not row or len(row) != len(rows[0]):
            raise InputError(
                f"row {index} has {len(row)} weights" + (f" and row 0 has {len(rows[0])}" if index else "")
            )
    weights = np.array(rows, object)
    bias = [0.0] * len(rows[0]) if layer.get("bias") is None else _numbers(layer["bias"], "bias")
    if len(bias) != len(rows[0]):
        raise InputError(_misshapen(weights, f"{len(bias)} columns, one for each bias"))
    return weights, np.array(bias, object)


def _misshapen(weights: NDArray[Any], wanted: str) -> str:
    return f"its weights have the shape {weights.shape} but need {wanted}; weights are shaped inputs by outputs"


def _numbers(values: Any, place: str) -> list[Any]:
    """Read a list of numbers, or a single one. Floats stay floats, which a network handles faster than fractions."""
    values = _plain(values)
    return [
        value if isinstance(value, float) and math.isfinite(value) else _number(value, f"{place} {index}")
        for index, value in enumerate(values if isinstance(values, list) else [values])
    ]


def _diagram(nodes: Any, names: Any) -> TypedFormula:
    """Nodes are ``[input, low, high]``, and count from 2 up to the root. 0 and 1 are the constants."""
    if not isinstance(nodes, list) or not nodes or names is None:
        raise InputError('a diagram is {"diagram": [[input, low, high], ...], "inputs": [names]}')
    names = _formula("0", names).names
    places = {name: place for place, name in enumerate(names)}
    gates: list[Gate] = []
    wires = [FALSE, TRUE]
    for number, node in enumerate(map(_plain, nodes), 2):
        if not (isinstance(node, list) and len(node) == 3 and isinstance(node[0], str)):
            raise InputError(f"node {number} must be [input, low, high], not {_describe(node)}")
        name, *branches = node
        if name not in places:
            raise InputError(f"node {number}: {unknown('input', name[:40], names[:100])}")
        if not all(type(branch) is int and 0 <= branch < number for branch in branches):
            raise InputError(f"node {number} must lead to 0, 1 or earlier nodes, which count from 2")
        first = 2 * (1 + len(names) + len(gates))
        gates += [Gate((input_wire(places[name], bit), wires[branch])) for bit, branch in enumerate(branches)]
        gates.append(Gate((first, first + 2), is_xor=True))
        wires.append(first + 4)
    return TypedFormula(names, gates, wires[-1], is_ordered=True)


def _formula(text: Any, names: Any) -> TypedFormula:
    if not isinstance(text, str):
        raise InputError(f'"formula" must be a string, not {_describe(text)}')
    if names is not None and not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise InputError('"inputs" must be a list of names, each a string')
    return parse_formula(text, names)


def _plain(value: Any) -> Any:
    """Arrays and tuples, which a dict made in Python may hold, as lists."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, tuple) else value


def _number(value: Any, place: str) -> Any:
    value = _plain(value)
    if value is None or isinstance(value, bool | list | Mapping):
        raise InputError(f"{place} must be a number, not {_describe(value)}")
    if isinstance(value, str) and len(value) > MAX_NUMBER_LENGTH:
        raise InputError(f"{place} is longer than the limit of {MAX_NUMBER_LENGTH:,} characters")
    try:
        number = as_fraction(value)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if max(abs(number.numerator), number.denominator).bit_length() > MAX_NUMBER_BITS:
        raise InputError(f"{place} needs more than {MAX_NUMBER_BITS} bits")
    return number


def _describe(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return "an object" if isinstance(value, Mapping) else excerpt(str(value))
