import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from chartline.records.decision import Decision
from chartline.store import Browser
from tests.feeds.support import deliver, doc, emptied, line, link, merge, move, report, shown, views
from tests.formats.samples import cause, cda, document_reference
from tests.store.support import dump, labels


def record(text, patient="a", **fields):
    return {"patient_id": patient, "note_id": "1", "created_at": "2024-06-15", "text": text} | fields


def section(text):
    return f"<structuredBody><component><section><text>{text}</text></section></component></structuredBody>"


@pytest.mark.parametrize(
    ("first", "second", "filed_as"),
    [
        (doc("T02", 1, "Acne."), doc("T02", 1, "Gout.", "p^^^X^MR"), "p^^^X"),
        (doc("T02", 1, "Acne.", "p^^^H&1.1"), doc("T02", 1, "Gout.", "p^^^H&1.2"), "p^^^H"),
        (doc("T02", 1, "Acne."), doc("T02", 1, "Gout.", "p^^^&1.2", facility="X"), "p^^^1.2"),
        (doc("T02", 1, "Acne."), doc("T02", 1, "Gout.", "p^^^H^SS"), "p^^^H^SS"),
        (
            doc("T02", 1, "Acne.", "p^", born="19500101"),
            doc("T02", 1, "Gout.", "p^", born="19600101", facility="X"),
            "p^^^X",
        ),
        (
            cda(section("Acne.")).replace("007", "p"),
            cda(section("Gout.")).replace("007", "p").replace("1.3", "9"),
            "p^^^9",
        ),
        (
            document_reference("Acne.", subject={"identifier": {"system": "urn:a", "value": "p"}}),
            document_reference("Gout.", subject={"reference": "Patient?identifier=urn:b|p"}),
            "p^^^urn:b",
        ),
        (
            document_reference("Acne.", subject={"reference": "https://a.invalid/fhir/Patient/p"}),
            document_reference("Gout.", subject={"reference": "https://b.invalid/Patient/p"}),
            "p^^^b.invalid",
        ),
    ],
    ids=range(8),
)
def test_one_id_from_two_authorities_is_two_people(scratch, caplog, first, second, filed_as):
    deliver(scratch, first, second, second, first)
    assert shown(scratch) == {"p": "Acne.", filed_as: "Gout."}
    assert caplog.text.count("another authority") == 1


def test_each_authority_keeps_its_own_merges_and_the_facility_stands_in_for_it(store):
    deliver(store, doc("T02", 1, "Acne."), doc("T02", 1, "Gout.", "p^^^X^MR", facility="X"))
    deliver(store, doc("T02", 2, "Asthma.", "p^", "E", facility="X"), merge(3, "p^^^X^MR", "q^^^X^MR"))
    deliver(store, doc("T02", 4, "Anemia.", "p^", "F", facility="LAB"))
    assert shown(store) == {"p": "Acne.", "q": "Asthma. | Gout.", "p^^^LAB": "Anemia."}


@pytest.mark.parametrize("born", ["", "19500101"])
def test_joining_two_facilities_patients_on_an_id_alone_is_reported(scratch, caplog, born):
    deliver(scratch, doc("T02", 1, "Gout.", "1^^^", facility="A", born=born))
    deliver(scratch, doc("T02", 2, "Acne.", "1^^^", "E", facility="B", born=born))
    assert shown(scratch) == {"1": "Acne. | Gout."}
    assert ("the facility B sent an id" in caplog.text) == (not born)


def test_a_merge_across_authorities_is_refused():
    assert "not merged" in cause(merge(1, "a^^^X^MR", "b"))


def test_a_resent_merge_stays_undone_and_a_users_alias_outlasts_an_unlink(scratch, caplog):
    deliver(scratch, doc("T02", 1, "Acne.", "a"), merge(2, "a", "b"))
    scratch.undo([decision.id for decision in scratch.decisions()], "ana")
    deliver(scratch, merge(2, "a", "b"), merge(3, "a", "b"))
    assert shown(scratch) == {"a": "Acne."}
    scratch.alias("a", "b", "ana")
    deliver(scratch, link(4, "a", "b", "A37"))
    assert (shown(scratch), "still one person" in caplog.text) == ({"b": "Acne."}, True)


@pytest.mark.parametrize(
    ("own", "kind", "other"), [("a", "replaced-by", "b"), ("b", "replaces", "a"), ("a", "refer", "b")]
)
def test_a_fhir_link_is_a_merge(scratch, own, kind, other):
    links = [{"type": "seealso", "other": {"reference": "RelatedPerson/c"}}]
    links += [{"type": kind, "other": {"reference": f"Patient/{other}"}}]
    deliver(scratch, record("Acne."), record("Gout.", "c"), {"resourceType": "Patient", "id": own, "link": links})
    assert shown(scratch) == {"b": "Acne.", "c": "Gout."}


