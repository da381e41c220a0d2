"""These tests need a GPU. `make test-gpu` runs them, and `make test` leaves them out."""

import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session", autouse=True)
def gpu():
    """The device's name, as a record gives it."""
    from teachsim.agents.neural.runtime import start_jax

    if not (device := start_jax()).startswith("gpu"):
        pytest.skip("JAX finds no GPU")
    return device


@pytest.fixture
def spawn():
    """Starts Python with these arguments and settings. It returns a function that waits for the output."""
    started = []

    def start(*arguments, **settings):
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(
            command, env=os.environ | settings, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        started.append(process)

        def output():
            printed, messages = process.communicate()
            assert process.returncode == 0, printed + messages
            return printed

        return output

    yield start
    for process in started:
        process.kill()
