"""Recording a trial's rounds for a replay. A long trial keeps only some, and its page says so."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from teachsim.core.examples import Examples
from teachsim.core.exceptions import InputError, unknown
from teachsim.core.progress import counted
from teachsim.core.verdict import Verdict
from teachsim.loop.observers import Batch, Observer, error_flags
from teachsim.loop.record import Record
from teachsim.loop.trial import Trial
from teachsim.replays.page import Frame, Reel
from teachsim.replays.survey import Survey, clipped

EVERY_ROUND_UP_TO = 200
LISTED_EXAMPLES = 32
_FREE_FRAMES = 400
"""After the first rounds, only rounds that change the hypothesis are kept. Past this many frames, they are thinned."""
_FIRST_GAP, _FRAMES_PER_DOUBLING = 0.01, 120
"""The least distance between two frames, as a share of the rounds so far, and how fast it grows."""
CHOICES = ("task", "learner", "teacher", "seed")
"""What tells one trial from the one beside it."""


class Recorder(Observer):
    """An observer that keeps a frame for each round. It adds itself to a trial that has not started.

    A round's frame is closed when the next round begins. The hypothesis is measured then, before the learner moves on.
    """

    def __init__(self, trial: Trial) -> None:
        self._trial, self._survey = trial, Survey(trial.setup.task.piece)
        self._frames: list[Frame] = []
        self._open = Frame(0, 0)
        self._examples: list[tuple[Examples, list[bool | None]]] = []
        self._has_exact = False
        trial.observers.append(self)

    def given(self, batch: Batch) -> None:
        rounds, samples = batch.rounds, self._trial.samples
        if len(rounds) == 1:
            self._add(rounds[0], samples, batch)
            return
        # These draws are a round each, and leave the hypothesis as it is.
        early = range(min(len(rounds) - 1, EVERY_ROUND_UP_TO + 1 - rounds[0]))
        for place in (*early, len(rounds) - 1):
            single = batch._replace(examples=batch.examples[place : place + 1])
            self._add(rounds[place], samples - (len(rounds) - 1 - place), single)

    def _add(self, number: int, samples: int, batch: Batch) -> None:
        task, watcher = self._trial.setup.task.piece, self._trial.watcher
        if number != self._open.round:
            if self._is_worth_keeping():
                self._frames.append(self._closed(measure=True))
            self._open, self._examples = Frame(number, samples, batch.route, before=watcher.changes), []
        if (room := LISTED_EXAMPLES - self._open.size) > 0:
            examples, wrong = batch.examples[:room], None if batch.wrong is None else batch.wrong[:room]
            self._examples.append((examples, error_flags(task, watcher, examples, wrong)))
        self._open.samples, self._open.size = samples, self._open.size + len(batch.examples)

    def _is_worth_keeping(self) -> bool:
        number, watcher = self._open.round, self._trial.watcher
        if watcher.proof is not None and not self._has_exact:
            self._has_exact = True
            return True
        if number <= EVERY_ROUND_UP_TO:
            return True
        crowding = max(0, len(self._frames) - _FREE_FRAMES)
        gap = _FIRST_GAP * 2 ** (crowding / _FRAMES_PER_DOUBLING) if crowding else 0
        return watcher.changes != self._open.before and number >= self._frames[-1].round * (1 + gap)

    def _closed(self, measure: bool) -> Frame:
        watcher = self._trial.watcher
        hypothesis, verdict, version, survey = watcher.hypothesis, watcher.verdict, watcher.changes, None
        if self._frames and self._frames[-1].version == version and (last := self._frames[-1]).survey:
            newly_proved = verdict is not None and verdict.status == "exact" and last.verdict is None
            survey = None if newly_proved and measure else last.survey
        if survey is None and hypothesis is not None and measure:
            survey = self._survey.of(hypothesis, verdict is not None and verdict.status == "exact")
        judged = None if verdict is None else _verdict_json(verdict)
        shown = [row for examples, flags in self._examples for row in self._survey.listed(examples, flags)]
        return replace(self._open, shown=shown, version=version, verdict=judged, survey=survey)

    def reel(self, record: Record, notes: Sequence[str] = (), measure: bool = True) -> Reel:
        """Collect the frames so far. With ``measure`` false no piece is called, which is safe while one is at work."""
        trial, survey = self._trial, self._survey
        frames = [*self._frames, self._closed(measure)]
        if trial.rounds > frames[-1].round:  # it ended among draws that were skipped
            skipped: dict[str, Any] = {"round": trial.rounds, "samples": trial.samples, "before": frames[-1].version}
            frames.append(replace(frames[-1], **skipped, size=0, shown=[]))
        about = {
            **{name: clipped(str(getattr(record, name))) for name in CHOICES},
            "ending": f"{record.outcome} after {counted(record.samples, 'sample')}",
            "message": record.message and clipped(record.message),
            "measure": record.error_measure and clipped(record.error_measure),
            "endsUnfitted": not trial.learner_at_rest,
            "map": survey.map and survey.map.to_json(),
        }
        return Reel(about, frames, [*map(clipped, notes), *survey.problems])


def _verdict_json(verdict: Verdict) -> dict[str, Any]:
    counterexample = verdict.counterexample and clipped(verdict.counterexample)
    return {"status": verdict.status, "method": clipped(verdict.method), "counterexample": counterexample}


def changed(choices: Mapping[str, Any], beside: object) -> dict[str, Any]:
    """Return the task, learner, teacher and seed of the second trial: the first one's, updated by ``beside``."""
    if not isinstance(beside, Mapping) or not beside:
        raise InputError('beside says what the second trial changes, as in {"teacher": "iid"}')
    for key in beside:
        if key not in CHOICES:
            raise unknown("key of beside", str(key)[:60], CHOICES)
    return {**choices, **beside}
