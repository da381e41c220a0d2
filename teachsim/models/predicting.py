"""A model's outputs on inputs that are given as lines of text."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from teachsim.core.bit_vectors import Bits
from teachsim.core.costly import CostlyHypothesis
from teachsim.core.examples import Inputs
from teachsim.core.exceptions import InputError
from teachsim.core.hypothesis import Hypothesis, predictions
from teachsim.core.names import check_positions
from teachsim.core.spaces import Space
from teachsim.core.target import in_domain
from teachsim.core.task import Task
from teachsim.models.language.naming import language_model_in
from teachsim.models.reading import Expected, read_any, read_pair, task_in, whole_model_file

_LINES_AT_ONCE = 4096
NO_LABEL, NO_ANSWER = "-", "?"


def predict_lines(model: object, lines: Iterable[str], task: object = None, seed: int = 0) -> Iterator[str]:
    """One line of output for each line of input. With a ``task``, the model is read as ``verify`` would read it."""
    numbered = enumerate(map(str.strip, lines), 1)
    first = list(islice(numbered, 1))
    width = len(first[0][1]) if first else None  # a file of weights may need it, to tell which way round they are
    predictor, inputs, outputs = _read(model, task, seed, width)
    numbered_again = chain(first, numbered)
    while block := list(islice(numbered_again, _LINES_AT_ONCE)):
        values = []
        for number, text in block:
            try:
                values.append(inputs.parse(text))
            except InputError as error:
                yield from _outputs(predictor, inputs.batch(values), outputs)
                raise InputError(f"line {number}: {error}") from None
        yield from _outputs(predictor, inputs.batch(values), outputs)


def _read(model: object, task: object, seed: int, width: int | None) -> tuple[Hypothesis | Task, Space, Space]:
    if task is not None:
        target, found, _ = read_pair(task, model, seed, None)
        if isinstance(found, Hypothesis):
            return target.as_model(found), target.input_space, target.output_space
        check_positions(found.input_names, target.input_names or (), "the model's inputs")
    elif language_model_in(model):
        raise InputError("a language model needs a task, which puts the inputs into words; name one with --task")
    elif file := whole_model_file(model):
        found = task_in(file, all_outputs=True)
    else:
        found = read_any(model, Expected(width), seed).model
    if found.input_space is None and found.n_inputs is None:
        raise InputError("the model does not say what its inputs are; name its task with --task")
    return found, found.input_space or Bits(found.n_inputs or 0), found.output_space


def _outputs(predictor: Hypothesis | Task, inputs: Inputs, space: Space) -> Iterator[str]:
    if isinstance(predictor, CostlyHypothesis):
        answered = ~predictor.unanswered(inputs)
        answers = map(space.format, predictions(predictor, inputs[answered], space))
        yield from (next(answers) if has_answer else NO_ANSWER for has_answer in answered)
    elif isinstance(predictor, Hypothesis):
        yield from map(space.format, predictions(predictor, inputs, space))
    elif len(inputs):
        inside = in_domain(predictor, inputs)
        labels = map(space.format, predictor.examples(inputs[inside]).labels if inside.any() else ())
        blank = NO_LABEL * (space.size if isinstance(space, Bits) else 1)
        yield from (next(labels) if has_label else blank for has_label in inside)
