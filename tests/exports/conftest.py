import pytest

from chartline.store import open_store
from chartline.vocabulary import load_vocabulary


@pytest.fixture
def store(own_folder):
    """The database that a command uses by default."""
    with open_store("sqlite:///chartline.db", load_vocabulary()) as opened:
        yield opened


@pytest.fixture(scope="session")
def public_patients(tmp_path_factory):
    """The URL of a database of over 35 patients whose notes people wrote, read by the shipped model."""
    from chartline import Chartline
    from tests.exports.support import public_notes

    url = f"sqlite:///{tmp_path_factory.mktemp('public')}/chartline.db"
    with Chartline(url) as chartline:
        chartline.ingest(public_notes())
    return url
