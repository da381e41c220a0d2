"""Running a user's plugin file, which registers things as it runs."""

import hashlib
import os
import sys
import types
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.util import decode_source
from pathlib import Path

from teachsim.core.exceptions import InputError, describe_exception
from teachsim.files.source import Source
from teachsim.registry.catalog import CATALOGS

_sources: dict[str, bytes] = {}
_imported: dict[str | None, set[str]] = {}


def load_plugins(paths: Iterable[str | Path] | None) -> None:
    for path in paths or ():
        load_plugin(path)


def load_plugin(path: str | Path) -> None:
    path = Path(path).expanduser().resolve()
    if path.suffix == ".ipynb":
        raise InputError(f"the plugin {path.name} is a notebook; export it as a .py file")
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the plugin {path}: {error.strerror}") from None
    run_plugin(str(path), source if _python_reads(source) else Source(str(path), source).text.encode())


def _python_reads(source: bytes) -> bool:
    """Tell whether Python can decode this source. It cannot decode UTF-16, or an undeclared Windows code page."""
    try:
        return "\0" not in decode_source(source)
    except (SyntaxError, UnicodeDecodeError):
        return False


def run_plugin(path: str, source: bytes) -> None:
    """Run a plugin from its text. The file itself need not exist, as on a worker of a cluster."""
    module = types.ModuleType(f"teachsim_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    _sources[path] = source
    sys.path += [folder for folder in _import_folders(path) if folder not in sys.path]  # last, to hide no package
    before = {kind: dict(catalog.entries) for kind, catalog in CATALOGS.items()}
    modules_before = set(sys.modules)
    try:
        with redirect_stdout(sys.stderr):  # standard output is for results
            exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"the plugin {Path(path).name} failed to load: {describe_exception(error)}") from None
    new_modules = [sys.modules[name] for name in set(sys.modules) - modules_before if not name.startswith("teachsim")]
    files = (getattr(new, "__dict__", {}).get("__file__") for new in new_modules)
    _imported.setdefault(path, set()).update(file for file in files if isinstance(file, str))
    for kind, catalog in CATALOGS.items():
        for name, entry in catalog.entries.items():
            if entry is not before[kind].get(name):
                catalog.entries[name] = replace(entry, plugin=path)


def _import_folders(path: str) -> list[str]:
    """Where a plugin's imports may be: beside it, beside the package that it is part of, or in the current folder."""
    folders = Path(path).parents
    outside = next((folder for folder in folders if not os.path.exists(folder / "__init__.py")), folders[0])
    return list(dict.fromkeys([str(folders[0]), str(outside), os.getcwd()]))


def loaded_plugins() -> Mapping[str, bytes]:
    """The path of each plugin that has been run, and its text at that time."""
    return _sources


def imported_by_plugin(path: str | None) -> set[str]:
    """The files of the modules that running this plugin was the first to import, in whatever way."""
    return _imported.get(path, set())
