"""Importing the user's modules as they were when the sweep began.

A worker may start hours later, after a crash or on a cluster. Its results are stored under the digest of the original
code, so it must not import a later edit.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType


def freeze_modules(texts: Mapping[str, bytes]) -> None:
    """From now on, a module at one of these paths is compiled from its text here."""

    class Loader(SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType:
            return compile(texts[os.path.realpath(self.path)], self.path, "exec", dont_inherit=True)

    class Finder:
        def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
            spec = PathFinder.find_spec(name, path)
            if spec is None or not isinstance(spec.loader, SourceFileLoader):
                return None
            if os.path.realpath(spec.loader.path) in texts:
                spec.loader = Loader(name, spec.loader.path)
            return spec

    if texts:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), Finder())
