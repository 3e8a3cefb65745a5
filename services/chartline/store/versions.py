"""Ranks the revisions of one note, and works out what they leave of it. Nothing here reads the database."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from chartline.records.feed import CORRECTED, FINAL, NOTICE, PARTS, PENDING, REVISED, SUPERSEDED, WHOLE, Feed
from chartline.records.note import BARE_RETRACTION
from chartline.store.parts import Piece, amended, pieces_of

# Gives a stored revision's text, which is seldom needed.
TextOf = Callable[[int], str]

_STAGE_RANKS = {PENDING: 0, REVISED: 0, FINAL: 1, CORRECTED: 2}
_NEVER = datetime.min.replace(tzinfo=UTC)
_NO_FEED = Feed()


def moment(iso: str | None) -> datetime:
    """A time with no zone is taken as UTC, and no time is before every other."""
    found = datetime.fromisoformat(iso) if iso else _NEVER
    return found if found.tzinfo else found.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Revision:
    """A stored revision, without its text."""

    id: int
    patient_id: str
    source: str
    note_id: str
    digest: str
    created_at: str
    version: int
    updated_at: str | None
    status: str
    replaces: str | None
    confidentiality: str
    states_confidentiality: bool
    note_type: str | None
    encounter_id: str | None
    moved_from: str | None
    addendum_to: str | None
    # Set if its id was made from a file's path.
    file_name: str | None
    received_at: int
    first_received_at: int
    winner: bool
    left_out: str | None
    feed: Feed | None

    @property
    def effect(self) -> str:
        return (self.feed or _NO_FEED).effect

    @property
    def is_retraction(self) -> bool:
        return self.status == "retracted"

    @property
    def has_text(self) -> bool:
        if self.feed and self.effect == PARTS:
            return any(part.end > part.begin for part in self.feed.parts)
        return not self.is_retraction and self.effect != NOTICE

    @property
    def is_correction(self) -> bool:
        """Whether its sender says that it revises an earlier message."""
        return self.feed is not None and not self.feed.is_original


class Content(NamedTuple):
    # The revision that gives the note's fields.
    basis: Revision
    # The spans that make up its text; None if that is the text of `basis`.
    pieces: tuple[Piece, ...] | None = None
    # Why it feeds no timeline, though it is not retracted.
    left_out: str | None = None
    # Whether it is withdrawn with no successor, which takes its addenda with it.
    cancelled: bool = False

    @property
    def sources(self) -> set[int]:
        return {self.basis.id, *(piece.revision for piece in self.pieces or ())}


def ranked(revisions: Sequence[Revision]) -> list[Revision]:
    """From the weakest to the strongest. The digest settles a dead heat, so that the order of storing never does."""
    if len(revisions) == 1:
        return list(revisions)
    stamps = _stamps(revisions)

    def rank(revision: Revision) -> tuple[Any, ...]:
        sent_at = revision.feed.sent_at if revision.feed else None
        received_at = revision.first_received_at if sent_at else revision.received_at
        return stamps[revision], revision.is_retraction, moment(sent_at), received_at, revision.digest

    return sorted(revisions, key=rank)


def _stamps(revisions: Sequence[Revision]) -> dict[Revision, tuple[Any, ...]]:
    """What the sender says of each revision's rank."""
    bare = [each for each in revisions if each.is_retraction and each.version == BARE_RETRACTION]
    stamped = [each for each in revisions if each not in bare]
    by_time = any(each.feed and each.feed.ranked_by_time for each in stamped) and all(r.updated_at for r in stamped)
    is_signed = any(each.has_text and each.feed and _STAGE_RANKS[each.feed.stage] for each in stamped)

    def stamp(version: int, updated_at: str | None, stage: str | None) -> tuple[Any, ...]:
        if by_time:
            return moment(updated_at), version, _STAGE_RANKS[stage or FINAL]
        if stage == PENDING and is_signed:
            return 0, 0, moment(updated_at)
        # Release 0.1.0 stored no stage, but gave a pending report version 1.
        return version, _STAGE_RANKS[stage or (FINAL if version > 1 else PENDING)], moment(updated_at)

    stamps = {each: stamp(each.version, each.updated_at, each.feed.stage if each.feed else None) for each in stamped}
    for retraction in bare:
        beaten = (stamps[each] for each in stamped if not _came_after(each, retraction))
        stamps[retraction] = max([stamp(1, None, retraction.feed.stage if retraction.feed else None), *beaten])
    return stamps


