"""No changed file is accepted unless its claim is true, and none crashes the checker."""

import copy
import json
import random
from collections import Counter
from functools import cache

import pytest

from proof_cases.judging import judge
from proof_cases.meaning import holds
from teachsim.checker.checking import check_bytes
from teachsim.checker.reading import BadFile, Rejected

STRANGERS = [None, True, False, 0, 1, -1, 0.5, "", "1", "0", "1/0", "b", "sbb", [], {}, [[]], 10**30, float("nan")]


@cache
def valid_proofs(n):
    return [proof for seed in range(n) if (proof := judge(seed).proof)]


def paths_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from paths_in(child, (*path, key))


def field_of(path):
    return tuple(key for key in path if isinstance(key, str)), len(path)


def at(value, path):
    for key in path:
        value = value[key]
    return value


def changed(rng, value):
    """Mostly a small change that keeps the type, since only such a forgery has a chance."""
    if rng.random() < 0.1 or value in (None, [], {}, ""):
        return rng.choice(STRANGERS)
    if isinstance(value, int | float):
        return rng.choice([value + 1, value - 1, -value, 0, 2 * value, value * (1 + 2**-52), value - 1e-30])
    if isinstance(value, dict):
        dropped = rng.choice(list(value))
        return rng.choice([{key: item for key, item in value.items() if key != dropped}, value | {"outputs": [value]}])
    parts, i, j = list(value), rng.randrange(len(value)), rng.randrange(len(value))
    new = rng.choice(value + '01sb+-!&|^()" ') if isinstance(value, str) else parts[j]
    if rng.random() < 0.2:
        parts[i], parts[j] = parts[j], parts[i]
    else:
        parts[i : i + 1] = rng.choice([[], [new], [new], [new, parts[i]]])
    return "".join(parts) if isinstance(value, str) else parts


def mutated(rng, proof, donor, fields):
    """Each field is as likely as any other, however many numbers it holds. Some take the value of another proof's."""
    proof = copy.deepcopy(proof)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        by_field = {}
        for path in paths_in(proof):
            by_field.setdefault(field_of(path), []).append(path)
        path = rng.choice(by_field[field := rng.choice(list(by_field))])
        grafts = [own for own in paths_in(donor) if field_of(own) == field] if rng.random() < 0.15 else []
        new = at(donor, rng.choice(grafts)) if grafts else changed(rng, at(proof, path))
        at(proof, path[:-1])[path[-1]] = copy.deepcopy(new)
        fields.update(field[0])
    return proof


def says_what_it_holds(printed, claim):
    scope = claim["scope"]
    assert printed.startswith("proved: no halfspace" if claim["statement"] == "unrealizable" else "proved: the model")
    assert ("don't-cares" in printed) == (scope["domain"] is not None)
    if "bits" in scope:
        assert f"inputs of {len(scope['bits'])} bits" in printed
    elif "words" not in claim["task"]:
        assert ("every length" if scope["max_length"] is None else f"up to {scope['max_length']:,} symbols") in printed


def try_mutations(seeds, proofs):
    endings, fields = Counter(), Counter()
    for seed in seeds:
        rng = random.Random(seed)
        original = rng.choice(proofs)
        text = json.dumps(proof := mutated(rng, original, rng.choice(proofs), fields))
        try:
            printed = check_bytes(text.encode())
        except (BadFile, Rejected) as refusal:
            endings[type(refusal)] += 1
            continue
        assert holds(json.loads(text)["claim"]), f"seed {seed}: {text}"
        says_what_it_holds(printed, proof["claim"])
        endings["another claim"] += proof["claim"] != original["claim"]
    assert min(endings[BadFile], endings[Rejected], endings["another claim"]) > len(seeds) / 50
    assert set(fields) == {key for proof in proofs for path in paths_in(proof) for key in field_of(path)[0]}


def test_a_changed_file_is_accepted_only_if_its_claim_is_true():
    try_mutations(range(3000), valid_proofs(200))


@pytest.mark.slow
@pytest.mark.parametrize("start", range(10_000, 210_000, 50_000))
def test_so_are_200_000_changed_files(start):
    try_mutations(range(start, start + 50_000), valid_proofs(3000))


def test_evidence_proves_no_false_claim_of_another_task_or_model():
    proofs, rng, n_false = valid_proofs(200), random.Random(0), 0
    for proof in proofs:
        for other in rng.sample(proofs, 40):
            for side in ("task", "model") if other["claim"]["scope"] == proof["claim"]["scope"] else ():
                forged = proof | {"claim": proof["claim"] | {side: other["claim"][side]}}
                try:
                    check_bytes(json.dumps(forged).encode())
                except Rejected:
                    n_false += not holds(forged["claim"])
                except BadFile:
                    continue
                else:
                    assert holds(forged["claim"])
    assert n_false > 100
