"""Marks the row that stands for each note of some people, and brings their timelines up to date.

A winner is a revision as it was sent, where one is all of the note. Otherwise it is a row that is assembled from
revisions: for a note that has moved, keeps a restriction, or is corrected in part.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields, replace
from functools import cache
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, func, select, union, update

from chartline.records.document import Document
from chartline.records.feed import ASSEMBLED, Feed
from chartline.records.note import ID_FROM_FILE, Note
from chartline.store import tables
from chartline.store.changes import mark_changed
from chartline.store.database import in_parts
from chartline.store.deriving import Deriver
from chartline.store.outcomes import Outcome, settle
from chartline.store.ownership import Move
from chartline.store.parts import joined
from chartline.store.people import Person, lock_people
from chartline.store.purged import stand_in
from chartline.store.revisions import UNANNOTATED, annotation_of, annotation_row, insert_revision, stored_note
from chartline.store.rows import digest_of, feed_from_json
from chartline.store.versions import Revision, moment

_notes, _changes, _patients = tables.notes.c, tables.patient_changes.c, tables.patients.c

_COMPUTED = {
    "addendum_to": _notes.metadata["addendum_to"].as_string(),
    "file_name": _notes.metadata[ID_FROM_FILE].as_string(),
    "first_received_at": func.coalesce(_notes.first_received_at, _notes.received_at),
}
_REVISIONS = select(*(_COMPUTED[f.name] if f.name in _COMPUTED else _notes[f.name] for f in fields(Revision)))


def _related_query() -> Any:
    """The patients who share a person with the given ones, or between whom and them a note may have moved."""
    ids: Any = bindparam("ids", expanding=True)
    own, other = tables.notes.alias(), tables.notes.alias()
    same_study = (own.c.note_id == other.c.note_id, own.c.source == other.c.source, own.c.day == other.c.day)
    neighbours = select(other.c.patient_id).where(own.c.patient_id.in_(ids), *same_study)
    people = select(_patients.person_id).where(_patients.patient_id.in_(ids))
    queries: list[Select[Any]] = [
        select(_patients.patient_id).where(_patients.person_id.in_(people)),
        neighbours.where(own.c.revises, own.c.feed.is_not(None)),
        neighbours.where(other.c.revises == True, other.c.feed.is_not(None)),  # noqa: E712 So the index is used.
        select(_notes.moved_from).where(_notes.patient_id.in_(ids), _notes.moved_from.is_not(None)),
        select(_notes.patient_id).where(_notes.moved_from.in_(ids)),
        select(_changes.patient_id).where(_changes.former_id.in_(ids), _changes.kind == "move"),
        select(_changes.former_id).where(_changes.patient_id.in_(ids), _changes.kind == "move"),
    ]
    return union(*queries)


_RELATED = _related_query()
# The query names the ids seven times.
_IDS_AT_ONCE = 500


def lock_related(connection: Connection, patient_ids: Iterable[str]) -> list[Person]:
    """Blocks. Locks these people and all with whom they must be settled together."""
    ids = _related(connection, set(patient_ids))
    people = lock_people(connection, ids)
    # Another writer may have tied one more to them while this one waited.
    while connection.dialect.name != "sqlite" and (more := _related(connection, ids)) != ids:
        ids, people = more, lock_people(connection, more)
    return people


def _related(connection: Connection, patient_ids: set[str]) -> set[str]:
    found, new = set(patient_ids), sorted(patient_ids)
    while new:
        part, new = new[:_IDS_AT_ONCE], new[_IDS_AT_ONCE:]
        more = set(connection.scalars(_RELATED, {"ids": part})) - found
        found, new = found | more, new + sorted(more)
    return found


def refresh(connection: Connection, people: Sequence[Person], changed: Collection[int], deriver: Deriver) -> None:
    """`people` are from `lock_related`. `changed` are the revisions that have new annotations or decisions."""
    stored = stored_revisions(connection, people)
    assembled = {(each.patient_id, each.digest): each for each in stored if each.effect == ASSEMBLED}
    # Whether each row wins, and why not if nothing outranks it.
    wanted: dict[int, tuple[bool, str | None]] = {}
    touched: dict[str, set[int]] = defaultdict(set)
    for outcome in outcomes_of(connection, people, stored):
        content = outcome.content
        if content.left_out and not content.basis.is_retraction:
            wanted[content.basis.id] = (False, content.left_out)
        elif outcome.is_as_sent:
            wanted[content.basis.id] = (True, None)
        else:
            wanted |= dict.fromkeys(content.sources, (False, _where_used(outcome)))
            note = assembled_note(connection, outcome)
            if kept := assembled.pop((note.patient_id, digest_of(note)), None):
                wanted[kept.id] = (True, None)
            else:
                touched[note.patient_id].add(_insert_assembled(connection, note, outcome))
    marks = []
    for revision in stored:
        winner, left_out = wanted.get(revision.id, (False, None))
        if (winner, left_out) != (revision.winner, revision.left_out):
            marks.append({"revision": revision.id, "wins": winner, "reason": left_out})
        if winner != revision.winner or (winner and revision.id in changed):
            touched[revision.patient_id].add(revision.id)
    if marks:
        mark = update(tables.notes).where(_notes.id == bindparam("revision"))
        connection.execute(mark.values(winner=bindparam("wins"), left_out=bindparam("reason")), marks)
    for person in people:
        theirs = {revision for name in person.patient_ids for revision in touched[name]}
        if theirs or not deriver.is_current(person):
            mark_changed(connection, person.id)
        deriver.update(connection, person, theirs)
    # Only now, since deriving takes their mentions out of the entries.
    for part in in_parts([each.id for each in assembled.values()]):
        connection.execute(delete(tables.notes).where(_notes.id.in_(part)))


def stored_revisions(connection: Connection, people: Sequence[Person]) -> list[Revision]:
    ids = [name for person in people for name in person.patient_ids]
    rows = (row for part in in_parts(ids) for row in connection.execute(_REVISIONS.where(_notes.patient_id.in_(part))))
    return [Revision(*row[:-1], feed=feed_from_json(row[-1])) for row in rows]  # type: ignore[misc]


def outcomes_of(connection: Connection, people: Sequence[Person], stored: Iterable[Revision]) -> list[Outcome]:
    persons = {name: person.id for person in people for name in person.patient_ids}
    query = select(tables.patient_changes).where(_changes.kind == "move")
    rows = [
        row for ids in in_parts(list(persons)) for row in connection.execute(query.where(_changes.former_id.in_(ids)))
    ]
    rows.sort(key=order_of_change)
    moves = [Move(*(getattr(row, name) for name in Move._fields)) for row in rows]

    @cache
    def text_of(revision: int) -> str:
        body = select(tables.annotations.c.body).where(tables.annotations.c.revision_id == revision)
        text: str = connection.execute(select(_notes.text).where(_notes.id == revision)).scalar_one()
        return text or stand_in(connection.execute(body).scalar_one())

    return settle([each for each in stored if each.effect != ASSEMBLED], persons, moves, text_of)


def order_of_change(row: Any) -> tuple[Any, ...]:
    return moment(row.happened_at), row.received_at, row.digest


def _where_used(outcome: Outcome) -> str:
    if outcome.patient_id != outcome.content.basis.patient_id:
        return "it has moved to another patient"
    return "it counts through the note that is assembled from it and other revisions"


def assembled_note(connection: Connection, outcome: Outcome) -> Note:
    content = outcome.content
    sources = {revision: stored_note(connection, revision) for revision in content.sources}
    basis = sources[content.basis.id]
    text = joined(content.pieces, lambda revision: sources[revision].text) if content.pieces else basis.text
    has_moved = outcome.patient_id != basis.patient_id
    return replace(
        basis,
        patient_id=outcome.patient_id,
        note_id=outcome.note_id,
        # Purged parts leave only the breaks between them.
        text=text if any(source.text for source in sources.values()) else "",
        confidentiality="restricted" if outcome.restricted else "normal",
        # That of a note which has moved is the former patient's.
        birth_date=None if has_moved else basis.birth_date,
        encounter_id=outcome.visit or basis.encounter_id,
        moved_from=None,
        identifier=None,
        feed=Feed(effect=ASSEMBLED),
    )


def _insert_assembled(connection: Connection, note: Note, outcome: Outcome) -> int:
    """A new text must be annotated as a whole, since a corrected line may be governed by a "no" on the line before."""
    if outcome.content.pieces:
        annotation = annotation_row(Document(note, skipped="it is waiting to be annotated"), UNANNOTATED)
    else:
        annotation = annotation_of(connection, outcome.content.basis.id, note)
    revision = insert_revision(connection, note, 0, annotation)
    connection.execute(update(tables.notes).where(_notes.id == revision).values(winner=True))
    return revision
