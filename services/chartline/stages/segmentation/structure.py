"""A note's layout: its headings, lists, tables, answers, paperwork and placeholders.

It follows from the text and the language alone, so it is found again where it is needed and is never stored.
"""

from bisect import bisect_right
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from chartline.languages import Language, language_of
from chartline.records.document import Document
from chartline.records.mentions import Section, Span
from chartline.stages.segmentation.answers import Answer, find_answers
from chartline.stages.segmentation.lines import Line, find_lines, with_plain_spaces
from chartline.stages.segmentation.lists import ItemList, find_lists
from chartline.stages.segmentation.paperwork import Paperwork, find_paperwork
from chartline.stages.segmentation.placeholders import find_placeholders
from chartline.stages.segmentation.sections import find_sections
from chartline.stages.segmentation.sentences import find_sentences
from chartline.stages.segmentation.tables import Row, Table, find_tables

# Enough for a batch to go through every stage in one process.
_REMEMBERED_NOTES = 256

_BEGIN = attrgetter("begin")


class CellHeads(NamedTuple):
    cell: Span
    # The cell above it in the table's head, and the first cell of its row. Either may be missing.
    column: Span | None
    row: Span | None


class Structure:
    """Each part is found when it is first asked for, since the workers of the later stages need only one or two."""

    def __init__(self, written: str, language: Language) -> None:
        self._written, self._text = written, with_plain_spaces(written)
        self._language, self._words = language, language.segmentation

    @cached_property
    def _lines(self) -> list[Line]:
        return find_lines(self._text)

    @cached_property
    def _sections_and_headings(self) -> tuple[tuple[Section, ...], tuple[Span, ...]]:
        return find_sections(self._text, self._language)

    @property
    def sections(self) -> tuple[Section, ...]:
        return self._sections_and_headings[0]

    @property
    def headings(self) -> tuple[Span, ...]:
        """The heading of each section."""
        return self._sections_and_headings[1]

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        edges = [section.begin for section in self.sections]
        edges += [edge for table in self.tables for row in table.all_rows for edge in (row.begin, row.end)]
        # A heading without a colon is a sentence of its own, whatever follows it.
        edges += [heading.end for heading in self.headings if self._text[heading.end - 1] != ":"]
        return find_sentences(self._written, self._language, edges)

    @cached_property
    def lists(self) -> tuple[ItemList, ...]:
        return find_lists(self._lines, self.sentences, {section.begin for section in self.sections})

    @cached_property
    def tables(self) -> tuple[Table, ...]:
        return find_tables(self._text, self._lines, self._words)

    @cached_property
    def answers(self) -> tuple[Answer, ...]:
        return find_answers(self._text, self._lines, self.sentences, self.tables, self._words)

    @cached_property
    def paperwork(self) -> tuple[Paperwork, ...]:
        return find_paperwork(self._text, self._lines, self.sections, self._words)

    @cached_property
    def placeholders(self) -> tuple[Span, ...]:
        return find_placeholders(self._text, self._words.placeholders)

    def row_at(self, offset: int) -> tuple[Table, Row] | None:
        """The table and the row that hold an offset. A table's head is not one of its rows."""
        index = bisect_right(self.tables, offset, key=_BEGIN) - 1
        if index < 0:
            return None
        table = self.tables[index]
        row = table.rows[bisect_right(table.rows, offset, key=_BEGIN) - 1]
        return (table, row) if row.begin <= offset < row.end else None

    def cell_heads(self, offset: int) -> CellHeads | None:
        """The cell that holds an offset, with its heads. None outside a table's rows."""
        found = self.row_at(offset)
        if found is None:
            return None
        table, row = found
        cell = next((cell for cell in row.cells if cell.begin <= offset < cell.end), None)
        if cell is None:
            return None
        column_head = table.head.cell(cell.column) if table.head else None
        return CellHeads(Span(cell.begin, cell.end), column_head, row.cell(0) if cell.column else None)

    def answer_at(self, begin: int, end: int) -> Answer | None:
        """The answer whose subject a span touches."""
        index = bisect_right(self.answers, end - 1, key=lambda answer: answer.subject.begin) - 1
        return self.answers[index] if index >= 0 and begin < self.answers[index].subject.end else None


def structure_of(document: Document) -> Structure:
    return find_structure(document.note.text, language_of(document))


@lru_cache(maxsize=_REMEMBERED_NOTES)
def find_structure(written: str, language: Language) -> Structure:
    return Structure(written, language)
