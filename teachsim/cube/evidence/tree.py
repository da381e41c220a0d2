"""The tree of subcubes on each of which the checker's bounds settle a network."""

from teachsim.checker.reading import Rejected, afford
from teachsim.checker.subcubes import Subcubes

_FOLLOWED = 64
"""How many subcubes of each depth the estimate follows."""


def tree_of_subcubes(subcubes: Subcubes, work: int) -> str:
    """Split until the bounds are clear. Raises ``TooLarge`` if that is too much at ``work`` steps for each bound."""
    afford(_estimated_leaves(subcubes) * work, "the tree of subcubes")
    letters, n_leaves = [], 0
    waiting: list[tuple[int, ...]] = [()]
    while waiting:
        if _is_settled(subcubes, prefix := waiting.pop()):
            letters.append("b")
            afford((n_leaves := n_leaves + 1) * work, "the tree of subcubes")
        else:
            letters.append("s")
            waiting += [(*prefix, 1), (*prefix, 0)]
    return "".join(letters)


def _estimated_leaves(subcubes: Subcubes) -> int:
    """Follow an even spread of the open subcubes at each depth, so that a hopeless tree is given up in a second."""
    prefixes, n_subcubes, n_leaves = [tuple[int, ...]()], 1, 1
    while unsettled := [prefix for prefix in prefixes if not _is_settled(subcubes, prefix)]:
        n_splits = -(-n_subcubes * len(unsettled) // len(prefixes))
        n_leaves, n_subcubes = n_leaves + n_splits, 2 * n_splits
        followed = sorted(unsettled, key=hash)[:_FOLLOWED]  # the hash of a tuple of integers is the same in every run
        prefixes = [(*prefix, bit) for prefix in followed for bit in (0, 1)]
    return n_leaves


def _is_settled(subcubes: Subcubes, prefix: tuple[int, ...]) -> bool:
    if not (is_right := subcubes.is_right(prefix)) and len(prefix) == subcubes.size:  # there the bounds are the value
        raise Rejected(f"the model is wrong on the input {prefix}, in the order of the task's diagram")
    return is_right
