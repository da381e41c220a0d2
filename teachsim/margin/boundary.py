"""The max-margin solution of a whole task, found from its diagram without listing the cube."""

from dataclasses import dataclass

from teachsim.core.examples import Examples
from teachsim.core.learner import Unrealizable
from teachsim.cube.bits import from_indices
from teachsim.cube.diagram import OFF, ON, Diagram, PathSet
from teachsim.cube.linear import Linear
from teachsim.cube.structure import Structure
from teachsim.margin.active_set import ActiveSet


@dataclass(frozen=True)
class Boundary:
    """``examples`` determine ``solution``. Where that is None, they prove that the task is not linear."""

    solution: Linear | None
    examples: Examples


def boundary(structure: Structure) -> Boundary:
    return structure.derived("boundary", lambda: _solve(structure))


def _solve(structure: Structure) -> Boundary:
    """Enforce the input with the least margin, a shortest path, until every margin is at least 1.

    The examples left active are affinely independent, so there are at most d + 1, and the solution for them
    alone is the solution for the whole domain.
    """
    classes = [(label, paths) for label, paths in enumerate(structure.class_paths()) if not paths.empty]
    active = ActiveSet(structure.n_inputs)
    while True:
        least = []
        for label, paths in classes:
            *costs, offset = _signed(active.solution, label)
            cost, index = paths.cheapest(costs)
            least.append((cost + offset, index, label))
        margin, index, label = min(least)
        if margin >= active.solution.denominator and not active.empty:
            return Boundary(active.solution, active.support())
        try:
            active.enforce(from_indices([index], structure.n_inputs)[0], label)
        except Unrealizable as proof:
            return Boundary(None, proof.certificate)


def support_vectors(structure: Structure, solution: Linear) -> PathSet:
    """All inputs whose margin is exactly 1. They are the shortest paths of the two classes."""
    classes = structure.class_paths()
    costs = [_signed(solution, label) for label in (OFF, ON)]
    distances = [paths.distances(cost) for paths, cost in zip(classes, costs, strict=True)]

    def tight_children(label: int, node: int) -> tuple[int, int]:
        if node == 0:
            return 0, 0
        index, low, high = classes[label].node(node)
        distance = distances[label]
        return (
            low if distance[low] == distance[node] else 0,
            high if distance[high] + costs[label][index] == distance[node] else 0,
        )

    def successors(_: int, nodes: tuple[int, int]) -> tuple[tuple[int, int], tuple[int, int]]:
        negative, positive = tight_children(OFF, nodes[OFF]), tight_children(ON, nodes[ON])
        return (negative[0], positive[0]), (negative[1], positive[1])

    start = classes[OFF].root, classes[ON].root
    tight = Diagram.from_automaton(
        structure.diagram().order, start, successors, lambda nodes: int(any(nodes))
    )
    return tight.paths_to(ON)


def _signed(solution: Linear, label: int) -> list[int]:
    return [numerator if label else -numerator for numerator in solution.numerators]
