"""The harness's checks on the learner. They are not counted, and they use none of the trial's randomness."""

import math
from functools import partial
from typing import Any

from teachsim.core.hypothesis import Hypothesis
from teachsim.core.task import errors_of
from teachsim.core.verdict import Verdict
from teachsim.core.verifier import Verifier
from teachsim.loop.metrics import Snapshot
from teachsim.loop.setup import Setup


class Watcher:
    def __init__(self, setup: Setup) -> None:
        self._task, self._metrics, self._budget = setup.task.piece, setup.metrics, setup.budget
        self._errors: Verifier | None = None
        self._previous: Verifier | None = None  # of the last hypothesis that was checked
        self.hypothesis: Hypothesis | None = None
        self.changes = 0
        """How many hypotheses there have been, not counting one that is known to equal the one before."""
        self.verdict: Verdict | None = None
        """The verdict on ``hypothesis``, or None if it has not been checked."""
        self.proof: str | None = None
        """The method that proved the first exact hypothesis."""
        self.proved: Hypothesis | None = None
        """The first exact hypothesis."""
        self.last_inexact_at: int | None = None
        self.checkpoints: list[dict[str, Any]] = []
        self.final_metrics: dict[str, Any] | None = None
        self._grid = grid = setup.checkpoints
        self._next_checkpoint = math.inf if grid is None else grid.first
        self._measured: dict[str, Any] | None = None

    def see(self, hypothesis: Hypothesis) -> None:
        """Take note of the current hypothesis, at no cost until it is checked."""
        if self.hypothesis is None or not hypothesis.same_as(self.hypothesis):
            self._previous = self._previous if self.verdict is None else self._errors
            self._errors = self.verdict = self._measured = None
            self.changes += 1
        self.hypothesis = hypothesis

    @property
    def errors(self) -> Verifier:
        if self._errors is None:
            assert self.hypothesis is not None
            self._errors = errors_of(self._task, self.hypothesis)
            if self._previous is not None:
                self._errors.follow(self._previous)
        return self._errors

    def check(self, samples: int) -> Verdict:
        """Judge the current hypothesis as the one held after this many samples."""
        if self.verdict is None:
            self.verdict = self.errors.verdict()
        if self.proof is None and self.verdict.status == "exact":
            self.proof, self.proved = self.verdict.method, self.hypothesis
        elif self.proof is None and self.verdict.status == "refuted":
            self.last_inexact_at = samples
        return self.verdict

    def pass_checkpoints(self, samples: int) -> None:
        """Record the current hypothesis at each point of the grid below ``samples``."""
        while self._grid is not None and self._next_checkpoint < samples:
            point = int(self._next_checkpoint)
            self._checkpoint(point, self._metrics_at(point, final=False))
            self._next_checkpoint = self._grid.after(point)

    def last_checkpoint(self, samples: int) -> None:
        """Record the end of the trial. A second call changes nothing."""
        self.pass_checkpoints(samples)
        if self.final_metrics is None:
            self.final_metrics = self._metrics_at(samples, final=True)
        if self._grid is not None:
            self._checkpoint(samples, self.final_metrics)
            self._grid = None

    def _checkpoint(self, samples: int, metrics: dict[str, Any] | None) -> None:
        """Record one checkpoint. It leaves ``verdict`` alone, so that checkpoints change no count and no outcome."""
        if self.hypothesis is None:
            return
        if self._measured is None:
            mass = self.errors.quick_mass()
            self._measured = {
                "verdict": self.errors.verdict().status,
                "error_mass": None if mass is None else str(mass),
            }
        self.checkpoints.append({"samples": samples, **self._measured, **({"metrics": metrics} if metrics else {})})

    def _metrics_at(self, samples: int, final: bool) -> dict[str, Any] | None:
        if self.hypothesis is None or not self._metrics:
            return None
        verdict = self.errors.verdict()
        return self._metrics.measure(
            partial(Snapshot, self._task, self.hypothesis, verdict, samples, self._budget, final)
        )
