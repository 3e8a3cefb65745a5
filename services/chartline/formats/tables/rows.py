"""From rows to notes, whatever file the rows came from."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby, islice
from operator import attrgetter

from chartline.formats import limits
from chartline.formats.columns import DATE_FIELDS, locate, plain_name, with_iso_dates
from chartline.formats.documents import extract
from chartline.formats.fields import build_note, digest, is_blank
from chartline.formats.items import Fault, Item, PassedOver, ReadOptions
from chartline.formats.spelled_dates import AmbiguousDateError, from_serial, order_shown, shows_serials
from chartline.formats.words import MEANINGS, NULLS
from chartline.records.errors import InputError
from chartline.records.note import Note

# How far down the header may stand, under a title.
HEADER_ROWS = 50

_SAME_ID = (
    "the row above has the same id and version, so this one replaces it: "
    "give --columns line=COLUMN if they are parts of one note, or --columns note_id= if they are two notes"
)
# Warehouses often keep a note as its editor saved it.
_WHOLE_DOCUMENT = re.compile(r"\s*(\{\\rtf|<!doctype html|<html[\s>])", re.I)
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.I)
_IDS = ("patient_id", "note_id", "replaces", "encounter_id")
_WHOLE_FLOAT = re.compile(r"(0|[1-9][0-9]*)[.,]0+")
_TEXT_FORMULA = re.compile(r'="(.*)"')
_RULE = re.compile(r"[-=+\s]*")
_ROW_COUNT = re.compile(r"\(\d+ (rows?|lignes?)( affected)?\)")


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    cells: Sequence[object]


@dataclass(frozen=True, slots=True)
class Header:
    # How many rows stand above it.
    index: int
    cells: Sequence[object]
    positions: Mapping[str, list[int]]


@dataclass(frozen=True, slots=True)
class _Record:
    place: str
    fields: dict[str, object]


@dataclass(frozen=True, slots=True)
class _Habits:
    day_first: bool | None
    # Whether the table shows both orders.
    mixed: bool
    # Whether a number is a spreadsheet's count of days.
    serials: bool
    # The ids that are written as 12.0 in every row, as a data frame writes a column that has a gap.
    floats: frozenset[str]


def no_header(options: ReadOptions) -> InputError:
    if column := options.columns.get("text"):
        return InputError(f"the table has no column '{column}', which --columns names for text")
    return InputError("no row names a text column: name the columns with --columns text=COLUMN,patient_id=COLUMN,...")


def find_header(rows: Iterable[Row | Fault], options: ReadOptions) -> Header | None:
    """Of the first rows that name a text column, the one that names the most fields."""
    candidates = [
        Header(index, row.cells, positions)
        for index, row in enumerate(islice(rows, HEADER_ROWS))
        if isinstance(row, Row) and "text" in (positions := locate(row.cells, options.columns))
    ]
    return max(candidates, key=lambda header: len(header.positions), default=None)


def read_table(
    rows: Callable[[], Iterable[Row | Fault]], header: Header, name: str, options: ReadOptions
) -> Iterator[Item]:
    """`rows` is called twice: first to settle the order of day and month. Raises InputError for a missing column."""
    _check_columns(header, options)
    habits = _habits(_records(rows(), header), options)
    ambiguous, first, empty = 0, None, True
    above: Note | None = None
    for record in _joined(_records(rows(), header)):
        empty = False
        if isinstance(record, Fault):
            yield record
            continue
        try:
            yield (note := _note(record.fields, habits, options))
            if above and _overwrites(note, above):
                yield PassedOver(record.place, _SAME_ID)
            above = note
        except AmbiguousDateError as error:
            ambiguous, first = ambiguous + 1, first or Fault(record.place, str(error))
        except InputError as error:
            yield Fault(record.place, str(error))
    if first:
        others = f" ({ambiguous:,} such rows were not read)" if ambiguous > 1 else ""
        yield Fault(first.place, ("the table mixes both orders, and " if habits.mixed else "") + first.cause + others)
    if empty:
        yield PassedOver(name, "the table has a header and no rows")


def _overwrites(note: Note, other: Note) -> bool:
    key = attrgetter("patient_id", "note_id", "source", "precedence")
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


def _habits(records: Iterable[_Record | Fault], options: ReadOptions) -> _Habits:
    shown: set[bool | None] = set()
    serials, floats = False, set(_IDS)
    # A file that breaks off is reported by the second reading, after the rows before the break.
    with suppress(InputError):
        for record in (record for record in records if isinstance(record, _Record)):
            dates = [record.fields.get(field) for field in DATE_FIELDS]
            shown.update(map(order_shown, dates))
            serials = serials or any(map(shows_serials, dates))
            floats = {name for name in floats if _WHOLE_FLOAT.fullmatch(str(record.fields.get(name) or "0.0"))}
    shown.discard(None)
    day_first = next(iter(shown)) if len(shown) == 1 else options.day_first
    return _Habits(day_first, len(shown) > 1, serials, frozenset(floats))


def _records(rows: Iterable[Row | Fault], header: Header) -> Iterator[_Record | Fault]:
    width = len(header.cells)
    for row in islice(rows, header.index + 1, None):
        if isinstance(row, Fault):
            yield row
        elif _is_decoration(row.cells, header):
            continue
        elif not all(map(is_blank, row.cells[width:])) or len(row.cells) <= header.positions["text"][0]:
            cause = f"the row has {len(row.cells)} cells and the header {width}"
            yield Fault(row.place, f"{cause}: a cell that holds a separator or a line break needs quotes")
        else:
            yield _Record(row.place, {field: _cell(row, field, at) for field, at in header.positions.items()})


def _is_decoration(cells: Sequence[object], header: Header) -> bool:
    """An empty row, a rule, a comment, a database client's row count, or the header once more."""
    filled = [cell for cell in cells if not is_blank(cell)]
    if all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in filled) or list(cells) == list(header.cells):
        return True
    alone = len(cells) == 1 < len(header.cells) and isinstance(cells[0], str)
    return alone and bool(str(cells[0]).startswith("#") or _ROW_COUNT.fullmatch(str(cells[0])))


