"""The one loop: who is asked, what is checked, and how a trial ends. Its steps are in passive.py and active.py."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from teachsim.core.errors import InputError, PieceError, Stalled
from teachsim.core.examples import Examples, Inputs, Mask
from teachsim.core.hypothesis import as_hypothesis
from teachsim.core.learner import Unrealizable
from teachsim.core.verdict import Verdict
from teachsim.loop.blame import Blame
from teachsim.loop.oracle import Oracle
from teachsim.loop.record import Outcome, Record
from teachsim.loop.setup import Setup, random_stream
from teachsim.loop.view import TrialView, checked_inputs
from teachsim.loop.watcher import Watcher

T = TypeVar("T")


class Trial(ABC):
    """A trial that advances a step at a time, so that an environment can take the place of any piece."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.oracle = Oracle(setup)
        self.watcher = Watcher(setup.task.piece)
        self.outcome: Outcome | None = None
        self.message: str | None = None
        self._started = time.perf_counter()
        self._certificate: list[dict[str, Any]] | None = None
        self._counts_when_exact: dict[str, Any] | None = None
        self._teacher_rng = random_stream(setup.seed, "teacher")
        self._teacher_at_work = Blame(f"teacher {setup.teacher.name!r}")
        self._learner_at_work = Blame(f"learner {setup.learner.name!r}", may_prove_unrealizable=True)
        self._verifier_at_work = Blame(f"checking learner {setup.learner.name!r} on task {setup.task.name!r}")

    @property
    def samples(self) -> int:
        return self.oracle.counts.samples

    def run(self) -> Record:
        while self.outcome is None:
            self.step()
        return self.record()

    def step(self) -> None:
        """One move by the trial's own learner or teacher."""
        self._guarded(self._step)

    @abstractmethod
    def _step(self) -> None: ...

    def record(self) -> Record:
        assert self.outcome is not None, "the trial has not ended"
        setup, watcher = self.setup, self.watcher
        return Record(
            task=setup.task.name,
            learner=setup.learner.name,
            teacher=setup.teacher.name,
            seed=setup.seed,
            outcome=self.outcome,
            **(self._counts_when_exact or self._counts()),
            last_inexact_at=watcher.last_inexact_at,
            proof=watcher.proof if self.outcome == "exact" else None,
            message=self.message,
            certificate=self._certificate,
            inputs=setup.task.piece.n_inputs,
            budget=setup.budget,
            stop=setup.stop,
            schedule=str(setup.schedule),
            total_samples=self.samples,
            exact_at_end=watcher.verdict is not None and watcher.verdict.status == "exact",
            side_information=dict(setup.domain.hints_taken),
            seconds=time.perf_counter() - self._started,
            hypothesis=None if watcher.hypothesis is None else watcher.hypothesis.to_json(),
        )

    def _counts(self) -> dict[str, Any]:
        history = self.oracle.history
        distinct = None if history is None else history.count_distinct()
        return {**vars(self.oracle.counts), "samples": self.samples, "distinct_samples": distinct}

    def _guarded(self, move: Callable[[], T]) -> T | None:
        """Make a move. Whatever a piece raises becomes the outcome, so every trial ends with a record."""
        if self.outcome is not None:
            raise InputError(f"the trial has already ended as {self.outcome}")
        try:
            try:
                return move()
            except Unrealizable as proof:
                with self._learner_at_work:
                    self._end_unrealizable(proof)
            except Stalled as reason:
                self._stall(str(reason) or None)
        except PieceError as error:
            self._end("error", str(error))
        return None

    def _end(self, outcome: Outcome, message: str | None = None) -> None:
        """A trial that went on past exactness stays exact, unless a piece failed."""
        self.outcome = "exact" if self.watcher.proof is not None and outcome != "error" else outcome
        self.message = message

    def _stall(self, reason: str | None) -> None:
        self._end("stalled", reason)

    def _end_unrealizable(self, proof: Unrealizable) -> None:
        task = self.setup.task.piece
        inputs = task.as_inputs(proof.certificate.inputs)
        if not task.contains(inputs).all():
            self._end("stalled", f"{proof}, but only because a don't-care was labelled 0")
            return
        labels = self.oracle.label(inputs).labels.tolist()
        if not labels or labels != proof.certificate.labels.tolist():
            raise InputError("its certificate of unrealizability does not hold the task's labels")
        pairs = zip(inputs, labels, strict=True)
        self._certificate = [{"input": task.format_input(x), "label": label} for x, label in pairs]
        self._end("unrealizable", str(proof))

    def _see(self, candidate: object) -> None:
        with self._learner_at_work:
            self.watcher.see(as_hypothesis(candidate))

    def _check(self, submitted: bool = False) -> Verdict:
        """Judge the current hypothesis. If it was ``submitted`` and is the first exact one, that "yes" counts."""
        with self._verifier_at_work:
            verdict = self.watcher.check(self.samples)
        if verdict.status == "exact" and self._counts_when_exact is None:
            if submitted:
                self.oracle.count_equivalence_query()
            self._counts_when_exact = self._counts()
        if self.setup.stop == "first-exact" and verdict.status != "refuted":
            self._end(verdict.status, verdict.detail)
        return verdict

    def _end_on_budget(self) -> None:
        verdict = self.watcher.verdict
        if verdict is not None and verdict.status == "undecided":
            self._end("undecided", verdict.detail)
        else:
            self._end("budget")

    def _consult_teacher(self) -> tuple[Inputs, bool]:
        """The teacher's next batch, and whether it looked at the hypothesis to choose it."""
        view = TrialView(self.setup, self.oracle, self.watcher, self._teacher_rng)
        with self._teacher_at_work:
            raw = self.setup.teacher.piece(view)
            if raw is None:
                raise InputError("it returned nothing; a teacher returns the inputs to show next")
            return checked_inputs(self.setup.task.piece, raw), view.consulted

    def _teach(self, inputs: Inputs) -> tuple[Examples, Mask]:
        assert self.watcher.hypothesis is not None
        if len(inputs) == 0:
            raise PieceError(
                f"{self._teacher_at_work.who}: it returned no inputs while the hypothesis is still wrong; "
                "a teacher that has nothing left to show raises teachsim.Stalled"
            )
        with self._verifier_at_work:
            return self.oracle.teach(inputs, self.watcher.hypothesis)
