"""Metrics: a user's own measurements of a trial, which it records at its checkpoints and at its end."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, PieceError, describe_exception
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.specs import Spec, bind, with_keywords
from teachsim.core.task import Task
from teachsim.core.verdict import Verdict
from teachsim.loop.record import plain_json
from teachsim.registry.building import options_of
from teachsim.registry.catalog import Catalog, Entry

F = TypeVar("F", bound=Callable[..., Any])
METRICS = Catalog("metric", {})


@dataclass(frozen=True)
class Snapshot:
    """The state of a trial at one checkpoint, which is what a metric is called with.

    Attributes:
        task: The task. The labels that a metric takes from it are not counted as samples.
        hypothesis: The hypothesis that the learner held after ``samples`` examples.
        verdict: The verifier's verdict on that hypothesis.
        samples: The number of samples at this checkpoint.
        budget: The most samples that the trial may use.
        final: Whether this is the end of the trial. A costly metric can return None until then.
        rng: A random generator that the trial's seed fixes, and that no piece shares. It starts afresh at each call, so
            a metric draws the same test inputs at every checkpoint.
    """

    task: Task
    hypothesis: Hypothesis
    verdict: Verdict
    samples: int
    budget: int
    final: bool
    rng: np.random.Generator


def register_metric(name: str) -> Callable[[F], F]:
    """Register a measurement of your own under a name, so that a sweep or a command can ask for it.

    Args:
        name: What specs call the metric.

    Returns:
        A decorator for a function from a ``Snapshot`` to any JSON value, or for a class whose instances are called in
        that way. Further parameters become options of the spec. If the class has a method ``observe(examples)``, the
        trial calls it with each batch that the learner receives.

    Examples:
        >>> import teachsim
        >>> @teachsim.register_metric("accuracy")
        ... def accuracy(snapshot, n: int = 1000):
        ...     inputs = snapshot.task.sample(n, snapshot.rng, "uniform")
        ...     return (snapshot.hypothesis.predict(inputs) == snapshot.task.label(inputs)).mean()
        >>> teachsim.run("comparator:m=3", "max-margin", "iid", metrics="accuracy:n=50").metrics
        {'accuracy:n=50': 1.0}
    """
    if not isinstance(name, str):
        raise InputError('give the metric a name, as in @register_metric("my-metric")')

    def decorator(source: F) -> F:
        METRICS.add(name, Entry(source))
        return source

    return decorator


class Metrics:
    """The metrics of one trial, by name.

    Args:
        given: A spec, a function or a class, or a list of those, or a dictionary that names them.
        rng: Makes the random numbers for one call of a metric.
    """

    def __init__(self, given: object, rng: Callable[[], np.random.Generator]) -> None:
        self._rng = rng
        self._by_name: dict[str, Callable[[Snapshot], Any]] = {}
        for name, metric in _named(given):
            if name in self._by_name:
                raise InputError(f"two metrics are called {name!r}; name them in a dictionary")
            self._by_name[name] = _build(name, metric)
        self._observers = {name: metric.observe for name, metric in self._by_name.items() if hasattr(metric, "observe")}

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def observe(self, examples: Examples) -> None:
        for name, observe in self._observers.items():
            with _blaming(name, PieceError):
                observe(examples)

    def measure(self, snapshot: Callable[[np.random.Generator], Snapshot]) -> dict[str, Any]:
        """Call each metric, and return the values by name. ``snapshot`` makes a metric's argument from a generator."""
        values = {}
        for name, metric in self._by_name.items():
            with _blaming(name, PieceError):
                values[name] = _strict_json(metric(snapshot(self._rng())))
        return values


def _named(given: object) -> Iterator[tuple[str, object]]:
    if isinstance(given, Mapping):
        yield from ((str(name), metric) for name, metric in given.items())
    elif given is not None:
        for metric in given if isinstance(given, list | tuple) else [given]:
            own_name = metric if isinstance(metric, str) else getattr(metric, "__name__", type(metric).__name__)
            yield METRICS.name_of(metric) or own_name, metric


def _build(name: str, given: object) -> Callable[[Snapshot], Any]:
    source: Any = given
    options = {}
    if isinstance(given, str):
        spec = Spec.parse(given)
        source = METRICS.find(spec.name).load()
        options = bind(spec, with_keywords(options_of("metric", source), source, spec))
    with _blaming(name, InputError):
        if inspect.isclass(source):
            metric = source(**options)
        else:
            own = deepcopy(source) if hasattr(source, "observe") else source  # or it would add up several trials
            metric = partial(own, **options) if options else own
    if not callable(metric):
        raise InputError(f"metric {name!r} must be a spec, a function of a snapshot, or a class with __call__")
    return metric


@contextmanager
def _blaming(name: str, kind: type[Exception]) -> Iterator[None]:
    """Report any exception as the metric's fault. That includes ``Stalled``, or a metric could choose the outcome."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise kind(f"metric {name!r} raised {describe_exception(error)}") from error


def _strict_json(value: Any) -> Any:
    """Convert a value to JSON that any program can read: keys become text, and NaN and the infinities null."""
    return json.loads(json.dumps(plain_json(_with_plain_keys(value))), parse_constant=lambda _: None)


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _with_plain_keys(part) for key, part in value.items()}
    return [_with_plain_keys(part) for part in value] if isinstance(value, list | tuple) else value
