"""Running a user's plugin file, which registers things as it runs."""

import hashlib
import sys
import types
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path

from teachsim.core.errors import InputError, describe_exception


def load_plugins(paths: Iterable[str | Path] | None) -> None:
    for path in paths or ():
        load_plugin(path)


def load_plugin(path: str | Path) -> None:
    path = Path(path).expanduser().resolve()
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the plugin {path}: {error.strerror}") from None
    module = types.ModuleType(f"teachsim_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for its neighbours; last, so that it hides no package
    try:
        with redirect_stdout(sys.stderr):  # standard output is for results
            exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"the plugin {path.name} failed to load: {describe_exception(error)}") from None
