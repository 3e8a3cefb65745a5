"""The rows of Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from chartline.files import limits
from chartline.files.archives import DAMAGED, open_archive
from chartline.files.rows import Row
from chartline.records.errors import InputError

_MOST_ROWS = 2**20


class Sheet:
    def __init__(self, sheet: Any, place: str) -> None:
        self._sheet, self.place = sheet, place
        self.is_visible: bool = sheet.sheet_state == "visible"
        # The day from which the workbook counts its dates.
        self.epoch: datetime = sheet.parent.epoch

    def rows(self, width: int | None = None) -> Iterator[Row]:
        """Each row, cut or filled to `width` cells. Raises InputError."""
        # Some programs state the sheet's size wrongly.
        self._sheet.reset_dimensions()
        try:
            for number, cells in zip(range(1, _MOST_ROWS + 1), self._sheet.iter_rows(max_col=width), strict=False):
                yield Row(f"{self.place}, row {number}", [_shown(cell) for cell in cells])
        except Exception:  # A damaged file makes openpyxl raise errors of any kind.
            raise InputError(DAMAGED) from None


@contextmanager
def open_workbook(stream: IO[bytes], name: str) -> Iterator[list[Sheet]]:
    """The sheets of a workbook in a seekable stream. Raises InputError."""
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
        yield [Sheet(sheet, f"{name}, sheet {number}") for number, sheet in enumerate(book.worksheets, 1)]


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
