"""Optax's optimisers, by name."""

import inspect
from functools import cache
from typing import Any, NoReturn

import optax

from teachsim.core.exceptions import InputError, unknown


@cache
def _factories() -> dict[str, Any]:
    """Optax's optimisers that need no argument other than a learning rate, by name."""
    found = {}
    for name, factory in inspect.getmembers(optax, inspect.isfunction):
        parameters = inspect.signature(factory).parameters
        required = {key for key, parameter in parameters.items() if parameter.default is parameter.empty}
        if factory.__module__ == optax.adam.__module__ and required <= {"learning_rate"}:
            found[name] = factory
    return found


@cache  # equal options give the same object, and so the same compilation
def named_optimizer(name: str, learning_rate: float, weight_decay: float | None) -> optax.GradientTransformation:
    """Build ``optax.<name>``. An optimiser that finds its own step, such as ``lbfgs``, ignores the learning rate."""
    if name not in _factories():
        raise unknown("optimizer", name, _factories())
    accepted = inspect.signature(_factories()[name]).parameters
    options = {"learning_rate": learning_rate} if "learning_rate" in accepted and name != "lbfgs" else {}
    if weight_decay is not None:
        if "weight_decay" not in accepted:
            raise InputError(f"optimizer {name!r} has no weight_decay; adamw has")
        options["weight_decay"] = weight_decay
    return _factories()[name](**options)


def _refuse_to_train(*_: Any, **__: Any) -> NoReturn:
    raise InputError(
        "its optimizer was an object, which no file holds; to train on, use load_learner(path, optimizer=...)"
    )


MISSING_OPTIMIZER = optax.GradientTransformation(_refuse_to_train, _refuse_to_train)
"""What a loaded learner has in place of an optimiser that was an object."""
