"""The random draws that move a max-margin learner, and their places in the stream, without the draws between them.

A draw moves the learner only if its margin is below 1. One that was harmless when it came may still move a later
solution, so it cannot be forgotten. It can stay unknown, however, until some solution depends on it.

Let draws arrive at random times, one in each unit of time on average. For the current solution, only the arrivals
with a margin below 1 are generated, from time 0 on. Those that an earlier search would have found are discarded. The
first that is left joins the examples, whether it lies in the past or in the future, and the search starts again with
the new solution. At the end, the arrivals that no search has seen are counted, which turns times into places.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from teachsim.core.examples import Examples, Inputs
from teachsim.core.exceptions import Intractable
from teachsim.core.learner import Learner, Unrealizable
from teachsim.core.task import Task
from teachsim.cube.functions.diagram import Odds
from teachsim.cube.functions.linear import Linear, nearest_float
from teachsim.cube.proofs.cheap_paths import CheapPaths, Proposals, check_paths
from teachsim.cube.proofs.paths import ClassPaths

_PRACTICE_HITS = 3
_LATEST = 10**300


class Region(NamedTuple):
    """A part of a distribution. An input's chance is ``unit`` times the weights that ``odds`` gives its bits."""

    unit: Fraction
    classes: tuple[ClassPaths, ClassPaths]
    odds: Odds | None = None


def decisive_draws(
    task: Task, distribution: str, regions: Sequence[Region], learner: Learner, most: int, rng: np.random.Generator
) -> Iterator[tuple[int, Inputs]]:
    """Those of the next ``most`` draws that can move the learner, each with the number of draws since the one before.

    Raises ``Intractable`` at once if the regions are out of reach. If a limit is met later, the iterator raises it in
    place of the first draw that is not known.
    """
    for region in regions:
        for paths in region.classes:
            check_paths(paths, region.odds)
    return _Arrivals(task, regions, lambda n: task.sample(n, rng, distribution), rng).draws(deepcopy(learner), most)


class _Search(NamedTuple):
    """One search for an arrival that moves the current solution. ``inputs`` is None if there was none in time."""

    until: float
    proposal_rate: float
    inputs: Inputs | None


class _Searched:
    """The territory that is known: for each solution so far, its violators up to the time at which it was left."""

    def __init__(self, n_inputs: int) -> None:
        self._solutions: list[Linear] = []
        self._rows = np.empty((16, n_inputs + 3))  # the weights, the bias, a bound on rounding, and the time

    def add(self, solution: Linear, until: float) -> None:
        if len(self._solutions) == len(self._rows):
            self._rows = np.vstack([self._rows, self._rows])
        floats = [nearest_float(numerator, solution.denominator) for numerator in solution.numerators]
        self._rows[len(self._solutions)] = *floats, (sum(map(abs, floats)) + 1) * len(floats) * 2.0**-50, until
        self._solutions.append(solution)

    def holds(self, example: Examples, time: float) -> bool:
        rows, sign = self._rows[: len(self._solutions)], 1 if example.labels[0] else -1
        margins = sign * (rows[:, :-3] @ example.inputs[0].astype(np.float64) + rows[:, -3])
        in_time = rows[:, -1] >= time
        if (in_time & (margins < 1 - rows[:, -2])).any():
            return True
        unsure = (self._solutions[place] for place in np.flatnonzero(in_time & ~(margins > 1 + rows[:, -2])))
        ones = np.flatnonzero(example.inputs[0]).tolist()
        return any(sign * sum(map(s.numerators.__getitem__, ones), s.numerators[-1]) < s.denominator for s in unsure)


