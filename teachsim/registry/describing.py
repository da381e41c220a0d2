"""The summary and the options of a piece, without importing it if it is built in.

Importing the built-ins takes seconds, since some need JAX or cvxpy. So what their source says is kept in
builtins.json. ``python -m teachsim.registry.describing`` writes that file, and a test holds it to the source.
"""

import inspect
import json
from functools import cache
from pathlib import Path
from typing import TypedDict

from teachsim.core.specs import format_value, value_type
from teachsim.files.writing import write_text
from teachsim.registry.catalog import CATALOGS, EXPERIMENTS, Catalog

SAVED = Path(__file__).with_name("builtins.json")


class Description(TypedDict):
    summary: str
    options: dict[str, str | None]
    """The default of each option as a spec spells it, or None if it has none."""
    types: dict[str, str]
    """The ``value_type`` of each option that has one."""


def describe(catalog: Catalog, name: str) -> Description:
    return saved_description(catalog.kind, name) or _read_source(catalog, name)


def saved_description(kind: str, name: str) -> Description | None:
    """The description of a built-in piece, or None for any other."""
    return _saved().get(kind, {}).get(name)


@cache
def _saved() -> dict[str, dict[str, Description]]:
    saved: dict[str, dict[str, Description]] = json.loads(SAVED.read_bytes())
    return saved


def _read_source(catalog: Catalog, name: str) -> Description:
    from teachsim.registry.building import options_of

    source = catalog.find(name).load()
    options = {} if catalog.kind in ("experiment", "method") else options_of(catalog.kind, source)
    documented = inspect.getmodule(source) if catalog is EXPERIMENTS else source
    return {
        "summary": (documented.__doc__ or "").strip().partition("\n")[0],
        "options": {
            key: None if option.default is None or option.default is option.empty else format_value(option.default)
            for key, option in options.items()
        },
        "types": {key: wanted for key, option in options.items() if (wanted := value_type(option))},
    }


def text_from_source() -> str:
    """What builtins.json must hold: a line for each piece. This imports them all."""
    sections = []
    for kind, catalog in CATALOGS.items():
        lines = (f'  "{name}": {json.dumps(_read_source(catalog, name))}' for name in sorted(catalog.built_in))
        sections.append(f'"{kind}": {{\n' + ",\n".join(lines) + "\n}")
    return "{\n" + ",\n".join(sections) + "\n}\n"


if __name__ == "__main__":
    write_text(SAVED, text_from_source())
