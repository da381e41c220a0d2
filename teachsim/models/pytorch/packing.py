"""What a saved ``TorchLearner`` holds, as JSON and arrays. PyTorch's own files are pickles, and are never used."""

from collections.abc import Mapping
from typing import Any

import torch

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Examples
from teachsim.core.learner import Arrays, Domain, Fields
from teachsim.core.per_output import pack_outputs, unpack_outputs
from teachsim.core.spaces import Space
from teachsim.sequences.words import OutputWords, Words


def pack_state(state: Any, arrays: Arrays) -> Any:
    """A state dict as JSON, with its tensors moved to ``arrays``. Its keys may be numbers, so it becomes pairs."""
    if isinstance(state, torch.Tensor):
        tensor = state.detach().cpu()
        arrays[name := str(len(arrays))] = (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()
        return {"tensor": name}
    if isinstance(state, Mapping):
        return {"pairs": [[key, pack_state(value, arrays)] for key, value in state.items()]}
    return [pack_state(item, arrays) for item in state] if isinstance(state, list | tuple) else state


def unpack_state(packed: Any, arrays: Arrays) -> Any:
    if isinstance(packed, dict) and "tensor" in packed:
        return torch.tensor(arrays[packed["tensor"]])
    if isinstance(packed, dict):
        return {key: unpack_state(value, arrays) for key, value in packed["pairs"]}
    return [unpack_state(item, arrays) for item in packed] if isinstance(packed, list) else packed


def pack_domain(domain: Domain) -> list[Fields | None]:
    spaces = _inputs_of(domain), domain.output_space
    return [{"alphabet": own.alphabet} if isinstance(own, Words) else pack_outputs(own) for own in spaces]


def unpack_domain(packed: list[Any]) -> Domain:
    inputs, outputs = (
        kind(own["alphabet"]) if own and "alphabet" in own else unpack_outputs(own)
        for kind, own in zip((Words, OutputWords), packed, strict=True)
    )
    names = inputs.names if isinstance(inputs, Bits) else None
    return Domain(inputs.size, names, _history=inputs.new_history(outputs), input_space=inputs, output_space=outputs)


def pack_examples(domain: Domain, examples: Examples) -> list[list[Any]]:
    return [list(map(_inputs_of(domain).format, examples.inputs)), examples.labels.tolist()]


def unpack_examples(domain: Domain, packed: list[list[Any]]) -> Examples:
    inputs, outputs = _inputs_of(domain).batch(packed[0]), domain.output_space
    if isinstance(outputs, Bits):  # its labels may leave an output open
        return Examples(inputs, torch.tensor(packed[1], dtype=torch.int8).numpy().reshape(len(inputs), outputs.size))
    return Examples(inputs, outputs.outputs(packed[1], len(inputs)) if len(inputs) else outputs.empty())


def _inputs_of(domain: Domain) -> Space:
    assert domain.input_space is not None
    return domain.input_space
