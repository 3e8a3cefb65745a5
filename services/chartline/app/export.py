"""Writes every patient's timeline to one file."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from chartline.app.progress import Tracker
from chartline.app.writers import EXPORT_WRITERS, WRITERS, Context
from chartline.records.entry import Filters, Timeline
from chartline.records.errors import InputError
from chartline.store import Store, UnknownPatientError


def format_for(output: Path | None) -> str:
    """The format that a file's name asks for, or else CSV."""
    suffix = output.suffix.lower() if output else ""
    return next((name for name in EXPORT_WRITERS if suffix == f".{WRITERS[name].extension}"), "csv")


def export_timelines(store: Store, format: str, output: Path | None, *, all_entries: bool, track: Tracker) -> int:
    """Writes to `output`, or else to standard output, and returns the number of rows. Blocks; raises InputError."""
    writer = WRITERS[format]
    if writer.binary and output is None and sys.stdout.isatty():
        raise InputError(f"{format} is a binary format: give --output FILE")
    filters = Filters(all=all_entries or writer.all_entries)
    context = Context(store, filters, output.suffix.lower() if output else "")
    patient_ids = store.patient_ids()
    try:
        with _opened(output) as file:
            timelines = _timelines(store, track(patient_ids, len(patient_ids), "Patients"), filters)
            return EXPORT_WRITERS[format](timelines, file, context)
    except OSError as error:
        if output is None:
            raise
        raise InputError(f"{output} cannot be written: {(error.strerror or 'unknown cause').lower()}") from None


def _timelines(store: Store, patient_ids: Iterable[str], filters: Filters) -> Iterator[Timeline]:
    for patient_id in patient_ids:
        # A patient may be erased while the export runs.
        with suppress(UnknownPatientError):
            yield store.timeline(patient_id, filters)


@contextmanager
def _opened(path: Path | None) -> Iterator[IO[bytes]]:
    """A file gets its name only once it is whole, and only its owner can read it."""
    if path is None:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        # A device or a pipe must be written to, not replaced.
        with path.open("wb") as file:
            yield file
    else:
        descriptor, draft = tempfile.mkstemp(".partial", f".{path.name}.", path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
