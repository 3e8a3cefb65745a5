"""A new schema under a running program, a new bundle, and a backup."""

import json
import subprocess
from dataclasses import replace

import pytest
from sqlalchemy import text

from chartline.cli.options import load_resources
from chartline.records.errors import OutageError
from chartline.stages import batches
from chartline.stages.pipeline import annotate_notes, run_stage
from chartline.store import Store, StoreError, open_store
from chartline.store.schema import VERSION_TABLE
from chartline.vocabulary import load_vocabulary
from deploy.local.postgres import programs
from tests import support
from tests.deploy.support import invoke
from tests.stages.timeline.support import written
from tests.store.conftest import store, url  # noqa: F401
from tests.store.support import as_bytes
from tests.streaming.support import chartline, note
from tests.streaming.test_stack import timelines, write_notes

PATIENTS = ["p0", "p1"]


def test_a_running_program_stops_writing_once_a_newer_one_has_migrated(store, url):  # noqa: F811
    store.save([written("2024-06-15", "Has {fever|P o}.")])
    before = as_bytes(store)
    with store.database.writing() as connection:
        connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(StoreError, match="from a newer Chartline"):
        store.save([written("2024-06-16", "Has a {cough|P o}.")])
    assert as_bytes(store) == before
    result = invoke("status", "--db", url)
    assert (result.exit_code, "from a newer Chartline" in result.stdout) == (1, True)


def test_the_last_stage_does_not_finish_a_note_that_another_bundle_began(resources, next_bundle):
    notes, newer = [support.note("She had a mastectomy on 3/12/2024.")], load_resources(next_bundle.folder)
    begun = [replace(document, frames=()) for document in annotate_notes(notes, newer)]
    assert run_stage("frames", begun, resources) == annotate_notes(notes, resources) != begun


@pytest.fixture
def notes(tmp_path):
    texts = [f"She had a mastectomy on 0{1 + index}/11/2023. She has hypertension." for index in range(6)]
    return write_notes(
        tmp_path / "notes.jsonl", [note(f"n{i}", each, patient_id=PATIENTS[i % 2]) for i, each in enumerate(texts)]
    )


def fresh(notes, *options) -> dict[str, str]:
    chartline("ingest", notes, "--db", db := f"sqlite:///{notes.parent}/fresh.db", *options)
    return timelines(db, PATIENTS)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OutageError("the database does not answer")])
def test_reprocess_goes_on_where_it_stopped(notes, next_bundle, tmp_path, monkeypatch, fault):
    db = f"sqlite:///{tmp_path}/chartline.db"
    chartline("ingest", notes, "--db", db)
    before, save = timelines(db, PATIENTS), Store.save
    command = ["reprocess", "--db", db, "--model", next_bundle.folder]

    def save_and_stop(self, documents):
        save(self, documents)
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(batches, "_MOST_NOTES", 2)
        patch.setattr(Store, "save", save_and_stop)
        try:
            said = invoke(*command).stderr
        except OutageError as error:
            said = str(error)
    assert "goes on from there" in said
    assert timelines(db, PATIENTS) != before
    assert "Annotated 4 notes" in invoke(*command).stderr
    assert timelines(db, PATIENTS) == fresh(notes, "--model", next_bundle.folder)
    assert "Annotated 0 notes" in invoke(*command).stderr
    # And back, to a bundle that the database has ranked lower.
    chartline("reprocess", "--db", db)
    assert timelines(db, PATIENTS) == before


def test_force_applies_a_setting_that_the_bundle_does_not_name(notes, url):  # noqa: F811
    chartline("ingest", notes, "--db", url)
    before, expected = timelines(url, PATIENTS), fresh(notes, "--date-order=day-first")
    assert all(before[patient] != expected[patient] for patient in PATIENTS)
    chartline("reprocess", "p0", "--force", "--db", url, "--date-order=day-first")
    assert timelines(url, PATIENTS) == {"p0": expected["p0"], "p1": before["p1"]}
    chartline("reprocess", "--force", "--db", url, "--date-order=day-first")
    assert timelines(url, PATIENTS) == expected
    assert json.loads(chartline("status", "--db", url, "--format=json"))["database"]["outdated"] == 0


@pytest.mark.postgres
def test_a_restored_backup_has_the_same_timelines_and_takes_new_notes(postgres_server, postgres_url, tmp_path):
    notes = [written(f"2024-06-1{day}", "Has {fever|P o}.") for day in (5, 6)]
    restored, backup = postgres_server.create_database(f"restored_{tmp_path.name[-20:]}"), tmp_path / "chartline.dump"
    with open_store(postgres_url, load_vocabulary()) as original:
        original.save(notes[:1])
        source, target = (each.replace("+psycopg", "") for each in (postgres_url, restored))
        subprocess.run([programs() / "pg_dump", "--format=custom", f"--file={backup}", source], check=True)
        subprocess.run([programs() / "pg_restore", "--no-owner", f"--dbname={target}", backup], check=True)
        with open_store(restored, load_vocabulary()) as copy:
            for each in (original, copy):
                each.save(notes[1:])
            assert as_bytes(copy) == as_bytes(original)
