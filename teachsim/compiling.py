"""Numba's decorators, with the options that all kernels share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import extending, njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """For a function that Python calls. It is cached on disk, and releases the GIL."""
    return cast(F, njit(function, cache=True, nogil=True, error_model="numpy"))


def any_order(function: F) -> F:
    """A kernel whose sums may be reordered and fused, since its error bound holds for any order."""
    return cast(F, njit(function, cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"}))


def part(function: F) -> F:
    """For one that only kernels call. Its wrappers for Python would take most of the time to compile."""
    return cast(F, extending.register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def intrinsic(function: Callable[..., Any]) -> Any:
    """For one that writes LLVM's instructions itself."""
    return extending.intrinsic(function)
