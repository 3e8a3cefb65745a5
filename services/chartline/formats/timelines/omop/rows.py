"""Rows that refer to one another by their keys, until each key is given its number."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from chartline.formats.timelines.omop.columns import COLUMNS, width_of
from chartline.records.entry import Citation
from chartline.records.note import Note
from chartline.records.omop import RowKey, whole_number

# Gives the id of each of one patient's rows.
Numbering = Callable[[Sequence[RowKey]], Mapping[RowKey, int]]


@dataclass(frozen=True, slots=True, repr=False)
class Row:
    key: RowKey
    cells: Mapping[str, object]
    # What the crosswalk says of it.
    origin: Mapping[str, object] = field(default_factory=dict)


def key_of_note(note: Note | Citation, keeps_id: bool) -> RowKey:
    own = whole_number(note.note_id) if keeps_id else None
    return RowKey("note", (note.patient_id, note.source, note.note_id), own)


def keys_in(rows: Sequence[Row]) -> list[RowKey]:
    cells = (cell for row in rows for cell in (row.key, *row.cells.values()))
    return list(dict.fromkeys(cell for cell in cells if isinstance(cell, RowKey)))


def numbered(row: Row, ids: Mapping[RowKey, int]) -> dict[str, object]:
    """Every column of the row's table, with text cut to the column's width."""
    columns = COLUMNS[row.key.table]
    cells: dict[str, object] = dict.fromkeys(columns) | {columns[0]: ids[row.key]}
    for name, cell in row.cells.items():
        if isinstance(cell, str):
            cells[name] = cell[: width_of(name)]
        else:
            cells[name] = ids[cell] if isinstance(cell, RowKey) else cell
    return cells
