"""Public names that are imported on first use."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(
    namespace: dict[str, Any], public: dict[str, list[str]]
) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """A package's ``__all__``, ``__getattr__`` and ``__dir__``. ``public`` maps modules under teachsim to names."""
    homes = {name: module for module, names in public.items() for name in names}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        namespace[name] = getattr(import_module(f"teachsim.{homes[name]}"), name)
        return namespace[name]

    return sorted(homes), find, lambda: [*homes, *(name for name in namespace if name.startswith("__"))]
