"""What a page says about one hypothesis: how many errors are left, where they lie, and how the task pictures it."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from teachsim.core.examples import Examples
from teachsim.core.exceptions import Intractable, describe_exception
from teachsim.core.hypothesis import Hypothesis, predictions
from teachsim.core.pictures import Bars, Lines, Picture
from teachsim.core.task import Task, errors_of
from teachsim.core.verifier import ask
from teachsim.replays.error_map import ErrorMap, data_url
from teachsim.replays.graphs import as_svg

Json = dict[str, Any]
_LONGEST_TEXT = 1500
_LARGEST_DRAWING = 200_000
_LISTED_ERRORS = 3
_DRAWS, _DRAWS_IF_STRUCTURED = 1024, 16384
"""The draws for an estimate of the errors. A hypothesis that shows its structure is quick, so it gets more."""
_MOST_DIGITS = 30
_SECONDS_TO_COUNT, _SECONDS_FOR_EACH = 3.0, 0.05
"""The time allowed for exact counts: in all, and extra for each hypothesis. While it is overspent, estimate instead."""


class Survey:
    """Measures the hypotheses of one trial. It has its own verifiers and random numbers, so the trial is unaffected."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._draws: dict[int, Examples] = {}
        self._seconds_to_count = _SECONDS_TO_COUNT
        self.problems: list[str] = []
        """What went wrong, each thing once. A picture that fails must not cost the trial its result."""
        self.map: ErrorMap | None = self._attempt("the map of errors", partial(ErrorMap, task))

    def of(self, hypothesis: Hypothesis, is_proved: bool) -> Json:
        drawn = self._attempt("the map of errors", partial(self._drawn, hypothesis, is_proved)) or {}
        count = partial(self._errors_left, hypothesis, is_proved, drawn.get("wrongOnMap"))
        return {"left": self._attempt("the count of errors", count), **drawn}

    def listed(self, examples: Examples, flags: list[bool | None]) -> list[Json]:
        """Some examples as the page lists them, each with its position on the map."""
        task, error_map = self._task, self.map

        def rows() -> list[Json]:
            positions = error_map.position(examples.inputs) if error_map else [None] * len(examples)
            return [
                {
                    "input": clipped(task.format_input(single)),
                    "label": clipped(task.output_space.format(label)),
                    "error": flag,
                    "at": position,
                }
                for single, label, flag, position in zip(
                    examples.inputs, examples.labels, flags, positions, strict=True
                )
            ]

        return self._attempt("the list of examples", rows) or []

    def _attempt(self, what: str, make: Callable[[], Any]) -> Any:
        try:
            return make()
        except Exception as error:
            if not any(problem.startswith(what) for problem in self.problems):
                self.problems.append(clipped(f"{what} could not always be made: {describe_exception(error)}"))
            return None

    def _errors_left(self, hypothesis: Hypothesis, is_proved: bool, on_map: int | None) -> Json:
        """Count or estimate the errors. ``log`` is the logarithm of their share, which may underflow, or None for 0."""
        if is_proved:
            return {"exact": True, "log": None, "text": "none"}
        if (share := self._exact_share(hypothesis)) is None:
            if self.map is not None and self.map.is_random and on_map is not None:
                return self._estimate(on_map, len(self.map.examples))
            return self._estimate(*self._errors_among_draws(hypothesis))
        if self._size is None:
            text = f"a chance of {_percent(share)} under the task's measure"
        else:
            text = f"{_count(int(share * self._size))} of {_count(self._size)} inputs ({_percent(share)})"
        return {"exact": True, "log": _log(share), "text": text}

    def _exact_share(self, hypothesis: Hypothesis) -> Fraction | None:
        self._seconds_to_count += _SECONDS_FOR_EACH
        if self._seconds_to_count < 0:
            return None
        started = time.process_time()
        try:
            quick = (method for method in errors_of(self._task, hypothesis).methods if method.counts_quickly)
            return ask(quick, lambda method: method.mass(self._task))[0]
        except Intractable:
            return None
        finally:
            self._seconds_to_count -= time.process_time() - started

    @cached_property
    def _size(self) -> int | None:
        with suppress(Intractable):
            return self._task.count_inputs()
        return None

    def _errors_among_draws(self, hypothesis: Hypothesis) -> tuple[int, int]:
        task, n = self._task, _DRAWS_IF_STRUCTURED if hypothesis.shows else _DRAWS
        if n not in self._draws:
            inputs = task.sample(n, np.random.default_rng(1), task.distributions[0])
            self._draws[n] = task.examples(task.as_inputs(inputs))
        return int(np.count_nonzero(task.mistakes(hypothesis, self._draws[n]))), n

    def _estimate(self, found: int, n: int) -> Json:
        share = Fraction(found, n)
        text = f"{found:,} in a sample of {n:,} draws from {self._task.distributions[0]}"
        text += f" (about {_percent(share)})" if found else ", which does not show that there are none"
        return {"exact": False, "log": _log(share), "text": text}

    def _drawn(self, hypothesis: Hypothesis, is_proved: bool) -> Json:
        if self.map is None:
            return {}
        task, examples = self._task, self.map.examples
        wrong = task.mistakes(hypothesis, examples)
        errors = examples[np.flatnonzero(wrong)[:_LISTED_ERRORS]]
        probe = (errors if len(errors) else examples).inputs[:1]
        return {
            "map": self.map.image(wrong),
            "wrongOnMap": int(np.count_nonzero(wrong)),
            "errors": self._attempt("the list of errors", partial(self._with_predictions, hypothesis, errors)),
            "pictures": self._attempt(
                "the task's picture", lambda: list(map(_as_json, task.replay_pictures(hypothesis, probe, is_proved)))
            ),
        }

    def _with_predictions(self, hypothesis: Hypothesis, errors: Examples) -> list[list[str]]:
        task, space = self._task, self._task.output_space
        rows = []
        for single, label, predicted in zip(
            errors.inputs, errors.labels, predictions(hypothesis, errors.inputs, space), strict=True
        ):
            texts = [task.format_input(single), space.format(label), space.format(predicted)]
            # A model that gave no answer is wrong, though its prediction may look like the label.
            rows.append(list(map(clipped, [*texts[:2], "no answer" if texts[1] == texts[2] else texts[2]])))
        return rows


