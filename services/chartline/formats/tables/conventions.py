"""What a first pass over a whole table shows, and no single row does."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from chartline.files.rows import Header
from chartline.formats.columns import DATE_FIELDS, is_line_column, plain_name
from chartline.formats.items import Fault, ReadOptions
from chartline.formats.spelled_dates import order_shown, shows_serials
from chartline.formats.tables.lines import NoteKey, note_key
from chartline.formats.tables.records import Record
from chartline.records.errors import InputError

WHOLE_FLOAT = re.compile(r"(0|[1-9][0-9]*)[.,]0+")

_IDS = ("patient_id", "note_id", "replaces", "moved_from", "encounter_id")
_COUNTER_NAMES = ("id", "rowid")
_COUNT = re.compile(r"(0|[1-9][0-9]{0,9})(?:[.,]0+)?")
# A table with one of these columns refers to its notes by their id, so that id is no row counter.
_NEEDING_AN_ID = {"version", "updated_at", "replaces", "moved_from"}


@dataclass(slots=True)
class Conventions:
    # True for a date that can only be day first, and False for one that can only be month first.
    orders_shown: set[bool] = field(default_factory=set)
    # Whether a number among the dates is a spreadsheet's count of days.
    serial_dates: bool = False
    # The ids that are written as 12.0 in every row, as a data frame writes a column that has a gap.
    float_ids: set[str] = field(default_factory=lambda: set(_IDS))
    # The name of the id column, if it only counts the rows of this file.
    row_counter: str | None = None
    # How many rows each note has, where a column numbers its lines.
    line_counts: Counter[NoteKey] = field(default_factory=Counter)

    @property
    def day_first(self) -> bool | None:
        return next(iter(self.orders_shown)) if len(self.orders_shown) == 1 else None


def find_conventions(records: Iterable[Record | Fault], header: Header, options: ReadOptions) -> Conventions:
    found, ids = Conventions(), _Numbering()
    # A file that breaks off is reported by the second pass, after the rows before the break.
    with suppress(InputError):
        for record in records:
            if isinstance(record, Record):
                _observe(record, found)
                ids.add(record.fields.get("note_id"))
            else:
                ids.unread += 1
    if found.line_counts and max(found.line_counts.values()) == 1 and not _surely_numbers_lines(header, options):
        found.line_counts.clear()
    if ids.counts_rows() and not found.line_counts:
        found.row_counter = _possible_counter(header, options)
    return found


def _observe(record: Record, found: Conventions) -> None:
    dates = [record.fields.get(name) for name in DATE_FIELDS]
    found.orders_shown.update(order for order in map(order_shown, dates) if order is not None)
    found.serial_dates = found.serial_dates or any(map(shows_serials, dates))
    given = {name: record.fields[name] for name in found.float_ids if record.fields.get(name)}
    found.float_ids -= {name for name, value in given.items() if not WHOLE_FLOAT.fullmatch(str(value))}
    if key := note_key(record):
        found.line_counts[key] += 1


def _surely_numbers_lines(header: Header, options: ReadOptions) -> bool:
    """A column such as `part` or `seq` may mean something else, if no note has two rows."""
    return "line" in options.columns or is_line_column(plain_name(header.cells[header.positions["line"][0]]))


def _possible_counter(header: Header, options: ReadOptions) -> str | None:
    """The id column's name, unless the header or an option says that it holds true ids."""
    if "note_id" in options.columns or header.positions.keys() & _NEEDING_AN_ID:
        return None
    name = str(header.cells[header.positions["note_id"][0]]).strip()
    # MIMIC-III's ROW_ID is the note's key, and starts at 1.
    is_mimic = {"rowid", "subjectid"} <= set(map(plain_name, header.cells))
    return name if plain_name(name) in _COUNTER_NAMES and not is_mimic else None


@dataclass(slots=True)
class _Numbering:
    """Sums up an id column without holding it."""

    rows: int = 0
    unread: int = 0
    all_numbers: bool = True
    lowest: int = 10**10
    highest: int = 0

    def add(self, value: object) -> None:
        self.rows += 1
        if number := _COUNT.fullmatch(str(value)):
            self.lowest, self.highest = min(self.lowest, int(number[1])), max(self.highest, int(number[1]))
        else:
            self.all_numbers = False

    def counts_rows(self) -> bool:
        """Whether the ids are numbers from 0 or 1. They may have been sorted or filtered, but none is repeated."""
        has_room = self.rows <= self.highest - self.lowest + 1
        return self.rows > 0 and self.all_numbers and self.lowest <= 1 + self.unread and has_room
