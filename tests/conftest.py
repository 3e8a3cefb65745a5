import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from chartline.cli.options import load_resources

pytest_plugins = ["tests.servers.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def resources():
    """The shipped model, or the one that CHARTLINE_MODEL names."""
    folder = os.environ.get("CHARTLINE_MODEL")
    return load_resources(Path(folder) if folder else None)


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """An empty working folder, and none of the developer's own settings but the model and its threads."""
    for name in [name for name in os.environ if name.startswith("CHARTLINE_")]:
        if name not in ("CHARTLINE_MODEL", "CHARTLINE_THREADS"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path
