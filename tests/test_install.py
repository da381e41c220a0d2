"""An installed copy, used outside the checkout from a folder that has its own agents/ and envs/."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from helpers import FOLDERS, INSTALLED_AS, ROOT

WHERE_FROM = """
import agents, envs, gymnasium, sys, teachsim.agents, teachsim.envs
assert agents.MINE and envs.MINE
assert all(module.__file__.startswith(sys.prefix) for module in (teachsim, teachsim.agents, teachsim.envs))
gymnasium.make("teachsim/Teaching-v0").reset(seed=0)
"""


def call(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def wheel(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, tmp_path / "source")
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=tmp_path / "source")
    return next((tmp_path / "source" / "dist").iterdir())


def use(venv, study, *options):
    for name in ("agents", "envs"):
        (study / name).mkdir(parents=True)
        (study / name / "__init__.py").write_text("MINE = True\n")
    printed = call(venv / "bin" / "teachsim", "experiment", "equivalence-queries", *options, cwd=study)
    assert "teaching-set" in printed and list(study.glob("results/*/*.png"))
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    (study / "tutorial.py").write_text("\n".join([WHERE_FROM, *blocks]))
    call(venv / "bin" / "python", "tutorial.py", cwd=study)
    assert (study / "samples.png").exists()


def test_the_wheel_holds_every_module_and_works_alone(wheel, tmp_path):
    """To be quick, it borrows this environment's dependencies."""
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.endswith(".py")} == set(INSTALLED_AS.values())
        assert {"teachsim/py.typed", "teachsim/analysis/report.html"} <= set(archive.namelist())
    call(sys.executable, "-m", "venv", "--without-pip", venv := tmp_path / "venv")
    call(sys.executable, "-m", "pip", "--python", venv, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    use(venv, tmp_path / "study", "--task", "comparator:m=2..3", "--seeds", "2", "--jobs", "1")


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_whole_install_works(source, request, tmp_path):
    """With the newest dependencies that the package allows. From git, it is the last commit that is installed."""
    call(os.environ.get("TEACHSIM_TEST_PYTHON", sys.executable), "-m", "venv", venv := tmp_path / "venv")
    package = request.getfixturevalue("wheel") if source == "wheel" else f"git+{ROOT.as_uri()}"
    call(venv / "bin" / "pip", "install", "--no-compile", package)
    use(venv, tmp_path / "study")
    automaton = ("--task", "tomita:n=5", "--learner", "l-sharp", "--teacher", "first-counterexample")
    assert "exact" in call(venv / "bin" / "teachsim", "run", *automaton, "--proof", proof := tmp_path / "proof.json")
    call(venv / "bin" / "teachsim", "checker", "--out", checker := tmp_path / "check.pyz")
    assert call(venv / "bin" / "python", "-I", "-S", checker, proof) == call(venv / "bin" / "teachsim", "check", proof)
    assert "logic-transformer" in call(venv / "bin" / "teachsim", "list")
    call(venv / "bin" / "python", "-m", "teachsim.registry.describing")  # which imports every piece
    trial = ("--task", "finite-logic:predicates=2,rules=1", "--learner", "transformer", "--teacher", "iid")
    assert "after 32 samples" in call(venv / "bin" / "teachsim", "run", *trial, "--budget", "32")
    shutil.rmtree(venv)
