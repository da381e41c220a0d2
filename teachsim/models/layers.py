"""From named arrays to a stack of dense layers: which belong together, in what order, and which way round.

Names decide where they can, and shapes otherwise. Where two readings remain, neither is taken.
"""

import re
from collections.abc import Iterator
from itertools import count, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachsim.core.bit_vectors import Bits
from teachsim.core.exceptions import InputError
from teachsim.core.spaces import BIT, Space
from teachsim.files.source import excerpt
from teachsim.files.tensors import MAX_TENSORS, Tensors
from teachsim.models.dense import MAX_LAYERS, MAX_WEIGHTS, Dense, DenseStack
from teachsim.models.state_dicts import (
    ANOTHER_WAY,
    EPSILON,
    Normalisation,
    place_of,
    split_normalisations,
    without_masks,
)

_MAX_SEARCH_STEPS = 20_000

_ROLE = re.compile(r"(?<![a-z])(?:(?P<weights>weights?|kernels?|coefs?|w)|bias(?:es)?|intercepts?|b)(?![a-z])", re.I)
_OTHER_KIND = re.compile(r"embed|norm|conv|attn|attention|lora|lstm|(?<![a-z])(gru|rnn)", re.I)
_INGREDIENT = re.compile(
    r"(?<![a-z])(parametrizations|masks?|scales?|zero_point|absmax|(weight|kernel|bias)_(orig|[guv]|mu|rho|sigma))"
    r"(?![a-z])",
    re.I,
)
"""Weight normalisation and quantisation store arrays from which the weights are still to be computed."""
_POSITIONAL = re.compile(r"arr_\d+")
_RENAME = (
    "number the layers and name them as PyTorch does (0.weight, 0.bias, 2.weight: outputs by inputs) "
    "or as Flax does (0/kernel, 0/bias, 1/kernel: inputs by outputs)"
)


class Layer(NamedTuple):
    name: str
    weights: NDArray[Any]
    bias: NDArray[Any] | None


def model_from_tensors(
    tensors: Tensors, n_inputs: int | None = None, space: Space = BIT, or_outputs: int = 1
) -> tuple[Dense, str]:
    """The model, and how the arrays were read: they do not say what lay between the layers.

    Where ``space`` is one bit, the last layer may also have ``or_outputs`` logits, one for each of as many bits.
    """
    if not tensors:
        raise InputError("it holds no arrays")
    if len(tensors) > MAX_TENSORS or sum(array.size for array in tensors.values()) > MAX_WEIGHTS:
        raise InputError(f"a network has at most {MAX_TENSORS:,} arrays and {MAX_WEIGHTS:,} weights")
    tensors, norms = split_normalisations(without_masks(tensors))
    ordered = {name: tensors[name] for name in sorted(tensors, key=_natural)}
    layers = _by_position(ordered) if all(map(_POSITIONAL.fullmatch, ordered)) else _by_name(ordered)
    if not 1 <= len(layers) <= MAX_LAYERS:
        raise InputError(
            f"it has {len(layers):,} layers, and the limit is {MAX_LAYERS}" if layers else "it has no layer"
        )
    _check_activations(layers)
    space = space if isinstance(space, Bits) else BIT
    stack, notes = _folded(
        _only_reading(layers, n_inputs, (1, 2, or_outputs) if space == BIT else (space.size,)), norms
    )
    return stack.model(space), ", ".join([stack.describe(), *notes, *_shared_weights(layers)])


def _folded(layers: list[Layer], norms: list[Normalisation]) -> tuple[DenseStack, list[str]]:
    """The stack, and notes on where each batch normalisation was taken to act."""
    names, widths = [layer.name for layer in layers], [len(layers[0].weights), *(w.shape[1] for _, w, _ in layers)]
    places = {place_of(norm, names, widths): norm for norm in norms}
    if len(places) < len(norms):
        raise InputError(f"two batch normalisations seem to act in one place; {ANOTHER_WAY}")
    stack, notes = DenseStack(widths[0]), []

    def normalise(place: int, after_relu: bool) -> None:
        if (norm := places.get((place, after_relu))) is not None:
            stack.normalise(*norm[1:], EPSILON)
            where = f"after {'the ReLU of ' * after_relu}{excerpt(names[place - 1])}" if place else "on the inputs"
            notes.append(f"and batch normalisation {where} with the usual epsilon of {EPSILON}")

    normalise(0, False)
    for place, (name, weights, bias) in enumerate(layers, 1):
        stack.multiply(_exact(weights, name))
        if bias is not None:
            stack.add(_exact(bias, name, "the bias of "))
        normalise(place, False)
        if place < len(layers):
            stack.relu()
            normalise(place, True)
    return stack, notes


