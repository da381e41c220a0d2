"""The steps of a trial whose learner takes what it is given."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import Intractable
from teachsim.core.hypothesis import as_hypothesis
from teachsim.core.learner import Learner
from teachsim.core.teacher import StreamTeacher
from teachsim.loop.schedule import Every
from teachsim.loop.setup import Setup, random_stream
from teachsim.loop.trial import Trial
from teachsim.loop.waiting import patience

_MIN_LOOKAHEAD = 32
_MOST_PLAIN_DRAWS = 10**10


class PassiveTrial(Trial):
    """A trial whose learner takes the examples that it is given.

    Its first step checks the hypothesis that the learner holds before any example. The constructor takes that step,
    unless the trial is ``followed``.
    """

    def __init__(self, setup: Setup, learner: Learner, followed: bool = False) -> None:
        super().__init__(setup, followed)
        self._learner = learner
        self._next_check = self._changed_at = 0
        self.last_shown: Examples | None = None
        """The teacher's latest batch, as far as the budget allowed."""
        self._skips = setup.skips
        self._decisive: Iterator[tuple[int, Inputs]] | None = None
        """Once a margin-driven learner has skipped a draw, all its later draws must come from here."""
        self._every_example = setup.schedule == Every()
        # Until a teacher has had a round, only its declaration says whether hypotheses are submitted to it.
        self._submitting = setup.teacher.piece.answers_equivalence
        self._has_started = self.learner_at_rest = False
        if not followed:
            self.step()

    def _start(self) -> None:
        self._has_started = True
        with self._learner_at_work:
            self._learner.start(self.setup.domain, random_stream(self.setup.seed, "learner"))
        self._refit()

    def _step(self) -> None:
        if not self._has_started:
            self._start()
        elif self._decisive is not None:
            self._next_decisive_draw(self._decisive)
        elif isinstance(self.setup.teacher.piece, StreamTeacher):
            self._stream_round()
        else:
            self._teacher_round()

    def _teacher_round(self) -> None:
        inputs, consulted = self._consult_teacher()
        submitted = consulted and self.setup.teacher.piece.answers_equivalence
        self._submitting = submitted or self.oracle.counts.equivalence_queries > 0
        if len(inputs) == 0 and self._check(self._submitting).status != "refuted":
            self._end_on_budget("the teacher had no error left to show")
            return
        if submitted and len(inputs):
            self.oracle.count_equivalence_query()
        self._show(inputs)

    def show(self, inputs: Inputs) -> None:
        """Give a non-empty batch that an environment chose in the teacher's place. It has passed ``checked_inputs``."""
        self._submitting = False
        self._guarded(partial(self._show, inputs))

    def _show(self, inputs: Inputs) -> None:
        self.learner_at_rest = False
        is_unchecked = self._followed and self.watcher.last_inexact_at != self.samples
        counts_before = vars(self.oracle.counts).copy() if is_unchecked else None
        self.last_shown, wrong = self._teach(inputs)
        # A counterexample shows that the hypothesis was not exact, even if no check saw that. An interrupted trial is
        # censored at the last such count, since censoring it at the earlier check would make the estimates too good.
        # A check that is due takes its own note instead, because a replay can stop only at a step's last note.
        if counts_before and wrong.any() and not self._check_is_due():
            self._note_inexact(counts_before)
        self._update(self.last_shown)
        self._refit()

    def _stream_round(self) -> None:
        if self._every_example and self._skip_harmless_draws():
            if self._skips and self.outcome is None:
                self._skip_ahead()
            return
        self._changed_at = self.samples
        self._take_draws(self.oracle.draw(self._next_check - self.samples), rounds=int(self.learner_at_rest))
        if self._check_is_due():
            self._refit()

    def _skip_harmless_draws(self) -> bool:
        """Give in one batch the next draws that cannot change the hypothesis. Return whether all in view were such."""
        if type(self._learner).count_harmless is Learner.count_harmless:
            return False
        # Draws that matter grow rarer as 1 / samples, so looking further ahead would mostly be wasted.
        upcoming = self.oracle.upcoming_draws(_MIN_LOOKAHEAD + min(self.samples // 16, self.samples - self._changed_at))
        with self._learner_at_work:
            harmless = min(self._learner.count_harmless(upcoming), len(upcoming))
        if harmless > 0:
            self._take_draws(self.oracle.draw(harmless), rounds=harmless)
            self.learner_at_rest = True
            self._scheduled_check()
        return harmless == len(upcoming)

    def _skip_ahead(self) -> None:
        """After a long wait, go straight to the next draw that matters."""
        hypothesis, before = self.watcher.hypothesis, self.samples
        assert hypothesis is not None
        by_margin = self._skips == "margin-driven"
        if before - self._changed_at < patience(1 if by_margin else self.setup.task.piece.counting_cost(hypothesis)):
            return
        with self._skipping:
            try:
                if by_margin:
                    self._decisive = self.oracle.decisive_draws(self._learner)
                    return
                next_error = self.oracle.wait_for_error(hypothesis, self.watcher.errors)
            except Intractable as limit:
                if self.oracle.remaining > _MOST_PLAIN_DRAWS:
                    raise Intractable(f"{limit}; give a budget of at most 1e10, or use iid:skip=false") from None
                self._skips = None
                return
        self._draw_after_skip(before, next_error)

    def _next_decisive_draw(self, decisive: Iterator[tuple[int, Inputs]]) -> None:
        before, self._phase = self.samples, "skipping draws"
        with self._skipping:
            skipped, inputs = next(decisive, (self.oracle.remaining, np.empty(0)))
        self.oracle.skip(skipped)
        self._draw_after_skip(before, lambda: inputs)

    def _draw_after_skip(self, skipped_from: int, draw: Callable[[], Inputs]) -> None:
        self.rounds += self.samples - skipped_from
        self._pass_checkpoints()
        self._scheduled_check()
        if self.outcome is None:
            with self._skipping:
                example = self.oracle.draw_given(draw())
            self._changed_at = self.samples
            self._take_draws(example, rounds=1)
            self._refit()

    def _take_draws(self, examples: Examples, rounds: int) -> None:
        self.learner_at_rest = False
        self._give(examples, "draw", rounds)
        self._update(examples)

    def _update(self, examples: Examples) -> None:
        if self.setup.checkpoints is not None:
            self._pass_checkpoints()
        self.setup.metrics.observe(examples)
        self._phase = "training"
        with self._learner_at_work:
            self._learner.update(examples)

    def _refit(self) -> None:
        with self._learner_at_work:
            domain = self.setup.domain
            self.watcher.see(as_hypothesis(self._learner.hypothesis(), domain.output_space, domain.input_space))
        self.learner_at_rest = True
        for observer in self.observers:
            observer.rested()
        if self._check_is_due():
            self._scheduled_check()

    def _check_is_due(self) -> bool:
        return self._every_example or self.samples >= self._next_check or self.oracle.remaining == 0

    def _scheduled_check(self) -> None:
        self._check(self._submitting)
        samples = self.samples
        self._next_check = self.setup.schedule.after(samples)
        if self.outcome is None and samples == self.setup.budget:
            self._end_on_budget()

    def _stall(self, reason: str | None) -> None:
        if self.watcher.hypothesis is not None:
            self._check(self._submitting)  # the schedule may have passed over the last hypothesis
        if self._accepted and self.watcher.proof is None:
            self.oracle.count_equivalence_query()  # the "yes" to a hypothesis that is not exact
        if self.outcome is None:
            super()._stall(reason)
