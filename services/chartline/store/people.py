"""Patient ids, the people that they stand for, and the locks that keep two writers off one person."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, select, update

from chartline.records.note import storable
from chartline.store import tables
from chartline.store.database import in_parts, insert_missing
from chartline.store.errors import UnknownPatientError

_patients, _decisions = tables.patients.c, tables.decisions.c


class Person(NamedTuple):
    id: str
    # Sorted, and with `id` among them.
    patient_ids: tuple[str, ...]
    derived_with: str | None


def person_of(connection: Connection, patient_id: str) -> Person:
    """Raises UnknownPatientError."""
    own = select(_patients.person_id).where(_patients.patient_id == storable(patient_id)).scalar_subquery()
    rows = connection.execute(select(tables.patients).where(_patients.person_id == own)).all()
    if not rows:
        raise UnknownPatientError("no note of that patient is stored: check the id and --db")
    head = next(row for row in rows if row.patient_id == row.person_id)
    return Person(head.person_id, tuple(sorted(r.patient_id for r in rows)), head.derived_with)


def ids_of_person(patient_id: str) -> Select[Any]:
    """A query for this id and its aliases."""
    person = select(_patients.person_id).where(_patients.patient_id == patient_id).scalar_subquery()
    return select(_patients.patient_id).where(_patients.person_id == person)


def lock_people(connection: Connection, patient_ids: Iterable[str]) -> list[Person]:
    """Blocks until no other writer holds any of them. Every writer goes in the same order, so none deadlocks."""
    ids = sorted(set(patient_ids))
    if ids:
        new = [{"patient_id": patient_id, "person_id": patient_id} for patient_id in ids]
        connection.execute(insert_missing(connection, tables.patients), new)
    # Aliases change only while nobody else writes.
    lookup = select(_patients.person_id)
    people = {
        name for part in in_parts(ids) for name in connection.scalars(lookup.where(_patients.patient_id.in_(part)))
    }
    for person_id in sorted(people) if connection.dialect.name != "sqlite" else ():
        connection.execute(lookup.where(_patients.patient_id == person_id).with_for_update())
    return [person_of(connection, person_id) for person_id in sorted(people)]


def regroup(connection: Connection, patient_ids: Sequence[str]) -> list[Person]:
    """File these ids, which must be all those of their people, as the aliases in force now say."""
    in_force = (_decisions.kind == "alias", _decisions.undone_at.is_(None), _decisions.patient_id.in_(patient_ids))
    aliases = connection.execute(select(_decisions.patient_id, _decisions.same_as).where(*in_force)).all()
    together = {patient_id: frozenset([patient_id]) for patient_id in patient_ids}
    for alias, kept in aliases:
        joined = together[alias] | together[kept]
        together |= dict.fromkeys(joined, joined)
    retired = defaultdict(bool, {alias: True for alias, _ in aliases})
    heads = {group: min(group, key=lambda name: (retired[name], name)) for group in together.values()}
    for group, head in heads.items():
        filed = update(tables.patients).where(_patients.patient_id.in_(group))
        connection.execute(filed.values(person_id=head, derived_with=None))
    return [person_of(connection, head) for head in sorted(heads.values())]
