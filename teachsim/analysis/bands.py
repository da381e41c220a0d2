"""Confidence intervals for shares and medians, which hold with few trials and with ties."""

from numbers import Real
from typing import NamedTuple

from scipy.special import betaincinv

from teachsim.analysis.summary import Summary
from teachsim.core.errors import InputError


class Point(NamedTuple):
    """The share of trials that are exact, with its interval."""

    samples: int
    share_exact: float
    low: float
    high: float


def tail_of(confidence: float) -> float:
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r:.60}")
    return (1 - float(confidence)) / 2


def binomial_interval(hits: int, trials: int, confidence: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    tail, misses = tail_of(confidence), trials - hits
    low = float(betaincinv(hits, misses + 1, tail)) if hits else 0.0
    return low, float(betaincinv(hits + 1, misses, 1 - tail)) if misses else 1.0


def band(summary: Summary, confidence: float) -> list[Point]:
    """The Kaplan-Meier curve with a pointwise band. Each point holds up to the next.

    The band is the beta product procedure, by the method of moments. Unlike Greenwood's it does not collapse
    at shares of 0 and 1, and where every trial had the whole budget it is Clopper and Pearson's exact interval.
    """
    tail, curve = tail_of(confidence), summary.curve
    if not curve.trials:
        return []
    steps = {step.samples: step for step in curve.steps}
    censored = summary.trials["samples"][summary.trials["outcome"] == "budget"].map(int).value_counts().to_dict()
    last = max([0, *steps, *censored])
    counts = sorted({0, last, *steps, *(count + 1 for count in censored if count < last)})
    points, at_risk, share, inexact = [], curve.trials, 0.0, (1.0, 1.0)
    for samples in counts:
        at_risk -= censored.get(samples - 1, 0)
        if step := steps.get(samples):
            at_risk -= step.newly_exact
            inexact = _times_beta(inexact, at_risk + 1, step.newly_exact)
            share = float(step.share_exact)
        low = 1 - _quantile(inexact, 1 - tail) if share else 0.0
        high = 1 - _quantile(_times_beta(inexact, at_risk, 1), tail) if at_risk else 1.0
        points.append(Point(samples, share, low, high))
    return points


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
    """Of the beta distribution with these moments."""
    mean, square = moments
    weight = (mean - square) / (square - mean**2)
    return float(betaincinv(mean * weight, (1 - mean) * weight, share))
