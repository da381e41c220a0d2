"""The command that shows what is registered."""

import inspect
import json
from typing import Any

from teachsim.cli.support import AsJson, Plugins
from teachsim.registry.catalog import CATALOGS, EXPERIMENTS, Catalog
from teachsim.registry.plugins import load_plugins
from teachsim.registry.specs import format_value


def list_pieces(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """List the tasks, learners, teachers and experiments, with their options."""
    load_plugins(plugins)
    listing = {
        f"{catalog.kind}s": {name: _describe(catalog, name) for name in catalog.names()}
        for catalog in CATALOGS.values()
    }
    if as_json:
        print(json.dumps(listing))
        return
    width = max(len(name) for pieces in listing.values() for name in pieces)
    for kind, pieces in listing.items():
        print(f"{kind}:")
        for name, piece in pieces.items():
            print(f"  {name:{width}}  {piece['summary']}".rstrip())
            options = [key if value is None else f"{key}={value}" for key, value in piece["options"].items()]
            if options:
                print(f"  {'':{width}}    options: {', '.join(options)}")


def _describe(catalog: Catalog, name: str) -> dict[str, Any]:
    from teachsim.registry.building import options_of

    source = catalog.find(name).load()
    documented = inspect.getmodule(source) if catalog is EXPERIMENTS else source
    options = {} if catalog is EXPERIMENTS else options_of(catalog.kind, source)
    return {
        "summary": (documented.__doc__ or "").strip().partition("\n")[0],
        "options": {
            key: None if option.default is None or option.default is option.empty else format_value(option.default)
            for key, option in options.items()
        },
    }
