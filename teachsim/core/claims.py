"""Checks around a verifier that a user wrote by overriding a task's ``errors``."""

from fractions import Fraction
from typing import Any

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.target import Target
from teachsim.core.verdict import Verdict
from teachsim.core.verifier import Verifier


class Claims(Verifier):
    """Passes on what another verifier says, once its counterexamples are rechecked and its proof is spot-checked."""

    def __init__(self, task: Target, hypothesis: Hypothesis, claims: Any) -> None:
        super().__init__(task, hypothesis, [])
        self._claims = claims

    def _judge(self) -> Verdict:
        verdict: Verdict = self._claims.verdict()
        if verdict.status == "exact":
            self._spot_check(verdict.method, thorough=True)
            return self._with_scope(verdict)
        if verdict.counterexample is not None:
            try:
                error = self.task.input_space.parse(verdict.counterexample)
            except InputError:
                return verdict  # it is text that only the task can read
            self._recheck(self.task.as_inputs([error]))
        return verdict

    def counterexamples(self, n: int, order: str, rng: np.random.Generator) -> Inputs:
        return self._recheck(self.task.as_inputs(self._claims.counterexamples(n, order, rng))).inputs.copy()

    def mass(self) -> Fraction:
        return Fraction(self._claims.mass())

    def quick_mass(self) -> Fraction | None:
        return self._claims.quick_mass() if hasattr(self._claims, "quick_mass") else None

    def follow(self, previous: Verifier) -> None:
        if isinstance(previous, Claims) and hasattr(self._claims, "follow"):
            self._claims.follow(previous._claims)
