"""The nodes and edges of a DOT file. Graphviz's own parser reads it, so defaults and subgraphs mean what they draw."""

import re
import tempfile
from typing import Any, NamedTuple

from teachsim.files.library_messages import library_messages
from teachsim.files.source import Source

MAX_EDGES = 1 << 19
MAX_TOKENS = 1 << 22
HTML = "\x01"
"""It begins each value that the file has in angle brackets. The parser's bindings do not tell those from strings."""
COMMENT = r"/\*.*?\*/|//[^\n]*|#[^\n]*"

_OPAQUE = re.compile(rf'"(?:[^"\\]++|\\.)*+"|<(?:[^<>]++|<[^<>]*+>)*+>|{COMMENT}|(?P<open>["<]|/\*)', re.DOTALL)
_MANY_TO_MANY = re.compile(r"(\}|,\s*+\w++)\s*+->\s*+(\{|subgraph\b|\w++\s*+,)")


class Node(NamedTuple):
    label: str
    shape: str
    style: str
    peripheries: str


class Edge(NamedTuple):
    tail: str
    head: str
    label: str
    style: str
    dir: str


class Graph(NamedTuple):
    nodes: dict[str, Node]
    edges: list[Edge]
    kind: str
    alphabet: str
    """These two are attributes of the graph. An attribute that is not set is empty."""


def parse_dot(source: Source) -> Graph:
    from pygraphviz import graphviz

    text, n_arrows = _checked_text(source)
    with tempfile.TemporaryFile() as file, library_messages() as messages:
        file.write(text.encode(errors="replace"))
        file.seek(0)
        try:
            handle = graphviz.agread(file, None)
        except ValueError:
            handle = None
        messages.seek(0)
        complaint = messages.read(300).decode(errors="replace").partition("\n")[0].replace(HTML, "")
    try:
        if complaint or handle is None:  # a warning too, since Graphviz then splits a name in two
            raise source.error(f"this is not valid DOT ({re.sub('^(Error|Warning): ', '', complaint) or 'no graph'})")
        if not graphviz.agisdirected(handle):
            raise source.error("this graph is undirected; an automaton is a digraph")
        if graphviz.agnedges(handle) > MAX_EDGES:
            raise source.error(f"the graph is past the limit of {MAX_EDGES:,} edges")
        if graphviz.agnedges(handle) < n_arrows:
            raise source.error("Graphviz merges some of these edges; remove the word strict, or the edges' keys")
        graph = _contents(graphviz, handle)
        if len(graph.nodes) < graphviz.agnnodes(handle):
            raise source.error("Graphviz keeps names that begin with % for itself; rename those nodes")
        return graph
    finally:
        if handle is not None:
            graphviz.agclose(handle)


def _contents(graphviz: Any, handle: Any) -> Graph:
    """Read a parsed graph through the raw bindings of the C library, which are several times faster than classes."""

    def name(node: Any) -> str:
        return str((graphviz.agnameof(node) or b"").decode().removeprefix(HTML))

    def attributes(item: Any, keys: tuple[str, ...]) -> list[str]:
        return [(graphviz.agget(item, key.encode()) or b"").decode() for key in keys]

    graph = Graph({}, [], *attributes(handle, Graph._fields[2:]))
    node = graphviz.agfstnode(handle)
    while node is not None:
        graph.nodes[tail := name(node)] = Node(*attributes(node, Node._fields))
        edge = graphviz.agfstout(handle, node)
        while edge is not None:
            graph.edges.append(Edge(tail, name(graphviz.aghead(edge)), *attributes(edge, Edge._fields[2:])))
            edge = graphviz.agnxtout(handle, edge)
        node = graphviz.agnxtnode(handle, node)
    return graph


def _checked_text(source: Source) -> tuple[str, int]:
    """The text with its HTML marked, and its number of arrows. Refuses what the parser would skip or choke on."""

    def outline(match: re.Match[str]) -> str:
        if match["open"]:
            line = source.text.count("\n", 0, match.start()) + 1
            raise source.error(f"this {match[0]} is never closed, so the file may be cut short", line)
        return "s" if match[0][0] in '"<' else " "

    bare = _OPAQUE.sub(outline, source.text)
    if (n_arrows := bare.count("->")) > MAX_EDGES:
        raise source.error(f"the graph is past the limit of {MAX_EDGES:,} edges")
    if re.subn(r"\w+", "", bare, count=MAX_TOKENS + 1)[1] > MAX_TOKENS:
        raise source.error(f"the graph is past the limit of {MAX_TOKENS:,} names and values")
    if _MANY_TO_MANY.search(bare):
        raise source.error("an edge joins two groups of nodes; give an edge for each state")
    depth = 0
    for brace in re.finditer("[{}]", bare):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0 and bare[brace.end() :].strip("; \t\n"):
            raise source.error("more follows the end of the graph; give one machine in each file")
    if depth > 0:
        raise source.error("the graph's closing } is missing, so the file may be cut short", source.last_line())
    return _OPAQUE.sub(lambda match: re.sub("^<", f"<{HTML}", match[0]), source.text), n_arrows
