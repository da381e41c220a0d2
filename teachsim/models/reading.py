"""From whatever a user calls a model to a hypothesis, or to a task that serves as one."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from teachsim.core.bit_vectors import Bits
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis, as_hypothesis, is_torch_module
from teachsim.core.learner import Learner
from teachsim.core.spaces import BIT, Space
from teachsim.core.specs import bind
from teachsim.core.task import Task
from teachsim.cube.formats.other_formats import refuse_other_formats
from teachsim.cube.formats.task_file import TaskFile
from teachsim.cube.tasks.python import bit_parameters
from teachsim.files.tensors import Tensors, is_binary_model, read_tensors, tensors_in
from teachsim.loop.record import Record
from teachsim.loop.running import make_task
from teachsim.models.language.naming import language_model_in, on_task
from teachsim.models.layers import model_from_tensors
from teachsim.models.model_json import is_model_source, model_from_json, open_model, read_json
from teachsim.models.onnx.reading import is_onnx, read_onnx
from teachsim.models.predictors import as_predictor, check_outputs
from teachsim.models.saving import is_saved_learner, learner_from, open_saved
from teachsim.models.state_dicts import tensors_in_json
from teachsim.models.task_files import file_task, open_task_file
from teachsim.registry.building import options_of, task_spec

_DATA = str, os.PathLike, Mapping, Task, Hypothesis


class Model(NamedTuple):
    model: Hypothesis | Task
    reading: str | None = None
    """How it was read, where that took an assumption."""


class Expected(NamedTuple):
    """What is known of the task that a model is for."""

    n_inputs: int | None = None
    input_names: tuple[str, ...] | None = None
    output_space: Space = BIT
    input_space: Space | None = None
    outputs_in_file: int = 1
    """If the task is the first output of a file, how many that has. A model with as many stands for them all."""


def read_pair(
    task: object, model: object, seed: int, outputs: str | None, is_costly: bool = False
) -> tuple[Task, Hypothesis | Task, str | None]:
    """A task and a model to compare, and how the model was read.

    A file that is named with no ``output=`` stands for all its outputs if the other side is such a file too, or has
    several outputs. Otherwise it stands for its first. A model that ``is_costly`` is not run to find its structure.
    """
    task_file = whole_file(task)
    target = task_in(task_file, all_outputs=False) if task_file else make_task(task, seed=seed)
    if language_model := language_model_in(model):
        _refuse_outputs(outputs)
        return target, on_task(language_model, target), None
    if model_file := whole_model_file(model):
        _refuse_outputs(outputs)
        takes_all = task_file is not None or isinstance(target.output_space, Bits)
        candidate = Model(task_in(model_file, takes_all))
    else:
        inputs = None if is_costly and isinstance(target.input_space, Bits) else target.input_space
        in_file = task_file.functions.n_outputs if isinstance(task_file, TaskFile) else 1
        expected = Expected(target.n_inputs, target.input_names, target.output_space, inputs, in_file)
        candidate = read_any(model, expected, seed, outputs)
    if task_file and (model_file or isinstance(candidate.model.output_space, Bits)):
        target = task_in(task_file, all_outputs=True)
    return target, *candidate


def task_in(file: TaskFile | Task, all_outputs: bool) -> Task:
    """All outputs of a file, or its first. A file of words is one task already."""
    if isinstance(file, Task):
        return file
    return file.all_outputs() if all_outputs else file.one_output(0)


def whole_file(given: object) -> TaskFile | Task | None:
    """Open the file that a task's spec or path names. Return None if it names no file, or chooses an output."""
    if not isinstance(given, str | os.PathLike):
        return None
    if (spec := task_spec(given)).name != "file" or "output" in spec.options:
        return None
    return open_task_file(**bind(spec, options_of("task", file_task)))


def whole_model_file(given: object) -> TaskFile | Task | None:
    """Do as ``whole_file`` for a model, but return None for a file of weights or of MODEL JSON."""
    return None if isinstance(given, str | os.PathLike) and is_model_source(given) else whole_file(given)


