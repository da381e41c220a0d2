"""Numba's decorators, with the options that all kernels share."""

import ast
import hashlib
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import extending, njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, and releases the GIL."""
    return _compiled(function)


def any_order(function: F) -> F:
    """Compile a kernel whose sums may be reordered and fused. Its result must be right for any order."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz"})


def part(function: F) -> F:
    """Compile a function that only kernels call. Its wrappers for Python would take most of the time to compile."""
    return cast(F, extending.register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def intrinsic(function: Callable[..., Any]) -> Any:
    """Declare a function that writes LLVM's instructions itself."""
    return extending.intrinsic(function)


def _compiled(function: F, **options: Any) -> F:
    # Numba notices changes to a kernel's own file only, but it names the cached code after the function.
    function.__qualname__ += f"_{_sources_digest(function.__module__)}"
    try:
        return cast(F, njit(function, cache=True, nogil=True, error_model="numpy", **options))
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        return cast(F, njit(function, nogil=True, error_model="numpy", **options))


@cache
def _sources_digest(module: str) -> str:
    """A digest of a module's source, and of each module of its package that it imports, directly or not."""
    package, digest, names = module.partition(".")[0], hashlib.sha256(), [module]
    for name in names:  # the list grows as imports are found
        source = Path(sys.modules[name].__file__ or "").read_bytes()
        digest.update(source)
        for node in ast.parse(source).body:
            if isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), sys.modules[name].__package__)
                found = [base, *(f"{base}.{alias.name}" for alias in node.names)]
                names += [m for m in found if m.startswith(f"{package}.") and m in sys.modules and m not in names]
    return digest.hexdigest()[:12]
