"""What exports ask of the database: who has changed, their notes, and whole numbers that stay with their rows."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count

from sqlalchemy import Connection, delete, exists, insert, or_, select, true, update

from chartline.records.note import Note
from chartline.records.omop import FIRST_ID, LAST_ID, RowKey
from chartline.store import tables
from chartline.store.changes import clock, stamp_of
from chartline.store.database import in_parts, insert_missing
from chartline.store.errors import StoreError, UnknownPatientError
from chartline.store.people import person_of
from chartline.store.revisions import counting, standing_of
from chartline.store.rows import note_from_row
from chartline.store.store import Store

_patients, _notes, _ids, _settings = tables.patients.c, tables.notes.c, tables.omop_ids.c, tables.settings.c

_ALIASES = select(_patients.patient_id).where(_patients.patient_id != _patients.person_id)
# Of an id whose patient is erased, or merged into another.
_IS_GONE = or_(_ids.patient_id.is_(None), _ids.patient_id.in_(_ALIASES))


class Exporter:
    """Every method blocks, and raises OutageError or StoreError."""

    def __init__(self, store: Store) -> None:
        self._store, self._database = store, store.database

    def settled_moment(self) -> datetime:
        """Now, once every change that began before is committed: `changed_since` this moment misses nothing."""
        with self._database.reading() as connection:
            moment = clock(connection)
        self._database.wait_for_writers()
        return moment

    def people(self, named: Sequence[str] | None, changed_since: datetime | None) -> list[str]:
        """One id for each of these people, or for everyone, sorted. Raises UnknownPatientError."""
        query = select(_patients.person_id).where(_patients.patient_id == _patients.person_id)
        if changed_since:
            query = query.where(_patients.changed_at >= stamp_of(changed_since))
        with self._database.reading() as connection:
            if named is None:
                return sorted(connection.scalars(query))
            wanted = sorted({_known(connection, name, place) for place, name in enumerate(named, 1)})
            parts = (query.where(_patients.person_id.in_(part)) for part in in_parts(wanted))
            return sorted(name for part in parts for name in connection.scalars(part))

    def notes(self, patient_id: str) -> list[Note]:
        """Those that feed the person's timeline, oldest first. Raises UnknownPatientError."""
        query = select(tables.notes, tables.annotations.c.language.label("read_in")).join(tables.annotations)
        with self._database.reading() as connection:
            standing = standing_of(connection, self._store.person(connection, patient_id).patient_ids)
            visible = in_parts(sorted(counting(standing, self._store.allow_restricted)))
            rows = (row for part in visible for row in connection.execute(query.where(_notes.id.in_(part))).mappings())
            notes = [replace(note_from_row(row), language=row["read_in"]) for row in rows]
        return sorted(notes, key=lambda note: (note.day, note.created_at, note.source, note.note_id, note.patient_id))

    def omop_ids(self, patient_id: str, keys: Sequence[RowKey], series: str = "") -> dict[RowKey, int]:
        """The id of each of a person's rows. It is stored when first given, and never given to another row.

        Each `series` is numbered on its own.
        """
        digests = {key: _digest(series, key) for key in keys}
        with self._database.reading() as connection:
            known = _stored(connection, list(digests.values()))
        if len(known) < len(digests):
            if self._database.is_read_only:
                raise StoreError("an OMOP export stores the ids that it gives, and this database is read-only")
            with self._database.writing() as connection:
                known = _number(connection, patient_id, digests, series)
        return {key: known[digest] for key, digest in digests.items()}

    def omop_person_ids(self, patient_ids: Sequence[str], series: str = "") -> list[int]:
        """The ids that these people have had, with those of everyone who is erased or has become an alias."""
        conditions = [_IS_GONE, *map(_ids.patient_id.in_, in_parts(patient_ids))]
        query = select(_ids.number).where(_ids.kind == f"{series}person")
        with self._database.reading() as connection:
            return sorted({number for each in conditions for number in connection.scalars(query.where(each))})


def _known(connection: Connection, patient_id: str, place: int) -> str:
    try:
        return person_of(connection, patient_id).id
    except UnknownPatientError as error:
        raise UnknownPatientError(f"patient number {place} of those given: {error}") from None


def _digest(series: str, key: RowKey) -> str:
    return hashlib.sha256(json.dumps([series, *key]).encode()).hexdigest()[:32]


def _stored(connection: Connection, digests: Sequence[str]) -> dict[str, int]:
    query = select(_ids.digest, _ids.number)
    rows = (row for part in in_parts(digests) for row in connection.execute(query.where(_ids.digest.in_(part))))
    return {row.digest: row.number for row in rows}


def _number(connection: Connection, patient_id: str, digests: Mapping[RowKey, str], series: str) -> dict[str, int]:
    # Two exports at once take turns on this row.
    connection.execute(insert_missing(connection, tables.settings).values(name="omop_ids", value="{}"))
    counters = _settings.name == "omop_ids"
    unused = json.loads(connection.execute(select(_settings.value).where(counters).with_for_update()).scalar_one())
    known = _stored(connection, list(digests.values()))
    new = {key: digest for key, digest in digests.items() if digest not in known}
    for table in dict.fromkeys(key.table for key in new):
        kind, keys = series + table, [key for key in new if key.table == table]
        if table == "person":
            # The patient's notes have since come from the warehouse, with its id.
            earlier = update(tables.omop_ids).where(_ids.kind == kind, _ids.patient_id == patient_id)
            connection.execute(earlier.values(patient_id=None, digest=None))
        numbers: dict[RowKey, int] = {}
        for key in keys:
            if key.own is not None and key.own not in numbers.values() and _claim(connection, kind, key):
                numbers[key] = key.own
        first = unused.get(kind, FIRST_ID)
        ahead = select(_ids.number).where(_ids.kind == kind, _ids.number.between(first, LAST_ID))
        taken = {*connection.scalars(ahead), *numbers.values()}
        free = (number for number in count(first) if number not in taken)
        for key in (key for key in keys if key not in numbers):
            numbers[key] = next(free)
            unused[kind] = numbers[key] + 1
        if unused.get(kind, 0) > LAST_ID + 1:
            raise StoreError(f"OMOP's {table} has no 32-bit id left")
        rows = [
            {"kind": kind, "number": number, "digest": new[key], "patient_id": patient_id, "own": number == key.own}
            for key, number in numbers.items()
        ]
        connection.execute(insert(tables.omop_ids), rows)
        known |= {new[key]: number for key, number in numbers.items()}
    connection.execute(update(tables.settings).where(counters).values(value=json.dumps(unused)))
    return known


def _claim(connection: Connection, kind: str, key: RowKey) -> bool:
    """Whether the warehouse's id is free. It is freed if its holder is gone, or if its note has left them."""
    row = (_ids.kind == kind, _ids.number == key.own)
    # After a merge is undone, a person takes their own id back.
    let_go = true() if key.parts == (str(key.own),) else _IS_GONE
    if key.table == "note":
        theirs = (_patients.person_id == _ids.patient_id, _notes.patient_id == _patients.patient_id)
        let_go = ~exists().where(*theirs, _notes.note_id == str(key.own), _notes.winner, _notes.status == "current")
    connection.execute(delete(tables.omop_ids).where(*row, _ids.own, let_go))
    return connection.scalar(select(_ids.number).where(*row)) is None
