"""The command that shows what is registered."""

import json
import sys
from typing import Any

from typer.core import TyperCommand

from teachsim.cli.support import AsJson, Plugins, users_code
from teachsim.core.exceptions import InputError, PieceError
from teachsim.registry.catalog import CATALOGS, Catalog, Entry
from teachsim.registry.describing import describe
from teachsim.registry.plugins import load_plugins


class ListCommand(TyperCommand):
    """Skips Typer's parsing if it can. Typer would import Pydantic, which takes longer than the listing itself."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if set(args) - {"--json"}:
            return super().parse_args(ctx, args)
        ctx.params.update(plugins=None, as_json="--json" in args)
        return []


def list_pieces(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """List the tasks, learners, teachers and experiments.

    Each comes with its options. Any metrics and proof methods that plugins register are listed too.
    """
    load_plugins(plugins)
    names = _names()
    if as_json:
        listing = {f"{catalog.kind}s": {name: _describe(catalog, name) for name in names[catalog]} for catalog in names}
        print(json.dumps(listing))
        return
    width = max(len(name) for own in names.values() for name in own)
    for catalog, own in names.items():
        if own:
            print(f"{catalog.kind}s:")
        for name in own:
            piece = _describe(catalog, name)
            print(f"  {name:{width}}  {piece['summary']}".rstrip())
            options = [key if value is None else f"{key}={value}" for key, value in piece["options"].items()]
            if options:
                print(f"  {'':{width}}    options: {', '.join(options)}")


def _names() -> dict[Catalog, list[str]]:
    # These two modules import NumPy, and nothing can have been registered in one that was never imported.
    metrics = getattr(sys.modules.get("teachsim.loop.metrics"), "METRICS", Catalog("metric", {}))
    registered = getattr(sys.modules.get("teachsim.core.method"), "REGISTERED", {})
    methods = Catalog("method", {})
    methods.entries = {name: Entry(make) for name, make in registered.items()}
    # Methods are asked in the order in which they were registered.
    return {catalog: catalog.names() for catalog in (*CATALOGS.values(), metrics)} | {methods: list(registered)}


def _describe(catalog: Catalog, name: str) -> dict[str, Any]:
    try:
        with users_code("reading its options"):
            description = describe(catalog, name)
    except (InputError, PieceError) as error:  # one broken package must not hide the other pieces
        return {"summary": f"BROKEN: {' '.join(str(error).split())}", "options": {}}
    return {"summary": description["summary"], "options": description["options"]}
