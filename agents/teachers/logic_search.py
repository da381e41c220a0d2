"""A teacher of logic tasks that searches for a model's weak points, and comes back to them."""

import numpy as np

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.logic.model import TraceModel
from teachsim.logic.proofs.search import Probed, Search
from teachsim.logic.tasks.task import LogicTask
from teachsim.logic.vocabulary import Rows, distinct

from .iid import checked_distribution

_ROUND = 512
_REMEMBERED = 1 << 15


class LogicSearch(Teacher):
    """Logic problems found by a search for the model's errors, mixed with earlier finds and with fresh draws.

    The search is of the kind that the verifier uses. It gives wrong answers first and then, for a model that writes
    tokens, the problems on which the model came nearest to a wrong answer.

    Args:
        batch: The number of problems in a round.
        found: The largest share of a batch that comes from the search.
        replay: The largest share of a batch that repeats earlier finds.
        probes: The most problems that the search tries, for each problem of the batch.
        distribution: The task's distribution from which the rest of the batch is drawn.
    """

    needs = frozenset({"logic"})
    answers_equivalence = False

    def __init__(
        self,
        batch: int = 1000,
        found: float = 0.25,
        replay: float = 0.125,
        probes: int = 3,
        distribution: str = "rp-by-depth",
    ) -> None:
        if not (found > 0 and replay >= 0 and found + replay <= 1):
            raise InputError(
                f"found must be above 0, replay 0 or more, and their sum at most 1; not {found} and {replay}"
            )
        self._batch, self._probes = as_count(batch, "batch", 1, 10**18), as_count(probes, "probes", 1, 10**18)
        self._found, self._replay, self._distribution = found, replay, distribution

    def start(self, task: Task, learner: BaseLearner) -> None:
        assert isinstance(task, LogicTask)
        checked_distribution(task, self._distribution)
        self._task, self._earlier = task, task.as_inputs([])
        self._search: Search | None = None

    def __call__(self, view: View) -> Inputs:
        size, rng = min(self._batch, view.remaining), view.rng
        found = self._weak_points(view, max(1, int(size * self._found)), size * self._probes)
        n_replayed = min(int(size * self._replay), size - len(found), len(self._earlier))
        replayed = self._earlier[rng.choice(len(self._earlier), n_replayed, replace=False)]
        self._earlier = np.concatenate([found, self._earlier])[:_REMEMBERED]
        fresh = self._task.sample(size - len(found) - n_replayed, rng, self._distribution)
        return rng.permutation(np.concatenate([found, replayed, fresh]))

    def _weak_points(self, view: View, wanted: int, effort: int) -> Rows:
        self._search = self._search or Search(self._task, view.rng)
        hypothesis = view.hypothesis
        rounds: list[Probed] = []
        while effort > 0 and sum(int((probed.safety < 0).sum()) for probed in rounds) < wanted:
            rounds.append(self._search.round(hypothesis, min(_ROUND, effort)))
            view.count_probes(len(rounds[-1].rows))
            effort -= _ROUND
        rows, wrong, safety = (np.concatenate(column) for column in zip(*rounds, strict=True))
        order = np.argsort(safety, kind="stable")
        return distinct(rows[order if isinstance(hypothesis, TraceModel) else order[: wrong.sum()]])[:wanted]
