"""Everything that is settled, or refused, before a trial starts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from teachsim.core.exceptions import InputError, Intractable, describe_exception, unknown
from teachsim.core.learner import ActiveLearner, BaseLearner, Domain, Learner
from teachsim.core.numbers import as_count
from teachsim.core.pairing import check_needs
from teachsim.core.spaces import BIT
from teachsim.core.target import check_spaces
from teachsim.core.task import Task, domain_of
from teachsim.core.teacher import StreamTeacher, Teacher
from teachsim.loop.metrics import Metrics
from teachsim.loop.options import Options as Options
from teachsim.loop.schedule import Every, Geometric, Grid, Listed, Schedule, parse_schedule
from teachsim.registry.building import Named, build_learner, build_task, build_teacher

STOPS = ("first-exact", "budget")
MAX_CHECKPOINTS = 100_000
PLAIN_DRAWS = 10_000_000
"""The default budget of a cheap learner. Within it, a margin-driven learner is given every draw."""
_STREAMS = ("task", "learner", "teacher", "draws", "metrics")
_DEFAULTS = Options()


def random_stream(seed: int, name: str) -> np.random.Generator:
    """One of a trial's independent streams. What one piece draws never shifts what another gets."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[_STREAMS.index(name)]))


@dataclass(frozen=True)
class Setup:
    """The pieces of a trial, its options as they were given, and those options with the defaults filled in."""

    task: Named[Task]
    learner: Named[BaseLearner]
    teacher: Named[Teacher]
    domain: Domain
    seed: int
    options: Options
    budget: int
    schedule: Schedule
    checkpoints: Grid | None
    metrics: Metrics
    skips: Literal["mistake-driven", "margin-driven"] | None
    """The learner's offer by which harmless draws may be skipped, or None if every draw must be made."""


def prepare(
    task: object,
    learner: object,
    teacher: object,
    seed: int = 0,
    options: Options = _DEFAULTS,
    *,
    task_name: str | None = None,
) -> Setup:
    """Build the pieces from specs or objects. Raises ``InputError`` if they cannot work together.

    ``task_name`` is the spec of a task that was built earlier and is given as an object.
    """
    seed = as_count(seed, "the seed")
    if options.stop not in STOPS:
        raise unknown("stop", str(options.stop), STOPS)
    named_task = (
        Named(task_name, task)
        if task_name and isinstance(task, Task)
        else build_task(task, random_stream(seed, "task"))
    )
    check_spaces(named_task.piece)
    named_learner, named_teacher = build_learner(learner, named_task.piece), build_teacher(teacher)
    target = named_task.piece
    with _refusing(f"task {named_task.name!r}"):
        domain = domain_of(target)
    _check_pairing(named_task, named_learner, named_teacher, domain)
    pupil, stream = named_learner.piece, isinstance(named_teacher.piece, StreamTeacher)
    if options.transcript and pupil.streaming:
        raise InputError(f"learner {named_learner.name!r} is streaming, so no transcript is kept for it")
    growing = named_teacher.piece.growing_batches if isinstance(pupil, Learner) else None
    schedule = _choose_schedule(pupil, stream, growing if options.schedule is None else options.schedule)
    may_skip = isinstance(named_teacher.piece, StreamTeacher) and named_teacher.piece.skip
    may_skip = may_skip and schedule == Every() and not options.transcript
    by_mistakes = may_skip and "mistake-driven" in pupil.offers
    budget = (
        _default_budget(pupil, stream or bool(growing), by_mistakes)
        if options.budget is None
        else as_count(options.budget, "the budget")
    )
    by_margin = may_skip and budget > PLAIN_DRAWS and _is_margin_driven(pupil)
    return Setup(
        named_task,
        named_learner,
        named_teacher,
        domain,
        seed,
        options,
        budget,
        schedule,
        _checkpoint_grid(options.checkpoints, budget),
        Metrics(options.metrics, partial(random_stream, seed, "metrics")),
        "mistake-driven" if by_mistakes else "margin-driven" if by_margin else None,
    )


def _is_margin_driven(learner: BaseLearner) -> bool:
    """Tell whether the learner's own class declares ``margin-driven``.

    Inheriting the word is not enough, since a subclass may count its examples, forget some, or fit them in another way.
    """
    declared = vars(type(learner)).get("offers")
    is_declared = isinstance(declared, Collection) and "margin-driven" in declared
    return is_declared and isinstance(learner, Learner) and learner.cheap and learner.copyable


def _check_pairing(task: Named[Task], learner: Named[BaseLearner], teacher: Named[Teacher], domain: Domain) -> None:
    offered = frozenset({*task.piece.offers, *learner.piece.offers, *teacher.piece.offers})
    implied = {
        "levels": "levels" in offered or bool(task.piece.levels),
        "one-bit": task.piece.output_space == BIT,
        "history": not learner.piece.streaming,
        "copying": isinstance(learner.piece, Learner) and learner.piece.copyable,
        "equivalence": teacher.piece.answers_equivalence,
    }
    offered |= {word for word, holds in implied.items() if holds}
    learner_name, teacher_name = f"learner {learner.name!r}", f"teacher {teacher.name!r}"
    needs = {learner_name: frozenset(learner.piece.needs), teacher_name: frozenset(teacher.piece.needs)}
    check_needs({**needs, f"task {task.name!r}": frozenset()}, offered)
    if (outputs := task.piece.output_space) != BIT and outputs.kind not in learner.piece.offers:
        raise InputError(
            f"the output of task {task.name!r} is {outputs}, and {learner_name} does not offer {outputs.kind!r}; "
            "only a passive learner can be copied for each output, so choose one output or another learner"
        )
    with _refusing(learner_name, f" cannot run on task {task.name!r}"):
        learner.piece.check(domain)
    with _refusing(teacher_name, f" cannot run on task {task.name!r}"):
        teacher.piece.start(task.piece, learner.piece)


@contextmanager
def _refusing(who: str, what: str = "") -> Iterator[None]:
    try:
        yield
    except (InputError, Intractable) as error:
        raise InputError(f"{who}{what}: {error}") from None
    except Exception as error:
        raise InputError(f"{who} raised {describe_exception(error)}") from error


def _checkpoint_grid(given: str | Sequence[int] | None, budget: int) -> Grid | None:
    if given is None:
        return None
    if not isinstance(given, str):
        counts = given if isinstance(given, Iterable) else [given]
        return Listed(tuple(sorted({as_count(count, "a checkpoint") for count in counts})))
    grid = parse_schedule(given)
    if isinstance(grid, Every) and budget // grid.n > MAX_CHECKPOINTS:
        raise InputError(f"a budget of {budget:,} holds more than {MAX_CHECKPOINTS:,} checkpoints at {given!r}")
    return grid


def _default_budget(learner: BaseLearner, stream: bool, skips: bool) -> int:
    if not isinstance(learner, Learner):
        return 1_000_000
    if learner.planned_samples is not None:
        return learner.planned_samples
    if skips and "few-mistakes" in learner.offers:
        return 10**18  # the draws between its mistakes are skipped
    if stream:
        return PLAIN_DRAWS if learner.cheap else 100_000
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
