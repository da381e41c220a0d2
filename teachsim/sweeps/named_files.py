"""The files that a user's piece names without an import statement: in an option, or as text for ``importlib``.

A cell's key leaves them out, because stored keys cannot change. Their digests are stored in its description.
"""

import ast
import glob
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from teachsim.registry.catalog import Entry
from teachsim.registry.plugins import imported_by_plugin
from teachsim.sweeps.fingerprint import UsersCode, in_library_folder, users_code, with_imports

_LOADERS = {
    *("import_module", "spec_from_file_location", "find_spec", "SourceFileLoader"),  # importlib
    *("__import__", "exec", "run_path", "run_module", "resolve_name"),
}
_MODULE_NAME = re.compile(r"\.*([^\W\d][\w.-]*\*?)(:[\w.]+)?")
_MAX_PATH_LENGTH = 1024


class NamedFile(NamedTuple):
    digest: str
    """Empty for an option that names no file."""
    paths: tuple[str, ...]
    """Where the piece would find it."""
    is_module: bool


class UsersPiece:
    """A registered function or class that is not built in. Each of its files is read once."""

    def __init__(self, entry: Entry) -> None:
        self.code = users_code(entry.load(), entry.plugin)
        self._home = Path(entry.plugin or next(iter(self.code.files), Path.cwd() / "cell")).parent
        self._texts = self.code.texts | _texts_in(self.code)
        self._imported = [Path(file).resolve() for file in imported_by_plugin(entry.plugin)]
        self._data_file, self._modules = cache(self._data_file_named), cache(self._modules_named)
        self._read_module = cache(with_imports)

    def named_files(self, options: Iterable[str]) -> dict[str, NamedFile]:
        """The files that the piece may read when its options have these values, by a name that survives a move."""
        options = [text for text in options if len(text) <= _MAX_PATH_LENGTH]
        found = {text: self._data_file(text) for text in options}
        for path, module in self._loaded_modules(options).items():
            found[f"the module {os.path.relpath(path, self._home)}"] = NamedFile(module.digest, (*module.files,), True)
        return found

    def _data_file_named(self, text: str) -> NamedFile:
        places = tuple(os.path.join(folder, os.path.expanduser(text)) for folder in (Path.cwd(), self._home))
        return NamedFile("".join(sorted({digest_of_file(place) or "" for place in places})), places, False)

    def _loaded_modules(self, options: list[str]) -> dict[Path, UsersCode]:
        """Find the modules that the piece may load. If its code calls a loader, any string or option may name one."""
        modules: dict[Path, UsersCode] = {}
        texts, pending = {*self._texts, *options}, set(self._imported)
        while True:
            if texts & _LOADERS:
                pending |= {path for text in texts for path in self._modules(text)}
            new = {path for path in pending - modules.keys() if not in_library_folder(str(path))}
            if not (new := {path for path in new if str(path) not in self.code.files}):
                return modules
            for path in sorted(new):
                modules[path] = self._read_module(path)
                texts |= _texts_in(modules[path])

    def _modules_named(self, text: str) -> list[Path]:
        if not text.isprintable() or len(text) > _MAX_PATH_LENGTH:
            return []
        folders = {self._home, Path.cwd(), *(Path(entry) for entry in sys.path if not in_library_folder(entry))}
        matches = (
            folder / match
            for pattern in _patterns(text)
            for folder in folders
            for match in glob.glob(pattern, root_dir=folder)
        )
        return [path.resolve() for path in matches if path.is_file()]


def _patterns(text: str) -> Iterator[str]:
    """The files that a string may stand for: a path, a module, a package, or the start of a module's name."""
    if text.endswith(".py"):
        yield os.path.expanduser(text if os.path.exists(text) else text.lstrip("/"))  # or the end of an f-string
    elif (named := _MODULE_NAME.fullmatch(text.rstrip("/"))) and (parts := named[1].strip(".").split(".")):
        if parts[0] == "teachsim" or parts[0] in sys.stdlib_module_names:
            return
        stem = "/".join(parts)
        yield from (f"{stem}*.py" if stem.endswith("_") else f"{stem}.py", f"{stem}/*.py")
        yield from ("/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts)))


def _texts_in(code: UsersCode) -> set[str]:
    """The strings in the code's files, with a * for the rest of a computed one, and the loaders they mention."""
    texts: set[str] = set()
    for source in code.files.values():
        with suppress(SyntaxError, ValueError):  # a compiled extension
            for node in ast.walk(ast.parse(source)):
                match node:
                    case ast.Constant(value=str(text)):
                        texts.add(text)
                    case ast.JoinedStr([ast.Constant(str(start)), _, *_]) | ast.BinOp(ast.Constant(str(start))):
                        texts.add(f"{start}*")
                    case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name) if name in _LOADERS:
                        texts.add(name)
    return texts


def named_folder(text: str) -> NamedFile | None:
    """The files of a model's folder, taken together. None if the text names no folder."""
    if not (folder := Path(text).expanduser()).is_dir():
        return None
    paths = sorted(str(path) for path in folder.iterdir() if path.is_file())
    digests = "".join(digest_of_file(path) or "" for path in paths)
    return NamedFile(hashlib.sha256(digests.encode()).hexdigest(), tuple(paths), False)


def digest_of_file(path: str | None) -> str | None:
    """Return a digest of the file's content, or None if there is no readable file."""
    if path is None or not os.path.isfile(path := os.path.expanduser(path)):
        return None
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
