"""A folder of documents that is moved and ingested again keeps one note for each file."""

import json
from dataclasses import replace

import pytest

from chartline.formats.reading import ReadOptions, read_notes
from chartline.records.decision import Decision
from tests.feeds.support import annotated, deliver, shown
from tests.store.support import rows

OPTIONS = ReadOptions(patient_id="p", created_at="2024-03-01")


def write(folder, **texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return folder


def ingest(store, folder, **changes):
    notes = [replace(note, **changes) for note in read_notes([folder], OPTIONS)]
    store.save([annotated(note) for note in store.unseen(notes, "first")])


def ids(store):
    return sorted(rows(store, "SELECT note_id FROM patient_notes"))


@pytest.mark.parametrize("first", [{}, {"metadata": {}}], ids=["this release", "0.1.0"])
def test_a_moved_file_keeps_its_id_and_a_later_edit_replaces_it(store, tmp_path, first):
    folder = write(tmp_path / "in", letter="Gout.", scan="Asthma.")
    ingest(store, folder, **first)
    before = ids(store)
    assert store.unseen(list(read_notes([folder], OPTIONS)), "first") == []
    for place in ("done", "archive"):
        ingest(store, folder := folder.rename(tmp_path / place))
        assert (shown(store), ids(store)) == ({"p": "Asthma. | Gout."}, before)
    ingest(store, write(folder, letter="Acne."))
    assert (shown(store), ids(store)) == ({"p": "Acne. | Asthma."}, before)


def test_a_decision_outlasts_the_move(store, tmp_path):
    ingest(store, folder := write(tmp_path / "in", letter="Gout."))
    ((note_id,),) = ids(store)
    store.decide([Decision(kind="reject", author="reviewer", patient_id="p", note_id=note_id, begin=0, end=4)])
    ingest(store, folder.rename(tmp_path / "done"))
    assert rows(store, "SELECT review FROM timeline_entries") == [("rejected",)]


def test_files_of_one_name_with_other_texts_or_dates_all_stay(scratch, tmp_path):
    ingest(scratch, write(tmp_path / "a", letter="Gout."))
    ingest(scratch, write(tmp_path / "b", letter="Acne."))
    ingest(scratch, write(tmp_path / "c", letter="Gout."), created_at="2024-04-01")
    assert shown(scratch) == {"p": "Acne. | Gout. | Gout."}


def test_a_senders_own_ids_are_never_taken_for_a_files(scratch):
    note = {"patient_id": "p", "created_at": "2024-03-01", "text": "Gout."}
    deliver(scratch, *(json.dumps(note | {"note_id": f"note-0000000{n}"}) for n in (1, 2)))
    assert shown(scratch) == {"p": "Gout. | Gout."}
