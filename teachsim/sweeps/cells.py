"""A cell of a grid is a task, a learner, a teacher and their settings: everything about a trial but its seed."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import cloudpickle

from teachsim.core.exceptions import InputError
from teachsim.core.method import REGISTERED
from teachsim.core.specs import Spec, bind, format_value, with_keywords
from teachsim.core.task import Task
from teachsim.loop.metrics import METRICS
from teachsim.loop.options import Options
from teachsim.loop.setup import prepare, random_stream
from teachsim.registry.building import build_task, learner_spec, options_of, task_spec
from teachsim.registry.catalog import CATALOGS, LEARNERS, TASKS, TEACHERS, Catalog, Entry
from teachsim.registry.task_files import file_option
from teachsim.sweeps.named_files import NamedFile, UsersPiece, digest_of_file, named_folder
from teachsim.sweeps.superseding import KINDS

CATALOG_OF = {**CATALOGS, METRICS.kind: METRICS}
_BETWEEN_WORDS = re.compile(r"[\s/:;=,()]+")
_NESTED_OPTION = re.compile(r'=\s*"([^"]*)"|=([^;=]+)')
_WRAPS_OTHERS_CODE = "sklearn"
_READS_A_FOLDER = "lm"


@dataclass(frozen=True)
class Piece:
    given: str
    short: str
    """The spec without the options that have their default, so that two spellings of one piece are equal."""
    resolved: str
    """The spec with every option."""
    content: str | None
    """A digest of the user's code or file, where there is one."""
    code: Mapping[str, str] = field(default_factory=dict)
    """The digests that make up ``content``, by the kind and name of each piece."""
    files: Mapping[str, NamedFile] = field(default_factory=dict)
    """The files that the user's pieces name, which ``content`` does not cover."""


@dataclass(frozen=True)
class Cell:
    task: Piece
    learner: Piece
    teacher: Piece
    options: Options
    """The trial's options, with the default budget and schedule filled in."""
    file_task: bytes | None = None
    """A task that was read from a file, pickled, so that no worker reads a file that is changed or absent."""
    watchers: tuple[Piece, ...] = ()
    """The metrics, and then the registered proof methods in the order in which they are asked."""
    save_to: str | None = None
    """The file to which a trial saves its learner. It changes no result, so it is no part of the key."""

    @property
    def pieces(self) -> tuple[Piece, ...]:
        return self.task, self.learner, self.teacher, *self.watchers

    @cached_property
    def slot(self) -> str:
        """Cells with the same slot are versions of one another, and only the latest counts as current."""
        return json.dumps([self.task.short, self.learner.short, self.teacher.short])

    @cached_property
    def key(self) -> str:
        """The cell's identity in the store. Equal keys mean equal results, as long as the ``files`` do not change."""
        contents = [piece.content for piece in self.pieces]
        return hashlib.sha256(json.dumps([self.slot, contents, self.options.to_json()]).encode()).hexdigest()

    @property
    def files(self) -> dict[str, NamedFile]:
        return {name: file for piece in self.pieces for name, file in piece.files.items()}

    def describe(self) -> dict[str, Any]:
        pieces = {
            kind: {"given": piece.given, "short": piece.short, "resolved": piece.resolved, "content": piece.content}
            for kind, piece in zip(KINDS, (self.task, self.learner, self.teacher), strict=True)
        }
        code = {name: digest for piece in self.pieces for name, digest in piece.code.items()}
        files = {name: file.digest for name, file in self.files.items()}
        return {**pieces, "options": self.options.to_json(), "code": code, "files": files}


class Settled(NamedTuple):
    """The facts about a cell that are known only once its pieces have been built."""

    options: Options
    learner: Spec
    """What the learner's spec means on the task."""


