"""A note's layout: its headings, lists, tables and placeholders.

It follows from the text and the language alone, so it is found again where it is needed and is never stored.
"""

from dataclasses import dataclass
from functools import lru_cache

from chartline.languages import Language, language_of
from chartline.records.document import Document
from chartline.records.mentions import Section, Span
from chartline.stages.segmentation.lines import find_lines, with_plain_spaces
from chartline.stages.segmentation.lists import ItemList, find_lists
from chartline.stages.segmentation.placeholders import find_placeholders
from chartline.stages.segmentation.sections import find_sections
from chartline.stages.segmentation.sentences import find_sentences
from chartline.stages.segmentation.tables import Table, find_tables

# Enough for a batch to go through every stage in one process.
_REMEMBERED_NOTES = 256


@dataclass(frozen=True, slots=True)
class Structure:
    sections: tuple[Section, ...]
    # The heading of each section.
    headings: tuple[Span, ...]
    sentences: tuple[Span, ...]
    lists: tuple[ItemList, ...]
    tables: tuple[Table, ...]
    placeholders: tuple[Span, ...]


def structure_of(document: Document) -> Structure:
    return find_structure(document.note.text, language_of(document))


@lru_cache(maxsize=_REMEMBERED_NOTES)
def find_structure(written: str, language: Language) -> Structure:
    text, words = with_plain_spaces(written), language.segmentation
    lines = find_lines(text)
    tables = find_tables(text, lines, words)
    sections, headings = find_sections(text, language)
    starts = {section.begin for section in sections}
    edges = [edge for table in tables for row in table.all_rows for edge in (row.begin, row.end)]
    # A heading without a colon is a sentence of its own, whatever follows it.
    edges += [heading.end for heading in headings if text[heading.end - 1] != ":"]
    sentences = find_sentences(written, language, [*starts, *edges])
    return Structure(
        sections=sections,
        headings=headings,
        sentences=sentences,
        lists=find_lists(lines, sentences, starts),
        tables=tables,
        placeholders=find_placeholders(text, words.placeholders),
    )
