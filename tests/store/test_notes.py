from dataclasses import replace
from datetime import date

import pytest

from chartline.records.document import Document
from chartline.records.entry import Filters
from chartline.records.errors import InputError
from chartline.store import UnknownPatientError, open_store
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import written
from tests.store.support import dump, labels, rows
from tests.support import note


def having(problem, **fields):
    return written(fields.pop("day", "2024-06-15"), f"{{{problem}|P o}}.", **{"note_id": "n"} | fields)


def retraction(**fields):
    return Document(note("", status="retracted", **fields), skipped="retracted")


def test_saving_again_changes_nothing_and_still_names_the_patient(store):
    documents = [having("Asthma"), having("Gout", patient_id="007")]
    assert store.save(documents) == ["007", "p"]
    before = dump(store)
    assert store.save(documents) == ["007", "p"]
    assert dump(store) == before
    assert (labels(store), labels(store, "007")) == (["asthma"], ["gout"])


def test_every_field_of_a_note_reaches_sql(store):
    fields = {
        "source": "ris",
        "note_type": "rad",
        "encounter_id": "v1",
        "birth_date": "1970-02-03",
        "version": 2**63 - 1,
    }
    store.save([having("Asthma 𝒳", metadata={"ward": "é"}, **fields)])
    ((*found, born, metadata, text),) = rows(
        store, "SELECT source, note_type, encounter_id, version, birth_date, metadata, text FROM patient_notes"
    )
    assert (found, str(born), text) == (["ris", "rad", "v1", 2**63 - 1], "1970-02-03", "Asthma 𝒳.")
    assert "ward" in metadata


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        ({"version": 1, "updated_at": "2030-01-01"}, {"version": 2}),
        ({}, {"updated_at": "2024-01-01"}),
        ({"updated_at": "2024-01-01T12:00:00+02:00"}, {"updated_at": "2024-01-01T11:00:00+00:00"}),
        ({"received_at": 1}, {"received_at": 2}),
    ],
)
def test_the_winner_does_not_depend_on_the_order(store, loser, winner):
    store.save([having("Gout", **loser)])
    store.save([having("Asthma", **winner)])
    store.save([having("Asthma", patient_id="q", **winner), having("Gout", patient_id="q", **loser)])
    assert labels(store) == labels(store, "q") == ["asthma"]
    assert rows(store, "SELECT text FROM patient_notes") == [("Asthma.",)] * 2


def test_of_equal_revisions_the_last_received_wins_and_may_be_an_old_one_sent_again(store):
    first, second = having("Gout"), having("Asthma")
    store.save([first, second])
    assert labels(store) == ["asthma"]
    assert store.unseen([first.note, second.note], "first") == [first.note, second.note]
    store.save([first])
    assert labels(store) == ["gout"]


def test_a_retraction_wins_a_tie_and_a_later_version_undoes_it(store):
    store.save([retraction()])
    store.save([having("Asthma")])
    assert (labels(store), rows(store, "SELECT * FROM patient_notes")) == ([], [])
    store.save([having("Asthma", version=2)])
    assert labels(store) == ["asthma"]


def test_a_replacement_hides_a_note_that_comes_later_until_it_is_retracted(store):
    store.save([having("Asthma", note_id="new", replaces="n")])
    store.save([having("Gout"), having("Acne", source="other")])
    assert sorted(labels(store)) == ["acne", "asthma"]
    store.save([retraction(note_id="new")])
    assert sorted(labels(store)) == ["acne", "gout"]


def test_notes_that_replace_each_other_or_themselves_are_not_all_lost(store):
    store.save([having("Gout", replaces="m"), having("Asthma", note_id="m", replaces="n", day="2024-07-01")])
    store.save([having("Acne", note_id="self", replaces="self")])
    assert sorted(labels(store)) == ["acne", "asthma"]


def test_retracting_an_original_dates_its_copies_anew(store):
    passage = "{Tamoxifen|R bo from:t} since {yesterday|date DAY #t}."
    store.save([written(f"2024-0{m}-10", passage.replace("DAY", f"2024-0{m}-09"), note_id=str(m)) for m in (1, 2, 3)])
    assert [entry.date for entry in store.timeline("p").entries] == ["2024-01-09"]
    store.save([retraction(note_id="1")])
    assert [entry.date for entry in store.timeline("p").entries] == ["2024-02-09"]


