"""A language model as a hypothesis."""

from typing import Any, NamedTuple

import numpy as np

from teachsim.core.bit_vectors import Bits
from teachsim.core.costly import CostlyHypothesis
from teachsim.core.examples import Examples, Inputs, Labels, Mask
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.models.language.prompts import Prompter
from teachsim.models.language.speakers import Reply, Speaker

_SHOWN_CONTEXT, _SHOWN_ANSWER = 400, 200
"""The most characters of a context and of an answer that a verdict quotes."""


class _Answer(NamedTuple):
    reply: Reply
    output: Any
    """None if the reply has a failure."""


class Answering(CostlyHypothesis):
    """Puts each input to a speaker as a question, and reads the reply. No question is put twice."""

    def __init__(self, prompter: Prompter, speaker: Speaker, max_queries: int) -> None:
        self.prompter, self.speaker, self.max_queries = prompter, speaker, max_queries
        self.n_inputs = prompter.inputs.size if isinstance(prompter.inputs, Bits) else None
        self.output_space, self.description = prompter.outputs, f"the language model {speaker.name!r}"
        asked = repr(prompter.form.template) + (" after its context" if speaker.context else "")
        self.judged_by = f"{self.description} is asked {asked}, and judged by {speaker.judged_by}"
        self._kept: dict[str, _Answer] = {}

    def predict(self, inputs: Inputs) -> Labels:
        answers = self._answers(inputs)
        outputs = [self.prompter.blank() if answer.reply.failure else answer.output for answer in answers]
        return self.output_space.outputs(outputs, len(inputs))

    def unanswered(self, inputs: Inputs) -> Mask:
        return np.array([answer.reply.failure is not None for answer in self._answers(inputs)], np.bool_)

    def explain(self, error: Examples) -> str:
        [(question, right)], [(reply, _)] = self.prompter.pairs(error), self._answers(error.inputs)
        context = self.speaker.context
        prompt = ("..." if len(context) > _SHOWN_CONTEXT else "") + context[-_SHOWN_CONTEXT:] + question
        said = f"to the prompt {prompt!r} the model answers {reply.text[:_SHOWN_ANSWER]!r}"
        if reply.failure:
            said += f", which is unreadable ({reply.failure})"
        return f"{said}, and the right answer is {right!r}"

    def afresh(self) -> Hypothesis | None:
        speaker = self.speaker.alone()
        return None if speaker is None else Answering(self.prompter, speaker, self.max_queries)

    def same_as(self, other: Hypothesis) -> bool:
        return other is self

    def _answers(self, inputs: Inputs) -> list[_Answer]:
        questions = list(map(self.prompter.question, inputs))
        if new := [question for question in dict.fromkeys(questions) if question not in self._kept]:
            self._kept.update(zip(new, map(self._read, self.speaker.replies(new)), strict=True))
        return list(map(self._kept.__getitem__, questions))

    def _read(self, reply: Reply) -> _Answer:
        try:
            return _Answer(reply, None if reply.failure else self.prompter.read(reply.text))
        except InputError as reason:
            return _Answer(Reply(reply.text, str(reason)), None)
