import re

import pytest

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/query-learners.md",
        "docs/trials.md",
        "docs/learners.md",
        "docs/neural.md",
        "docs/tasks.md",
        "docs/models.md",
        "docs/extending.md",
        "docs/policies.md",
        "docs/sweeps.md",
        "docs/tutorial.md",
        "docs/teachers.md",
        "docs/analysis.md",
        "docs/paper.md",
        "docs/bounds.md",
        "docs/curricula.md",
    ],
)
def test_the_code_in_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {"__name__": "manual"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
