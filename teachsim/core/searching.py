"""Where to look for errors when each look is costly. No search here asks the hypothesis where to go."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from teachsim.core.bit_vectors import Bits
from teachsim.core.examples import Inputs, Labels
from teachsim.core.exceptions import Intractable
from teachsim.core.hypothesis import Predictor
from teachsim.core.spaces import BitCoded
from teachsim.core.target import Target, in_domain

_OF_EACH_KIND, _BISECTED = 4, 16


def random_inputs(task: Target, n: int, rng: np.random.Generator) -> Inputs:
    """Independent draws from the task's default distribution, which is uniform wherever the domain allows."""
    return _drawn(task, n, rng, task.distributions[0])


def hard_inputs(task: Target, rng: np.random.Generator) -> Iterator[Inputs]:
    """Yield endless small batches of the kinds of input on which a model that is mostly right tends to be wrong.

    They come in turn from the task's ``adversarial`` distribution, from its levels with the hardest first, and from its
    ``suspect_inputs``. The suspects are sought around the target's own decision boundary, which costs no query.
    """
    kinds = ["adversarial"] if "adversarial" in task.distributions else []
    with suppress(Intractable):
        kinds += reversed(task.levels)
    target = Predictor(partial(_closed_labels, task), task.output_space)
    while True:
        for kind in kinds:
            yield _drawn(task, _OF_EACH_KIND, rng, kind)
        drawn = random_inputs(task, _BISECTED, rng)
        # A bisection's last batch is the nearest to the boundary.
        *_, suspects = drawn, *task.suspect_inputs(target, drawn, None, rng)
        yield suspects[in_domain(task, suspects)]


def simpler_inputs(task: Target, error: Inputs) -> Inputs | None:
    """Return the inputs of the domain that are one step simpler than ``error``.

    Bit vectors with fewer ones are simpler.
    """
    simpler = task.simpler_inputs(error[0])
    # Without a ``contains`` of the task's own, clearing bits could lead out of the domain unnoticed.
    knows_its_domain = getattr(task.contains, "__func__", None) is not Target.contains
    if simpler is None and isinstance(task.input_space, Bits) and knows_its_domain:
        ones = np.flatnonzero(error[0])
        # Long stretches come first, since each try is a query.
        sizes = sorted({len(ones) >> halvings for halvings in range(len(ones).bit_length())}, reverse=True)
        stretches = [ones[start : start + size] for size in sizes for start in range(0, len(ones), size)]
        simpler = np.repeat(error, len(stretches), axis=0)
        for row, stretch in zip(simpler, stretches, strict=True):
            row[stretch] = 0
    return None if simpler is None or len(simpler) == 0 else simpler[in_domain(task, simpler)]


def _drawn(task: Target, n: int, rng: np.random.Generator, distribution: str) -> Inputs:
    inputs = task.as_inputs(task.sample(n, rng, distribution))
    return inputs[in_domain(task, inputs)]


def _closed_labels(task: Target, inputs: Inputs) -> Labels:
    """The target's labels as a model could give them, with 0 for a bit that is a don't-care."""
    labels, space = task.examples(inputs).labels, task.output_space
    return space.from_bits(space.to_bits(labels).clip(0)) if isinstance(space, BitCoded) else labels
