"""Reads notes from files, folders and standard input. One bad note never hides the others."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from chartline.records.errors import InputError
from chartline.records.note import Note, note_from_mapping


@dataclass(frozen=True, slots=True)
class ReadOptions:
    # For plain text files, which carry neither.
    patient_id: str | None = None
    created_at: str | None = None


@dataclass(frozen=True, slots=True)
class Fault:
    """A note that could not be read."""

    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


def read_notes(paths: Iterable[Path], options: ReadOptions) -> Iterator[Note | Fault]:
    for path in paths:
        if str(path) == "-":
            yield from _json_lines(sys.stdin.buffer, "standard input")
        elif path.is_dir():
            yield from read_notes(sorted(p for p in path.iterdir() if not p.name.startswith(".")), options)
        else:
            try:
                yield from _file(path, options)
            except OSError as error:
                yield Fault(str(path), error.strerror or "it cannot be read")
            except InputError as error:
                yield Fault(str(path), str(error))


def _file(path: Path, options: ReadOptions) -> Iterator[Note | Fault]:
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        with path.open("rb") as file:
            yield from _json_lines(file, str(path))
        return
    if not (options.patient_id and options.created_at):
        raise InputError("a text file names no patient and no date: give --patient and --date")
    fields = {"patient_id": options.patient_id, "note_id": path.stem, "created_at": options.created_at}
    yield note_from_mapping(fields | {"text": _decoded(path.read_bytes())})


def _json_lines(lines: Iterable[bytes], name: str) -> Iterator[Note | Fault]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield note_from_mapping(json.loads(_decoded(line)))
        except (InputError, json.JSONDecodeError) as error:
            yield Fault(f"{name}, line {number}", str(error))


def _decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8") from None
