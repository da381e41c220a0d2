"""The store: one SQLite file that holds every trial of a folder's sweeps.

Records are JSON text, so counts of any size stay exact. docs/sweeps.md describes the format.
"""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from teachsim.core.errors import InputError
from teachsim.registry.specs import Spec

FILE_NAME = "trials.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"tsim")
_WAIT_SECONDS = 60
_SCHEMA = """
    CREATE TABLE sweeps (id INTEGER PRIMARY KEY, started TEXT NOT NULL, study TEXT NOT NULL, command TEXT);
    CREATE TABLE cells (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, slot TEXT NOT NULL, description TEXT NOT NULL,
        last_sweep INTEGER NOT NULL REFERENCES sweeps, position INTEGER NOT NULL);
    CREATE INDEX cells_by_slot ON cells (slot, last_sweep);
    CREATE TABLE environments (id INTEGER PRIMARY KEY, versions TEXT NOT NULL UNIQUE);
    CREATE TABLE trials (
        cell INTEGER NOT NULL REFERENCES cells, seed INTEGER NOT NULL, outcome TEXT NOT NULL,
        environment INTEGER NOT NULL REFERENCES environments, record TEXT NOT NULL, transcript BLOB);
    CREATE UNIQUE INDEX trials_by_cell ON trials (cell, seed)
"""
_KINDS = ("task", "learner", "teacher")


class Result(NamedTuple):
    """A finished trial, as a worker sends it."""

    seed: int
    outcome: str
    versions: str
    record: str
    transcript: bytes | None = None


class _StoredCell(NamedTuple):
    id: int
    sweep: int
    description: dict[str, Any]
    current: bool


def _origin(short: str) -> str:
    """The name or the file that a spec's code comes from, whatever its other options."""
    name = short.partition(":")[0]
    if name == "file":
        with suppress(InputError, KeyError):
            return f"file:{Spec.parse(short).options['path']}"
        return short
    return name


