"""A table's rows and its header, whatever file they came from."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from chartline.languages import all_languages, joined

# How far down the header may stand, under a title.
HEADER_ROWS = 50

_RULE = re.compile(r"[-=+\s]*")
_ROW_COUNT = re.compile(r"\(\d+ (rows?|lignes?)( affected)?\)")
_TEXT_FORMULA = re.compile(r'="(.*)"')
_CELLS = joined([language.columns.cells for language in all_languages()])
_TRUTHS = dict.fromkeys(_CELLS.yes, True) | dict.fromkeys(_CELLS.no, False)

# From each field to the columns that hold it.
Positions = Mapping[str, list[int]]
# Finds the fields that a row names. It finds none in a row that cannot be the header.
Locator = Callable[[Sequence[object]], Positions]


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    cells: Sequence[object]


@dataclass(frozen=True, slots=True)
class BadRow:
    place: str
    cause: str


@dataclass(frozen=True, slots=True)
class Header:
    # How many rows stand above it.
    index: int
    cells: Sequence[object]
    positions: Positions


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def bare_text(cell: str) -> str:
    """A cell without the blanks around it, or the formula `="007"` by which a spreadsheet keeps its zeros."""
    formula = _TEXT_FORMULA.fullmatch(cell.strip())
    return formula[1] if formula else cell.strip()


def truth_of(cell: object) -> bool | None:
    """What a cell of a yes-or-no column says, in any language. None if it says something else."""
    return _TRUTHS.get(str(cell).strip().lower().removesuffix(".0"))


def find_header(rows: Iterable[Row | BadRow], locate: Locator) -> Header | None:
    """Of the first rows, the one that names the most fields."""
    candidates = [
        Header(index, row.cells, positions)
        for index, row in enumerate(islice(rows, HEADER_ROWS))
        if isinstance(row, Row) and (positions := locate(row.cells))
    ]
    return max(candidates, key=lambda header: len(header.positions), default=None)


def data_rows(rows: Iterable[Row | BadRow], header: Header, fewest_cells: int = 0) -> Iterator[Row | BadRow]:
    """The rows under the header that hold data. One with more cells than the header, or too few, is a BadRow."""
    width = len(header.cells)
    for row in islice(rows, header.index + 1, None):
        if isinstance(row, BadRow):
            yield row
        elif _is_decoration(row.cells, header):
            continue
        elif len(row.cells) < fewest_cells or not all(map(is_blank, row.cells[width:])):
            cause = f"the row has {len(row.cells)} cells and the header {width}"
            yield BadRow(row.place, f"{cause}: a cell that holds a separator or a line break needs quotes")
        else:
            yield row


def _is_decoration(cells: Sequence[object], header: Header) -> bool:
    """Whether a row is empty, a rule, a comment, a database client's row count, or the header once more."""
    filled = [cell for cell in cells if not is_blank(cell)]
    if all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in filled):
        return True
    if len(cells) == 1 and len(header.cells) > 1 and isinstance(cells[0], str):
        return cells[0].startswith("#") or _ROW_COUNT.fullmatch(cells[0]) is not None
    return list(cells) == list(header.cells)
