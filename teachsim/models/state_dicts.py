"""What a PyTorch state dict holds beside plain dense layers: pruning masks and batch normalisation."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError
from teachsim.files.source import excerpt
from teachsim.files.tensors import Tensors

EPSILON = 1e-5
"""PyTorch's default. A state dict does not hold it."""
ANOTHER_WAY = "export the model to ONNX, or give the module itself to teachsim.verify in Python"
_NUMBERED = re.compile(r"(.*\.|)(\d{1,9})\.(?:weight|running_mean)")


class Normalisation(NamedTuple):
    name: str
    mean: NDArray[Any]
    variance: NDArray[Any]
    weight: NDArray[Any] | None
    bias: NDArray[Any] | None


def tensors_in_json(parsed: object) -> Tensors | None:
    """The arrays of a state dict whose tensors were written as lists. None if it is not one."""
    if not isinstance(parsed, Mapping) or not any(_is_matrix(key, value) for key, value in parsed.items()):
        return None
    tensors = {}
    for name, value in parsed.items():
        exact = np.array(value, object)
        if not all(
            isinstance(number, int | float) and abs(number) < 1e308 and number == float(number) for number in exact.flat
        ):
            raise InputError(f"{excerpt(name)} is not an array of finite float64 numbers, with rows of one length")
        tensors[name] = exact.astype(np.float64)
    return tensors


def _is_matrix(key: object, value: object) -> bool:
    is_weight = re.search(r"(^|\.)weight(_orig)?$", str(key)) is not None
    return is_weight and isinstance(value, list) and bool(value) and isinstance(value[0], list)


def without_masks(tensors: Tensors) -> Tensors:
    """Replace each pruned layer's ``weight_orig`` and ``weight_mask`` by their product, the weight."""
    plain = dict(tensors)
    for name in (name.removesuffix("_orig") for name in tensors if name.endswith("_orig")):
        if f"{name}_mask" in tensors and name not in tensors:
            original, mask = plain.pop(f"{name}_orig"), plain.pop(f"{name}_mask")
            if mask.shape != original.shape or mask.dtype.kind not in "biuf" or not np.isin(mask, (0, 1)).all():
                raise InputError(f"{excerpt(name + '_mask')} is not a 0 or a 1 for each weight; {ANOTHER_WAY}")
            plain[name] = np.where(mask, original, np.zeros_like(original))
    return plain


def split_normalisations(tensors: Tensors) -> tuple[Tensors, list[Normalisation]]:
    rest, found = dict(tensors), []
    for owner in (name.removesuffix("running_mean") for name in tensors if name.endswith(".running_mean")):
        if f"{owner}running_var" in rest:
            rest.pop(f"{owner}num_batches_tracked", None)
            mean, variance = rest.pop(f"{owner}running_mean"), rest.pop(f"{owner}running_var")
            weight, bias = rest.pop(f"{owner}weight", None), rest.pop(f"{owner}bias", None)
            if any(part is not None and part.shape != (mean.size,) for part in (mean, variance, weight, bias)):
                raise InputError(f"the arrays of the batch normalisation {excerpt(owner[:-1])} differ in shape")
            found.append(Normalisation(f"{owner}running_mean", mean, variance, weight, bias))
    return rest, found


def place_of(norm: Normalisation, layers: list[str], widths: list[int]) -> tuple[int, bool]:
    """The number of dense layers before a batch normalisation, and whether it comes after the last one's ReLU.

    ``layers`` names the weights in order, and ``widths`` begins with the number of inputs.
    """
    problem = f"the arrays do not say where the batch normalisation {excerpt(norm.name.rpartition('.')[0])} acts"
    if own := _NUMBERED.fullmatch(norm.name):  # it is in a Sequential, which numbers its ReLUs too
        matches = ((place, _NUMBERED.fullmatch(name)) for place, name in enumerate(layers))
        offsets = {int(match[2]) - int(own[2]): place for place, match in matches if match and match[1] == own[1]}
        before, after = (
            max((at for at in offsets if at < 0), default=0),
            min((at for at in offsets if at > 0), default=0),
        )
        if before and after and (before < -1) == (after > 1):
            raise InputError(f"{problem}, before a ReLU or after one; {ANOTHER_WAY}")
        if before:
            return offsets[before] + 1, before < -1 and offsets[before] + 1 < len(layers)
        if after:
            return offsets[after], after == 1 and offsets[after] > 0
    fitting = [count for count in range(1, len(layers)) if widths[count] == norm.mean.size]
    alike = [count for count in fitting if re.findall(r"\d+", layers[count - 1]) == re.findall(r"\d+", norm.name)]
    if len(places := fitting if len(fitting) == 1 and widths[0] != norm.mean.size else alike) != 1:
        raise InputError(f"{problem}; {ANOTHER_WAY}")
    return places[0], False
