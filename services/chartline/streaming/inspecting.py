"""Whom a message is about, and whether it is restricted, as far as one that a stage refused can tell."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from chartline.formats.columns import locate
from chartline.formats.flags import read_flags
from chartline.formats.items import PassedOver
from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.streaming.codec import decode_feed, decode_for_stage, ids_in, record_in
from chartline.streaming.messages import Incoming
from chartline.streaming.registry import Registry

# Text that shows where HL7, FHIR, CDA or broken JSON may hold a restriction that was not read.
_MAY_RESTRICT = (b"msh|", b"resourcetype", b"confiden", b"restricted", b"sensitive")


class Inspection(NamedTuple):
    notes: list[Note]
    patient_ids: set[str]
    may_be_restricted: bool


def inspect_message(message: Incoming, registry: Registry | None) -> Inspection:
    """Raises OutageError if the registry is away."""
    with suppress(InputError):
        return _of_records([decode_for_stage(message)])
    with suppress(InputError):
        return _of_records([each for each in decode_feed(message, registry) if not isinstance(each, PassedOver)])
    named = {name for field, name in ids_in(message, registry).items() if field == "patient_id"}
    record = record_in(message, registry)
    if record is None or "resourceType" in record:
        return Inspection([], named, any(sign in (message.value or b"").lower() for sign in _MAY_RESTRICT))
    try:
        flags = read_flags(list(record), list(record.values()), locate(list(record), {}))
    except InputError:
        return Inspection([], named, True)
    return Inspection([], named, flags.get("confidentiality") == "restricted")


def _of_records(records: Sequence[object]) -> Inspection:
    found = (each.note if isinstance(each, Document) else each for each in records)
    notes = [each for each in found if isinstance(each, Note)]
    return Inspection(notes, {note.patient_id for note in notes}, any(n.confidentiality == "restricted" for n in notes))
