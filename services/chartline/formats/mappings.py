"""A note or a FHIR resource that is a mapping already: a JSON object, or a row from a Python program."""

from collections.abc import Iterator, Mapping
from numbers import Integral

from chartline.formats.columns import locate, with_iso_dates
from chartline.formats.fhir import read_resource
from chartline.formats.fields import build_note, is_blank
from chartline.formats.items import Item, ReadOptions

# Beyond it, a float has lost an id's last digits.
_EXACT_FLOATS = 2**53


def read_mapping(record: Mapping[str, object], place: str, options: ReadOptions) -> Iterator[Item]:
    """Raises InputError."""
    if "resourceType" in record:
        yield from read_resource(dict(record), place, options)
        return
    cells = [_plain(cell) for cell in record.values()]
    fields = {
        field: next((cells[index] for index in positions if not is_blank(cells[index])), cells[positions[0]])
        for field, positions in locate(list(record), options.columns).items()
    }
    yield build_note(with_iso_dates(fields, options.day_first), options)


def _plain(cell: object) -> object:
    """Data frames have their own integers and missing values, and turn a column with a gap into floats."""
    if isinstance(cell, str | bool | dict | list):
        return cell
    if isinstance(cell, Integral) or (isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_FLOATS):
        return int(cell)
    return None if str(cell) in ("nan", "NaT", "<NA>") else cell
