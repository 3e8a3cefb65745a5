"""What an MDM message does to a document."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chartline.formats.fields import UNDATED_RETRACTION, digest
from chartline.formats.hl7v2.context import EDITED, ORIGINAL, Context, addendum_id, confidentiality_in, entity_id
from chartline.formats.hl7v2.message import Segment
from chartline.formats.hl7v2.report_text import changes_parts, report_text
from chartline.formats.items import Item, PassedOver
from chartline.records.errors import InputError
from chartline.records.feed import FINAL, NOTICE, PARTS, PENDING, REVISED, SUPERSEDED, WHOLE, Feed

_STATUS_CHANGES, _EDITS, _ADDENDA, _REPLACEMENTS = ("T03", "T04"), ("T07", "T08"), ("T05", "T06"), ("T09", "T10")
# HL7's table 0271, for TXA-17.
_UNSIGNED, _SIGNED = ("DI", "DO", "IN", "IP", "PA"), ("AU", "LA")
_DATE_FIELDS = "TXA-4, TXA-6, OBR-7, TXA-7 and OBX-14"


def read_document(context: Context, event: str) -> Iterator[Item]:
    """Raises InputError."""
    message, txa = context.message, context.message.first("TXA")
    if txa not in message.segments:
        raise InputError("the MDM message has no TXA segment")
    note_id, parent = entity_id(txa, 12) or txa.value(16), entity_id(txa, 13)
    parent = "" if parent == note_id else parent
    day = context.first_day((txa, 4), (txa, 6), (message.first("OBR"), 7), (txa, 7), (message.first("OBX"), 14))
    if event == "T11" or txa.value(19).upper() in ("CA", "OB"):
        is_obsolete = event != "T11" and txa.value(19).upper() == "OB"
        yield context.retraction(note_id, day, SUPERSEDED if is_obsolete else WHOLE)
        return
    segments = message.segments[message.segments.index(txa) + 1 :]
    is_change = event in (*_STATUS_CHANGES, *_EDITS) or (event in _REPLACEMENTS and not parent)
    in_parts = event in (*_STATUS_CHANGES, *_EDITS) and bool(note_id) and changes_parts(segments)
    body, parts = report_text(segments, in_parts=in_parts, titles=(txa.value(2), txa.value(2, 2)))
    edited, confidentiality = context.latest(*map(txa.part, txa.repetitions(8))), confidentiality_in(txa, 18)
    feed = Feed(
        effect=PARTS if in_parts else WHOLE,
        stage=_stage(txa, is_edit=bool(edited) or event in _EDITS),
        is_original=not is_change,
        available=_availability(txa),
        parts=parts,
    )
    if not body.text.strip() and not (in_parts and parts):
        _refuse_pointers(segments)
        if event in _REPLACEMENTS and parent:
            yield context.retraction(parent, day, SUPERSEDED)
            return
        changes_access = is_change and (bool(confidentiality) or feed.available is not None)
        if not note_id or event in _ADDENDA or not (changes_access or confidentiality == "restricted"):
            yield PassedOver(context.place, "the MDM message has no text")
            return
        day, feed = day or UNDATED_RETRACTION, replace(feed, effect=NOTICE, parts=())
    if event in _ADDENDA and note_id and not parent:
        note_id, parent = addendum_id(note_id, body), note_id
    fields = {
        "note_id": note_id or digest(day, body.text),
        "created_at": day,
        "text": body.text,
        "version": EDITED if edited or is_change else ORIGINAL,
        "updated_at": edited or context.event_time,
        "replaces": parent if event in _REPLACEMENTS else None,
        "confidentiality": confidentiality,
        "note_type": txa.value(2, 2) or txa.value(2),
        "metadata": {"addendum_to": parent} if event in _ADDENDA and parent else {},
    }
    yield context.note(fields, feed, _DATE_FIELDS)
    if event in _REPLACEMENTS and parent:
        # A later edit of the replacement will not say what it replaced, and the parent must stay hidden.
        yield context.retraction(parent, day, SUPERSEDED)
    if feed.available is False:
        yield PassedOver(context.place, "TXA-19 says that the document is unavailable: it waits to be made available")
    yield from context.remarks(body)


def _stage(txa: Segment, *, is_edit: bool) -> str:
    if txa.value(17).upper() not in _UNSIGNED:
        return FINAL
    return REVISED if is_edit else PENDING


def _availability(txa: Segment) -> bool | None:
    """HL7's table 0273. Signing a document makes it available, unless TXA-19 says otherwise."""
    stated = txa.value(19).upper()
    if stated == "UN":
        return False
    return True if stated == "AV" or txa.value(17).upper() in _SIGNED else None


def _refuse_pointers(segments: Sequence[Segment]) -> None:
    if any(s.name == "OBX" and s.value(2) == "RP" and s.raw(5) for s in segments):
        raise InputError("the document is given only by a pointer (OBX-2 is RP), which is never fetched")
