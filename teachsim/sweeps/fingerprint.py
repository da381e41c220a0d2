"""A digest of the user's code behind a registered name, so that results of other code are never reused.

Code in a file is its file, with the user's other files that it imports. A notebook cell or the main script has
no file of its own, so there it is the function or class itself, with everything that it refers to.
"""

import ast
import dis
import functools
import hashlib
import inspect
import pickle
import sys
import sysconfig
import types
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from pathlib import Path
from typing import Any, NamedTuple

from teachsim.registry.plugins import loaded_plugins
from teachsim.sweeps.inner_homes import home_of

_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_CLASS_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl", "__doc__"}


def fingerprint(source: object, plugin_file: str | None = None) -> str:
    return _walk_from(source, plugin_file).digest.hexdigest()


class UsersCode(NamedTuple):
    """What the fingerprint of a piece covers."""

    digest: str
    files: dict[str, bytes]
    """The path and the text of each of the user's files."""
    texts: set[str]
    """The names and strings that were met outside files, as in a notebook's function."""


def users_code(source: object, plugin_file: str | None = None) -> UsersCode:
    walk = _walk_from(source, plugin_file)
    return UsersCode(walk.digest.hexdigest(), walk.files, walk.texts)


def with_imports(path: Path) -> UsersCode:
    """One of the user's files, with the others that it imports."""
    walk = _Walk()
    walk.visit_file(path)
    return UsersCode(walk.digest.hexdigest(), walk.files, walk.texts)


def _walk_from(source: object, plugin_file: str | None) -> "_Walk":
    walk = _Walk()
    walk.visit(source)
    if plugin_file is not None:
        walk.visit_file(Path(plugin_file))
    module = sys.modules.get(getattr(source, "__module__", ""))
    if module is not None and _is_library(module):
        walk.visit_package(module)
    return walk


def _file_of(module: types.ModuleType) -> str | None:
    return None if module.__name__ == "__main__" else vars(module).get("__file__")


def _is_library(module: types.ModuleType) -> bool:
    if module.__name__.split(".")[0] in {"teachsim", *sys.stdlib_module_names}:
        return True
    return in_library_folder(_file_of(module) or "")


def in_library_folder(path: str) -> bool:
    return path.startswith(_LIBRARY_FOLDERS) or "site-packages" in path or "dist-packages" in path