def _cell(row: Row, field: str, positions: Sequence[int]) -> object:
    for value in (row.cells[index] for index in positions if index < len(row.cells)):
        if isinstance(value, float | Decimal):
            value = None if value != value else str(value).removesuffix(".0")
        if field == "text":
            return "" if value is None else str(value) if isinstance(value, int) else value
        if isinstance(value, str):
            formula = _TEXT_FORMULA.fullmatch(value.strip())
            value = formula[1] if formula else value.strip()
        if not is_blank(value) and not (isinstance(value, str) and value.lower() in NULLS):
            return value
    return None


def _joined(records: Iterable[_Record | Fault]) -> Iterator[_Record | Fault]:
    """Joins the neighbouring rows of one note, where a column numbers them."""

    def key(record: _Record | Fault) -> object:
        if isinstance(record, Fault) or record.fields.get("line") is None or not record.fields.get("note_id"):
            return object()
        return [record.fields.get(field) for field in ("patient_id", "note_id", "source", "version")]

    for shared, group in groupby(records, key):
        if isinstance(shared, list):
            yield _whole(record for record in group if isinstance(record, _Record))
        else:
            yield from group


def _whole(records: Iterator[_Record]) -> _Record | Fault:
    parts: list[_Record] = []
    length = 0
    for record in records:
        parts.append(record)
        length += len(str(record.fields["text"])) + 1
        if length > limits.NOTE_CHARACTERS + 1:
            return _Record(parts[0].place, parts[0].fields | {"text": " " * length})
    lines = {str(part.fields["line"]): str(part.fields["text"]) for part in parts}
    start = 0 if "0" in lines else 1
    numbers = [str(number) for number in range(start, start + len(parts))]
    if set(numbers) != set(lines):
        remedy = "sort the rows by note, or give --columns line= if that column means something else"
        return Fault(parts[0].place, f"the note's numbered lines are not all together: {remedy}")
    return _Record(parts[0].place, parts[0].fields | {"text": "\n".join(lines[number] for number in numbers)})


def _note(cells: Mapping[str, object], habits: _Habits, options: ReadOptions) -> Note:
    counted = {name: from_serial(cells.get(name)) for name in DATE_FIELDS if habits.serials}
    fields = with_iso_dates({**cells, **counted}, habits.day_first)
    for name in ("patient_id", "note_id"):
        if _ROUNDED_ID.fullmatch(str(fields.get(name))):
            raise InputError(f"a spreadsheet has rounded the field '{name}': export that column as text")
    fields |= {name: _WHOLE_FLOAT.sub(r"\1", str(fields[name])) for name in habits.floats if fields.get(name)}
    if "note_id" not in fields:
        fields["note_id"] = digest(fields["created_at"], fields["text"])
    if isinstance(version := fields.get("version"), str):
        fields["version"] = re.sub(r"[.,]0+$", "", version)
    fields |= {name: _meaning(name, word) for name in MEANINGS if isinstance(word := fields.get(name), str)}
    if str(fields.get("is_error")).lower() in ("1", "1.0", "true"):
        fields["status"] = "retracted"
    if isinstance(metadata := fields.get("metadata"), str):
        with suppress(ValueError, RecursionError):
            fields["metadata"] = json.loads(metadata)
    if isinstance(text := fields["text"], str) and _WHOLE_DOCUMENT.match(text):
        fields["text"] = extract(text.encode("utf-8", "replace")).text
    return build_note(fields, options)


def _meaning(field: str, word: str) -> str:
    meanings = MEANINGS[field]
    if meaning := meanings.get(plain_name(word)):
        return meaning
    choices = " or ".join(dict.fromkeys(meanings.values()))
    raise InputError(
        f"the field '{field}' must be {choices}: if that column means something else, give --columns {field}="
    )
