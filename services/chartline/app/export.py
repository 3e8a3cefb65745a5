"""Writes every patient's timeline to one file."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Literal

from chartline.app.auditing import Audit
from chartline.app.progress import Tracker
from chartline.app.writers import EXPORT_WRITERS, WRITERS, Context
from chartline.formats.timelines import bulk
from chartline.records.entry import Filters, Timeline
from chartline.records.errors import InputError
from chartline.store import Store, UnknownPatientError

_TABLE_WRITERS = {"csv": bulk.write_csv, "parquet": bulk.write_parquet}
# So many patients are put in the access log at a time, before any of them is read.
_RECORDED_AT_ONCE = 100


def format_for(output: Path | None) -> str:
    """The format that a file's name asks for, or else CSV."""
    suffix = output.suffix.lower() if output else ""
    return next((name for name in EXPORT_WRITERS if suffix == f".{WRITERS[name].extension}"), "csv")


def export_timelines(
    store: Store, format: str, output: Path | None, *, all_entries: bool, track: Tracker, table: str | None = None
) -> int:
    """Writes to `output`, or else to standard output, and returns the number of rows. Blocks; raises InputError.

    With `table`, the rows are those of that one of the five tables.
    """
    if table and format not in _TABLE_WRITERS:
        raise InputError(f"--table is written as {' or '.join(_TABLE_WRITERS)}, not as {format}")
    if table and all_entries:
        raise InputError("a table holds only what is the patient's own: leave out --all")
    writer = WRITERS[format]
    if writer.binary and output is None and sys.stdout.isatty():
        raise InputError(f"{format} is a binary format: give --output FILE")
    filters = Filters(all=all_entries or writer.all_entries)
    context = Context(store, filters, output.suffix.lower() if output else "")
    patient_ids = store.patient_ids()
    try:
        with _opened(output) as file:
            timelines = each_timeline(
                store, track(patient_ids, len(patient_ids), "Patients"), filters, f"export {table or format}"
            )
            if table:
                return _TABLE_WRITERS[format](bulk.table_rows(table, timelines), bulk.table_columns(table), file)
            return EXPORT_WRITERS[format](timelines, file, context)
    except OSError as error:
        if output is None:
            raise
        raise InputError(f"{output} cannot be written: {(error.strerror or 'unknown cause').lower()}") from None


def each_timeline(
    store: Store,
    patient_ids: Iterable[str],
    filters: Filters,
    action: str = "export",
    via: Literal["command", "python"] = "command",
) -> Iterator[Timeline]:
    """Each patient is put in the access log under this action."""
    audit, remaining = Audit(store, via), iter(patient_ids)
    while some := list(islice(remaining, _RECORDED_AT_ONCE)):
        audit.record(action, some)
        for patient_id in some:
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
