"""From a spec, or from an object, to a task, learner or teacher with a name."""

import inspect
import os
import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar

import numpy as np

from teachsim.core.exceptions import InputError, Intractable, describe_exception
from teachsim.core.learner import ActiveLearner, BaseLearner, Learner
from teachsim.core.pairing import as_words
from teachsim.core.per_output import CopyPerOutput
from teachsim.core.spaces import BIT, BitCoded
from teachsim.core.specs import Spec, bind, parameters, with_keywords
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher
from teachsim.registry.adapters import CallableTeacher, FunctionLearner, GeneratorLearner
from teachsim.registry.builtins import FUNCTION_TASK, STAND_INS
from teachsim.registry.catalog import LEARNERS, TASKS, TEACHERS, Catalog, Entry

T = TypeVar("T")
_OPTION = re.compile(r"[\w-]+\s*=(?![=>])")


@dataclass(frozen=True)
class Named(Generic[T]):
    name: str
    piece: T


@lru_cache(maxsize=256)
def options_of(kind: str, source: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return the parameters that a spec may set, which are all but those that the trial fills in."""
    found = list(parameters(source).items())
    if kind != "task" and not inspect.isclass(source):
        found = found[1:]  # the view, the examples or the domain
    return {name: parameter for name, parameter in found if name != "rng"}


def task_spec(given: str | os.PathLike[str]) -> Spec:
    """Parse a task's spec, or make the spec for a file's path.

    A registered name wins over a file of the same name, which ``./name`` still reaches. ``formula:a & b`` is short for
    ``formula:text=a & b``.
    """
    text = os.fspath(given)
    name, _, rest = (part.strip() for part in text.partition(":"))
    registered = isinstance(given, str) and name in TASKS
    if registered and name == "formula" and rest and not _OPTION.match(rest):
        return Spec.parse(f"formula:text={rest}")
    if not registered and (os.path.exists(text) or any(sign in text.partition("=")[0] for sign in "./\\")):
        return Spec("file", {"path": text})
    return Spec.parse(text)


def build_task(given: object, rng: np.random.Generator) -> Named[Task]:
    if isinstance(given, Task):
        return Named(_name_of(given), given)
    if callable(given):
        return Named(_name_of(given), Entry(FUNCTION_TASK).load()(given))
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a task is a spec, a path, a function of bits or a Task, not {type(given).__name__}")
    spec = task_spec(given)
    source = TASKS.find(spec.name).load()
    options = bind(spec, options_of("task", source))
    task = _construct("task", spec, source, {**options, "rng": rng} if _is_seeded(source) else options)
    if not isinstance(task, Task):
        raise InputError(f"task {spec.name!r} must make a Task, such as a CubeTask, not {type(task).__name__}")
    return Named(os.fspath(given), task)


def depends_on_seed(task: str | os.PathLike[str]) -> bool:
    return _is_seeded(TASKS.find(task_spec(task).name).load())


@lru_cache(maxsize=256)
def _is_seeded(source: Callable[..., Any]) -> bool:
    return "rng" in parameters(source)


def learner_spec(given: str, task: Task | None) -> Spec:
    """Parse a learner's spec. A name such as ``transformer`` stands for another learner on some kinds of task."""
    spec = Spec.parse(given)
    for (name, offer), stand_in in STAND_INS.items():
        if name == spec.name and task is not None and offer in task.offers:
            return Spec(stand_in, spec.options)
    return spec


def build_learner(given: object, task: Task | None = None) -> Named[BaseLearner]:
    name, made, entry = _build(LEARNERS, given, learner_spec(given, task) if isinstance(given, str) else None)
    if isinstance(made, Learner | ActiveLearner):
        learner: BaseLearner = made
    elif hasattr(made, "fit") and hasattr(made, "get_params"):  # a scikit-learn estimator
        learner = _construct("learner", Spec(name, {}), LEARNERS.find("sklearn").load(), {"model": made})
        name = " ".join(repr(made).split())
    elif inspect.isgeneratorfunction(made):
        learner = GeneratorLearner(made)
    elif callable(made):
        learner = FunctionLearner(made)
    else:
        raise InputError(f"learner {name!r} must be a function, a teachsim.Learner or a teachsim.ActiveLearner")
    _declare(learner, entry)
    outputs = BIT if task is None else task.output_space
    if (
        isinstance(learner, Learner)
        and isinstance(outputs, BitCoded)
        and outputs.kind not in {BIT.kind, *learner.offers}
    ):
        learner = CopyPerOutput(learner)
    return Named(name, learner)


def build_teacher(given: object) -> Named[Teacher]:
    name, made, entry = _build(TEACHERS, given)
    if not callable(made):
        raise InputError(f"teacher {name!r} must be a function of the view, or have a method __call__(self, view)")
    if (made is given or made is entry.source) and getattr(type(made), "start", Teacher.start) is Teacher.start:
        made = _copy_of(made, name)
    teacher = made if isinstance(made, Teacher) else CallableTeacher(made)
    _declare(teacher, entry)
    return Named(name, teacher)


def _copy_of(teacher: T, name: str) -> T:
    """Copy a teacher that has no ``start`` method, or it would carry its state from one trial into the next."""
    try:
        return deepcopy(teacher)
    except Exception as error:
        raise InputError(f"teacher {name!r} has no start method, and cannot be copied: {error}") from error


def _build(catalog: Catalog, given: Any, spec: Spec | None = None) -> tuple[str, Any, Entry]:
    if isinstance(given, str):
        name, spec = given, spec or Spec.parse(given)
        entry = catalog.find(spec.name)
    else:
        # A registered function that is passed as an object keeps its name and what it declared.
        registered = catalog.name_of(given)
        name, entry = (_name_of(given), Entry(given)) if registered is None else (registered, catalog.find(registered))
        spec = Spec(name, {})
        if not inspect.isclass(given):
            return name, given, entry
    source = entry.load()
    options = bind(spec, with_keywords(options_of(catalog.kind, source), source, spec))
    if inspect.isclass(source):
        return name, _construct(catalog.kind, spec, source, options), entry
    return name, partial(source, **options) if options else source, entry


def _construct(kind: str, spec: Spec, source: Callable[..., Any], options: dict[str, Any]) -> Any:
    try:
        return source(**options)
    except (InputError, Intractable) as error:
        raise InputError(str(error) if spec.name == "file" else f"{kind} {spec.name!r}: {error}") from None
    except Exception as error:
        raise InputError(f"{kind} {spec.name!r} could not be made: {describe_exception(error)}") from error


def _declare(piece: BaseLearner | Teacher, entry: Entry) -> None:
    piece.needs = as_words(piece.needs) if entry.needs is None else entry.needs
    piece.offers = as_words(piece.offers) if entry.offers is None else entry.offers


def _name_of(given: object) -> str:
    return str(getattr(given, "name", None) or getattr(given, "__name__", type(given).__name__))
