"""Everything that is settled, or refused, before a trial starts."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from teachsim.core.errors import InputError, Intractable, describe_exception, unknown
from teachsim.core.learner import ActiveLearner, BaseLearner, Domain, Learner
from teachsim.core.pairing import check_needs
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher
from teachsim.loop.schedule import Every, Geometric, Schedule, parse_schedule
from teachsim.registry.building import Named, build_learner, build_task, build_teacher

STOPS = ("first-exact", "budget")
_STREAMS = ("task", "learner", "teacher", "draws")


def random_stream(seed: int, name: str) -> np.random.Generator:
    """One of a trial's independent streams. What one piece draws never shifts what another gets."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[_STREAMS.index(name)]))


@dataclass(frozen=True)
class Setup:
    task: Named[Task]
    learner: Named[BaseLearner]
    teacher: Named[Teacher]
    domain: Domain
    seed: int
    budget: int
    stop: str
    schedule: Schedule


def prepare(
    task: object,
    learner: object,
    teacher: object,
    seed: int = 0,
    budget: int | None = None,
    stop: str = "first-exact",
    schedule: str | None = None,
) -> Setup:
    """Build the pieces from specs or objects. Raises ``InputError`` if they cannot work together."""
    seed = as_count(seed, "the seed")
    if stop not in STOPS:
        raise unknown("stop", str(stop), STOPS)
    named_task = build_task(task, random_stream(seed, "task"))
    named_learner, named_teacher = build_learner(learner), build_teacher(teacher)
    target = named_task.piece
    domain = Domain(target.n_inputs, target.input_names, target.hints(), target.new_history())
    _check_pairing(named_task, named_learner, named_teacher, domain)
    pupil, stream = named_learner.piece, named_teacher.piece.distribution is not None
    return Setup(
        named_task,
        named_learner,
        named_teacher,
        domain,
        seed,
        _default_budget(pupil, stream) if budget is None else as_count(budget, "the budget"),
        stop,
        _choose_schedule(pupil, stream, schedule),
    )


def as_count(value: object, what: str) -> int:
    """Takes 1e6 as well as 1000000."""
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or value % 1 != 0:
        raise InputError(f"{what} must be a whole number from 0 up, not {value!r}")
    return int(value)  # type: ignore[call-overload,no-any-return]


def _check_pairing(task: Named[Task], learner: Named[BaseLearner], teacher: Named[Teacher], domain: Domain) -> None:
    offered = frozenset({*task.piece.offers, *learner.piece.offers, *teacher.piece.offers})
    offered |= {"levels"} if task.piece.levels else set()
    offered |= set() if learner.piece.streaming else {"history"}
    learner_name, teacher_name = f"learner {learner.name!r}", f"teacher {teacher.name!r}"
    needs = {learner_name: frozenset(learner.piece.needs), teacher_name: frozenset(teacher.piece.needs)}
    check_needs({**needs, f"task {task.name!r}": frozenset()}, offered)
    for who, check in (
        (learner_name, lambda: learner.piece.check(domain)),
        (teacher_name, lambda: teacher.piece.start(task.piece, learner.piece)),
    ):
        try:
            check()  # type: ignore[no-untyped-call]
        except (InputError, Intractable) as error:
            raise InputError(f"{who} cannot run on task {task.name!r}: {error}") from None
        except Exception as error:
            raise InputError(f"{who} raised {describe_exception(error)}") from error


def _default_budget(learner: BaseLearner, stream: bool) -> int:
    if not isinstance(learner, Learner):
        return 1_000_000
    if stream:
        return 10_000_000 if learner.cheap else 100_000
    return 20_000 if learner.cheap else 2_000


def _choose_schedule(learner: BaseLearner, stream: bool, given: str | None) -> Schedule:
    if given is not None:
        schedule = parse_schedule(given)
        if isinstance(learner, ActiveLearner) and schedule != Every():
            raise InputError("an active learner is checked whenever it shows a hypothesis, so it takes no schedule")
        return schedule
    if isinstance(learner, Learner) and (learner.streaming or (stream and not learner.cheap)):
        return Geometric()
    return Every()
