"""Checking one model against one task."""

import os
from collections.abc import Mapping
from dataclasses import replace

from teachsim.core.errors import InputError
from teachsim.core.hypothesis import Hypothesis, Predictor, as_hypothesis
from teachsim.core.task import Task
from teachsim.core.verdict import Verdict
from teachsim.cube.formula import Combined, Formula
from teachsim.readers.model import is_model_source, model_from_json, read_model
from teachsim.running import make_task
from teachsim.tasks.cube import CubeTask
from teachsim.tasks.functions import bit_parameters
from teachsim.tasks.matching import match_inputs


def verify(task: object, model: object, *, seed: int = 0) -> Verdict:
    """Prove that a model is right on the task's whole domain, or find an input on which it is not.

    The model is a hypothesis, a function of a batch or of single bits, MODEL JSON (a dict, its text or a file), or
    another task. One that has the task's input names is matched by name. The seed picks a task that is drawn at random.

    >>> verify("comparator:m=64", "comparator:m=64,strict=true").status
    'refuted'
    """
    target = make_task(task, seed=seed)
    if isinstance(model, Mapping):
        model = model_from_json(model)
    elif isinstance(model, str | os.PathLike):
        model = read_model(model) if is_model_source(model) else make_task(model, seed=seed)
    elif not hasattr(model, "predict") and len(bit_parameters(model)) > 1:
        model = make_task(model)
    if isinstance(target, CubeTask):
        model = match_inputs(target, model)
    if isinstance(model, Task):
        return _compare_tasks(target, model)
    return target.errors(as_hypothesis(model)).verdict()


def _compare_tasks(target: Task, model: Task) -> Verdict:
    if model.n_inputs != target.n_inputs:
        raise InputError(f"the model has {model.n_inputs} inputs and the task {target.n_inputs}")
    verdict = target.errors(_completed(model, 0)).verdict()
    if verdict.status != "exact" or (isinstance(model, CubeTask) and model.structure.domain is None):
        return verdict
    # A model with don't-cares is exact only if it is so however they are filled in.
    verdict = target.errors(_completed(model, 1)).verdict()
    return replace(verdict, detail="the model leaves this input open") if verdict.status == "refuted" else verdict


def _completed(model: Task, fill: int) -> Hypothesis:
    """The task's target, with ``fill`` on its don't-cares."""
    if isinstance(model, CubeTask):
        target, domain = model.structure.target, model.structure.domain
        if domain is None:
            return target
        if isinstance(target, Formula) and isinstance(domain, Formula):
            return Combined(lambda on, cares: on | ~cares if fill else on & cares, target, domain)
    return Predictor(lambda x: (model.label(x) & (cares := model.contains(x))) | (~cares & bool(fill)))
