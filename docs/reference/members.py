"""A MkDocs hook that limits each class in the reference to its public members."""

import re
from pathlib import Path

PINNED = (Path(__file__).parents[2] / "tests" / "public_api.txt").read_text()


def on_page_markdown(markdown: str, **_: object) -> str:
    """Give each ``::: name`` of a page the list of that name's pinned members."""
    return re.sub(r"^::: (\S+)$", _with_members, markdown, flags=re.MULTILINE)


def _with_members(directive: re.Match[str]) -> str:
    members = re.findall(rf"^{re.escape(directive[1])}\.(\w+)$", PINNED, re.MULTILINE)
    return f"{directive[0]}\n    options:\n      members: [{', '.join([*members, '__call__'])}]"