def _shared_weights(layers: list[Layer]) -> Iterator[str]:
    """Notes for the verdict. A file does not say whether a shared square matrix was transposed for its second use."""
    first_names: dict[int, str] = {}
    for name, weights, _ in layers:
        if (first := first_names.setdefault(id(weights), name)) != name:
            yield f"and {excerpt(name)} the same as {excerpt(first)}"


def _natural(name: str) -> list[Any]:
    """A sort key that compares the numbers in a name by value, so that 2 comes before 10."""
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if at % 2 else part
        for at, part in enumerate(re.split(r"(\d+)", name))
    ]


def _exact(array: NDArray[Any], name: str, part: str = "") -> NDArray[Any]:
    if array.dtype.kind in "iu":
        return array.astype(np.float64 if int(array.min()) >= -(2**53) and int(array.max()) <= 2**53 else object)
    if array.dtype.kind != "f" or array.itemsize > 8:
        raise InputError(
            f"{part}{excerpt(name)} has the type {array.dtype}; weights are integers or floats up to 64 bits"
        )
    if not np.isfinite(array).all():
        raise InputError(f"{part}{excerpt(name)} holds a number that is NaN or infinite")
    return array.astype(np.float64)


def _unexplained(name: str, array: NDArray[Any]) -> InputError:
    return InputError(
        f"{excerpt(name)}, of shape {array.shape}, is not the weights or the bias of a dense layer; only ReLU "
        f"stacks are read from arrays, so {ANOTHER_WAY}"
    )


def _by_name(tensors: Tensors) -> list[Layer]:
    weights: dict[str, str] = {}
    biases: dict[str, str] = {}
    for name, array in tensors.items():
        if _INGREDIENT.search(name):
            raise InputError(
                f"{excerpt(name)} is an ingredient of quantised or reparametrised weights; "
                f"save the weights that the model computes from it, as floats, or {ANOTHER_WAY}"
            )
        roles = list(_ROLE.finditer(name))
        if not roles or _OTHER_KIND.search(name) or array.ndim > 2 or array.size == 0:
            raise _unexplained(name, array)
        role = roles[-1]
        if role["weights"] and array.ndim < 2 and (array.ndim == 0 or name.endswith(".weight")):
            raise _unexplained(name, array)  # as LayerNorm and PReLU have
        owner = name[: role.start()] + "*" + name[role.end() :]
        if (twin := (weights if role["weights"] else biases).setdefault(owner, name)) != name:
            raise InputError(f"{excerpt(twin)} and {excerpt(name)} name the same part of one layer")
    for owner, name in biases.items():
        if owner not in weights or tensors[name].size not in (1, *tensors[name].shape):
            raise _unexplained(name, tensors[name])
    return [
        Layer(name, tensors[name], tensors[biases[owner]].ravel() if owner in biases else None)
        for owner, name in weights.items()
    ]


def _by_position(tensors: Tensors) -> list[Layer]:
    """Pair matrices with biases by their order alone.

    Each bias may follow its matrix, or come before it as in JAX's leaves, or all may come last as in scikit-learn.
    """
    for name, array in tensors.items():
        if array.ndim > 2 or array.size == 0 or array.shape == (1, 1):  # that could be a layer or a bias
            raise _unexplained(name, array)
    names, arrays = list(tensors), list(tensors.values())
    pattern = "".join("W" if array.ndim == 2 else "b" for array in arrays)
    matrices, vectors = ([at for at, letter in enumerate(pattern) if letter == kind] for kind in "Wb")
    if re.fullmatch("(Wb?)+", pattern):
        bias_at = {at - 1: at for at in vectors}
    elif re.fullmatch("(bW)+|W+b+", pattern) and len(matrices) == len(vectors):
        bias_at = dict(zip(matrices, vectors, strict=True))
    else:
        shapes = ", ".join(str(array.shape) for array in arrays[:12])
        raise InputError(f"arrays of the shapes {shapes} do not pair up as matrices and biases; {_RENAME}")
    return [Layer(names[at], arrays[at], arrays[bias_at[at]].ravel() if at in bias_at else None) for at in matrices]


