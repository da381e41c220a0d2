import subprocess
import sys

from teachsim.registry.describing import SAVED, text_from_source


def test_the_saved_descriptions_are_those_of_the_source():
    assert SAVED.read_text().splitlines() == text_from_source().splitlines(), (
        "run python -m teachsim.registry.describing"
    )


def test_list_imports_no_piece_and_nothing_heavy():
    code = (
        "import atexit, sys, teachsim.cli.app as cli; atexit.register(lambda: print(*sys.modules)); cli.main(['list'])"
    )
    *listing, modules = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert "width=64" in "".join(listing) and "typer" in modules.split()
    assert not set(modules.split()) & {"jax", "cvxpy", "numpy", "pydantic", "teachsim.agents"}
