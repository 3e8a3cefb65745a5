"""Reads notes from files, folders and standard input. One bad note never hides the others."""

import gzip
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, cast

from chartline.files import limits
from chartline.files.archives import open_archive
from chartline.files.decoding import TextReader, text_of_head
from chartline.files.delimited import delimited_rows, find_dialect
from chartline.formats.documents import extract
from chartline.formats.documents.extraction import is_binary_document
from chartline.formats.fields import build_note, digest
from chartline.formats.hl7v2.files import read_messages
from chartline.formats.items import Fault, Item, PassedOver, ReadOptions, guarded, read_together
from chartline.formats.json_notes import read_json, read_json_lines
from chartline.formats.path_fields import fields_in_path
from chartline.formats.sniffing import marked_kind, unmarked_kind
from chartline.formats.streams import HEAD_BYTES, peeked, seekable
from chartline.formats.tables.notes import header_locator, no_header, read_table
from chartline.formats.tables.parquet import read_parquet
from chartline.records.errors import InputError
from chartline.records.note import ID_FROM_FILE

__all__ = ["Fault", "Item", "PassedOver", "ReadOptions", "read_notes", "read_stream", "total_bytes"]

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "_success"}
_NEVER_EMPTY = (".xlsx", ".parquet", ".docx", ".pdf", ".rtf", ".xml", ".html", ".htm")
_MEDIA_TYPES = {".html": "text/html", ".htm": "text/html", ".pdf": "application/pdf", ".docx": "wordprocessingml"}


def read_notes(
    paths: Iterable[Path], options: ReadOptions, on_read: Callable[[int], None] = lambda size: None
) -> Iterator[Item]:
    """All that the files and folders hold, in order; `-` is standard input. Bad input gives a Fault, never an error.

    `on_read` is told of each further share of `total_bytes`.
    """
    return read_together(lambda shared, _: _paths(paths, shared, on_read), options)


def _paths(paths: Iterable[Path], options: ReadOptions, on_read: Callable[[int], None]) -> Iterator[Item]:
    for found in (found for path in paths for found in _files(path, ())):
        if not isinstance(found, Path):
            yield found
        elif str(found) == "-":
            yield from read_stream(sys.stdin.buffer, "standard input", options)
        else:
            yield from _file(found, options, on_read)


def total_bytes(paths: Iterable[Path]) -> int | None:
    """How much there is to read, or None if a pipe is among the paths or a file cannot be found."""
    total = 0
    for file in (found for path in paths for found in _files(path, ()) if isinstance(found, Path)):
        if not os.path.isfile(file):  # noqa: PTH113 Unlike Path's own, it never raises.
            return None
        total += file.stat().st_size
    return total


