"""`demo`, `annotate`, `ingest` and `timeline`, on good input."""

import csv
import io
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli.running import BIOPSY, PNEUMONIA, dates_of, json_lines, record, run, timeline
from tests.formats import samples

pytestmark = pytest.mark.usefixtures("own_folder")


def test_demo_prints_a_dated_timeline_and_stays_out_of_the_real_database(monkeypatch):
    monkeypatch.setenv("CHARTLINE_DB", "sqlite:///real.db")
    first = run("demo")
    assert "lumpectomy" in first.out.lower()
    assert "2024" in first.out
    assert "chartline serve --db sqlite:///chartline-demo.db" in first.err
    assert run("demo").out == first.out
    assert dates_of("oronarographie", timeline("demo-fr", "--db", "sqlite:///chartline-demo.db"))
    assert not Path("real.db").exists()


def test_annotate_prints_a_line_for_each_note_and_uses_no_database():
    result = run("annotate", "-", stdin=json_lines(record(text=f"🙂 {BIOPSY}"), record("empty", "")))
    full, empty = result.lines
    assert [(note["patient_id"], note["note_id"]) for note in result.lines] == [("p1", "n1"), ("p1", "empty")]
    assert {"language", "sentences", "events", "times", "people", "relations", "chains", "frames"} <= full.keys()
    assert [time["value"] for time in full["times"]] == ["2024-03-12"]
    assert [event["polarity"] for event in full["events"] if "fever" in event["text"]] == ["neg"]
    assert all(f"🙂 {BIOPSY}"[m["begin"] : m["end"]] == m["text"] for m in full["events"] + full["times"])
    assert (empty["events"], result.err, list(Path().iterdir())) == ([], "", [])


def test_one_french_note_gives_the_same_ids_events_and_dates_in_every_form():
    for name, content in samples.every_form().items():
        Path(name).write_bytes(content)
    first, *others = (note | {"source": None} for note in run("annotate", ".").lines)
    assert others == [first] * (len(samples.every_form()) - 1)
    assert (first["patient_id"], first["note_id"], first["language"]) == ("007", "n1", "fr")
    assert [event["date"] for event in first["events"] if "Biopsie" in event["text"]] == ["2024-03-12"]


def test_ingest_then_timeline_in_each_format():
    notes = json_lines(record(), record("n2", PNEUMONIA), record("n3", ""))
    stored = run("ingest", "-", stdin=notes)
    assert stored.out == ""
    assert stored.err.startswith("Stored 3 notes")
    assert "; 1 empty" in stored.err
    found = timeline("p1")
    assert (dates_of("biopsy", found), dates_of("fever", found), found["note_count"]) == (["2024-03-12"], [], 3)
    assert dates_of("fever", timeline("p1", "--all"))
    rows = csv.DictReader(io.StringIO(run("timeline", "p1", "--format", "csv").out))
    assert [row["id"] for row in rows] == [entry["id"] for entry in found["entries"]]
    table = run("timeline", "p1").out.lower()
    assert table.index("admi") < table.index("biopsy")
    assert run("ingest", "-", stdin=notes).err == "Stored 0 notes; 3 already stored.\n"
    assert timeline("p1") == found


def test_flags_give_text_files_their_patient_and_date():
    Path("letter.txt").write_text("She had a core biopsy yesterday.")
    run("ingest", "letter.txt", "--patient", "007", "--date", "2024-06-15")
    assert dates_of("biopsy", timeline("007")) == ["2024-06-14"]


def test_paths_give_documents_their_patient_and_date():
    for name in ("a/2024-06-15_letter.rtf", "b/2023-01-10_letter.rtf"):
        Path(name).parent.mkdir()
        Path(name).write_text(samples.rtf("She had a core biopsy yesterday."))
    notes = run("annotate", ".", "--path-pattern", "{patient_id}/{created_at}_*").lines
    assert [(n["patient_id"], n["times"][0]["value"]) for n in notes] == [("a", "2024-06-14"), ("b", "2023-01-09")]


def test_an_hl7_file_with_a_merge_and_messages_that_hold_no_note():
    merge = samples.message("ADT^A40", samples.segment("MRG", f1="old"))
    Path("feed").write_text(samples.mdm("T02", BIOPSY, patient="old") + merge + samples.message("ADT^A01") * 30)
    *remarks, summary = run("ingest", "feed").err.splitlines()
    assert summary.endswith("; 1 patient merge; 30 passed over.")
    assert remarks[-1].startswith("passed over: 5 more: an HL7 ADT message is not a note")
    assert dates_of("biopsy", timeline("007")) == ["2024-03-12"]


def test_a_terminal_gets_a_progress_bar():
    Path("notes.jsonl").write_bytes(json_lines(record(text="")))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "chartline", "ingest", "notes.jsonl"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}):
        os.close(terminal)
        # Linux ends a terminal's output with an error.
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):
            while chunk := output.read(4096):
                shown += chunk
    assert b"100%" in shown
    assert b"Stored 1 note;" in shown
