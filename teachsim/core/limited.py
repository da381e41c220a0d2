"""A verifier with a limit on its queries. It tries every input if the limit allows, and otherwise searches."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Self

import numpy as np

from teachsim.core.authorship import is_ours
from teachsim.core.costly import CostlyHypothesis, Ledger
from teachsim.core.enumeration import Block, Enumeration
from teachsim.core.examples import Examples, Inputs, Mask
from teachsim.core.exceptions import Intractable, PieceError
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.method import Method, NotOffered
from teachsim.core.progress import counted
from teachsim.core.searching import hard_inputs, random_inputs, simpler_inputs
from teachsim.core.target import Target, listed_inputs
from teachsim.core.verdict import Verdict
from teachsim.core.verifier import ONE_LABEL, SPOT_CHECKED_ALONE, Verifier

_OWN_SEED, _TEACHERS_SEED, _LATER_SEED = 0x7EAC4, 0x7EAC5, 0x7EAC6
_SMALLEST_BATCH, _LARGEST_BATCH = 4, 1024
_REPEATS, _REPEATS_FROM = 2, 20
"""With a limit of 20 or more, a search saves two queries: to recheck its error, and to report the model's output."""
_CONFIDENCE = 0.95


class LimitedVerifier(Verifier):
    """A verifier that treats the hypothesis as a black box, and asks it about at most ``limit`` inputs.

    The verdict and a count of the errors share that limit. Each request for counterexamples is a new search, with the
    same limit again.

    Looking up a kept answer would pass any recheck. So rechecks and spot checks ask the model again, one input at a
    time, with the queries that the search does not need.
    """

    def __init__(self, task: Target, hypothesis: Hypothesis, limit: int) -> None:
        self._again = hypothesis.afresh() if isinstance(hypothesis, CostlyHypothesis) else hypothesis
        if (domain := _small_domain(task, limit)) is not None:
            self._searched = len(domain)
        else:
            self._searched = limit - (_REPEATS if self._again and limit >= _REPEATS_FROM else 0)
        self._domain, self._repeats_left = domain, limit - self._searched
        self._ledger, self._notes = Ledger(task, hypothesis, self._searched), list[str]()
        self._n_spot_checked = 0
        method = _Search(task, self._ledger) if domain is None else _SmallDomain(self._ledger, domain)
        super().__init__(task, hypothesis, [method])

    def counterexamples(self, n: int, order: str, rng: np.random.Generator) -> Inputs:
        self.verdict()  # settle the verdict first, so that it does not depend on what a teacher asks
        self._ledger.left = self._searched
        return super().counterexamples(n, order, rng)

    def _judge(self) -> Verdict:
        verdict = super()._judge()
        asked = f"the model was asked about {counted(self._ledger.asked, 'input')}"
        return verdict.noting(*self._notes, asked)

    def _shrunk(self, error: Inputs) -> Inputs:
        try:
            while (simpler := simpler_inputs(self.task, error)) is not None:
                alone = (simpler[place : place + 1] for place in range(len(simpler)))
                if (found := next(filter(self._ledger.are_errors, alone), None)) is None:
                    break
                error = found
        except Intractable:
            self._notes.append("the queries ran out while the input was being shrunk")
        return error

    def _recheck(self, errors: Inputs) -> Examples:
        """Label the errors.

        The model has already made each, so only the verdict's error is worth asking about again.
        """
        if self._verdict is None and self._ask_again(errors).tolist() == [False]:
            raise PieceError(f"the counterexample {self.task.format_input(errors[0])} failed its recheck: {ONE_LABEL}")
        return self.task.examples(errors) if len(errors) else Examples(errors, self.task.output_space.empty())

    def _explain(self, error: Examples) -> tuple[str | None, tuple[int, ...] | None]:
        if isinstance(model := self.hypothesis, CostlyHypothesis):
            return model.explain(error), None if model.unanswered(error.inputs)[0] else super()._explain(error)[1]
        return super()._explain(error) if self._repeats_left else (None, None)  # it may ask what the model gives

    def _spot_check(self, proof: str, thorough: bool) -> Examples:
        assert self._domain is not None
        inputs = self._domain[np.random.default_rng(0).permutation(len(self._domain))[:SPOT_CHECKED_ALONE]]
        if (wrong := self._ask_again(inputs)).any():
            text = self.task.format_input(inputs[wrong.argmax()])
            raise PieceError(f"the input {text} was right in the proof and wrong when it was asked alone: {ONE_LABEL}")
        self._n_spot_checked = len(wrong)
        return self.task.examples(inputs)

    def _with_scope(self, proof: Verdict) -> Verdict:
        scope = super()._with_scope(proof).scope
        assert scope is not None
        again = (
            f"{self._n_spot_checked} were confirmed by asking again alone"
            if self._n_spot_checked
            else "none was rechecked"
        )
        self._notes.append(note := f"the proof is about one answer to each input, and {again}")
        return replace(proof, scope=replace(scope, arithmetic=f"{scope.arithmetic}; {note}"))

    def _ask_again(self, inputs: Inputs) -> Mask:
        """Ask about each input alone, as far as the queries allow.

        Return whether the model is wrong on each one asked.
        """
        if self._again is None:
            return np.zeros(0, np.bool_)
        count = min(len(inputs), self._repeats_left)
        self._repeats_left -= count
        wrong = [Ledger(self.task, self._again, 1).are_errors(inputs[place : place + 1])[0] for place in range(count)]
        return np.array(wrong, np.bool_)


