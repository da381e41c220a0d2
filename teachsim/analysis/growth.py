"""Whether the median samples until exact look polynomial or exponential in the size of the task, or in an option."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtr, stdtrit

from teachsim.analysis.axes import find_axis
from teachsim.analysis.counts import censoring_note
from teachsim.analysis.families import find_families
from teachsim.analysis.summary import MEDIAN, Cell, Summary, all_cut_short, summarise
from teachsim.analysis.survival import Curve
from teachsim.core.exceptions import InputError
from teachsim.sweeps.frame import results_frame
from teachsim.sweeps.option_columns import is_number

Floats = NDArray[np.float64]
POLYNOMIAL, EXPONENTIAL, CANNOT_TELL = "polynomial", "exponential", "cannot tell"
_FEWEST_SIZES = 4
_ODDS = 20
_RESAMPLES, _SUPPORT = 2000, 0.95
_LEAST_EXPONENTIAL_RISE = 10
_MOST_LEFT_OUT = 0.1
_WIDEST_RANGE = 2
"""A median is fitted if the checks place it within this factor."""
_REFITS = 100


class Growth(NamedTuple):
    """The fit for one family, learner and teacher. ``fit_growth`` explains the fields."""

    verdict: str
    note: str
    sizes: tuple[float, ...] = ()
    censored: tuple[float, ...] = ()
    degree: float = math.nan
    degree_low: float = math.nan
    degree_high: float = math.nan
    base: float = math.nan
    base_low: float = math.nan
    base_high: float = math.nan
    unresolved: tuple[float, ...] = ()


class _Medians(NamedTuple):
    """The ranges of the medians' logarithms: a row for each size, and a column for the trials and each resample."""

    low: Floats
    high: Floats

    @property
    def middle(self) -> Floats:
        return (self.low + self.high) / 2


class _Line(NamedTuple):
    slope: float
    margin: float
    misfit: Floats
    """The squared error, for the medians and then for each resample of them."""
    least_misfit: Floats
    """The squared error if each median lies wherever in its range suits the line best."""
    contradicted: bool


def fit_growth(frame: pd.DataFrame, *, x: str | None = None) -> pd.DataFrame:
    """Judge whether the median samples until exact grow polynomially or exponentially with the size of the task.

    Both ``c * size**degree`` and ``c * base**size`` are fitted to the medians, for each learner and teacher on each
    family of tasks. A family is a set of tasks that differ in one numeric option, which is their size. The verdict
    describes the sizes that were run, and proves nothing about larger ones.

    Args:
        frame: Trials, as ``teachsim.load`` gives them. A verdict needs medians at four sizes or more.
        x: A numeric option of the task, learner or teacher to take as the size instead, such as ``"width"``. There is
            then a row for each setting of everything else.

    Returns:
        A row for each family, learner and teacher. ``verdict`` is ``polynomial``, ``exponential`` or ``cannot tell``,
        and ``note`` says why. ``degree`` and ``base`` are the fitted values, each with an interval from ``_low`` to
        ``_high``. ``sizes`` lists the sizes that were fitted. ``censored`` lists those whose median is above the
        budget, and ``unresolved`` those whose checks were too far apart to place the median. These two kinds are not
        fitted, but they count against a fit that disagrees with them.

    Raises:
        InputError: The tasks form no family, or ``x`` is not an option with numbers as values.

    Examples:
        >>> import teachsim
        >>> from teachsim import analysis
        >>> teachers = ["iid", "random-counterexample"]
        >>> grid = dict(tasks="point:d=2..5", learners="max-margin", teachers=teachers, seeds=8, budget=128)
        >>> _ = teachsim.sweep("results/points", **grid, stop="budget")
        >>> frame = teachsim.load("results/points")
        >>> analysis.fit_growth(frame).sizes[0]
        (2.0, 3.0, 4.0, 5.0)
    """
    summaries, rows = summarise(frame), []
    for size, series, cells in _by_family(frame, summaries) if x is None else _by_option(summaries, x):
        growth, censoring = _fit(cells), censoring_note(all_cut_short(cells.values()))
        note = f"{growth.note}; {censoring}" if censoring else growth.note
        rows.append((series.task, size, series.learner, series.teacher, *growth._replace(note=note)))
    return results_frame(rows, ("family", "size", "learner", "teacher", *Growth._fields))


_Series = tuple[str, Cell, dict[float, Summary]]
"""The name of the size, what the cells share, and the cell of each size."""


