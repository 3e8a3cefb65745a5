"""CSV and TSV. The separator is the one that makes a header appear."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from chartline.formats import limits
from chartline.formats.decoding import TextReader
from chartline.formats.items import Fault, Item, ReadOptions
from chartline.formats.tables.rows import HEADER_ROWS, Header, Row, find_header, read_table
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


def find_dialect(start: str, mend: Callable[[str], str], options: ReadOptions) -> Dialect | None:
    """How a file that starts so is laid out, or None if no separator makes a header appear."""
    lines = io.StringIO(start, newline="").readlines()[: 2 * HEADER_ROWS]
    hint = _EXCEL_HINT.match(start)
    found = []
    for separator in hint[1] if hint and hint[1] not in '" ' else _SEPARATORS:
        for spaced in (False, True):
            header = find_header(_rows(lines, mend, "", separator, spaced), options)
            if header and not any(str(cell).startswith(" ") for cell in header.cells[1:]):
                found.append(Dialect(separator, spaced, header))
    return max(found, key=lambda dialect: len(dialect.header.positions), default=None)


def read_delimited(stream: IO[bytes], head: bytes, dialect: Dialect, name: str, options: ReadOptions) -> Iterator[Item]:
    """The stream must be seekable."""

    def rows() -> Iterator[Row | Fault]:
        stream.seek(0)
        with TextReader(stream, head, options.encoding) as reader:
            yield from _rows(reader.lines(), reader.mended, name, dialect.separator, dialect.spaced)

    return read_table(rows, dialect.header, name, options)


def _rows(
    lines: Iterable[str], mend: Callable[[str], str], name: str, separator: str, spaced: bool
) -> Iterator[Row | Fault]:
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
                yield Fault(place, "a quote is never closed, or one within a cell is not doubled")
                continue
        except _RowTooLargeError:
            yield Fault(place, str(limits.too_large("the row", limits.MESSAGE_BYTES)))
            continue
        if cells is None:
            return
        width = max(width, len(cells))
        try:
            yield Row(place, [mend(cell) for cell in cells] if cells != ["\x1a"] else [])
        except InputError as error:
            yield Fault(place, str(error))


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
