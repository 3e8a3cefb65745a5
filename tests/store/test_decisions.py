from dataclasses import replace
from pathlib import Path

import pytest

from chartline.records.decision import Decision
from chartline.records.errors import InputError
from chartline.store import UnknownPatientError, open_store
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import written
from tests.store.support import as_bytes, dump, labels, rows

NOTE = written("2024-06-15", "Has {fever|P o} and had a {CT|T b}. Rash too.", note_id="n")


def on(words, kind, **changes):
    begin = NOTE.note.text.index(words)
    span = {"note_id": "n", "begin": begin, "end": begin + len(words)}
    return Decision(kind=kind, patient_id="p", author="ana", changes=changes, **span)


@pytest.fixture
def store(store):
    store.save([NOTE])
    return store


def entry(store, concept):
    return next(entry for entry in store.timeline("p").entries if entry.concept == concept)


def test_a_rejection_hides_an_entry_until_it_is_undone(store):
    before = as_bytes(store)
    (made,) = store.decide([on("fever", "reject")])
    assert (made.quote, labels(store), labels(store, all=True)) == ("fever", ["CT"], ["fever", "CT"])
    assert rows(store, "SELECT label FROM patient_facts") == [("CT",)]
    store.undo([made.id], "ben")
    assert as_bytes(store) == before
    assert [(d.state, d.author, d.undone_by) for d in store.decisions("p")] == [("undone", "ana", "ben")]


def test_corrections_and_confirmations(store):
    store.decide([on("CT", "correct", date="2023-02", concept="mri", laterality="left"), on("fever", "confirm")])
    scan = entry(store, "mri")
    assert (scan.date, scan.latest, scan.laterality, scan.review) == ("2023-02", "2023-02-28", "left", "corrected")
    assert entry(store, "fever").review == "confirmed"
    store.decide([on("fever", "correct", polarity="neg"), on("Rash", "correct", category="problem", concept="rash")])
    assert labels(store) == ["MRI", "rash"]


def test_a_corrected_onset_beats_every_note(store):
    notes = [
        written(f"202{n}-01-01", "{Gout|P bo from:t} since {2015|date 2015 #t}.", patient_id="q") for n in (1, 2, 3)
    ]
    store.save(notes)
    span = {"patient_id": "q", "note_id": "2023-01-01", "begin": 0, "end": 4}
    store.decide([replace(on("CT", "correct", date="2022-06"), **span)])
    (gout,) = store.timeline("q").entries
    assert (gout.date, [(c.value, c.reason) for c in gout.conflicts]) == ("2022-06", [("2015", "corrected")])


def test_a_decision_survives_a_new_model_and_a_moved_span_and_goes_stale_with_its_text(store):
    store.decide([on("fever", "reject")])
    store.save([written("2024-06-15", "{Has fever|P o} and had a {CT|T b}. Rash too.", bundle="second", note_id="n")])
    assert labels(store) == ["CT"]
    store.save([written("2024-06-15", "Seen. Has {fever|P o} and had a {CT|T b}. Rash too.", note_id="n", version=2)])
    assert (labels(store), store.decisions()[0].state) == (["CT"], "active")
    store.save([written("2024-06-15", "Has {cough|P o} and had a {CT|T b}.", note_id="n", version=3)])
    assert (labels(store), store.decisions()[0].state) == (["cough", "CT"], "stale")


def test_the_words_of_a_note_that_was_retracted_are_not_listed(store):
    store.decide([on("fever", "confirm")])
    store.save([replace(NOTE, note=replace(NOTE.note, version=2, status="retracted"))])
    assert [(d.quote, d.leading, d.trailing, d.state) for d in store.decisions()] == [(None, "", "", "stale")]


@pytest.mark.parametrize(
    ("decision", "cause"),
    [
        (replace(on("CT", "reject"), author=" "), "signed"),
        (replace(on("CT", "reject"), note_id="other"), "no such note"),
        (replace(on("CT", "reject"), end=999), "beyond"),
        (replace(on("CT", "reject"), end=0), "span"),
        (on("CT", "correct"), "changes one or more"),
        (on("CT", "correct", date="2024-13"), "'date' must be"),
        (on("CT", "correct", laterality="up"), "left, right"),
        (on("CT", "correct", concept="zorblax"), "no such concept"),
        (on("CT", "correct", text="x"), "only these fields"),
        (Decision(kind="alias", patient_id="p", same_as="p", author="ana"), "two different"),
    ],
)
def test_a_bad_decision_is_refused_with_those_beside_it(decision, cause):

    with open_store("sqlite://", load_vocabulary()) as store:
        store.save([NOTE])
        with pytest.raises(InputError, match=cause):
            store.decide([on("fever", "reject"), decision])
        assert store.decisions() == []


def test_an_alias_joins_two_records_and_notes_keep_their_ids(store):
    before = as_bytes(store)
    made = store.alias("temp", "p", "ana")
    assert store.save([written("2024-06-16", "{Fever|P o}.", note_id="n", patient_id="temp")]) == ["p", "temp"]
    assert as_bytes(store, "temp") == as_bytes(store)
    assert [mention.patient_id for mention in entry(store, "fever").mentions] == ["p", "temp"]
    assert rows(store, "SELECT DISTINCT patient_id FROM timeline_entries") == [("p",)]
    assert (store.timeline("p").aliases, store.patient_ids()) == (("temp",), ["p"])
    store.undo([made.id], "ana")
    assert (as_bytes(store), labels(store, "temp")) == (before, ["fever"])


def test_undoing_one_link_of_a_chain_of_aliases_splits_it_there(store):
    _, link, _ = (store.alias(*pair, "ana") for pair in (("a", "b"), ("b", "c"), ("c", "p")))
    assert store.timeline("a").patient_id == "p"
    store.undo([link.id], "ana")
    assert store.patient_ids() == ["b", "p"]


def test_erasure_leaves_no_trace_and_drops_notes_until_undone(store, url):
    secret = written("2024-06-15", "{Zorblaxitis|P o}.", note_id="n", patient_id="secret-1")
    twin = replace(secret, note=replace(secret.note, patient_id="secret-2"))
    store.save([secret, twin, replace(secret, note=replace(secret.note, version=2))])
    store.alias("secret-2", "secret-1", "ana")
    store.undo([store.alias("p", "secret-1", "ana").id], "ana")
    store.decide([replace(on("Has", "confirm"), patient_id="secret-1", end=11)])
    kept = as_bytes(store)
    assert store.erase("secret-2") == (("secret-1", "secret-2"), 3)
    assert (store.save([secret, twin]), store.unseen([secret.note], "first")) == ([], [])
    with pytest.raises(InputError, match="erased"):
        store.alias("secret-1", "p", "ana")
    stored = repr(dump(store)).encode()
    if url.startswith("sqlite"):
        stored += b"".join(file.read_bytes() for file in Path(url.removeprefix("sqlite:///")).parent.iterdir())
    assert b"secret-" not in stored
    assert b"orblax" not in stored
    assert as_bytes(store) == kept
    with pytest.raises(UnknownPatientError):
        store.timeline("secret-1")
    assert store.undo_erasure("secret-1") == 2
    assert store.save([twin]) == ["secret-2"]
    with pytest.raises(InputError, match="not been erased"):
        store.undo_erasure("secret-1")
