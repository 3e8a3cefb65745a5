"""The store's errors, and which of them a failure of the database driver is."""

import sqlite3

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from chartline.records.errors import ChartlineError, InputError, OutageError

# The SQLSTATE classes of a bad value, a broken constraint and a value beyond a limit.
_POSTGRES_BAD_DATA = ("22", "23", "54")
# A fail-over leaves the old address read-only for a while.
_POSTGRES_READ_ONLY = "25006"
_SQLITE_OUTAGES = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR")
_SQLITE_BAD_DATA = ("SQLITE_CONSTRAINT", "SQLITE_TOOBIG")


class StoreError(ChartlineError):
    """A database that answers but cannot be used: damaged, read-only, or of another version."""


class UnknownPatientError(InputError):
    """No note or decision names this patient."""


class UnknownEntryError(InputError):
    """The patient has no such entry, or no longer."""


class StaleError(InputError):
    """An entry is no longer as it was when a user decided on it."""


class NotAllowedError(ChartlineError):
    """The patient is not on the caller's list."""

    def __init__(self, patient_id: str | None) -> None:
        everyone = "that concerns every patient, and you have a list of some"
        super().__init__(everyone if patient_id is None else "that patient is not on your list")
        self.patient_id = patient_id


class RefusedDataError(InputError):
    """The database is sound, but refuses a value that it was given. No retry would help."""


def classify(error: DBAPIError, database: str, *, connected: bool) -> ChartlineError:
    """Says whether a driver's error is an outage, the data's fault or the database's. The message holds no value."""
    cause = error.orig
    if isinstance(cause, sqlite3.Error):
        return _classify_sqlite(cause, database)
    # Once connected, PostgreSQL's messages may quote a value.
    said = type(cause).__name__ if connected else " ".join(str(cause).partition("\n")[0].split())
    refused = f"the database {database} refused a statement: {said}"
    state = getattr(cause, "sqlstate", None) or ""
    if state.startswith(_POSTGRES_BAD_DATA):
        return RefusedDataError(refused)
    if isinstance(error, OperationalError | InterfaceError):
        return OutageError(f"the database {database} does not answer: {said}")
    if state == _POSTGRES_READ_ONLY or error.connection_invalidated:
        return OutageError(refused)
    return StoreError(refused)


def _classify_sqlite(cause: sqlite3.Error, database: str) -> ChartlineError:
    # SQLite's messages name tables and columns, never values.
    message = f"the database {database} cannot be used: {cause}"
    code = getattr(cause, "sqlite_errorname", "")
    if code.startswith(_SQLITE_OUTAGES):
        return OutageError(message)
    if code.startswith(_SQLITE_BAD_DATA):
        return RefusedDataError(f"the database {database} refused a statement: {cause}")
    return StoreError(message)
