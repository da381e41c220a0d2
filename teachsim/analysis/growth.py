"""Whether the median samples until exact look polynomial or exponential in the size of the task."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from teachsim.analysis.families import find_families
from teachsim.analysis.frame import results_frame
from teachsim.analysis.summary import MEDIAN, Summary, summarise
from teachsim.core.errors import InputError

Floats = NDArray[np.float64]
POLYNOMIAL, EXPONENTIAL, CANNOT_TELL = "polynomial", "exponential", "cannot tell"
_FEWEST_SIZES = 4
_ODDS = 20
_RESAMPLES, _SUPPORT = 2000, 0.95
_LEAST_EXPONENTIAL_RISE = 10
_MOST_LEFT_OUT = 0.1


class Growth(NamedTuple):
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


class _Line(NamedTuple):
    slope: float
    margin: float
    misfit: Floats
    """The squared error, for the medians and then for each resample of them."""
    contradicted: bool


def fit_growth(frame: pd.DataFrame) -> pd.DataFrame:
    """For each family of tasks, learner and teacher, fits ``c * size**degree`` and ``c * base**size`` to the medians.

    ``verdict`` is ``polynomial``, ``exponential`` or ``cannot tell``, and ``note`` says why. It describes the
    ``sizes`` that were fitted and proves nothing about larger ones. At the ``censored`` sizes the median is
    only known to be above the budget, which counts against a fit that puts it lower.
    """
    summaries, rows = summarise(frame), []
    if not (families := find_families(frame)):
        raise InputError("growth needs tasks that differ in one size, such as comparator:m=2..8")
    for family in families:
        series: dict[tuple[str, str], dict[float, Summary]] = {}
        for cell, summary in summaries.items():
            if cell.task in family.of_task:
                series.setdefault((cell.learner, cell.teacher), {})[family.of_task[cell.task]] = summary
        rows += [(family.family, family.name, *pair, *_fit(cells)) for pair, cells in series.items()]
    return results_frame(rows, ("family", "size", "learner", "teacher", *Growth._fields))


def _fit(cells: Mapping[float, Summary]) -> Growth:
    if len({summary.schedule for summary in cells.values()}) > 1:
        return Growth(CANNOT_TELL, "the sizes were checked on different schedules")
    reached: dict[float, Floats] = {}
    floors: dict[float, float] = {}
    unused: dict[str, list[float]] = {}
    rng = np.random.default_rng(0)  # fixed, so that a table is the same every time
    for size, summary in sorted(cells.items()):
        curve, median = summary.curve, summary.curve.quantile(MEDIAN)
        if summary.left_out.total() > _MOST_LEFT_OUT * len(summary.trials):  # the slow ones, as a rule
            unused.setdefault("too many trials failed or were undecided", []).append(size)
        elif median is None and curve.out_of_reach(MEDIAN):
            return Growth(CANNOT_TELL, f"at size {size:g} most trials can never be exact")
        elif size <= 0 or median == 0:
            unused.setdefault("the size or the median is not positive", []).append(size)
        elif median is None:
            floors[size] = math.log(curve.horizon or 1)
        else:
            reached[size] = np.append(math.log(median), _resampled_medians(summary, rng))

    notes = [f"unused, as {why}: {_listed(sizes)}" for why, sizes in unused.items()]
    notes += [f"median above the budget at {_listed(list(floors))}"] if floors else []
    if len(reached) < _FEWEST_SIZES:
        why = f"needs medians at {_FEWEST_SIZES} sizes, and has {len(reached)}"
        return Growth(CANNOT_TELL, "; ".join([why, *notes]), tuple(reached), tuple(floors))
    sizes, logs = np.array(list(reached)), np.array(list(reached.values()))
    beyond, bounds = np.array(list(floors)), np.array(list(floors.values()))
    power, exponential = _line(np.log(sizes), logs, np.log(beyond), bounds), _line(sizes, logs, beyond, bounds)
    verdict, why = _judge(power, exponential, sizes, logs[:, 0])
    degrees = (power.slope + sign * power.margin for sign in (0, -1, 1))
    bases = (math.exp(min(exponential.slope + sign * exponential.margin, 700)) for sign in (0, -1, 1))
    return Growth(verdict, "; ".join([why, *notes]), tuple(reached), tuple(floors), *degrees, *bases)


def _resampled_medians(summary: Summary, rng: np.random.Generator) -> Floats:
    """The logarithms of bootstrap medians, each the curve's quantile at the middle one of n uniform draws."""
    curve, middle = summary.curve, (summary.curve.trials + 1) // 2
    shares = [float(step.share_exact) for step in curve.steps]
    counts = [*(step.samples for step in curve.steps), summary.budget]
    logs = np.array([math.log(max(count, 1)) for count in counts])
    return logs[np.searchsorted(shares, rng.beta(middle, curve.trials - middle + 1, _RESAMPLES))]


def _line(xs: Floats, logs: Floats, beyond: Floats, bounds: Floats) -> _Line:
    """Least squares for each column of ``logs``. At ``beyond``, only falling short of ``bounds`` is an error."""
    centred, freedom = xs - xs.mean(), len(xs) - 2
    slopes = centred @ logs / (centred @ centred)
    errors = ((logs - logs.mean(0) - np.outer(centred, slopes)) ** 2).sum(0)
    shortfalls = (bounds[:, None] - logs.mean(0) - np.outer(beyond - xs.mean(), slopes)).clip(0)
    scatter = float(stdtrit(freedom, 0.975)) * math.sqrt(errors[0] / freedom)
    return _Line(
        slope=float(slopes[0]),
        margin=scatter / math.sqrt(centred @ centred),
        misfit=errors + (shortfalls**2).sum(0) + 1e-18,  # so that rounding decides nothing
        contradicted=bool((shortfalls[:, 0] > scatter + 1e-9).any()),
    )


def _judge(power: _Line, exponential: _Line, sizes: Floats, logs: Floats) -> tuple[str, str]:
    if sizes[-1] < 2 * sizes[0]:
        return CANNOT_TELL, "the sizes span less than a factor of 2"
    if np.ptp(logs) == 0 and not power.contradicted:
        return POLYNOMIAL, "the median is constant"
    verdict, best, other = POLYNOMIAL, power, exponential
    if exponential.misfit[0] < power.misfit[0]:
        verdict, best, other = EXPONENTIAL, exponential, power
    if best.contradicted:
        return CANNOT_TELL, "the better fit puts a median within the budget that was not"
    # The odds allow for scatter about the lines, which resampling a single seed would not show.
    log_odds = (len(sizes) - 2) / 2 * math.log(other.misfit[0] / best.misfit[0])
    support = float((best.misfit[1:] < other.misfit[1:]).mean())
    if log_odds < math.log(_ODDS) or support < _SUPPORT:
        return CANNOT_TELL, "neither fit is clearly better"
    if verdict == EXPONENTIAL and logs[-1] - logs[0] < math.log(_LEAST_EXPONENTIAL_RISE):
        return CANNOT_TELL, "the median rises less than tenfold, as a polynomial with a constant term may"
    return verdict, f"fits better in {math.floor(100 * support)}% of resamples"


def _listed(sizes: list[float]) -> str:
    return ", ".join(f"{size:g}" for size in sizes)