def clipped(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else f"{text[:longest]}… ({len(text) - longest:,} more characters)"


def _as_json(picture: Picture) -> Json:
    shared = {"title": clipped(picture.title), "caption": clipped(picture.caption)}
    if isinstance(picture, Bars):
        heights, marks = ([round(number, 3) for number in row or ()] for row in (picture.heights, picture.marks))
        names = [clipped(name, 24) for name in picture.names]
        return {**shared, "kind": "bars", "names": names, "values": picture.values, "heights": heights, "marks": marks}
    if isinstance(picture, Lines):
        return {**shared, "kind": "lines", "lines": [[heading, clipped(text)] for heading, text in picture.lines]}
    if len(svg := as_svg(picture)) > _LARGEST_DRAWING:
        return {**shared, "kind": "lines", "lines": [["Not drawn", "The drawing is too large for this page."]]}
    return {**shared, "kind": "drawing", "image": data_url("image/svg+xml", svg)}


def _log(share: Fraction) -> float | None:
    return round(math.log10(share.numerator) - math.log10(share.denominator), 4) if share else None


def _percent(share: Fraction) -> str:
    """Write a share as a percentage, and never round it to 0% or 100% unless it is exactly that."""
    if 0 < share < Fraction(1, 10**300):
        return "under 1e-298%"
    return "over 99.9%" if Fraction(999, 1000) < share < 1 else f"{float(100 * share):.3g}%"


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**_MOST_DIGITS else f"about 10^{math.log10(number):.1f}"
