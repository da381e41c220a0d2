"""The claim and the evidence of a proof file on the cube."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from teachsim.checker.bits import ANY_HALFSPACE, BitClaim
from teachsim.checker.diagrams import room_to_recurse
from teachsim.checker.functions import Circuit, Lookup, Network
from teachsim.checker.reading import Limits, TooLarge, parse
from teachsim.core.examples import Examples
from teachsim.core.exceptions import NoProofFile
from teachsim.core.hypothesis import Hypothesis
from teachsim.cube.evidence.combination import convex_combination
from teachsim.cube.evidence.source_forms import Source, bit_strings, source_form
from teachsim.cube.evidence.tree import tree_of_subcubes

_ENUMERATED_FIRST = 12
"""Up to this many input bits, trying a network on every input is as quick as bounding it."""


class Output(NamedTuple):
    """One output of a task, and the order in which its decision diagram is small."""

    target: Source
    domain: Source
    order: Sequence[int]
    name: str | None = None


def exactness(outputs: Sequence[Output], models: Sequence[Hypothesis], names: Sequence[str]) -> dict[str, Any]:
    """The claim that each model is exact on its output, with the first evidence that is within the checker's limits."""
    claim = claim_about(outputs, source_form(models, names, "model"), names)
    read = read_back(claim)
    with room_to_recurse(len(names)):
        evidence = [_evidence(read, place, list(own.order)) for place, own in enumerate(outputs)]
    return {"claim": claim, "evidence": evidence}


def inseparability(shown: Sequence[tuple[Output, Examples]], names: Sequence[str]) -> dict[str, Any]:
    """The claim that no halfspace is exact on the first output whose examples no hyperplane separates."""
    for output, examples in shown:
        if (found := convex_combination(examples)) is not None:
            inputs = [list(entry) for entry in zip(bit_strings(found[0]), found[1], strict=True)]
            evidence = {"method": "convex-combination", "inputs": inputs}
            return {"claim": claim_about([output], ANY_HALFSPACE, names), "evidence": [evidence]}
    raise NoProofFile("the learner's class holds only some halfspaces, and another one fits its certificate")


def claim_about(outputs: Sequence[Output], model: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    task, domains = source_form([own.target for own in outputs], names, "task"), [own.domain for own in outputs]
    domain = None if all(own is None for own in domains) else source_form(domains, names, "task's domain")
    scope: dict[str, Any] = {"bits": list(names), "domain": domain, "arithmetic": "exact"}
    if all(own.name for own in outputs):
        scope["outputs"] = [own.name for own in outputs]
    statement = "unrealizable" if model == ANY_HALFSPACE else "exact"
    return {"statement": statement, "scope": scope, "task": task, "model": model}


def read_back(claim: dict[str, Any]) -> BitClaim:
    """The claim as the checker reads it, since evidence must fit the checker's own gates and bounds."""
    return BitClaim(**parse(json.dumps(claim).encode(), limits := Limits()), limits=limits)


def candidates(claim: BitClaim, output: int, order: list[int]) -> dict[str, Callable[[], dict[str, Any]]]:
    """The methods that suit an output, the most promising first. Each makes the rest of its evidence when called."""
    parts = task, model, domain = claim.parts(output)
    is_deep = [isinstance(part, Network) and len(part.layers) > 1 for part in parts]
    has_diagram = [not (deep or isinstance(part, Lookup)) for part, deep in zip(parts, is_deep, strict=True)]
    methods: dict[str, Callable[[], dict[str, Any]]] = {}
    if is_deep[1] and claim.size <= _ENUMERATED_FIRST:
        methods["enumeration"] = dict
    if isinstance(model, Network) and has_diagram[0] and has_diagram[2]:
        methods["subcubes"] = lambda: {"order": order, "tree": tree_of_subcubes(*claim.subcubes(output, order))}
    if all(has_diagram):
        methods["diagrams"] = lambda: {"order": order}
    methods["enumeration"] = dict
    if all(isinstance(part, Circuit) for part in (task, model, domain)):
        methods["clauses"] = lambda: {"steps": _refutation(claim.clauses(output))}
    return methods


def _refutation(clauses: list[tuple[int, ...]]) -> list[list[list[int]]]:
    from teachsim.cube.evidence.refutation import refutation  # it loads the compiler

    return refutation(clauses)


def _evidence(claim: BitClaim, output: int, order: list[int]) -> dict[str, Any]:
    reasons = {}
    for method, make in candidates(claim, output, order).items():
        try:
            evidence = {"method": method, **make()}
            if method == "diagrams":  # only building them shows whether they are too large
                claim.check_output(output, evidence)
            elif method == "enumeration":
                claim.blocks(output)
            return evidence
        except TooLarge as limit:
            reasons[str(limit)] = True
    raise NoProofFile(f"no evidence is within the checker's limits: {'; '.join(reasons)}")
