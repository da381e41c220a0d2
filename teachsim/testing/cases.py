"""Small trials that bring out a piece's faults, and the choice of partners for them."""

import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from teachsim.core.exceptions import InputError
from teachsim.core.learner import BaseLearner
from teachsim.core.spaces import BIT
from teachsim.core.teacher import Teacher
from teachsim.loop.running import make_task
from teachsim.loop.setup import Options, Setup, prepare
from teachsim.registry.building import depends_on_seed
from teachsim.registry.catalog import TASKS

Role = Literal["learner", "teacher"]

SMALL_TASKS = {
    "cube": "teachsim.cube.tasks.small:small_tasks",
    "logic": "teachsim.logic.tasks.small:small_tasks",
    "sequences": "teachsim.sequences.tasks.small:small_tasks",
}
"""Where each domain keeps its small tasks, under the word by which a piece needs it. The first is the default."""


@dataclass(frozen=True)
class Case:
    """A trial of the piece that has the ``role``. ``situation`` says what is special about its task."""

    role: Role
    piece: object
    partner: object
    task: object
    situation: str
    budget: int
    seed: int = 0

    def prepare(self) -> Setup:
        pair = (self.piece, self.partner) if self.role == "learner" else (self.partner, self.piece)
        return prepare(self.task, *pair, self.seed, Options(self.budget))

    def failure(self, problem: str) -> AssertionError:
        partner = self.partner if isinstance(self.partner, str) else "the given partner"
        return AssertionError(
            f"{problem}\n(on {self.situation}, with {partner}, seed {self.seed} and a budget of {self.budget})"
        )

    def with_seed(self, seed: int) -> "Case":
        return replace(self, seed=seed)


def choose_cases(
    role: Role, piece: object, built: BaseLearner | Teacher, partners: Sequence[object], task: object, budget: int
) -> list[Case]:
    """Make a case for each task that the piece accepts, with the first partner that suits it.

    ``built`` is an instance of the piece, from which its declarations are read. Unless a task is given, the tasks are
    the small ones of the domain that the piece needs, whose output is one bit or of a kind that it offers.
    """
    kinds = {BIT.kind, *built.offers}
    refusals: list[str] = []

    def accepted(tasks: Iterable[tuple[str, object]]) -> Iterator[Case]:
        for situation, target in tasks:
            for partner in partners:
                if is_accepted(case := Case(role, piece, partner, target, situation, budget), refusals):
                    yield case
                    break

    if task is not None:
        cases = list(accepted([(f"task {task!r}" if isinstance(task, str) else "the given task", task)]))
    elif not (cases := list(accepted(_with_outputs(kinds, _small_tasks(built.needs))))):
        found = next(accepted(_with_outputs(kinds, _registered_tasks())), None)
        cases = [] if found is None else [found]
    if not cases:
        other = "teacher" if role == "learner" else "learner"
        raise AssertionError(f"every pairing was refused; pass a task= and a {other}= that suit it. {refusals[0]}")
    return cases


def is_accepted(case: Case, refusals: list[str] | None = None) -> bool:
    """Tell whether the pairing is accepted. Refusing it is within the contract, but crashing on it fails the check."""
    try:
        case.prepare()
    except InputError as error:
        if error.__cause__ is not None and str(error).startswith(case.role):
            raise case.failure(f"{error}. To refuse a pairing, declare `needs` or raise teachsim.InputError") from error
        if refusals is not None:
            refusals.append(str(error))
        return False
    return True


def _small_tasks(needs: frozenset[str]) -> Iterable[tuple[str, object]]:
    domain = next((word for word in SMALL_TASKS if word in needs), next(iter(SMALL_TASKS)))
    return dict(pkgutil.resolve_name(SMALL_TASKS[domain])()).items()


def _registered_tasks() -> Iterator[tuple[str, object]]:
    """Yield the registered tasks that need no options. Each is built here once, since many partners may be tried."""
    for name in TASKS.names():
        try:
            yield f"task {name!r} as seed 0 draws it" if depends_on_seed(name) else f"task {name!r}", make_task(name)
        except InputError:  # it needs options
            continue


def _with_outputs(kinds: set[str], tasks: Iterable[tuple[str, object]]) -> Iterator[tuple[str, object]]:
    return ((situation, task) for situation, task in tasks if make_task(task).output_space.kind in kinds)
