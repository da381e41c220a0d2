import ast
import doctest
import graphlib
import importlib.util
import subprocess
import sys

import pytest

import teachsim
from helpers import INSTALLED_AS, ROOT
from teachsim.core.method import REGISTERED
from teachsim.loop.metrics import METRICS

MODULES = {
    name.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path for path, name in INSTALLED_AS.items()
}


def test_importing_and_asking_for_help_load_nothing_heavy():
    code = "import sys, teachsim.cli.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "typer" in loaded
    assert not loaded & {"numpy", "cvxpy", "jax", "matplotlib", "pandas", "gymnasium"}


OWN_DOMAIN = """
import sys
import numpy as np
import teachsim

class Odd(teachsim.Task):
    def label(self, inputs):
        return inputs % 2

    def sample(self, n, rng, distribution):
        return rng.integers(0, 10, n)

    def all_inputs(self):
        yield np.arange(10)

def memorise(examples):
    return lambda asked: np.isin(asked, examples.inputs[examples.labels == 1])

def count_up(view):
    return [len(view.history)]

record = teachsim.run(Odd(), memorise, count_up)
print(record.outcome, record.samples, *sys.modules)
"""


def test_a_trial_on_a_users_own_task_loads_no_domain():
    outcome, samples, *loaded = subprocess.check_output([sys.executable, "-c", OWN_DOMAIN], text=True).split()
    assert (outcome, samples) == ("exact", "10")  # 9 is the last odd number, and the tenth example
    assert not [name for name in loaded if name.startswith(("teachsim.cube", "teachsim.logic", "teachsim.sequences"))]


def imports_of(path, package):
    """Those inside functions and those for type checking too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{name.name}" if f"{base}.{name.name}" in MODULES else base for name in node.names)


def test_no_modules_import_each_other():
    graph = {
        name: set(imports_of(path, ".".join(INSTALLED_AS[path].split("/")[:-1]))) for name, path in MODULES.items()
    }
    assert "teachsim.agents.neural.runtime" in graph["teachsim.agents.neural.tokens.learner"]
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError, which names the cycle


@pytest.fixture(scope="module")
def examples_folder(tmp_path_factory):
    """One folder for all examples, so that a sweep which several of them make runs only once."""
    return tmp_path_factory.mktemp("examples")


@pytest.mark.parametrize("file", [name for path, name in INSTALLED_AS.items() if ">>> " in path.read_text()])
def test_the_examples_in_docstrings_run(file, examples_folder, monkeypatch):
    monkeypatch.chdir(examples_folder)
    monkeypatch.setattr(METRICS, "entries", dict(METRICS.entries))
    runner = doctest.DocTestRunner(verbose=False)
    for example in doctest.DocTestFinder().find(importlib.import_module(file.removesuffix(".py").replace("/", "."))):
        runner.run(example)
        REGISTERED.clear()  # or a proof method from one example would be asked in the next
    assert runner.tries and not runner.failures


def test_the_citation_names_this_version():
    assert f"\nversion: {teachsim.__version__}\n" in (ROOT / "CITATION.cff").read_text()
