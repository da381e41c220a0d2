"""A PyTorch module as a hypothesis: by its layers where they are dense, and otherwise by what it computes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import InputError, describe_exception
from teachsim.core.hypothesis import Hypothesis, Predictor
from teachsim.core.spaces import BIT, Space
from teachsim.files.tensors import as_array
from teachsim.models.dense import NotDense, probe_inputs
from teachsim.models.predictors import Outputs, meaning_of_floats
from teachsim.models.pytorch.tracing import Watch
from teachsim.sequences.words import OutputWords, Words, as_batch

_ROWS, _WORDS = 1024, 16
"""The rows of bits, or the words, in every batch. They are fixed since PyTorch's rounding depends on the shape."""


def learned_hypothesis(module: Any, space: Space, inputs: Space) -> Hypothesis:
    """A copy of the module that a learner returned. Its floats are logits, unless its ending says otherwise."""
    copy = _copy_of(module).eval()
    try:
        return read_module(copy, None, space, inputs, may_guess=True)[0]
    except InputError:
        with suppress(Exception):  # its forward may take a batch as any other predictor does, and not a tensor
            if isinstance(inputs, Bits):
                (predictor := Predictor(copy, space)).predict(probe_inputs(inputs.size))
                return predictor
        raise


def read_module(
    module: Any, outputs: str | None, space: Space, inputs: Space | None, may_guess: bool = False
) -> tuple[Hypothesis, str | None]:
    """The hypothesis, and how the module was read. The module is left as it was."""
    for name, parameter in module.named_parameters():
        if not torch.isfinite(parameter).all():
            raise InputError(f"the parameter {name!r} holds a number that is NaN or infinite")
    like, reading, meaning = floats_like(module), None, "logits"
    precision = str(like.dtype).removeprefix("torch.")
    if isinstance(inputs, Bits):
        probes = probe_inputs(inputs.size)
        batch = partial(torch.tensor, probes, dtype=like.dtype, device=like.device)
        watch, output, meaning = _watched(module, batch(), may_guess)
        try:
            stack = watch.layers_behind(output)
            if (outputs or meaning) not in (stack.outputs, None):
                raise NotDense(f"its outputs are {outputs or meaning}")
            if not torch.equal(output, _watched(module, batch(), may_guess)[1]):
                raise NotDense("its outputs change from one call to the next")
            stack.confirm(probes, as_array(output), torch.finfo(output.dtype).eps)
            confirmed = f"which its own {precision} forward pass confirms; its outputs are taken for {stack.outputs}"
            return stack.model(space), f"{stack.describe()}, {confirmed}"
        except InputError as obstacle:  # also weights too long for exact arithmetic
            reading = f"not read as dense layers, since {obstacle}"
    elif isinstance(inputs, Words) and may_guess:
        meaning = _watched(
            module, tokens_of([[symbol] * 2 for symbol in inputs.alphabet[:_WORDS]], inputs, like), True
        )[2]
    hypothesis = _Computed(module, outputs or (meaning if may_guess else None), space, inputs)
    hypothesis.judged_by = f"outputs are those of its own {precision} forward pass"
    return hypothesis, reading


class _Computed(Outputs):
    """A module that is judged by its own forward pass, on rows of numbers or on words."""

    def __init__(self, module: Any, outputs: str | None, space: Space, inputs: Space | None) -> None:
        self._module, self._words, self.input_space = module, inputs if isinstance(inputs, Words) else None, inputs
        forward = partial(_on_rows, module) if self._words is None else partial(_last_outputs, module, self._words)
        super().__init__(forward, outputs, space, floats_are_labels=False)

    def predict(self, inputs: Inputs) -> Labels:
        if self._words is not None and isinstance(self.output_space, OutputWords):
            return _output_words(self._module, self._words, self.output_space, inputs)
        return super().predict(inputs)

    def scores(self, inputs: Inputs) -> NDArray[np.float64]:
        """Each bit's logit, or by how much each class leads the best other one. For an output word, its last lead."""
        values, space = self._function(inputs).astype(np.float64).reshape(len(inputs), -1), self.output_space
        if values.shape[1] == 1 or isinstance(space, Bits):
            scores = values - (0 if self._outputs == "logits" else 0.5)
            return np.asarray(scores[:, 0] if space == BIT else scores)
        second, best = np.sort(values, axis=1)[:, -2:].T
        leads = values - np.where(values == best[:, None], second[:, None], best[:, None])
        if space == BIT:  # a tie predicts 0, so its score is below 0
            return np.where(leads[:, 1] == 0, -math.ulp(0), leads[:, 1])
        return np.asarray(leads.max(axis=1) if isinstance(space, OutputWords) else leads)


