import pytest
from hypothesis import HealthCheck, settings

import netgraph as ng

# Property tests draw the same cases in every run.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def forget_element_classes(monkeypatch):
    """A class that one test defines must not be the latest definition in the next."""
    monkeypatch.setattr(ng.TNetElement, "classes", dict(ng.TNetElement.classes))
