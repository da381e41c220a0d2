"""Recognising a language model among the things that users call a model."""

import inspect

from teachsim.core.exceptions import InputError
from teachsim.core.task import Task, domain_of
from teachsim.models.language.answering import Answering
from teachsim.models.language.learner import LanguageModel
from teachsim.registry.building import build_learner
from teachsim.registry.catalog import LEARNERS, TASKS


def language_model_in(given: object) -> LanguageModel | None:
    """The object itself, or what the spec ``lm:...`` or the name of a user's registered subclass stands for."""
    if isinstance(given, str):
        name = given.partition(":")[0].strip()
        if name in TASKS or name not in LEARNERS or (name in LEARNERS.built_in and name != "lm"):
            return None
        source = LEARNERS.find(name).load()
        if inspect.isclass(source) and issubclass(source, LanguageModel):
            given = build_learner(given).piece
    return given if isinstance(given, LanguageModel) else None


def on_task(model: LanguageModel, task: Task) -> Answering:
    """The hypothesis that asks the model this task's questions."""
    try:
        return model.answering(domain_of(task))
    except InputError as error:
        raise InputError(f"the language model: {error}") from None
