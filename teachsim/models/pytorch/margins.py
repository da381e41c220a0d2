"""How far a module's logits favour the right outputs of some examples."""

from typing import Any

import numpy as np
import torch

from teachsim.core.bit_vectors import OPEN
from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError
from teachsim.core.learner import Domain
from teachsim.core.spaces import BIT, BitCoded, Classes
from teachsim.models.pytorch.modules import by_length, floats_like, tokens_of
from teachsim.sequences.words import OutputWords, Words


class Margins:
    """A call gives the log-odds of each right bit or class. The softplus of its negative is the cross-entropy."""

    def __init__(self, module: Any, domain: Domain, examples: Examples) -> None:
        self._module, self._outputs, like = module, domain.output_space, floats_like(module)
        inputs, self._batches = domain.input_space, []
        for places in by_length(examples.inputs):
            batch = examples[places * (2 if len(places) == 1 else 1)]  # batch normalisation cannot train on one row
            if isinstance(inputs, Words):
                rows = tokens_of(batch.inputs, inputs, like)
            else:
                rows = torch.tensor(batch.inputs, dtype=like.dtype, device=like.device)
            self._batches.append((rows, torch.tensor(self._as_bits(batch), device=like.device)))

    def _as_bits(self, batch: Examples) -> Any:
        """A row for each output, with a 1 for its class, or with its bits."""
        if isinstance(self._outputs, BitCoded):
            return self._outputs.to_bits(batch.labels)
        assert isinstance(self._outputs, OutputWords)
        numbers = [number for label in batch.labels for number in self._outputs.encode(label)]
        return np.eye(len(self._outputs.alphabet), dtype=np.int8)[numbers]

    def __call__(self) -> Any:
        return torch.cat([self._of(self._module(rows), bits) for rows, bits in self._batches])

    def _of(self, logits: Any, bits: Any) -> Any:
        if not isinstance(logits, torch.Tensor):
            raise InputError(f"the module must return one tensor of logits, not a {type(logits).__name__}")
        given, has_classes = tuple(logits.shape), isinstance(self._outputs, Classes | OutputWords)
        if logits.ndim == 3:
            logits = logits[:, 1:].flatten(0, 1) if isinstance(self._outputs, OutputWords) else logits[:, -1]
        if self._outputs == BIT and logits.shape[1:] in ((), (2,)):
            logits = logits[:, None] if logits.ndim == 1 else logits[:, 1:] - logits[:, :1]
        if logits.shape != bits.shape:
            raise InputError(f"the module must give {bits.shape[1]} logits for each output, but gave the shape {given}")
        if has_classes:
            return logits[bits == 1] - logits.masked_fill(bits == 1, torch.finfo(logits.dtype).min).logsumexp(dim=1)
        return ((2 * bits - 1) * logits)[bits != OPEN]