class _Walk:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}  # holding the objects keeps their ids from being reused
        self.files: dict[str, bytes] = {}
        self.texts: set[str] = set()

    def _add(self, *parts: object) -> None:
        for part in parts:
            data = part if isinstance(part, bytes) else repr(part).encode()
            self.digest.update(b"%d:%b" % (len(data), data))

    def _first_time(self, value: object) -> bool:
        new = id(value) not in self._seen
        self._seen.setdefault(id(value), (len(self._seen), value))
        return new

    def visit(self, value: Any) -> None:
        if isinstance(value, str | bytes | int | float | complex | None):
            self._add(value)
            if isinstance(value, str):
                self.texts.add(value)
        elif isinstance(value, set | frozenset):  # whose order changes with the hash seed
            self._add(*sorted(fingerprint(member) for member in value))
        elif isinstance(value, tuple):
            self._visit_all("tuple", *value)
        elif isinstance(value, types.ModuleType):
            self._add(value.__name__ if _is_library(value) else "module")
            self._visit_module(value)
        elif not self._first_time(value):
            self._add("again", self._seen[id(value)][0])
        elif isinstance(value, dict | types.MappingProxyType):
            self._visit_all(type(value).__name__, getattr(value, "default_factory", None), *value.items())
        elif isinstance(value, list | KeysView | ValuesView | ItemsView):
            self._visit_all(type(value).__name__, *value)
        elif isinstance(value, types.CodeType):
            self._visit_all(value.co_code, value.co_consts, value.co_names, value.co_varnames)
        elif isinstance(value, types.FunctionType | type):
            self._visit_definition(value)
        else:
            self._visit_object(value)

    def _visit_all(self, *values: object) -> None:
        self._add(len(values))
        for value in values:
            self.visit(value)

    def _visit_definition(self, value: types.FunctionType | type) -> None:
        module = sys.modules.get(value.__module__)
        self._add(value.__qualname__)
        if module is not None and (_file_of(module) or _is_library(module)):
            self._add(home_of(value.__qualname__, module.__name__) if _is_library(module) else "module")
            self._visit_module(module)
            if "<" not in value.__qualname__ and not hasattr(value, "__wrapped__"):
                return  # only a closure, a lambda or a wrapper can differ while its file stays the same
        if isinstance(value, type):
            self._visit_all(value.__bases__, {k: v for k, v in vars(value).items() if k not in _CLASS_BOOKKEEPING})
            return
        cells = [cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType()]
        self._visit_all(value.__code__, value.__defaults__, value.__kwdefaults__, cells, vars(value))
        if module is None or not (_file_of(module) or _is_library(module)):
            used = dict.fromkeys(_names_in(value.__code__))
            self.visit({name: value.__globals__[name] for name in used if name in value.__globals__})
            for imported in _own_imports(Path.cwd() / "cell", "\n".join(_imports_in(value.__code__)).encode()):
                self.visit_file(imported)

    def _visit_object(self, value: Any) -> None:
        self.visit(type(value))
        if isinstance(value, functools.partial):
            self._visit_all(value.func, value.args, value.keywords)
        elif isinstance(value, property):
            self._visit_all(value.fget, value.fset)
        elif isinstance(value, classmethod):
            self.visit(value.__func__)
        elif isinstance(value, types.MethodType):
            self._visit_all(value.__func__, value.__self__)
        elif callable(value) and (inner := inspect.unwrap(value)) is not value:  # cached or compiled
            self.visit(inner)
        elif hasattr(value, "tobytes") and getattr(value, "dtype", object) != object:  # noqa: E721
            self._add(value.shape, value.dtype, value.tobytes())
        else:
            try:
                recipe = value.__reduce_ex__(pickle.HIGHEST_PROTOCOL - 1)
            except Exception:  # a lock or an open file, which holds no result
                return
            if isinstance(recipe, str):  # a compiled function, which is known by its name
                self._add(getattr(value, "__module__", None), recipe)
            else:
                self._visit_all(*(_lasting(part, type(value)) for part in recipe))

    def _visit_module(self, module: types.ModuleType) -> None:
        if (file := _file_of(module)) is not None and not _is_library(module):
            self.visit_file(Path(file))

    def visit_file(self, path: Path) -> None:
        if str(path := path.resolve()) not in self.files:
            source = self.files[str(path)] = loaded_plugins().get(str(path)) or _read(path)
            self._add(source)
            for imported in _own_imports(path, source):
                self.visit_file(imported)

    def visit_package(self, module: types.ModuleType) -> None:
        """Every source file of the installed package that a plugin comes from."""
        package = sys.modules[module.__name__.split(".")[0]]
        if package.__name__ == "teachsim" or (file := _file_of(package)) is None:
            return
        files = sorted(Path(file).parent.rglob("*.py")) if hasattr(package, "__path__") else [Path(file)]
        self._add(*map(_read, files))


def _lasting(state: object, owner: type) -> object:
    """A part of an object's state, without the cached properties that mere use fills in."""
    if isinstance(state, dict):
        cached = {name for name in state if isinstance(getattr(owner, str(name), None), functools.cached_property)}
        return {name: value for name, value in state.items() if name not in cached}
    return list(state) if isinstance(state, Iterator) else state


def _own_imports(path: Path, source: bytes) -> Iterator[Path]:
    """The user's files that this one imports anywhere, found without running it."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # a compiled extension
        return
    own_folders = [path.parent, *(Path(entry) for entry in sys.path if not in_library_folder(entry))]
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level = getattr(node, "level", 0)
        for alias in node.names:
            parts = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
            if parts[0] == "teachsim" or (not level and parts[0] in sys.stdlib_module_names):
                continue
            for folder in path.parents[level - 1 : level] if level else own_folders:
                stems = [folder.joinpath(*parts[:end]) for end in range(1, len(parts) + 1)]
                files = [
                    file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py") if file.is_file()
                ]
                yield from (file.resolve() for file in files)
                if files:
                    break


def _names_in(code: types.CodeType) -> Iterator[str]:
    """Yield the globals that the code reads. ``co_names`` would add attributes, such as the rng of ``view.rng``."""
    reads = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in reads)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _imports_in(code: types.CodeType) -> Iterator[str]:
    """Rebuild the code's import statements from its bytecode, since a notebook's function has no source file."""
    module = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME" and (module := step.argval):
            yield f"import {module}"
        elif step.opname == "IMPORT_FROM" and module:
            yield f"from {module} import {step.argval}"
        elif isinstance(step.argval, types.CodeType):
            yield from _imports_in(step.argval)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:  # inside an archive
        return bytes(path)
