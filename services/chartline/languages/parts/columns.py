"""`columns.toml`: a table's headings and the words in its cells, in lower case and without accents or punctuation.

A table has no language, so the words of every language apply to all tables. A word of a heading may be a regular
expression, such as `notes?`.
"""

from dataclasses import dataclass
from typing import Annotated

from chartline.languages.word_files import Words


@dataclass(frozen=True, slots=True)
class HeadingWords:
    """The words from which headings such as `DOC_DELETED_YN` are put together."""

    note: Words
    flag: Words
    status: Words
    # What a status may be a status of: "completion status".
    status_of: Words
    # Whole headings that look like a status and are none.
    not_status: Words
    deleted: Words
    # How a note is deleted: "soft".
    deleted_how: Words
    in_use: Words
    confidential: Words
    access: Words
    when: Words
    who: Words
    # A line of a note, and the vaguer words for a piece of one.
    line: Words
    part: Words
    number: Words
    # Anywhere in a heading, these suggest a column that is about the note, or about something else.
    hints_status: Words
    hints_deleted: Words
    hints_confidential: Words


@dataclass(frozen=True, slots=True)
class CellWords:
    yes: Words
    no: Words
    current: Words
    retracted: Words
    normal: Words
    restricted: Words


@dataclass(frozen=True, slots=True)
class ColumnWords:
    # For some of a note's fields, the headings other than the field's own name, best first.
    names: dict[str, Annotated[tuple[str, ...], lambda text: tuple(text.split())]]
    # Those among them that count only if no language's other headings are there.
    vague_names: Words
    headings: HeadingWords
    cells: CellWords