class Pairing(NamedTuple):
    """A cell as it was asked for, which has yet to be checked."""

    task: str
    learner: str
    teacher: str
    options: Options
    seed: int
    file_task: bytes | None

    def settle(self, task: Task) -> Settled:
        """Build the learner and the teacher. Raises ``InputError`` if the pieces cannot work together."""
        setup = prepare(task, self.learner, self.teacher, self.seed, self.options, task_name=self.task)
        options = replace(self.options, budget=setup.budget, schedule=str(setup.schedule))
        return Settled(options, learner_spec(self.learner, task))


class CellMaker:
    """Makes the cells of one sweep. It builds each task once, and reads each file and plugin once.

    Args:
        folder: Where a task's file is looked for first.
        settle_elsewhere: Checks the pairings that run other code than teachsim's, in place of this process.
    """

    def __init__(self, folder: str = "", settle_elsewhere: Callable[[Pairing], Settled] | None = None) -> None:
        self._folder, self._settle_elsewhere = folder, settle_elsewhere
        self._pieces: dict[tuple[str, str, str], Piece] = {}
        self._users_pieces: dict[tuple[str, str], UsersPiece] = {}
        self._last_task: tuple[str, Task | None, Piece, bytes | None] | None = None

    def make(self, task: str, learner: str, teacher: str, options: Options, seed: int = 0) -> Cell:
        """Make a cell. Raises ``InputError`` if the pieces do not exist or cannot work together."""
        built, task_piece, pickled = self._task(task, seed)
        pairing = Pairing(task, learner, teacher, options, seed, pickled)
        if self._settle_elsewhere and (built is None or options.metrics or _runs_others_code(learner, teacher)):
            settled = self._settle_elsewhere(pairing)
        else:
            assert built is not None
            settled = pairing.settle(built)
        learner_piece = self._piece(LEARNERS, learner, settled.learner)
        teacher_piece = self._piece(TEACHERS, teacher, Spec.parse(teacher))
        metrics = tuple(self._piece(METRICS, metric, Spec.parse(metric)) for metric in options.metrics)
        return Cell(task_piece, learner_piece, teacher_piece, settled.options, pickled, metrics)

    def _task(self, given: str, seed: int) -> tuple[Task | None, Piece, bytes | None]:
        """The task is None if it is the user's, and is to be built elsewhere."""
        if self._last_task is None or self._last_task[0] != given:
            is_beside = given not in TASKS and os.path.isfile(os.path.join(self._folder, given))
            spec = Spec("file", {"path": given}) if is_beside else task_spec(given)
            if (option := file_option(spec)) is None:
                elsewhere = self._settle_elsewhere and users_pieces(TASKS, spec)
                task = None if elsewhere else build_task(given, random_stream(seed, "task")).piece
                self._last_task = given, task, self._resolve(TASKS, given, spec), None
            else:
                found = locate(path := spec.options[option], self._folder)
                before = digest_of_file(found)
                located = given if found == path else str(spec.with_values({**spec.options, option: found}))
                task = build_task(located, random_stream(seed, "task")).piece
                if before != digest_of_file(found):
                    raise InputError(f"{path} changed while it was being read")
                spec = spec.with_values({**spec.options, option: os.path.normpath(path)})
                piece = replace(self._resolve(TASKS, given, spec), content=before)
                self._last_task = given, task, piece, cloudpickle.dumps(task)
        return self._last_task[1:]

    def _piece(self, catalog: Catalog, given: str, spec: Spec) -> Piece:
        if (key := (catalog.kind, given, spec.name)) not in self._pieces:
            self._pieces[key] = self._resolve(catalog, given, spec)
        return self._pieces[key]

    def _resolve(self, catalog: Catalog, given: str, spec: Spec) -> Piece:
        accepted = _accepted(catalog, spec)
        values = bind(spec, accepted)
        changed = {key: values[key] for key in sorted(values) if _differs(values[key], accepted[key].default)}
        everything = {key: values.get(key, parameter.default) for key, parameter in accepted.items()}
        code: dict[str, str] = {}
        files: dict[str, NamedFile] = {}
        for kind, name in users_pieces(catalog, spec):
            if (kind, name) not in self._users_pieces:
                self._users_pieces[kind, name] = UsersPiece(CATALOG_OF[kind].find(name))
            piece = self._users_pieces[kind, name]
            code[f"{kind} {name}"] = piece.code.digest
            is_own = (kind, name) == (catalog.kind, spec.name)
            texts = _texts(everything.values()) if is_own else _nested_texts(CATALOGS[kind], name, spec)
            files |= {f"{text} of {kind} {name!r}": file for text, file in piece.named_files(texts).items()}
        if catalog is LEARNERS and spec.name == _READS_A_FOLDER and (folder := named_folder(str(values["model"]))):
            files[f"{values['model']} of learner {spec.name!r}"] = folder
        return Piece(
            given, _spell(spec, changed), _spell(spec, everything), "".join(code.values()) or None, code, files
        )


