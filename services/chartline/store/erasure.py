"""Removes a person, and remembers only enough to drop their notes from then on."""

import hmac
import secrets
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, select, update

from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.feed import Identifier
from chartline.records.note import Note, storable
from chartline.store import tables
from chartline.store.database import in_parts, insert_missing
from chartline.store.deciding import now
from chartline.store.deriving import Deriver, forget
from chartline.store.outcomes import Outcome
from chartline.store.people import person_of
from chartline.store.revisions import annotation_of, annotation_row, pipeline_name, stored_note
from chartline.store.rows import note_to_row
from chartline.store.winners import lock_related, outcomes_of, refresh, stored_revisions

_erasures, _settings, _decisions, _notes = tables.erasures.c, tables.settings.c, tables.decisions.c, tables.notes.c

_KEY = "erasure_key"


class Erasure(NamedTuple):
    patient_ids: tuple[str, ...]
    # Every revision counts.
    notes: int


def erased_among(connection: Connection, patient_ids: Iterable[str]) -> set[str]:
    return set(erased_authorities(connection, patient_ids))


def erased_authorities(connection: Connection, patient_ids: Iterable[str]) -> dict[str, list[Identifier]]:
    """Those of the ids that are erased, each with the authorities that feeds had given for it."""
    key = id_key(connection)
    hashes = {hashed(key, patient_id): patient_id for patient_id in patient_ids} if key else {}
    query = select(_erasures.id_hash, _erasures.authorities)
    return {
        hashes[row.id_hash]: [Identifier(**each) for each in row.authorities or ()]
        for part in in_parts(list(hashes))
        for row in connection.execute(query.where(_erasures.id_hash.in_(part)))
    }


def erase(connection: Connection, patient_id: str, deriver: Deriver) -> Erasure:
    """An id that is not stored is barred all the same, since its notes may be on their way. The caller writes alone."""
    people = lock_related(connection, [storable(patient_id)])
    ids = person_of(connection, patient_id).patient_ids
    others = [person for person in people if person.patient_ids != ids]
    if others:
        _part_moved_notes(connection, outcomes_of(connection, people, stored_revisions(connection, people)), ids)
    notes = connection.scalar(select(func.count()).where(_notes.patient_id.in_(ids)))
    patients = connection.execute(select(tables.patients).where(tables.patients.c.patient_id.in_(ids))).all()
    forget(connection, ids)
    # An alias that was undone still names the person.
    connection.execute(delete(tables.decisions).where(_decisions.same_as.in_(ids)))
    connection.execute(delete(tables.patient_changes).where(tables.patient_changes.c.former_id.in_(ids)))
    logged = update(tables.access_log).where(tables.access_log.c.patient_id.in_(ids))
    connection.execute(logged.values(patient_id=None, source=None, note_id=None))
    # The bare numbers stay, so that the next export can tell a warehouse whom to remove.
    numbered = update(tables.omop_ids).where(tables.omop_ids.c.patient_id.in_(ids))
    connection.execute(numbered.values(patient_id=None, digest=None))
    for table in reversed(tables.metadata.sorted_tables):
        if "patient_id" in table.c:
            connection.execute(delete(table).where(table.c.patient_id.in_(ids)))
    for revision in connection.scalars(select(_notes.id).where(_notes.moved_from.in_(ids))).all():
        _rewrite(connection, revision, moved_from=None)
    refresh(connection, [person._replace(derived_with=None) for person in others], set(), deriver)
    key, batch = made_id_key(connection), {"batch": secrets.token_hex(8), "erased_at": now()}
    barred = [
        {
            "id_hash": hashed(key, row.patient_id),
            "authorities": [each | {"value": "", "birth_date": ""} for each in row.identifiers or ()],
            **batch,
        }
        for row in patients
    ]
    connection.execute(insert_missing(connection, tables.erasures), barred)
    return Erasure(ids, notes or 0)


def _part_moved_notes(connection: Connection, outcomes: Iterable[Outcome], erased: Collection[str]) -> None:
    """A note that moved away from the erased person must stay whole, and one that moved to them must go."""
    for outcome in outcomes:
        revisions = (*outcome.revisions, *outcome.set_aside)
        elsewhere = [revision.id for revision in revisions if revision.patient_id not in erased]
        if outcome.patient_id in erased:
            for revision in elsewhere:
                _blank(connection, revision)
        elif len(elsewhere) < len(revisions):
            kept = {"confidentiality": "restricted"} if outcome.restricted else {}
            for revision in outcome.content.sources:
                _rewrite(connection, revision, patient_id=outcome.patient_id, identifier=None, **kept)


def _rewrite(connection: Connection, revision: int, **changes: Any) -> None:
    note = replace(stored_note(connection, revision), **changes)
    row = note_to_row(note)
    key = (_notes[name] == row[name] for name in ("patient_id", "source", "note_id", "digest"))
    connection.execute(delete(tables.notes).where(*key, _notes.id != revision))
    connection.execute(update(tables.notes).where(_notes.id == revision).values(row))
    annotated = update(tables.annotations).where(tables.annotations.c.revision_id == revision)
    connection.execute(annotated.values(annotation_of(connection, revision, note)))


def _blank(connection: Connection, revision: int) -> None:
    """Leaves an empty retraction with the revision's digest, so that a resend brings nothing back."""
    old = stored_note(connection, revision)
    kept = {name: getattr(old, name) for name in ("patient_id", "source", "note_id", "version", "received_at")}
    note = Note(created_at="1900-01-01", text="", status="retracted", **kept)
    row = {name: value for name, value in note_to_row(note).items() if name != "digest"}
    connection.execute(update(tables.notes).where(_notes.id == revision).values(row))
    annotated = update(tables.annotations).where(tables.annotations.c.revision_id == revision)
    connection.execute(annotated.values(annotation_row(Document(note, skipped="retracted"), pipeline_name(""))))


def undo_erasure(connection: Connection, patient_id: str) -> int:
    """Returns how many ids are let in again. Raises InputError if this one was not erased."""
    own = _erasures.id_hash == hashed(id_key(connection) or "", storable(patient_id))
    batch = connection.scalar(select(_erasures.batch).where(own))
    if batch is None:
        raise InputError("that patient has not been erased")
    return connection.execute(delete(tables.erasures).where(_erasures.batch == batch)).rowcount


def made_id_key(connection: Connection) -> str:
    if (key := id_key(connection)) is None:
        connection.execute(insert_missing(connection, tables.settings).values(name=_KEY, value=secrets.token_hex(32)))
    return key or id_key(connection) or ""


def id_key(connection: Connection) -> str | None:
    """The key with which erasures and the access log hash ids, if one has been needed."""
    key: str | None = connection.scalar(select(_settings.value).where(_settings.name == _KEY))
    return key


def hashed(key: str, patient_id: str) -> str:
    return hmac.new(key.encode(), patient_id.encode(), "sha256").hexdigest()
