"""Keeps a second timeline for each person who has a restricted note, in the tables under the `restricted_` views.

The ordinary tables never hold anything from such a note, whoever writes.
"""

from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection, delete, insert, select

from chartline.store import tables

_own = tables.restricted_notes.c


def forget_twins(connection: Connection, patient_ids: Sequence[str]) -> None:
    # Every person who has rows in a twin is in this table, and few are.
    if connection.execute(delete(tables.restricted_notes).where(_own.person_id.in_(patient_ids))).rowcount:
        for twin in tables.TWINS.values():
            connection.execute(delete(twin).where(twin.c.person_id.in_(patient_ids)))


def write_twins(
    connection: Connection, person_id: str, restricted: Collection[int], derive_all: Callable[[], None]
) -> None:
    """`derive_all` writes the whole timeline to the ordinary tables. That is copied, and rolled back unseen."""
    forget_twins(connection, [person_id])
    if not restricted:
        return
    draft = connection.begin_nested()
    try:
        derive_all()
        derived = {
            twin: connection.execute(select(table).where(table.c.person_id == person_id)).mappings().all()
            for table, twin in tables.TWINS.items()
        }
    finally:
        draft.rollback()
    for twin, rows in derived.items():
        if rows:
            connection.execute(insert(twin), list(map(dict, rows)))
    listed = [{"revision_id": revision, "person_id": person_id} for revision in sorted(restricted)]
    connection.execute(insert(tables.restricted_notes), listed)
