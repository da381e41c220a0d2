"""Hypotheses that answer logic problems in tokens, and so may give no answer at all."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs, Labels, Mask
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.logic.space import Problems
from teachsim.logic.vocabulary import ANSWER, NO, YES, Rows, Vocabulary

NO_ANSWER = -1
CLEAR_LEAD = 0.01
"""If a token of the right output leads by no more than this, rounding could tip it, so the problem is decoded."""


class Answerer(Hypothesis):
    """A hypothesis about logic problems, which may give no answer to some of them."""

    vocabulary: Vocabulary

    @cached_property
    def input_space(self) -> Problems:  # type: ignore[override]
        return Problems(self.vocabulary)

    @abstractmethod
    def answers(self, prompts: Rows) -> Labels:
        """1 for yes, 0 for no, or ``NO_ANSWER``."""

    def predict(self, inputs: Inputs) -> Labels:
        """Give a label to each problem, even where the model has no answer.

        Args:
            inputs: The problems as rows of tokens.

        Returns:
            1 for yes, and 0 for no or for no answer. The logic tasks still count a missing answer as a mistake.
        """
        return np.equal(self.answers(inputs), 1).astype(np.int8)

    def mistakes(self, prompts: Rows, labels: Labels, traces: Rows) -> Mask:
        """Find the problems that the model gets wrong.

        Args:
            prompts: The problems as rows of tokens.
            labels: Their true labels.
            traces: Their reference traces, which a model may use to save itself the decoding.

        Returns:
            For each problem, whether the answer is missing or differs from the label.
        """
        return np.not_equal(self.answers(prompts), labels)

    def check_vocabulary(self, used: Vocabulary) -> None:
        """Refuse a task whose words are not the model's words, or the first few of them."""
        if self.vocabulary.words[: len(used.words)] != used.words:
            raise InputError(f"the model's words must begin with the task's, but they are {self.vocabulary} and {used}")


class TraceModel(Answerer):
    """A model that continues a prompt token by token. Its answer is the token after the first ``Answer:``."""

    writes_traces: bool
    """False in direct mode, where it is trained to write only the answer."""

    @abstractmethod
    def write(self, prompts: Rows, temperature: float = 0.0, attempt: int = 0) -> Rows:
        """Continue each prompt, up to its answer or to the length of the longest valid trace.

        Args:
            prompts: The problems as rows of tokens, as ``task.as_inputs`` gives them.
            temperature: At 0, decoding is greedy. Above 0, tokens are drawn at this temperature.
            attempt: Together with the prompt, this number fixes the draws.

        Returns:
            For each prompt, a row with the tokens that follow it.
        """

    @abstractmethod
    def leads(self, prompts: Rows, outputs: Rows) -> NDArray[np.float32]:
        """Feed the model each given output, and find the least lead of one of its tokens over the best other logit."""

    def answers(self, prompts: Rows) -> Labels:
        """Decode each problem greedily, and read the answer.

        Args:
            prompts: The problems as rows of tokens, as ``task.as_inputs`` gives them.

        Returns:
            For each problem, 1 for yes, 0 for no, or -1 if the model states no answer.
        """
        return stated_answers(self.write(prompts))

    def reference_leads(self, prompts: Rows, labels: Labels, traces: Rows) -> NDArray[np.float32]:
        """The ``leads`` of the right outputs. Where a lead is above 0, greedy decoding writes the right output."""
        return self.leads(prompts, traces if self.writes_traces else direct_outputs(labels))

    def mistakes(self, prompts: Rows, labels: Labels, traces: Rows) -> Mask:
        return self.mistakes_given(self.reference_leads(prompts, labels, traces), prompts, labels)

    def mistakes_given(self, leads: NDArray[np.float32], prompts: Rows, labels: Labels) -> Mask:
        """Only the prompts that the reference leads do not settle are decoded."""
        wrong = np.zeros(len(prompts), np.bool_)
        if (unsettled := ~(leads > CLEAR_LEAD)).any():
            wrong[unsettled] = self.answers(prompts[unsettled]) != labels[unsettled]
        return wrong


def direct_outputs(labels: Labels) -> Rows:
    """For each label, the two tokens that give it without a trace, such as ``Answer: yes``."""
    return np.stack([np.full(len(labels), ANSWER), np.where(labels == 1, YES, NO)], axis=1).astype(np.int16)


def stated_answers(outputs: Rows) -> Labels:
    """Read the token after the first ``Answer:`` of each output, as 1 for yes, 0 for no, or else ``NO_ANSWER``."""
    padded = np.pad(outputs, [(0, 0), (0, 2)])
    marks = padded == ANSWER
    token = padded[np.arange(len(padded)), marks.argmax(axis=1) + 1] * marks.any(axis=1)
    return np.select([token == YES, token == NO], [1, 0], NO_ANSWER).astype(np.int8)
