"""What a run's earlier weights answered, kept beside its checkpoints so that their files can be deleted."""

import hashlib
import io
import sqlite3
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachsim.core.exceptions import InputError

FORMAT_VERSION = 1
FILE_NAME = "teachsim-answers.sqlite"
_WAIT_SECONDS = 60
_MOST_UNWRITTEN_BYTES = 64 << 20
_DAMAGE = ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")
"""The last is what SQLite says of a table or a column that is missing."""


def digest_of(*parts: str | NDArray[Any]) -> str:
    """A name for some texts and arrays. It is part of the format."""
    digest = hashlib.sha256()
    for part in map(np.asarray, parts):
        digest.update(f"{part.dtype.str}{part.shape}".encode())
        digest.update(part.tobytes())
    return digest.hexdigest()[:32]


def compressed(array: NDArray[Any]) -> bytes:
    """The array in NumPy's own format, through zlib, whose checksum also shows any damage."""
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return zlib.compress(file.getvalue())


def expanded(data: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(zlib.decompress(data)), allow_pickle=False)
    return array


class Journal:
    """A table from the digest of a question to its answer, which is an array. Runs may share it, also in parallel.

    Answers wait in memory for ``write``, which comes before any weights are deleted. So those of a run's last weights,
    which are often the most, take no room on disk.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._unwritten: dict[str, bytes] = {}
        self._unwritten_bytes = 0

    def recall(self, question: str) -> NDArray[Any] | None:
        if (data := self._unwritten.get(question) or self._read(question)) is None:
            return None
        try:
            return expanded(data)
        except (zlib.error, ValueError, TypeError, EOFError):
            warnings.warn(f"{self._path} holds a damaged answer; its steps are trained again", stacklevel=1)
            with self._opened() as db:
                db.execute("DELETE FROM answers WHERE question = ?", (question,))
            return None

    def note(self, question: str, answer: NDArray[Any]) -> None:
        self._unwritten[question] = data = compressed(answer)
        self._unwritten_bytes += len(question) + len(data)
        if self._unwritten_bytes > _MOST_UNWRITTEN_BYTES:
            self.write()

    def write(self) -> None:
        with self._opened() as db:
            db.execute("BEGIN IMMEDIATE")
            self._version(db)
            db.execute("CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer BLOB NOT NULL)")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", self._unwritten.items())
            db.execute("COMMIT")
            self._unwritten, self._unwritten_bytes = {}, 0

    def check(self) -> None:
        """Refuse a file that a later release wrote, or that cannot be opened."""
        self._read("")

    def _read(self, question: str) -> bytes | None:
        if self._path.exists():
            with self._opened() as db:
                if self._version(db):  # or else another run has only just made the file
                    row = db.execute("SELECT answer FROM answers WHERE question = ?", (question,)).fetchone()
                    return row[0] if row else None
        return None

    def _version(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self._path} has format {version}, and this teachsim reads only up to {FORMAT_VERSION}; "
                "upgrade teachsim, or keep the checkpoints in another folder"
            )
        return version

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A connection for one operation, since learners are copied and sent to other processes.

        If the file turns out to be damaged, it is deleted and the rest of the operation is skipped.
        """
        try:
            with closing(sqlite3.connect(self._path, timeout=_WAIT_SECONDS, isolation_level=None)) as db:
                yield db
        except sqlite3.Error as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                raise InputError(f"{self._path} cannot be used: {error}") from None
            warnings.warn(f"{self._path} is damaged; the steps that it stood for are trained again", stacklevel=1)
            try:
                self._path.unlink(missing_ok=True)
            except OSError as refusal:
                raise InputError(f"{self._path} cannot be replaced: {refusal.strerror}") from None
