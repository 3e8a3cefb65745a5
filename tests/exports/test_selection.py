"""Who and what an export holds."""

import csv
import io
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from chartline.app.export import Selection, export_timelines
from chartline.records.decision import Decision
from tests.cli.running import run
from tests.exports.support import bulk, cdm, pick, visit


def exported(*arguments):
    return pick(csv.DictReader(io.StringIO(run("export", *arguments).out)), "patient_id concept")


@pytest.fixture
def patients(store):
    store.save([visit("a"), visit("007", markup="{Gout|P o}."), visit("a", "2024-07-01", "{Gout|P o}.")])
    return store


def test_patients_are_named_or_listed(patients):
    patients.alias("old", "007", "me")
    Path("cohort.txt").write_bytes("\ufeff007\r\n\r\n".encode("utf-16-le"))
    assert exported("--patient", "old") == exported("--patients", "cohort.txt") == [("007", "gout")]
    Path("cohort.txt").write_text("")
    assert exported("--patients", "cohort.txt") == []
    assert "patient number 2" in run("export", "--patient", "a", "--patient", "typo", status=1).err


def test_a_concept_or_a_period_leaves_out_the_other_patients_and_notes(patients):
    assert exported("--since", "2021", "--until", "2021") == [("a", "pneumonia")]
    found = cdm("--concept", "Glucophage")
    assert pick(found["note"], "note_source_value") == [("2024-06-15",)]
    assert (len(found["person"]), len(found["drug_exposure"]), found["condition_occurrence"]) == (1, 1, [])
    assert "no such concept" in run("export", "--concept", "zzzz", status=1).err


def test_a_decision_is_a_change_and_a_resend_is_not(patients):
    since = run("export", "--changed-since", "2000-01-01").err.split()[-1]
    patients.save([visit("a")])
    assert exported("--changed-since", since) == []
    span = {"note_id": "2024-06-15", "begin": 0, "end": 4}
    patients.decide([Decision(kind="confirm", patient_id="007", author="me", **span)])
    assert exported("--changed-since", since) == [("007", "gout")]
    assert "must be a day or a time" in run("export", "--changed-since", "yesterday", status=1).err


def test_a_restricted_note_is_in_no_file(store):
    store.save([visit(markup="{Gout|P o}."), visit(day="2024-07-01", confidentiality="restricted")])
    assert pick(cdm()["note"], "note_text") == [("Gout.",)]
    assert len(bulk()["DocumentReference"]) == 1


def test_a_folder_is_private_and_keeps_nothing_of_an_earlier_export(patients):
    assert "Immunization" in bulk()
    Path("fhir/mine.txt").write_text("kept")
    assert set(bulk("--patient", "007")) == {"Patient", "DocumentReference", "Condition"}
    assert Path("fhir/mine.txt").exists()
    assert [Path(name).stat().st_mode & 0o777 for name in ("fhir", "fhir/Patient.ndjson")] == [0o700, 0o600]
    assert "give --output FOLDER" in run("export", "--format", "omop-cdm", status=1).err


@pytest.mark.parametrize("format", ["omop-cdm", "fhir"])
def test_memory_does_not_grow_with_the_patients(store, format):
    def peak(count):
        chosen = Selection(patients=list(map(str, range(count))))
        tracemalloc.start()
        export_timelines(store, format, Path(format), chosen, track=lambda items, *_: items)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short = visit(markup="{Gout|P o}.")
    long = replace(short.note, text=short.note.text + "\n" * 100_000)
    store.save([replace(short, note=replace(long, patient_id=str(number))) for number in range(20)])
    export_timelines(store, format, Path(format), Selection(), track=lambda items, *_: items)
    assert peak(20) - peak(3) < 700_000
