import pytest

from deploy.local.java_servers import Keycloak
from tests.privacy.realm import REALM
from tests.servers.fixtures import started
from tests.store.conftest import store, url  # noqa: F401
from tests.web.conftest import browser, page  # noqa: F401


@pytest.fixture(scope="session")
def keycloak():
    yield from started(Keycloak(REALM))
