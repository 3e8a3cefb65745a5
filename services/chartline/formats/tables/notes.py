"""From a table's rows to notes, whatever file the rows came from."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from operator import attrgetter

from chartline.files.rows import BadRow, Header, Locator, Row
from chartline.formats.columns import DATE_FIELDS, locate, plain_name, with_iso_dates, with_origin
from chartline.formats.documents import extract
from chartline.formats.fields import build_note, digest
from chartline.formats.items import Fault, Item, PassedOver, ReadOptions
from chartline.formats.spelled_dates import AmbiguousDateError, from_serial
from chartline.formats.tables.conventions import WHOLE_FLOAT, Conventions, find_conventions
from chartline.formats.tables.lines import join_lines
from chartline.formats.tables.records import Record, read_records
from chartline.records.errors import InputError
from chartline.records.note import Note, with_day_first

_SAME_ID = (
    "the row above has the same id and version, so this one replaces it: "
    "give --columns line=COLUMN if they are parts of one note, or --columns note_id= if they are two notes"
)
# Warehouses often keep a note as its editor saved it.
_WHOLE_DOCUMENT = re.compile(r"\s*(\{\\rtf|<!doctype html|<html[\s>])", re.I)
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.I)


def no_header(options: ReadOptions) -> InputError:
    if column := options.columns.get("text"):
        return InputError(f"the table has no column '{column}', which --columns names for text")
    return InputError("no row names a text column: name the columns with --columns text=COLUMN,patient_id=COLUMN,...")


def header_locator(options: ReadOptions) -> Locator:
    """The header of a table of notes is a row that names a text column."""
    return lambda cells: positions if "text" in (positions := locate(cells, options.columns)) else {}


def read_table(
    rows: Callable[[], Iterable[Row | BadRow]], header: Header, name: str, options: ReadOptions
) -> Iterator[Item]:
    """`rows` is called twice, first to learn the table's conventions. Raises InputError for a missing column."""
    _check_columns(header, options)
    conventions = find_conventions(read_records(rows(), header), header, options)
    if counter := conventions.row_counter:
        remedy = f"if it is the notes' id, give --columns note_id={counter}"
        yield PassedOver(name, f"the column '{counter}' seems to count rows, so it is not read: {remedy}")
    records = join_lines(read_records(rows(), header), conventions.line_counts)
    empty = True
    for item in _notes(records, conventions, options):
        empty = False
        yield with_origin(item, header.cells, header.positions) if isinstance(item, Note) else item
    if empty:
        yield PassedOver(name, "the table has a header and no rows")


def _notes(records: Iterable[Record | Fault], conventions: Conventions, options: ReadOptions) -> Iterator[Item]:
    """Rows with an ambiguous date make one Fault between them, at the end."""
    ambiguous, first_ambiguous = 0, None
    above: Note | None = None
    for record in records:
        if isinstance(record, Fault):
            yield record
            continue
        try:
            note, remarks = _note(record.fields, conventions, options)
        except AmbiguousDateError as error:
            ambiguous += 1
            first_ambiguous = first_ambiguous or Fault(record.place, str(error))
        except InputError as error:
            yield Fault(record.place, str(error))
        else:
            yield note
            yield from (PassedOver(record.place, remark) for remark in remarks)
            if above and _overwrites(note, above):
                yield PassedOver(record.place, _SAME_ID)
            above = note
    if first_ambiguous:
        mixed = "the table mixes both orders, and " if len(conventions.orders_shown) > 1 else ""
        others = f" ({ambiguous:,} such rows were not read)" if ambiguous > 1 else ""
        yield Fault(first_ambiguous.place, mixed + first_ambiguous.cause + others)


def _overwrites(note: Note, other: Note) -> bool:
    key = attrgetter("patient_id", "note_id", "source", "version", "updated_at", "status")
    return key(note) == key(other) and note.text != other.text


def _check_columns(header: Header, options: ReadOptions) -> None:
    for field, column in options.columns.items():
        if column and field not in header.positions:
            raise InputError(f"the table has no column '{column}', which --columns names for {field}")
    for field, given, flag in (
        ("patient_id", options.patient_id, "--patient"),
        ("created_at", options.created_at, "--date"),
    ):
        if field not in header.positions and not given:
            raise InputError(f"no column gives '{field}': name it with --columns {field}=COLUMN, or give {flag}")
    names = [plain_name(cell) for cell in header.cells]
    if names.count(names[header.positions["text"][0]]) > 1:
        raise InputError("two columns have the name of the text column: rename one")


def _note(cells: Mapping[str, object], conventions: Conventions, options: ReadOptions) -> tuple[Note, tuple[str, ...]]:
    """The note, and what could not be read of a document in its text cell. Raises InputError."""
    fields = dict(cells)
    if conventions.serial_dates:
        fields |= {name: from_serial(fields.get(name)) for name in DATE_FIELDS}
    table_order = conventions.day_first
    fields = with_iso_dates(fields, options.day_first if table_order is None else table_order)
    for name in ("patient_id", "note_id", "moved_from"):
        if _ROUNDED_ID.fullmatch(str(fields.get(name))):
            raise InputError(f"a spreadsheet has rounded the field '{name}': export that column as text")
    for name in (*conventions.float_ids, "version"):
        if whole := WHOLE_FLOAT.fullmatch(str(fields.get(name))):
            fields[name] = whole[1]
    if "note_id" not in fields or conventions.row_counter:
        fields["note_id"] = digest(fields["created_at"], fields["text"])
    if isinstance(metadata := fields.get("metadata"), str):
        with suppress(ValueError, RecursionError):
            fields["metadata"] = json.loads(metadata)
    remarks: tuple[str, ...] = ()
    if isinstance(text := fields["text"], str) and _WHOLE_DOCUMENT.match(text):
        document = extract(text.encode("utf-8", "replace"))
        fields["text"], remarks = document.text, document.remarks
    note = build_note(fields, options)
    return (with_day_first(note) if table_order else note), remarks
