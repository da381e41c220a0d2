"""Writing a running sweep's results to its store."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from teachsim.files.writing import replacing
from teachsim.sweeps.cells import Cell
from teachsim.sweeps.named_files import NamedFile
from teachsim.sweeps.store import Result, Store

SAVE_SECONDS = 0.5
"""A transaction waits for the disk, so the trials that end within this time share one."""


class Recorder:
    """Stores trials as they end, and watches the files that their options name."""

    def __init__(self, store: Store, cells: Iterable[Cell]) -> None:
        self._store = store
        self._waiting: list[tuple[int, Result]] = []
        self._saved_at = float("-inf")
        files = {name: file for cell in cells for name, file in cell.files.items() if not file.is_module}
        self._absent = {name: file for name, file in files.items() if not file.digest}
        self._present = {name: file for name, file in files.items() if file.digest}
        self._stamps = _stamps(self._present)

    def add(self, cell: int, result: Result) -> None:
        if result.proof is not None:  # before its record, so that no record names a missing file
            path = self._store.path.parent / result.proof[0]
            with suppress(OSError):  # writing then names the cause
                path.parent.mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(result.proof[1])
        self._waiting.append((cell, result._replace(proof=None)))

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        # A file that appears while trials run is theirs, such as a log.
        if outputs := [name for name, file in self._absent.items() if any(map(os.path.isfile, file.paths))]:
            self._store.stop_tracking(outputs)
            self._absent = {name: file for name, file in self._absent.items() if name not in outputs}
        if self._waiting:
            self._store.add(self._waiting)
            self._waiting, self._saved_at = [], time.monotonic()

    def changed_files(self) -> list[str]:
        """The files that were there at the start, have changed since, and are not known to be the trials' own."""
        changed = {name for name, stamp in _stamps(self._present).items() if stamp != self._stamps[name]}
        return sorted(changed and changed - self._store.outputs())


def _stamps(files: Mapping[str, NamedFile]) -> dict[str, list[tuple[int, int]]]:
    return {
        name: [(found.st_mtime_ns, found.st_size) for found in map(os.stat, filter(os.path.isfile, file.paths))]
        for name, file in files.items()
    }
