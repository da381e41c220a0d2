import re

import pytest

from helpers import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
RUN_HERE = [page for page in PAGES if page.name not in ("tutorial.md", "environments.md")]  # those have their own tests


@pytest.mark.parametrize(
    "page", [page for page in RUN_HERE if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_the_code_in_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {"__name__": "manual"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor


@pytest.mark.slow
def test_the_tutorials_study_of_width_runs_as_it_is_written(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = dict(re.findall(r"```(toml|sh)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL))
    (tmp_path / "width.toml").write_text(blocks["toml"])
    sweep, plot, compare = (cli(*line.split()[1:]) for line in blocks["sh"].splitlines())
    assert sweep[0] == plot[0] == compare[0] == 0
    assert "<!-- width -->" in (tmp_path / "results/width/plots/samples.svg").read_text()
    assert "second:  mlp:width=128" in compare[1] and compare[1].count("permutation") == 2
