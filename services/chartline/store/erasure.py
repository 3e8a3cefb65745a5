"""Removes a person, and remembers only enough to drop their notes from then on."""

import hmac
import secrets
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from chartline.records.errors import InputError
from chartline.records.note import storable
from chartline.store import tables
from chartline.store.database import in_parts, insert_missing
from chartline.store.deciding import now
from chartline.store.deriving import forget
from chartline.store.people import lock_people

_erasures, _settings, _decisions = tables.erasures.c, tables.settings.c, tables.decisions.c

_KEY = "erasure_key"


class Erasure(NamedTuple):
    patient_ids: tuple[str, ...]
    # Every revision counts.
    notes: int


def erased_among(connection: Connection, patient_ids: Iterable[str]) -> set[str]:
    key = _key(connection)
    hashes = {_hashed(key, patient_id): patient_id for patient_id in patient_ids} if key else {}
    query = select(_erasures.id_hash)
    found = (h for part in in_parts(list(hashes)) for h in connection.scalars(query.where(_erasures.id_hash.in_(part))))
    return {hashes[id_hash] for id_hash in found}


def erase(connection: Connection, patient_id: str) -> Erasure:
    """An id that is not stored is barred all the same, since its notes may be on their way. The caller writes alone."""
    (person,) = lock_people(connection, [storable(patient_id)])
    ids = person.patient_ids
    notes = connection.scalar(select(func.count()).where(tables.notes.c.patient_id.in_(ids)))
    forget(connection, ids)
    # An alias that was undone still names the person.
    connection.execute(delete(tables.decisions).where(_decisions.same_as.in_(ids)))
    for table in reversed(tables.metadata.sorted_tables):
        if "patient_id" in table.c:
            connection.execute(delete(table).where(table.c.patient_id.in_(ids)))
    connection.execute(insert_missing(connection, tables.settings).values(name=_KEY, value=secrets.token_hex(32)))
    key, batch = _key(connection) or "", {"batch": secrets.token_hex(8), "erased_at": now()}
    connection.execute(
        insert_missing(connection, tables.erasures), [{"id_hash": _hashed(key, i), **batch} for i in ids]
    )
    return Erasure(ids, notes or 0)


def undo_erasure(connection: Connection, patient_id: str) -> int:
    """Returns how many ids are let in again. Raises InputError if this one was not erased."""
    own = _erasures.id_hash == _hashed(_key(connection) or "", storable(patient_id))
    batch = connection.scalar(select(_erasures.batch).where(own))
    if batch is None:
        raise InputError("that patient has not been erased")
    return connection.execute(delete(tables.erasures).where(_erasures.batch == batch)).rowcount


def _key(connection: Connection) -> str | None:
    key: str | None = connection.scalar(select(_settings.value).where(_settings.name == _KEY))
    return key


def _hashed(key: str, patient_id: str) -> str:
    return hmac.new(key.encode(), patient_id.encode(), "sha256").hexdigest()
