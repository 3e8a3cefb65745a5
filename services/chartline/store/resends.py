"""What it changes when a stored revision is sent again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from chartline.records.note import BARE_RETRACTION, Note
from chartline.store.rows import digest_of
from chartline.store.versions import moment


class Receipt(NamedTuple):
    """A stored revision, as far as a resend concerns it."""

    id: int
    patient_id: str
    digest: str
    pipeline: str
    winner: bool
    version: int
    updated_at: str | None
    status: str
    states_confidentiality: bool
    feed: dict[str, Any] | None
    received_at: int
    first_received_at: int | None


def receipt_of(note: Note, receipts: Sequence[Receipt]) -> Receipt | None:
    digest = digest_of(note) if receipts else None
    return next((each for each in receipts if (each.patient_id, each.digest) == (note.patient_id, digest)), None)


def changes_on_resend(note: Note, known: Receipt, receipts: Sequence[Receipt], stamp: int) -> dict[str, Any]:
    """The columns to set. `receipts` are all of the note's, and `stamp` is for a note that came without one."""
    changes: dict[str, Any] = {}
    first = known.first_received_at or known.received_at
    sent_at = note.feed.sent_at if note.feed else None
    if note.received_at is not None:
        if note.received_at > known.received_at:
            changes |= {"received_at": note.received_at, "first_received_at": first}
        elif note.received_at < first:
            changes["first_received_at"] = note.received_at
    elif sent_at is None and _order_matters(known, receipts):
        changes |= {"received_at": stamp, "first_received_at": first}
    if known.feed and sent_at and moment(sent_at) < moment(known.feed["sent_at"]):
        changes["feed"] = known.feed | {"sent_at": sent_at}
    is_latest = note.received_at is None or note.received_at > known.received_at
    if is_latest and bool(note.confidentiality) != known.states_confidentiality:
        changes["states_confidentiality"] = bool(note.confidentiality)
    return changes


def _order_matters(known: Receipt, receipts: Sequence[Receipt]) -> bool:
    """Whether a revision was received since, which only the order of receipt ranks against this one."""
    return any(
        BARE_RETRACTION in (known.version, other.version)
        or (known.version, moment(known.updated_at)) == (other.version, moment(other.updated_at))
        for other in receipts
        if other.received_at > known.received_at
    )
