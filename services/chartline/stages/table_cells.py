"""What the cells of a note's tables hold: results, with the test and the date that their heads give."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import TypeVar

from chartline.languages import language_of
from chartline.records.dates import calendar_date
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Span, Time
from chartline.stages.segmentation.structure import structure_of
from chartline.stages.segmentation.tables import Cell, Row, Table

Found = TypeVar("Found", Event, Time)

_LONGEST_RESULT = 40
_RESULT = re.compile(r"[<>≤≥]?\s?[-+]?[0-9]")
# Laboratories flag a result that is out of range: "9.8 L", "212 (H)", "14.2*".
_FLAG = re.compile(r"(?:\s*(?:[*↑↓!]|\([^()]*\)|\[[^\[\]]*\]|(?<=\S )(?:HH?|LL?)\b))+$")


def within(mentions: Sequence[Found], span: Span | Cell | Row) -> Sequence[Found]:
    """The mentions that begin in a span."""
    first, stop = (bisect_left(mentions, edge, key=lambda mention: mention.begin) for edge in (span.begin, span.end))
    return mentions[first:stop]


def date_in(document: Document, span: Span | Cell | None) -> Time | None:
    """The first time in a span that has a calendar date."""
    times = within(document.times, span) if span else ()
    return next((time for time in times if time.time_class in ("date", "time") and calendar_date(time.value)), None)


def column_name(document: Document, table: Table, column: int) -> str:
    head = table.head.cell(column) if table.head else None
    return fold(document.note.text[head.begin : head.end]).strip(" :*") if head else ""


def row_date(document: Document, table: Table, row: Row, columns: re.Pattern[str]) -> Time | None:
    named = (cell for cell in row.cells if columns.fullmatch(column_name(document, table, cell.column)))
    return next(filter(None, (date_in(document, cell) for cell in named)), None)


def date_of_cell(document: Document, table: Table, row: Row, cell: Cell) -> Time | None:
    """The date in the head of the cell's column, or else the one on which its row began."""
    column = date_in(document, table.head.cell(cell.column)) if table.head else None
    return column or row_date(document, table, row, language_of(document).segmentation.start_columns)


def holds_result(document: Document, table: Table, row: Row, cell: Cell) -> bool:
    """Whether a cell is filled in, under "Result" or a date, or holds a number under a test's name."""
    words, written = language_of(document).segmentation, document.note.text[cell.begin : cell.end]
    head = table.head.cell(cell.column) if table.head else None
    if head is None or len(written) > _LONGEST_RESULT or words.empty_cell.fullmatch(fold(written)):
        return False
    if words.result_columns.fullmatch(column_name(document, table, cell.column)):
        return True
    if date_in(document, head):
        return cell is not row.cells[0]
    return bool(_RESULT.match(written) and _test_in(document, head)) and not _is_about_the_result(document, head)


def _is_about_the_result(document: Document, head: Span) -> bool:
    return bool(language_of(document).segmentation.column_names.search(fold(document.note.text[head.begin : head.end])))


def _test_in(document: Document, span: Span | Cell) -> Event | None:
    return next((event for event in within(document.events, span) if event.category == "test"), None)


def owner_of_cell(document: Document, table: Table, row: Row, cell: Cell) -> Event | None:
    """The test that the cell's column names, or else the first one before it in its row."""
    head = table.head.cell(cell.column) if table.head else None
    named = _test_in(document, head) if head and not _is_about_the_result(document, head) else None
    if named and not date_in(document, head):
        return named
    return _test_in(document, Span(row.begin, cell.begin))


def result_in(document: Document, cell: Cell) -> Span:
    """The cell without the normal range or the flag that a laboratory adds to a number."""
    written = document.note.text[cell.begin : cell.end]
    added = _FLAG.search(written) if _RESULT.match(written) else None
    return Span(cell.begin, cell.begin + added.start() if added else cell.end)


def unit_of_row(document: Document, offset: int) -> str | None:
    """What stands under "Unit" in the row that holds an offset."""
    names = language_of(document).segmentation.unit_columns
    table, row = structure_of(document).row_at(offset) or (None, None)
    for cell in row.cells if row else ():
        if table and names.fullmatch(column_name(document, table, cell.column)):
            return document.note.text[cell.begin : cell.end]
    return None


def result_cells(document: Document) -> Iterator[tuple[Event, Cell, Time | None]]:
    """Each cell that holds a result, in reading order, with its test and its date."""
    for table in structure_of(document).tables:
        for row in table.rows if table.head else ():
            for cell in row.cells:
                if holds_result(document, table, row, cell) and (test := owner_of_cell(document, table, row, cell)):
                    yield test, cell, date_of_cell(document, table, row, cell)
