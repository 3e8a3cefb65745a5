"""Finds tables whose cells are set apart by pipes, tabs or aligned spaces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chartline.languages.parts.segmentation import SegmentationWords
from chartline.records.folding import fold
from chartline.records.mentions import Span
from chartline.stages.segmentation.lines import Line, trimmed

_RULE = re.compile(r"[-=_+|:─━┼│\s]{3,}")
_ALIGNED_CELL = re.compile(r"\S+(?:[ \u00a0]\S+)*")
_NUMBER = re.compile(r"[<>≤≥]?\s?[-+]?[0-9]+(?:[.,][0-9]+)?(?![0-9/.-]*[/.-][0-9])")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
_DATE = re.compile(r"[0-9]{1,4}[/.-][0-9]{1,2}[/.-][0-9]{1,4}|[0-9]{1,2}[ -][^\W\d_]{3,9}\.?[ -][0-9]{2,4}")
_BOX = re.compile(r"[☐□▢◻☒☑⊠]|[\[(][ xX]?[\])]")
_ONLY_NUMBERS = re.compile(r"[0-9][0-9.,/]*(?: [0-9][0-9.,/]*)+")
_VALUE = re.compile(r"\S+")
_NAME_AND_UNIT = re.compile(r"[^\W\d_][^\s()]*(?: ?\([^()]{1,12}\))?")
_TABBED_CELL = re.compile(r"[^\t]+")
_LONGEST_HEAD = 45
_MOST_LINES_IN_CELL = 4
_MOST_COLUMNS = 40


@dataclass(frozen=True, slots=True)
class Cell:
    begin: int
    end: int
    column: int


@dataclass(frozen=True, slots=True)
class Row:
    """A line of a table. It holds only the cells that have text."""

    begin: int
    end: int
    cells: tuple[Cell, ...]

    def cell(self, column: int) -> Span | None:
        return next((Span(cell.begin, cell.end) for cell in self.cells if cell.column == column), None)


@dataclass(frozen=True, slots=True)
class Table:
    # The row that names the columns, if there is one. It is not among `rows`.
    head: Row | None
    rows: tuple[Row, ...]

    @property
    def all_rows(self) -> tuple[Row, ...]:
        return (self.head, *self.rows) if self.head else self.rows

    @property
    def begin(self) -> int:
        return (self.head or self.rows[0]).begin

    @property
    def end(self) -> int:
        return self.rows[-1].end


def find_tables(text: str, lines: Sequence[Line], words: SegmentationWords) -> tuple[Table, ...]:
    lines = [line for line in lines if not _RULE.fullmatch(line.text)]
    tables, index = [], 0
    while index < len(lines) - 1:
        rows = _up_to_next_head(text, _rows_from(text, lines, index), words)
        if len(rows) > 1:
            headed = _names_columns(text, rows[0], words)
            tables.append(
                Table(_over(text, rows[0], rows[1:]), tuple(rows[1:])) if headed else Table(None, tuple(rows))
            )
        index += max(1, len(rows))
    return tuple(tables)


def _up_to_next_head(text: str, rows: Iterable[Row], words: SegmentationWords) -> list[Row]:
    """One table may follow another with no blank line, and at most a title, between them."""
    kept: list[Row] = []
    for row in rows:
        named = [cell for cell in row.cells if words.column_names.search(fold(text[cell.begin : cell.end]))]
        if kept and named and len(row.cells) > 1 and _names_columns(text, row, words):
            return kept[:-1] if len(kept) > 1 and len(kept[-1].cells) == 1 else kept
        kept.append(row)
    return kept


def _rows_from(text: str, lines: Sequence[Line], first: int) -> Iterable[Row]:
    line = lines[first]
    if "|" in line.text:
        return _delimited_rows(text, lines, first, "|")
    if "\t" in line.text[line.bullet :]:
        return _delimited_rows(text, lines, first, "\t")
    if "  " in line.text[line.bullet :]:
        return _aligned_rows(lines, first)
    return _numbers_under_names(line, lines[first + 1])


def _delimited_rows(text: str, lines: Sequence[Line], first: int, border: str) -> Iterator[Row]:
    opening = lines[first].text
    framed = opening.startswith("|") and opening.endswith("|")
    # A typist presses tab until the next column is reached. An export writes one, and names every column.
    typed = "\t\t" in opening and (opening.count("\t") > 2 * len(_TABBED_CELL.findall(opening)) - 2)
    is_form = f":{border}" in opening
    width, spaced = 0, lines[first + 1].after_blank
    for index in range(first, len(lines)):
        line = lines[index]
        # A tab at either end of a line borders an empty cell.
        begin = line.begin + 1 if framed and line.text.startswith("|") else line.begin - line.indent
        parts = text[begin : line.end].split(border)
        bordered = len(parts) > 1 or text.startswith(border, line.end)
        if not bordered and (is_form or not _rows_go_on(lines, index, border)):
            return
        cells: list[Cell] = []
        for column, part in enumerate(parts):
            if part.strip():
                span = trimmed(text, begin, begin + len(part))
                cells.append(Cell(span.begin, span.end, len(cells) if typed else column))
            begin += len(part) + 1
        own_width = len(cells) if typed else len(parts)
        if index > first and line.after_blank and not (spaced and own_width == width):
            return
        width = width or own_width
        yield Row(line.begin, line.end, tuple(cells))


def _rows_go_on(lines: Sequence[Line], index: int, border: str) -> bool:
    """Whether a line with no border is a row of one cell, or the rest of a cell, since more rows follow it."""
    for line in lines[index : index + _MOST_LINES_IN_CELL]:
        if line.after_blank or line.text.endswith(":"):
            return False
        if border in line.text:
            return True
    return False


def _aligned_rows(lines: Sequence[Line], first: int) -> Iterator[Row]:
    """The first line sets the columns, and each later cell goes to the one that it stands under."""
    columns = _aligned_cells(lines[first])
    if not 1 < len(columns) <= _MOST_COLUMNS or _is_prose(lines[first], columns):
        return
    following = _aligned_cells(lines[first + 1])
    if following[0][1] < columns[0][0]:
        # The corner above the rows' names is empty.
        columns.insert(0, following[0])
    for index in range(first, len(lines)):
        line, cells = lines[index], _aligned_cells(lines[index])
        if not 0 < len(cells) <= len(columns):
            return
        places = [max(range(len(columns)), key=lambda c: _overlap(cell, columns[c])) for cell in cells]
        aligned = len(set(places)) == len(places) and all(
            _overlap(cell, columns[place]) > -3 for cell, place in zip(cells, places, strict=True)
        )
        if not aligned and len(cells) == len(columns) > 2:
            places, aligned = list(range(len(cells))), True
        if not aligned or _is_prose(line, cells):
            return
        if index > first and line.after_blank and (len(cells) < 2 or not lines[first + 1].after_blank):
            return
        if len(cells) == 1 and not _is_bare_row(lines, index, cells[0][1] < columns[1][0] or places[0] > 0):
            return
        origin = line.begin - line.indent
        placed = (Cell(origin + begin, origin + end, place) for (begin, end), place in zip(cells, places, strict=True))
        yield Row(line.begin, line.end, tuple(placed))


def _aligned_cells(line: Line) -> list[tuple[int, int]]:
    """Where each run of words begins and ends, counted from the left margin."""
    cells = _ALIGNED_CELL.finditer(line.text, line.bullet if line.bullet < len(line.text) else 0)
    return [(line.indent + cell.start(), line.indent + cell.end()) for cell in cells]


def _overlap(cell: tuple[int, int], column: tuple[int, int]) -> int:
    """The characters that two cells share, or minus the distance between them."""
    return min(cell[1], column[1]) - max(cell[0], column[0])


def _is_prose(line: Line, cells: Sequence[tuple[int, int]]) -> bool:
    """Typists put two spaces after a stop, a comma or a colon, and now and then between words."""
    gaps = [(line.text[end - line.indent - 1], begin - end) for (_, end), (begin, _) in pairwise(cells)]
    if len(gaps) == 1 and gaps[0][1] == 2 and cells[0][1] - cells[0][0] > _LONGEST_HEAD:
        return True
    return bool(gaps) and all(last in ".,;:" and width < 4 for last, width in gaps)


def _is_bare_row(lines: Sequence[Line], index: int, fits: bool) -> bool:
    """Whether a line with one cell is a row whose other cells are empty: it fits its column, and rows go on."""
    if not fits or lines[index].text.endswith(":") or index + 1 == len(lines) or lines[index + 1].after_blank:
        return False
    return "  " in lines[index + 1].text and "  " in lines[index - 1].text


def _numbers_under_names(names: Line, numbers: Line) -> list[Row]:
    """Two lines that lost their alignment, such as "Height (cm) Weight (kg)" over "182 91"."""
    if not _ONLY_NUMBERS.fullmatch(numbers.text):
        return []
    heads, values = list(_NAME_AND_UNIT.finditer(names.text)), list(_VALUE.finditer(numbers.text))
    if len(heads) != len(values) or _NAME_AND_UNIT.sub("", names.text).strip():
        return []
    return [
        Row(
            line.begin, line.end, tuple(Cell(line.begin + m.start(), line.begin + m.end(), i) for i, m in enumerate(ms))
        )
        for line, ms in ((names, heads), (numbers, values))
    ]


def _names_columns(text: str, row: Row, words: SegmentationWords) -> bool:
    """A head row holds names or dates: no number, tick box or filled-in field, and not one answer alone."""
    cells = [text[cell.begin : cell.end] for cell in row.cells]
    answers = {bool(words.yes.fullmatch(cell)) for cell in map(fold, cells) if _is_answer(cell, words)}
    if len(answers) == 1 or not cells:
        return False
    if len(cells) == 2 and _DATE.match(cells[1]) and not words.column_names.search(fold(cells[0])):
        return row.cells[0].column > 0 or bool(_DATE.match(cells[0]))
    for cell in cells:
        number = _NUMBER.match(cell) and not _YEAR.fullmatch(cell) and not _DATE.match(cell)
        if number or len(cell) > _LONGEST_HEAD or _BOX.search(cell) or ": " in cell:
            return False
    # A row of data may hold a date or two among its words, where a head's dates are its last columns.
    dated = [bool(_DATE.search(cell)) for cell in cells]
    return dated == sorted(dated) or any(words.column_names.search(fold(cell)) for cell in cells)


def _is_answer(folded: str, words: SegmentationWords) -> bool:
    return bool(words.yes.fullmatch(folded) or words.no.fullmatch(folded))


def _over(text: str, head: Row, rows: Sequence[Row]) -> Row:
    """Moves a head of dates one column right if it lost the empty corner above the rows' names."""
    last = max((row.cells[-1].column for row in rows if row.cells), default=0)
    if head.cells[-1].column + 1 != last or head.cells[0].column or not _DATE.match(text, head.cells[0].begin):
        return head
    return Row(head.begin, head.end, tuple(Cell(cell.begin, cell.end, cell.column + 1) for cell in head.cells))