def registered_methods() -> tuple[Piece, ...]:
    """The users' proof methods. Any of them may answer in any trial, so every cell depends on them all."""
    pieces = []
    for name, make in REGISTERED.items():
        method = UsersPiece(Entry(make))
        files = {f"{text} of method {name!r}": file for text, file in method.named_files([]).items()}
        digest = method.code.digest
        pieces.append(Piece(name, name, name, f"method {name} {digest}", {f"method {name}": digest}, files))
    return tuple(pieces)


def _accepted(catalog: Catalog, spec: Spec) -> Mapping[str, Any]:
    source = catalog.find(spec.name).load()
    return with_keywords(options_of(catalog.kind, source), source, spec)


def _texts(values: Iterable[object]) -> Iterator[str]:
    """The values of options that could be the name of a file."""
    for value in values:
        if isinstance(value, list | tuple):
            yield from _texts(value)
        elif isinstance(value, str | os.PathLike):
            yield os.fspath(value)


def _nested_texts(catalog: Catalog, name: str, outer: Spec) -> Iterator[str]:
    """Find possible file names in the options of a nested piece, as in ``mix:teachers=mine:table=a.csv/iid``."""
    yield from _texts(parameter.default for parameter in _accepted(catalog, Spec(name, {})).values())
    for value in outer.options.values():
        for quoted, plain in _NESTED_OPTION.findall(value):
            # A / may end a plain value, or be part of a path.
            yield from [quoted] if quoted else [plain.strip(), plain.partition("/")[0].strip()]


def _runs_others_code(learner: str, teacher: str) -> bool:
    words = _BETWEEN_WORDS.split(f"{learner} {teacher}")
    named = users_pieces(LEARNERS, Spec.parse(learner)) + users_pieces(TEACHERS, Spec.parse(teacher))
    return bool(named) or _WRAPS_OTHERS_CODE in words


def users_pieces(catalog: Catalog, spec: Spec) -> list[tuple[str, str]]:
    """The kind and name of each piece that is not built in: the spec's own, and those that its options name."""
    named = [(catalog, spec.name)]
    if catalog in (LEARNERS, TEACHERS):
        words = (word for value in spec.options.values() for word in _BETWEEN_WORDS.split(value))
        named += [(kind, word) for word in words for kind in (LEARNERS, TEACHERS) if word in kind]
    return list(dict.fromkeys((kind.kind, name) for kind, name in named if name not in kind.built_in))


def locate(path: str, folder: str) -> str:
    """Find a path that a sweep file names: beside that file, or else in the current folder."""
    beside = os.path.join(folder, path)
    return beside if os.path.exists(beside) else path


def _differs(value: object, default: object) -> bool:
    return format_value(value) != format_value(default)


def _spell(spec: Spec, values: Mapping[str, Any]) -> str:
    """Write a spec with these values. A list keeps its text, since / separates its items and also writes fractions."""
    spelled = {
        key: spec.options[key] if isinstance(value, list | tuple) and key in spec.options else format_value(value)
        for key, value in values.items()
        if value is not None
    }
    return str(spec.with_values(spelled))
