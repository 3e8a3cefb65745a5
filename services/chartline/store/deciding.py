"""Stores, lists and undoes decisions. Callers that write do so alone, since an alias moves ids between people."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from chartline.records.decision import Decision
from chartline.records.errors import InputError
from chartline.store import tables
from chartline.store.deriving import Deriver, forget, stored_documents
from chartline.store.people import ids_of_person, lock_people, person_of, regroup
from chartline.store.revisions import counting, standing_of
from chartline.store.rows import decision_from_row, decision_to_row
from chartline.store.winners import lock_related, refresh

_notes, _decisions = tables.notes.c, tables.decisions.c

_CONTEXT_CHARACTERS = 30


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def add(connection: Connection, decisions: Sequence[Decision], deriver: Deriver) -> list[Decision]:
    """Raises InputError if one names a note, a span or a concept that is not there."""
    added = []
    for decision in decisions:
        concept = decision.changes.get("concept")
        if concept and deriver.matcher.concept(concept) is None:
            raise InputError("the vocabulary has no such concept")
        if decision.kind != "alias":
            decision = _quoted(decision, _visible_note(connection, decision, deriver))
        decision = replace(decision, made_at=decision.made_at or now(), undone_by=None, undone_at=None, state="active")
        stored = connection.execute(insert(tables.decisions).returning(_decisions.id), decision_to_row(decision))
        added.append(replace(decision, id=stored.scalar_one()))
    _apply(connection, added, deriver)
    return added


def undo(
    connection: Connection, ids: Sequence[int], author: str, deriver: Deriver, check: Callable[[Decision], None]
) -> list[Decision]:
    """Undoing twice changes nothing. Raises InputError for a number that no decision has."""
    undone = []
    for number in ids:
        own = _decisions.id == (number if 0 < number < 2**63 else 0)
        mark = update(tables.decisions).where(own, _decisions.undone_at.is_(None))
        connection.execute(mark.values(undone_by=author, undone_at=now()))
        row = connection.execute(select(tables.decisions).where(own)).mappings().first()
        if row is None or _is_withheld(connection, decision_from_row(row), deriver):
            raise InputError(f"there is no decision {number}: `chartline decisions list` gives their numbers")
        undone.append(decision_from_row(row))
        check(undone[-1])
    _apply(connection, undone, deriver)
    return [_as_seen(connection, decision, deriver) for decision in undone]


def listed(connection: Connection, patient_id: str | None, deriver: Deriver) -> list[Decision]:
    query = select(tables.decisions).order_by(_decisions.id)
    if patient_id is not None:
        ids = person_of(connection, patient_id).patient_ids
        query = query.where(_decisions.patient_id.in_(ids) | _decisions.same_as.in_(ids))
    stored = map(decision_from_row, connection.execute(query).mappings().all())
    return [_as_seen(connection, each, deriver) for each in stored if not _is_withheld(connection, each, deriver)]


def _apply(connection: Connection, decisions: Sequence[Decision], deriver: Deriver) -> None:
    ids = [name for decision in decisions for name in (decision.patient_id, decision.same_as) if name]
    if any(decision.kind == "alias" for decision in decisions):
        ids = apply_aliases(connection, ids)
    people = lock_related(connection, ids)
    winners = (_winner(connection, decision) for decision in decisions if decision.kind != "alias")
    refresh(connection, people, {winner.id for winner in winners if winner}, deriver)


def apply_aliases(connection: Connection, patient_ids: Iterable[str]) -> list[str]:
    """Regroup these ids' people, and return all their ids. The caller then refreshes them."""
    ids = [name for person in lock_people(connection, patient_ids) for name in person.patient_ids]
    forget(connection, ids)
    regroup(connection, ids)
    return ids


def _winner(connection: Connection, decision: Decision) -> Any:
    """After a merge, it may have been sent under another id of the person."""
    own = _notes.patient_id.in_(ids_of_person(decision.patient_id))
    key = (own, _notes.source == decision.source, _notes.note_id == decision.note_id)
    query = select(_notes.id, _notes.text, _notes.confidentiality).where(*key, _notes.winner)
    return connection.execute(query.order_by(_notes.patient_id != decision.patient_id, _notes.patient_id)).first()


def _visible_note(connection: Connection, decision: Decision, deriver: Deriver) -> str | None:
    """The text of the decision's note, if that counts."""
    winner = _winner(connection, decision)
    if winner is None:
        return None
    standing = standing_of(connection, person_of(connection, decision.patient_id).patient_ids)
    if winner.id not in counting(standing, deriver.allow_restricted):
        return None
    # A purged note still has the words of its mentions.
    return str(winner.text) or next(stored_documents(connection, [winner.id])).note.text


def _is_withheld(connection: Connection, decision: Decision, deriver: Deriver) -> bool:
    """A decision's reason and typed values may tell what its note says, so it is restricted with the note."""
    if decision.kind == "alias" or deriver.allow_restricted:
        return False
    own = _notes.patient_id.in_(ids_of_person(decision.patient_id))
    key = (own, _notes.source == decision.source, _notes.note_id == decision.note_id)
    revisions = connection.execute(select(_notes.winner, _notes.status, _notes.confidentiality).where(*key)).all()
    # A retraction does not lift a restriction.
    standing = [row for row in revisions if row.winner and row.status != "retracted"] or revisions
    return any(row.confidentiality == "restricted" for row in standing)


def _quoted(decision: Decision, text: str | None) -> Decision:
    if decision.quote is not None:
        # The caller saw the text, perhaps in a revision that is not here, so no more of it is taken.
        return decision
    if text is None:
        raise InputError("that patient has no such note in their timeline: check the note's id and source")
    begin, end = decision.begin or 0, decision.end or 0
    if end > len(text):
        raise InputError(f"the span ends beyond the note's {len(text)} characters")
    leading, trailing = text[max(0, begin - _CONTEXT_CHARACTERS) : begin], text[end : end + _CONTEXT_CHARACTERS]
    return replace(decision, quote=text[begin:end], leading=leading, trailing=trailing)


def _as_seen(connection: Connection, decision: Decision, deriver: Deriver) -> Decision:
    """With its state, and without the words of a note that the reader may not see."""
    if decision.kind == "alias":
        return decision
    text = _visible_note(connection, decision, deriver)
    if decision.state == "active" and (text is None or decision.place_in(text) is None):
        decision = replace(decision, state="stale")
    return decision if text is not None else replace(decision, quote=None, leading="", trailing="")