class _SmallDomain(Enumeration):
    """Enumeration in small blocks, since most models are refuted by the first few inputs."""

    def __init__(self, ledger: Ledger, domain: Inputs) -> None:
        super().__init__(ledger.task, ledger.hypothesis)
        self._ledger, self._domain = ledger, domain

    def blocks(self) -> Iterator[Block]:
        for inputs in _in_growing_batches([self._domain]):
            yield self._ledger.are_errors(inputs), partial(np.take, inputs, axis=0)

    def random(self, n: int, rng: np.random.Generator) -> Inputs:
        """Take the first errors of the shuffled domain. They are uniform, and the search can stop once it has them."""
        return _first_errors(self._ledger, [self._domain[rng.permutation(len(self._domain))]], n)

    def count(self) -> int:
        return int(np.count_nonzero(self._ledger.are_errors(self._domain)))


class _Search(Method):
    """A search for errors, which can refute and never prove. Half its queries are random, and the rest hard inputs."""

    name = "search"

    def __init__(self, task: Target, ledger: Ledger) -> None:
        self._task, self._ledger, self._limit = task, ledger, ledger.left
        self._found, self._is_first = task.input_space.empty(), True

    def follow(self, previous: Self) -> None:
        """Note that this is not a trial's first hypothesis, so that no bound on its error rate is reported.

        A trial goes on until some hypothesis passes the search, which a poor one does in the end by luck. Later
        hypotheses also get other draws, so that the first set stays unused for verifying the trained model.
        """
        self._is_first = False

    def witness(self) -> Inputs:
        # Its own fixed seed: watching must neither use the trial's randomness nor vary between runs.
        rng, ledger = np.random.default_rng(_OWN_SEED if self._is_first else _LATER_SEED), self._ledger
        # The bound needs a number of draws that is fixed beforehand. Each costs at most one query, so all are tried.
        draws = 0
        for inputs in self._draws((self._limit + 1) // 2, rng):
            draws += len(inputs)
            if (wrong := ledger.are_errors(inputs)).any():
                self._found = inputs[wrong][:1]
                return self._found
        asked = ledger.asked
        self._found = _first_errors(ledger, self._hard(rng), 1)
        if len(self._found):
            return self._found
        none = f"no error among {counted(draws, 'independent draw')} and {counted(ledger.asked - asked, 'other input')}"
        if not self._is_first:
            raise Intractable(f"{none}; that bounds no error rate, since the trial has tried other hypotheses before")
        raise Intractable(
            f"{none}; by the draws alone, with {_CONFIDENCE:.0%} confidence, the error rate under the distribution "
            f"{self._task.distributions[0]!r} is at most {error_bound(draws)}"
        )

    def in_order(self, n: int, order: str, rng: np.random.Generator) -> Inputs:
        """Find errors in exactly this order if the distribution is uniform, and otherwise as a search meets them."""
        if order not in ("first", "random"):
            raise NotOffered
        task, ledger = self._task, self._ledger
        if task.distributions[0] == "uniform":
            batches = listed_inputs(task) if order == "first" else self._draws(self._limit, rng)
            if len(errors := _first_errors(ledger, batches, n)) == 0:
                raise Intractable(f"{self._limit:,} queries found none; raise max_queries, or choose another teacher")
            return errors
        stream = rng if order == "random" else np.random.default_rng(_TEACHERS_SEED)
        errors = _first_errors(ledger, chain(self._draws(self._limit // 2, stream), self._hard(stream)), n)
        # The verdict's own error is the last resort, because the bound holds only for draws that were never taught.
        return errors if len(errors) else self._found

    def count(self) -> int:
        raise Intractable("the domain has more inputs than the model may be asked about")

    def _draws(self, n: int, rng: np.random.Generator) -> Iterator[Inputs]:
        sizes = (min(_LARGEST_BATCH, n - start) for start in range(0, n, _LARGEST_BATCH))
        return _in_growing_batches(random_inputs(self._task, size, rng) for size in sizes)

    def _hard(self, rng: np.random.Generator) -> Iterator[Inputs]:
        """Yield hard inputs. The batches are limited too, or the loop would not end once all such inputs were asked."""
        return islice(hard_inputs(self._task, rng), self._limit)


def error_bound(draws: int) -> str:
    """The Clopper-Pearson bound on an error rate after this many draws without an error, rounded up to two digits."""
    bound = -math.expm1(math.log(1 - _CONFIDENCE) / draws) if draws else 1
    unit = 10.0 ** (math.floor(math.log10(bound)) - 1)
    return f"{math.ceil(bound / unit) * unit:.2g}"


def _first_errors(ledger: Ledger, batches: Iterable[Inputs], n: int) -> Inputs:
    """The first ``n`` different errors among the batches, or as many as there are before the queries run out."""
    found: dict[object, Inputs] = {}
    for batch in _in_growing_batches(batches):
        inputs = batch[: ledger.count_affordable(batch)]
        for place in np.flatnonzero(ledger.are_errors(inputs)):
            found.setdefault(ledger.key(inputs[place]), inputs[place : place + 1])
        if len(found) >= n or len(inputs) < len(batch):
            break
    return np.concatenate(list(found.values())[:n]) if found else ledger.task.input_space.empty()


def _in_growing_batches(batches: Iterable[Inputs]) -> Iterator[Inputs]:
    """Split inputs into batches of at most half as many as came before, so few are asked after the first error."""
    passed = 0
    for batch in batches:
        while len(batch):
            size = min(max(passed // 2, _SMALLEST_BATCH), _LARGEST_BATCH, len(batch))
            yield batch[:size]
            batch, passed = batch[size:], passed + size


def _small_domain(task: Target, limit: int) -> Inputs | None:
    """The whole domain in its order, if it has at most ``limit`` inputs."""
    if task.all_inputs() is None:
        return _collected_domain(task, limit)
    batches, size = [], 0
    for batch in listed_inputs(task):
        batches.append(batch)
        if (size := size + len(batch)) > limit:
            return None
    return np.concatenate(batches)


def _collected_domain(task: Target, limit: int) -> Inputs | None:
    """Collect a small domain that cannot be listed, as in a wide cube, by drawing until every input has come up."""
    try:
        if not (is_ours(task.count_inputs) and is_ours(task.sample)) or (size := task.count_inputs()) > limit:
            return None
    except Intractable:
        return None
    rng = np.random.default_rng(0)
    domain = np.unique(random_inputs(task, size, rng), axis=0)
    while len(domain) < size:
        domain = np.unique(np.concatenate([domain, random_inputs(task, size, rng)]), axis=0)
    return domain