def _by_family(frame: pd.DataFrame, summaries: Mapping[Cell, Summary]) -> Iterator[_Series]:
    if not (families := find_families(frame)):
        raise InputError("growth needs tasks that differ in one size, such as comparator:m=2..8, or an option as x")
    for family in families:
        series: dict[Cell, dict[float, Summary]] = {}
        for cell, summary in summaries.items():
            if cell.task in family.of_task:
                series.setdefault(cell._replace(task=family.family), {})[family.of_task[cell.task]] = summary
        yield from ((family.name, shared, cells) for shared, cells in series.items())


def _by_option(summaries: Mapping[Cell, Summary], x: str) -> Iterator[_Series]:
    axis = find_axis(summaries, x)
    if not any(map(is_number, axis.values)):
        raise InputError(f"growth needs an option whose values are numbers, and {axis.name} has none")
    for shared, cells in axis.series.items():
        if sized := {float(value): summaries[cell] for value, cell in cells.items() if is_number(value)}:
            yield axis.name, shared, sized


def _fit(cells: Mapping[float, Summary]) -> Growth:
    if len({summary.schedule for summary in cells.values()}) > 1:
        return Growth(CANNOT_TELL, "the sizes were checked on different schedules")
    reached: dict[float, Floats] = {}
    censored: dict[float, tuple[float, float]] = {}
    unresolved: dict[float, tuple[float, float]] = {}
    unused: dict[str, list[float]] = {}
    rng = np.random.default_rng(0)  # fixed, so that a table is the same every time
    seed_weights: dict[int, Floats] = defaultdict(lambda: rng.standard_normal(_RESAMPLES))
    for size, summary in sorted(cells.items()):
        curve, median = summary.curve, summary.curve.quantile(MEDIAN)
        least = summary.earliest.quantile(MEDIAN) or 1
        if summary.left_out.total() > _MOST_LEFT_OUT * len(summary.trials):  # they tend to be the slow trials
            unused.setdefault("too many trials failed or were undecided", []).append(size)
        elif median is None and curve.out_of_reach(MEDIAN):
            return Growth(CANNOT_TELL, f"at size {size:g} most trials can never be exact")
        elif size <= 0 or median == 0:
            unused.setdefault("the size or the median is not positive", []).append(size)
        elif median is None:
            censored[size] = math.log(curve.horizon or 1), math.inf
        elif median > _WIDEST_RANGE * least:
            unresolved[size] = math.log(least), math.log(median)
        else:
            reached[size] = _resampled_medians(summary, _luck(summary, seed_weights, rng))

    notes = [f"unused, as {why}: {_listed(sizes)}" for why, sizes in unused.items()]
    past = "budget or the time limit" if any(cells[size].cut_short for size in censored) else "budget"
    notes += [f"median above the {past} at {_listed(list(censored))}"] if censored else []
    notes += [f"checks too far apart to place the median at {_listed(list(unresolved))}"] if unresolved else []
    growth = Growth(CANNOT_TELL, "", tuple(reached), tuple(censored), unresolved=tuple(unresolved))
    if len(reached) < _FEWEST_SIZES:
        why = f"needs medians at {_FEWEST_SIZES} sizes, and has {len(reached)}"
        return growth._replace(note="; ".join([why, *notes]))
    sizes, medians = np.array(list(reached)), _Medians(*np.stack(list(reached.values()), axis=1))
    others = np.array([*censored, *unresolved])
    bounds = _Medians(*np.reshape([*censored.values(), *unresolved.values()], (-1, 2)).T[:, :, None])
    power, exponential = _line(np.log(sizes), medians, np.log(others), bounds), _line(sizes, medians, others, bounds)
    verdict, why = _judge(power, exponential, sizes, medians)
    return growth._replace(
        verdict=verdict,
        note="; ".join([why, *notes]),
        degree=power.slope,
        degree_low=power.slope - power.margin,
        degree_high=power.slope + power.margin,
        base=_base(exponential.slope),
        base_low=_base(exponential.slope - exponential.margin),
        base_high=_base(exponential.slope + exponential.margin),
    )


def _base(slope: float) -> float:
    return math.exp(min(slope, 700))  # a float holds no more


def _luck(summary: Summary, seed_weights: Mapping[int, Floats], rng: np.random.Generator) -> Floats:
    """How slow this size is in each resample, as a number that is uniform between 0 and 1.

    A resample gives each seed a random weight, which is the same at every size. The number is high if the seeds that
    are slower than the median got the larger weights. So sizes at which the same seeds are slow move together.
    """
    seeds = summary.trials["seed"].tolist()
    fastest_first = sorted(rng.permutation(len(seeds)).tolist(), key=lambda at: summary.counts[at].least)
    signs = {seeds[at]: 1 if 2 * rank >= len(seeds) else -1 for rank, at in enumerate(fastest_first)}
    return np.asarray(ndtr(sum(sign * seed_weights[seed] for seed, sign in signs.items()) / math.sqrt(len(signs))))