def test_merged_records_keep_both_notes_that_share_an_id_by_chance(scratch):
    deliver(scratch, record("Acne."), record("Gout.", "b"), record("Asthma.", "b", version=2))
    deliver(scratch, record("Anemia.", note_id="2"), record("Epilepsy.", "b", note_id="2", version=2))
    alias = scratch.alias("a", "b", "ana")
    assert shown(scratch) == {"b": "Acne. | Asthma. | Epilepsy."}
    scratch.undo([alias.id], "ana")
    assert shown(scratch) == {"a": "Acne. | Anemia.", "b": "Asthma. | Epilepsy."}


def test_a_decision_follows_its_note_to_the_new_id(scratch):
    deliver(scratch, doc("T02", 1, "Acne.", "a"))
    span = {"source": "EHR", "note_id": "D", "begin": 0, "end": 4}
    scratch.decide([Decision(kind="reject", patient_id="a", author="ana", **span)])
    deliver(scratch, merge(2, "a", "b"), doc("T08", 3, "Acne. Gout.", "b"))
    assert (labels(scratch, "b"), scratch.decisions()[0].state) == (["gout"], "active")


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([record("Acne.", version=2), record("Gout.", "b", moved_from="a")], {"b": "Gout."}),
        ([record("Acne."), record("", "b", moved_from="a", status="retracted", version=2)], {}),
        ([record("Acne.", confidentiality="restricted"), record("Acne.", "b", moved_from="a", version=2)], {}),
        (
            [
                record("Acne."),
                record("Gout.", "b", moved_from="a", version=2),
                record("Asthma.", moved_from="b", version=3),
                record("Anemia.", version=4),
            ],
            {"a": "Anemia."},
        ),
        (
            [record("Acne."), record("Gout.", "b", moved_from="a", version=2), record("Asthma.", version=3)],
            {"a": "Asthma.", "b": "Gout."},
        ),
    ],
)
def test_moved_from(scratch, history, expected):
    for order in (history, history[::-1]):
        deliver(emptied(scratch), *order)
        assert shown(scratch) == expected


def test_a_later_version_under_another_patient_is_reported_and_moves_nothing(scratch, caplog):
    for order in (
        [record("Acne."), record("Gout.", "b", version=2)],
        [record("Gout.", "b", version=2), record("Acne.")],
    ):
        caplog.clear()
        deliver(emptied(scratch), *order)
        assert (shown(scratch), "moved_from" in caplog.text) == ({"a": "Acne.", "b": "Gout."}, True)


def test_the_evidence_of_a_moved_note_opens_under_its_new_patient(store):
    deliver(store, doc("T02", 1, "Acne.", "a", visit="1", born="19500101"), move(2, "a", "b", visit="1"))
    ((mention,),) = (entry.mentions for entry in store.timeline("b").entries)
    (document,) = Browser(store).documents("b", {(mention.patient_id, mention.source, mention.note_id)}).values()
    assert (mention.patient_id, document.note.text, document.note.birth_date) == ("b", "Acne.", None)


MOVES = {
    "visit": [doc("T02", 1, "Acne.", "mistaken-id", visit="1"), move(2, "mistaken-id", "proper-id", visit="1")],
    "part": [
        report("F", 1, "Acne.", line("Gout.", "IMP"), patient="mistaken-id"),
        report("C", 2, line("Seen.", "IMP", "C"), patient="proper-id"),
    ],
    "moved_from": [record("Acne.", "mistaken-id"), record("Acne.", "proper-id", version=2, moved_from="mistaken-id")],
}


@pytest.mark.parametrize("how", MOVES)
def test_erasing_the_former_patient_leaves_a_moved_note_whole(store, how):
    deliver(store, *MOVES[how])
    before = shown(store)
    store.erase("mistaken-id")
    deliver(store, *MOVES[how])
    assert (shown(store), "mistaken-id" in json.dumps(dump(store))) == (before, False)


@pytest.mark.parametrize("how", MOVES)
def test_erasing_the_new_patient_takes_a_moved_note_for_good(store, how):
    deliver(store, *MOVES[how])
    store.erase("proper-id")
    deliver(store, *MOVES[how])
    assert shown(store) == {}
    assert not any(word in json.dumps(dump(store)) for word in ("Acne", "proper-id"))


def test_an_erasure_does_not_bar_another_authoritys_patient(store):
    deliver(store, doc("T02", 1, "Acne."))
    store.erase("p")
    deliver(store, doc("T02", 1, "Gout.", "p^^^X^MR"), doc("T02", 1, "Acne."))
    assert shown(store) == {"p^^^X": "Gout."}


def test_two_writers_never_miss_a_move_or_file_two_authorities_as_one(store):
    first = [doc("T02", 1, "Acne.", f"a{n}", str(n)) for n in range(15)]
    second = [doc("T08", 2, "Gout.", f"a{n}^^^X^MR", str(n)) for n in range(15)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda messages: deliver(store, *messages), (first, second)))
    assert (list(shown(store).values()), len(store.patient_ids())) == (["Gout."] * 15, 30)
    before = views(store)
    deliver(store, *first, *second)
    assert views(store) == before
