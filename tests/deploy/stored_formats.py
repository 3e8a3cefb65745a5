"""`python -m tests.deploy.stored_formats` keeps this release's database and Avro messages, for later ones to open.

Run it once for each release, after copying the schemas to schemas/released/. Never change an earlier release's folder.
"""

import gzip
import json
import tempfile
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path

from chartline.records.decision import Decision
from chartline.records.entry import Filters
from chartline.records.errors import InputError
from chartline.store import Store, open_store
from chartline.streaming.codec import encode
from chartline.streaming.dead_letters import DeadLetter
from chartline.streaming.steps import TimelineChanged
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import written
from tests.streaming.test_codec import DOCUMENT, ENCODED_NOTE, NOTE

RELEASED = Path(__file__).with_name("released")

LETTER = DeadLetter(
    stage="segmentation",
    cause="the stage failed 3 times",
    topic="chartline.notes",
    partition=1,
    offset=2**40,
    failed_at=7,
    received_at=5,
    value=ENCODED_NOTE,
    headers={"chartline.received_at": b"5"},
)
RECORDS = (NOTE, DOCUMENT, LETTER, TimelineChanged("p1", 9))


def plain(value):
    return json.loads(json.dumps(value, default=bytes.hex))


def fill(store: Store) -> None:
    """A row in every table of stored truth, and every way in which a note is kept out of a timeline."""
    english = partial(written, patient_id="007")
    store.save(
        [
            english("2024-06-15", "{Colonoscopy|T b in:t} on {3/12/2024|date 2024-03-12 #t}. Has {fever|P o}."),
            english("2024-07-01", "Has a {rash|P o}."),
            english("2024-07-01", "Has a {cough|P o}.", version=2, metadata={"ward": "é"}),
            english("2024-08-01", "Has {gout|P o}.", status="retracted"),
            english("2024-09-01", "Has {asthma|P o}.", confidentiality="restricted"),
            written("2024-05-02", "{Mastectomie|R b in:t} en {2019|date 2019 #t}.", "fr", patient_id="7", source="lab"),
            written("2024-01-01", "Has {fever|P o}.", patient_id="gone"),
        ]
    )
    fever = {"patient_id": "007", "note_id": "2024-06-15", "begin": 30, "end": 35}
    store.decide([Decision(kind="correct", author="reviewer", changes={"date": "2024-05"}, **fever)])
    store.alias("7", "007", "reviewer")
    store.erase("gone")


def facts(store: Store) -> dict:
    """What no later rule of merging may change."""
    entries = store.timeline("7", Filters(all=True)).entries
    kept = ("concept", "polarity", "review")
    try:
        store.alias("gone", "007", "reviewer")
    except InputError as refusal:
        erased = "erased" in str(refusal)
    return plain(
        {
            "erased": erased,
            "notes": [asdict(note) for note in store.outdated("no bundle")[1]],
            "decisions": [asdict(decision) for decision in store.decisions()],
            "entries": {
                entry.mentions[0].text: {name: getattr(entry, name) for name in kept}
                | {"date": entry.date if entry.date_basis == "stated" else None}
                for entry in entries
            },
        }
    )


def keep(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        with open_store(f"sqlite:///{scratch}/database", load_vocabulary()) as store:
            fill(store)
            expected = {"database": facts(store)}
        (folder / "database.sqlite.gz").write_bytes(gzip.compress(Path(scratch, "database").read_bytes(), mtime=0))
    for record in RECORDS:
        (folder / f"{type(record).__name__}.message").write_bytes(encode("topic", "key", record).value)
        expected[type(record).__name__] = plain(asdict(record))
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    keep(RELEASED / version("chartline"))
