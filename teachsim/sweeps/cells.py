"""A cell of a grid is a task, a learner, a teacher and their settings: everything about a trial but its seed."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cloudpickle

from teachsim.core.errors import InputError
from teachsim.core.task import Task
from teachsim.loop.setup import Options, prepare, random_stream
from teachsim.registry.building import build_task, learner_spec, options_of, task_spec
from teachsim.registry.catalog import CATALOGS, LEARNERS, TASKS, TEACHERS, Catalog
from teachsim.registry.specs import Spec, bind, format_value, with_keywords
from teachsim.sweeps.fingerprint import fingerprint


@dataclass(frozen=True)
class Piece:
    given: str
    short: str
    """Without the options that have their default, so that two spellings of one thing are the same."""
    resolved: str
    """With every option."""
    content: str | None
    """A digest of the user's code or file, where there is one."""


@dataclass(frozen=True)
class Cell:
    task: Piece
    learner: Piece
    teacher: Piece
    options: Options
    """With the default budget and schedule filled in."""
    file_task: bytes | None = None
    """A task that was read from a file, pickled, so that no worker reads a file that is changed or absent."""

    @cached_property
    def slot(self) -> str:
        """Cells with the same slot are versions of one another, and only the latest counts as current."""
        return json.dumps([self.task.short, self.learner.short, self.teacher.short])

    @cached_property
    def key(self) -> str:
        """Equal only for cells that give equal results."""
        contents = [piece.content for piece in (self.task, self.learner, self.teacher)]
        return hashlib.sha256(json.dumps([self.slot, contents, vars(self.options)]).encode()).hexdigest()

    def describe(self) -> dict[str, Any]:
        pieces = {"task": self.task, "learner": self.learner, "teacher": self.teacher}
        return {**{kind: vars(piece) for kind, piece in pieces.items()}, "options": vars(self.options)}


_FILE_OPTIONS = {"file": "path", "logic": "words", "finite-logic": "words"}
"""The tasks that read a file, each with the option that names it."""


class CellMaker:
    """Makes the cells of one sweep. It builds each task once, and reads each file and plugin once."""

    def __init__(self, folder: str = "") -> None:
        self._folder = folder
        self._pieces: dict[tuple[str, str, str], Piece] = {}
        self._digests: dict[tuple[str, str], str] = {}
        self._last_task: tuple[str, Task, Piece, bytes | None] | None = None

    def make(self, task: str, learner: str, teacher: str, options: Options, seed: int = 0) -> Cell:
        """Raises ``InputError`` if the pieces do not exist or cannot work together."""
        built, task_piece, pickled = self._task(task, seed)
        setup = prepare(built, learner, teacher, seed, options, task_name=task)
        settled = replace(options, budget=setup.budget, schedule=str(setup.schedule))
        learner_piece = self._piece(LEARNERS, learner, learner_spec(learner, built))
        return Cell(task_piece, learner_piece, self._piece(TEACHERS, teacher, Spec.parse(teacher)), settled, pickled)

    def _task(self, given: str, seed: int) -> tuple[Task, Piece, bytes | None]:
        if self._last_task is None or self._last_task[0] != given:
            is_beside = given not in TASKS and os.path.isfile(os.path.join(self._folder, given))
            spec = Spec("file", {"path": given}) if is_beside else task_spec(given)
            path = spec.options.get(option := _FILE_OPTIONS.get(spec.name, ""))
            path = None if option == "words" and str(path).isdecimal() else path  # a count of the built-in ones
            found = None if path is None else locate(path, self._folder)
            before = _digest_of_file(found)
            located = given if found == path else str(Spec(spec.name, {**spec.options, option: str(found)}))
            task = build_task(located, random_stream(seed, "task")).piece
            if before != _digest_of_file(found):
                raise InputError(f"{path} changed while it was being read")
            if path is None:
                self._last_task = given, task, self._resolve(TASKS, given, spec), None
            else:
                spec = Spec(spec.name, {**spec.options, option: os.path.normpath(path)})
                piece = replace(self._resolve(TASKS, given, spec), content=before)
                self._last_task = given, task, piece, cloudpickle.dumps(task)
        return self._last_task[1:]

    def _piece(self, catalog: Catalog, given: str, spec: Spec) -> Piece:
        if (key := (catalog.kind, given, spec.name)) not in self._pieces:
            self._pieces[key] = self._resolve(catalog, given, spec)
        return self._pieces[key]

    def _resolve(self, catalog: Catalog, given: str, spec: Spec) -> Piece:
        entry = catalog.find(spec.name)
        accepted = with_keywords(options_of(catalog.kind, entry.load()), entry.load(), spec)
        values = bind(spec, accepted)
        changed = {key: values[key] for key in sorted(values) if _differs(values[key], accepted[key].default)}
        everything = {key: values.get(key, parameter.default) for key, parameter in accepted.items()}
        content = "".join(self._digest(kind, name) for kind, name in users_pieces(catalog, spec)) or None
        return Piece(given, _spell(spec, changed), _spell(spec, everything), content)

    def _digest(self, kind: str, name: str) -> str:
        if (kind, name) not in self._digests:
            entry = CATALOGS[kind].find(name)
            self._digests[kind, name] = fingerprint(entry.load(), entry.plugin)
        return self._digests[kind, name]


def users_pieces(catalog: Catalog, spec: Spec) -> list[tuple[str, str]]:
    """The kind and name of each piece that is not built in: the spec's own, and those that its options name."""
    named = [(catalog, spec.name)]
    if catalog is not TASKS:
        words = (word for value in spec.options.values() for word in re.split(r"[\s/:;=,()]+", value))
        named += [(kind, word) for word in words for kind in (LEARNERS, TEACHERS) if word in kind]
    return list(dict.fromkeys((kind.kind, name) for kind, name in named if name not in kind.built_in))


def locate(path: str, folder: str) -> str:
    """A path in a sweep file is looked for beside that file, and then in the current folder."""
    beside = os.path.join(folder, path)
    return beside if os.path.exists(beside) else path


def _differs(value: object, default: object) -> bool:
    return format_value(value) != format_value(default)


def _spell(spec: Spec, values: Mapping[str, Any]) -> str:
    """A list keeps its text, since a fraction in it would be spelled with the sign that separates items."""
    spelled = {
        key: spec.options[key] if isinstance(value, list | tuple) and key in spec.options else format_value(value)
        for key, value in values.items()
        if value is not None
    }
    return str(Spec(spec.name, spelled))


def _digest_of_file(path: str | None) -> str | None:
    if path is None or not os.path.isfile(path := os.path.expanduser(path)):
        return None  # the reader says what is wrong with it
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
