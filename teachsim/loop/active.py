"""The steps of a trial whose learner picks its own queries."""

from functools import partial
from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, Stalled
from teachsim.core.learner import ActiveLearner, Dialogue
from teachsim.core.numbers import as_count
from teachsim.core.queries import Draw, Equivalence, Membership, Propose, Query
from teachsim.loop.record import Outcome
from teachsim.loop.setup import Setup, random_stream
from teachsim.loop.trial import Trial

MAX_IDLE_QUERIES = 10_000
"""The most queries in a row that may cost no sample. The budget would never stop a learner that asks only those."""


class ActiveTrial(Trial):
    """A trial whose learner chooses its own queries.

    It ends on the budget only when a query needs a sample that is not left. So a learner that has used its whole budget
    can still submit an exact hypothesis.
    """

    def __init__(self, setup: Setup, learner: ActiveLearner, followed: bool = False) -> None:
        super().__init__(setup, followed)
        self._learner = learner
        self._dialogue: Dialogue | None = None
        self._last_answer: Examples | None = None
        self._idle_queries = 0
        self._cut_short = False

    def ask(self, query: Query) -> Examples | None:
        """Answer a query that an environment puts in the learner's place. Return None if it ends the trial."""
        return self._guarded(partial(self._answer, query))

    def _step(self) -> None:
        self._phase = "training"
        with self._learner_at_work:
            if self._dialogue is None:
                self._dialogue = self._learner.queries(self.setup.domain, random_stream(self.setup.seed, "learner"))
            try:
                query = self._dialogue.send(self._last_answer)  # type: ignore[arg-type]
            except StopIteration as stop:
                self._learner_finished(stop.value)
                return
        self._last_answer = self._answer(query)

    def _learner_finished(self, last_hypothesis: object) -> None:
        if last_hypothesis is not None:
            self._see(last_hypothesis)
            self._check()
        if self.outcome is None:
            raise Stalled("the learner has no more queries")

    def _answer(self, query: Query) -> Examples | None:
        before, counts_before = self.samples, vars(self.oracle.counts).copy() if self._followed else None
        answer: Examples | None
        with self._learner_at_work:
            if isinstance(query, Membership):
                answer = self._membership(query)
            elif isinstance(query, Equivalence):
                answer = self._equivalence(query)
            elif isinstance(query, Draw):
                answer = self._draw(query)
            elif isinstance(query, Propose):
                answer = self._propose(query)
            else:
                raise InputError(f"it yielded {query!r:.60}, not a Membership, Equivalence, Draw or Propose")
        if counts_before and self.samples > before and self.watcher.last_inexact_at != before:
            self._note_asking_on(counts_before)
        self._pass_checkpoints()
        if self.outcome is None and answer is not None and len(answer):
            self.setup.metrics.observe(answer)
        self._idle_queries = 0 if self.samples > before else self._idle_queries + 1
        if self.outcome is None and self._idle_queries >= MAX_IDLE_QUERIES:
            raise Stalled(f"it reached the limit of {MAX_IDLE_QUERIES:,} queries in a row that ask for no example")
        return answer if self.outcome is None else None

    def _note_asking_on(self, counts: dict[str, Any]) -> None:
        """Note that the learner asked for more at these counts, so it was not exact yet.

        That does not follow if its last hypothesis was checked and not refuted.
        """
        if self.last_check is None or self.last_check[0] == "refuted":
            self._note_inexact(counts)

    def _membership(self, query: Membership) -> Examples:
        inputs = self.setup.task.piece.as_inputs(query.inputs)
        examples = self.oracle.membership(inputs)
        if len(examples):
            self._give(examples, "membership")
        self._note_shortage(len(inputs), len(examples))
        return examples

    def _note_shortage(self, wanted: int, given: int) -> None:
        if given == 0 < wanted:
            self._end_on_budget()
        self._cut_short |= given < wanted

    def _end(self, outcome: Outcome, message: str | None = None) -> None:
        """End the trial. If the learner fails or stalls on an answer that the budget cut short, blame the budget."""
        gave_up = outcome == "stalled" or (outcome == "error" and str(message).startswith(self._learner_at_work.who))
        if self._cut_short and gave_up:
            outcome, message = "budget", f"the budget cut the last answer short, and then: {message}"
        super()._end(outcome, message)

    def _draw(self, query: Draw) -> Examples:
        wanted = as_count(query.n, "the number of draws")
        given = min(wanted, self.oracle.remaining)
        self._note_shortage(wanted, given)
        end = self.samples + given
        batches = []
        while self.samples < end:
            batches.append(self.oracle.draw(end - self.samples))
            self._give(batches[-1], "draw", rounds=int(len(batches) == 1))
        return Examples.join(batches) if batches else self._nothing()

    def _propose(self, query: Propose) -> Examples:
        self._see(query.hypothesis)
        self._check()
        return self._nothing()

    def _equivalence(self, query: Equivalence) -> Examples | None:
        if not self.setup.teacher.piece.answers_equivalence:
            raise InputError(f"it submitted a hypothesis, which {self._teacher_at_work.who} does not answer")
        self._see(query.hypothesis)
        verdict = self._check(submitted=True)
        if verdict.status == "undecided":
            self.oracle.count_equivalence_query()
        if verdict.status != "refuted":
            self._end(verdict.status, verdict.detail)
            return None
        if self.oracle.remaining > 0:
            self.oracle.count_equivalence_query()
        batches: list[Examples] = []
        while self.oracle.remaining > 0:  # a teacher whose batch holds no counterexample is asked again
            examples, wrong = self._teach(self._consult_teacher()[0], rounds=int(not batches))
            if wrong.any():
                return Examples.join([examples[np.argsort(~wrong, kind="stable")], *batches])
            batches.append(examples)
        self._end_on_budget()
        return None

    def _nothing(self) -> Examples:
        return self.setup.task.piece.new_history().examples()
