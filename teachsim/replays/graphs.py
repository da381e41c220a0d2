"""Laying out a graph with Graphviz."""

from html import escape

from teachsim.core.pictures import Graph
from teachsim.files.library_messages import library_messages

_LAYERED_ARROWS = 80
"""Past this, a layout from left to right takes too long for every round, so springs place the nodes."""
_SHOWN_CHARACTERS = 40


def as_svg(graph: Graph) -> bytes:
    from pygraphviz import AGraph

    drawn = AGraph(directed=True, strict=False, rankdir="LR", nodesep=0.2, ranksep=0.3)
    drawn.node_attr.update(fontname="Helvetica", fontsize=12, margin=0.03, width=0.35)
    drawn.edge_attr.update(fontname="Helvetica", fontsize=12, arrowsize=0.7, len=2.5)
    drawn.add_node("start", label="", shape="none", width=0, height=0)
    for number, lines in enumerate(graph.nodes):
        drawn.add_node(number, label=_label(lines), shape="doublecircle" if number in graph.marked else "circle")
    drawn.add_edge("start", 0)
    for (source, target), lines in graph.arrows.items():
        drawn.add_edge(source, target, label=_label(lines))
    with library_messages():  # the font library remarks on the system's settings
        return bytes(drawn.draw(format="svg", prog="dot" if len(graph.arrows) <= _LAYERED_ARROWS else "neato"))


def _label(lines: list[str]) -> str:
    """Escape text for a label. Graphviz interprets entities and backslashes, and SVG cannot hold every character."""
    shown = (line if line.isprintable() else repr(line) for line in lines)
    cut = (line if len(line) <= _SHOWN_CHARACTERS else f"{line[:_SHOWN_CHARACTERS]}..." for line in shown)
    return "\\n".join(escape(line).replace("\\", "\\\\") for line in cut)
