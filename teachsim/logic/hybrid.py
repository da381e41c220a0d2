"""A model that proposes and a checker that decides."""

import numpy as np

from teachsim.core.examples import Labels
from teachsim.core.exceptions import InputError
from teachsim.logic.checker import check_trace
from teachsim.logic.model import NO_ANSWER, Answerer, TraceModel
from teachsim.logic.problem import Problem
from teachsim.logic.space import as_rows
from teachsim.logic.vocabulary import Rows, Vocabulary


class Hybrid(Answerer):
    """A model of logic problems that answers only when the checker accepts its trace, and otherwise abstains.

    So an answer is never wrong. The verifier counts an abstention as a mistake. The method ``answers`` gives -1 for an
    abstention, and ``predict``, which must give a label, gives 0.

    Args:
        model: A model that writes traces, such as the ``hypothesis()`` of a ``LogicTransformer``.
        attempts: The most traces to try for one problem. The first is decoded greedily, and the others are drawn.
        temperature: The temperature at which those others are drawn.
    """

    def __init__(self, model: TraceModel, attempts: int = 8, temperature: float = 1.5) -> None:
        if not isinstance(model, TraceModel) or not model.writes_traces:
            raise InputError("a hybrid needs a model that writes traces, such as a transformer's hypothesis()")
        if attempts < 1 or not 0 < temperature < np.inf:
            raise InputError(f"attempts must be 1 or more and temperature above 0, not {attempts} and {temperature}")
        self.model, self.attempts, self.temperature = model, attempts, temperature
        self.vocabulary = model.vocabulary
        self.judged_by = (
            f"the answers are those of the first valid trace among {attempts}: the greedy one, and then seeded draws "
            f"at temperature {temperature:g}"
        )

    def answers(self, prompts: Rows) -> Labels:
        """Answer each problem with the first trace that the checker accepts.

        Args:
            prompts: The problems as rows of tokens, as ``task.as_inputs`` gives them.

        Returns:
            For each problem, 1 for yes, 0 for no, or -1 if no trace was accepted.
        """
        prompts = as_rows(self.vocabulary, prompts)
        found = np.full(len(prompts), NO_ANSWER, np.int8)
        for attempt in range(self.attempts):
            if len(left := np.flatnonzero(found == NO_ANSWER)):
                outputs = self.model.write(prompts[left], self.temperature if attempt else 0.0, attempt)
                found[left] = checked_answers(self.vocabulary, prompts[left], outputs)
        return found

    def coverage(self, prompts: Rows) -> float:
        """Measure how often the hybrid answers instead of abstaining.

        Args:
            prompts: At least one problem, as rows of tokens.

        Returns:
            The share of these problems that get an answer.
        """
        if len(answers := self.answers(prompts)) == 0:
            raise InputError("coverage needs at least one problem")
        return float(np.mean(answers != NO_ANSWER))


def checked_answers(vocabulary: Vocabulary, prompts: Rows, outputs: Rows) -> Labels:
    """The answer of each valid trace, and ``NO_ANSWER`` for the others."""
    checks = (
        check_trace(Problem.from_tokens(vocabulary.decode(prompt)), vocabulary.decode(output))
        for prompt, output in zip(prompts, outputs, strict=True)
    )
    return np.array([check.answer if check.valid else NO_ANSWER for check in checks], np.int8)
