"""Who read or changed which patient, and when. It holds ids and never a note's words."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import insert, select

from chartline.records.note import storable
from chartline.store import tables
from chartline.store.deciding import now
from chartline.store.erasure import erased_among
from chartline.store.store import Store

_log, _patients = tables.access_log.c, tables.patients.c


@dataclass(frozen=True, slots=True)
class Subject:
    """A patient, or one of their notes."""

    patient_id: str
    source: str | None = None
    note_id: str | None = None


@dataclass(frozen=True, slots=True)
class AccessRecord:
    id: int
    accessed_at: str
    user_name: str
    address: str
    action: str
    patient_id: str
    source: str | None
    note_id: str | None


class AccessLog:
    """Thread-safe. Both methods block, and raise OutageError while the database is away."""

    def __init__(self, store: Store) -> None:
        self._database = store.database
        # Threads that queue here take their turn at once, where SQLite would have them sleep and retry.
        self._writers = threading.Semaphore(1 if store.database.is_sqlite else 8)

    def record(self, user_name: str, address: str, action: str, subjects: Iterable[Subject]) -> None:
        """The id of an erased patient is not written again."""
        subjects = list(dict.fromkeys(subjects))
        if not subjects:
            return
        common = {"accessed_at": now(), "user_name": user_name, "address": address, "action": action}
        with self._writers, self._database.writing() as connection:
            erased = erased_among(connection, {subject.patient_id for subject in subjects})
            rows = [
                common | {"patient_id": subject.patient_id, "source": subject.source, "note_id": subject.note_id}
                for subject in subjects
                if subject.patient_id not in erased
            ]
            if rows:
                connection.execute(insert(tables.access_log), rows)

    def latest(self, limit: int, patient_id: str | None = None, user_name: str | None = None) -> list[AccessRecord]:
        """Newest first. A patient's records include those of their aliases."""
        query = select(tables.access_log).order_by(_log.id.desc()).limit(limit)
        if patient_id is not None:
            patient_id = storable(patient_id)
            person = select(_patients.person_id).where(_patients.patient_id == patient_id).scalar_subquery()
            aliases = select(_patients.patient_id).where(_patients.person_id == person)
            query = query.where((_log.patient_id == patient_id) | _log.patient_id.in_(aliases))
        if user_name is not None:
            query = query.where(_log.user_name == storable(user_name))
        with self._database.reading() as connection:
            return [AccessRecord(**row) for row in connection.execute(query).mappings()]