def read_stream(stream: IO[bytes], name: str, options: ReadOptions, path: Path | None = None) -> Iterator[Item]:
    """The same for one stream, which is left open. `path` is the file that it was opened from."""
    try:
        head, stream = peeked(stream, path is not None)
        if head.startswith(b"\x1f\x8b"):
            head, stream = peeked(cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb")), path is not None)
            path = path.with_suffix("") if path and path.suffix.lower() == ".gz" else path
        yield from read_together(lambda shared, _: guarded(_content(stream, head, name, shared, path), name), options)
    except (gzip.BadGzipFile, zlib.error, EOFError):
        yield Fault(name, "the gzip file is damaged or cut short")
    except OSError as error:
        yield _unreadable(name, error)


def _files(path: Path, above: tuple[Path, ...]) -> Iterator[Path | Item]:
    try:
        if str(path) != "-" and path.is_dir():
            yield from _folder(path, above)
        elif above and path.exists() and not path.is_file():
            yield PassedOver(str(path), "it is not a regular file")
        else:
            yield path
    except OSError as error:
        yield _unreadable(str(path), error)


def _folder(folder: Path, above: tuple[Path, ...]) -> Iterator[Path | Item]:
    if folder.resolve() in above:
        return
    children = sorted(
        p for p in folder.iterdir() if not p.name.startswith((".", "~$")) and p.name.lower() not in _CLUTTER
    )
    if not children and not above:
        yield PassedOver(str(folder), "the folder is empty")
    for child in children:
        # Within the current folder, a file named - would otherwise be taken for standard input.
        yield from _files(child.absolute() if str(child) == "-" else child, (*above, folder.resolve()))


def _file(path: Path, options: ReadOptions, on_read: Callable[[int], None]) -> Iterator[Item]:
    try:
        with path.open("rb") as stream:
            regular, reached = path.is_file(), 0
            for item in read_stream(stream, str(path), options, path if regular else None):
                if regular and stream.tell() > reached:
                    on_read(stream.tell() - reached)
                    reached = stream.tell()
                yield item
    except OSError as error:
        yield _unreadable(str(path), error)


def _unreadable(name: str, error: OSError) -> Fault:
    return Fault(name, (error.strerror or "it cannot be read").lower())


def _content(stream: IO[bytes], head: bytes, name: str, options: ReadOptions, path: Path | None) -> Iterator[Item]:
    if not head and path and path.suffix.lower() in _NEVER_EMPTY:
        raise InputError("the file is empty")
    if head.startswith(b"PAR1\x15"):
        with seekable(stream) as file:
            yield from read_parquet(file, name, options)
    elif head.startswith(b"PK\x03\x04"):
        with seekable(stream) as file:
            yield from _archive(file, name, options, path)
    elif is_binary_document(head):
        yield from _document(stream.read(limits.MESSAGE_BYTES + 1), name, options, path)
    else:
        yield from _text(stream, head, name, options, path)


def _archive(file: IO[bytes], name: str, options: ReadOptions, path: Path | None) -> Iterator[Item]:
    with open_archive(file) as archive:
        is_workbook = "xl/workbook.xml" in archive.namelist()
    file.seek(0)
    if is_workbook:
        from chartline.formats.tables.workbook import read_workbook

        yield from read_workbook(file, name, options)
    else:
        yield from _document(file.read(limits.MESSAGE_BYTES + 1), name, options, path)


def _text(stream: IO[bytes], head: bytes, name: str, options: ReadOptions, path: Path | None) -> Iterator[Item]:
    start = text_of_head(head, options.encoding)
    # An empty text file is an empty note, but an empty pipe or table is none.
    suffix = path.suffix.lower() if path else ""
    kind, dialect = marked_kind(start), None
    if kind is None:
        dialect = find_dialect(head, options.encoding, header_locator(options))
        # Whoever names a pipe's columns is sending a table.
        kind = unmarked_kind(start, ".csv" if options.columns and not path else suffix, dialect)
    if not start.strip() and len(head) < HEAD_BYTES and (kind != "document" or path is None):
        yield PassedOver(name, "it is empty")
    elif kind == "table":
        if dialect is None:
            raise no_header(options)
        with seekable(stream) as file:
            rows = partial(delimited_rows, file, head, options.encoding, dialect, name)
            yield from read_table(rows, dialect.header, name, options)
    elif kind == "document":
        yield from _document(stream.read(limits.MESSAGE_BYTES + 1), name, options, path)
    else:
        with TextReader(stream, head, options.encoding) as reader:
            if kind == "hl7":
                yield from read_messages(reader.lines(), name, options)
            else:
                yield from (read_json if kind == "json" else read_json_lines)(reader, name, options)


def _document(content: bytes, name: str, options: ReadOptions, path: Path | None) -> Iterator[Item]:
    media_type = _MEDIA_TYPES.get(path.suffix.lower(), "") if path else ""
    charset = f"; charset={options.encoding}" if options.encoding else ""
    document = extract(content, media_type + charset, id_type=options.patient_id_type)
    fields = {**document.fields, "text": document.text}
    if path and options.path_pattern:
        in_path = fields_in_path(path, options.path_pattern, options.day_first)
        fields |= {name: value for name, value in in_path.items() if not fields.get(name)}
    # The whole path is in the id, since two folders, read together or apart, often have files of one name.
    named = f"{path.stem[:100]}-{digest(path.resolve())[:8]}" if path else digest(options.created_at, document.text)
    if path and not fields.get("note_id"):
        fields["metadata"] = {ID_FROM_FILE: path.name}
    fields["note_id"] = fields.get("note_id") or named
    yield build_note(fields, options, "a text or document names no patient", "it has no date")
    yield from (PassedOver(name, remark) for remark in document.remarks)
