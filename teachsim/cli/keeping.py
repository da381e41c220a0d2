"""Saving a trial's learner, also when Ctrl-C comes in the middle of a fit."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, cast

from teachsim.cli.support import users_code
from teachsim.core.learner import Learner
from teachsim.core.progress import counted
from teachsim.files.writing import replacing
from teachsim.loop.observers import Batch, Observer
from teachsim.loop.trial import Trial
from teachsim.models.automata import automaton_of, check_writing, is_automaton_file, save_automaton
from teachsim.models.onnx.writing import check_exporting, save_onnx
from teachsim.models.saving import check_saving, save_learner

_PAUSE_PER_SECOND_OF_SAVING = 30
"""The pause after a draft, as a multiple of the time that it took. Drafts then take about 3% of a trial at most."""


class Keeper(Observer):
    """Writes the file of ``--save``.

    A learner cannot be saved in the middle of a fit. So drafts are saved between fits, and Ctrl-C keeps the last one.

    Args:
        trial: A trial that has not started. A learner that cannot be saved is refused here.
        path: The file.
        lock: While another thread holds this lock, the learner is given no examples, so that it can be saved.
    """

    def __init__(self, trial: Trial, path: str, lock: AbstractContextManager[Any]) -> None:
        self._trial, self._path, self._lock = trial, path, lock
        self._learner = cast(Learner, trial.setup.learner.piece)
        self._drafted_at: int | None = None
        self._next_draft = 0.0
        self._folder: Path | None = None
        self._export: Callable[[Any], None] | None = None
        """What writes the hypothesis, where the file is not to hold the whole learner."""
        if is_automaton_file(path):
            check_writing(trial.setup.task.piece, path)
            self._export = lambda hypothesis: save_automaton(automaton_of(hypothesis), path)
        elif path.lower().endswith(".onnx"):
            check_exporting(trial.setup.learner.piece, trial.setup.domain, path)
            self._export = lambda hypothesis: save_onnx(hypothesis, path)
        else:
            check_saving(self._learner, path)
            trial.observers.append(self)

    def given(self, batch: Batch) -> None:
        with self._lock:
            pass

    def rested(self) -> None:
        if (started := time.monotonic()) < self._next_draft:
            return
        with self._lock, suppress(Exception):  # if the learner cannot be saved, the real attempt will say why
            self._folder = self._folder or Path(tempfile.mkdtemp(prefix="teachsim-"))
            save_learner(self._learner, self._folder / "draft")
            self._drafted_at = self._trial.samples
        self._next_draft = (now := time.monotonic()) + _PAUSE_PER_SECOND_OF_SAVING * (now - started)

    def save(self, interrupted: bool) -> None:
        trial, samples = self._trial, self._trial.samples
        with users_code(f"saving learner {trial.setup.learner.name!r}"):
            if self._export and (trial.watcher.hypothesis is not None or not interrupted):
                self._export(trial.watcher.hypothesis)
            elif not self._export and (trial.learner_at_rest or not interrupted):
                save_learner(self._learner, self._path)
            elif self._folder is not None and self._drafted_at is not None:
                with open(self._folder / "draft", "rb") as draft, replacing(self._path) as file:
                    shutil.copyfileobj(draft, file)
                samples = self._drafted_at
            else:
                print(f"warning: {self._path} was not written, as the learner had nothing to save yet", file=sys.stderr)
                return
        if interrupted:
            print(f"Saved {self._path}: the learner as it was after {counted(samples, 'sample')}.", file=sys.stderr)

    def close(self) -> None:
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
