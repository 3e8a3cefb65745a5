"""A row's cells under the names of a note's fields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from chartline.files.rows import BadRow, Header, Row, bare_text, data_rows, is_blank
from chartline.formats.column_words import NULLS
from chartline.formats.flags import read_flags
from chartline.formats.items import Fault
from chartline.records.errors import InputError


@dataclass(frozen=True, slots=True)
class Record:
    place: str
    fields: dict[str, object]


def read_records(rows: Iterable[Row | BadRow], header: Header) -> Iterator[Record | Fault]:
    for row in data_rows(rows, header, fewest_cells=header.positions["text"][0] + 1):
        if isinstance(row, BadRow):
            yield Fault(row.place, row.cause)
            continue
        fields = {field: _cell(row, field, positions) for field, positions in header.positions.items()}
        try:
            yield Record(row.place, fields | read_flags(header.cells, row.cells, header.positions))
        except InputError as error:
            yield Fault(row.place, str(error))


def _cell(row: Row, field: str, positions: Sequence[int]) -> object:
    """The first of these cells that is not empty. The text is kept exactly as it is."""
    for value in (row.cells[index] for index in positions if index < len(row.cells)):
        if isinstance(value, float | Decimal):
            is_nan = value != value
            value = None if is_nan else str(value).removesuffix(".0")
        if field == "text":
            return _text(value)
        if isinstance(value, str):
            value = bare_text(value)
        if not is_blank(value) and str(value).lower() not in NULLS:
            return value
    return None


def _text(value: object) -> object:
    if value is None:
        return ""
    return str(value) if isinstance(value, int) else value
