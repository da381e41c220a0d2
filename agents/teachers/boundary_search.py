"""A teacher that finds telling errors from the target and the learner's predictions alone."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import Accepted, Intractable
from teachsim.core.hypothesis import Hypothesis, Predictor, predictions
from teachsim.core.learner import BaseLearner
from teachsim.core.numbers import as_count
from teachsim.core.target import in_domain
from teachsim.core.task import Task
from teachsim.core.teacher import Teacher, View

_BATCH = 256
_RATED, _PARENTS = 32, 4
"""In each generation, the most new errors that are rated, and the best ones that are bred from."""
_REMEMBERED = 256
_MOST_NEIGHBOURS = 128
_EXTRA_BATCHES = 8
"""The further batches that are drawn from the hardest level, in each pass that has found no error."""


class BoundarySearch(Teacher):
    """An error near the target's boundary and deep on the hypothesis's wrong side, found with predictions alone.

    The teacher looks for errors in the task's levels, the hardest first. It rates an error by its neighbours, which are
    the inputs one bit flip away. The error gets a point for each neighbour whose true label differs from its own true
    label, and a point for each neighbour whose predicted label does. The teacher then breeds new errors by mutating the
    best ones, and shows the best of all. Every prediction that it asks for counts as a probe.

    Args:
        probes: After this many probes in one round without an error, the teacher accepts the hypothesis, which may be
            wrong.
        patience: Breeding stops after this many generations without a better error. With 0 there is no breeding.
    """

    needs = frozenset({"cube"})
    offers = frozenset({"sampled-equivalence"})

    def __init__(self, probes: int = 200_000, patience: int = 2) -> None:
        self._probes, self._patience = as_count(probes, "probes", 1, 10**18), as_count(patience, "patience", 0, 1000)

    def start(self, task: Task, learner: BaseLearner) -> None:
        self._earlier_errors = task.input_space.empty()
        self._hardest_first: tuple[str, ...] | None = None

    def __call__(self, view: View) -> Inputs:
        counted = _CountedPredictions(view)
        hypothesis = Predictor(counted, view.task.output_space)  # the search below can reach nothing else of it
        for inputs in self._suspects(view, hypothesis):
            if len(errors := _errors_among(view.task, hypothesis, inputs, self._probes - counted.total)):
                break
            if counted.total >= self._probes:
                raise Accepted(f"the teacher found no error among {counted.total:,} predictions")
        best = self._breed_best(view.task, hypothesis, errors, view.rng)
        self._earlier_errors = np.concatenate([best, self._earlier_errors])[:_REMEMBERED]
        return best[:1]

    def _suspects(self, view: View, hypothesis: Hypothesis) -> Iterator[Inputs]:
        task, rng = view.task, view.rng
        levels = self._hardest_first = self._hardest_first or _hardest_first(task)
        earlier = self._earlier_errors if len(self._earlier_errors) else None
        while True:
            yield from (task.sample(_BATCH, rng, level) for level in levels)
            yield self._earlier_errors
            yield from task.suspect_inputs(hypothesis, task.sample(_BATCH, rng, levels[0]), earlier, rng)
            yield from (task.sample(_BATCH, rng, levels[0]) for _ in range(_EXTRA_BATCHES))

    def _breed_best(self, task: Task, hypothesis: Hypothesis, errors: Inputs, rng: np.random.Generator) -> Inputs:
        """The best few errors, the best first, after breeding from these."""
        flips = _single_flips(errors.shape[1], rng)
        rated, ratings = errors[:0], np.zeros(0, np.int64)
        without_gain = 0
        while True:
            record = ratings.max(initial=-1)
            new = _distinct(np.concatenate([rated, errors]))[len(rated) :][:_RATED]
            rated = np.concatenate([rated, new])
            ratings = np.concatenate([ratings, _opposed_neighbours(task, hypothesis, new, flips)])
            best = rated[np.argsort(-ratings, kind="stable")[:_PARENTS]]
            without_gain = 0 if ratings.max() > record else without_gain + 1
            if without_gain >= self._patience:
                return best
            errors = _errors_among(task, hypothesis, _children(best, rng))


class _CountedPredictions:
    """The hypothesis as a plain function, of which each input is a probe."""

    def __init__(self, view: View) -> None:
        self._view, self.total = view, 0

    def __call__(self, inputs: Inputs) -> Labels:
        self.total += len(inputs)
        self._view.count_probes(len(inputs))
        return predictions(self._view.hypothesis, inputs, self._view.task.output_space)


def _hardest_first(task: Task) -> tuple[str, ...]:
    """The task's levels or, where it has none within reach, its default distribution."""
    try:
        return task.levels[::-1] or task.distributions[:1]
    except Intractable:
        return task.distributions[:1]


def _errors_among(task: Task, hypothesis: Hypothesis, inputs: Inputs, most_tried: int = _BATCH) -> Inputs:
    inputs = inputs[in_domain(task, inputs)][: max(most_tried, 0)]
    return inputs[task.mistakes(hypothesis, task.examples(inputs))] if len(inputs) else inputs


def _single_flips(n_bits: int, rng: np.random.Generator) -> Inputs:
    """A mask for each bit or, on a wide input, for a random choice of them."""
    return np.asarray(rng.permutation(n_bits)[:_MOST_NEIGHBOURS, None] == np.arange(n_bits), np.int8)


def _opposed_neighbours(task: Task, hypothesis: Hypothesis, inputs: Inputs, flips: Inputs) -> NDArray[np.int64]:
    """Rate each input: count its neighbours whose true label, and those whose prediction, differs from its label."""
    neighbours = (inputs[:, None] ^ flips).reshape(-1, inputs.shape[1])
    if not len(neighbours) or not (labelled := in_domain(task, neighbours)).any():
        return np.zeros(len(inputs), np.int64)
    neighbours, owners = neighbours[labelled], np.flatnonzero(labelled) // len(flips)
    space, own_labels = task.output_space, task.examples(inputs).labels[owners]
    by_target = space.differ(task.examples(neighbours).labels, own_labels)
    by_hypothesis = space.differ(hypothesis.predict(neighbours), own_labels)
    return np.bincount(np.concatenate([owners[by_target], owners[by_hypothesis]]), minlength=len(inputs))


def _children(parents: Inputs, rng: np.random.Generator) -> Inputs:
    """Copies of the parents, half of them crossed with another, with about one to four bits flipped."""
    first, second = parents[rng.integers(len(parents), size=(2, _BATCH))]
    crossed = rng.random(first.shape) < rng.choice([0, 0.5], (_BATCH, 1))
    flipped = rng.random(first.shape) < rng.integers(1, 5, (_BATCH, 1)) / max(first.shape[1], 8)
    return np.asarray(np.where(crossed, second, first) ^ flipped)


def _distinct(inputs: Inputs) -> Inputs:
    """Drop the repeated inputs, and keep the order of the rest."""
    places: dict[bytes, int] = {}
    for place, row in enumerate(inputs):
        places.setdefault(row.tobytes(), place)
    return inputs[list(places.values())]
