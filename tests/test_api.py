import doctest
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from pathlib import Path

import numpy
import pytest

import chartline
from chartline import Chartline, ChartlineError, InputError, UnknownPatientError
from tests.cli.running import PNEUMONIA, dates_of, json_lines, record, run, timeline
from tests.formats import samples
from tests.support import REPOSITORY

pytestmark = pytest.mark.usefixtures("own_folder")
MANUAL = REPOSITORY / "docs/python.md"


@pytest.fixture
def api(served_bundle):
    with Chartline(model=served_bundle.folder) as opened:
        yield opened


def test_the_manuals_examples():
    outcome = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 10
    assert not outcome.failed


def test_the_manual_names_all_that_is_public():
    methods = [name for name in vars(Chartline) if not name.startswith("_")]
    keywords = {
        key for name in ("__init__", *methods) for key in inspect.signature(getattr(Chartline, name)).parameters
    }
    assert methods == [
        "annotate",
        "ingest",
        "timeline",
        "table",
        "patients",
        "frame",
        "decide",
        "decisions",
        "undo",
        "close",
    ]
    assert [name for name in {*chartline.__all__, *methods, *keywords} if f"`{name}" not in MANUAL.read_text()] == [
        "self"
    ]
    assert all(getattr(chartline, name).__name__ == name for name in chartline.__all__)
    assert not hasattr(chartline, "absent")


def test_importing_loads_nothing_heavy():
    script = "import sys, chartline; print(*sys.modules); chartline.Chartline(); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    imported, built = (set(line.split()) for line in output.splitlines())
    assert {name for name in imported if name.startswith("chartline")} == {"chartline"}
    assert not built & {"numpy", "onnxruntime", "sqlalchemy", "typer", "rich", "kafka", "lxml", "torch"}


def test_it_gives_what_the_commands_print(api):
    notes = [record(), record("n2", PNEUMONIA)]
    Path("notes.jsonl").write_bytes(json_lines(*notes))
    printed = run("annotate", "notes.jsonl").lines
    assert api.annotate(notes) == api.annotate("notes.jsonl") == printed
    assert api.annotate(iter([Path(), notes[0]])) == [*printed, printed[0]]
    assert not Path("chartline.db").exists()
    assert api.ingest(notes)["stored"] == api.ingest("notes.jsonl")["already_stored"] == 2
    run("ingest", "notes.jsonl", "--db", "sqlite:///other.db")
    assert api.timeline("p1") == timeline("p1", "--db", "sqlite:///other.db")
    assert api.timeline("p1", all=True, since=date(2024, 1, 1)) == timeline("p1", "--all", "--since", "2024")
    early = api.timeline("p1", until="2023")
    assert (dates_of("biopsy", early), api.timeline("p1", until=datetime(2023, 12, 31, 9))) == ([], early)


def test_rows_as_a_data_frame_gives_them_and_fhir_resources(api):
    row = {"SUBJECT_ID": numpy.int64(7), "ROW_ID": 12.0, "HADM_ID": numpy.nan, "CHARTDATE": datetime(2024, 6, 15)}
    notes = api.annotate([row | {"TEXT": ""}, samples.document_reference("")])
    assert [(note["patient_id"], note["note_id"]) for note in notes] == [("7", "12"), ("007", "n1")]


def test_a_bad_note_is_never_passed_in_silence_and_loses_no_other(api):
    notes = [record("a", ""), record("b", "secret", created_at=None), "secret", "", record("c", "")]
    with pytest.raises(InputError, match="item 2: the field 'created_at' is missing"):
        api.annotate(notes)
    with pytest.raises(InputError, match=r"item 2: .*\(3 failed in all"):
        api.ingest(notes)
    assert api.timeline("p1")["note_count"] == 2
    errors = []
    assert [note["note_id"] for note in api.annotate(notes, on_error=errors.append)] == ["a", "c"]
    assert api.ingest(notes, on_error=errors.append)["failed"] == 3
    assert [type(error) for error in errors] == [InputError] * 6
    assert "secret" not in str(errors)


def test_merges_and_what_is_passed_over(api, caplog):
    merge = samples.message("ADT^A40", samples.segment("MRG", f1="old"))
    Path("feed.hl7").write_text(merge + samples.message("ADT^A01"))
    counts = api.ingest([record(text="", patient_id="old"), "feed.hl7"])
    assert counts == {"stored": 1, "already_stored": 0, "merges": 1, "passed_over": 1, "failed": 0}
    assert "feed.hl7, message 2" in caplog.text
    assert api.timeline("old")["patient_id"] == "007"


def test_settings_reach_the_stages_and_the_store(served_bundle):
    note = record(text="She had a core biopsy on 03/04/2024.", confidentiality="restricted")
    with Chartline("sqlite://", model=served_bundle.folder, date_order="day-first", allow_restricted=True) as api:
        api.ingest(note)
        assert dates_of("biopsy", api.timeline("p1")) == ["2024-04-03"]
    assert list(Path().iterdir()) == []


def test_threads_may_share_it(api):
    def build(patient):
        api.ingest(record(patient_id=patient))
        return dates_of("biopsy", api.timeline(patient))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(build, "abc")) == [["2024-03-12"]] * 3


def test_errors(api):
    with pytest.raises(InputError, match=r"chartline\.db"):
        api.timeline("p1")
    api.ingest([])
    with pytest.raises(UnknownPatientError):
        api.timeline("p1")
    with pytest.raises(ChartlineError, match="not a model bundle"):
        Chartline(model="nowhere").annotate(record())
    with pytest.raises(InputError, match="day-first"):
        Chartline(date_order="dmy")
    with pytest.raises(InputError, match="FIELD is one of"):
        api.annotate(record(), columns={"body": "text"})
    with pytest.raises(TypeError, match="a dict, a path"):
        api.annotate([7])
