"""A store of each format version must open, whole, for ever. Never regenerate these fixtures."""

import shutil

from helpers import ROOT
from teachsim import load, sweep


def test_version_1_opens_and_resumes(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/store-version-1", tmp_path / "store")
    frame = load(folder, superseded=True, transcripts=True)
    assert frame.samples.tolist() == [3, 3, 7, 7, 596265884719564066859838]
    assert frame.superseded.tolist() == [True, True, False, False, False]
    assert frame.transcript[2][:2] == [{"input": "0001", "label": 0}, {"input": "0000", "label": 1}]
    assert frame.checkpoints[4][0] == {"samples": 1, "verdict": "refuted", "error_mass": f"1/{2**80}"}
    grid = {"tasks": "comparator:m=2", "learners": "max-margin", "teachers": "first-counterexample"}
    assert sweep(folder, **grid, seeds=3, transcript=True, jobs=1).ran == 1
