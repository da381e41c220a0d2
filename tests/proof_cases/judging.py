"""Putting one random case to the verifier and to the checker."""

import json
import random
from typing import NamedTuple

import teachsim
from proof_cases import on_bits, on_words
from proof_cases.meaning import holds
from teachsim.checker.checking import check_bytes
from teachsim.checker.reading import Rejected
from teachsim.core.exceptions import NoProofFile
from teachsim.core.per_output import PerOutput
from teachsim.cube.evidence.proof_files import candidates, claim_about, read_back
from teachsim.cube.evidence.source_forms import source_form
from teachsim.cube.max_margin.boundary import boundary


class Judged(NamedTuple):
    claim: dict
    brute_force: bool
    verifier: bool
    checker: bool
    proof: dict | None


def document(claim, evidence):
    return {"format": "teachsim-proof", "version": 1, "claim": claim, "evidence": evidence}


def by_any_method(rng, task, model):
    """The proof that teachsim writes, but with a random one of the methods that suit each output."""
    outputs = [part.as_output() for part in getattr(task, "parts", [task])]
    models = model.parts if isinstance(model, PerOutput) else [model]
    claim = claim_about(outputs, source_form(models, task.input_names, "model"), task.input_names)
    read = read_back(claim)
    chosen = [rng.choice(list(candidates(read, place, list(own.order)).items())) for place, own in enumerate(outputs)]
    return {"claim": claim, "evidence": [{"method": method, **make()} for method, make in chosen]}


def accepted(make):
    """The proof, if the checker accepts it. Evidence is made whatever the verdict, so the checker is on its own."""
    try:
        check_bytes(json.dumps(proof := document(**make())).encode())
    except (Rejected, NoProofFile):
        return None
    return proof


def judge(seed):
    rng = random.Random(seed)
    if (share := rng.random()) < 0.05:
        task, claim = on_bits.separability_case(rng)
        found = boundary(task.structure)
        verifier, proof = found.solution is None, accepted(lambda: task.inseparability_proof(found.examples.inputs))
    else:
        task, model, claim = (on_words if share < 0.3 else on_bits).case(rng)
        verifier = {"exact": True, "refuted": False}[teachsim.verify(task, model).status]
        fitted = task.as_model(model)
        proof = accepted(lambda: task.exactness_proof(fitted) if share < 0.5 else by_any_method(rng, task, fitted))
    return Judged(claim, holds(claim), verifier, proof is not None, proof)
