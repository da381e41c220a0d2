"""The store: one SQLite file that holds every trial of a folder's sweeps.

Records are JSON text, so counts of any size stay exact. docs/sweeps.md describes the format.
"""

import json
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from teachsim.core.exceptions import InputError
from teachsim.sweeps.database import cause_of, open_for_reading, open_for_writing
from teachsim.sweeps.superseding import KINDS, Description, same_files, still_current

FILE_NAME = "trials.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"tsim")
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


class Result(NamedTuple):
    """A finished trial, as a worker sends it."""

    seed: int
    outcome: str
    versions: str
    record: str
    transcript: bytes | None = None
    proof: tuple[str, bytes] | None = None
    """The path and the text of a proof file, which is kept beside the database."""


class _StoredCell(NamedTuple):
    id: int
    sweep: int
    description: dict[str, Any]
    current: bool


class Store:
    """The database in a sweep's folder. Use it in a ``with`` block, which turns SQLite's errors into messages."""

    def __init__(self, folder: str | os.PathLike[str], write: bool = False) -> None:
        self.path = Path(folder).expanduser() / FILE_NAME
        self._write = write
        self.newly_tracked: set[str] = set()
        """The files that ``begin_sweep`` took to be unchanged, since the stored cells had no digest of them."""

    def __enter__(self) -> Self:
        if not self._write and not self.path.is_file():
            raise InputError(f"{self.path.parent} holds no store: {FILE_NAME} is missing; a sweep makes it")
        try:
            with ExitStack() as opened:
                opening = open_for_writing(self.path, self._is_new) if self._write else open_for_reading(self.path)
                self._db = opened.enter_context(opening)
                self._open()
                self._opened = opened.pop_all()
        except (OSError, sqlite3.Error) as error:
            raise self._explained(error) from None
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._opened.close()
        if isinstance(error, sqlite3.Error):
            raise self._explained(error) from None

    def _explained(self, error: OSError | sqlite3.Error) -> InputError:
        return InputError(f"cannot {'write' if self._write else 'read'} {self.path}: {cause_of(error)}")

    def _open(self) -> None:
        if self._is_new(self._db) and not self._write:
            raise InputError(f"{self.path} holds no trials yet")
        if not self._write:
            return
        with self._transaction():
            if self._is_new(self._db):
                for statement in _SCHEMA.split(";"):
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _is_new(self, db: sqlite3.Connection) -> bool:
        """Tell whether the file is empty.

        Refuse one that is not a store of a known format, before anything is written.
        """
        application, version, tables = db.execute(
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

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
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
            ids, outputs = [], self.outputs()
            for position, (key, slot, wanted) in enumerate(cells):
                key, description = self._version_of(key, slot, wanted, outputs)
                self._db.execute(
                    "INSERT INTO cells VALUES (NULL, ?1, ?2, ?3, ?4, ?5) "
                    "ON CONFLICT (key) DO UPDATE SET description = ?3, last_sweep = ?4, position = ?5",
                    (key, slot, json.dumps(description), sweep, position),
                )
                ids.append(self._db.execute("SELECT id FROM cells WHERE key = ?", (key,)).fetchone()[0])
        return ids

    def _version_of(self, key: str, slot: str, wanted: Description, outputs: set[str]) -> tuple[str, Description]:
        """The key and the description to store. Each further version of a cell's files gets a numbered key."""
        files = {name: None if name in outputs else digest for name, digest in wanted.get("files", {}).items()}
        wanted = {**wanted, "files": files}
        query = "SELECT key, description FROM cells WHERE slot = ? AND instr(key, ?) = 1 ORDER BY last_sweep DESC"
        versions = self._db.execute(query, (slot, key)).fetchall()
        for stored_key, text in versions:
            if same_files(stored := json.loads(text), wanted):
                known = stored.get("files", {})
                self.newly_tracked |= {name for name, digest in files.items() if digest and name not in known}
                return stored_key, {**wanted, "files": known | files}
        return f"{key}+{len(versions)}" if versions else key, wanted

    def outputs(self) -> set[str]:
        """The files that trials have written."""
        query = "SELECT file.key FROM cells, json_each(description, '$.files') AS file WHERE file.type = 'null'"
        return {name for (name,) in self._db.execute(query)}

    def stop_tracking(self, outputs: Collection[str]) -> None:
        """Mark these files as written by the trials, so that a change in them repeats nothing."""
        with self._transaction():
            for cell, text in self._db.execute("SELECT id, description FROM cells").fetchall():
                description = json.loads(text)
                if written := description.get("files", {}).keys() & outputs:
                    description["files"] |= dict.fromkeys(written)
                    self._db.execute("UPDATE cells SET description = ? WHERE id = ?", (json.dumps(description), cell))

    def count_by_versions(self, cells: Iterable[int]) -> Counter[str]:
        """How many trials of these cells ran with each set of versions, which is JSON text."""
        query = (
            "SELECT versions, count(*) FROM trials JOIN environments ON environment = environments.id "
            "WHERE cell IN (SELECT value FROM json_each(?)) GROUP BY environment"
        )
        return Counter(dict(self._db.execute(query, (json.dumps(list(cells)),))))

    def outcomes(self, cell: int, seeds: Sequence[int]) -> dict[int, str]:
        """The outcome of each of these seeds, given in order, that is stored."""
        query = "SELECT seed, outcome FROM trials WHERE cell = ? AND seed BETWEEN ? AND ?"
        stored = dict(self._db.execute(query, (cell, seeds[0], seeds[-1])))
        return {seed: stored[seed] for seed in seeds if seed in stored}

    def first_failure(self, cell: int, seeds: Sequence[int]) -> dict[str, Any] | None:
        failed = self._db.execute("SELECT seed, record FROM trials WHERE cell = ? AND outcome = 'error'", (cell,))
        with closing(failed):
            return next((json.loads(record) for seed, record in failed if seed in seeds), None)

    def add(self, results: Sequence[tuple[int, Result]]) -> None:
        """Store these trials in one transaction. A trial that is already there stays, unless it had failed."""
        with self._transaction():
            environments = {text: self._environment(text) for text in {result.versions for _, result in results}}
            self._db.executemany(
                "INSERT INTO trials VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (cell, seed) DO UPDATE "
                "SET outcome = ?3, environment = ?4, record = ?5, transcript = ?6 WHERE outcome = 'error'",
                (
                    (cell, seed, outcome, environments[versions], record, transcript)
                    for cell, (seed, outcome, versions, record, transcript, _) in results
                ),
            )

    def _environment(self, versions: str) -> int:
        self._db.execute("INSERT OR IGNORE INTO environments VALUES (NULL, ?)", (versions,))
        return int(self._db.execute("SELECT id FROM environments WHERE versions = ?", (versions,)).fetchall()[0][0])

    def _cells(self) -> list[_StoredCell]:
        query = "SELECT id, last_sweep, slot, description FROM cells ORDER BY last_sweep DESC, position DESC"
        found = {cell: (sweep, slot, json.loads(text)) for cell, sweep, slot, text in self._db.execute(query)}
        judged = zip(found.items(), still_current(found.values()), strict=True)
        return [_StoredCell(cell, sweep, about, current) for (cell, (sweep, _, about)), current in judged][::-1]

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
            names = {kind: description[kind]["given"] for kind in KINDS}
            resolved = {f"resolved_{kind}": description[kind]["resolved"] for kind in KINDS}
            for record, versions, transcript in self._trials_of(cell, transcripts):
                if versions not in parsed_versions:
                    parsed_versions[versions] = json.loads(versions)
                row = {**json.loads(record), **names, **resolved}
                row["transcript"] = transcript and json.loads(zlib.decompress(transcript))
                yield {**row, "versions": parsed_versions[versions], "superseded": not current}

    def _trials_of(self, cell: int, transcripts: bool) -> Iterator[tuple[Any, ...]]:
        """Yield a cell's trials. They are read in pages, so that a slow reader holds no lock against a sweep."""
        last = -1
        while page := self._db.execute(
            f"SELECT seed, record, versions, {'transcript' if transcripts else 'NULL'} FROM trials "
            "JOIN environments ON environment = environments.id WHERE cell = ? AND seed > ? ORDER BY seed LIMIT ?",
            (cell, last, 16 if transcripts else 1024),
        ).fetchall():
            last = page[-1][0]
            yield from (row[1:] for row in page)
