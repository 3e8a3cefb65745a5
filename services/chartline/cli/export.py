"""`chartline export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from chartline.cli import options
from chartline.cli.console import counted, progress_bar, tell
from chartline.records.entry import Filters, Timeline
from chartline.records.errors import InputError

if TYPE_CHECKING:
    from chartline.store import Store


class Export(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    OMOP = "omop"


def export(
    db: options.Db = options.DEFAULT_DB,
    format: Annotated[
        Export | None,
        typer.Option(
            envvar="CHARTLINE_EXPORT_FORMAT",
            show_default="as the file's name says, else csv",
            help="A row for each entry, or OMOP's NOTE_NLP: a row for each mention.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", envvar="CHARTLINE_OUTPUT", metavar="FILE", show_default="standard output"),
    ] = None,
    all: Annotated[
        bool,
        typer.Option("--all", envvar="CHARTLINE_ALL", help="Add negated and other such events, as OMOP always does."),
    ] = False,
    vocabulary: options.VocabularyFiles = None,
    allow_restricted: options.AllowRestricted = False,
) -> None:
    """Write every patient's timeline to one file."""
    from chartline.cli.database import existing_store
    from chartline.formats.timelines import bulk, omop

    output = None if str(output) == "-" else output
    named_parquet = output is not None and output.suffix.lower() == ".parquet"
    parquet = format is Export.PARQUET or (named_parquet and format is not Export.CSV)
    if parquet and output is None and sys.stdout.isatty():
        raise InputError("Parquet is binary: give --output FILE")
    with existing_store(db, vocabulary, allow_restricted) as store, _opened(output) as file:
        timelines = _timelines(store, Filters(all=all or format is Export.OMOP))
        write = bulk.write_parquet if parquet else bulk.write_csv
        if format is Export.OMOP:
            rows = omop.note_nlp_rows(timelines, f"Chartline {version('chartline')}", datetime.now())
            written = write(rows, omop.COLUMNS, file)
        else:
            written = write(bulk.all_entry_rows(timelines), bulk.ENTRY_COLUMNS, file)
    tell(f"Wrote {counted(written, 'row')} to {output or 'standard output'}.")


def _timelines(store: "Store", filters: Filters) -> Iterator[Timeline]:
    from chartline.store import UnknownPatientError

    with progress_bar() as progress:
        for patient_id in progress.track(store.patient_ids(), description="Patients"):
            # A patient may be erased while the export runs.
            with suppress(UnknownPatientError):
                yield store.timeline(patient_id, filters)


@contextmanager
def _opened(path: Path | None) -> Iterator[IO[bytes]]:
    """A file gets its name only once it is whole, so that a failed export is not taken for a short one."""
    if path is None:
        yield sys.stdout.buffer
        return
    # A device or a pipe must be written to, not replaced.
    draft = path if path.exists() and not path.is_file() else path.with_name(f".{path.name}.partial")
    try:
        with draft.open("wb") as file:
            yield file
        if draft != path:
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {(error.strerror or 'unknown cause').lower()}") from None
    finally:
        if draft != path and draft.exists():
            draft.unlink()
