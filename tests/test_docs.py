import re
import sys

import pytest

from helpers import ROOT
from walkthrough import Reader

DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
LESSONS = [DOCS / "tutorial.md", *sorted((DOCS / "guides").glob("*.md"))]
RUN_HERE = [page for page in PAGES if page not in (*LESSONS, DOCS / "environments.md")]  # those have their own tests

SLOW_FROM = {"run-a-study.md": "## Draw the figures", "prove-a-network.md": "## Train and prove the network"}
"""The heading from which a guide takes too long for the quick tests."""
PYTORCH_FROM = "## Train a PyTorch module"
"""The section that models/test_pytorch.py runs."""


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


@pytest.fixture
def reader(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield Reader(cli)
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize("page", [page for page in RUN_HERE if "```python" in page.read_text()], ids=name_of)
def test_the_code_in_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {"__name__": "manual"})


@pytest.mark.parametrize("page", LESSONS, ids=name_of)
def test_a_lesson_works_in_an_empty_folder_and_prints_what_it_shows(page, reader):
    reader.follow(page.read_text().partition(SLOW_FROM.get(page.name, PYTORCH_FROM))[0])


@pytest.mark.slow
@pytest.mark.parametrize("name", SLOW_FROM)
def test_a_long_guide_works_to_its_end_though_its_numbers_depend_on_the_hardware(name, reader):
    start, heading, rest = (DOCS / "guides" / name).read_text().partition(SLOW_FROM[name])
    assert heading
    reader.follow(start)
    reader.follow(rest, varying=r"-?\d[\d.e-]*|--+")


@pytest.mark.parametrize(
    "page",
    [
        "```python\nprint(1)\n```\n\n```text\n2\n```\n",
        "```sh\nteachsim verify comparator:m=2 comparator:m=2,strict=true\n```\n",
        "```toml\nseeds = 1\n```\n",
    ],
    ids=["other output", "other status", "unused block"],
)
def test_a_lesson_that_is_wrong_fails(page, reader):
    with pytest.raises(AssertionError):
        reader.follow(page)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor and "\n::: " not in path.read_text():  # MkDocs checks the anchors that it makes from docstrings
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor
