"""Notes from Excel workbooks. Every visible sheet that has a header is read."""

from collections.abc import Iterator
from functools import partial
from typing import IO

from chartline.files.rows import Header, Row, find_header
from chartline.files.workbook import Sheet, open_workbook
from chartline.formats.columns import DATE_FIELDS
from chartline.formats.items import Item, PassedOver, ReadOptions, guarded
from chartline.formats.spelled_dates import from_serial
from chartline.formats.tables.notes import header_locator, no_header, read_table


def read_workbook(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    """The stream must be seekable. Raises InputError."""
    with open_workbook(stream, name) as sheets:
        headers = [find_header(sheet.rows(), header_locator(options)) for sheet in sheets]
        if not any(headers):
            raise no_header(options)
        for sheet, header in zip(sheets, headers, strict=True):
            if not sheet.is_visible:
                yield PassedOver(sheet.place, "the sheet is hidden")
            elif header:
                rows = partial(_rows_with_dates, sheet, header)
                yield from guarded(read_table(rows, header, sheet.place, options), sheet.place)
            elif any(row.cells for row in sheet.rows()):
                yield PassedOver(sheet.place, "the sheet has no text column")


def _rows_with_dates(sheet: Sheet, header: Header) -> Iterator[Row]:
    """In a column of dates, a number is a count of days."""
    dated = {index for field in DATE_FIELDS for index in header.positions.get(field, ())}
    for row in sheet.rows(len(header.cells)):
        cells = [from_serial(cell, sheet.epoch) if index in dated else cell for index, cell in enumerate(row.cells)]
        yield Row(row.place, cells)
