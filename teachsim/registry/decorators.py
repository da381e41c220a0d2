"""The decorators with which users add their own tasks, learners, teachers and proof methods."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from teachsim.core import method
from teachsim.core.exceptions import InputError
from teachsim.core.pairing import as_words
from teachsim.registry.catalog import LEARNERS, TASKS, TEACHERS, Catalog, Entry

F = TypeVar("F", bound=Callable[..., Any])
Source = Callable[..., Any] | str | None
Declared = Iterable[str] | None


def register_task(name: str, source: Source = None) -> Callable[[F], F]:
    """Register a task of your own under a name, so that a spec can refer to it.

    The task is a ``Task`` class, or a function that returns a task. Its parameters become the options of the spec,
    converted to their annotated types. A parameter called ``rng`` instead gets a random generator that the trial's seed
    fixes.

    Args:
        name: What specs call the task. It cannot be the name of a built-in task.
        source: The class or function, or its ``"module:name"``, to register it at once without a decorator.

    Returns:
        A decorator that registers a class or function, and returns it unchanged.

    Examples:
        >>> import teachsim
        >>> @teachsim.register_task("dictator")
        ... def dictator(rng, d: int = 5):
        ...     chosen = rng.integers(d)
        ...     return teachsim.CubeTask(lambda x: x[:, chosen], n_inputs=d)
        >>> teachsim.run("dictator:d=7", "max-margin", "first-counterexample").outcome
        'exact'
    """
    return _register(TASKS, name, source, None, None)


def register_learner(
    name: str, source: Source = None, *, needs: Declared = None, offers: Declared = None
) -> Callable[[F], F]:
    """Register a learner of your own under a name, so that a spec can refer to it.

    The learner takes one of three forms:

    - A subclass of ``Learner`` or ``ActiveLearner``.
    - A function from all the ``Examples`` so far, which may be none, to a hypothesis.
    - A generator function that takes the ``Domain`` and yields queries, as ``ActiveLearner.queries`` does.

    Further parameters become the options of the spec, converted to their annotated types. In either kind of function, a
    parameter called ``rng`` instead gets the learner's random generator.

    Args:
        name: What specs call the learner. It cannot be the name of a built-in learner.
        source: The class or function, or its ``"module:name"``, to register it at once without a decorator.
        needs: Words for what the learner requires of the task or the teacher, such as ``["cube"]``. They replace the
            class's own ``needs``.
        offers: Words for what the learner provides, such as ``["scores"]``. They replace the class's own ``offers``.

    Returns:
        A decorator that registers a class or function, and returns it unchanged.

    Examples:
        >>> import teachsim
        >>> @teachsim.register_learner("common-bits", offers=["linear", "scores"])
        ... def common_bits(examples):
        ...     needed = examples.inputs[examples.labels == 1].all(axis=0)
        ...     return teachsim.Linear(needed, bias=-needed.sum())
        >>> teachsim.run("threshold:weights=1/0/1,bias=-2", "common-bits", "worst-counterexample").samples
        1
    """
    return _register(LEARNERS, name, source, needs, offers)


def register_teacher(
    name: str, source: Source = None, *, needs: Declared = None, offers: Declared = None
) -> Callable[[F], F]:
    """Register a teacher of your own under a name, so that a spec can refer to it.

    The teacher is a function from a ``View`` to the inputs to show next, or a class whose instances are called in that
    way. Further parameters become the options of the spec, converted to their annotated types.

    Args:
        name: What specs call the teacher. It cannot be the name of a built-in teacher.
        source: The class or function, or its ``"module:name"``, to register it at once without a decorator.
        needs: Words for what the teacher requires of the task or the learner, such as ``["scores"]``. They replace the
            class's own ``needs``.
        offers: Words for what the teacher provides. They replace the class's own ``offers``.

    Returns:
        A decorator that registers a class or function, and returns it unchanged.

    Examples:
        >>> import teachsim
        >>> @teachsim.register_teacher("first-few")
        ... def first_few(view, n: int = 2):
        ...     return view.counterexamples(n)
        >>> teachsim.run("comparator:m=3", "max-margin", "first-few:n=3").outcome
        'exact'
    """
    return _register(TEACHERS, name, source, needs, offers)


def register_method(name: str) -> Callable[[F], F]:
    """Register a proof method of your own. The verifier asks it before the task's own methods, on every task.

    Args:
        name: What verdicts and records call the method.

    Returns:
        A decorator for a function of a task and a hypothesis. That function returns a ``teachsim.Method``, or None if
        the method does not apply to them.

    Examples:
        A method that finds an error at the input of all zeros, and otherwise leaves the question to the others:

        >>> import teachsim
        >>> class TryZeros(teachsim.Method):
        ...     def __init__(self, task, hypothesis):
        ...         self.task, self.hypothesis = task, hypothesis
        ...     def witness(self):
        ...         zeros = self.task.examples(self.task.as_inputs("0" * self.task.n_inputs))
        ...         if (self.task.contains(zeros.inputs) & self.task.mistakes(self.hypothesis, zeros)).any():
        ...             return zeros.inputs
        ...         raise teachsim.Intractable("only the input of all zeros was tried")
        >>> @teachsim.register_method("try-zeros")
        ... def try_zeros(task, hypothesis):
        ...     return TryZeros(task, hypothesis) if "cube" in task.offers else None
        >>> teachsim.verify("comparator:m=2", "comparator:m=2,strict=true").method
        'try-zeros'
    """
    if not isinstance(name, str):
        raise InputError('give the method a name, as in @register_method("my-method")')

    def decorator(make: F) -> F:
        method.REGISTERED[name] = make
        return make

    return decorator


def _register(catalog: Catalog, name: str, source: Source, needs: Declared, offers: Declared) -> Callable[[F], F]:
    def decorator(decorated: Any) -> Any:
        catalog.add(name, Entry(decorated, _as_set(needs), _as_set(offers)))
        return decorated

    if source is not None or not isinstance(name, str):
        decorator(source)
    return decorator


def _as_set(declared: Declared) -> frozenset[str] | None:
    return None if declared is None else as_words(declared)
