"""A run's files of weights, each named by all that led to it. Only the last few are kept."""

import hashlib
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from teachsim.core.exceptions import InputError
from teachsim.logic.vocabulary import PAD, Rows
from teachsim.models.saving import load_learner

from .journal import Journal
from .trainer import State

_TRAINING_VERSION = 1
"""Raise it when the same settings and problems would give other weights."""
_KEPT = 3
_OURS, _OF_OLDER_RELEASES = "recent", "step"
"""How the name of a file begins. Older releases wrote no journal, so their files must stay."""


class Point(NamedTuple):
    """A place in a run: the number of steps, and a digest of the settings, the seed and all problems so far."""

    steps: int
    history: bytes

    @classmethod
    def first(cls, identity: str) -> Self:
        return cls(0, hashlib.sha256(f"{_TRAINING_VERSION} {identity}".encode()).digest())

    def after(self, prompts: Rows, outputs: Rows, batch_size: int) -> "Point":
        history = self.history
        for start in range(0, len(prompts), batch_size):
            batch = np.hstack([prompts[start : start + batch_size], outputs[start : start + batch_size]])
            history = hashlib.sha256(history + batch[batch != PAD].tobytes()).digest()
        return Point(self.steps + len(prompts) // batch_size, history)

    @property
    def name(self) -> str:
        return f"{self.steps:08}-{self.history.hex()[:24]}"


class Checkpoints:
    """One run's view of a folder. It deletes only files at points that this run has passed.

    Args:
        folder: Other runs may use it too.
        save: Writes a saved learner, given its state, its number of steps and a path.
    """

    def __init__(self, folder: str, save: Callable[[State, int, Path], None]) -> None:
        self._folder, self._save = Path(folder).absolute(), save
        self.journal = Journal(self._folder)
        self._on_disk: set[Point] = set()
        self._is_copy = self._has_saved = False

    def __deepcopy__(self, _: object) -> Self:
        """Make a copy that writes no files. Teachers try examples on copies, whose files nothing would delete."""
        twin = copy(self)
        twin._on_disk, twin._is_copy, twin._has_saved = set(), True, False
        return twin

    @staticmethod
    def prepare(folder: str) -> None:
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise InputError(f"checkpoints cannot be kept in {folder}: {error.strerror}") from None
        Journal(Path(folder)).check()

    def load(self, point: Point, is_whole: Callable[[State], bool]) -> State | None:
        """The state in a file for this point, unless there is none that opens and passes the test."""
        for path in (self._path(point, _OURS), self._path(point, _OF_OLDER_RELEASES)):
            if not path.exists():
                continue
            self._on_disk.add(point)
            try:
                stored: Any = load_learner(path)
                state: State = stored.state
                if not is_whole(state):
                    raise InputError(f"{path} does not hold the weights that were saved in it")
            except InputError as error:
                if path.exists():  # or a run beside this one has just deleted it
                    warnings.warn(f"{error}; these steps are trained again where they are needed", stacklevel=1)
                continue
            if self._has_saved:  # a run that only reads leaves the folder as it is
                self.journal.write()
                self._prune()
            return state
        return None

    def keep(self, point: Point, state: State) -> None:
        """Write the journal and this state, and only then delete the files that the journal now stands for."""
        self.journal.write()
        if not self._is_copy:
            self._save(state, point.steps, self._path(point, _OURS))
            self._on_disk.add(point)
            self._has_saved = True
            self._prune()

    def _prune(self) -> None:
        for early in sorted(self._on_disk)[:-_KEPT]:
            self._on_disk.remove(early)
            with suppress(OSError):  # it is gone already, or is another user's
                self._path(early, _OURS).unlink()

    def _path(self, point: Point, kind: str) -> Path:
        return self._folder / f"{kind}-{point.name}.safetensors"
