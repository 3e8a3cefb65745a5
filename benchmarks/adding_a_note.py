"""Storing one more note of a long record, against rebuilding it: python -m benchmarks.adding_a_note [--db URL]"""

import argparse
import sys
import tempfile
from itertools import islice
from statistics import median
from time import perf_counter, process_time

from benchmarks.long_record import corpus_sentences, long_record
from chartline.records.entry import Filters
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary

TARGET = 0.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="an empty database; by default a temporary SQLite file")
    parser.add_argument("--notes", type=int, default=2000)
    parser.add_argument("--sentences", type=int, default=20)
    parser.add_argument("--cpu", action="store_true", help="count processor time, for SQLite on a busy machine")
    arguments = parser.parse_args()
    clock = process_time if arguments.cpu else perf_counter
    record = long_record("long", corpus_sentences(), arguments.sentences)
    with (
        tempfile.TemporaryDirectory() as folder,
        open_store(arguments.db or f"sqlite:///{folder}/bench.db", load_vocabulary()) as store,
    ):
        store.save(list(islice(record, arguments.notes)))
        additions = []
        for document in islice(record, 11):
            started = clock()
            store.save([document])
            additions.append(clock() - started)
        before, started = store.timeline("long", Filters(all=True)), clock()
        store.rebuild("long")
        rebuild = clock() - started
        if store.timeline("long", Filters(all=True)) != before:
            sys.exit("the rebuilt timeline differs")
    ratio = median(additions) / rebuild
    print(f"{sum(len(entry.mentions) for entry in before.entries)} mentions in {len(before.entries)} entries")
    print(f"one more note: first {additions[0]:.2f} s, median {median(additions):.2f} s, most {max(additions):.2f} s")
    print(f"rebuild: {rebuild:.1f} s; ratio {ratio:.3f} (target {TARGET})")
    sys.exit(ratio > TARGET)


if __name__ == "__main__":
    main()
