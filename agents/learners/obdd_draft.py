"""The diagram that the obdd learner grows.

Every node comes with a point whose prefix, the inputs on the levels above, leads to it. Labels show that the target
after that prefix depends on the node's input, and differs from the other nodes of its level. So each is a different
node of the target's reduced diagram, whatever the edges are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import or_

from teachsim.cube.functions.obdd import Node

from .answers import Answers, Asking


@dataclass(eq=False, slots=True)
class Edge:
    """An edge of the draft. The prefix of ``point`` goes along it, and is sorted to ``target`` on that node's level."""

    source: int | None
    start: int
    """The first level that it may skip."""
    point: int
    target: int
    families_tried: int = 0


@dataclass(eq=False, slots=True)
class Tree:
    """A decision tree that sorts prefixes to nodes. A fork asks for the prefix's label with the suffix of ``point``."""

    node: int
    point: int = 0
    children: Sequence["Tree"] = ()


@dataclass(eq=False, slots=True)
class Family:
    """The prefixes that are positive with the suffix of ``point``, and negative once its first input is flipped."""

    level: int
    point: int
    tree: Tree


class Draft:
    def __init__(self, order: Sequence[int], answers: Answers, label_of_zero: int) -> None:
        n_inputs = len(order)
        self.nodes: list[Node] = [(n_inputs, 0, 0), (n_inputs, 1, 1)]
        self.root = Edge(None, 0, 0, label_of_zero)
        self.is_tight = True
        self._answers = answers
        self._bits = [1 << (n_inputs - 1 - index) for index in order]
        self._above = [0, *accumulate(self._bits, or_)]
        self._edges: dict[int, list[Edge]] = {}
        self._families: list[Family] = []
        self._on_level: list[list[Family]] = [[] for _ in order]

    def correct(self, point: int) -> Asking[None]:
        """Use a counterexample to find a new node, or to move an edge up to a known one.

        Right after ``tighten``, no edge can move up, so a new node is found.
        """
        self.is_tight = False
        # Swap ever more of the point for the prefixes of its path. That ends on a point labelled as predicted.
        path, chain = [self.root], []
        while (node := path[-1].target) > 1:
            path.append(self._edges[node][point & self._bits[self.nodes[node][0]] != 0])
        for edge in path:
            difference = edge.point ^ point
            chain.append(point ^ (difference & self._above[edge.start]))
            chain.append(point ^ (difference & self._above[self.nodes[edge.target][0]]))
        step, at_node = divmod((yield from self._find_flip(chain, guess=-2)), 2)
        edge = path[step]
        if at_node:
            yield from self._split(edge, point)
            return
        levels = [level for level in self._skipped(edge) if (edge.point ^ point) & self._bits[level]]
        chain = [self._splice(edge.point, point, level) for level in (*levels, levels[-1] + 1)]
        step = yield from self._find_flip(chain, guess=1)
        if not (yield from self._attach(edge, levels[step])):
            yield from self._insert(edge, levels[step], chain[step])

    def tighten(self) -> Asking[None]:
        """Test every edge against the nodes on the levels that it skips."""
        for edge in self._all_edges():
            skipped = self._skipped(edge)
            for level in sorted({new.level for new in self._families[edge.families_tried :] if new.level in skipped}):
                if (yield from self._attach(edge, level)):
                    break
            edge.families_tried = len(self._families)
        self.is_tight = True

    def _find_flip(self, chain: list[int], guess: int) -> Asking[int]:
        """A place whose label differs from the next one's. The two ends are known to differ."""
        known = self._answers.known
        first, low, high = known[chain[0]], 0, len(chain) - 1
        for place, label in enumerate(map(known.get, chain)):
            if label == first:
                low = place
            elif label is not None:
                high = place
                break
        middle = guess % len(chain)
        while high - low > 1:
            if not low < middle < high:
                middle = (low + high) // 2
            if (yield from self._answers.label(chain[middle])) == first:
                low = middle
            else:
                high = middle
        return low

    def _insert(self, edge: Edge, level: int, witness: int) -> Asking[None]:
        """Put a node on an edge. ``witness`` leaves the edge at this level, and its label depends on that."""
        node, bit = len(self.nodes), self._bits[level]
        label = self._answers.known[witness]
        family = Family(level, witness if label else witness ^ bit, Tree(node))
        self._families.append(family)
        self._on_level[level].append(family)
        fresh = Edge(node, level + 1, witness, label)
        self._add_node(level, [Edge(node, level + 1, edge.point, edge.target), fresh])
        self._redirect(edge, node)
        yield from self._look_ahead(fresh)

    def _split(self, edge: Edge, point: int) -> Asking[None]:
        """Add a node for the edge to lead to, since the suffix of ``point`` tells its prefix from its target's."""
        old, node, level = edge.target, len(self.nodes), self.nodes[edge.target][0]
        found = yield from self._sort(edge.point, level)
        assert found is not None
        family, leaf = found
        label = self._answers.known[self._splice(edge.point, point, level)]
        leaf.point, leaf.children = point, [Tree(old), Tree(node)] if label else [Tree(node), Tree(old)]
        positive = self._splice(edge.point, family.point, level)
        fresh = [Edge(node, level + 1, positive, 1), Edge(node, level + 1, positive ^ self._bits[level], 0)]
        self._add_node(level, fresh)
        for other in self._all_edges():
            if other.target == old:
                yield from self._attach(other, level)
        for other in fresh:
            yield from self._look_ahead(other)

    def _look_ahead(self, edge: Edge) -> Asking[None]:
        """Try the edge on the next level that has nodes. Most end there, and this costs less than a counterexample."""
        level = next((level for level in self._skipped(edge) if self._on_level[level]), None)
        if level is not None:
            yield from self._attach(edge, level)

    def _attach(self, edge: Edge, level: int) -> Asking[bool]:
        found = yield from self._sort(edge.point, level)
        if found is not None:
            self._redirect(edge, found[1].node)
        return found is not None

    def _sort(self, point: int, level: int) -> Asking[tuple[Family, Tree] | None]:
        """The only known node of the level that the point's prefix could lead to, if there is one."""
        label = self._answers.label
        for family in self._on_level[level]:
            probe = self._splice(point, family.point, level)
            if (yield from label(probe)) and not (yield from label(probe ^ self._bits[level])):
                tree = family.tree
                while tree.children:
                    tree = tree.children[(yield from label(self._splice(point, tree.point, level)))]
                return family, tree
        return None

    def _add_node(self, level: int, edges: list[Edge]) -> None:
        low, high = self._edges[len(self.nodes)] = sorted(edges, key=lambda edge: edge.point & self._bits[level])
        self.nodes.append((level, low.target, high.target))

    def _redirect(self, edge: Edge, target: int) -> None:
        edge.target = target
        if edge.source is not None:
            low, high = self._edges[edge.source]
            self.nodes[edge.source] = (edge.start - 1, low.target, high.target)

    def _all_edges(self) -> list[Edge]:
        return [self.root, *(edge for pair in self._edges.values() for edge in pair)]

    def _skipped(self, edge: Edge) -> range:
        return range(edge.start, self.nodes[edge.target][0])

    def _splice(self, prefix: int, suffix: int, level: int) -> int:
        return suffix ^ ((prefix ^ suffix) & self._above[level])