class Store:
    """Use it in a ``with`` block, which also turns SQLite's errors into messages."""

    def __init__(self, folder: str | os.PathLike[str], write: bool = False) -> None:
        self.path = Path(folder).expanduser() / FILE_NAME
        self._write = write
        self._environments: dict[str, int] = {}

    def __enter__(self) -> Self:
        if not self._write and not self.path.is_file():
            raise InputError(f"{self.path.parent} holds no store: {FILE_NAME} is missing; a sweep makes it")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise self._explained(error) from None
        try:
            self._open()
        except BaseException as error:
            self._db.close()
            if isinstance(error, sqlite3.Error):
                raise self._explained(error) from None
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._write:
            # Back to one plain file, which opens on a read-only disk. This fails if another sweep is at work.
            with suppress(sqlite3.Error):
                self._db.execute("PRAGMA busy_timeout = 0")
                self._db.execute("PRAGMA journal_mode = DELETE")
        self._db.close()
        if isinstance(error, sqlite3.Error):
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> InputError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            cause = "the disk is full or failing. The trials stored so far are safe; free some space and run again"
        elif name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            cause = "it is damaged, or is not a teachsim store"
        else:
            cause = getattr(error, "strerror", None) or str(error)
        return InputError(f"cannot {'write' if self._write else 'read'} {self.path}: {cause}")

    def _open(self) -> None:
        if self._is_new() and not self._write:
            raise InputError(f"{self.path} holds no trials yet")
        if not self._write:
            return
        self._use_write_ahead_log()
        with self._transaction():
            if self._is_new():
                for statement in _SCHEMA.split(";"):
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _is_new(self) -> bool:
        """Refuses a file that is neither empty nor in this format, before anything is written to it."""
        application, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION_ID:
            raise InputError(f"{self.path} is a database, but not a teachsim store")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, from a newer teachsim; "
                f"this one reads up to version {FORMAT_VERSION}, so upgrade it"
            )
        return not tables

    def _use_write_ahead_log(self) -> None:
        """With it a commit needs no wait for the disk, and a crash still leaves only whole trials."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # this statement does not wait for a lock by itself
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
        self._db.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def begin_sweep(
        self, study: Mapping[str, Any], command: str | None, cells: Iterable[tuple[str, str, Mapping[str, Any]]]
    ) -> list[int]:
        """Make these cells, each a key, a slot and a description, the current ones. Returns their ids."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        with self._transaction():
            sweep = self._db.execute(
                "INSERT INTO sweeps VALUES (NULL, ?, ?, ?)", (started, json.dumps(study), command)
            ).lastrowid
            ids = []
            for position, (key, slot, description) in enumerate(cells):
                self._db.execute(
                    "INSERT INTO cells VALUES (NULL, ?1, ?2, ?3, ?4, ?5) "
                    "ON CONFLICT (key) DO UPDATE SET description = ?3, last_sweep = ?4, position = ?5",
                    (key, slot, json.dumps(description), sweep, position),
                )
                ids.append(self._db.execute("SELECT id FROM cells WHERE key = ?", (key,)).fetchone()[0])
        return ids

    def outcomes(self, cell: int, seeds: Sequence[int]) -> dict[int, str]:
        """The outcome of each of these seeds, given in order, that is stored."""
        query = "SELECT seed, outcome FROM trials WHERE cell = ? AND seed BETWEEN ? AND ?"
        stored = dict(self._db.execute(query, (cell, seeds[0], seeds[-1])))
        return {seed: stored[seed] for seed in seeds if seed in stored}

    def first_failure(self, cell: int, seeds: Sequence[int]) -> dict[str, Any] | None:
        failed = self._db.execute("SELECT seed, record FROM trials WHERE cell = ? AND outcome = 'error'", (cell,))
        with closing(failed):
            return next((json.loads(record) for seed, record in failed if seed in seeds), None)

    def add(self, cell: int, result: Result) -> None:
        """One transaction. A trial that is already there stays, unless it had failed."""
        if result.versions not in self._environments:
            self._db.execute("INSERT OR IGNORE INTO environments VALUES (NULL, ?)", (result.versions,))
            found = self._db.execute("SELECT id FROM environments WHERE versions = ?", (result.versions,))
            self._environments[result.versions] = found.fetchall()[0][0]
        self._db.execute(
            "INSERT INTO trials VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (cell, seed) DO UPDATE "
            "SET outcome = ?3, environment = ?4, record = ?5, transcript = ?6 WHERE outcome = 'error'",
            (cell, result.seed, result.outcome, self._environments[result.versions], result.record, result.transcript),
        )

    def _cells(self) -> list[_StoredCell]:
        """A cell is superseded by a later sweep of its specs, or by one with another version of its code or file."""
        query = "SELECT id, last_sweep, slot, description FROM cells ORDER BY last_sweep DESC, position DESC"
        latest_sweep: dict[str, int] = {}
        latest_content: dict[tuple[str, str], tuple[int, str]] = {}
        cells = []
        for cell, sweep, slot, text in self._db.execute(query).fetchall():
            description = json.loads(text)
            current = latest_sweep.setdefault(slot, sweep) == sweep
            for kind in _KINDS:
                if content := description[kind].get("content"):
                    origin = kind, _origin(description[kind]["short"])
                    last, last_content = latest_content.setdefault(origin, (sweep, content))
                    current &= last == sweep or last_content == content
            cells.append(_StoredCell(cell, sweep, description, current))
        return cells[::-1]

    def count_superseded(self) -> int:
        query = "SELECT count(*) FROM trials WHERE cell = ?"
        return sum(self._db.execute(query, (cell.id,)).fetchone()[0] for cell in self._cells() if not cell.current)

    def sweeps(self) -> list[dict[str, Any]]:
        """The sweeps that fill this store when run in order, each once: ``started``, ``study`` and ``command``."""
        latest = self._db.execute(
            "SELECT started, study, command, max(id) AS last FROM sweeps GROUP BY study, command ORDER BY last"
        )
        return [{"started": at, "study": json.loads(study), "command": command} for at, study, command, _ in latest]

    def rows(self, superseded: bool = False, transcripts: bool = False) -> Iterator[dict[str, Any]]:
        """Each trial's record with its provenance, in the order of the grid and then of the seeds."""
        parsed_versions: dict[str, Any] = {}
        for cell, _, description, current in self._cells():
            if not (current or superseded):
                continue
            names = {kind: description[kind]["given"] for kind in _KINDS}
            resolved = {f"resolved_{kind}": description[kind]["resolved"] for kind in _KINDS}
            for record, versions, transcript in self._trials_of(cell, transcripts):
                if versions not in parsed_versions:
                    parsed_versions[versions] = json.loads(versions)
                row = {**json.loads(record), **names, **resolved}
                row["transcript"] = transcript and json.loads(zlib.decompress(transcript))
                yield {**row, "versions": parsed_versions[versions], "superseded": not current}

    def _trials_of(self, cell: int, transcripts: bool) -> Iterator[tuple[Any, ...]]:
        """In pages, so that a slow reader holds no lock against a sweep."""
        last = -1
        while page := self._db.execute(
            f"SELECT seed, record, versions, {'transcript' if transcripts else 'NULL'} FROM trials "
            "JOIN environments ON environment = environments.id WHERE cell = ? AND seed > ? ORDER BY seed LIMIT ?",
            (cell, last, 16 if transcripts else 1024),
        ).fetchall():
            last = page[-1][0]
            yield from (row[1:] for row in page)
