"""Writes patients' timelines to a file or a folder, one patient at a time."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Literal

from chartline.app.auditing import Audit
from chartline.app.extracts import Extract
from chartline.app.outputs import opened, opened_folder
from chartline.app.progress import Tracker
from chartline.app.writers import EXPORT_WRITERS, WRITERS, Context
from chartline.formats.timelines import bulk
from chartline.records.chart import Chart
from chartline.records.entry import Filters, Timeline
from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.records.tables import TABLES
from chartline.store import Exporter, Store, UnknownPatientError, note_key

_TABLE_WRITERS = {"csv": bulk.write_csv, "parquet": bulk.write_parquet}
# So many patients are put in the access log at a time, before any of them is read.
_RECORDED_AT_ONCE = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Who and what is exported."""

    # None is everyone.
    patients: Sequence[str] | None = None
    changed_since: datetime | None = None
    filters: Filters = field(default_factory=Filters)


def format_for(output: Path | None) -> str:
    """The format that a file's name asks for, or else CSV."""
    suffix = output.suffix.lower() if output else ""
    return next((name for name in EXPORT_WRITERS if suffix == f".{WRITERS[name].extension}"), "csv")


def export_timelines(
    store: Store,
    format: str,
    output: Path | None,
    selection: Selection,
    *,
    track: Tracker,
    table: str | None = None,
    keeps_ids: bool = False,
    deidentify: bool = False,
) -> int:
    """Writes to `output`, or else to standard output, and returns the number of rows. Blocks; raises InputError.

    With `table`, the rows are those of that one of the five tables. `keeps_ids` is `--warehouse-ids`.
    """
    writer = WRITERS[format]
    _check(format, output, selection.filters, table)
    if deidentify and keeps_ids:
        raise InputError("--warehouse-ids would undo --deidentify: give one of them")
    filters = store.resolved(replace(selection.filters, all=selection.filters.all or writer.all_entries))
    exporter = Exporter(store)
    patient_ids = exporter.people(selection.patients, selection.changed_since)
    left_out: list[str] = []
    context = Context(
        store,
        filters,
        output.suffix.lower() if output else "",
        number=exporter.omop_ids,
        removed=lambda: exporter.omop_person_ids(left_out),
        keeps_ids=keeps_ids,
    )

    action, extract = f"export {table or format}", Extract(store, patient_ids) if deidentify else None
    if extract:
        action, patient_ids, context = (
            f"{action}, pseudonymised",
            extract.patient_ids,
            extract.context(context, left_out),
        )

    def selected(timelines: Iterable[Timeline]) -> Iterator[Timeline]:
        for timeline in timelines:
            if timeline.note_count and (not filters.narrows or has_rows(timeline)):
                yield timeline
            # A warehouse may hold what has since been retracted or corrected.
            elif selection.changed_since or not timeline.note_count:
                left_out.append(timeline.patient_id)

    tracked = track(patient_ids, len(patient_ids), "Patients")
    timelines = selected(each_timeline(store, tracked, filters, action))
    try:
        if writer.folder and output:
            charts = _charts(store, timelines, filters)
            with opened_folder(output, writer.optional_files) as create:
                return writer.folder(extract.of(charts) if extract else charts, create, context)
        timelines = extract.of(timelines) if extract else timelines
        with opened(output) as file:
            if table:
                return _TABLE_WRITERS[format](bulk.table_rows(table, timelines), bulk.table_columns(table), file)
            return EXPORT_WRITERS[format](timelines, file, context)
    except OSError as error:
        if output is None:
            raise
        raise InputError(f"{output} cannot be written: {(error.strerror or 'unknown cause').lower()}") from None


def _check(format: str, output: Path | None, filters: Filters, table: str | None) -> None:
    if table and format not in _TABLE_WRITERS:
        raise InputError(f"--table is written as {' or '.join(_TABLE_WRITERS)}, not as {format}")
    if table and filters.all:
        raise InputError("a table holds only what is the patient's own: leave out --all")
    if WRITERS[format].folder and (output is None or output.is_file()):
        raise InputError(f"{format} is written as several files: give --output FOLDER")
    if WRITERS[format].binary and output is None and sys.stdout.isatty():
        raise InputError(f"{format} is a binary format: give --output FILE")


def has_rows(timeline: Timeline) -> bool:
    return bool(timeline.entries) or any(getattr(timeline, name) for name in TABLES)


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


def _charts(store: Store, timelines: Iterable[Timeline], filters: Filters) -> Iterator[Chart]:
    for timeline in timelines:
        with suppress(UnknownPatientError):
            yield _chart(store, timeline, filters)


def _chart(store: Store, timeline: Timeline, filters: Filters) -> Chart:
    """If the filters narrow the timeline, it has only the notes that it cites."""
    notes = Exporter(store).notes(timeline.patient_id)
    cited = {note_key(mention) for entry in timeline.entries for mention in entry.mentions}
    if not cited.issubset(map(note_key, notes)):
        # A note was taken back between the two reads.
        return _chart(store, store.timeline(timeline.patient_id, filters), filters)
    kept = tuple(note for note in notes if not filters.narrows or note_key(note) in cited)
    return Chart(timeline=timeline, notes=kept, birth_date=_birth_date(notes))


def _birth_date(notes: Sequence[Note]) -> str | None:
    """The latest note's, since a wrong one is corrected in what is sent afterwards."""
    given = next((note.birth_date for note in reversed(notes) if note.birth_date), None)
    return given and datetime.fromisoformat(given).date().isoformat()
