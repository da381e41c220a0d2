"""DFAs, Moore machines and Mealy machines in DOT, as AALpy and LearnLib write them."""

import re
from collections import defaultdict
from functools import cache
from typing import cast

from teachsim.core.exceptions import unknown
from teachsim.files.source import Source, excerpt
from teachsim.sequences.automaton import KINDS, Kind
from teachsim.sequences.formats.dot_labels import BREAK, label_lines, split_outside_brackets, unescape
from teachsim.sequences.formats.dot_syntax import COMMENT, HTML, Edge, Node, parse_dot
from teachsim.sequences.formats.word_file import EPSILONS, MachineFile

_HEADER = re.compile(rf'(?>\s+|{COMMENT})*+(strict\s+)?(di)?graph\b\s*+("[^"]*+"|\S*?)\s*\{{', re.DOTALL | re.I)
_START = re.compile(r"__start[0-9]*")
_HIDDEN_SHAPES = ("none", "point", "plain", "plaintext")
_PROBABILITY = re.compile(r"(.*:)?([01]\.[0-9]+|[0-9.]+e-[0-9]+)|.*:1")
_STACK = re.compile(r"/\s*(push\(|pop\(|\(')")
_SAY_KIND = "say which it is by a line such as kind=dfa in the graph"
_SAY_ALPHABET = 'list the symbols in a line such as alphabet="a|b" in the graph'

Move = tuple[Edge, str]
"""An edge, and one line of its label."""


class DotFile(MachineFile):
    format = "dot"
    suffixes = (".dot", ".gv")

    @staticmethod
    def recognises(source: Source) -> bool:
        return _HEADER.match(source.text[:100_000]) is not None

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        graph = parse_dot(source)
        if graph.alphabet:
            self.alphabet = tuple(map(unescape, graph.alphabet.split("|")))
        self._declared = frozenset(self.alphabet or ())
        lines_of = cache(label_lines)
        edges = [edge for edge in graph.edges if lines_of(edge.label) or not _is_layout(edge, graph.nodes)]
        markers = _start_markers(graph.nodes, edges)
        self._nodes = {name: node for name, node in graph.nodes.items() if name not in markers}
        transitions = [edge for edge in edges if edge.tail not in markers]
        self._set_start([edge.head for edge in edges if edge.tail in markers], transitions)
        moves = [(edge, line) for edge in transitions for line in lines_of(edge.label) or [""]]
        if graph.kind and graph.kind.lower() not in KINDS:
            raise source.error(str(unknown("kind of automaton", graph.kind[:40], KINDS)))
        self.kind = cast(Kind, graph.kind.lower()) or self._guessed_kind({line for _, line in moves})
        self.states = {name: self._output(name, node) for name, node in self._nodes.items()}
        self._read_edges(moves)

    def _set_start(self, starts: list[str], transitions: list[Edge]) -> None:
        if not self._nodes:
            raise self.source.error("the graph has no states")
        if not (starts := list(dict.fromkeys(starts))):
            first = excerpt(next(iter(self._nodes)))
            fix = f"if it is {first}, add an edge from __start0 to it"
            raise self.source.error(f"no start state is marked; {fix}")
        if len(starts) > 1:
            both = f"both {excerpt(starts[0])} and {excerpt(starts[1])} are start states"
            raise self.source.error(f"the machine is nondeterministic: {both}")
        self.start = starts[0]
        for edge in transitions:
            if edge.head not in self._nodes:
                raise self.source.error(f"state {excerpt(edge.tail)} leads to {excerpt(edge.head)}, which is no state")
        node = self._nodes.get(self.start)
        is_named = node and (node.label not in ("", "\\N") or _accepts(node))
        if not (node and (is_named or any(self.start in (edge.tail, edge.head) for edge in transitions))):
            raise self.source.error(f"the start is {excerpt(self.start)}, which is not one of the machine's states")

    def _guessed_kind(self, labels: set[str]) -> Kind:
        if not self.alphabet and all(map(_PROBABILITY.fullmatch, labels)) and any("." in label for label in labels):
            raise self.source.error(f"stochastic machines are not read; if these are no probabilities, {_SAY_KIND}")
        has_output = [bool(re.search(f"./|{BREAK}", label)) for label in labels]
        outputs = [_state_output(node) is not None for node in self._nodes.values()]
        has_records = any("record" in node.shape for node in self._nodes.values()) and any(outputs)
        accepting = any(map(_accepts, self._nodes.values()))
        if any(has_output) and not (accepting or has_records or (all(outputs) and not all(has_output))):
            return "mealy"
        if accepting and any(map(_STACK.search, labels)):
            raise self.source.error(f"pushdown machines are not read; if this one has no stack, {_SAY_KIND}")
        if (labels and all(has_output)) or (accepting and all(outputs)):
            raise self.source.error(f"the graph has the marks of two kinds among dfa, moore and mealy; {_SAY_KIND}")
        kind: Kind = "moore" if any(outputs) and not accepting else "dfa"
        if any("/" in label for label in labels if len(label) > 1):
            self.warnings.append(
                f"a / on an edge is read as part of a symbol of a {kind}; to confirm that, {_SAY_KIND}"
            )
        if kind == "dfa" and not accepting:
            self.warnings.append(f"no state accepts or has an output, so this is a DFA that rejects all; {_SAY_KIND}")
        return kind

    def _output(self, name: str, node: Node) -> int | str | None:
        if self.kind != "moore":
            return int(_accepts(node))
        if (output := _state_output(node)) is None:
            raise self.source.error(f"state {excerpt(name)} has no output; label it 'name|output' or 'name / output'")
        return output

    def _read_edges(self, moves: list[Move]) -> None:
        parts = [(edge, *part) for edge, line in moves for part in self._inputs_and_outputs(edge, line)]
        tails = defaultdict(set)
        for edge, inputs, _ in parts:
            tails[inputs].add(edge.tail)
        symbols = {inputs: self._symbols(inputs, len(states) == len(self._nodes)) for inputs, states in tails.items()}
        for edge, inputs, output in parts:
            if edge.dir not in ("", "forward"):
                raise self.source.error(f"an edge of state {excerpt(edge.tail)} has dir={edge.dir[:40]}; remove that")
            for symbol in symbols[inputs]:
                if not inputs or symbol not in self._declared:
                    self._check_undeclared(edge, inputs and symbol)
                self.add_edge(edge.tail, symbol, edge.head, output)

    def _inputs_and_outputs(self, edge: Edge, line: str) -> list[tuple[str, str | None]]:
        pieces = [piece.strip() for piece in line.split(BREAK)]
        if self.kind != "mealy":
            pairs: list[tuple[str, str | None]] = [(piece, None) for piece in pieces]
        elif len(pieces) == 2 and "/" not in pieces[0]:
            pairs = [(pieces[0], unescape(pieces[1]))]
        elif all("/" in piece for piece in pieces):
            pairs = [(inputs.strip(), unescape(output)) for inputs, _, output in (p.partition("/") for p in pieces)]
        else:
            problem = f"the edge {excerpt(' '.join(pieces))} of state {excerpt(edge.tail)} has no output"
            raise self.source.error(f"{problem}; a Mealy machine's edges are labelled 'input/output'")
        if edge.label.startswith(HTML):  # there every bar stands between two inputs
            return [(inputs.replace("|", " | "), output) for inputs, output in pairs]
        return pairs

    def _symbols(self, inputs: str, at_every_state: bool) -> list[str]:
        """Split an edge's label into its input symbols.

        A label such as ``a,b`` may be one symbol or two. AALpy and LearnLib put each symbol at every state of a
        complete machine, while people list several at once. So it is one symbol if it stands at every state.
        """
        if (whole := unescape(inputs)) in self._declared:
            return [whole]
        clearly, possibly = split_outside_brackets(inputs, r"\s\|\s"), split_outside_brackets(inputs, "[|,]")
        if len(clearly) > 1 or len(possibly) == 1:
            return list(map(unescape, clearly))
        is_whole = at_every_state and not self.alphabet
        if not (self.alphabet or any(_SAY_ALPHABET in warning for warning in self.warnings)):
            reading = "one input" if is_whole else "several inputs"
            self.warnings.append(f"{excerpt(whole)} is read as {reading}; to confirm or change that, {_SAY_ALPHABET}")
        return [whole] if is_whole else list(map(unescape, possibly))

    def _check_undeclared(self, edge: Edge, symbol: str) -> None:
        state = f"state {excerpt(edge.tail)}"
        if not symbol:
            raise self.source.error(f"{state} has an edge with no input; epsilon edges are not read")
        if symbol in EPSILONS or symbol in ("eps", "λ"):
            raise self.source.error(f"{state} has an epsilon edge, which is not read; if it is none, {_SAY_ALPHABET}")
        if self.alphabet:
            raise self.source.error(f"{state} has an edge for {excerpt(symbol)}, which the graph's alphabet lacks")


