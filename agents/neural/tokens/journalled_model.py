"""A decoder whose answers go into a run's journal, and come from there in a rerun."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Examples
from teachsim.core.hypothesis import Hypothesis
from teachsim.logic.vocabulary import Rows, Vocabulary

from ..transformer_model import Decoder
from .hypothesis import DecoderModel
from .journal import digest_of
from .resumable import ResumableWeights

_DECODING_VERSION = 1
"""Raise it when the same weights would give other answers."""


class JournalledModel(DecoderModel):
    """A decoder that answers from the journal, and needs its weights only for a question that is not in it."""

    def __init__(self, weights: ResumableWeights, vocabulary: Vocabulary, writes_traces: bool) -> None:
        self._weights, self.vocabulary, self.writes_traces = weights, vocabulary, writes_traces

    @cached_property
    def params(self) -> Decoder:  # type: ignore[override]
        params: Decoder = self._weights.state().params
        return params

    def same_as(self, other: Hypothesis) -> bool:
        return isinstance(other, JournalledModel) and other._weights is self._weights

    def leads(self, prompts: Rows, outputs: Rows) -> NDArray[np.float32]:
        rows = self._tokens(prompts), self._tokens(outputs)
        return self._answer(partial(super().leads, *rows), "leads", *rows)

    def write(self, prompts: Rows, temperature: float = 0.0, attempt: int = 0) -> Rows:
        work_out = partial(super().write, rows := self._tokens(prompts), temperature, attempt)
        return self._answer(work_out, f"write {float(temperature)} {attempt}", rows)

    def check_compiled(self, examples: Examples) -> None:
        check = super().check_compiled

        def passed() -> NDArray[np.bool_]:
            check(examples)
            return np.array(True)

        self._answer(passed, "check", examples.inputs)

    def _answer(self, work_out: Callable[[], NDArray[Any]], *question: str | Rows) -> NDArray[Any]:
        return self._weights.answer(digest_of(str(_DECODING_VERSION), *question), work_out)
