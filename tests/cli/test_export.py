import csv
import io
from datetime import date
from pathlib import Path

import pyarrow.parquet
import pytest
from fhir.resources.R4B.bundle import Bundle

from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.cli.running import run, timeline
from tests.stages.timeline.support import written

MARKUP = "{Core biopsy|T b in:t} on {March 12, 2024|date 2024-03-12 #t}. No {fever|P o neg}."


@pytest.fixture(autouse=True)
def text(own_folder):
    documents = [written("2024-06-15", MARKUP, patient_id=patient, note_id=f"n-{patient}") for patient in ("a", "=b")]
    hidden = written("2024-06-15", MARKUP, patient_id="a", note_id="hidden", confidentiality="restricted")
    with open_store("sqlite:///chartline.db", load_vocabulary()) as store:
        store.save([*documents, hidden])
    return hidden.note.text


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(run("export", *arguments).out)))


def test_csv_holds_every_patients_timeline_and_no_formula():
    assert [(row["patient_id"], row["date"]) for row in rows()] == [("'=b", "2024-03-12"), ("a", "2024-03-12")]
    assert [row["id"] for row in rows("--all")[2:]] == [entry["id"] for entry in timeline("a", "--all")["entries"]]


def test_parquet_is_typed():
    assert run("export", "-o", "all.parquet").err == "Wrote 2 rows to all.parquet.\n"
    first, _ = pyarrow.parquet.read_table("all.parquet").to_pylist()
    assert (first["patient_id"], first["earliest"], first["planned"]) == ("=b", date(2024, 3, 12), False)


def test_omop_has_a_row_for_each_mention_and_marks_denials(text):
    found = rows("--format", "omop")
    assert [len({int(row[name]) for row in found}) for name in ("note_nlp_id", "note_id")] == [4, 2]
    assert {row["term_modifiers"].rpartition(";")[2] for row in found} == {"note_id=n-a", "note_id=n-=b"}
    assert {(row["lexical_variant"], row["term_exists"]) for row in found} == {("Core biopsy", "Y"), ("fever", "N")}
    assert all(text[int(row["offset"]) :].startswith(row["lexical_variant"]) for row in found)


def test_a_failed_export_leaves_no_file():
    assert "absent/all.csv cannot be written" in run("export", "-o", "absent/all.csv", status=1).err
    Path("kept.csv").write_text("before")
    run("export", "-o", "kept.csv", "--db", "sqlite:///typo.db", status=1)
    assert Path("kept.csv").read_text() == "before"


def test_timeline_as_fhir():
    bundle = Bundle.model_validate_json(run("timeline", "a", "--format", "fhir", "--all").out)
    kinds = sorted(entry.resource.get_resource_type() for entry in bundle.entry)
    assert kinds == ["Condition", "DocumentReference", "Patient", "Procedure"]


def test_only_its_owner_can_read_an_export():
    Path("all.csv").touch(mode=0o644)
    run("export", "-o", "all.csv")
    assert Path("all.csv").stat().st_mode & 0o777 == 0o600