def _resampled_medians(summary: Summary, luck: Floats) -> Floats:
    """The logarithms of the median and of bootstrap medians, in one row at their least and one at their most.

    A bootstrap median is the curve's quantile at the middle one of n uniform draws, which has a beta distribution.
    """
    median = summary.curve.quantile(MEDIAN) or 0
    # A trial that was cut short before the median does not help to place it.
    trials = summary.curve.trials - sum(count.is_cut_short and count.least <= median for count in summary.counts)
    middle = (trials + 1) // 2
    shares = np.append(0.5, betaincinv(middle, trials - middle + 1, luck))

    def quantiles(curve: Curve) -> Floats:
        counts = [*(step.samples for step in curve.steps), summary.budget]
        logs = np.array([math.log(max(count, 1)) for count in counts])
        return logs[np.searchsorted([float(step.share_exact) for step in curve.steps], shares)]

    return np.array([quantiles(summary.earliest), quantiles(summary.curve)])


def _line(xs: Floats, medians: _Medians, others: Floats, bounds: _Medians) -> _Line:
    """Fit a line by least squares through the middles of the medians' ranges.

    ``others`` are the sizes that are not fitted. There the line adds to the misfit only if it leaves their ``bounds``.
    """
    centred, freedom = xs - xs.mean(), len(xs) - 2
    weights = centred / (centred @ centred)

    def heights(logs: Floats, at: Floats) -> Floats:
        return np.asarray(logs.mean(0) + np.outer(at - xs.mean(), weights @ logs))

    def outside(logs: Floats) -> Floats:
        line = heights(logs, others)
        return np.asarray(abs(line - line.clip(*bounds)))

    def misfit(logs: Floats) -> Floats:
        squares = ((logs - heights(logs, xs)) ** 2).sum(0) + (outside(logs) ** 2).sum(0)
        return np.asarray(squares + 1e-18)  # so that rounding decides nothing

    middle = suited = medians.middle
    for _ in range(_REFITS if (medians.low < medians.high).any() else 0):
        suited = heights(suited, xs).clip(*medians)
    slopes, residuals = weights @ middle, (middle - heights(middle, xs))[:, 0]
    scatter = float(stdtrit(freedom, 0.975)) * math.sqrt(residuals @ residuals / freedom)
    # Medians can fall on a line by luck, so the margin is never less than resampling shows.
    noise = max(scatter * math.sqrt(weights @ weights), 1.96 * float(slopes[1:].std()))
    return _Line(
        slope=float(slopes[0]),
        margin=noise + float(abs(weights) @ (medians.high - medians.low)[:, 0]) / 2,
        misfit=misfit(middle),
        least_misfit=np.minimum(misfit(middle), misfit(suited)),
        contradicted=bool((outside(middle)[:, 0] > scatter + 1e-9).any()),
    )


def _judge(power: _Line, exponential: _Line, sizes: Floats, medians: _Medians) -> tuple[str, str]:
    low, high = medians.low[:, 0], medians.high[:, 0]
    if sizes[-1] < 2 * sizes[0]:
        return CANNOT_TELL, "the sizes span less than a factor of 2"
    if low.min() == high.max() and not power.contradicted:
        return POLYNOMIAL, "the median is constant"
    verdict, best, other = POLYNOMIAL, power, exponential
    if exponential.misfit[0] < power.misfit[0]:
        verdict, best, other = EXPONENTIAL, exponential, power
    if best.contradicted:
        return CANNOT_TELL, "the better fit disagrees with a size that was not fitted"
    # The odds allow for scatter about the lines, which resampling a single seed would not show.
    log_odds = (len(sizes) - 2) / 2 * math.log(other.least_misfit[0] / best.misfit[0])
    support = float((best.misfit[1:] < other.least_misfit[1:]).mean())
    if log_odds < math.log(_ODDS) or support < _SUPPORT:
        return CANNOT_TELL, "neither fit is clearly better"
    if verdict == EXPONENTIAL and low[-1] - high[0] < math.log(_LEAST_EXPONENTIAL_RISE):
        return CANNOT_TELL, "the median rises less than tenfold, as a polynomial with a constant term may"
    return verdict, f"fits better in {math.floor(100 * support)}% of resamples"


def _listed(sizes: list[float]) -> str:
    return ", ".join(f"{size:g}" for size in sizes)
