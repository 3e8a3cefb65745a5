from tests.store.conftest import store, url  # noqa: F401
