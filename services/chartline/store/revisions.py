"""Stores the revisions of notes with their annotations, and says which revision wins and which notes count."""

import json
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, delete, func, insert, literal, select, update

from chartline.records.annotated import annotations_to_json
from chartline.records.document import Document
from chartline.records.note import Note
from chartline.stages.version import rules_version
from chartline.store import tables
from chartline.store.database import insert_missing
from chartline.store.rows import digest_of, note_to_row

_notes, _annotations, _pipelines = tables.notes.c, tables.annotations.c, tables.pipelines.c


class Winner(NamedTuple):
    """The stored revision that wins."""

    id: int
    digest: str
    pipeline: str
    note: Note


class Stamps:
    """Times of receipt, in microseconds. No two are equal, so that of two revisions in one file the second wins."""

    def __init__(self) -> None:
        self._last, self._lock = 0, threading.Lock()

    def next(self) -> int:
        with self._lock:
            self._last = max(self._last + 1, time.time_ns() // 1000)
            return self._last


@cache
def pipeline_name(bundle: str) -> str:
    return f"{bundle}+{version('chartline')}+{rules_version()}"


def pipeline_ranks(connection: Connection) -> dict[str, int]:
    return {row.name: row.rank for row in connection.execute(select(tables.pipelines))}


def register_pipeline(connection: Connection, name: str, *, promote: bool = False) -> None:
    """A pipeline that is new to the database outranks those before it. So does one that is promoted."""
    top = select(func.coalesce(func.max(_pipelines.rank), 0) + 1)
    rank = connection.execute(top).scalar_one()
    connection.execute(insert_missing(connection, tables.pipelines).values(name=name, rank=rank))
    if promote:
        connection.execute(update(tables.pipelines).where(_pipelines.name == name).values(rank=rank))


def expire(connection: Connection, patient_ids: Sequence[str] | None) -> None:
    """File the winners' annotations under a pipeline that every other outranks."""
    connection.execute(insert_missing(connection, tables.pipelines).values(name="expired", rank=0))
    winners = select(_notes.id).where(_notes.winner, _notes.status != "retracted")
    chosen = winners if patient_ids is None else winners.where(_notes.patient_id.in_(patient_ids))
    connection.execute(
        update(tables.annotations).where(_annotations.revision_id.in_(chosen)).values(pipeline="expired")
    )


def is_up_to_date(stored: str, bundle: str, ranks: Mapping[str, int]) -> bool:
    """Whether annotating with this bundle would add nothing. A note that was skipped met no bundle."""
    own = pipeline_name(bundle)
    return stored in (own, pipeline_name("")) or (own in ranks and ranks[stored] > ranks[own])


def winner_of(connection: Connection, patient_id: str, source: str, note_id: str) -> Winner | None:
    columns = (_notes.id, _notes.digest, _annotations.pipeline, _notes.version, _notes.updated_at, _notes.status)
    row = connection.execute(
        select(*columns, _notes.received_at)
        .join(tables.annotations)
        .where(_notes.patient_id == patient_id, _notes.source == source, _notes.note_id == note_id, _notes.winner)
    ).first()
    if row is None:
        return None
    ranking = {name: getattr(row, name) for name in ("version", "updated_at", "status", "received_at")}
    note = Note(patient_id=patient_id, source=source, note_id=note_id, created_at="", text="", **ranking)
    return Winner(row.id, row.digest, row.pipeline, note)


def revision_id(connection: Connection, note: Note, digest: str) -> int | None:
    key = (_notes.patient_id == note.patient_id, _notes.source == note.source, _notes.note_id == note.note_id)
    found: int | None = connection.scalar(select(_notes.id).where(*key, _notes.digest == digest))
    return found


def beats(note: Note, digest: str, winner: Winner | None) -> bool:
    """The digest settles a dead heat, so that the order of arrival never does."""
    return winner is None or (note.precedence, digest) > (winner.note.precedence, winner.digest)


def save_revision(connection: Connection, document: Document, ranks: Mapping[str, int], stamp: int) -> set[int]:
    """Returns the revisions whose claims must be read again or dropped. The caller holds the patient's lock."""
    given, digest, pipeline = document.note, digest_of(document.note), pipeline_name(document.bundle)
    note = given if given.received_at is not None else replace(given, received_at=stamp)
    winner = winner_of(connection, note.patient_id, note.source, note.note_id)
    if winner and winner.digest == digest:
        if (given.received_at or 0) > (winner.note.received_at or 0):
            connection.execute(update(tables.notes).where(_notes.id == winner.id).values(received_at=given.received_at))
        return {winner.id} if _annotate(connection, winner.id, document, winner.pipeline, ranks) else set()
    wins = beats(note, digest, winner)
    known = revision_id(connection, note, digest) if winner else None
    if known is None:
        row = note_to_row(note) | {"digest": digest, "winner": wins, "counts": False}
        known = connection.execute(insert(tables.notes).returning(_notes.id), row).scalar_one()
        connection.execute(insert(tables.annotations), _annotation_row(known, document, pipeline))
    else:
        stored = connection.execute(select(_annotations.pipeline).where(_annotations.revision_id == known))
        _annotate(connection, known, document, stored.scalar_one(), ranks)
        if wins:
            back = update(tables.notes).where(_notes.id == known)
            connection.execute(back.values(winner=True, received_at=note.received_at))
    if winner and wins:
        connection.execute(update(tables.notes).where(_notes.id == winner.id).values(winner=False))
    return {known} if wins else set()


def _annotate(connection: Connection, revision: int, document: Document, stored: str, ranks: Mapping[str, int]) -> bool:
    pipeline = pipeline_name(document.bundle)
    if ranks[pipeline] <= ranks.get(stored, ranks[pipeline]):
        return False
    connection.execute(delete(tables.annotations).where(_annotations.revision_id == revision))
    connection.execute(insert(tables.annotations), _annotation_row(revision, document, pipeline))
    return True


def _annotation_row(revision: int, document: Document, pipeline: str) -> dict[str, Any]:
    annotations = annotations_to_json(document) | {"vocabulary": document.vocabulary}
    body = json.dumps(annotations, ensure_ascii=False, separators=(",", ":"))
    found = {"language": document.language, "skipped": document.skipped}
    return {"revision_id": revision, "pipeline": pipeline, "body": body, **found}


def documents_query() -> Select[Any]:
    """Rows for `document_from_row`."""
    return select(tables.notes, _annotations.body).join(tables.annotations)


def outdated_query(bundle: str) -> Select[Any]:
    """The winning notes that this pipeline has not annotated, in the order of their arrival."""
    done = (literal(pipeline_name(bundle)), literal(pipeline_name("")))
    query = select(tables.notes).join(tables.annotations)
    return query.where(_notes.winner, _notes.status != "retracted", _annotations.pipeline.not_in(done))


def standing_of(connection: Connection, patient_ids: Sequence[str]) -> Sequence[Any]:
    """What `counting` needs of a person's winners, and of the revisions that have only just lost."""
    identity = (_notes.id, _notes.created_at, _notes.source, _notes.note_id, _notes.patient_id)
    state = (_notes.winner, _notes.counts, _notes.status, _notes.confidentiality, _notes.replaces)
    query = select(*identity, *state).where(_notes.patient_id.in_(patient_ids), _notes.winner | _notes.counts)
    return connection.execute(query).all()


def counting(standing: Iterable[Any], allow_restricted: bool) -> set[int]:
    """Which of a person's revisions feed their timeline."""
    winners = [row for row in standing if row.winner]
    replacing = sorted((row for row in winners if row.replaces), key=lambda row: (row.created_at, row.note_id))
    replaced_by: dict[tuple[str, str], tuple[str, str]] = {}
    for row in reversed(replacing):
        own, old = (row.source, row.note_id), (row.source, row.replaces)
        # Notes that replace one another in a ring would all be lost, so the latest of them stays.
        last = own
        while last != old and last in replaced_by:
            last = replaced_by[last]
        if last != old:
            replaced_by.setdefault(old, own)
    return {
        row.id
        for row in winners
        if row.status != "retracted"
        and (allow_restricted or row.confidentiality != "restricted")
        and (not replaced_by or (row.source, row.note_id) not in replaced_by)
    }
