"""Notes, their annotations and users' decisions in SQL, with the entries that derive from them."""

from chartline.store.access_log import ERASE, AccessLog, AccessRecord, Subject, subjects_of
from chartline.store.browse import Browser, Match, NoteRow, PatientRow, note_key
from chartline.store.census import ERASED, SKIPPED, STORED, Census, Holdings, RevisionKey
from chartline.store.errors import NotAllowedError, RefusedDataError, StoreError, UnknownPatientError
from chartline.store.exporting import Exporter
from chartline.store.purged import PurgedDocument
from chartline.store.purging import Retention
from chartline.store.schema import upgrade_database
from chartline.store.store import Store, open_store

__all__ = [
    "ERASE",
    "ERASED",
    "SKIPPED",
    "STORED",
    "AccessLog",
    "AccessRecord",
    "Browser",
    "Census",
    "Exporter",
    "Holdings",
    "Match",
    "NotAllowedError",
    "NoteRow",
    "PatientRow",
    "PurgedDocument",
    "RefusedDataError",
    "Retention",
    "RevisionKey",
    "Store",
    "StoreError",
    "Subject",
    "UnknownPatientError",
    "note_key",
    "open_store",
    "subjects_of",
    "upgrade_database",
]
