"""MODEL JSON: ``{"weights": [...], "bias": b}`` or ``{"formula": text, "inputs": [names]}``."""

import json
import math
import os
from collections.abc import Mapping
from typing import Any

from teachsim.core.errors import InputError, unknown
from teachsim.cube.bits import check_input_count
from teachsim.cube.linear import Linear, as_fraction
from teachsim.readers.source import Source, excerpt
from teachsim.registry.building import task_spec
from teachsim.tasks.parsing import TypedFormula, parse_formula

MAX_NUMBER_LENGTH = 10_000
_KEYS = ("weights", "bias")
_FORMULA_KEYS = ("formula", "inputs")
_FORM = '{"weights": [...], "bias": b} or {"formula": text, "inputs": [names]}'


def is_model_source(given: str | os.PathLike[str]) -> bool:
    """Whether this is JSON text or a file of it, rather than a task's spec or a task's file."""
    if _is_inline(given):
        return True
    path = os.fspath(given)
    if task_spec(given).options.get("path") != path:
        return False
    location = os.path.expanduser(path)
    if path.lower().endswith(".json"):
        return True
    if not os.path.isfile(location):
        # Looking into a pipe would use it up, and what comes through one is far more often a model.
        return os.path.exists(location) and not os.path.isdir(location)
    source = Source.open(path)
    try:
        return source.first_line().startswith("{")
    except InputError:
        return False  # not text


def _is_inline(given: str | os.PathLike[str]) -> bool:
    return isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith(("{", "[")) and not os.path.exists(given)


def read_model(given: str | os.PathLike[str]) -> Linear | TypedFormula:
    """The model in a JSON text or file."""
    inline = _is_inline(given)
    source = Source("the model", os.fspath(given).encode(errors="replace")) if inline else Source.open(given)
    if not (text := source.text):
        raise source.error("the file is empty")
    try:
        return model_from_json(json.loads(text, object_pairs_hook=_object, parse_int=_integer, parse_float=_float))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text[error.pos] == "{":
            raise source.error("a second JSON object begins here; give one model or record", error.lineno) from None
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        raise source.error(f"this is not valid JSON: {reason} at column {error.colno}", error.lineno) from None
    except RecursionError:
        raise source.error(f"the JSON is nested too deeply; a model is {_FORM}") from None
    except InputError as error:
        raise source.error(str(error)) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {excerpt(key)} is given twice")
        found[key] = value
    return found


def _integer(text: str) -> int | str:
    """Python refuses to convert very long digits, so those are left to the checks on numbers in strings."""
    return int(text) if len(text) < 100 else text


def _float(text: str) -> float:
    number = float(text)
    if math.isinf(number) or (number == 0 and text.lower().partition("e")[0].strip("-0.")):
        raise InputError(f"{excerpt(text)} is outside the range of float64; write it in a string to keep it exact")
    return number


def model_from_json(model: Mapping[str, Any]) -> Linear | TypedFormula:
    """The model in parsed MODEL JSON, or in a trial record.

    >>> model_from_json({"weights": [[1, "-1/3"]], "bias": [0.5]})
    Linear([1, '-1/3'], bias='1/2')
    """
    if isinstance(model, Mapping) and "hypothesis" in model and "weights" not in model:
        model = model["hypothesis"]
        if model is None:
            raise InputError("this trial record holds no model; only halfspaces and formulas are recorded")
    if not isinstance(model, Mapping):
        raise InputError(f"a model is {_FORM}, not {_describe(model)}")
    if "layers" in model:
        raise InputError(f'networks ("layers") are not supported; a model is {_FORM}')
    keys = _FORMULA_KEYS if "formula" in model else _KEYS
    for key in model:
        if key not in keys:
            raise unknown("key", str(key)[:40], {*keys, "formula"} - set(model) or keys)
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
        return as_fraction(value)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _describe(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return "an object" if isinstance(value, Mapping) else excerpt(str(value))
