"""Writes Avro's single-object encoding. Reads that, and from feeds also the Confluent framing and plain JSON."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from fastavro import schemaless_reader, schemaless_writer

from chartline.records.errors import ChartlineError, InputError
from chartline.records.note import Note, note_from_mapping
from chartline.streaming import schemas
from chartline.streaming.messages import SCHEMA_HEADER, Incoming, Outgoing
from chartline.streaming.plain import Record, from_plain, to_plain
from chartline.streaming.registry import Registry

_SINGLE_OBJECT, _SINGLE_OBJECT_HEAD = b"\xc3\x01", 10
_CONFLUENT, _CONFLUENT_HEAD = b"\x00", 5


def encode(topic: str, key: str, record: object) -> Outgoing:
    """The record's class names its schema."""
    schema, buffer = schemas.current(type(record).__name__), io.BytesIO()
    buffer.write(_SINGLE_OBJECT + schema.fingerprint)
    schemaless_writer(buffer, schema.parsed, to_plain(record))
    return Outgoing(topic, key.encode(), buffer.getvalue(), {SCHEMA_HEADER: schema.canonical})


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


def decode_note(message: Incoming, registry: Registry | None = None) -> Note:
    """A feed's note, checked and stamped. Raises InputError, or OutageError if the registry is away."""
    value, stamp = message.value or b"", None
    if value.startswith(_SINGLE_OBJECT):
        with _as_input_error("Avro"):
            writer = _writer(message)
            raw = _read(value[_SINGLE_OBJECT_HEAD:], writer)
            stamp = raw.get("received_at") if writer.name == schemas.current("Note").name else None
    elif value.startswith(_CONFLUENT) and len(value) > _CONFLUENT_HEAD:
        if registry is None:
            raise InputError("unknown schema: the message has Confluent's framing; set CHARTLINE_SCHEMA_REGISTRY")
        with _as_input_error("Avro"):
            raw = _read(value[_CONFLUENT_HEAD:], registry.schema(int.from_bytes(value[1:_CONFLUENT_HEAD])))
    elif value.strip():
        with _as_input_error("Avro or JSON in UTF-8"):
            raw = json.loads(value, strict=False)
    else:
        raise InputError("the message is empty; to withdraw a note, send it with the status 'retracted'")
    if not isinstance(raw, dict):
        raise InputError("the message is not one note: it must be a record or a JSON object")
    return replace(note_from_mapping(raw), received_at=stamp if isinstance(stamp, int) else message.received_at)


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
