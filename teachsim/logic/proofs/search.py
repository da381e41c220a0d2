"""Looking for a model's errors where the problems are too many to try."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Mask
from teachsim.core.exceptions import Intractable
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.method import Method, NotOffered
from teachsim.core.target import error_sizes
from teachsim.logic.domain import LogicDomain
from teachsim.logic.families import problems_in, rows_of
from teachsim.logic.model import TraceModel
from teachsim.logic.mutations import mutated
from teachsim.logic.vocabulary import Rows, distinct

_OWN_SEED, _TEACHERS_SEED = 0x7EAC4, 0x7EAC5
_FIRST_ROUND, _LARGEST_ROUND, _PARENTS = 32, 1024, 128
_SHARES = {"rp": 1 / 8, "lp": 1 / 8, "adversarial": 3 / 8}
"""The share of a round that is drawn from each distribution. The rest of the round is mutations."""
_CONFIDENCE = 0.95


class Probed(NamedTuple):
    rows: Rows
    wrong: Mask
    safety: NDArray[np.float32]
    """How far each problem is from an error: the right output's lead, 0 for a model without logits, -inf if wrong."""


def probe(task: LogicDomain, hypothesis: Hypothesis, rows: Rows) -> Probed:
    examples = task.examples(rows)
    if isinstance(hypothesis, TraceModel):
        hypothesis.check_vocabulary(task.vocabulary)
        leads = hypothesis.reference_leads(rows, examples.labels, examples.traces)
        wrong = hypothesis.mistakes_given(leads, rows, examples.labels)
    else:
        leads, wrong = np.zeros(len(rows), np.float32), task.mistakes(hypothesis, examples)
    return Probed(rows, wrong, np.where(wrong, -np.inf, leads).astype(np.float32))


class Search:
    """A search for errors, among fresh problems of every kind and mutations of those that came nearest to an error."""

    def __init__(self, task: LogicDomain, rng: np.random.Generator, parents: Rows | None = None) -> None:
        self._task, self._rng, self._random = task, rng, Random(int(rng.integers(1 << 62)))
        self.parents = np.zeros((0, task.width), np.int16) if parents is None else parents
        self.tried = dict.fromkeys((*_SHARES, "mutations"), 0)

    def round(self, hypothesis: Hypothesis, n: int) -> Probed:
        """Try ``n`` problems, or a few less. The parents are among them, since the hypothesis may have changed."""
        parts = {kind: self._task.sample(int(n * share), self._rng, kind) for kind, share in _SHARES.items()}
        left = n - sum(map(len, parts.values()))
        parents = self.parents[: (left + 3) // 4]
        if len(parents):
            parts["mutations"] = np.concatenate([parents, self.mutations(self.parents, left - len(parents))])
        else:
            parts["adversarial"] = np.concatenate(
                [parts["adversarial"], self._task.sample(left, self._rng, "adversarial")]
            )
        for kind, rows in parts.items():
            self.tried[kind] += len(rows)
        probed = probe(self._task, hypothesis, distinct(np.concatenate(list(parts.values()))))
        self.parents = probed.rows[np.argsort(probed.safety, kind="stable")[: min(_PARENTS, n // 8 + 1)]]
        return probed

    def mutations(self, parents: Rows, n: int) -> Rows:
        """Make ``n`` mutations of the parents, and return the ones that are still in the domain."""
        chosen = problems_in(self._task, parents[self._rng.integers(len(parents), size=n)])
        return rows_of(self._task, [mutated(problem, self._task.vocabulary.words, self._random) for problem in chosen])

    def errors(self, hypothesis: Hypothesis, effort: int) -> Iterator[Rows]:
        """The errors of each round, until ``effort`` problems have been tried."""
        size = _FIRST_ROUND
        while (left := effort - sum(self.tried.values())) > 0:
            probed = self.round(hypothesis, min(size, left))
            yield probed.rows[probed.wrong]
            size = min(2 * size, _LARGEST_ROUND)


class SearchMethod(Method):
    """The proof method ``search``, which can refute a model but never prove one.

    Its "first" or "worst" error is the first or worst among the errors that it finds. In a trial, the search on each
    hypothesis starts from the weak points that were found for the hypothesis before it.
    """

    name = "search"

    def __init__(self, task: LogicDomain, hypothesis: Hypothesis, effort: int) -> None:
        self._task, self._hypothesis, self._effort = task, hypothesis, effort
        self._previous_weak_points: Rows | None = None
        self.weak_points: Rows | None = None
        """The problems on which this hypothesis was wrong, or came nearest to an error."""

    def follow(self, previous: Self) -> None:
        self._previous_weak_points = previous.weak_points

    def _own_search(self) -> Search:
        """The search behind a verdict. Its seed is fixed, so that it uses none of the trial's randomness."""
        return Search(self._task, np.random.default_rng(_OWN_SEED), self._previous_weak_points)

    def witness(self) -> Rows:
        search = self._own_search()
        found = next(filter(len, search.errors(self._hypothesis, self._effort)), None)
        self.weak_points = search.parents
        if found is None:
            raise self._giving_up(search)
        return found[:1]

    def _giving_up(self, search: Search) -> Intractable:
        # Mutations depend on each other, so only the independent draws give a bound.
        bounds = ", ".join(
            f"{1 - (1 - _CONFIDENCE) ** (1 / count):.2g} on {kind} ({count:,} draws)"
            for kind in _SHARES
            if (count := search.tried[kind])
        )
        return Intractable(
            f"no error among {sum(search.tried.values()):,} problems, repeats included; with {_CONFIDENCE:.0%} "
            f"confidence for each, the error rate is below {bounds or '1'}"
        )

    def in_order(self, n: int, order: str, rng: np.random.Generator) -> Rows:
        """Find up to ``n`` errors for a teacher. For ``random``, the search draws from the teacher's own stream."""
        by_score = order in ("worst", "nearest")
        # The verdict's bound needs draws that the learner was not taught. So its search is the last resort, after an
        # independent one has found nothing.
        streams = [rng] if order == "random" else [np.random.default_rng(_TEACHERS_SEED), rng]
        found = self._task.input_space.empty()
        for stream in [*streams, None]:
            search = self._own_search() if stream is None else Search(self._task, stream)
            for errors in search.errors(self._hypothesis, self._effort):
                found = distinct(np.concatenate([found, errors]))
                if len(found) >= n and not by_score:
                    return found[rng.permutation(len(found))[:n]] if order == "random" else found[:n]
            if len(found):
                break
        if by_score and len(found):
            sizes = error_sizes(self._task, self._hypothesis, found)
            found = found[np.argsort(-sizes if order == "worst" else sizes, kind="stable")]
        return found[:n]

    def count(self) -> int:
        raise Intractable("there are too many problems to try them all; the task finite-logic has few enough")


class QuickSearch(SearchMethod):
    """A short search before an enumeration. It refutes most models cheaply, and leaves other questions open."""

    def _giving_up(self, search: Search) -> Intractable:
        return NotOffered()

    def in_order(self, n: int, order: str, rng: np.random.Generator) -> Rows:
        raise NotOffered
