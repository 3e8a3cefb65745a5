"""What an HL7 v2 message means: revisions of notes (MDM, ORU), or a change of patients (ADT)."""

import re
from collections.abc import Iterator

from chartline.formats.hl7v2 import patients
from chartline.formats.hl7v2.context import Context
from chartline.formats.hl7v2.documents import read_document
from chartline.formats.hl7v2.message import parse_message
from chartline.formats.hl7v2.results import read_results
from chartline.formats.items import Item, PassedOver, ReadOptions, guarded
from chartline.records.errors import InputError

NO_TYPE = "MSH-9 gives no message type"
# HL7's table 0103, for MSH-11.
_NOT_PRODUCTION = {"T": "training", "D": "debugging", "N": "testing", "V": "validation"}


def read_message(content: bytes, place: str, options: ReadOptions) -> Iterator[Item]:
    """Gives at least one item."""
    return guarded(_read(content, place, options), place)


def _read(content: bytes, place: str, options: ReadOptions) -> Iterator[Item]:
    message = parse_message(content)
    kind = message.header.value(9).upper()
    event = (message.header.value(9, 2) or message.first("EVN").value(1)).upper()
    if not re.fullmatch("[A-Z][A-Z0-9]{2}", kind):
        raise InputError(NO_TYPE)
    context = Context(message, message.first("PID"), message.first("PV1"), place, options)
    if purpose := _NOT_PRODUCTION.get(message.header.value(11).upper()):
        yield PassedOver(place, f"MSH-11 says that the message is for {purpose}, not of a real patient")
    elif kind == "MDM":
        yield from read_document(context, event)
    elif kind == "ORU":
        yield from read_results(context)
    elif kind == "ADT" and event in patients.EVENTS:
        yield from patients.read_changes(context, event)
    else:
        yield PassedOver(place, f"an HL7 {kind} message is not a note: only MDM and ORU are read")