def test_a_restricted_note_shows_only_to_a_reader_who_allows_it(store, url):
    store.save([having("Asthma"), having("Syphilis", note_id="secret", confidentiality="restricted")])
    assert labels(store, all=True) == ["asthma"]
    with open_store(url, load_vocabulary(), allow_restricted=True) as allowed:
        assert labels(allowed) == ["asthma", "syphilis"]
        for view in ("patient_notes", "timeline_entries", "entry_mentions"):
            assert rows(store, f"SELECT count(*) FROM {view}") == [(1,)]
        assert not allowed.rebuild("p", only_if_outdated=True)
    assert labels(store) == ["asthma"]


def test_a_note_in_another_language_is_counted(store):
    store.save([having("Asthma"), Document(note("Der Patient", note_id="de"), language="de", skipped="language")])
    assert (store.timeline("p").note_count, store.timeline("p").skipped_notes) == (2, 1)


def test_unseen_leaves_out_what_is_stored_or_has_lost(store):
    old, current, other = having("Gout"), having("Asthma", version=2), having("Acne", note_id="m")
    notes = [old.note, current.note, other.note, other.note]
    assert store.unseen(notes, "first") == notes[:3]
    store.save([old, current])
    assert store.unseen(notes, "first") == [other.note]
    assert store.unseen([current.note], "second") == [current.note]


def test_an_old_worker_never_overwrites_a_reprocessed_note(store):
    old = having("Asthma")
    new = replace(old, bundle="second", events=(replace(old.events[0], polarity="neg"),))
    for document in (old, new, old):
        store.save([document])
    assert (labels(store), store.unseen([old.note], "first")) == ([], [])
    count, notes = store.outdated("first")
    assert (count, [replace(found, received_at=None) for found in notes]) == (1, [old.note])
    store.promote("first")
    for document in (old, new):
        store.save([document])
    assert (labels(store), store.outdated("first")[0]) == (["asthma"], 0)


def test_a_new_vocabulary_needs_no_inference(store, url, tmp_path, caplog):
    store.save([having("Zorblax")])
    (tmp_path / "own.csv").write_text("concept,name,system,code\nasthma,zorblax,local,A1\n")
    with open_store(url, load_vocabulary([tmp_path / "own.csv"])) as other:
        assert [entry.concept for reader in (store, other) for entry in reader.timeline("p").entries] == [
            None,
            "asthma",
        ]
        assert other.rebuild("p", only_if_outdated=True)
        assert not other.rebuild("p", only_if_outdated=True)
    (entry,) = store.timeline("p").entries
    assert (entry.concept, entry.codes[0]) == ("asthma", {"system": "local", "code": "A1"})
    assert [code["code"] for code in entry.codes[1:]] == ["J45.90"]
    store.save([having("Gout", note_id="later")])
    assert "--vocabulary was given before" in caplog.text


def test_entry_ids_outlast_unrelated_notes_and_later_mentions(store):
    store.save([having("Asthma")])
    (before,) = store.timeline("p").entries
    store.save([having("Gout", note_id="a", day="2001-01-01"), having("Asthma", note_id="b", day="2025-01-01")])
    assert [(e.id == before.id, len(e.mentions)) for e in store.timeline("p").entries] == [(False, 1), (True, 2)]


def test_a_batch_that_fails_stores_nothing(store):
    broken = replace(having("Gout", patient_id="q"), events=(replace(having("Gout").events[0], date="not a date"),))
    with pytest.raises(ValueError, match="not a year"):
        store.save([having("Asthma"), broken])
    with pytest.raises(UnknownPatientError):
        store.timeline("p")


def test_filters(store):
    markup = "{Adriamycin|R bo from:t} since {2020|date 2020 #t}. {Échographie|T b in:u} in {2018|date 2018 #u}. "
    document = written("2024-06-15", markup + "No {fever|P o neg}. {Gout|P b}.")
    store.save([replace(document, events=(replace(document.events[0], confidence=0.5), *document.events[1:]))])
    assert labels(store, concept="chemotherapy") == labels(store, concept="chimiothérapie") == ["doxorubicin"]
    assert labels(store, since=date(2022, 1, 1)) == labels(store, text="ADRIA") == ["doxorubicin"]
    scan = labels(store, categories=("test",))
    assert len(scan) == 1
    assert labels(store, until=date(2019, 1, 1)) == labels(store, text="echog") == scan
    assert labels(store, min_confidence=0.9) == [*scan, "gout"]
    assert "fever" in labels(store, all=True)
    with pytest.raises(InputError, match="no such concept"):
        store.timeline("p", Filters(concept="zorblax"))
