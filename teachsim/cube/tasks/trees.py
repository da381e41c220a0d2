"""Decision trees as tasks."""

import numpy as np

from teachsim.core.exceptions import InputError, unknown
from teachsim.cube.functions.formula import Dnf, Term
from teachsim.cube.functions.spelling import spell_dnf
from teachsim.cube.tasks.boolean import drawn_names, size_option, spelled_task
from teachsim.cube.tasks.task import CubeTask

MAX_DEPTH = 14
MAX_NODES = 2 << MAX_DEPTH
_LEAVES = ("0", "1")


def decision_tree(
    rng: np.random.Generator,
    d: int | None = None,
    depth: int | None = None,
    tree: list[str] | None = None,
    inputs: list[str] | None = None,
) -> CubeTask:
    """A decision tree, by default a complete random one of depth 3 over 10 input bits.

    In a random tree, no path tests an input twice, and sibling leaves differ, so half of all inputs are positive.

    Args:
        rng: The source of the random target. A trial supplies it from its seed, so it is not an option of a spec.
        d: The number of input bits. By default it is the number of ``inputs``, or of names in ``tree``, or else 10.
        depth: The number of tests on each path of a random tree.
        tree: A tree of your own, in preorder, such as ``a/0/b/1/0``. A leaf is 0 or 1. A test is an input's name,
            followed by its subtree for 0 and its subtree for 1.
        inputs: The names of the inputs, in order. By default they are x0, x1 and so on, or, with ``tree`` and no ``d``,
            its names in order of first appearance.
    """
    if tree is None:
        names = drawn_names(d, inputs)
        terms = _draw(rng, len(names), size_option("depth", depth, 3, min(len(names), MAX_DEPTH), least=1), ())
    else:
        if depth is not None:
            raise InputError("depth is for drawing a target, so it cannot go with tree")
        if len(tree) > MAX_NODES:
            raise InputError(f"the tree has more than the limit of {MAX_NODES:,} nodes")
        if inputs is None and d is None:
            inputs = [word for word in dict.fromkeys(tree) if word not in _LEAVES]
        names = drawn_names(d, inputs)
        terms = _positive_paths(tree, names)
    return spelled_task(Dnf(terms, len(names)), spell_dnf(terms, names), names)


def _draw(rng: np.random.Generator, d: int, depth: int, path: Term) -> list[Term]:
    """The paths to the leaves that say 1."""
    while (index := int(rng.integers(d))) in dict(path):
        pass
    if len(path) + 1 == depth:
        return [(*path, (index, int(rng.integers(2))))]
    return [term for value in (0, 1) for term in _draw(rng, d, depth, (*path, (index, value)))]


def _positive_paths(tree: list[str], names: list[str]) -> list[Term]:
    places = {name: index for index, name in enumerate(names)}
    terms: list[Term] = []
    waiting: list[Term] = [()]
    for number, word in enumerate(tree, 1):
        if not waiting:
            raise InputError(f"the tree is complete before item {number}, {word[:40]!r}")
        path = waiting.pop()
        if word == "1":
            terms.append(path)
        elif word != "0":
            if word not in places:
                raise unknown("input", word[:40], names)
            if places[word] in dict(path):
                raise InputError(f"item {number} of the tree tests {word[:40]!r} a second time on one path")
            waiting += [(*path, (places[word], value)) for value in (1, 0)]
    if waiting:
        raise InputError("the tree is cut short; each input is followed by its subtrees for 0 and for 1")
    return terms
