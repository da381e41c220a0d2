import json
import re
from pathlib import Path

import pytest

import teachsim


def trials_in(path):
    """The data of each trial on a page, with each frame's survey in its place."""
    found = re.findall(r'class="trial-data">(.*?)</script>', Path(path).read_text())
    trials = list(map(json.loads, found))
    for trial in trials:
        for frame in trial["frames"]:
            frame["survey"] = None if frame["survey"] is None else trial["surveys"][frame["survey"]]
    return trials


@pytest.fixture
def page(tmp_path):
    return tmp_path / "page.html"


@pytest.fixture
def read_page():
    return trials_in


@pytest.fixture
def replayed(page):
    """Runs a trial, and returns its record and what its page holds."""

    def run(*pieces, **options):
        return teachsim.run(*pieces, replay=page, **options), trials_in(page)[0]

    return run
