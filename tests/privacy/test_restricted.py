"""These walk every view that the database has, so a new one is covered."""

import json
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import inspect, text

from chartline.records.decision import Decision
from chartline.records.errors import InputError
from chartline.store import open_store, schema, tables
from chartline.store.database import Database
from chartline.vocabulary import load_vocabulary
from tests.cli.running import json_lines, record, run
from tests.privacy.support import TEXTS, annotated, views
from tests.stages.timeline.support import written
from tests.store.support import labels

SHARED_BY_ALL = {"concept_ancestors"}


def ordinary(store):
    return {name: found for name, found in views(store).items() if not name.startswith("restricted_")}


def twins(store):
    return {name.removeprefix("restricted_"): found for name, found in views(store).items() if "restricted_" in name}


def revised(documents, **changes):
    return [replace(each, note=replace(each.note, **changes)) for each in documents]


def test_every_view_has_a_twin_with_its_columns(store):
    with store.database.reading() as connection:
        database = inspect(connection)
        for name in ordinary(store).keys() - SHARED_BY_ALL:
            own, twin = ([c["name"] for c in database.get_columns(each)] for each in (name, f"restricted_{name}"))
            assert own == twin, name


def test_no_ordinary_view_changes_with_a_restricted_note_and_its_twin_holds_all(url, resources):
    plain = [
        *annotated(resources, "She takes tamoxifen 10 mg daily for breast cancer.", note_id="plain"),
        *annotated(resources, *TEXTS, patient_id="other"),
    ]
    secret = annotated(resources, *TEXTS, note_id="secret", confidentiality="restricted")
    with open_store(url, resources.vocabulary, allow_restricted=True) as store:
        store.save(plain)
        before = ordinary(store)
        store.save(secret)
        assert ordinary(store) == before
        span = {"patient_id": "p", "author": "ana", "begin": 0, "end": 25}
        (made,) = store.decide([Decision(kind="reject", note_id="secret0", **span)])
        assert ordinary(store) == before
        assert "rejected" in str(twins(store)["timeline_entries"])
        store.undo([made.id], "ana")
        store.rebuild("p")
        assert ordinary(store) == before
        whole = twins(store)

        # With the restriction lifted, the ordinary views are what the twins were.
        store.save(revised(secret, version=2, confidentiality="normal"))
        lifted = ordinary(store)
        for name in whole.keys() - {"patient_notes"}:
            assert whole[name] == lifted[name] == twins(store)[name], name
        assert len(whole["patient_notes"]) == len(lifted["patient_notes"]) == 5
        assert sum(lifted[name] != before[name] for name in whole) >= 8

        store.save(revised(secret, version=3))
        assert ordinary(store) == before
        store.erase("p")
        assert twins(store) == {name: found for name, found in ordinary(store).items() if name not in SHARED_BY_ALL}


def test_a_decision_is_hidden_with_its_note(store):
    note = written("2024-06-15", "{Gout|P o}.", note_id="n")
    store.save([note])
    span = {"patient_id": "p", "author": "ana", "note_id": "n", "begin": 0, "end": 4}
    (made,) = store.decide([Decision(kind="correct", changes={"label": "syphilis"}, reason="see serology", **span)])
    for later in ({"version": 2, "confidentiality": "restricted"}, {"version": 3, "status": "retracted"}):
        store.save(revised([note], **later))
        assert store.decisions() == store.decisions("p") == []
        with pytest.raises(InputError, match="no decision"):
            store.undo([made.id], "ana")
        assert [(each.reason, each.undone_by) for each in store.seen_with(True, None).decisions()] == [
            ("see serology", None)
        ]


def test_an_upgrade_takes_restricted_notes_out_of_the_ordinary_views(url):
    """The rows are those that 0.1.0 left after a write with --allow-restricted."""
    notes = [written("2024-06-15", f"{{{name}|P o}}.", note_id=name) for name in ("Gout", "Syphilis")]
    with open_store("sqlite://", load_vocabulary()) as new, closing(Database(url)) as old:
        new.save(notes)
        schema.upgrade(old, "0004")
        with new.database.reading() as source, old.writing() as target:
            for name in ("patients", "notes", "annotations", "mentions", "entries"):
                table, known = tables.metadata.tables[name], [c["name"] for c in inspect(target).get_columns(name)]
                found = source.execute(table.select()).mappings()
                target.execute(table.insert(), [{key: row[key] for key in known if key in row} for row in found])
            target.execute(text("UPDATE notes SET confidentiality = 'restricted' WHERE note_id = 'Syphilis'"))
        schema.upgrade(old)
        with old.reading() as connection:
            assert connection.scalars(text("SELECT label FROM patient_facts WHERE label = 'syphilis'")).all() == []
    with open_store(url, load_vocabulary()) as store:
        assert labels(store) == ["gout"]
        assert "yphilis" not in str({name: found for name, found in ordinary(store).items() if "concept" not in name})
        assert (len(ordinary(store)["patient_facts"]), len(twins(store)["patient_facts"])) == (1, 2)


def test_annotate_withholds_a_restricted_note():
    given = json_lines(record(text="He has syphilis.", confidentiality="restricted"))
    (withheld,) = run("annotate", "-", stdin=given).lines
    assert ("yphilis" in json.dumps(withheld), "restricted" in withheld["skipped"]) == (False, True)
    assert "syphilis" in run("annotate", "-", "--allow-restricted", stdin=given).out


def test_erase_refuses_an_unknown_id_and_ingest_says_what_it_drops(tmp_path):
    db, given = ("--db", f"sqlite:///{tmp_path}/db"), json_lines(record())
    run("ingest", "-", *db, stdin=given)
    assert "nothing was erased" in run("erase", "p2", *db, status=1).err
    run("erase", "p2", "--force", *db)
    run("erase", "p1", *db)
    said = run("ingest", "-", *db, stdin=given + json_lines(record(patient_id="p2"))).err
    assert ("2 dropped" in said, "already stored" in said) == (True, False)


def test_a_file_that_cannot_be_written_is_read_and_left_as_it_is(tmp_path, monkeypatch, caplog):
    folder = tmp_path / "read only?"
    folder.mkdir()
    with open_store(f"sqlite:///{tmp_path}/db", load_vocabulary()) as store:
        store.save([written("2024-06-15", "{Gout|P o}.")])
    file = Path(tmp_path / "db").rename(folder / "db")
    before = file.read_bytes()
    monkeypatch.chdir(folder)
    # The superuser may write whatever the mode says.
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    folder.chmod(0o500)
    try:
        with open_store("sqlite:///db", load_vocabulary()) as store:
            assert (labels(store), list(folder.iterdir())) == (["gout"], [file])
        assert "gout" in run("timeline", "p", "--db", "sqlite:///db").out
        assert "readonly" in run("erase", "p", "--db", "sqlite:///db", status=1).err
    finally:
        folder.chmod(0o700)
    assert (file.read_bytes(), "access log" in caplog.text) == (before, True)
