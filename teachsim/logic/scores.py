"""How well a model does on some problems: its answers, its traces, and what a checker makes of them."""

from dataclasses import astuple, dataclass

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.logic.hybrid import Hybrid, checked_answers
from teachsim.logic.model import CLEAR_LEAD, NO_ANSWER, TraceModel, stated_answers
from teachsim.logic.tasks.task import LogicTask


@dataclass(frozen=True)
class Score:
    """How well a model does on a set of logic problems, as counts of problems. Two scores can be added with ``+``.

    Attributes:
        problems: The number of problems.
        right: The number that the model answers correctly.
        baseline: The number that would be right by saying yes just when the query is one of the given facts.
        valid: The number for which the checker accepts the model's greedy trace. It is 0 for a model that writes only
            the answer.
        covered: The number that a ``Hybrid`` of the model answers. It is 0 for such a model too.
    """

    problems: int = 0
    right: int = 0
    baseline: int = 0
    valid: int = 0
    covered: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))


def score(task: LogicTask, model: TraceModel, problems: object, attempts: int = 8) -> Score:
    """Count a model's right answers and valid traces on a test set of logic problems.

    Args:
        task: A logic task, as ``teachsim.make_task`` gives it.
        model: A model that writes tokens, such as the ``hypothesis()`` of a ``LogicTransformer``.
        problems: The test set, in any form that ``task.as_inputs`` takes.
        attempts: The most traces that the ``Hybrid`` behind the count ``covered`` tries for one problem.

    Returns:
        The counts, as a ``Score``.
    """
    if not (isinstance(task, LogicTask) and isinstance(model, TraceModel)):
        raise InputError("score takes a logic task, and a model that writes tokens: a transformer's hypothesis()")
    model.check_vocabulary(task.vocabulary)
    examples = task.examples(rows := task.as_inputs(problems))
    # Where the reference trace has a clear lead, the model would write it, so only the other problems are decoded.
    unsettled = ~(model.reference_leads(rows, examples.labels, examples.traces) > CLEAR_LEAD)
    outputs, total = model.write(rows[unsettled]), len(rows)
    wrong = int((stated_answers(outputs) != examples.labels[unsettled]).sum())
    baseline = total - int(np.count_nonzero(examples.labels * task.depths(rows)))
    if not model.writes_traces:
        return Score(total, total - wrong, baseline)
    rejected = rows[unsettled][checked_answers(model.vocabulary, rows[unsettled], outputs) == NO_ANSWER]
    abstained = len(rejected) if attempts == 1 else int((Hybrid(model, attempts).answers(rejected) == NO_ANSWER).sum())
    return Score(total, total - wrong, baseline, total - len(rejected), total - abstained)
