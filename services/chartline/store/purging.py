"""Removes the text of notes, and keeps their facts."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, select, update

from chartline.records.decision import Decision
from chartline.records.document import Document
from chartline.records.feed import ASSEMBLED
from chartline.store import tables
from chartline.store.deriving import Deriver
from chartline.store.outcomes import Outcome
from chartline.store.people import Person
from chartline.store.purged import PURGED, purged_annotation, stored_document
from chartline.store.revisions import UNANNOTATED, documents_query
from chartline.store.rows import decision_from_row, digest_of
from chartline.store.versions import Revision
from chartline.store.winners import assembled_note, lock_related, outcomes_of, refresh, stored_revisions

_notes, _annotations, _decisions = tables.notes.c, tables.annotations.c, tables.decisions.c


@dataclass(frozen=True, slots=True)
class Retention:
    # Whether to purge the revisions that no longer give a note its text.
    superseded: bool = False
    # Every revision of a note that was written before this day is purged.
    before: date | None = None


@dataclass(slots=True)
class Purged:
    """Counts of revisions."""

    purged: int = 0
    # Those whose text is still needed to tell which revision stands, or that wait to be annotated.
    kept: int = 0


def purge(connection: Connection, person_id: str, retention: Retention, deriver: Deriver) -> Purged:
    people = lock_related(connection, [person_id])
    purging = _Purging(connection, people, deriver)
    chosen = [(each, purging.due(each, retention)) for each in purging.outcomes if each.person == person_id]
    chosen = [(outcome, revisions) for outcome, revisions in chosen if revisions]
    if not chosen:
        return Purged()
    done = chosen if purging.attempt(chosen) else [each for each in chosen if purging.attempt([each])]
    refresh(connection, people, purging.changed, deriver)
    count = sum(len(revisions) for _, revisions in done)
    return Purged(count, sum(len(revisions) for _, revisions in chosen) - count)


class _Purging:
    def __init__(self, connection: Connection, people: Sequence[Person], deriver: Deriver) -> None:
        self._connection, self._people, self._matcher = connection, people, deriver.matcher
        self._stored = stored_revisions(connection, people)
        self.outcomes = outcomes_of(connection, people, self._stored)
        self.changed: set[int] = set()
        ids = [name for person in people for name in person.patient_ids]
        self._with_text = set(
            connection.scalars(select(_notes.id).where(_notes.patient_id.in_(ids), _notes.text != ""))
        )
        decided = select(tables.decisions).where(_decisions.patient_id.in_(ids), _decisions.kind != "alias")
        self._decisions = [decision_from_row(row) for row in connection.execute(decided).mappings()]

    def due(self, outcome: Outcome, retention: Retention) -> set[int]:
        revisions, basis = {each.id for each in (*outcome.revisions, *outcome.set_aside)}, outcome.content.basis
        if retention.before and datetime.fromisoformat(basis.created_at).date() < retention.before:
            return revisions & self._with_text
        in_use = set() if basis.is_retraction else outcome.content.sources
        return (revisions - in_use) & self._with_text if retention.superseded else set()

    def attempt(self, chosen: Sequence[tuple[Outcome, set[int]]]) -> bool:
        """Purges them all, or none if that would change which revisions stand."""
        draft = self._connection.begin_nested()
        is_annotated = all(self._purge(outcome, revisions) for outcome, revisions in chosen)
        if not is_annotated or _shape(outcomes_of(self._connection, self._people, self._stored)) != _shape(
            self.outcomes
        ):
            draft.rollback()
            return False
        draft.commit()
        return True

    def _purge(self, outcome: Outcome, revisions: Collection[int]) -> bool:
        basis, assembled = outcome.content.basis, self._assembled(outcome)
        standing_id, is_whole = (assembled or basis).id, not outcome.content.sources.isdisjoint(revisions)
        pipeline = self._connection.scalar(select(_annotations.pipeline).where(_annotations.revision_id == standing_id))
        if is_whole and pipeline == UNANNOTATED:
            return False
        standing = self._document(standing_id)
        decided = self._trim_decisions(outcome, standing.note.text, is_whole)
        for revision in revisions:
            # A note that is a moved or restricted copy of its basis takes that one's annotations.
            is_copied = revision == basis.id and outcome.content.pieces is None
            self._blank(revision, standing if is_copied else self._document(revision), decided if is_copied else ())
        if is_whole and assembled:
            self._blank(assembled.id, standing, decided)
            digest = digest_of(assembled_note(self._connection, outcome))
            self._connection.execute(update(tables.notes).where(_notes.id == assembled.id).values(digest=digest))
        if is_whole:
            self.changed.add(standing_id)
        return True

    def _assembled(self, outcome: Outcome) -> Revision | None:
        key = (outcome.patient_id, outcome.content.basis.source, outcome.note_id)
        winners = (each for each in self._stored if each.effect == ASSEMBLED and each.winner)
        return next((each for each in winners if (each.patient_id, each.source, each.note_id) == key), None)

    def _document(self, revision: int) -> Document:
        return stored_document(
            self._connection.execute(documents_query().where(_notes.id == revision)).mappings().one()
        )

    def _blank(self, revision: int, document: Document, decided: Iterable[tuple[int, int]]) -> None:
        """The digest stays, so that a resend brings no text back."""
        unpurged = update(tables.annotations).where(
            _annotations.revision_id == revision, _annotations.pipeline != PURGED
        )
        self._connection.execute(unpurged.values(purged_annotation(document, self._matcher, decided)))
        self._connection.execute(update(tables.notes).where(_notes.id == revision).values(text=""))

    def _trim_decisions(self, outcome: Outcome, text: str, is_whole: bool) -> list[tuple[int, int]]:
        """Removes the words round each decision's span, unless the note keeps them. Returns the spans in `text`."""
        spans = []
        for decision in (each for each in self._decisions if _is_on(each, outcome)):
            span = decision.place_in(text)
            spans += [span] if span else []
            if is_whole or f"{decision.leading}{decision.quote}{decision.trailing}" not in text:
                place = dict(zip(("begin", "end"), span, strict=True)) if span else {}
                own = update(tables.decisions).where(_decisions.id == decision.id)
                self._connection.execute(own.values(leading="", trailing="", **place))
        return spans


def _is_on(decision: Decision, outcome: Outcome) -> bool:
    keys = {(each.patient_id, each.source, each.note_id) for each in outcome.revisions}
    keys.add((outcome.patient_id, outcome.content.basis.source, outcome.note_id))
    return (decision.patient_id, decision.source, decision.note_id) in keys


def _shape(outcomes: Iterable[Outcome]) -> list[tuple[Any, ...]]:
    return [(each.revisions, each.content, each.patient_id, each.note_id, each.restricted) for each in outcomes]
