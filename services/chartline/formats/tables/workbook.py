"""Excel workbooks. Every visible sheet that has a header is read."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from functools import partial
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from chartline.formats import limits
from chartline.formats.columns import DATE_FIELDS
from chartline.formats.documents.archives import DAMAGED, open_archive
from chartline.formats.items import Item, PassedOver, ReadOptions, guarded
from chartline.formats.spelled_dates import from_serial
from chartline.formats.tables.rows import Header, Row, find_header, no_header, read_table
from chartline.records.errors import InputError

_MOST_ROWS = 2**20


def read_workbook(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    """The stream must be seekable. Raises InputError."""
    with open_archive(stream) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_WORKBOOK_BYTES:
            raise limits.too_large("the unpacked workbook", limits.UNPACKED_WORKBOOK_BYTES)
    # Its warnings are about styles, or quote cells.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    except Exception:  # A damaged file makes openpyxl raise errors of any kind.
        raise InputError(DAMAGED) from None
    with closing(book):
        sheets = {f"{name}, sheet {number}": sheet for number, sheet in enumerate(book.worksheets, 1)}
        headers = {place: find_header(_rows(sheet, place), options) for place, sheet in sheets.items()}
        if not any(headers.values()):
            raise no_header(options)
        for place, sheet in sheets.items():
            if sheet.sheet_state != "visible":
                yield PassedOver(place, "the sheet is hidden")
            elif header := headers[place]:
                yield from guarded(read_table(partial(_rows, sheet, place, header), header, place, options), place)
            elif any(row.cells for row in _rows(sheet, place)):
                yield PassedOver(place, "the sheet has no text column")


def _rows(sheet: Any, name: str, header: Header | None = None) -> Iterator[Row]:
    width = len(header.cells) if header else None
    dated = [index for field in DATE_FIELDS for index in header.positions.get(field, ())] if header else []
    # Some programs state the sheet's size wrongly.
    sheet.reset_dimensions()
    try:
        for number, cells in zip(range(1, _MOST_ROWS + 1), sheet.iter_rows(max_col=width), strict=False):
            values = [_shown(cell) for cell in cells]
            for index in dated:
                values[index] = from_serial(values[index], sheet.parent.epoch)
            yield Row(f"{name}, row {number}", values)
    except Exception:  # As above.
        raise InputError(DAMAGED) from None


def _shown(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    # An id such as 007 is often the number 7, shown with its zeros.
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return value
