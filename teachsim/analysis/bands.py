"""Confidence intervals for shares and medians, which hold with few trials and with ties."""

from bisect import bisect_right
from numbers import Real
from typing import NamedTuple

from scipy.special import betaincinv

from teachsim.analysis.counts import COUNTED, NEVER
from teachsim.analysis.summary import Summary
from teachsim.analysis.survival import Curve, kaplan_meier
from teachsim.core.exceptions import InputError


class Point(NamedTuple):
    """The share of trials that are exact, with its interval."""

    samples: int
    share_exact: float
    low: float
    high: float
    share_possibly_exact: float
    """The share if the trials that may have become exact since their last check are included."""


def tail_of(confidence: float) -> float:
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r:.60}")
    return (1 - float(confidence)) / 2


def binomial_interval(hits: int, trials: int, confidence: float) -> tuple[float, float]:
    """Return the exact Clopper-Pearson interval for a share."""
    tail, misses = tail_of(confidence), trials - hits
    low = float(betaincinv(hits, misses + 1, tail)) if hits else 0.0
    return low, float(betaincinv(hits + 1, misses, 1 - tail)) if misses else 1.0


def band(summary: Summary, confidence: float) -> list[Point]:
    """The Kaplan-Meier curve with a pointwise band. Each point holds up to the next.

    The upper edge takes every trial at its earliest and the lower edge at its latest, those that failed or were
    undecided included. So the band holds wherever in its range each count lies, and whichever trials failed.
    A trial that was cut short is censored, which assumes that it was no harder than those that ran on.
    """
    tail = tail_of(confidence)
    if not summary.curve.trials:
        return []
    worst = best = _edges(summary.curve, tail)
    if summary.is_rounded or summary.left_out:
        latest = (count if count.outcome in COUNTED else NEVER for count in summary.counts)
        earliest = (c.at_earliest() if c.is_rounded or c.outcome not in COUNTED else c for c in summary.counts)
        worst, best = _edges(kaplan_meier(latest), tail), _edges(kaplan_meier(earliest), tail)
    points = []
    for n in sorted({edge.samples for edge in (*worst, *best) if edge.samples <= summary.budget}):
        # Past a censored trial, the worst case can have the higher edge; see Summary.earliest.
        high = max(_at(best, n).high, _at(worst, n).high if summary.cut_short else 0)
        points.append(Point(n, summary.curve.share_by(n), _at(worst, n).low, high, summary.earliest.share_by(n)))
    return points


class _Edges(NamedTuple):
    samples: int
    low: float
    high: float


def _edges(curve: Curve, tail: float) -> list[_Edges]:
    """The beta product procedure, by the method of moments.

    Unlike Greenwood's band it does not collapse at shares of 0 and 1, and where every trial had the whole budget
    it is Clopper and Pearson's exact interval.
    """
    steps, censored = {step.samples: step for step in curve.steps}, curve.censored
    last = max([0, *steps, *censored])
    counts = sorted({0, last, *steps, *(count + 1 for count in censored if count < last)})
    edges, at_risk, inexact, low = [], curve.trials, (1.0, 1.0), 0.0
    for samples in counts:
        at_risk -= censored.get(samples - 1, 0)
        if step := steps.get(samples):
            at_risk -= step.newly_exact
            inexact = _times_beta(inexact, at_risk + 1, step.newly_exact)
            low = 1 - _quantile(inexact, 1 - tail)
        high = 1 - _quantile(_times_beta(inexact, at_risk, 1), tail) if at_risk else 1.0
        edges.append(_Edges(samples, low, high))
    return edges


def _at(edges: list[_Edges], samples: int) -> _Edges:
    return edges[bisect_right(edges, samples, key=lambda edge: edge.samples) - 1]


def median_interval(summary: Summary, confidence: float) -> tuple[int | None, int | None]:
    """The counts at which the band's edges reach one half. None for an edge that does not."""
    points = band(summary, confidence)
    return (
        next((point.samples for point in points if point.high >= 0.5), None),
        next((point.samples for point in points if point.low >= 0.5), None),
    )


def _times_beta(moments: tuple[float, float], a: int, b: int) -> tuple[float, float]:
    """The first two moments of a variable, after multiplying it by an independent Beta(a, b)."""
    mean = a / (a + b)
    return moments[0] * mean, moments[1] * mean * (a + 1) / (a + b + 1)


def _quantile(moments: tuple[float, float], share: float) -> float:
    """Return a quantile of the beta distribution that has these first two moments."""
    mean, square = moments
    weight = (mean - square) / (square - mean**2)
    return float(betaincinv(mean * weight, (1 - mean) * weight, share))
