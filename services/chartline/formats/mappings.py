"""A note or a FHIR resource that is a mapping already: a JSON object, or a row from a Python program."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from numbers import Integral
from uuid import UUID

from chartline.files.rows import is_blank
from chartline.formats.columns import locate, with_iso_dates, with_origin
from chartline.formats.fhir import read_resource
from chartline.formats.fields import build_note
from chartline.formats.flags import read_flags
from chartline.formats.items import Item, ReadOptions
from chartline.formats.spelled_dates import order_shown
from chartline.records.note import with_day_first

# Beyond it, a float has lost an id's last digits.
_EXACT_FLOATS = 2**53


def read_mapping(record: Mapping[str, object], place: str, options: ReadOptions) -> Iterator[Item]:
    """Raises InputError."""
    if "resourceType" in record:
        yield from read_resource(dict(record), place, options)
        return
    names, cells = list(record), [plain_cell(cell) for cell in record.values()]
    located = locate(names, options.columns)
    fields = {
        field: next((cells[index] for index in positions if not is_blank(cells[index])), cells[positions[0]])
        for field, positions in located.items()
    }
    fields |= {"status": None, "confidentiality": None} | read_flags(names, cells, located)
    note = with_origin(build_note(with_iso_dates(fields, options.day_first), options), names, located)
    yield with_day_first(note) if order_shown(fields.get("created_at")) else note


def plain_cell(cell: object) -> object:
    """Avro, databases and data frames have their own ids, integers and missing values. A gap makes a column floats."""
    if isinstance(cell, str | bool | dict | list):
        return cell
    if isinstance(cell, UUID):
        return str(cell)
    if isinstance(cell, Decimal) and cell.is_finite() and cell == cell.to_integral_value():
        return int(cell)
    if isinstance(cell, Integral) or (isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_FLOATS):
        return int(cell)
    return None if str(cell) in ("nan", "NaT", "<NA>") else cell
