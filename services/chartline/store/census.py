"""Counts the stored notes and says what became of one. It reads alone, and never creates or migrates a database."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, distinct, func, select

from chartline.records.note import Note, storable
from chartline.records.patient_change import PatientChange
from chartline.store import tables
from chartline.store.database import Database, in_parts
from chartline.store.erasure import erased_among
from chartline.store.errors import UnknownPatientError
from chartline.store.people import person_of
from chartline.store.purged import PURGED
from chartline.store.revisions import pipeline_name
from chartline.store.rows import digest_of, digest_of_change
from chartline.store.schema import HEAD, check_version

_notes, _annotations, _mentions = tables.notes.c, tables.annotations.c, tables.mentions.c

STORED, SKIPPED, ERASED = "stored", "skipped", "erased"


class RevisionKey(NamedTuple):
    """Names one revision of a note, or one change of patients, however often it is sent."""

    patient_id: str
    source: str
    note_id: str
    digest: str

    @classmethod
    def of(cls, sent: Note | PatientChange) -> Self:
        if isinstance(sent, PatientChange):
            return cls(sent.patient.value, sent.source, "", digest_of_change(sent))
        return cls(sent.patient_id, sent.source, sent.note_id, digest_of(sent))


@dataclass(frozen=True, slots=True, kw_only=True)
class Holdings:
    """Of each note's revisions, only the winner counts."""

    patients: int
    notes: int
    skipped: int
    retracted: int
    # Those that `reprocess` would annotate again.
    outdated: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Revision:
    key: RevisionKey
    version: int
    received_at: int
    pipeline: str
    # Why it adds nothing to the timeline, if it does not.
    left_out: str | None
    entries: int


class Census:
    """Every method blocks, and raises OutageError while the database is away."""

    schema = HEAD

    def __init__(self, url: str) -> None:
        """Raises InputError for a bad URL, and StoreError for a database of another version."""
        self._database = Database(url, create=False)
        self.name = self._database.name
        try:
            check_version(self._database)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def holdings(self, bundle: str) -> Holdings:
        groups = (_notes.status, _annotations.skipped, _annotations.pipeline)
        query = select(*groups, func.count()).select_from(tables.notes.join(tables.annotations))
        with self._database.reading() as connection:
            patients = connection.execute(select(func.count(distinct(tables.patients.c.person_id)))).scalar_one()
            rows = connection.execute(query.where(_notes.winner).group_by(*groups)).all()
        counts = Counter(dict.fromkeys(("notes", "skipped", "retracted", "outdated"), 0))
        for status, skipped, pipeline, count in rows:
            retracted = status == "retracted"
            counts["notes"] += count
            counts["retracted"] += count * retracted
            counts["skipped"] += count * (bool(skipped) and not retracted)
            is_current = pipeline in (pipeline_name(bundle), pipeline_name(""), PURGED)
            counts["outdated"] += count * (not retracted and not is_current)
        return Holdings(patients=patients, **counts)

    def fates(self, keys: Collection[RevisionKey]) -> dict[RevisionKey, str]:
        """STORED, SKIPPED or ERASED, for those of the revisions that the database accounts for."""
        wanted, patients, fates = {key.digest: key for key in keys}, sorted({key.patient_id for key in keys}), {}
        changes, filed = tables.patient_changes.c, tables.patients.c
        query = select(_notes.digest, _notes.status, _annotations.skipped).join(tables.annotations)
        with self._database.reading() as connection:
            for part in in_parts(patients):
                ids = select(filed.patient_id).where(filed.patient_id.in_(part) | filed.sent_as.in_(part))
                for row in connection.execute(query.where(_notes.patient_id.in_(ids))):
                    fates[row.digest] = SKIPPED if row.skipped and row.status != "retracted" else STORED
                applied = connection.scalars(select(changes.digest).where(changes.patient_id.in_(ids)))
                fates |= dict.fromkeys(applied, STORED)
            erased = erased_among(connection, patients)
        found = {key: fates[digest] for digest, key in wanted.items() if digest in fates}
        return {key: ERASED for key in keys if key.patient_id in erased} | found

    def is_erased(self, patient_id: str) -> bool:
        with self._database.reading() as connection:
            return bool(erased_among(connection, [storable(patient_id)]))

    def patient_ids(self, patient_id: str) -> tuple[str, ...]:
        """This id and its aliases."""
        with self._database.reading() as connection:
            try:
                return person_of(connection, patient_id).patient_ids
            except UnknownPatientError:
                return (storable(patient_id),)

    def revisions(self, patient_ids: Collection[str], note_id: str) -> list[Revision]:
        """Those of every source, each from its first version to its last."""
        entries = select(func.count(distinct(_mentions.entry_id))).where(_mentions.revision_id == _notes.id)
        found = (_annotations.pipeline, _annotations.skipped, entries.scalar_subquery().label("entries"))
        query = select(tables.notes, *found).select_from(tables.notes.join(tables.annotations))
        query = query.where(_notes.patient_id.in_(patient_ids), _notes.note_id == storable(note_id))
        with self._database.reading() as connection:
            return [
                Revision(
                    key=RevisionKey(row.patient_id, row.source, row.note_id, row.digest),
                    version=row.version,
                    received_at=row.received_at,
                    pipeline=row.pipeline,
                    left_out=_why_left_out(connection, row, patient_ids),
                    entries=row.entries,
                )
                for row in connection.execute(query.order_by(_notes.source, _notes.version, _notes.received_at)).all()
            ]


def _why_left_out(connection: Connection, row: Any, patient_ids: Collection[str]) -> str | None:
    if not row.winner:
        return str(row.left_out or "another revision wins")
    if row.status == "retracted":
        return "it is a retraction"
    if row.counts:
        return str(row.skipped) if row.skipped else None
    successors = (_notes.patient_id.in_(patient_ids), _notes.source == row.source, _notes.replaces == row.note_id)
    successor = connection.scalar(select(func.max(_notes.note_id)).where(*successors, _notes.winner))
    return "it is restricted" if successor is None else f"note {successor} replaces it"
