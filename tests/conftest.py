import pytest
from hypothesis import HealthCheck, settings

from teachsim.registry.catalog import LEARNERS, TASKS, TEACHERS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def fresh_registry(monkeypatch):
    """What a test registers is forgotten after it."""
    for catalog in (TASKS, LEARNERS, TEACHERS):
        monkeypatch.setattr(catalog, "entries", dict(catalog.entries))
