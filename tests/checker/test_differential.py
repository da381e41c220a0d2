"""The verifier, brute force and the checker agree. `make test-differential` runs a million cases."""

from collections import Counter

import pytest

from proof_cases.judging import judge

METHODS = {"enumeration", "diagrams", "subcubes", "clauses", "convex-combination", "closed-set"}
SHARD = 5000


def agree_on(seeds):
    proved, methods = 0, Counter()
    for seed in seeds:
        case = judge(seed)
        assert case.verifier == case.brute_force == case.checker, f"seed {seed}: {case}"
        proved += case.checker
        methods.update(entry["method"] for entry in (case.proof["evidence"] if case.proof else ()))
    assert 0.3 < proved / len(seeds) < 0.7
    assert set(methods) == METHODS


def test_the_three_agree():
    agree_on(range(2_000_000, 2_000_500))


@pytest.mark.differential
@pytest.mark.parametrize("start", range(0, 1_000_000, SHARD))
def test_the_three_agree_in_a_million_cases(start):
    agree_on(range(start, start + SHARD))
