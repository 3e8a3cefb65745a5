"""What an HL7 v2 message means: revisions of notes (MDM, ORU), or a patient merge (ADT)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from chartline.formats.documents import Extracted
from chartline.formats.fields import UNDATED_RETRACTION, build_note, digest
from chartline.formats.hl7v2.message import Message, Segment, parse_message
from chartline.formats.hl7v2.report_text import is_withdrawn, report_text
from chartline.formats.items import Alias, Item, PassedOver, ReadOptions, guarded
from chartline.formats.spelled_dates import compact_moment
from chartline.records.errors import InputError
from chartline.records.note import LONGEST_ID, Note, storable

# Messages carry no version, and arrive out of order or twice. So the kind of event ranks them, and then its time.
_ORIGINAL, _EDITED, _CANCELLED = 1, 2, 3
_CHANGES, _ADDENDA, _REPLACEMENTS = ("T03", "T04", "T07", "T08"), ("T05", "T06"), ("T09", "T10")
_MERGES = ("A18", "A30", "A34", "A36", "A40", "A47")
_UNRESTRICTED = ("", "U", "N", "L", "M", "UC")
_PRELIMINARY = ("P", "R", "I", "S", "O")
_RECORD_NUMBERS = ("MR", "MRN", "PI")


def read_message(content: bytes, place: str, options: ReadOptions) -> Iterator[Item]:
    """Gives at least one item."""
    return guarded(_read(content, place, options), place)


@dataclass(frozen=True, slots=True)
class _Context:
    message: Message
    patient: Segment
    visit: Segment
    place: str
    options: ReadOptions

    @property
    def source(self) -> str:
        header = self.message.header
        return header.value(3) or header.value(3, 2) or header.value(4)

    @property
    def event_time(self) -> str | None:
        return self.latest(self.message.first("EVN").value(2)) or self.latest(self.message.header.value(7))

    def latest(self, *times: str) -> str | None:
        """A time with no zone is in that of MSH-7."""
        sent = compact_moment(self.message.header.value(7))
        zone = datetime.fromisoformat(sent).tzinfo if sent else None
        moments = [datetime.fromisoformat(moment) for moment in map(compact_moment, times) if moment]
        zoned = [moment.replace(tzinfo=moment.tzinfo or zone) for moment in moments]
        return max(zoned, key=lambda m: m.replace(tzinfo=m.tzinfo or UTC)).isoformat() if zoned else None

    def note(self, fields: Mapping[str, object], date_fields: str = "") -> Note:
        birth = compact_moment(self.patient.value(7)[:8])
        shared = {
            "patient_id": _patient_id(self.patient, 3, 2, self.options),
            "source": self.source,
            "encounter_id": self.visit.value(19),
            # Registration systems write 00010101 for an unknown birth date.
            "birth_date": birth if birth and "1850" < birth < "2999" else None,
        }
        return build_note(
            {**shared, **fields}, self.options, "PID-3 names no patient", f"none of {date_fields} gives a day"
        )

    def retraction(self, note_id: str, day: str | None) -> Note:
        if not note_id:
            raise InputError("the cancellation names no document")
        revision = {"status": "retracted", "version": _CANCELLED, "updated_at": self.event_time}
        return self.note({"note_id": note_id, "created_at": day or UNDATED_RETRACTION, **revision})

    def remarks(self, body: Extracted) -> Iterator[PassedOver]:
        return (PassedOver(self.place, remark) for remark in body.remarks)


def _read(content: bytes, place: str, options: ReadOptions) -> Iterator[Item]:
    message = parse_message(content)
    kind = message.header.value(9).upper()
    event = (message.header.value(9, 2) or message.first("EVN").value(1)).upper()
    if not re.fullmatch("[A-Z][A-Z0-9]{2}", kind):
        raise InputError("MSH-9 gives no message type")
    context = _Context(message, message.first("PID"), message.first("PV1"), place, options)
    if kind == "MDM":
        yield from _document(context, event)
    elif kind == "ORU":
        yield from _results(context)
    elif kind == "ADT" and event in _MERGES:
        yield from _merges(context)
    else:
        yield PassedOver(place, f"an HL7 {kind} message is not a note: only MDM and ORU are read")


def _document(context: _Context, event: str) -> Iterator[Item]:
    message, txa = context.message, context.message.first("TXA")
    if txa not in message.segments:
        raise InputError("the MDM message has no TXA segment")
    note_id, parent = _entity(txa, 12) or txa.value(16), _entity(txa, 13)
    parent = "" if parent == note_id else parent
    day = _first_day((txa, 4), (txa, 6), (message.first("OBR"), 7), (txa, 7), (message.first("OBX"), 14))
    if event == "T11" or txa.value(19).upper() in ("CA", "OB"):
        yield context.retraction(note_id, day)
        return
    segments = message.segments[message.segments.index(txa) + 1 :]
    body, restricted = report_text(segments), txa.value(18).upper() not in _UNRESTRICTED
    if not body.text.strip():
        if any(s.name == "OBX" and s.value(2) == "RP" and s.raw(5) for s in segments):
            raise InputError("the document is given only by a pointer (OBX-2 is RP), which is never fetched")
        if event in _REPLACEMENTS and parent:
            yield context.retraction(parent, day)
            return
        # A change with no text must not blank the note, unless it is what keeps the note out of sight.
        if not (restricted and event in _CHANGES and note_id):
            yield PassedOver(context.place, "the MDM message has no text")
            return
        day = day or UNDATED_RETRACTION
    if event in _ADDENDA and note_id and not parent:
        note_id, parent = _addendum_id(note_id, body), note_id
    edited = context.latest(*map(txa.part, txa.repetitions(8)))
    fields = {
        "note_id": note_id or digest(day, body.text),
        "created_at": day,
        "text": body.text,
        "version": _EDITED if edited or event in _CHANGES or (event in _REPLACEMENTS and not parent) else _ORIGINAL,
        "updated_at": edited or context.event_time,
        "replaces": parent if event in _REPLACEMENTS else None,
        "confidentiality": "restricted" if restricted else None,
        "note_type": txa.value(2, 2) or txa.value(2),
        "metadata": {"addendum_to": parent} if event in _ADDENDA and parent else {},
    }
    yield context.note(fields, "TXA-4, TXA-6, OBR-7, TXA-7 and OBX-14")
    if event in _REPLACEMENTS and parent:
        # A later edit of the replacement will not say what it replaced, and the parent must stay hidden.
        yield context.retraction(parent, day)
    yield from context.remarks(body)


@dataclass(slots=True)
class _Order:
    context: _Context
    control: Segment
    note_id: str
    segments: list[Segment] = field(default_factory=list)


def _results(context: _Context) -> Iterator[Item]:
    """One note for each order number. A message may hold several orders, and several patients."""
    absent = Segment([""], context.patient.syntax)
    patient, visit, control = absent, absent, absent
    orders: dict[object, _Order] = {}
    order = None
    for index, segment in enumerate(context.message.segments):
        if segment.name == "PID":
            patient, visit, order = segment, absent, None
        elif segment.name == "PV1":
            visit = segment
        elif segment.name == "ORC":
            control = segment
        elif segment.name == "OBR" or (segment.name == "OBX" and order is None):
            request = segment if segment.name == "OBR" else absent
            number = _entity(request, 3) or _entity(control, 3) or _entity(request, 2) or _entity(control, 2)
            here = _Context(context.message, patient, visit, context.place, context.options)
            order = orders.setdefault((patient.raw(3), number or index), _Order(here, control, number))
            control = absent
        if order is not None:
            order.segments.append(segment)
    items = [item for order in orders.values() for item in guarded(_report(order), context.place)]
    yield from items or [PassedOver(context.place, "the ORU message has no text, only results, comments or pointers")]


def _report(order: _Order) -> Iterator[Item]:
    context, report = order.context, Message(order.segments)
    request, observations = report.first("OBR"), [s for s in order.segments if s.name == "OBX"]
    day = _first_day((request, 7), (report.first("OBX"), 14), (request, 22))
    cancelled = all(s.value(25) == "X" for s in order.segments if s.name == "OBR") and request.value(25) == "X"
    if (
        cancelled
        or order.control.value(1) in ("CA", "OC", "CR")
        or (observations and all(map(is_withdrawn, observations)))
    ):
        yield context.retraction(order.note_id, day)
        return
    body = report_text(order.segments)
    if not body.text.strip():
        return
    # Radiology systems mark the lines of an addendum with the suffix ADT.
    addendum = order.note_id and all(observation.value(3, 1, 2) == "ADT" for observation in observations)
    fields = {
        "note_id": _addendum_id(order.note_id, body) if addendum else order.note_id or digest(day, body.text),
        "created_at": day,
        "text": body.text,
        "version": _ORIGINAL if request.value(25) in _PRELIMINARY else _EDITED,
        "updated_at": context.latest(request.value(22)) or context.event_time,
        "confidentiality": None if context.message.first("TXA").value(18).upper() in _UNRESTRICTED else "restricted",
        "note_type": request.value(4, 2) or request.value(4),
        "metadata": {"addendum_to": order.note_id} if addendum else {},
    }
    yield context.note(fields, "OBR-7, OBX-14 and OBR-22")
    yield from context.remarks(body)


def _merges(context: _Context) -> Iterator[Item]:
    patient, merged = context.patient, False
    for segment in context.message.segments:
        if segment.name == "PID":
            patient = segment
        elif segment.name == "MRG":
            merged = True
            kept, former = _patient_id(patient, 3, 2, context.options), _patient_id(segment, 1, 4, context.options)
            if not (0 < len(kept) <= LONGEST_ID and 0 < len(former) <= LONGEST_ID):
                raise InputError(f"a merge needs a patient in PID-3 and in MRG-1, of at most {LONGEST_ID} characters")
            if kept == former:
                yield PassedOver(context.place, "the merge leaves the patient's identifier as it is")
            else:
                yield Alias(storable(former), storable(kept), storable(context.source), context.place)
    if not merged:
        raise InputError("the merge has no MRG segment")


def _patient_id(segment: Segment, listed: int, older: int, options: ReadOptions) -> str:
    """The identifier of the chosen authority or type; by default the medical record number, or else the first."""
    candidates = [cx for cx in (*segment.repetitions(listed), *segment.repetitions(older)) if segment.part(cx)]
    wanted: Sequence[str] = (options.patient_id_type.upper(),) if options.patient_id_type else _RECORD_NUMBERS
    for cx in candidates:
        if any(segment.part(cx, *at).upper() in wanted for at in ((4, 1), (4, 2), (5, 1))):
            return segment.part(cx)
    if candidates and options.patient_id_type:
        raise InputError(
            f"{segment.name}-{listed} has no identifier of the authority or type {options.patient_id_type}"
        )
    return segment.part(candidates[0]) if candidates else ""


def _entity(segment: Segment, number: int) -> str:
    """An identifier of type EI. Some senders leave its first component empty, and fill the universal id."""
    return segment.value(number) or segment.value(number, 3)


def _first_day(*places: tuple[Segment, int]) -> str | None:
    return next(filter(None, (compact_moment(segment.value(number)) for segment, number in places)), None)


def _addendum_id(parent: str, body: Extracted) -> str:
    """For an addendum that came under its parent's id, which it must not overwrite."""
    return f"{parent}-addendum-{digest(body.text)}"
