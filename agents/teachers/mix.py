"""Several teachers in fixed shares."""

from collections import deque
from fractions import Fraction

from teachsim.core.examples import Inputs
from teachsim.core.exceptions import Accepted, InputError, Stalled
from teachsim.core.learner import BaseLearner
from teachsim.core.specs import split_outside_quotes
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View
from teachsim.loop.view import next_batch
from teachsim.registry.building import build_teacher


class Mix(Teacher):
    """Examples from several teachers in given shares, as in teachers=iid/teaching-set,shares=95/5.

    Each round shows one example, from the teacher that is furthest behind its share. If a teacher gives a batch, the
    batch is spread over that teacher's turns. A teacher that has nothing left to show drops out.

    Args:
        teachers: The teachers' specs. Inside these specs, write ``;`` between options, in place of a comma.
        shares: A number from 0 up for each teacher. By default the shares are equal.
    """

    def __init__(self, teachers: list[str], shares: list[Fraction] | None = None) -> None:
        given = [Fraction(share) for share in shares or [Fraction(1)] * len(teachers)]
        if len(given) != len(teachers) or min(given, default=0) < 0 or not any(given):
            raise InputError(f"shares has a number from 0 up for each of the {len(teachers)} teachers, not all 0")
        self._shares = [share for share in given if share]
        self._teachers = [
            build_teacher(",".join(split_outside_quotes(";", teacher)) if isinstance(teacher, str) else teacher).piece
            for teacher, share in zip(teachers, given, strict=True)
            if share
        ]
        self.needs = frozenset(need for teacher in self._teachers for need in teacher.needs)
        self.offers = frozenset.intersection(*(frozenset(teacher.offers) for teacher in self._teachers))
        self.answers_equivalence = any(teacher.answers_equivalence for teacher in self._teachers)

    def start(self, task: Task, learner: BaseLearner) -> None:
        for teacher in self._teachers:
            teacher.start(task, learner)
        self._turns = dict.fromkeys(range(len(self._teachers)), 0)
        self._waiting: list[deque[Inputs]] = [deque() for _ in self._teachers]

    def __call__(self, view: View) -> Inputs:
        acceptance = None
        for place in sorted(self._turns, key=lambda place: (self._turns[place] + 1) / self._shares[place]):
            self._turns[place] += 1
            waiting = self._waiting[place]
            try:
                if not waiting:
                    waiting.extend(view.task.as_inputs(next_batch(self._teachers[place], view))[:, None])
            except Stalled as reason:
                acceptance = reason if isinstance(reason, Accepted) else acceptance
                del self._turns[place]
            if waiting:
                return waiting.popleft()
        if self._turns:
            return view.task.as_inputs([])  # they only show errors, and there are none
        raise acceptance or Stalled("no teacher of the mix has anything left to show")
