"""Reading a 100-note patient among 1,000 and among 100,000 notes: python -m benchmarks.reading_a_patient"""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from statistics import median
from time import perf_counter

from sqlalchemy import literal, select

from benchmarks.long_record import corpus_sentences, long_record
from chartline.records.document import Document
from chartline.store import Store, open_store, tables
from chartline.vocabulary import load_vocabulary

TARGET = 2.0
RECORD = 100


def fill(store: Store, record: list[Document], notes: int) -> None:
    """The other patients are copies, made in SQL. The patient's own notes arrive evenly among them, as in life."""
    store.save([replace(document, note=replace(document.note, patient_id="model")) for document in record])
    others, made = notes // RECORD - 2, 0
    for position, document in enumerate(record, 1):
        with store.database.writing() as connection:
            while made < others * position // RECORD:
                made += 1
                _copy_patient(connection, made)
        store.save([document])


def _copy_patient(connection, number: int) -> None:
    name, offset = literal(f"other-{number}"), number * 1000
    for table in (tables.patients, tables.notes, tables.annotations, tables.mentions, tables.entries):
        changes = {"patient_id": name, "person_id": name}
        changes |= {c.name: c + offset for c in table.c if c.name in ("id", "revision_id")}
        changes |= {c.name: c + name for c in table.c if c.name == "entry_id" or c is tables.entries.c.id}
        owner = next((table.c[n] for n in ("person_id", "patient_id") if n in table.c), None)
        if table is tables.patients or table is tables.notes:
            owner = table.c.patient_id
        own = table.c.revision_id <= RECORD if owner is None else owner == "model"
        rows = select(*(changes.get(column.name, column) for column in table.c)).where(own)
        connection.execute(table.insert().from_select(list(table.c), rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, nargs=2, default=(1000, 100_000))
    parser.add_argument("--sentences", type=int, default=4)
    arguments = parser.parse_args()
    record = list(islice(long_record("other-5-read", corpus_sentences(), arguments.sentences), RECORD))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stores = {}
        for notes in arguments.notes:
            stores[notes] = stack.enter_context(open_store(f"sqlite:///{folder}/{notes}.db", load_vocabulary()))
            fill(stores[notes], record, notes)
        seconds = {notes: [] for notes in stores}
        # In turn, so that whatever else the machine does falls on both.
        for _ in range(31):
            for notes, store in stores.items():
                started = perf_counter()
                entries = store.timeline("other-5-read").entries
                seconds[notes].append(perf_counter() - started)
    small, large = (median(times) for times in seconds.values())
    print(f"{len(entries)} entries: {small * 1000:.1f} ms among {arguments.notes[0]:,} notes, ", end="")
    print(f"{large * 1000:.1f} ms among {arguments.notes[1]:,}; ratio {large / small:.2f} (target {TARGET})")
    sys.exit(large / small > TARGET)


if __name__ == "__main__":
    main()
