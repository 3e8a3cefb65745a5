"""What an ORU message does to each report in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from chartline.formats.fields import UNDATED_RETRACTION, digest
from chartline.formats.hl7v2.context import EDITED, ORIGINAL, Context, addendum_id, confidentiality_in, entity_id
from chartline.formats.hl7v2.message import Message, Segment
from chartline.formats.hl7v2.report_text import CHANGING, changes_parts, is_withdrawn, report_text, status_of
from chartline.formats.items import Item, PassedOver, guarded
from chartline.records.feed import CORRECTED, FINAL, PARTS, PENDING, REVISED, WHOLE, Feed

# HL7's table 0123, for OBR-25, and its table 0085, for OBX-11.
_PENDING_ORDERS = ("O", "I", "S", "P", "R", "N", "Y", "Z")
_PENDING_OBSERVATIONS = {"O", "I", "S", "P", "R"}


@dataclass(slots=True)
class _Order:
    context: Context
    control: Segment
    note_id: str
    segments: list[Segment] = field(default_factory=list)


def read_results(context: Context) -> Iterator[Item]:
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
            number = entity_id(request, 3) or entity_id(control, 3) or entity_id(request, 2) or entity_id(control, 2)
            here = replace(context, patient=patient, visit=visit)
            order = orders.setdefault((patient.raw(3), number or index), _Order(here, control, number))
            control = absent
        if order is not None:
            order.segments.append(segment)
    items = [item for order in orders.values() for item in guarded(_report(order), context.place)]
    yield from items or [PassedOver(context.place, "the ORU message has no text, only results, comments or pointers")]


def _report(order: _Order) -> Iterator[Item]:
    context, report = order.context, Message(order.segments)
    request, observations = report.first("OBR"), [s for s in order.segments if s.name == "OBX"]
    day = context.first_day((request, 7), (report.first("OBX"), 14), (request, 22))
    cancelled = all(s.value(25) == "X" for s in order.segments if s.name == "OBR") and request.value(25) == "X"
    if cancelled or order.control.value(1) in ("CA", "OC", "CR"):
        yield context.retraction(order.note_id, day)
        return
    # Radiology systems mark the lines of an addendum with the suffix ADT.
    is_addendum = bool(order.note_id and observations) and all(each.value(3, 1, 2) == "ADT" for each in observations)
    titles = (request.value(4), request.value(4, 2))
    if is_addendum and all(map(is_withdrawn, observations)):
        restored = [replace(s, fields=s.fields[:11]) if s.name == "OBX" else s for s in order.segments]
        yield context.retraction(addendum_id(order.note_id, report_text(restored, titles=titles)[0]), day)
        return
    in_parts = bool(order.note_id) and not is_addendum and changes_parts(order.segments)
    body, parts = report_text(order.segments, in_parts=in_parts, titles=titles)
    if not body.text.strip():
        if not (in_parts and parts):
            return
        day = day or UNDATED_RETRACTION
    stage = _stage(request.value(25).upper(), observations)
    fields = {
        "note_id": addendum_id(order.note_id, body) if is_addendum else order.note_id or digest(day, body.text),
        "created_at": day,
        "text": body.text,
        "version": ORIGINAL if stage in (PENDING, REVISED) else EDITED,
        "updated_at": context.latest(request.value(22)) or context.event_time,
        "confidentiality": confidentiality_in(context.message.first("TXA"), 18)
        or confidentiality_in(order.control, 28),
        "note_type": request.value(4, 2) or request.value(4),
        "metadata": {"addendum_to": order.note_id} if is_addendum else {},
    }
    is_original = is_addendum or stage in (PENDING, FINAL)
    feed = Feed(effect=PARTS if in_parts else WHOLE, stage=stage, is_original=is_original, parts=parts)
    yield context.note(fields, feed, "OBR-7, OBX-14 and OBR-22")
    yield from context.remarks(body)


def _stage(order_status: str, observations: Sequence[Segment]) -> str:
    """From OBR-25, and from OBX-11 where that is empty or says more."""
    statuses = set(map(status_of, observations))
    is_changed = bool(statuses & CHANGING)
    if order_status == "C":
        return CORRECTED
    # HL7 defines A as "some results", but many senders mean "amended" by it. The observations tell which.
    is_pending = order_status in _PENDING_ORDERS or (order_status != "F" and bool(statuses & _PENDING_OBSERVATIONS))
    if order_status == "M" or (is_pending and is_changed):
        return REVISED
    if is_pending:
        return PENDING
    return CORRECTED if is_changed else FINAL
