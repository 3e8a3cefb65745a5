"""The store's own errors. A server that does not answer raises OutageError instead."""

from chartline.records.errors import ChartlineError, InputError


class StoreError(ChartlineError):
    """A database that answers but cannot be used: damaged, read-only, or of another version."""


class UnknownPatientError(InputError):
    """No note or decision names this patient."""
