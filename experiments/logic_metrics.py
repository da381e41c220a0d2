"""What logic_traces.py measures on each trial."""

from dataclasses import asdict
from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.progress import Progress
from teachsim.logic.domain import TracedExamples
from teachsim.logic.model import TraceModel
from teachsim.logic.scores import Score, score
from teachsim.logic.tasks.finite import FiniteLogicTask
from teachsim.logic.tasks.task import LogicTask
from teachsim.logic.vocabulary import Rows, lengths
from teachsim.loop.metrics import Snapshot, register_metric

TEST_SETS = ("rp", "lp", "rp-by-depth")
TEST_SEED = 0xF163
_BLOCK, _ENOUGH_ERRORS = 512, 100
_ANSWER_TOKENS = 2


def register_metrics() -> None:
    register_metric("logic-tokens")(Tokens)
    register_metric("logic-tests")(Tests)
    register_metric("logic-errors-left")(errors_left)
    register_metric("logic-whole-domain")(WholeDomain)


class Tokens:
    """The number of tokens that the model has trained on. It also shows the progress of the run that it names."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._progress: Progress | None = None
        self._prompts = self._traces = self._reported = 0

    def observe(self, examples: TracedExamples) -> None:
        self._prompts += int(lengths(examples.inputs).sum())
        self._traces += int(lengths(examples.traces).sum())

    def __call__(self, snapshot: Snapshot) -> int:
        self._progress = self._progress or Progress(snapshot.budget, "problems", title=f"Training {self._run}")
        self._progress.advance(steps=snapshot.samples - self._reported)
        self._reported = snapshot.samples
        writes_traces = _task_and_model(snapshot)[1].writes_traces
        return self._prompts + (self._traces if writes_traces else _ANSWER_TOKENS * snapshot.samples)


class Tests:
    """At the end, the scores on ``size`` problems of each test set and each depth, and on ``adversarial`` hard ones."""

    def __init__(self, size: int, adversarial: int = 0) -> None:
        self._size, self._adversarial = size, adversarial
        self._shown: set[int] = set()

    def observe(self, examples: Examples) -> None:
        self._shown.update(hash(row.tobytes()) for row in examples.inputs)

    def __call__(self, snapshot: Snapshot) -> dict[str, Any] | None:
        if not snapshot.final:
            return None
        task, model = _task_and_model(snapshot)
        sizes = dict.fromkeys((*TEST_SETS, *task.levels), self._size)
        if self._adversarial:
            sizes["adversarial"] = self._adversarial
        scores = {}
        with Progress(sum(sizes.values()), "problems", title="Testing") as progress:
            for name, size in sizes.items():
                rows = fresh_problems(task, name, size)
                seen = sum(hash(row.tobytes()) in self._shown for row in rows)
                scores[name] = {**asdict(score(task, model, rows)), "seen": seen}
                progress.advance(steps=size)
        return scores


def errors_left(snapshot: Snapshot, size: int) -> dict[str, int] | None:
    """During the training, the errors on the start of the adversarial set, until their rate is known well enough."""
    if snapshot.final or snapshot.samples == 0:
        return None
    task, model = _task_and_model(snapshot)
    rows, tried, errors = fresh_problems(task, "adversarial", size), 0, 0
    while tried < len(rows) / 4 and errors < _ENOUGH_ERRORS:
        wrong = task.mistakes(model, task.examples(rows[tried : tried + _BLOCK]))
        tried, errors = tried + len(wrong), errors + int(wrong.sum())
    return {"errors": errors, "problems": tried}


class WholeDomain:
    """At the end, how much of a finite domain the model saw and, if it is exact, its score on all of that domain."""

    def __init__(self) -> None:
        self._prompts: list[Rows] = []

    def observe(self, examples: Examples) -> None:
        self._prompts.append(examples.inputs)

    def __call__(self, snapshot: Snapshot) -> dict[str, Any] | None:
        if not snapshot.final:
            return None
        task, model = _task_and_model(snapshot)
        assert isinstance(task, FiniteLogicTask)
        up_to_order, up_to_renaming = task.count_seen(np.concatenate(self._prompts))
        return {
            "domain": task.domain,
            "size": task.size,
            "by_depth": task.describe()["by_depth"],
            "seen_up_to_order": up_to_order,
            "seen_up_to_renaming": up_to_renaming,
            # For a poor model, which writes long wrong traces, this would take hours.
            "whole": asdict(_score_on_all(task, model)) if snapshot.verdict.status == "exact" else None,
        }


def _score_on_all(task: FiniteLogicTask, model: TraceModel) -> Score:
    whole = Score()
    with Progress(task.size, "problems", title="Checking every trace") as progress:
        for rows in task.all_inputs():
            whole += score(task, model, rows, attempts=1)
            progress.advance(steps=len(rows))
    return whole


def _task_and_model(snapshot: Snapshot) -> tuple[LogicTask, TraceModel]:
    assert isinstance(snapshot.task, LogicTask) and isinstance(snapshot.hypothesis, TraceModel)
    return snapshot.task, snapshot.hypothesis


def fresh_problems(task: LogicTask, distribution: str, n: int) -> Rows:
    """Test problems, from a stream that no trial has, and that is the same for every seed."""
    return task.sample(n, np.random.default_rng([TEST_SEED, *distribution.encode()]), distribution)
