"""Notes, their annotations and users' decisions in SQL, with the entries that derive from them."""

from chartline.store.errors import StoreError, UnknownPatientError
from chartline.store.schema import upgrade_database
from chartline.store.store import Store, open_store

__all__ = ["Store", "StoreError", "UnknownPatientError", "open_store", "upgrade_database"]
