"""Which proof methods apply to a hypothesis of one bit on the cube, and in which order they are asked."""

from collections.abc import Iterator

from teachsim.core.exceptions import Intractable
from teachsim.core.hypothesis import Hypothesis
from teachsim.core.method import Method
from teachsim.core.sampling import SEARCH_BATCHES, Sampling
from teachsim.core.target import Target
from teachsim.cube.functions.formula import Formula
from teachsim.cube.functions.linear import Linear
from teachsim.cube.functions.relu import ReluNetwork
from teachsim.cube.proofs.blocks import BLOCK_BITS
from teachsim.cube.proofs.branch_and_bound import BranchAndBound
from teachsim.cube.proofs.cheap_paths import check_paths
from teachsim.cube.proofs.diagrams import Diagrams
from teachsim.cube.proofs.enumeration import NetworkEnumeration, OneBitEnumeration
from teachsim.cube.proofs.halves import Halves, cut_of
from teachsim.cube.proofs.neighbours import Neighbours
from teachsim.cube.proofs.open_sets import MOST_INPUTS, OpenSets
from teachsim.cube.proofs.rejection import Rejection
from teachsim.cube.proofs.sat import Sat
from teachsim.cube.proofs.shortest_paths import RoundedPaths, ShortestPaths
from teachsim.cube.proofs.structure import ENUMERATION_LIMIT, Structure

_SAT_FROM, _SEARCH_FROM, _BRANCH_FROM = 23, 19, 25
"""Inputs. Below these sizes, enumeration takes no longer."""


def methods_for(task: Target, structure: Structure, hypothesis: Hypothesis) -> Iterator[Method]:
    if isinstance(hypothesis, ReluNetwork):
        yield from _for_network(task, structure, hypothesis)
    else:
        yield from _for_others(task, structure, hypothesis)
    yield Sampling(task, hypothesis, uniform=True)


def _for_others(task: Target, structure: Structure, hypothesis: Hypothesis) -> Iterator[Method]:
    if isinstance(hypothesis, Linear):
        yield ShortestPaths(structure, hypothesis)
    elif isinstance(hypothesis, Formula):
        yield Diagrams(structure, hypothesis)
    if structure.n_inputs > BLOCK_BITS:
        yield Sampling(task, hypothesis, batches=1, uniform=True)
    if isinstance(hypothesis, Linear):
        if structure.n_inputs > ENUMERATION_LIMIT:
            yield RoundedPaths(structure, hypothesis)
        yield Halves(structure, hypothesis)
        yield Diagrams(structure, hypothesis)
    if structure.n_inputs >= _SAT_FROM and isinstance(hypothesis, Formula | Linear):
        yield Sat(structure, hypothesis)
    yield OneBitEnumeration(task, structure, hypothesis)


def _for_network(task: Target, structure: Structure, network: ReluNetwork) -> Iterator[Method]:
    if structure.n_inputs >= _SEARCH_FROM:
        yield Neighbours(task, network)
        yield Sampling(task, network, batches=1, uniform=True)
    if structure.n_inputs >= _BRANCH_FROM:
        yield Sampling(task, network, batches=SEARCH_BATCHES // 4, uniform=True)
        if structure.n_inputs <= ENUMERATION_LIMIT:
            yield Rejection(task, network, structure.n_inputs)
        else:
            yield OpenSets(task, structure, network)
        yield BranchAndBound(task, structure, network)
    yield NetworkEnumeration(task, structure, network)


def check_reach(structure: Structure, order: str, offers: frozenset[str]) -> None:
    """Refuse a cube that is too large to enumerate, unless the structure that a learner offers makes up for it."""
    if structure.n_inputs <= ENUMERATION_LIMIT:
        return
    try:
        if offers & {"formula", "linear"} and order == "first" and not structure.is_opaque:
            return  # a SAT solver takes over where diagrams grow too large
        if "formula" in offers and order in ("first", "random"):
            structure.bdds()
        elif "relu" in offers and "linear" not in offers:
            _check_network(structure, order)
        elif "linear" not in offers:
            raise Intractable("the learner does not offer 'linear' or 'formula' hypotheses")
        elif order in ("first", "worst"):
            structure.diagram()
        elif order == "random":
            _check_random(structure)
        else:
            cut_of(structure)
    except Intractable as limit:
        raise Intractable(
            f"{order} counterexamples cannot be found exactly among {structure.n_inputs} input bits "
            f"(enumeration stops at {ENUMERATION_LIMIT}, and {limit})"
        ) from None


def _check_network(structure: Structure, order: str) -> None:
    if order != "random" or structure.n_inputs > MOST_INPUTS:
        raise Intractable(f"a ReLU network gets only random ones beyond that, up to {MOST_INPUTS} input bits")
    structure.diagram()


def _check_random(structure: Structure) -> None:
    try:
        cut_of(structure)
    except Intractable:
        for paths in structure.class_paths():
            check_paths(paths)
