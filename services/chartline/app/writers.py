"""The one table of output formats. `chartline timeline`, `chartline export` and the HTTP API all follow it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from importlib.metadata import version
from typing import IO, TYPE_CHECKING

from chartline.formats.timelines import bulk, fhir, text
from chartline.formats.timelines.omop import cdm, folder, note_nlp
from chartline.records.chart import Chart
from chartline.records.entry import Filters, Timeline
from chartline.records.omop import RowKey

if TYPE_CHECKING:
    from chartline.store import Store

# Creates a file of the output folder.
Create = Callable[[str], IO[bytes]]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Context:
    """What a writer may need besides the timelines."""

    store: "Store"
    # Those with which the timelines were read.
    filters: Filters
    # Of the output file, in lower case and with its dot. Empty for standard output.
    suffix: str = ""
    # The rest are for OMOP. This gives the lasting ids of a patient's rows.
    number: Callable[[str, Sequence[RowKey]], Mapping[RowKey, int]] = lambda *_: {}
    # Once all are written: the ids of the persons whom a warehouse must remove.
    removed: Callable[[], Iterable[int]] = tuple
    # Whether ids that are whole numbers are the warehouse's own, wherever the notes came from.
    keeps_ids: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Writer:
    media_type: str
    # Ends the name of a download.
    extension: str
    # Gives one patient's timeline as text. With it, `timeline --format` and the HTTP API offer the format.
    one: Callable[[Timeline, Context], str] | None = None
    # Writes every patient's to a file, and returns the number of rows. With it, `export --format` offers the format.
    many: Callable[[Iterable[Timeline], IO[bytes], Context], int] | None = None
    # In place of `many`, for a format of several files.
    folder: Callable[[Iterable[Chart], Create, Context], int] | None = None
    # The files that only some exports have, and that must not be left over from an earlier one.
    optional_files: tuple[str, ...] = ()
    # Whether `export` always includes negated, hypothetical and other such entries.
    all_entries: bool = False
    binary: bool = False


def _html(timeline: Timeline, context: Context) -> str:
    # The web layer takes long to import.
    from chartline.web.export import to_html

    return to_html(context.store, timeline, context.filters)


def _note_nlp(timelines: Iterable[Timeline], file: IO[bytes], context: Context) -> int:
    system, moment = f"Chartline {version('chartline')}", datetime.now()
    rows = (
        row
        for timeline in timelines
        for row in note_nlp.note_nlp_alone(timeline, system, moment, partial(context.number, timeline.patient_id))
    )
    write = bulk.write_parquet if context.suffix == ".parquet" else bulk.write_csv
    return write(rows, note_nlp.COLUMNS, file)


def _cdm(charts: Iterable[Chart], create: Create, context: Context) -> int:
    system, moment = f"Chartline {version('chartline')}", datetime.now()

    def rows() -> Iterator[tuple[str, Mapping[str, object]]]:
        no_birth_date = 0
        for chart in charts:
            number = partial(context.number, chart.timeline.patient_id)
            yield from cdm.cdm_rows(chart, context.store.vocabulary, system, moment, number, context.keeps_ids)
            no_birth_date += chart.birth_date is None
        yield from (("removed_persons", {"person_id": person}) for person in context.removed())
        if no_birth_date:
            _log.warning("no note gives the birth_date of %d patient(s), whose year_of_birth is 0", no_birth_date)

    return folder.write_folder(rows(), create)


WRITERS = {
    "json": Writer(media_type="application/json", extension="json", one=lambda timeline, _: text.to_json(timeline)),
    "csv": Writer(
        media_type="text/csv",
        extension="csv",
        one=lambda timeline, _: text.to_csv(timeline),
        many=lambda timelines, file, _: bulk.write_csv(bulk.all_entry_rows(timelines), bulk.ENTRY_COLUMNS, file),
    ),
    "parquet": Writer(
        media_type="application/vnd.apache.parquet",
        extension="parquet",
        many=lambda timelines, file, _: bulk.write_parquet(bulk.all_entry_rows(timelines), bulk.ENTRY_COLUMNS, file),
        binary=True,
    ),
    "fhir": Writer(
        media_type="application/fhir+json",
        extension="fhir.json",
        one=lambda timeline, context: fhir.to_bundle(Chart(timeline=timeline), context.store.vocabulary),
        folder=lambda charts, create, context: fhir.write_bulk(charts, context.store.vocabulary, create),
        optional_files=fhir.BULK_FILES,
    ),
    "html": Writer(media_type="text/html", extension="html", one=_html),
    "omop": Writer(media_type="text/csv", extension="csv", many=_note_nlp, all_entries=True),
    "omop-cdm": Writer(media_type="text/csv", extension="csv", folder=_cdm, all_entries=True),
}
TIMELINE_WRITERS = {name: writer.one for name, writer in WRITERS.items() if writer.one}
EXPORT_WRITERS = {name: writer.many for name, writer in WRITERS.items() if writer.many}
