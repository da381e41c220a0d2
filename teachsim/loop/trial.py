"""The one loop: who is asked, what is checked, and how a trial ends. Its steps are in passive.py and active.py."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from teachsim.core.examples import Examples, Inputs, Mask
from teachsim.core.exceptions import Accepted, InputError, PieceError, Stalled, describe_exception
from teachsim.core.hypothesis import as_hypothesis
from teachsim.core.learner import Unrealizable
from teachsim.core.per_output import UnrealizableOutput
from teachsim.core.progress import counted
from teachsim.core.spaces import BitCoded
from teachsim.core.target import in_domain
from teachsim.core.verdict import Status, Verdict
from teachsim.loop.blame import Blame
from teachsim.loop.observers import Batch, Observer, Route, Transcript, spelled
from teachsim.loop.oracle import Counts, Oracle
from teachsim.loop.record import Outcome, Record, plain_json
from teachsim.loop.setup import Setup, random_stream
from teachsim.loop.view import TrialView, checked_inputs, next_batch
from teachsim.loop.watcher import Watcher

T = TypeVar("T")


class Trial(ABC):
    """A trial that advances a step at a time, so that an environment can take the place of any piece.

    Args:
        setup: The pieces and options.
        followed: Whether something watches the trial while it runs. It then runs nothing before its first step, so that
            observers can be added. It also takes note of each check, so that it can give a status and a record before
            it ends. Other trials are spared that cost.
    """

    def __init__(self, setup: Setup, followed: bool = False) -> None:
        self.setup, self._followed = setup, followed
        self._phase = "training"
        self.oracle = Oracle(setup)
        self.watcher = Watcher(setup)
        self.outcome: Outcome | None = None
        self.message: str | None = None
        self.obstacle: Inputs | None = None
        """For ``unrealizable``, the inputs of the learner's certificate."""
        self.rounds = 0
        """How many batches the learner has had: a teacher's, the draws between two checks, or a query's answer."""
        self.last_check: tuple[Status, int] | None = None
        """The latest verdict, and the number of samples at that time."""
        self.learner_at_rest = True
        """False while a passive learner has examples that its hypothesis does not reflect yet."""
        self._transcript = Transcript(setup.task.piece, self.watcher) if setup.options.transcript else None
        self.observers: list[Observer] = [self._transcript] if self._transcript else []
        self._started = time.perf_counter()
        self._accepted = False
        self._certificate: list[dict[str, Any]] | None = None
        self._counts_when_exact: dict[str, Any] | None = None
        self._counts_when_inexact = vars(Counts(symbols=self.oracle.counts.symbols)), self.watcher.last_inexact_at
        self._teacher_rng = random_stream(setup.seed, "teacher")
        self._teacher_at_work = Blame(f"teacher {setup.teacher.name!r}")
        self._learner_at_work = Blame(f"learner {setup.learner.name!r}", may_prove_unrealizable=True)
        self._verifier_at_work = Blame(f"checking learner {setup.learner.name!r} on task {setup.task.name!r}")
        self._skipping = Blame(f"skipping draws for learner {setup.learner.name!r} on task {setup.task.name!r}")

    @property
    def samples(self) -> int:
        return self.oracle.counts.samples

    def status(self) -> str:
        """Say how far the trial has come and what it is doing. Any thread may call this."""
        check, most = self.last_check, counted(self.setup.budget, "sample")
        verdict = "no verdict yet" if check is None else f"{check[0]} at {counted(check[1], 'sample')}"
        return f"{self.samples:,} of at most {most}, {counted(self.rounds, 'round')}, {verdict}, {self._phase}"

    def run(self) -> Record:
        while self.outcome is None:
            self.step()
        return self.record()

    def step(self) -> None:
        """One move by the trial's own learner or teacher."""
        self._guarded(self._step)

    @abstractmethod
    def _step(self) -> None: ...

    def view(self) -> TrialView:
        """What the teacher, or an environment in its place, sees for one round."""
        return TrialView(self.setup, self.oracle, self.watcher, self._teacher_rng)

    def record(self, brief: bool = False) -> Record:
        """Make the record. If the trial has not ended, its outcome is ``interrupted``, unless it has been exact.

        A ``brief`` record lacks what is costly to make: the hypothesis, the transcript and the distinct samples.
        """
        setup, watcher, verdict = self.setup, self.watcher, self.watcher.verdict
        outcome, message, counts = self._standing(brief)
        samples_only = "sampled-equivalence" in setup.teacher.piece.offers  # it accepts every exact hypothesis
        return Record(
            task=setup.task.name,
            learner=setup.learner.name,
            teacher=setup.teacher.name,
            seed=setup.seed,
            outcome=outcome,
            **counts,
            proof=watcher.proof if outcome == "exact" else None,
            message=message,
            failure="raised" if outcome == "error" else None,
            certificate=self._certificate if outcome == "unrealizable" else None,
            inputs=setup.task.piece.input_space.size,
            budget=setup.budget,
            stop=setup.options.stop,
            schedule=str(setup.schedule),
            total_samples=self.samples,
            exact_at_end=verdict is not None and verdict.status == "exact",
            verdict=None if verdict is None else verdict.to_json(),
            accepted=self._accepted or outcome == "exact" if samples_only else None,
            side_information=plain_json(setup.domain.hints_taken),
            device=str(setup.learner.piece.device),
            seconds=time.perf_counter() - self._started,
            hypothesis=None if brief else self._hypothesis_json(),
            checkpoints=None if setup.checkpoints is None else list(watcher.checkpoints),
            transcript=self._transcript.entries() if self._transcript and not brief else None,
            error_measure=setup.task.piece.error_measure(),
            output=setup.task.piece.which_output(),
            metrics=watcher.final_metrics,
        )

    def _standing(self, brief: bool) -> tuple[Outcome, str | None, dict[str, Any]]:
        """The outcome, the message and the counts. A trial that has not ended claims only what it has established."""
        if self.outcome is not None:
            return self.outcome, self.message, self._counts_when_exact or self._counts(brief)
        message = f"interrupted in round {self.rounds:,}, with {counted(self.samples, 'sample')} given in all"
        if self._counts_when_exact is not None:
            return "exact", message, self._counts_when_exact
        counts, refuted_at = self._counts_when_inexact
        return "interrupted", message, {**counts, "samples": Counts(**counts).samples, "last_inexact_at": refuted_at}

    def _hypothesis_json(self) -> Any:
        """A hypothesis that cannot describe itself must not cost the trial its record."""
        try:
            return None if self.watcher.hypothesis is None else plain_json(self.watcher.hypothesis.to_json())
        except Exception as error:
            return f"to_json raised {describe_exception(error)}"

    def _counts(self, brief: bool = False) -> dict[str, Any]:
        history = self.oracle.history
        return {
            **vars(self.oracle.counts),
            "samples": self.samples,
            "distinct_samples": None if history is None or brief else history.count_distinct(),
            "last_inexact_at": self.watcher.last_inexact_at,
        }

    def _note_check(self, verdict: Verdict) -> None:
        self.last_check = verdict.status, self.samples
        if verdict.status == "refuted":
            self._note_inexact(vars(self.oracle.counts).copy())
        for observer in self.observers:
            observer.checked()

    def _note_inexact(self, counts: dict[str, Any]) -> None:
        """Keep the counts at which the learner is known not to be exact. One assignment, as another thread reads it."""
        self._counts_when_inexact = counts, self.watcher.last_inexact_at

    def _give(self, examples: Examples, route: Route, rounds: int = 1, wrong: Mask | None = None) -> None:
        """Tell the observers of examples that have been counted.

        ``rounds`` is 1 if they form one new round, their number if each is a round, and 0 if they join the last round.
        """
        self.rounds += rounds
        for observer in self.observers:
            self._phase = "recording"
            observer.given(Batch(examples, route, range(self.rounds - max(rounds, 1) + 1, self.rounds + 1), wrong))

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
                self._accepted = isinstance(reason, Accepted)
                self._stall(str(reason) or None)
        except PieceError as error:
            self._end("error", str(error))
        return None

    def _end(self, outcome: Outcome, message: str | None = None) -> None:
        """A trial that went on past exactness stays exact, unless a piece failed."""
        if outcome not in ("error", "unrealizable"):  # those leave no hypothesis for the last count
            with self._verifier_at_work:
                self.watcher.last_checkpoint(self.samples)
        self.outcome = "exact" if self.watcher.proof is not None and outcome != "error" else outcome
        self.message = message

    def _stall(self, reason: str | None) -> None:
        self._end("stalled", reason)

    def _end_unrealizable(self, proof: Unrealizable) -> None:
        task = self.setup.task.piece
        inputs = task.as_inputs(proof.certificate.inputs)
        if not in_domain(task, inputs).all():
            self._end("stalled", f"{proof}, but only because a don't-care was labelled 0")
            return
        examples = self.oracle.label(inputs)
        labels = examples.labels
        if isinstance(proof, UnrealizableOutput) and isinstance(task.output_space, BitCoded):
            labels = task.output_space.to_bits(labels)[:, proof.place]
        if len(examples) == 0 or labels.tolist() != proof.certificate.labels.tolist():
            raise InputError("its certificate of unrealizability does not hold the task's labels")
        self._certificate, self.obstacle = spelled(task, examples), inputs
        self._end("unrealizable", str(proof))

    def _pass_checkpoints(self) -> None:
        """Before the learner moves on, record the hypothesis that it held at the counts just passed."""
        self._phase = "proving"
        with self._verifier_at_work:
            self.watcher.pass_checkpoints(self.samples)

    def _see(self, candidate: object) -> None:
        with self._learner_at_work:
            self.watcher.see(as_hypothesis(candidate, self.setup.domain.output_space, self.setup.domain.input_space))

    def _check(self, submitted: bool = False) -> Verdict:
        """Verify the current hypothesis. If it is the first exact one and was ``submitted``, count that query."""
        self._phase = "proving"
        with self._verifier_at_work:
            verdict = self.watcher.check(self.samples)
        if verdict.status == "exact" and self._counts_when_exact is None:
            if submitted:
                self.oracle.count_equivalence_query()
            self._counts_when_exact = self._counts()
        if self._followed:
            self._note_check(verdict)
        if self.setup.options.stop == "first-exact" and verdict.status != "refuted":
            self._end(verdict.status, verdict.detail)
        return verdict

    def _end_on_budget(self, message: str | None = None) -> None:
        verdict = self.watcher.verdict
        if verdict is not None and verdict.status == "undecided":
            self._end("undecided", verdict.detail)
        else:
            self._end("budget", message)

    def _consult_teacher(self) -> tuple[Inputs, bool]:
        """The teacher's next batch, and whether it looked at the hypothesis to choose it."""
        view, self._phase = self.view(), "choosing examples"
        try:
            with self._teacher_at_work:
                raw = next_batch(self.setup.teacher.piece, view)
                return checked_inputs(self.setup.task.piece, raw), view.consulted
        except PieceError:
            if not view.found_none:
                raise
        # The teacher failed because there were no counterexamples. That is forgiven: it meets an exact hypothesis
        # only between checks, or when the trial goes on past exactness.
        return self.setup.task.piece.as_inputs([]), True

    def _teach(self, inputs: Inputs, rounds: int = 1) -> tuple[Examples, Mask]:
        assert self.watcher.hypothesis is not None
        if len(inputs) == 0:
            raise PieceError(
                f"{self._teacher_at_work.who}: it returned no inputs while the hypothesis is still wrong; "
                "a teacher that has nothing left to show raises teachsim.Stalled"
            )
        with self._verifier_at_work:
            examples, wrong = self.oracle.teach(inputs, self.watcher.hypothesis)
        if self.observers:
            self._give(examples, "teacher", rounds, wrong)
        else:  # an environment's steps are quick enough for a call to show
            self.rounds += rounds
        return examples, wrong
