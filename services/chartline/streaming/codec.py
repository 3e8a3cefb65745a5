"""Writes and reads Avro's single-object encoding. From feeds it also reads a registry's, and what `ingest` does."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from fastavro import schemaless_reader, schemaless_writer
from pydantic import TypeAdapter

from chartline.formats.items import Fault, Item, PassedOver, ReadOptions
from chartline.formats.mappings import read_mapping
from chartline.formats.reading import read_stream
from chartline.records.document import Document
from chartline.records.errors import ChartlineError, InputError
from chartline.records.feed import Feed, Identifier
from chartline.records.note import Note, note_from_mapping
from chartline.records.patient_change import PatientChange, check_change
from chartline.streaming import schemas
from chartline.streaming.messages import SCHEMA_HEADER, Incoming, Outgoing
from chartline.streaming.registry import Registry, framing_of

_SINGLE_OBJECT, _SINGLE_OBJECT_HEAD = b"\xc3\x01", 10
_PLACE = "message"
_IDS = ("patient_id", "source", "note_id")

Record = TypeVar("Record")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def to_plain(record: object) -> dict[str, Any]:
    """The dicts and tuples that Avro writes. Pydantic's warnings are off, since they quote values."""
    plain: dict[str, Any] = _adapter(type(record)).dump_python(record, warnings=False)
    return plain


def from_plain(kind: type[Record], plain: object) -> Record:
    record: Record = _adapter(kind).validate_python(plain)
    return record


def encode(topic: str, key: str, record: object) -> Outgoing:
    """The record's class names its schema."""
    schema, buffer = schemas.current(type(record).__name__), io.BytesIO()
    buffer.write(_SINGLE_OBJECT + schema.fingerprint)
    schemaless_writer(buffer, schema.parsed, to_plain(record))
    return Outgoing(topic, key.encode(), buffer.getvalue(), {SCHEMA_HEADER: schema.canonical})


def patient_of(record: Note | PatientChange) -> str:
    """The key of its messages."""
    return record.patient_id if isinstance(record, Note) else record.patient.value


def decode(kind: type[Record], message: Incoming) -> Record:
    """One of our own records, written by any release. Raises InputError, which repeats nothing of the message."""
    value, reader = message.value or b"", schemas.current(kind.__name__)
    if not value.startswith(_SINGLE_OBJECT):
        raise InputError("the message is not in Avro's single-object encoding")
    with _as_input_error("Avro"):
        writer = _writer(message)
        if writer.name != reader.name:
            raise InputError(f"the message is not a {reader.name} record")
        resolving = None if writer.fingerprint == reader.fingerprint else reader.parsed
        return from_plain(kind, _read(value[_SINGLE_OBJECT_HEAD:], writer, resolving))


def decode_for_stage(message: Incoming) -> Document | PatientChange:
    """What the stage before has written. Raises InputError."""
    return decode(PatientChange, message) if _is_change(message) else decode(Document, message)


def decode_feed(
    message: Incoming, registry: Registry | None = None, day_first: bool | None = None
) -> list[Note | PatientChange | PassedOver]:
    """What a feed's message holds, read as `ingest` would, and stamped.

    Raises InputError if any of it is at fault, or OutageError if the registry is away.
    """
    found: list[Note | PatientChange | PassedOver] = []
    for index, item in enumerate(_items(message, registry, ReadOptions(day_first=day_first))):
        if isinstance(item, Fault):
            raise InputError(item.cause)
        if isinstance(item, PassedOver) or item.received_at is not None:
            found.append(item)
        else:
            found.append(replace(item, received_at=message.received_at + index))
    return found


def ids_in(message: Incoming, registry: Registry | None) -> dict[str, str]:
    """The ids of a feed's note that was refused, if it is a JSON or Avro record that has them."""
    if raw := record_in(message, registry):
        with suppress(InputError):
            given = {name: raw.get(name) for name in _IDS}
            note = note_from_mapping(given | {"created_at": "2000-01-01", "text": ""})
            return {name: getattr(note, name) for name in _IDS}
    return {}


