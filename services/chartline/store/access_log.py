"""Who read or changed which patient, and when. It holds ids and never a note's words.

Each row's hash covers the row before it. The hashes cover a patient's and a note's ids only through keyed hashes, so
that erasure can blank the ids and leave the chain whole.
"""

import json
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, select, update

from chartline.records.decision import Decision
from chartline.records.note import LONGEST_ID, storable
from chartline.store import tables
from chartline.store.database import insert_missing
from chartline.store.deciding import now
from chartline.store.erasure import erased_among, hashed, id_key, made_id_key
from chartline.store.people import ids_of_person
from chartline.store.store import Store

_log, _settings, _erasures = tables.access_log.c, tables.settings.c, tables.erasures.c

ERASE = "erase"
# The setting that names the newest row, as its id, a colon and its hash.
_HEAD, _EMPTY = "access_log_head", "0:"
_CHAINED = ("id", "accessed_at", "user_name", "address", "action", "patient_hash", "note_hash")
_ROWS_AT_ONCE = 5000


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
    # Null once the patient is erased, and where the action is about no patient.
    patient_id: str | None
    source: str | None
    note_id: str | None
    patient_hash: str | None


class Verification(NamedTuple):
    records: int
    # The newest row's id and hash. Kept elsewhere, it shows later that the rows up to it were not rewritten.
    head: str
    faults: list[str]


class AccessLog:
    """Thread-safe. Every method blocks, and raises OutageError while the database is away."""

    def __init__(self, store: Store) -> None:
        self._database = store.database
        # Threads that queue here take their turn at once, where SQLite would have them sleep and retry.
        self._turn = threading.Lock()

    def record(self, user_name: str, address: str, action: str, subjects: Iterable[Subject | None]) -> None:
        """Writes a row for each subject. None stands for no patient. An erased patient gets only their hash."""
        subjects = list(dict.fromkeys(subjects))
        if not subjects:
            return
        common = {"user_name": storable(user_name), "address": address, "action": action}
        with self._turn, self._database.writing() as connection:
            last_id, chain = _locked_head(connection)
            key, rows = made_id_key(connection), []
            erased = erased_among(connection, {storable(subject.patient_id) for subject in subjects if subject})
            common["accessed_at"] = now()
            for number, subject in enumerate(subjects, last_id + 1):
                row = {"id": number, **common, **_named(key, subject)}
                if row["patient_id"] in erased:
                    row |= dict.fromkeys(("patient_id", "source", "note_id"))
                chain = _link(chain, row)
                rows.append(row | {"chain": chain})
            connection.execute(insert(tables.access_log), rows)
            head = update(tables.settings).where(_settings.name == _HEAD)
            connection.execute(head.values(value=f"{last_id + len(rows)}:{chain}"))

    def latest(
        self, limit: int, patient_id: str | None = None, user_name: str | None = None, before: int | None = None
    ) -> list[AccessRecord]:
        """Newest first. A patient's records include those of their aliases, erased or not."""
        query = select(*(_log[field.name] for field in fields(AccessRecord))).order_by(_log.id.desc()).limit(limit)
        if user_name is not None:
            query = query.where(_log.user_name == storable(user_name))
        if before is not None:
            query = query.where(_log.id < before)
        with self._database.reading() as connection:
            if patient_id is not None:
                query = query.where(_log.patient_hash.in_(_hashes_of_person(connection, storable(patient_id))))
            return [AccessRecord(**row) for row in connection.execute(query).mappings()]

    def verify(self, earlier_head: str | None = None) -> Verification:
        """Checks every row against the one before it, and that `earlier_head` is still among them."""
        faults, count, last_id, chain = list[str](), 0, 0, ""
        with self._database.reading() as connection:
            key = id_key(connection) or ""
            erased = set(connection.scalars(select(_erasures.id_hash)))
            erased.update(connection.scalars(select(_log.patient_hash).where(_log.action == ERASE)))
            query = select(tables.access_log).order_by(_log.id).execution_options(yield_per=_ROWS_AT_ONCE)
            is_found = earlier_head in (None, _EMPTY)
            for row in connection.execute(query).mappings():
                if _link(chain, row) != row["chain"]:
                    missing = ", or records before it were removed" if row["id"] != last_id + 1 else ""
                    faults.append(f"record {row['id']} was changed{missing}")
                elif not _ids_agree(key, row, erased):
                    faults.append(f"the patient or note of record {row['id']} was changed")
                count, last_id, chain = count + 1, row["id"], row["chain"]
                is_found = is_found or earlier_head == f"{last_id}:{chain}"
            head = connection.scalar(select(_settings.value).where(_settings.name == _HEAD)) or _EMPTY
        if head != f"{last_id}:{chain}":
            faults.append(f"records after {last_id} were removed, or the newest was changed")
        if not is_found:
            faults.append("the log no longer holds that head: it was cut short or rewritten, or is another database's")
        return Verification(count, f"{last_id}:{chain}", faults)


def subjects_of(decisions: Sequence[Decision]) -> list[Subject]:
    notes = [Subject(d.patient_id, d.source, d.note_id) for d in decisions if d.note_id is not None]
    return notes + [Subject(name) for d in decisions if d.same_as for name in (d.patient_id, d.same_as)]


def _locked_head(connection: Connection) -> tuple[int, str]:
    query = select(_settings.value).where(_settings.name == _HEAD).with_for_update()
    if (head := connection.scalar(query)) is None:
        connection.execute(insert_missing(connection, tables.settings).values(name=_HEAD, value=_EMPTY))
        head = connection.execute(query).scalar_one()
    last_id, _, chain = head.partition(":")
    return int(last_id), chain


def _named(key: str, subject: Subject | None) -> dict[str, str | None]:
    given = (subject.patient_id, subject.source, subject.note_id) if subject else (None, None, None)
    # A refused request may name anything as an id.
    patient_id, source, note_id = (name and storable(name)[: 2 * LONGEST_ID] for name in given)
    return {
        "patient_id": patient_id,
        "source": source,
        "note_id": note_id,
        "patient_hash": None if patient_id is None else hashed(key, patient_id),
        "note_hash": None if source is None and note_id is None else hashed(key, json.dumps([source, note_id])),
    }


def _link(previous: str | None, row: Mapping[Any, Any]) -> str:
    return sha256(json.dumps([previous, *(row[name] for name in _CHAINED)]).encode()).hexdigest()


def _ids_agree(key: str, row: Mapping[Any, Any], erased: set[str]) -> bool:
    if row["patient_id"] is None:
        is_blank = row["source"] is None and row["note_id"] is None
        return is_blank and (row["patient_hash"] is None or row["patient_hash"] in erased)
    named = _named(key, Subject(row["patient_id"], row["source"], row["note_id"]))
    return all(row[name] == value for name, value in named.items())


def _hashes_of_person(connection: Connection, patient_id: str) -> set[str]:
    key = id_key(connection) or ""
    own = {hashed(key, name) for name in (patient_id, *connection.scalars(ids_of_person(patient_id)))}
    batches = select(_erasures.batch).where(_erasures.id_hash.in_(own))
    return own | set(connection.scalars(select(_erasures.id_hash).where(_erasures.batch.in_(batches))))
