"""The files of an export."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO

from chartline.formats.timelines.omop.cdm import CROSSWALK
from chartline.formats.timelines.omop.columns import COLUMNS
from chartline.formats.timelines.text import spreadsheet_cell

_FILES = {**COLUMNS, "crosswalk": CROSSWALK, "removed_persons": ("person_id",)}


def write_folder(rows: Iterable[tuple[str, Mapping[str, object]]], create: Callable[[str], IO[bytes]]) -> int:
    """Every table gets its file, even with no rows. Returns the number of rows in the model's tables."""
    create("load.sql").write(Path(__file__).with_name("load.sql").read_bytes())
    files = {name: io.TextIOWrapper(create(f"{name}.csv"), "utf-8", newline="") for name in _FILES}
    writers, written = {name: csv.writer(file) for name, file in files.items()}, 0
    try:
        for name, columns in _FILES.items():
            writers[name].writerow(columns)
        for name, row in rows:
            # An apostrophe before a note's text would shift every offset in it.
            cells = (row[c] if c == "note_text" else spreadsheet_cell(row[c]) for c in _FILES[name])
            writers[name].writerow(cells)
            written += name in COLUMNS
    finally:
        for file in files.values():
            file.detach()
    return written
