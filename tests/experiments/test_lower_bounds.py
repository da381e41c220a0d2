import dataclasses
from fractions import Fraction

import pytest

from teachsim.bounds import class_bound
from teachsim.experiments import lower_bounds


def test_only_an_excess_beyond_sampling_error_is_a_contradiction():
    bound = class_bound("point:d=8", "constant:d=8")
    tally = {1: (55, 100), 2: (90, 100), 4: (0, 100), 4096: (100, 100)}
    assert lower_bounds.contradictions(bound, tally, 1e-4) == [2]


@pytest.mark.parametrize("is_true", [True, False])
def test_a_false_bound_fails_the_run(is_true, cli, tmp_path, monkeypatch):
    claim = lower_bounds.claims_by_panel(1)[">= against >"][0]
    if not is_true:
        claim = claim._replace(bound=dataclasses.replace(claim.bound, disagreement=Fraction(1, 10**6)))
    monkeypatch.setattr(lower_bounds, "claims_by_panel", lambda m: {"Pair": [claim]})
    monkeypatch.setitem(lower_bounds.PRESETS, "quick", (1, 10))
    status, table, _ = cli("experiment", "lower-bounds", "--jobs", 1, "--out", tmp_path)
    assert (status, "CONTRADICTED" in table) == (int(not is_true), not is_true)
    assert (tmp_path / "lower-bounds.png").exists()


@pytest.mark.slow
def test_no_measured_curve_contradicts_its_bound(cli, tmp_path):
    status, table, _ = cli("experiment", "lower-bounds", "--out", tmp_path)
    assert status == 0 and table.count("holds") == 6
