"""The one table of output formats. `chartline timeline`, `chartline export` and the HTTP API all follow it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import IO, TYPE_CHECKING

from chartline.formats.timelines import bulk, fhir, omop, text
from chartline.records.entry import Filters, Timeline

if TYPE_CHECKING:
    from chartline.store import Store


@dataclass(frozen=True, slots=True)
class Context:
    """What a writer may need besides the timelines."""

    store: "Store"
    # Those with which the timelines were read.
    filters: Filters
    # Of the output file, in lower case and with its dot. Empty for standard output.
    suffix: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Writer:
    media_type: str
    # Ends the name of a download.
    extension: str
    # Gives one patient's timeline as text. With it, `timeline --format` and the HTTP API offer the format.
    one: Callable[[Timeline, Context], str] | None = None
    # Writes every patient's to a file, and returns the number of rows. With it, `export --format` offers the format.
    many: Callable[[Iterable[Timeline], IO[bytes], Context], int] | None = None
    # Whether `export` always includes negated, hypothetical and other such entries.
    all_entries: bool = False
    binary: bool = False


def _html(timeline: Timeline, context: Context) -> str:
    # The web layer takes long to import.
    from chartline.web.export import to_html

    return to_html(context.store, timeline, context.filters)


def _note_nlp(timelines: Iterable[Timeline], file: IO[bytes], context: Context) -> int:
    rows = omop.note_nlp_rows(timelines, f"Chartline {version('chartline')}", datetime.now())
    write = bulk.write_parquet if context.suffix == ".parquet" else bulk.write_csv
    return write(rows, omop.COLUMNS, file)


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
        one=lambda timeline, context: fhir.to_fhir(timeline, context.store.vocabulary.ancestors),
    ),
    "html": Writer(media_type="text/html", extension="html", one=_html),
    "omop": Writer(media_type="text/csv", extension="csv", many=_note_nlp, all_entries=True),
}
TIMELINE_WRITERS = {name: writer.one for name, writer in WRITERS.items() if writer.one}
EXPORT_WRITERS = {name: writer.many for name, writer in WRITERS.items() if writer.many}
