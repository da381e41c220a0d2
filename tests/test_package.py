import doctest
import importlib
import shutil
import subprocess
import sys
import zipfile

import pytest

import teachsim
from helpers import ROOT

FOLDERS = ("teachsim", "agents", "envs", "experiments")
INSTALLED_AS = {
    path: "/".join(("teachsim", *path.relative_to(ROOT).parts[folder == "teachsim" :]))
    for folder in FOLDERS
    for path in sorted((ROOT / folder).rglob("*.py"))
}


def test_the_wheel_holds_every_module_under_teachsim(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "-wn"], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").iterdir())) as wheel:
        assert {name for name in wheel.namelist() if name.endswith(".py")} == set(INSTALLED_AS.values())


def test_importing_and_asking_for_help_load_nothing_heavy():
    code = "import sys, teachsim.cli.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "typer" in loaded
    assert not loaded & {"numpy", "cvxpy", "jax", "matplotlib", "pandas", "gymnasium"}


def test_the_core_never_imports_the_other_folders():
    for path in (ROOT / "teachsim").rglob("*.py"):
        for folder in FOLDERS[1:]:
            assert f"from teachsim.{folder}" not in path.read_text(), path


def test_every_public_name_exists_and_is_documented():
    for name in teachsim.__all__:
        assert getattr(teachsim, name).__doc__, name


@pytest.mark.parametrize("file", [name for path, name in INSTALLED_AS.items() if ">>> " in path.read_text()])
def test_the_examples_in_docstrings_run(file):
    result = doctest.testmod(importlib.import_module(file.removesuffix(".py").replace("/", ".")))
    assert result.attempted and not result.failed
