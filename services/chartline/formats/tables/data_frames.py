"""Data frames of pandas, polars and Arrow: notes in, and rows out."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from importlib import import_module
from typing import Any

from chartline.files.rows import BadRow, Header, Row
from chartline.formats.columns import locate
from chartline.formats.items import Item, ReadOptions
from chartline.formats.mappings import plain_cell
from chartline.formats.tables.notes import no_header, read_table
from chartline.formats.tables.parquet import arrow_row
from chartline.records.errors import InputError

_LIBRARIES = {"pandas": "pandas", "polars": "polars", "arrow": "pyarrow"}
_TYPES: dict[str, dict[type, str]] = {
    "pandas": {str: "string", int: "Int64", float: "float64", bool: "boolean", date: "datetime64[s]"},
    "polars": {str: "String", int: "Int64", float: "Float64", bool: "Boolean", date: "Date"},
    "arrow": {str: "string", int: "int64", float: "float64", bool: "bool", date: "date32"},
}


def is_frame(given: object) -> bool:
    """A single column has Arrow's interface too, but it is an iterable of dicts or paths."""
    is_column = hasattr(type(given), "dtype") or hasattr(type(given), "type")
    return not is_column and any(hasattr(type(given), name) for name in ("columns", "__arrow_c_stream__"))


def read_frame(given: Any, name: str, options: ReadOptions) -> Iterator[Item]:
    """Reads it as a table of notes in a file is read. Raises InputError."""
    frame = _eager(given)
    present = frame.columns
    used = sorted({index for positions in locate(present, options.columns).values() for index in positions})
    names = [present[index] for index in used]
    header = Header(0, names, locate(names, options.columns))
    if "text" not in header.positions:
        raise no_header(options)

    def rows() -> Iterator[Row | BadRow]:
        yield Row(name, names)
        for number, cells in enumerate(frame.select(names).iter_rows(), 1):
            yield arrow_row(f"{name}, row {number}", list(map(plain_cell, cells)))

    yield from read_table(rows, header, name, options)


def _eager(given: Any) -> Any:
    import narwhals

    # In pandas, an id is often the index.
    if any(name is not None for name in getattr(getattr(given, "index", None), "names", ())):
        given = given.reset_index([name for name in given.index.names if name is not None and name not in given])
    try:
        frame = narwhals.from_native(given, pass_through=True)
    except narwhals.exceptions.DuplicateError:
        raise InputError("two columns have the same name: rename one") from None
    if isinstance(frame, narwhals.LazyFrame):
        return frame.collect()
    if isinstance(frame, narwhals.DataFrame):
        return frame
    if not hasattr(given, "__arrow_c_stream__"):
        raise InputError("that kind of data frame cannot be read: convert it to pandas, polars or Arrow")
    return narwhals.from_native(library_of("arrow").table(given))


def library_of(name: str) -> Any:
    """Raises InputError."""
    if name not in _LIBRARIES:
        raise InputError(f"library must be one of {', '.join(_LIBRARIES)}")
    try:
        return import_module(_LIBRARIES[name])
    except ImportError:
        raise InputError(f"{name} is not installed: pip install {_LIBRARIES[name]}, or give another library") from None


def to_frame(rows: Iterable[Mapping[str, Any]], columns: Mapping[str, type], library: str) -> Any:
    """Each column has its type, even with no rows or with gaps. Lists and maps are JSON. Raises InputError."""
    module, types = library_of(library), _TYPES[library]
    values: dict[str, list[Any]] = {name: [] for name in columns}
    for row in rows:
        for name, cells in values.items():
            cell = row[name]
            cells.append(json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell)
    kinds = {name: _kind(columns[name], cells) for name, cells in values.items()}
    if library == "pandas":
        return module.DataFrame({name: module.Series(values[name], dtype=types[kinds[name]]) for name in columns})
    if library == "polars":
        return module.DataFrame(values, schema={name: getattr(module, types[kinds[name]]) for name in columns})
    return module.table(values, module.schema([(name, module.type_for_alias(types[kinds[name]])) for name in columns]))


def _kind(declared: type, cells: list[Any]) -> type:
    if declared in _TYPES["arrow"]:
        return declared
    return next((type(cell) for cell in cells if cell is not None), str)