def record_in(message: Incoming, registry: Registry | None) -> dict[str, Any] | None:
    """The message's fields, unchecked, if it is one JSON or Avro record."""
    value, raw = message.value or b"", None
    with suppress(ChartlineError), _as_input_error("Avro or JSON"):
        schema_path, body = framing_of(message) or ("", value)
        if value.startswith(_SINGLE_OBJECT):
            raw = _read(value[_SINGLE_OBJECT_HEAD:], _writer(message))
        elif _is_json_object(body):
            raw = json.loads(body, strict=False)
        elif schema_path and registry:
            raw = _read(body, registry.schema(schema_path))
    return raw if isinstance(raw, dict) else None


def _items(message: Incoming, registry: Registry | None, options: ReadOptions) -> Iterable[Item]:
    value = message.value or b""
    if _is_change(message):
        return [check_change(decode(PatientChange, message))]
    if value.startswith(_SINGLE_OBJECT):
        with _as_input_error("Avro"):
            writer = _writer(message)
            return _record(_read(value[_SINGLE_OBJECT_HEAD:], writer), writer.name, options)
    schema_path, value = framing_of(message) or ("", value)
    # JSON can be read without its schema.
    if schema_path and value and not _is_json_object(value):
        if registry is None:
            raise InputError("unknown schema: the message names one in a registry; set CHARTLINE_SCHEMA_REGISTRY")
        with _as_input_error("Avro"):
            writer = registry.schema(schema_path)
            return _record(_read(value, writer), writer.name, options)
    if not value.strip():
        raise InputError("the message is empty; to withdraw a note, send it with the status 'retracted'")
    with _as_input_error("Avro or JSON"):
        items = list(read_stream(io.BytesIO(value), _PLACE, options))
    # A fault of the whole message, rather than of a line or entry in it.
    if items and isinstance(items[0], Fault) and items[0].place == _PLACE:
        raise InputError(f"the message is not valid Avro or JSON, nor a note in another format: {items[0].cause}")
    return items


def _is_json_object(value: bytes) -> bool:
    try:
        return isinstance(json.loads(value, strict=False), dict)
    except (ValueError, RecursionError):
        return False


def _record(raw: object, schema_name: str, options: ReadOptions) -> list[Item]:
    if not isinstance(raw, dict):
        raise InputError("the message is not one note: it must be a record")
    if schema_name == schemas.current("PatientChange").name:
        return [check_change(from_plain(PatientChange, raw))]
    if schema_name == schemas.current("Note").name:
        kinds: dict[str, type[Identifier | Feed]] = {"identifier": Identifier, "feed": Feed}
        details = {name: from_plain(kind, plain) for name, kind in kinds.items() if (plain := raw.pop(name, None))}
        stamp = raw.pop("received_at", None)
        if stamp is None and raw.get("version") == 1:
            # Avro fills the default in, so a feed cannot leave the version of a retraction out.
            del raw["version"]
        if stamp is not None or details:
            return [replace(note_from_mapping(raw | details), received_at=stamp if isinstance(stamp, int) else None)]
    return list(read_mapping(raw, _PLACE, options))


def _is_change(message: Incoming) -> bool:
    with _as_input_error("Avro"):
        is_ours = (message.value or b"").startswith(_SINGLE_OBJECT)
        return is_ours and _writer(message).name == schemas.current("PatientChange").name


def _writer(message: Incoming) -> schemas.Schema:
    wanted = (message.value or b"")[len(_SINGLE_OBJECT) : _SINGLE_OBJECT_HEAD]
    schema = schemas.by_fingerprint().get(wanted)
    if schema is None and SCHEMA_HEADER in message.headers:
        schema = schemas.schema_from_text(message.headers[SCHEMA_HEADER])
    if schema is None or schema.fingerprint != wanted:
        raise InputError(f"unknown schema: no release has the fingerprint {wanted.hex()}, nor has a header")
    return schema


def _read(body: bytes, writer: schemas.Schema, reader: Any = None) -> Any:
    buffer = io.BytesIO(body)
    plain = schemaless_reader(buffer, writer.parsed, reader)
    if buffer.read(1):
        raise InputError("the message has bytes after its Avro record")
    return plain


@contextmanager
def _as_input_error(encoding: str) -> Iterator[None]:
    try:
        yield
    except ChartlineError:
        raise
    except Exception as error:  # Parsers raise many kinds, and their messages quote the input.
        raise InputError(f"the message is not valid {encoding} ({type(error).__name__})") from None
