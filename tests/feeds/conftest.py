import pytest

from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.feeds.support import emptied
from tests.store.conftest import store, url  # noqa: F401


@pytest.fixture(scope="module")
def _in_memory():
    with open_store("sqlite://", load_vocabulary()) as opened:
        yield opened


@pytest.fixture
def scratch(_in_memory):
    return emptied(_in_memory)