def read_any(model: object, expected: Expected, seed: int = 0, outputs: str | None = None) -> Model:
    if isinstance(model, Record):
        model = {"hypothesis": model.hypothesis}
    check_outputs(outputs)
    is_learned = isinstance(model, Learner)
    if isinstance(model, Learner):
        _check_order(model, expected)
        model = _hypothesis_of(model)
    if is_torch_module(model):
        from teachsim.models.pytorch.modules import read_module

        return Model(*read_module(model, outputs, expected.output_space, expected.input_space, is_learned))
    if isinstance(model, str | os.PathLike) and is_model_source(model):
        return _read_file(model, expected, outputs)
    if not (isinstance(model, _DATA) or is_function_of_bits(model)):
        return Model(as_predictor(model, outputs, expected.output_space))
    _refuse_outputs(outputs)
    if isinstance(model, Task | Hypothesis):
        return Model(model)
    if isinstance(model, Mapping):
        return _from_mapping(model, expected)
    return Model(make_task(model, seed=seed))


def is_function_of_bits(model: object) -> bool:
    """Whether the model is a function with a parameter for each bit, instead of one for a batch."""
    takes_batches = isinstance(model, _DATA) or hasattr(model, "predict") or is_torch_module(model)
    return not takes_batches and len(bit_parameters(model)) > 1


def read_task_or_model(given: str, seed: int = 0) -> Hypothesis | Task:
    """The task that a spec or a file stands for, or else the model in that file or JSON text."""
    try:
        return make_task(given, seed=seed)
    except InputError:
        was_pipe = os.path.exists(location := os.path.expanduser(given)) and not os.path.isfile(location)
        if was_pipe or not (open_saved(given) or is_model_source(given)):
            raise
    if given.lower().endswith(".json"):
        refuse_other_formats(open_model(given), "in the manual")  # a netlist in JSON
    return read_any(given, Expected(), seed).model


def _refuse_outputs(outputs: str | None) -> None:
    if outputs is not None:
        raise InputError(
            "outputs is only for functions of a batch, PyTorch modules, ONNX files and objects with a predict method"
        )


def _check_order(learner: Learner, expected: Expected) -> None:
    names, wanted = getattr(getattr(learner, "domain", None), "input_names", None), expected.input_names
    if names and wanted and names != wanted and sorted(names) == sorted(wanted):
        raise InputError(f"the learner was trained with the task's inputs in another order: {', '.join(names)[:200]}")


def _hypothesis_of(learner: Learner) -> object:
    try:
        return learner.hypothesis()
    except AttributeError as error:  # its state is made in start
        raise InputError(
            f"the learner has no hypothesis ({error}); if it has not been started, run a trial with it first"
        ) from error


def _from_mapping(given: Any, expected: Expected) -> Model:
    """A state dict, with arrays or with lists, or else MODEL JSON."""
    is_mapping = isinstance(given, Mapping) and "weights" not in given
    if is_mapping and (tensors := tensors_in(given) or tensors_in_json(given)):
        return _from_tensors(tensors, expected)
    return Model(model_from_json(given))


def _from_tensors(tensors: Tensors, expected: Expected) -> Model:
    return Model(*model_from_tensors(tensors, expected.n_inputs, expected.output_space, expected.outputs_in_file))


def _read_file(given: str | os.PathLike[str], expected: Expected, outputs: str | None) -> Model:
    source = open_saved(given) or open_model(given)
    if not is_onnx(source):
        _refuse_outputs(outputs)
    if is_saved_learner(source.data):
        learner = learner_from(source)
        _check_order(learner, expected)
        return Model(as_hypothesis(learner.hypothesis(), expected.output_space, expected.input_space))
    if not (is_binary_model(source.data) or is_onnx(source)):
        if source.suffix in (".npz", ".safetensors") and source.data[:1] not in b"{":
            raise source.error(f"this is not a {source.suffix} file")
        return read_json(source, lambda parsed: _from_mapping(parsed, expected))
    try:
        if is_onnx(source):
            return Model(*read_onnx(source, expected.output_space if expected.input_names else None, outputs))
        return _from_tensors(read_tensors(source.data), expected)
    except InputError as error:
        raise source.error(str(error)) from None
