"""The registry: for each kind of piece, its names and what they stand for."""

import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from typing import Any

from teachsim.core.exceptions import InputError, describe_exception, unknown
from teachsim.registry import builtins

_NAME = re.compile(r"[^\s:,=/\\]+")


@dataclass(frozen=True)
class Entry:
    """A function or a class, or its ``"module:name"``. ``needs`` and ``offers`` replace its own if given."""

    source: Callable[..., Any] | str
    needs: frozenset[str] | None = None
    offers: frozenset[str] | None = None
    plugin: str | None = None
    """The path of the plugin file that registered it."""

    def load(self) -> Callable[..., Any]:
        if not isinstance(self.source, str):
            return self.source
        try:
            loaded: Callable[..., Any] = pkgutil.resolve_name(self.source)
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot import {self.source!r}: {describe_exception(error)}") from None
        return loaded


class Catalog:
    """The registered names of one kind of piece, such as the learners."""

    def __init__(self, kind: str, built_in: Mapping[str, str]) -> None:
        self.kind = kind
        self.built_in = frozenset(built_in)
        self.entries = {name: Entry(source) for name, source in built_in.items()}

    def add(self, name: str, entry: Entry) -> None:
        """Register a name. A user's name may be registered again, as happens when a notebook cell is run twice."""
        if not isinstance(name, str):
            raise InputError(f'give the {self.kind} a name, as in @register_{self.kind}("my-{self.kind}")')
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a {self.kind}: leave out spaces and the signs : , = / \\")
        if name in self.built_in:
            raise InputError(f"{name!r} is a built-in {self.kind}; choose another name")
        self.entries[name] = entry

    def find(self, name: str) -> Entry:
        if name not in self.entries and name in (installed := _entry_points(self.kind)):
            entry = Entry(installed[name])
            entry.load()  # its module may register the name itself, with what it needs and offers
            self.entries[name] = replace(self.entries.get(name, entry), source=entry.source)
        if name not in self.entries:
            error = unknown(self.kind, name, self.names())
            if self is EXPERIMENTS or get_close_matches(name, self.names()):
                raise error
            raise InputError(f"{error}; or name the file that registers it, with --plugin or in a sweep's plugins")
        return self.entries[name]

    def __contains__(self, name: str) -> bool:
        return name in self.entries or name in _entry_points(self.kind)

    def names(self) -> list[str]:
        return sorted({*self.entries, *_entry_points(self.kind)})

    def name_of(self, source: object) -> str | None:
        """The name under which this very function or class was registered."""
        return next((name for name, entry in self.entries.items() if entry.source is source), None)

    def added(self) -> list[str]:
        """The names that users registered, in order."""
        return [name for name in self.entries if name not in self.built_in and name not in _entry_points(self.kind)]


@cache
def _entry_points(kind: str) -> dict[str, str]:
    """What installed packages offer in the groups teachsim.tasks, teachsim.learners and so on."""
    points = _all_entry_points().select(group=f"teachsim.{kind}s")
    return {point.name: f"{point.module}:{point.attr or ''}" for point in points}


@cache
def _all_entry_points() -> Any:
    """Read the entry points once for all kinds of piece, since that opens a file of every installed package."""
    from importlib.metadata import entry_points

    return entry_points()


TASKS = Catalog("task", builtins.TASKS)
LEARNERS = Catalog("learner", builtins.LEARNERS)
TEACHERS = Catalog("teacher", builtins.TEACHERS)
EXPERIMENTS = Catalog("experiment", builtins.EXPERIMENTS)
CATALOGS = {catalog.kind: catalog for catalog in (TASKS, LEARNERS, TEACHERS, EXPERIMENTS)}
