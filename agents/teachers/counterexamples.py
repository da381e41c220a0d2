"""Teachers that answer a hypothesis with inputs that it gets wrong."""

from teachsim.core.examples import Inputs
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View

_SMALL_BATCH = 1024


class _CounterexampleTeacher(Teacher):
    order: str

    def __init__(self, n: int = 1) -> None:
        self._n = as_count(n, "n, the counterexamples in a round,", 1)

    def start(self, task: Task, learner: BaseLearner) -> None:
        task.check_counterexamples(self.order, learner.offers)

    def __call__(self, view: View) -> Inputs:
        # Which errors a seed draws depends on how many are drawn, and small batches should not depend on the budget.
        most = max(view.remaining, _SMALL_BATCH if self.order == "random" else 1)
        return view.counterexamples(min(self._n, most), self.order)


class FirstCounterexample(_CounterexampleTeacher):
    """The first error: in the order of bit strings, or the shortest on words.

    Args:
        n: The most errors to show in one round.
    """

    order = "first"


class WorstCounterexample(_CounterexampleTeacher):
    """The error with the largest |score|, the first among ties.

    Args:
        n: The most errors to show in one round.
    """

    order = "worst"
    needs = frozenset({"scores"})


class NearestCounterexample(_CounterexampleTeacher):
    """The error with the smallest |score|, the first among ties.

    Args:
        n: The most errors to show in one round.
    """

    order = "nearest"
    needs = frozenset({"scores"})


class RandomCounterexample(_CounterexampleTeacher):
    """An error drawn exactly uniformly from all errors.

    Args:
        n: The most errors to show in one round.
    """

    order = "random"
