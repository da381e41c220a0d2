"""Which stored cells are current and which are superseded, judged from their descriptions.

A description may have ``code``, a digest for each of the user's pieces, and ``files``, a digest for each file that
those pieces name. The digest is None for a file that the trials wrote themselves. A store of teachsim 0.1.0 has neither
field.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from teachsim.core.exceptions import InputError
from teachsim.core.specs import Spec
from teachsim.registry.catalog import CATALOGS
from teachsim.registry.task_files import file_option

KINDS = ("task", "learner", "teacher")
_DIGEST_LENGTH = 64

Description = Mapping[str, Any]


def same_files(stored: Description, wanted: Description) -> bool:
    """Tell whether the digests agree for every file that has one in both descriptions."""
    before = stored.get("files", {})
    return all(None in (digest, before.get(name)) or digest == before[name] for name, digest in _files(wanted))


def still_current(cells: Iterable[tuple[int, str, Description]]) -> Iterator[bool]:
    """Whether each cell is current. A cell is its last sweep, its slot and its description, and the latest is first.

    A cell is superseded by a later sweep of its specs, or by one with another version of its code or files.
    """
    latest_sweep: dict[str, int] = {}
    latest_digest: dict[str, tuple[int, str]] = {}
    for sweep, slot, description in cells:
        current = latest_sweep.setdefault(slot, sweep) == sweep
        for source, digest in _sources(description):
            last, last_digest = latest_digest.setdefault(source, (sweep, digest))
            current &= last == sweep or last_digest == digest
        yield current


def _files(description: Description) -> Iterable[tuple[str, str | None]]:
    files: Mapping[str, str | None] = description.get("files", {})
    return files.items()


def _sources(description: Description) -> Iterator[tuple[str, str]]:
    """The name and the digest of everything of the user's that the cell's results depend on."""
    yield from description.get("code", {}).items()
    yield from ((name, digest) for name, digest in _files(description) if digest is not None)
    for kind in KINDS:
        if content := description[kind].get("content"):
            yield _origin(kind, description[kind]["short"], content), content


def _origin(kind: str, short: str, content: str) -> str:
    """Name the source of a piece's digest: a task's file, the piece's own code, or the pieces that its options name."""
    name = short.partition(":")[0]
    with suppress(InputError):
        if kind == "task" and (option := file_option(spec := Spec.parse(short))):
            return f"file {spec.options[option]}"
    names_others = name in CATALOGS[kind].built_in or len(content) > _DIGEST_LENGTH
    return f"{kind} {short if names_others else name}"