def floats_like(module: Any) -> Any:
    """A tensor of the type, and on the device, that the module computes in."""
    return next((tensor for tensor in (*module.parameters(), *module.buffers()) if _is_floats(tensor)), torch.zeros(1))


def tokens_of(words: Any, space: Words, like: Any) -> Any:
    """Words of one length as rows of numbers. Each begins with a start token, which is numbered after the symbols."""
    return torch.tensor([[len(space.alphabet), *space.encode(word)] for word in words], device=like.device)


def by_length(words: Inputs) -> list[list[int]]:
    """Group the words' places by length, so that no batch needs padding, which could mislead a module."""
    places = defaultdict(list)
    for place, word in enumerate(words):
        places[len(word)].append(place)
    return list(places.values())


def _is_floats(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and bool(value.is_floating_point())


def _copy_of(module: Any) -> Any:
    """Deep-copy a module. Computed tensors, such as pruned weights, are cloned first, as ``deepcopy`` refuses them."""
    kept = (value for part in module.modules() for value in vars(part).values() if isinstance(value, torch.Tensor))
    return deepcopy(module, {id(tensor): tensor.detach().clone() for tensor in kept if not tensor.is_leaf})


@contextmanager
def _evaluating(module: Any, shape: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        with torch.no_grad():
            yield
    except Exception as error:
        raise InputError(f"the module fails on a batch of shape {tuple(shape)}: {describe_exception(error)}") from error
    finally:
        for part, training in modes:
            part.training = training


def _watched(module: Any, batch: Any, needs_meaning: bool) -> tuple[Watch, Any, Any]:
    """One forward pass, its output, and what that seems to mean if it is floats."""
    with _evaluating(module, batch.shape), Watch(batch) as watch:
        output = module(batch)
    if not _is_floats(output):
        return watch, output, None
    if (meaning := meaning_of_floats(as_array(output), watch.last_operations)) is None and needs_meaning:
        raise InputError("the module ends in a logarithm; let it return a logit or a probability")
    return watch, output, meaning


def _in_batches(module: Any, rows: Any, size: int) -> NDArray[Any]:
    padded = torch.cat([rows, rows[-1:].expand(-len(rows) % size, *rows.shape[1:])])
    with _evaluating(module, (size, *rows.shape[1:])):
        results = [as_array(module(batch)) for batch in padded.split(size)]
    if results[0].shape[:1] != (size,):
        raise InputError(f"the module must give a row for each input, but gave the shape {results[0].shape}")
    return np.concatenate(results)[: len(rows)]


def _on_rows(module: Any, inputs: Inputs) -> NDArray[Any]:
    like = floats_like(module)
    return _in_batches(module, torch.tensor(inputs, dtype=like.dtype, device=like.device), _ROWS)


def _on_words(module: Any, space: Words, words: Inputs) -> list[NDArray[Any]]:
    like, results = floats_like(module), dict[int, NDArray[Any]]()
    for places in by_length(words):
        results.update(zip(places, _in_batches(module, tokens_of(words[places], space, like), _WORDS), strict=True))
    return [results[place] for place in range(len(words))]


def _last_outputs(module: Any, space: Words, words: Inputs) -> NDArray[Any]:
    last = [own[-1] if own.ndim == 2 else own for own in _on_words(module, space, words)]
    if len({own.shape for own in last}) > 1:
        raise InputError(
            "a module that gives logits for each token needs the shape (words, tokens, logits); do not squeeze it"
        )
    return np.array(last)


def _output_words(module: Any, inputs: Words, outputs: OutputWords, words: Inputs) -> Labels:
    results = _on_words(module, inputs, words)
    for word, own in zip(words, results, strict=True):
        if own.shape != (wanted := (1 + len(word), len(outputs.alphabet))) or np.isnan(own).any():
            raise InputError(
                f"for each word the module must give logits of shape {wanted}, and no NaN; got {own.shape}"
            )
    return as_batch(outputs.decode(own[1:].argmax(axis=1).tolist()) for own in results)
