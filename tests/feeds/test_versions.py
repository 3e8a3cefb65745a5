import gzip
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest

from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.cli.running import run, timeline
from tests.feeds.cases import FINAL
from tests.feeds.support import annotated, deliver, doc, emptied, line, link, report, shown
from tests.feeds.test_identity import record
from tests.formats.samples import document_reference, read
from tests.store.support import rows

BARE = record("", status="retracted")
EDITED, NEXT = record("Acne.", version=2, updated_at="2024-07-01"), record("Gout.", version=3)


def version(text, number, day=None, **fields):
    updated = {"lastUpdated": f"2024-07-{day:02}T00:00:00Z"} if day else {}
    return document_reference(text, meta={"versionId": number} | updated, **fields)


def related(code, **target):
    return [{"code": code, "target": target}]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([EDITED, BARE], {}),
        ([EDITED, BARE, EDITED, record("Asthma.", version=2)], {}),
        ([EDITED, BARE, NEXT], {"a": "Gout."}),
        ([EDITED, BARE, NEXT] * 2, {"a": "Gout."}),
        ([EDITED, BARE, NEXT, BARE], {}),
        ([EDITED, BARE | {"version": 1}], {"a": "Acne."}),
    ],
)
def test_a_bare_retraction_wins_over_what_was_received_before_it(scratch, history, expected):
    deliver(scratch, *history)
    assert shown(scratch) == expected


NAME = {"system": "urn:a", "value": "1"}


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([record("Acne.", "007", confidentiality="restricted"), record("Gout.", "007", version=2)], ""),
        (
            [
                record("Acne.", "007 ", confidentiality="restricted"),
                record("Gout.", "007", version=2, confidentiality="normal"),
            ],
            "Gout.",
        ),
        ([version("Acne.", "9"), version("Gout.", "10")], "Gout."),
        ([version("Acne.", "99", 1), version("Gout.", "5", 2), version("Asthma.", "x", 3)], "Asthma."),
        ([version("Acne.", "1", 1), version("Acne.", "2", 2, status="superseded")], ""),
        ([version("Acne.", "1", 1, status="entered-in-error"), version("Gout.", "2", 2)], "Gout."),
        (
            [
                version("Acne.", "1", id="a", identifier=[NAME]),
                version("Anemia.", "1", id="1"),
                version("Asthma.", "1", id="b"),
                version(
                    "Gout.",
                    "1",
                    relatesTo=related("replaces", identifier=NAME)
                    + related("replaces", reference="DocumentReference/b"),
                ),
            ],
            "Anemia. | Gout.",
        ),
        (
            [
                version("Acne.", "1", 1, masterIdentifier=NAME),
                version("", "2", 2, status="entered-in-error"),
                version("Gout.", "1", id="a", relatesTo=related("appends", identifier=NAME)),
            ],
            "",
        ),
    ],
)
def test_json_and_fhir_in_every_order(scratch, history, expected):
    for order in permutations(history):
        deliver(emptied(scratch), *order)
        assert shown(scratch).get("007", "") == expected


def test_a_kept_restriction_shows_in_sql_for_those_who_may_read_it(url):
    with open_store(url, load_vocabulary(), allow_restricted=True) as store:
        deliver(store, doc("T02", 1, "Acne.", f18="R"), doc("T08", 2, "Gout."), doc("T02", 1, "Asthma.", number="E"))
        found = rows(store, "SELECT text, confidentiality FROM restricted_patient_notes")
    assert sorted(found) == [("Asthma.", "normal"), ("Gout.", "restricted")]


def test_a_corrected_line_is_read_with_the_lines_round_it_and_reprocessed(tmp_path):
    wrapped = [line(text, sub_id=str(n)) for n, text in enumerate(("There is no evidence of", "pneumonia."))]
    feed, db = tmp_path / "feed.hl7", ("--db", f"sqlite:///{tmp_path}/db")
    feed.write_text(report("F", 1, *wrapped) + report("C", 2, line("pleural effusion.", status="C", sub_id="1")))
    run("ingest", feed, *db)
    found = timeline("p", "--all", *db)
    assert [(e["concept"], e["polarity"]) for e in found["entries"] if e["concept"]] == [("pleural-effusion", "neg")]
    assert "2 already stored" in run("ingest", feed, *db).err
    assert "Annotated 1 notes" in run("reprocess", "--force", *db).err
    assert timeline("p", "--all", *db) == found


def test_a_database_of_the_first_release_keeps_its_notes_and_takes_the_new_messages(tmp_path):
    """It was made by `ingest` of release 0.1.0, from the messages in feed.hl7."""
    kept = Path(__file__).parents[1] / "deploy/released/0.1.0"
    (tmp_path / "old.db").write_bytes(gzip.decompress((kept / "feed.sqlite.gz").read_bytes()))
    with open_store(f"sqlite:///{tmp_path}/old.db", load_vocabulary()) as store:

        def texts():
            return sorted(rows(store, "SELECT person_id, text FROM patient_notes"))

        before = [("b", "Asthma."), ("p", "Epilepsy."), ("p", "Gout.\nMelanoma."), ("q", "Anemia.")]
        assert texts() == before
        for patient_id in store.patient_ids():
            store.rebuild(patient_id)
        assert texts() == before
        deliver(store, (kept / "feed.hl7").read_text())
        assert texts() == [each for each in before if each[1] != "Epilepsy."]
        deliver(store, report("C", 5, line("Acne.", "IMP", "C")), FINAL, link(6, "a", "b", "A37"))
        assert texts() == [("a", "Asthma."), ("p", "Gout.\n\nAcne."), ("q", "Anemia.")]


def as_first_release_stored(store, *messages):
    """Without their meaning, and with no restriction left unsaid."""
    plain = {"feed": None, "identifier": None, "confidentiality": "normal"}
    store.save([annotated(replace(note, **plain)) for message in messages for note in read(message)])


def test_a_correction_in_part_that_the_first_release_stored_is_mended_by_sending_it_again(scratch):
    messages = [report("F", 1, "Gout.", line("Asthma.", "IMP")), report("C", 2, line("Acne.", "IMP", "C"))]
    as_first_release_stored(scratch, *messages)
    assert shown(scratch) == {"p": "Acne."}
    deliver(scratch, *messages)
    assert shown(scratch) == {"p": "Gout. Acne."}


def test_a_resent_report_does_not_pass_a_correction_that_the_first_release_stored(scratch):
    final, corrected = (report(*each, f22="202403011200") for each in (("F", 1, "Melanoma."), ("C", 2, "Acne.")))
    as_first_release_stored(scratch, final, corrected)
    for message in (final, corrected, final):
        deliver(scratch, message)
        assert shown(scratch) == {"p": "Acne."}


def test_erasure_reaches_the_first_releases_copy_of_a_note_that_has_moved(store):
    original = doc("T02", 1, "Gout.", "a")
    as_first_release_stored(store, original)
    deliver(store, original, doc("T08", 2, "Acne.", "b"))
    store.erase("b")
    assert {text for (text,) in rows(store, "SELECT text FROM notes")} == {""}


@pytest.mark.parametrize("earlier", [[], [line("Acne.", "IMP", "P")]])
def test_a_part_that_is_made_final_without_its_text_stays(scratch, earlier):
    preliminary = report("P", 1, line("Asthma.", "GDT", "P"), *earlier)
    deliver(scratch, preliminary, report("F", 2, line("", "GDT", "U"), line("Gout.", "IMP", "F")))
    assert shown(scratch) == {"p": "Asthma. Gout."}
