"""Parquet files, read a batch of rows at a time."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import IO

from chartline.files.decoding import decode
from chartline.files.rows import BadRow, Header, Row
from chartline.formats.columns import locate
from chartline.formats.items import Item, ReadOptions
from chartline.formats.tables.notes import no_header, read_table
from chartline.records.errors import InputError

_BATCH_ROWS = 64
_DAMAGED = "the Parquet file is damaged"


def require_pyarrow() -> None:
    if find_spec("pyarrow") is None:
        raise InputError("Parquet needs the extra 'parquet': install it with pip install '.[parquet]'")


def read_parquet(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Item]:
    """The stream must be seekable. Raises InputError."""
    require_pyarrow()
    import pyarrow
    import pyarrow.parquet

    errors = (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError)
    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1024 * 1024, pre_buffer=False)
        present = file.schema_arrow.names
    except errors:
        raise InputError(_DAMAGED) from None
    used = {index for positions in locate(present, options.columns).values() for index in positions}
    names = [present[index] for index in sorted(used)]
    header = Header(0, names, locate(names, options.columns))
    if "text" not in header.positions:
        raise no_header(options)

    def rows() -> Iterator[Row | BadRow]:
        yield Row(name, names)
        batches = file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False)
        try:
            for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
                yield arrow_row(f"{name}, row {number}", [record[column] for column in names])
        except errors:
            raise InputError(_DAMAGED) from None

    return read_table(rows, header, name, options)


def arrow_row(place: str, cells: list[object]) -> Row | BadRow:
    try:
        return Row(place, [_plain(cell) for cell in cells])
    except InputError as error:
        return BadRow(place, str(error))


def _plain(cell: object) -> object:
    if isinstance(cell, list) and all(isinstance(pair, tuple) for pair in cell):
        return dict(cell)
    return decode(cell) if isinstance(cell, bytes) else cell
