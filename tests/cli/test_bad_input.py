"""Bad input gets one line with its file, position and cause, and the good notes beside it are kept."""

import re
import shutil
import socket
from pathlib import Path

import pytest

from chartline import Chartline
from chartline.inference.words import WordSplitter
from chartline.records.document import Document
from chartline.records.errors import InternalError
from chartline.stages import pipeline
from chartline.store import Store
from chartline.streaming.steps import AnnotationStep
from tests.cli.running import json_lines, record, run, timeline
from tests.formats import samples
from tests.support import note

pytestmark = pytest.mark.usefixtures("own_folder")

BAD_FILES = {
    "broken.jsonl": (
        json_lines(record("a", ""), '{"text": "secret', record("b", "")),
        ", line 2: broken JSON at column",
    ),
    "undated.jsonl": (
        json_lines(record(text="secret", created_at=None)),
        ", line 1: the field 'created_at' is missing",
    ),
    "undated.txt": (b"secret", ": it has no date (--date gives one)"),
    "russian.txt": ("secret: пациент жалуется".encode("cp1251"), ": the text is not UTF-8, and its encoding is"),
    "ambiguous.csv": (b"note_id,date,text\nn,03/04/2024,secret\n", ", line 2: the field 'created_at' can be read day"),
    "scan.pdf": (samples.pdf(samples.SCAN), ": the PDF is scanned"),
    "absent.jsonl": (None, ": no such file or directory"),
}


@pytest.mark.parametrize("command", ["annotate", "ingest"])
def test_bad_notes(command):
    for name, (content, _) in BAD_FILES.items():
        if content:
            Path(name).write_bytes(content)
    result = run(command, *BAD_FILES, "-", "--patient", "p1", stdin=json_lines(record("c", "")), status=1)
    for line, (name, (_, cause)) in zip(result.errors, BAD_FILES.items(), strict=True):
        assert line.startswith(f"error: {name}{cause}")
    assert "secret" not in result.err
    if command == "annotate":
        assert [note["note_id"] for note in result.lines] == ["a", "b", "c"]
        assert result.err.splitlines() == result.errors
    else:
        assert result.err.splitlines()[len(BAD_FILES) :] == ["Stored 3 notes; 3 empty; 7 failed."]
        assert timeline("p1")["note_count"] == 3


def refusal(*arguments):
    result = run(*arguments, stdin=json_lines(record()), status=1)
    (line,) = result.err.splitlines()
    assert (result.out, result.errors) == ("", [line])
    return line


@pytest.mark.parametrize(
    ("option", "value"),
    [("--encoding", "klingon"), ("--date", "soon"), ("--columns", "text"), ("--patient", " "), ("--path-pattern", "x")],
)
def test_bad_options(option, value):
    assert option in refusal("annotate", "-", option, value)


@pytest.mark.parametrize("command", [["annotate", "-"], ["ingest", "-"], ["demo"]])
def test_a_missing_bundle(command):
    assert "nowhere is not a model bundle" in refusal(*command, "--model", "nowhere")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("name", ["manifest.json", "tokenizer.json", "encoder.onnx"])
def test_a_damaged_or_incomplete_bundle(name, served_bundle):
    file = shutil.copytree(served_bundle.folder, Path("bundle")) / name
    file.write_bytes(file.read_bytes()[:-100])
    assert f"{file} is damaged" in refusal("annotate", "-", "--model", "bundle")
    file.unlink()
    assert f"{name}: No such file" in refusal("annotate", "-", "--model", "bundle")


@pytest.mark.parametrize("command", [["ingest", "-"], ["timeline", "p1"], ["export"]])
def test_a_database_that_cannot_be_used(command):
    # A port that is ours, and on which nothing listens.
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        line = refusal(*command, "--db", f"postgresql://user:hunter2@{address}/notes")
    assert address in line
    assert "hunter2" not in line
    Path("prose.db").write_text("This is no database. " * 100)
    assert "prose.db" in refusal(*command, "--db", "sqlite:///prose.db")
    assert "sqlite:///" in refusal(*command, "--db", "mysql://")


def test_a_mistyped_database_or_patient():
    assert "typo.db" in refusal("timeline", "p1", "--db", "sqlite:///typo.db")
    assert list(Path().iterdir()) == []
    run("db", "upgrade")
    assert "patient" in refusal("timeline", "p1")


def test_a_note_that_breaks_a_stage_takes_no_other_with_it(monkeypatch):
    segment = pipeline.segment

    def fragile(documents):
        if any(document.note.text == "secret" for document in documents):
            raise KeyError("secret")
        return segment(documents)

    monkeypatch.setattr(pipeline, "segment", fragile)
    result = run("ingest", "-", stdin=json_lines(record("a", ""), record("b", "secret"), record("c", "")), status=1)
    (error,) = result.errors
    assert error.startswith("error: note b: a stage failed with KeyError at cli/test_bad_input.py:")
    assert "secret" not in result.err
    assert timeline("p1")["note_count"] == 2


@pytest.fixture
def broken_tokenizer(monkeypatch):
    monkeypatch.setattr(WordSplitter, "split", lambda self, text: {}[text])


def test_a_broken_installation_stops_the_run_and_blames_no_note(broken_tokenizer):
    result = run("ingest", "-", stdin=json_lines(record("a"), record("b")), status=1)
    (error,) = result.errors
    assert re.match(r"error: the stage ner fails whatever the note, with KeyError at \S+:\d+, called from ", error)
    assert "biopsy" not in result.err and "Stored" not in result.err


def test_a_broken_installation_is_no_input_error_in_python_or_in_a_worker(broken_tokenizer, resources):
    with pytest.raises(InternalError):
        Chartline().annotate(record(), on_error=pytest.fail)
    with pytest.raises(InternalError):
        AnnotationStep("ner", resources, None).run(
            pipeline.run_stage("segmentation", [Document(note("Fever."))], resources)
        )


def test_an_unforeseen_failure_is_named_without_its_message(monkeypatch):
    monkeypatch.setattr(Store, "save", lambda self, documents: {}[documents[0].note.text])
    result = run("ingest", "-", stdin=json_lines(record()), status=1, traceback="")
    assert result.errors[0].startswith("error: Chartline failed with KeyError at ")
    assert "biopsy" not in result.err