class _Arrivals:
    def __init__(
        self, task: Task, regions: Sequence[Region], sample: Callable[[int], Inputs], rng: np.random.Generator
    ) -> None:
        self._task, self._regions, self._sample, self._rng = task, regions, sample, rng
        self._searched = _Searched(regions[0].classes[0].n_inputs)
        self._searches: list[_Search] = []
        self._discarded: list[float] = []
        """The times of the proposals that ended no search."""

    def draws(self, learner: Learner, most: int) -> Iterator[tuple[int, Inputs]]:
        # By this time there have been ``most`` arrivals, but for a chance below 10^-30.
        horizon = (min(most, _LATEST) + 12 * math.sqrt(min(most, _LATEST)) + 200) * (1 + 2.0**-50)
        try:
            while (example := self._search(learner.hypothesis(), horizon)) is not None:
                learner.update(example)
        except Unrealizable:
            pass  # the trial's own learner proves it again, at the same draw
        except Intractable:
            # The last solution was not checked against the past, so its draw is left out.
            yield from list(self._counted())[:-1]
            raise
        yield from list(self._counted())  # all at once, before the trial uses the generator again
        last = self._searches[-1]
        if most > _LATEST and last.inputs is None and last.proposal_rate:
            raise Intractable("the next draw that matters comes after more than 10^300 others")

    def _search(self, solution: object, horizon: float) -> Examples | None:
        """The earliest arrival with a margin below 1 that is not known yet, if there is one before the horizon."""
        assert isinstance(solution, Linear)
        proposals = self._violators(solution)
        # Learning changes the rate of proposals, so it is done first, with draws that are thrown away.
        for _ in range(_PRACTICE_HITS):
            proposals.draw(self._rng)
        rate, time = proposals.chance, 0.0
        while rate and (time := time + self._rng.standard_exponential() / rate) < horizon:
            inputs = proposals.propose(self._rng)
            if inputs is not None and not self._searched.holds(example := self._task.examples(inputs), time):
                self._searched.add(solution, time)
                self._searches.append(_Search(time, rate, inputs))
                return example
            self._discarded.append(time)
        self._searched.add(solution, horizon)
        self._searches.append(_Search(horizon, rate, None))
        return None

    def _violators(self, solution: Linear) -> Proposals:
        parts = []
        for region in self._regions:
            for label, paths in enumerate(region.classes):
                *costs, offset = solution.numerators if label else [-numerator for numerator in solution.numerators]
                parts.append((region.unit, CheapPaths(paths, costs, solution.denominator - 1 - offset, region.odds)))
        return Proposals(parts)

    def _counted(self) -> Iterator[tuple[int, Inputs]]:
        """The inputs that were found, in order of time, each with the number of unseen arrivals since the one before.

        Outside the known territory, arrivals come at a rate of 1 minus the chance of that territory, which nobody can
        count. But the discarded proposals came at the proposals' rate minus that same chance. So they stand in for as
        many unseen arrivals, and the rest come at a rate that is known.
        """
        found, discarded = sorted(self._searches, key=lambda search: search.until), sorted(self._discarded)
        rates = np.cumsum([search.proposal_rate for search in reversed(found)])[::-1].tolist()
        start = 0.0
        for (end, _, inputs), rate in zip(found, rates, strict=True):
            if inputs is None:
                return
            if rate <= 1:
                stand_ins = bisect_left(discarded, end) - bisect_left(discarded, start)
                yield stand_ins + _poisson((1 - rate) * (end - start), self._rng), inputs
            else:  # there were more proposals than arrivals, so making the arrivals costs less than the searches did
                arrivals = self._task.examples(self._sample(_poisson(end - start, self._rng)))
                yield sum(not self._searched.holds(arrivals[at : at + 1], end) for at in range(len(arrivals))), inputs
            start = end


def _poisson(mean: float, rng: np.random.Generator) -> int:
    """Past 10^10, NumPy's sampler loses accuracy, and a normal with the same skew is within 1 / mean of the truth."""
    if mean < 1e10:
        return int(rng.poisson(mean))
    normal = rng.standard_normal()
    return int(mean) + round(mean % 1 + math.sqrt(mean) * normal + (normal**2 - 1) / 6)
