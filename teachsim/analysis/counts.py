"""What one trial says about the samples until exact: a range, which is often a single number."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

NEVER_EXACT = ("unrealizable", "stalled")
FINISHED = ("exact", "budget", *NEVER_EXACT)
CUT_SHORT = ("timeout", "interrupted")
"""A trial that ended in one of these ways is censored at its ``samples``, if its record has that count."""
COUNTED = (*FINISHED, *CUT_SHORT)
"""Any other trial is left out of the estimates, and only widens their intervals and p-values."""
CENSORING_CAVEAT = "this censoring may depend on a trial's difficulty"

_WHOLE_SETS = ("teaching-set", "optimal")
"""The teachers whose one batch is chosen as a whole, so that its size is their result."""
_CHOSEN = ("membership_queries", "counterexamples", "taught")
_TRACES = ("outcome", "samples", *_CHOSEN, "equivalence_queries", "distinct_samples", "hypothesis", "verdict")
_READ = (*_TRACES, "failure", "last_inexact_at", "schedule", "teacher", "resolved_teacher")


class Count(NamedTuple):
    """The trial needs from ``least`` to ``most`` samples. Each is a whole number, or infinite."""

    least: float
    most: float
    outcome: str
    """One of ``COUNTED``, or "unknown" for a trial that is left out."""

    @property
    def is_cut_short(self) -> bool:
        return self.outcome in CUT_SHORT

    @property
    def is_rounded(self) -> bool:
        """Whether it was found exact only after several samples with no check between them."""
        return self.outcome == "exact" and self.least < self.most

    def at_earliest(self) -> "Count":
        """Return the count as if the trial had become exact at the start of its range."""
        return Count(self.least, self.least, "exact")


NEVER = Count(math.inf, math.inf, "stalled")


def counts_of(trials: pd.DataFrame) -> list[Count]:
    return [_count(trial) for trial in _known_fields(trials)]


def _count(trial: Mapping[str, Any]) -> Count:
    outcome = trial.get("failure", "raised") if trial["outcome"] == "error" else trial["outcome"]
    after_last_refuted = int(trial.get("last_inexact_at", -1)) + 1
    if outcome in NEVER_EXACT:
        return Count(math.inf, math.inf, outcome)
    if outcome not in COUNTED or "samples" not in trial:
        return Count(after_last_refuted, math.inf, "unknown")
    samples = int(trial["samples"])
    if outcome != "exact":
        return Count(samples + 1, math.inf, outcome)
    return Count(samples if _needed_every_sample(trial) else min(after_last_refuted, samples), samples, outcome)


def _needed_every_sample(trial: Mapping[str, Any]) -> bool:
    """Tell whether the trial needed exactly ``samples``, even if the last check that refuted it was much earlier."""
    teacher = str(trial.get("resolved_teacher", trial["teacher"])).partition(":")[0]
    # An active learner has no hypothesis until it has the answers to the queries that it chose to ask.
    is_active = trial.get("membership_queries", 0) > 0
    # One counterexample a round refutes every hypothesis but the last, whether or not a check was due.
    refuted_each = trial.get("equivalence_queries", 0) > trial.get("counterexamples", 0) == trial["samples"]
    no_gap_recorded = "last_inexact_at" not in trial and trial["schedule"] == "every"
    return bool(teacher in _WHOLE_SETS or is_active or refuted_each or no_gap_recorded)


def are_repeats(trials: pd.DataFrame) -> bool:
    """Whether the seed changed nothing: no sample was drawn at random, and all trials ended in the same state."""
    traces = [{name: trial.get(name, 0) for name in _TRACES} for trial in _known_fields(trials)]
    return all(trace == traces[0] for trace in traces) and drew_nothing(trials)


def drew_nothing(trials: pd.DataFrame) -> bool:
    """Whether a teacher or the learner chose every sample."""
    return all(sum(row.get(name, 0) for name in _CHOSEN) == row.get("samples", 0) for row in _known_fields(trials))


def tally(endings: Mapping[str, int]) -> str:
    """Write counts of endings as text, such as ``2 timeout, 1 crashed``."""
    return ", ".join(f"{count:,} {ending}" for ending, count in endings.items())


def censoring_note(cut_short: Mapping[str, int]) -> str:
    """What a result says of the trials that it took as censored before their budget. Empty if there are none."""
    return f"censored at their last known counts: {tally(cut_short)}; {CENSORING_CAVEAT}" if cut_short else ""


def _known_fields(trials: pd.DataFrame) -> list[dict[str, Any]]:
    """A dictionary for each trial, without the fields that are missing."""
    rows: list[dict[str, Any]] = [{} for _ in range(len(trials))]
    for name in filter(trials.__contains__, _READ):
        for row, value in zip(rows, trials[name].tolist(), strict=True):
            if isinstance(value, list | dict) or not pd.isna(value):
                row[name] = value
    return rows
