"""What an ADT message does to who is who: merges, links, unlinks, and moves of an account or visit."""

from collections.abc import Iterator

from chartline.formats.hl7v2.context import Context, with_common_type
from chartline.formats.hl7v2.message import Segment
from chartline.formats.items import Fault, Item, PassedOver
from chartline.records.errors import InputError
from chartline.records.feed import Identifier
from chartline.records.patient_change import MERGE, MOVE, UNLINK, PatientChange, check_change

_MERGES = ("A18", "A30", "A34", "A36", "A39", "A40", "A46", "A47")
_LINK, _UNLINK = "A24", "A37"
# Those that only renumber matter too, since a later move names the new number.
_ACCOUNT_MOVES, _VISIT_MOVES = ("A35", "A41", "A44", "A49"), ("A42", "A45", "A50")
EVENTS = (*_MERGES, _LINK, _UNLINK, *_ACCOUNT_MOVES, *_VISIT_MOVES)


def read_changes(context: Context, event: str) -> Iterator[Item]:
    """Raises InputError."""
    groups = list(_groups(context))
    if event in (_LINK, _UNLINK) and not groups:
        items = list(_link(context, event))
    elif not groups:
        raise InputError("the merge or move has no MRG segment")
    elif event in (*_ACCOUNT_MOVES, *_VISIT_MOVES):
        items = [item for group in groups for item in _move(context, event, *group)]
    else:
        kind = UNLINK if event == _UNLINK else MERGE
        items = [item for patient, former, _ in groups for item in _merges(context, kind, patient, former)]
    yield from items or [PassedOver(context.place, "the message changes no identifier that notes are filed under")]


def _groups(context: Context) -> Iterator[tuple[Segment, Segment, Segment]]:
    """Each MRG, with the PID before it and the PV1 that belongs to it."""
    segments, patient = context.message.segments, context.patient
    visits = iter([segment for segment in segments if segment.name == "PV1"])
    for segment in segments:
        if segment.name == "PID":
            patient = segment
        elif segment.name == "MRG":
            yield patient, segment, next(visits, context.visit)


def _change(
    context: Context, kind: str, former: Identifier, patient: Identifier, **numbers: str | None
) -> PatientChange:
    happened_at = context.latest(context.message.first("EVN").value(6)) or context.event_time
    pair = {"former": with_common_type(former), "patient": with_common_type(patient)}
    return check_change(PatientChange(kind=kind, source=context.source, happened_at=happened_at, **pair, **numbers))  # type: ignore[arg-type]


def _is_same(one: Identifier, other: Identifier) -> bool:
    return one.value == other.value and _can_pair(one, other)


def _can_pair(one: Identifier, other: Identifier) -> bool:
    return with_common_type(one).has_type_of(with_common_type(other)) and one.has_authority_of(other) is not False


def _merges(context: Context, kind: str, patient: Segment, merged: Segment) -> Iterator[Item]:
    """Each repeat of MRG-1 goes with the repeat of PID-3 that has its type and authority."""
    kept, given = context.identifiers(patient, 3, 2), context.identifiers(merged, 1, 4)
    if not kept or not given:
        raise InputError("a merge needs a patient in PID-3 and in MRG-1")
    filing = context.filing_identifiers(patient, 3, 2)
    for former in dict.fromkeys(context.filing_identifiers(merged, 1, 4)):
        partners = [each for each in kept if _can_pair(former, each)]
        if any(each.value == former.value for each in partners):
            continue
        # The closest fit, where the type or the authority is left out on one side.
        partners.sort(
            key=lambda each: (not each.has_authority_of(former), each.type != former.type, each not in filing)
        )
        if former.type == "" and not former.authority:
            partners = filing
        # Only the authority changes.
        partners = partners or [each for each in filing if (each.value, each.type) == (former.value, former.type)]
        if partners and partners[0] in filing:
            yield _change(context, kind, former, partners[0])
        elif not partners and with_common_type(former).has_type_of(with_common_type(filing[0])):
            cause = "PID-3 has no identifier of the type and authority of one in MRG-1, so that one is not merged"
            yield Fault(context.place, f"{cause}: if they are one person, join them with `chartline alias`")


def _link(context: Context, event: str) -> Iterator[Item]:
    """The second patient is filed under the first."""
    patients = [context.filing_identifiers(s, 3, 2) for s in context.message.segments if s.name == "PID"]
    if len(patients) < 2 or not all(patients):
        raise InputError("a link or unlink needs two PID segments, each with a patient in PID-3")
    (kept, *_), *others = patients
    for other, *_ in others:
        if not _is_same(other, kept):
            yield _change(context, MERGE if event == _LINK else UNLINK, other, kept)


def _move(context: Context, event: str, patient: Segment, merged: Segment, visit: Segment) -> Iterator[Item]:
    """With no MRG-1, the account or visit stays with its patient."""
    kept = context.filing_identifiers(patient, 3, 2)
    if not kept:
        raise InputError("a move needs a patient in PID-3")
    given = context.filing_identifiers(merged, 1, 4) or kept
    former = next((each for each in given if _can_pair(each, kept[0])), given[0])
    new_account = patient.value(18) or None
    if event in _VISIT_MOVES:
        numbers = {"visit": merged.value(5) or visit.value(19), "new_visit": visit.value(19) or None}
    else:
        numbers = {"account": merged.value(3) or new_account}
    if not (numbers.get("visit") or numbers.get("account")):
        raise InputError(
            "the move names no visit in MRG-5" if event in _VISIT_MOVES else "the move names no account in MRG-3"
        )
    yield _change(context, MOVE, former, kept[0], new_account=new_account, **numbers)
