"""Many patients' rows in one CSV or Parquet file, written as they come."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import islice
from typing import IO, get_args, get_origin

from chartline.formats.tables.parquet import require_pyarrow
from chartline.formats.timelines.text import COLUMNS, entry_rows, spreadsheet_cell
from chartline.records.entry import Timeline
from chartline.records.tables import ROW_FIELDS, TABLES, Calendar, Day, row_to_json

Rows = Iterable[Mapping[str, object]]

ENTRY_COLUMNS: dict[str, type] = dict.fromkeys(COLUMNS, str)
ENTRY_COLUMNS |= dict.fromkeys(("earliest", "latest", "first_noted", "last_noted"), date)
ENTRY_COLUMNS |= {"ongoing": bool, "planned": bool, "confidence": float, "salience": float, "notes": int}
_ROWS_IN_A_GROUP = 10_000


def all_entry_rows(timelines: Iterable[Timeline]) -> Iterator[Mapping[str, object]]:
    return (row for timeline in timelines for row in entry_rows(timeline))


def table_rows(name: str, timelines: Iterable[Timeline]) -> Iterator[dict[str, object]]:
    """The rows of one of the five tables, each with its patient's id."""
    return ({"patient_id": each.patient_id} | row_to_json(row) for each in timelines for row in getattr(each, name))


def table_columns(name: str) -> dict[str, type]:
    columns: dict[str, type] = {"patient_id": str}
    for field, declared in ROW_FIELDS[TABLES[name]].items():
        if declared is Day:
            columns[field] = date
        elif declared is Calendar or get_origin(declared) is tuple:
            columns[field] = str
        else:
            columns[field] = (get_args(declared) or (declared,))[0]
    return columns


def write_csv(rows: Rows, columns: Mapping[str, type], output: IO[bytes]) -> int:
    """Returns the number of rows."""
    text, written = io.TextIOWrapper(output, "utf-8", newline=""), 0
    try:
        writer = csv.writer(text)
        writer.writerow(columns)
        for row in rows:
            writer.writerow(spreadsheet_cell(row[name]) for name in columns)
            written += 1
    finally:
        text.detach()
    return written


def write_parquet(rows: Rows, columns: Mapping[str, type], output: IO[bytes]) -> int:
    """Returns the number of rows. Raises InputError if pyarrow is not installed."""
    require_pyarrow()
    import pyarrow
    import pyarrow.parquet

    types = {str: "string", int: "int64", float: "float64", bool: "bool", date: "date32"}
    schema = pyarrow.schema([(name, pyarrow.type_for_alias(types[kind])) for name, kind in columns.items()])
    typed = ({name: _typed(row[name], kind) for name, kind in columns.items()} for row in rows)
    written = 0
    with pyarrow.parquet.ParquetWriter(output, schema) as writer:
        while group := list(islice(typed, _ROWS_IN_A_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
            written += len(group)
    return written


def _typed(value: object, kind: type) -> object:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return date.fromisoformat(value) if kind is date and isinstance(value, str) else value