def _accepts(node: Node) -> bool:
    return node.shape in ("doublecircle", "doubleoctagon") or node.peripheries not in ("", "0", "1")


def _is_hidden(node: Node) -> bool:
    return node.shape in _HIDDEN_SHAPES or "invis" in node.style


def _is_layout(edge: Edge, nodes: dict[str, Node]) -> bool:
    """Whether an edge without a label only places its nodes."""
    return "invis" in edge.style and not (_is_hidden(nodes[edge.tail]) or _START.fullmatch(edge.tail))


def _start_markers(nodes: dict[str, Node], edges: list[Edge]) -> set[str]:
    """The nodes that are no states: ``__start0``, and hidden ones that no labelled edge touches."""
    hidden = {name for name, node in nodes.items() if _is_hidden(node)}
    hidden -= {edge.head for edge in edges} | {edge.tail for edge in edges if edge.label.strip()}
    return hidden | set(filter(_START.fullmatch, nodes))


def _state_output(node: Node) -> str | None:
    """What follows the name in a Moore state's label, if anything does."""
    label = BREAK.join(label_lines(node.label))
    if "record" in node.shape and label.startswith("{") and label.endswith("}"):
        label = label[1:-1]
    parts = re.split(r"\|" if "record" in node.shape and "|" in label else "[|/]", label, maxsplit=1)
    if len(parts) == 1 and node.label.startswith(HTML):
        parts = label.split(BREAK, 1)
    return unescape(parts[1].replace(BREAK, " ")) if len(parts) == 2 else None
