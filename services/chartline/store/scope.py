"""Limits a store to a list of patients. A person is on the list if any of their ids is."""

import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Connection, Text, func, literal, select, true

from chartline.records.note import storable
from chartline.store import tables
from chartline.store.errors import NotAllowedError
from chartline.store.people import ids_of_person


def is_allowed(connection: Connection, listed: frozenset[str] | None, patient_id: str) -> bool:
    if listed is None or patient_id in listed:
        return True
    return not listed.isdisjoint(connection.scalars(ids_of_person(storable(patient_id))).all())


def check_allowed(connection: Connection, listed: frozenset[str] | None, patient_ids: Iterable[str | None]) -> None:
    """Raises NotAllowedError, whether or not the patient is stored, so that it tells nothing of them."""
    for patient_id in patient_ids:
        if patient_id is not None and not is_allowed(connection, listed, patient_id):
            raise NotAllowedError(patient_id)


def among_listed(person_id: ColumnElement[Any], listed: frozenset[str] | None, is_sqlite: bool) -> ColumnElement[bool]:
    """A condition on a column of persons' ids. The list is one parameter, since it may be long."""
    if listed is None:
        return true()
    names, own = sorted(map(storable, listed)), tables.patients.alias().c
    if is_sqlite:
        values = select(func.json_each(json.dumps(names)).table_valued("value").c.value)
    else:
        values = select(func.unnest(literal(names, ARRAY(Text))))
    return person_id.in_(select(own.person_id).where(own.patient_id.in_(values)))
