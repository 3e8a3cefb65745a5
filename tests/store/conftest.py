import pytest

from chartline.store import open_store
from chartline.vocabulary import load_vocabulary


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def url(request, tmp_path):
    """An empty database. Every test that takes it runs on both kinds."""
    return (
        f"sqlite:///{tmp_path}/chartline.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    )


@pytest.fixture
def store(url):
    with open_store(url, load_vocabulary()) as opened:
        yield opened
