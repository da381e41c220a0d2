"""Shrinking a transcript that taught a learner to one from which no example can be dropped."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import InputError, PieceError
from teachsim.core.learner import Learner
from teachsim.core.numbers import as_count
from teachsim.core.target import in_domain
from teachsim.core.task import Task
from teachsim.loop.record import Record
from teachsim.loop.running import make_task, run
from teachsim.registry.building import build_learner


def shrink(task: object, learner: object, transcript: Any, *, seed: int = 0, batch: int | None = None) -> Examples:
    """Reduce the examples that made a learner exact to a subset from which no single example can be dropped.

    The examples are given again to the learner, in their order, with ever smaller stretches left out. The result is
    minimal in that sense, but a smaller teaching set may exist.

    Args:
        task: The task, in any form that ``run`` takes.
        learner: A passive learner, in any form that ``run`` takes.
        transcript: The record of a trial that was run with ``transcript=True``, that record's ``transcript``, an
            ``Examples``, or a batch of inputs.
        seed: The seed of the trial. It is ignored if ``transcript`` is a record, which has its own.
        batch: The number of examples that the learner gets in each round. By default it gets all at once or, if that
            does not make it exact, one at a time.

    Returns:
        The examples that are left, in their original order.

    Raises:
        InputError: The learner is active, or the whole transcript does not make it exact.

    Examples:
        >>> import teachsim
        >>> trial = teachsim.run("comparator:m=3", "max-margin", "iid", transcript=True)
        >>> len(teachsim.shrink("comparator:m=3", "max-margin", trial)) <= 7 < trial.samples
        True
    """
    if isinstance(transcript, Record):
        if transcript.transcript is None:
            raise InputError("the record has no transcript; run the trial with transcript=True")
        seed, transcript = transcript.seed, transcript.transcript[: transcript.samples]
    target = make_task(task, seed=seed)
    if not isinstance((named := build_learner(learner, target)).piece, Learner):
        raise InputError(f"learner {named.name!r} picks its own queries, so a transcript cannot be replayed to it")
    inputs = _inputs_of(target, transcript)
    if batch is not None and as_count(batch, "batch") == 0:
        raise InputError("batch must be at least 1")

    def replay(kept: Inputs, size: int) -> Inputs | None:
        """Teach these inputs, ``size`` at a time. Return those given until the learner was exact, or None."""
        batches: Iterator[Inputs] = (kept[start : start + size] for start in range(0, len(kept), size))
        record = run(target, learner, lambda view: next(batches), seed=seed, budget=len(kept), schedule="every")
        if record.outcome == "error":
            raise PieceError(record.message)
        return kept[: record.samples] if record.outcome == "exact" else None

    for size in [max(len(inputs), 1), 1] if batch is None else [batch]:
        if (taught := replay(inputs, size)) is not None:
            return target.examples(_minimal(taught, lambda kept: replay(kept, size)))  # noqa: B023
    raise InputError("replayed, this transcript does not make the learner exact; check the seed and batch")


def _inputs_of(task: Task, transcript: Any) -> Inputs:
    if isinstance(transcript, Examples):
        transcript = transcript.inputs
    elif isinstance(transcript, Sequence) and transcript and isinstance(transcript[0], Mapping):
        transcript = [task.input_space.parse(example["input"]) for example in transcript]
    inputs = task.as_inputs(transcript)
    return inputs[in_domain(task, inputs)]


def _minimal(kept: Inputs, replay: Callable[[Inputs], Inputs | None]) -> Inputs:
    """Drop ever shorter stretches. Dropping one example can free another, so the last pass repeats."""
    length = len(kept)
    while length > 0:
        length, before = max(1, min(length, len(kept)) // 2), len(kept)
        for start in reversed(range(0, before, length)):
            if start < len(kept) and (taught := replay(np.delete(kept, slice(start, start + length), 0))) is not None:
                kept = taught
        if length == 1 and len(kept) == before:
            break
    return kept
