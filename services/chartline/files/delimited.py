"""The rows of CSV and TSV files."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import IO

from chartline.files import limits
from chartline.files.decoding import TextReader, text_of_head
from chartline.files.rows import HEADER_ROWS, BadRow, Header, Locator, Row, find_header
from chartline.records.errors import InputError

_SEPARATORS = ",;\t|^~\x1f\x01"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]', re.I)
# Reading on from the line after each broken row would otherwise take quadratic time.
_MOST_RECOVERIES = 100


@dataclass(frozen=True, slots=True)
class Dialect:
    separator: str
    # Whether a space follows each separator.
    spaced: bool
    header: Header


def find_dialect(head: bytes, encoding: str | None, locate: Locator) -> Dialect | None:
    """Finds the separator that makes a header appear in a file's first bytes, if one does. Raises InputError.

    `csv.Sniffer` counts characters, so the commas of prose mislead it: docs/formats.md gives the measurement.
    """
    start = text_of_head(head, encoding)
    lines = io.StringIO(start, newline="").readlines()[: 2 * HEADER_ROWS]
    hint = _EXCEL_HINT.match(start)
    separators = hint[1] if hint and hint[1] not in '" ' else _SEPARATORS
    found = []
    with TextReader(io.BytesIO(), head, encoding) as reader:
        for separator, spaced in product(separators, (False, True)):
            header = find_header(_rows(lines, reader, "", separator, spaced), locate)
            if header and not any(str(cell).startswith(" ") for cell in header.cells[1:]):
                found.append(Dialect(separator, spaced, header))
    return max(found, key=lambda dialect: len(dialect.header.positions), default=None)


def delimited_rows(
    stream: IO[bytes], head: bytes, encoding: str | None, dialect: Dialect, name: str
) -> Iterator[Row | BadRow]:
    """Every row, from the start of a seekable stream. Raises InputError."""
    stream.seek(0)
    with TextReader(stream, head, encoding) as reader:
        yield from _rows(reader.lines(), reader, name, dialect.separator, dialect.spaced)


def _rows(lines: Iterable[str], reader: TextReader, name: str, separator: str, spaced: bool) -> Iterator[Row | BadRow]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MESSAGE_BYTES))
    feed, recoveries, width = _Feed(lines), 0, 0
    while True:
        place = f"{name}, line {feed.start_row()}"
        try:
            cells = next(csv.reader(feed, delimiter=separator, skipinitialspace=spaced, strict=True), None)
        except csv.Error:
            recoveries += 1
            first = feed.keep_first_line(replay=recoveries <= _MOST_RECOVERIES)
            cells = first.rstrip("\r\n").split(separator)
            # Many programs write TSV with no quoting at all, so that a cell may just begin with a quotation.
            if separator in ",;" or len(cells) != width or any(cell.count('"') % 2 for cell in cells):
                yield BadRow(place, "a quote is never closed, or one within a cell is not doubled")
                continue
        except _RowTooLargeError:
            yield BadRow(place, str(limits.too_large("the row", limits.MESSAGE_BYTES)))
            continue
        if cells is None:
            return
        width = max(width, len(cells))
        try:
            yield Row(place, [reader.decoded(cell) for cell in cells] if cells != ["\x1a"] else [])
        except InputError as error:
            yield BadRow(place, str(error))


class _RowTooLargeError(Exception):
    pass


class _Feed:
    """Lines for the CSV parser. Those that a broken row swallowed can be read again."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._again: deque[str] = deque()
        self._row: list[str] = []
        self._number, self._size = 1, 0

    def start_row(self) -> int:
        """The number of the next line."""
        self._number += len(self._row)
        self._row, self._size = [], 0
        return self._number

    def keep_first_line(self, replay: bool) -> str:
        if replay:
            self._again.extendleft(reversed(self._row[1:]))
            del self._row[1:]
        return self._row[0]

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        self._row.append(self._again.popleft() if self._again else next(self._lines))
        self._size += len(self._row[-1])
        if self._size > limits.MESSAGE_BYTES:
            raise _RowTooLargeError
        return self._row[-1]
