"""The one verifier. It asks methods in turn, rechecks every counterexample, and spot-checks every proof."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

import numpy as np

from teachsim.core.authorship import is_ours
from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError, Intractable, PieceError, unknown
from teachsim.core.hypothesis import CompiledHypothesis, Hypothesis
from teachsim.core.method import ORDERS, Method, NotOffered
from teachsim.core.target import Target, are_errors, in_domain
from teachsim.core.verdict import Scope, Verdict

T = TypeVar("T")
_SPOT_CHECKED, SPOT_CHECKED_ALONE = 256, 32
_DRAWN_FOR_STRANGERS, _LISTED_FOR_STRANGERS = 4096, 1 << 16
_SHRUNK_AT_ONCE = 8
ONE_LABEL = "the hypothesis and the target must each give one fixed label for an input"


class Verifier:
    """The errors of one hypothesis on one task, found on demand by the first method that can answer."""

    def __init__(
        self,
        task: Target,
        hypothesis: Hypothesis,
        methods: Iterable[Method],
        later: Callable[[], Iterable[Method]] = tuple,
    ) -> None:
        """``later`` makes further methods, and is called only if those before them cannot answer."""
        self.task, self.hypothesis = task, hypothesis
        self._made, self._later = list(methods), later
        self._earlier: list[Method] = []
        self._verdict: Verdict | None = None

    @property
    def methods(self) -> Iterator[Method]:
        yield from self._made
        later, self._later, start = self._later, tuple, len(self._made)
        self._made += later()
        self._follow_from(start)
        yield from self._made[start:]

    def verdict(self) -> Verdict:
        """Decide whether the hypothesis is exact. This draws nothing from the trial's random streams."""
        if self._verdict is None:
            self._verdict = self._judge()
        return self._verdict

    def counterexamples(self, n: int, order: str, rng: np.random.Generator) -> Inputs:
        """``n`` different errors in one of ``ORDERS``, or all of them if there are fewer."""
        if order not in ORDERS:
            raise unknown("order of counterexamples", order, ORDERS)
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"the number of counterexamples must be a whole number from 1, not {n!r}")
        try:
            return self._recheck(self._find(lambda method: method.in_order(int(n), order, rng))[0]).inputs.copy()
        except Intractable as limit:
            raise Intractable(f"{order} counterexamples cannot be found exactly here: {limit}") from None

    def mass(self) -> Fraction:
        """The exact share of the domain that is wrong."""
        try:
            return self._mass(self.methods)
        except Intractable as limit:
            raise Intractable(f"the errors cannot be counted exactly here: {limit}") from None

    def count_by_length(self, longest: int) -> list[int]:
        """The number of errors of each length up to ``longest``, where inputs have lengths."""
        return ask(self.methods, lambda method: method.count_by_length(longest))[0]

    def quick_mass(self) -> Fraction | None:
        """Return the error mass if it is cheap enough to count at every checkpoint of a trial, and otherwise None."""
        if self.verdict().status == "exact":
            return Fraction(0)
        try:
            return self._mass(method for method in self.methods if method.counts_quickly)
        except Intractable:
            return None

    def follow(self, previous: "Verifier") -> None:
        """Take note of where the hypothesis before this one was wrong, as a first place to look."""
        self._earlier = previous._made
        self._follow_from(0)

    def _follow_from(self, start: int) -> None:
        for method, earlier in zip(self._made[start:], self._earlier[start:], strict=False):
            if type(method) is type(earlier):
                method.follow(earlier)

    def _mass(self, methods: Iterable[Method]) -> Fraction:
        return ask(methods, lambda method: method.mass(self.task))[0]

    def _find(self, question: Callable[[Method], Inputs]) -> tuple[Inputs, Method]:
        found, method = ask(self.methods, question)
        if found is None:
            raise PieceError(f"method {method.name!r} returned None; if there is no error, return an empty batch")
        return found if is_ours(type(method)) else self.task.as_inputs(found), method

    def _judge(self) -> Verdict:
        try:
            witness, method = self._find(lambda method: method.witness())
        except OutOfReach as limit:
            return Verdict("undecided", limit.last_method, detail=str(limit))
        if len(witness) == 0:
            method.audit(self._spot_check(method.name, thorough=not is_ours(type(method))))
            return self._with_scope(Verdict("exact", method.name)).noting(method.note, self.hypothesis.judged_by)
        error = self._recheck(witness[:1] if method.finds_simplest else self._shrunk(witness[:1]))
        detail, wrong_outputs = self._explain(error)
        text = self.task.format_input(error.inputs[0])
        return Verdict("refuted", method.name, text, detail, wrong_outputs=wrong_outputs)

    def _explain(self, error: Examples) -> tuple[str | None, tuple[int, ...] | None]:
        return self.task.explain_error(self.hypothesis, error)

    def _with_scope(self, proof: Verdict) -> Verdict:
        unnamed = "exact" if self.hypothesis.shows else "the outputs are those that it computed on this machine"
        scope = Scope(self.task.covered_inputs(), str(self.task.output_space), self.hypothesis.judged_by or unnamed)
        return replace(proof, scope=scope)

    def _shrunk(self, error: Inputs) -> Inputs:
        """Simplify an error step by step, until no input that is one step simpler is an error too."""
        while (simpler := self.task.simpler_inputs(error[0])) is not None:
            # A few at a time, since a poor model errs on the first, and asking it is what costs.
            batches = (simpler[start : start + _SHRUNK_AT_ONCE] for start in range(0, len(simpler), _SHRUNK_AT_ONCE))
            errors = (batch[are_errors(self.task, self.hypothesis, batch)] for batch in batches)
            if (found := next(filter(len, errors), None)) is None:
                break
            error = found[:1]
        return error

    def _recheck(self, errors: Inputs) -> Examples:
        """Confirm counterexamples with the target's and the hypothesis's own outputs, and return them with labels."""
        task = self.task
        if len(errors) == 0:
            return Examples(errors.view(), task.output_space.empty())
        examples = task.examples(errors.view())
        confirmed = task.mistakes(self.hypothesis, examples) & in_domain(task, errors)
        if np.count_nonzero(confirmed) < len(errors):  # on one example, all() takes several times as long
            text = task.format_input(errors[~confirmed][0])
            raise PieceError(f"the counterexample {text} failed its recheck: {ONE_LABEL}")
        for method in self._made:
            method.remember(examples.inputs)
        return examples

    def _spot_check(self, proof: str, thorough: bool) -> Examples:
        """Try a proved hypothesis on fresh batches, which is likely to expose a wrong proof or a random predictor."""
        task, hypothesis = self.task, self.hypothesis
        examples = self._labelled(task.spot_inputs(_SPOT_CHECKED, np.random.default_rng(0)))
        n_alone = 0 if hypothesis.shows else min(SPOT_CHECKED_ALONE, len(examples))
        alone = (examples[place : place + 1] for place in range(n_alone))
        for batch in (examples, *alone, *(map(self._labelled, self._many_inputs()) if thorough else ())):
            if (wrong := task.mistakes(hypothesis, batch)).any():
                text = task.format_input(batch.inputs[wrong][0])
                if thorough:
                    raise PieceError(f"the proof by {proof!r} says exact, but the hypothesis is wrong on {text}")
                raise PieceError(f"the input {text} was right in the proof and wrong in another batch: {ONE_LABEL}")
        if isinstance(hypothesis, CompiledHypothesis):
            hypothesis.check_compiled(examples)
        return examples

    def _many_inputs(self) -> Iterator[Inputs]:
        yield self.task.spot_inputs(_DRAWN_FOR_STRANGERS, np.random.default_rng(1))
        left = _LISTED_FOR_STRANGERS
        for batch in self.task.all_inputs() or ():
            yield self.task.as_inputs(batch)[:left]
            if (left := left - len(batch)) <= 0:
                break

    def _labelled(self, inputs: Inputs) -> Examples:
        return self.task.examples(inputs[in_domain(self.task, inputs)])


class OutOfReach(Intractable):
    """No method could answer. The text lists the limits that they met."""

    def __init__(self, limits: str, last_method: str = "none") -> None:
        super().__init__(limits or "no exact method applies")
        self.last_method = last_method


def ask(methods: Iterable[Method], question: Callable[[Method], T]) -> tuple[T, Method]:
    """Put a question to each method in turn. Return the first answer, and the method that gave it."""
    limits, last = {}, "none"
    for method in methods:
        try:
            return question(method), method
        except NotOffered:
            continue
        except Intractable as limit:
            limits[str(limit)], last = True, method.name
    raise OutOfReach("; ".join(limits), last)
