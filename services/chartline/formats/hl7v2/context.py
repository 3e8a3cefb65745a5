"""What all readers of one HL7 message share: its sender, its times and its patient."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from chartline.formats.documents import Extracted
from chartline.formats.fields import UNDATED_RETRACTION, build_note, digest
from chartline.formats.hl7v2.message import Message, Segment
from chartline.formats.items import PassedOver, ReadOptions
from chartline.formats.local_time import in_local_time
from chartline.formats.spelled_dates import compact_moment
from chartline.records.errors import InputError
from chartline.records.feed import CORRECTED, RECORD_NUMBER, WHOLE, Feed, Identifier
from chartline.records.note import Note

# Messages carry no version, and arrive out of order or twice. So the kind of event ranks them, and then its time.
ORIGINAL, EDITED, CANCELLED = 1, 2, 3
_RECORD_NUMBERS = ("MR", "MRN", "PI")
_UNRESTRICTED = ("U", "N", "L", "M", "UC")


@dataclass(frozen=True, slots=True)
class Context:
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

    def first_day(self, *places: tuple[Segment, int]) -> str | None:
        found = next(filter(None, (compact_moment(segment.value(number)) for segment, number in places)), None)
        return found and in_local_time(found, [compact_moment(self.message.header.value(7)) or ""])

    def identifiers(self, segment: Segment, *numbers: int) -> list[Identifier]:
        """Every repeat of these fields, which are of type CX."""
        facility = self.message.header.value(4) or self.message.header.value(4, 2)
        birth_date = _birth_date(segment) if segment.name == "PID" else None
        found = []
        for cx in (cx for number in numbers for cx in segment.repetitions(number) if segment.part(cx)):
            universal_id = segment.part(cx, 4, 2).removeprefix("urn:oid:")
            kind, is_uri = segment.part(cx, 5).upper(), "://" in universal_id
            identifier = Identifier(
                segment.part(cx),
                name=segment.part(cx, 4),
                oid="" if is_uri else universal_id,
                system=universal_id if is_uri else "",
                type=kind,
                facility=facility,
                birth_date=birth_date or "",
            )
            found.append(identifier)
        return found

    def filing_identifiers(self, segment: Segment, *numbers: int) -> list[Identifier]:
        """Those of the kind that notes are filed under: of the chosen authority or type, or else record numbers.

        With no record number, they are those like the first. Raises InputError.
        """
        given, chosen = self.identifiers(segment, *numbers), self.options.patient_id_type
        wanted = {chosen.upper()} if chosen else set(_RECORD_NUMBERS)
        fitting = [
            each for each in given if wanted & {each.name.upper(), each.oid.upper(), each.system.upper(), each.type}
        ]
        if given and chosen and not fitting:
            raise InputError(f"{segment.name}-{numbers[0]} has no identifier of the authority or type {chosen}")
        return fitting or [each for each in given if each.type == given[0].type]

    def note(self, fields: Mapping[str, object], feed: Feed, date_fields: str = "") -> Note:
        identifier = next(map(with_common_type, self.filing_identifiers(self.patient, 3, 2)), None)
        shared = {
            "patient_id": identifier and identifier.value,
            "identifier": identifier,
            "source": self.source,
            "encounter_id": self.visit.value(19),
            "birth_date": _birth_date(self.patient),
            "feed": replace(feed, account=self.patient.value(18) or None, sent_at=self.event_time),
        }
        no_date = f"none of {date_fields} gives a day"
        return build_note({**shared, **fields}, self.options, "PID-3 names no patient", no_date)

    def retraction(self, note_id: str, day: str | None, effect: str = WHOLE) -> Note:
        if not note_id:
            raise InputError("the cancellation names no document")
        revision = {"status": "retracted", "version": CANCELLED, "updated_at": self.event_time}
        feed = Feed(effect=effect, stage=CORRECTED, is_original=False)
        return self.note({"note_id": note_id, "created_at": day or UNDATED_RETRACTION, **revision}, feed)

    def remarks(self, body: Extracted) -> Iterator[PassedOver]:
        return (PassedOver(self.place, remark) for remark in body.remarks)


def with_common_type(identifier: Identifier) -> Identifier:
    """Systems of one hospital call its record number by different codes."""
    return replace(identifier, type=RECORD_NUMBER) if identifier.type in _RECORD_NUMBERS else identifier


def _birth_date(patient: Segment) -> str | None:
    birth = compact_moment(patient.value(7)[:8])
    # Registration systems write 00010101 for an unknown birth date.
    return birth if birth and "1850" < birth < "2999" else None


def confidentiality_in(segment: Segment, number: int) -> str:
    """Empty if the field is. HL7's explicit null deletes a restriction."""
    if code := segment.value(number).upper():
        return "normal" if code in _UNRESTRICTED else "restricted"
    return "normal" if segment.fields[number : number + 1] == ['""'] else ""


def entity_id(segment: Segment, number: int) -> str:
    """An identifier of type EI. Some senders leave its first component empty, and fill the universal id."""
    return segment.value(number) or segment.value(number, 3)


def addendum_id(parent: str, body: Extracted) -> str:
    """For an addendum that came under its parent's id, which it must not overwrite."""
    return f"{parent}-addendum-{digest(body.text)}"
