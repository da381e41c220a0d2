"""The parts of an HTML page. Each takes plain text, and escapes it."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

from matplotlib.figure import Figure

_OPEN_ROWS = 40
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white; max-width: 85rem;
       margin: 2rem auto; padding: 0 1rem; }
h1, p { overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
nav a { margin-right: 1rem; display: inline-block; color: #0072B2; }
img { max-width: 100%; }
details { overflow-x: auto; margin: 1rem 0; }
summary { color: #555; cursor: pointer; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .2rem .7rem; border-bottom: 1px solid #e4e4e4; }
td.short:not(:last-child) { white-space: nowrap; }
pre { background: #f5f5f5; padding: .8rem; overflow-x: auto; }
.note { border-left: 4px solid #999; background: #f5f5f5; padding: .4rem .8rem; }
"""


def page(title: str, lead: Iterable[str], sections: Sequence[tuple[str, Iterable[str]]]) -> str:
    """``lead`` and the bodies of the sections are parts made here."""
    links = "".join(f'<a href="#s{place}">{escape(name)}</a>' for place, (name, _) in enumerate(sections))
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{escape(title)}</h1>",
        *lead,
        f"<nav>{links}</nav>",
    ]
    for place, (name, body) in enumerate(sections):
        lines += [f'<h2 id="s{place}">{escape(name)}</h2>', *body]
    return "\n".join([*lines, "</body>\n</html>\n"])


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def note(text: str) -> str:
    return f'<p class="note">{escape(text[0].upper() + text[1:])}.</p>'


def code(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """A long one starts folded."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return (
        f"<details{' open' if len(rows) <= _OPEN_ROWS else ''}>"
        f"<summary>{len(rows):,} row{'' if len(rows) == 1 else 's'}</summary>"
        f"<table>\n<tr>{head}</tr>\n{body}\n</table></details>"
    )


def image(figure: Figure, description: str) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", bbox_inches="tight", metadata={"Date": None})
    data = base64.b64encode(drawing.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{data}">'


def _cell(value: object) -> str:
    text = f"{value:,}" if isinstance(value, int) else str(value)
    return f'<td class="short">{escape(text)}</td>' if len(text) <= 32 else f"<td>{escape(text)}</td>"
