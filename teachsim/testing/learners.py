"""The contract of a learner."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from numbers import Integral

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import Stalled, describe_exception
from teachsim.core.hypothesis import as_hypothesis
from teachsim.core.learner import Learner, Unrealizable
from teachsim.loop.setup import random_stream
from teachsim.registry.building import build_learner
from teachsim.registry.catalog import TEACHERS
from teachsim.testing.cases import Case, choose_cases, is_accepted
from teachsim.testing.hypotheses import Behaviour, Inspector
from teachsim.testing.trials import check_seeding, play, probe

_FURTHER_TEACHERS = ("random-counterexample:n=3", "iid")


def check_learner(learner: object, *, task: object = None, teacher: object = None, budget: int | None = None) -> None:
    """Test that a learner keeps its contract, by running it in a few small trials.

    The learner must cope with no examples, examples of only one label, batches, repeats and don't-cares. The seed must
    fix what it does, and its hypotheses must never change. What it declares in ``offers``, ``copyable`` and
    ``count_harmless`` must be true. It need not become exact.

    Args:
        learner: The learner, in any form that ``teachsim.run`` takes.
        task: A task to test it on. By default it meets several small tasks that suit its ``needs``. If it offers
            ``"bits"`` or ``"classes"``, some of them have such outputs.
        teacher: A teacher to test it with. By default it meets several.
        budget: The most samples in each trial. The default is 8, or 200 for an active learner.

    Raises:
        AssertionError: The learner breaks the contract. The message says what to fix.

    Examples:
        >>> from teachsim.testing import check_learner
        >>> check_learner("max-margin")
    """
    built = build_learner(learner).piece
    if budget is None:
        budget = 8 if isinstance(built, Learner) else 200
    teachers = ["random-counterexample", "iid", *TEACHERS.names()] if teacher is None else [teacher]
    cases = choose_cases("learner", learner, built, teachers, task, budget)
    mains = _first_of_each_output(cases)
    further = _FURTHER_TEACHERS if teacher is None else teachers
    cases += filter(is_accepted, [replace(main, partner=other, seed=1) for main in mains for other in further])
    firsts = []
    for case in cases:
        inspector = Inspector(case)
        firsts.append(play(case, inspector.watch))
        inspector.look_back()
    # One object for all trials shows whether start() forgets the last one.
    check_seeding([replace(case, piece=built) for case in cases], firsts)
    if isinstance(built, Learner):
        for main in mains:
            _check_one_class_starts(main)
            if built.copyable:
                _check_copies(main)
            if type(built).count_harmless is not Learner.count_harmless:
                _check_harmless(main, one_by_one=True)
                _check_harmless(main, one_by_one=False)


def _first_of_each_output(cases: list[Case]) -> list[Case]:
    firsts: dict[str, Case] = {}
    for case in cases:
        firsts.setdefault(case.prepare().domain.output_space.kind, case)
    return list(firsts.values())


class _Lesson:
    """A passive learner that is fed directly, with examples that no teacher can be relied on to choose."""

    def __init__(self, case: Case) -> None:
        setup = case.prepare()
        assert isinstance(setup.learner.piece, Learner)
        self.learner = setup.learner.piece
        self.examples = probe(setup.task.piece)
        self._inspector, self._outputs = Inspector(case), setup.domain.output_space
        self._inputs = setup.domain.input_space
        self.learner.start(setup.domain, random_stream(case.seed, "learner"))
        self.behaviour = self.give()

    def give(self, examples: Examples | None = None, learner: Learner | None = None) -> Behaviour:
        learner = self.learner if learner is None else learner
        if examples is not None:
            learner.update(examples)
        self.behaviour = self._inspector.see(as_hypothesis(learner.hypothesis(), self._outputs, self._inputs))
        return self.behaviour


@contextmanager
def _feeding(case: Case, what: str) -> Iterator[None]:
    try:
        yield
    except (Stalled, Unrealizable):  # true outcomes
        pass
    except AssertionError as error:
        error.add_note(f"This happened {what}.")
        raise
    except Exception as error:
        raise case.failure(f"{what}, the learner raised {describe_exception(error)}") from error


def _check_one_class_starts(case: Case) -> None:
    task = case.prepare().task.piece
    labels = [task.output_space.format(label) for label in probe(task).labels]
    for label in sorted({min(labels), max(labels)}):  # as text, a label with a don't-care comes first
        with _feeding(case, f"when its first batch held only the label {label}, with a repeat"):
            lesson, rows = _Lesson(case), np.flatnonzero(np.array(labels) == label)[:2]
            lesson.give(lesson.examples[rows[[0, -1, 0]]])
            lesson.give(lesson.examples[:5])


def _check_copies(case: Case) -> None:
    advice = "make copy.deepcopy give an independent learner, or set copyable = False"
    with _feeding(case, f"when it was copied ({advice})"):
        lesson = _Lesson(case)
        first, second, other = lesson.examples[:2], lesson.examples[2:5], lesson.examples[5:13]
        lesson.give(first)
        expected = lesson.give(second)
        lesson = _Lesson(case)
        lesson.give(first)
        twin, stray = deepcopy(lesson.learner), deepcopy(lesson.learner)
        with _feeding(case, f"when a copy was taught ({advice})"):
            lesson.give(other, stray)
        if lesson.give(second) != expected:
            raise case.failure(f"teaching a copy changed the learner itself; {advice}")
        if lesson.give(second, twin) != expected:
            raise case.failure(f"a copy learned something else than the learner from the same examples; {advice}")


def _check_harmless(case: Case, one_by_one: bool) -> None:
    with _feeding(case, "when count_harmless was tried"):
        lesson = _Lesson(case)
        upcoming = lesson.examples[: 4 * case.budget]
        promised = 0
        while len(upcoming):
            before, claim = lesson.behaviour, lesson.learner.count_harmless(upcoming)
            if not isinstance(claim, Integral) or claim < 0:
                raise case.failure(f"count_harmless must give a whole number from 0 up, not {claim!r}")
            promised = max(promised, claim)
            size = 1 if one_by_one else max(1, promised)
            if lesson.give(upcoming[:size]) != before and promised:
                raise case.failure("count_harmless counted an example that changed the hypothesis; 0 is always right")
            upcoming, promised = upcoming[size:], max(0, promised - size)
