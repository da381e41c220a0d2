"""The harness's checks on the learner. They are not counted, and they use none of the trial's randomness."""

from teachsim.core.hypothesis import Hypothesis
from teachsim.core.task import Task
from teachsim.core.verdict import Errors, Verdict


class Watcher:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._errors: Errors | None = None
        self.hypothesis: Hypothesis | None = None
        self.verdict: Verdict | None = None
        """Of ``hypothesis``, or None if it has not been checked."""
        self.proof: str | None = None
        """The method that proved the first exact hypothesis."""
        self.last_inexact_at: int | None = None

    def see(self, hypothesis: Hypothesis) -> None:
        """Take note of the current hypothesis, at no cost until it is checked."""
        if self.hypothesis is None or not hypothesis.same_as(self.hypothesis):
            self._errors = self.verdict = None
        self.hypothesis = hypothesis

    @property
    def errors(self) -> Errors:
        if self._errors is None:
            assert self.hypothesis is not None
            self._errors = self._task.errors(self.hypothesis)
        return self._errors

    def check(self, samples: int) -> Verdict:
        """Judge the current hypothesis as the one held after this many samples."""
        if self.verdict is None:
            self.verdict = self.errors.verdict()
        if self.proof is None and self.verdict.status == "exact":
            self.proof = self.verdict.method
        elif self.proof is None and self.verdict.status == "refuted":
            self.last_inexact_at = samples
        return self.verdict