def _came_after(revision: Revision, retraction: Revision) -> bool:
    """Both times count, so that neither a lone resend nor a replay of the whole history changes the result."""
    return revision.first_received_at > retraction.first_received_at and revision.received_at > retraction.received_at


def restriction_of(ordered: Sequence[Revision]) -> bool | None:
    """Whether the note is restricted, or None if no revision says. Even a draft that loses can restrict it."""
    stating = [each for each in ordered if each.states_confidentiality and not each.is_retraction]
    if not stating:
        return None
    last = stating[-1]
    return any(
        each.confidentiality == "restricted"
        for each in stating
        if each is last or (each.is_correction and moment(each.updated_at) > moment(last.updated_at))
    )


def content_of(ordered: Sequence[Revision], text_of: TextOf) -> Content:
    """What the ranked revisions of a note come to."""
    if ordered[-1].is_retraction:
        return Content(ordered[-1], cancelled=ordered[-1].effect != SUPERSEDED)
    usable = _available(ordered)
    if not usable:
        return Content(ordered[-1], left_out="it is not available for patient care")
    written = [each for each in usable if each.effect != NOTICE]
    if not written:
        return Content(usable[-1], left_out="its text has not come")
    basis = written[-1]
    if basis.is_retraction:
        return Content(basis, cancelled=basis.effect != SUPERSEDED)
    if basis.effect != PARTS:
        return Content(basis)
    pieces = _assembled(written, text_of)
    if not pieces:
        return _after_withdrawal(written, text_of)
    return Content(basis, None if pieces == pieces_of(basis.id, basis.feed, text_of) else pieces)


def _available(ordered: Sequence[Revision]) -> Sequence[Revision]:
    """The revisions that may be used. An unavailable draft waits, and leaves the text before it in place."""
    available, usable = True, 0
    for count, revision in enumerate(ordered, 1):
        feed = revision.feed or _NO_FEED
        available = available if feed.available is None else feed.available
        if available:
            usable = count
        elif feed.available is False and not (feed.stage == REVISED and revision.has_text):
            usable = 0
    return ordered[:usable]


def _assembled(written: Sequence[Revision], text_of: TextOf) -> tuple[Piece, ...]:
    pieces: tuple[Piece, ...] = ()
    known: set[tuple[str, str]] = set()
    whole = 0
    for revision in written:
        own = () if revision.is_retraction else pieces_of(revision.id, revision.feed, text_of)
        parts = revision.feed.parts if revision.feed else ()
        changed = amended(pieces, own, parts, known, whole, text_of) if revision.effect == PARTS else None
        pieces, whole = (own, revision.id) if changed is None else (changed, whole)
        known |= {(part.code, part.sub_id) for part in parts}
    return pieces


def _after_withdrawal(written: Sequence[Revision], text_of: TextOf) -> Content:
    """Some senders follow a withdrawal with a new report that they do not mark as corrected."""
    withdrawal = written[-1]
    reports = [each for each in written if each.effect == WHOLE and each.has_text]
    earlier = [each for each in reports if moment(each.updated_at) <= moment(withdrawal.updated_at)]
    withdrawn = {text_of(each.id) for each in earlier}
    # Without the report that was withdrawn, a later one cannot be told from its resend.
    new = [each for each in reports if earlier and text_of(each.id) not in withdrawn]
    return Content(new[-1]) if new else Content(withdrawal, left_out="all of its text is withdrawn", cancelled=True)
