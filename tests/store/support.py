from sqlalchemy import select, text

from chartline.formats.timelines.text import to_json
from chartline.records.entry import Filters
from chartline.store import tables


def labels(store, patient_id="p", **filters):
    return [entry.label for entry in store.timeline(patient_id, Filters(**filters)).entries]


def as_bytes(store, patient_id="p"):
    return to_json(store.timeline(patient_id, Filters(all=True)))


def rows(store, query):
    with store.database.reading() as connection:
        return [tuple(row) for row in connection.execute(text(query))]


def dump(store):
    """Every row of every table."""
    with store.database.reading() as connection:
        return {t.name: sorted(map(repr, connection.execute(select(t)))) for t in tables.metadata.sorted_tables}