def _check_activations(layers: list[Layer]) -> None:
    """Refuse two layers of a ``Sequential`` that have no activation between them.

    A ``Sequential`` numbers its activations too, so such layers have consecutive numbers. A named container whose
    numbers are all consecutive is taken for a ``ModuleList``, and is allowed.
    """
    places: dict[str, list[tuple[int, str]]] = {}
    for layer in layers:
        if match := re.fullmatch(r"(.*\.|)(\d{1,9})\.weight", layer.name):
            places.setdefault(match[1], []).append((int(match[2]), layer.name))
    for container, members in places.items():
        steps = [(second - first, one, other) for (first, one), (second, other) in pairwise(members)]
        for step, one, other in steps:
            if step == 1 and (not container or max(steps)[0] > 1):
                raise InputError(
                    f"{excerpt(one)} and {excerpt(other)} follow each other in a Sequential with no ReLU between them"
                )


def _only_reading(layers: list[Layer], n_inputs: int | None, ends: tuple[int | None, ...]) -> list[Layer]:
    """The layers in order, with weights shaped inputs by outputs."""
    as_stored, transposed = (
        _stacks([_turned(layer, turn) for layer in layers], n_inputs, ends) for turn in (False, True)
    )
    if all(re.search(r"(^|\.)weight$", layer.name) for layer in layers):
        readings = transposed or as_stored
    elif all("kernel" in layer.name.lower() or layer.name.endswith("/w") for layer in layers):
        readings = as_stored or transposed
    elif all(layer.weights.ndim == 1 or layer.weights.size == 1 for layer in layers):
        readings = as_stored
    else:
        readings = as_stored + transposed
    readings = [stack for stack in readings if len(stack[0].weights) == n_inputs] or readings
    if len(readings) == 1:
        return readings[0]
    if not readings:
        shapes = ", ".join(
            f"{excerpt(name)} {weights.shape}" + ("" if bias is None else f" with a bias of {len(bias)}")
            for name, weights, bias in layers[:8]
        )
        wanted = "one output or two logits" if len(ends) > 1 else f"{ends[0]} outputs"
        raise InputError(f"the layers do not form a stack that ends in {wanted}: {shapes}")
    first, second = (", ".join(excerpt(layer.name) for layer in stack[:8]) for stack in readings[:2])
    if first == second:
        raise InputError(f"the weights fit both as inputs by outputs and as outputs by inputs; {_RENAME}")
    raise InputError(f"the layers fit in the order {first}, and in the order {second}; {_RENAME}")


def _turned(layer: Layer, turn: bool) -> Layer:
    weights = layer.weights
    return layer._replace(weights=weights[:, None] if weights.ndim == 1 else weights.T if turn else weights)


def _stacks(layers: list[Layer], n_inputs: int | None, ends: tuple[int | None, ...]) -> list[list[Layer]]:
    """Up to two orders in which the shapes fit. Layers whose names differ only in numbers keep the numbers' order."""
    if any(bias is not None and len(bias) != weights.shape[1] for _, weights, bias in layers):
        return []
    families: dict[str, list[Layer]] = {}
    for layer in layers:
        # Keras calls its layers dense, dense_1, dense_2.
        name = re.sub(r"(?<![a-z])dense(?=/)", "dense_0", layer.name)
        families.setdefault(re.sub(r"\d+", "#", name), []).append(layer)
    steps = count()

    def orders(waiting: list[list[Layer]], width: int | None) -> Iterator[list[Layer]]:
        if next(steps) > _MAX_SEARCH_STEPS:
            raise InputError(f"the order of the layers cannot be told from their shapes; {_RENAME}")
        if not any(waiting) and width in ends:
            yield []
        for at, family in enumerate(waiting):
            if family and width in (None, len(family[0].weights)):
                for rest in orders([*waiting[:at], family[1:], *waiting[at + 1 :]], family[0].weights.shape[1]):
                    yield [family[0], *rest]

    # A stack for another number of inputs is still returned, so that it is refused for that.
    return list(islice(orders([*families.values()], n_inputs), 2)) or list(
        islice(orders([*families.values()], None), 2)
    )
