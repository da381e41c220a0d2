"""Opening the store's SQLite file on any file system, and saying why that failed.

The store uses SQLite's rollback journal. A write-ahead log needs memory that is shared through a file, which a
network file system does not provide. A store may still come with one, from a killed sweep of teachsim 0.1.0.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_WAIT_SECONDS = 60
_LOCKING = ("SQLITE_IOERR_SHM", "SQLITE_PROTOCOL")
_CANNOT_RECOVER = ("SQLITE_READONLY", "SQLITE_CANTOPEN", *_LOCKING)


def _connect(path: Path, wait: float = _WAIT_SECONDS) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=wait, isolation_level=None))


@contextmanager
def open_for_writing(path: Path, check: Callable[[sqlite3.Connection], object]) -> Iterator[sqlite3.Connection]:
    """Open the file, or make it. ``check`` may refuse it before anything is changed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # This fails while another program has the log open. The log evidently works here then, so it can stay.
    with _connect(path, wait=0) as db, suppress(sqlite3.OperationalError):
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # with this, SQLite reads a log without shared memory
        check(db)
        db.execute("PRAGMA journal_mode = DELETE")
    with _connect(path) as db:
        yield db


@contextmanager
def open_for_reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the file, or a copy if it has a log or a journal that SQLite cannot use in this folder."""
    with _connect(path) as db:
        if _opens_in_place(db):
            yield db
            return
    with tempfile.TemporaryDirectory() as folder:
        for name in (path.name, f"{path.name}-wal", f"{path.name}-journal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(path.with_name(name), Path(folder, name))
        with _connect(Path(folder, path.name)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            yield db


def _opens_in_place(db: sqlite3.Connection) -> bool:
    try:
        db.execute("SELECT count(*) FROM sqlite_master").fetchall()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith(_CANNOT_RECOVER):
            return False
        raise
    return True


def cause_of(error: OSError | sqlite3.Error) -> str:
    """What went wrong, and what to do about it."""
    name = getattr(error, "sqlite_errorname", "")
    safe = "The trials stored so far are safe"
    if name.startswith("SQLITE_BUSY"):
        return f"it stayed locked for {_WAIT_SECONDS} s: another program holds it, or its file system grants no locks"
    if name.startswith(_LOCKING) or (name.startswith("SQLITE_IOERR") and name.endswith("LOCK")):
        return f"its file system lacks the locks that SQLite needs ({name}). {safe}; move the folder to a local disk"
    if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
        return f"the disk is full, over its quota or failing. {safe}; free some space and run again"
    if name.startswith("SQLITE_IOERR"):
        return f"its file system reported an error ({name}). {safe}; run again, or move the folder to another disk"
    if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return "it is damaged, or is not a teachsim store"
    return getattr(error, "strerror", None) or str(error)
