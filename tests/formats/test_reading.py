import gzip
import json
import os
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest

from chartline.files import limits
from chartline.formats.reading import Fault, PassedOver, ReadOptions, read_notes, read_stream, total_bytes
from chartline.records.note import Note
from tests.formats.samples import FIELDS, FILLED, TEXT, cause, core, every_form, mdm, only, read, table
from tests.support import SHARED, needs_shared

FORMS = every_form()
LINE = json.dumps(FIELDS, ensure_ascii=False)


def from_paths(*paths, **options):
    return list(read_notes(paths, ReadOptions(**options)))


@pytest.mark.parametrize("form", FORMS)
def test_the_format_is_told_from_the_content_of_a_pipe_a_misnamed_file_or_gzip(form, tmp_path):
    (tmp_path / "a.txt").write_bytes(FORMS[form])
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(FORMS[form]))
    reading_end, writing_end = os.pipe()
    os.write(writing_end, FORMS[form])
    os.close(writing_end)
    with os.fdopen(reading_end, "rb") as pipe:
        piped = list(read_stream(pipe, "pipe", ReadOptions()))
    assert list(map(core, piped + from_paths(tmp_path) + read(gzip.compress(FORMS[form])))) == [FIELDS] * 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, ending):
    text = " Œdème à l’épaule.\n\n\tPas de fièvre. \n".replace("\n", ending)
    assert only(text.encode(encoding), **FILLED).text == text
    assert list(map(core, read(f"{LINE}{ending}{ending}{LINE}".encode(encoding)))) == [FIELDS] * 2
    assert core(only(json.dumps(FIELDS, indent=1, ensure_ascii=False).replace("\n", ending).encode(encoding))) == FIELDS
    assert core(only(mdm().replace("\r", ending).encode(encoding))) == FIELDS


@pytest.mark.parametrize("text", ["Takes ½ tablet; patient’s “fine” – 37°C", "Seen by Dr Müller and Dr Núñez"])
def test_windows_1252_needs_no_name(text):
    assert only(text.encode("cp1252"), **FILLED).text == text


@pytest.mark.parametrize("text", ["37°C", "50 µg", "é", "« Déménagé »"])
def test_a_short_record_in_windows_1252_is_read_even_far_into_a_file(text):
    rows = [list(FIELDS), *[["p", "n", "2024-01-02", "Fever. " * 200]] * 60, ["p", "m", "2024-01-02", text]]
    for content in (table(rows), mdm("T02", text), json.dumps(FIELDS | {"text": text}, ensure_ascii=False)):
        assert read(content.encode("cp1252"))[-1].text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Пациент жалуется на боль", "cp1251"),
        ("患者は発熱を訴えた", "shift_jis"),
        ("Levothyroxine 50 µg daily.", "cp850"),
        *((TEXT, encoding) for encoding in ("mac_roman", "cp850", "utf-16-le", "utf-16-be")),
    ],
)
def test_another_encoding_is_an_error_until_it_is_named(text, encoding):
    assert "--encoding" in cause(text.encode(encoding), **FILLED)
    for form in (text, table([FIELDS, ["p", "n", "2024-01-02", text]]), mdm("T02", text)):
        assert only(form.encode(encoding), encoding=encoding, **FILLED).text == text


def test_utf8_with_a_stray_byte_is_not_read_as_windows_1252():
    assert "unknown or mixed" in cause("Fièvre ".encode() + b"\xe9", **FILLED)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ('{"patient_id": "p", "text": "secret', "broken JSON at column 29"),
        ('{"patient_id":', "broken JSON"),
        ("secret", "broken JSON at column 1"),
        ('{"patient_id": "p", "note_id": "n", "text": "secret"}', "'created_at' is missing"),
        (json.dumps(FIELDS | {"created_at": "2024-02-30"}), "not a whole and real date"),
        (json.dumps(FIELDS | {"created_at": "03/04/2024"}), "--date-order"),
        (json.dumps(FIELDS | {"text": ["secret"]}), "must be text"),
        ('{"a":' * 5000, "nested too deeply"),
        ('{"a": ' + "1" * 5000 + "}", "number that is too long"),
        ("7", "must be a JSON object"),
    ],
    ids=lambda value: value[:24],
)
@pytest.mark.parametrize("position", [0, 1])
def test_a_bad_line_is_named_and_its_neighbours_are_kept(bad, words, position):
    lines = [LINE, LINE]
    lines.insert(position, bad)
    items = read("\n".join(lines))
    fault = items.pop(position)
    assert fault.place == f"input, line {position + 1}"
    assert words in fault.cause
    assert "secret" not in fault.cause
    assert list(map(core, items)) == [FIELDS] * 2


def test_a_long_json_list_is_read_up_to_where_it_breaks():
    whole = json.dumps([FIELDS] * 3000, indent=1)
    assert list(map(core, read(whole))) == [FIELDS] * 3000
    *notes, fault = read(whole[:-20])
    assert (len(notes), fault.place) == (2999, f"input, line {whole.count(chr(10)) - 1}")
    assert "never closed" in read(whole[:-1])[-1].cause


def test_json_laid_out_by_hand_is_not_taken_for_lines():
    assert list(map(core, read(f'{{"notes": [\n{LINE},\n{LINE}\n]}}'))) == [FIELDS] * 2
    assert core(only('{"metadata": {"a": "b"},\n' + LINE[1:])) == FIELDS


def test_options_fill_what_a_record_lacks_and_override_nothing():
    bare, whole = read('{"note_id": "m", "title": "t", "text": ""}\n' + LINE, source="s", **FILLED)
    assert (bare.patient_id, bare.created_at, bare.source, bare.text) == ("p", "2024-01-02", "s", "")
    assert core(whole) == FIELDS


def test_a_text_without_a_date_is_an_error():
    assert "--date" in cause("Fever.", patient_id="p")
    assert "--patient" in cause("Fever.", created_at="2024-01-02")


@pytest.mark.parametrize(
    "text", ["[**2101-3-4**] Fever.", "{draft} Fever.", "Note\nFever, cough.", "<5 mm nodule", "Note, status post fall"]
)
def test_prose_that_resembles_a_format_is_prose(text):
    assert only(text, **FILLED).text == text


def test_files_of_one_name_get_different_ids_that_do_not_depend_on_how_they_are_named(tmp_path):
    files = [tmp_path / name for name in ("a/notes/1.txt", "b/notes/1.txt", "b/notes/1.md")]
    for file in [*files, tmp_path / ".hidden", tmp_path / "Thumbs.db"]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    ids = [note.note_id for note in from_paths(tmp_path, **FILLED)]
    assert len(ids) == len(set(ids)) == 3
    assert {note.note_id for note in from_paths(*files, **FILLED)} == set(ids)


def test_files_that_cannot_be_read_say_why(tmp_path):
    contents = {
        "a.csv": b"x,y\n1,2\n",
        "b.xlsx": b"",
        "c.gz": gzip.compress(b"Fever. " * 50)[:-9],
        "d": bytes(range(256)),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    faults = from_paths(tmp_path, tmp_path / "absent", **FILLED)
    for fault, words in zip(faults, ("--columns", "empty", "cut short", "binary", "no such file"), strict=True):
        assert words in fault.cause


def test_an_empty_pipe_holds_no_note():
    only("", PassedOver, **FILLED)


def test_the_longest_note_is_read_and_a_longer_one_refused():
    longest = "é" * limits.NOTE_CHARACTERS
    for form in (
        lambda text: json.dumps(FIELDS | {"text": text}),
        lambda text: table([FIELDS, ["p", "n", "2024-01-02", text]]),
    ):
        assert only(form(longest)).text == longest
        assert "1,000,000 characters" in cause(form(longest + "x"))


@pytest.mark.parametrize(
    "form",
    [
        lambda text: json.dumps(FIELDS | {"text": text}) + "\n" + LINE,
        lambda text: mdm("T02", text) + mdm(),
        lambda text: table([FIELDS, ["p", "n", "2024-01-02", text], FIELDS.values()]),
    ],
)
def test_reading_goes_on_after_a_record_that_is_too_large(form, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", limits.MIB)
    fault, note = read(form("x" * 3 * limits.MIB))
    assert "limit of 1 MiB" in fault.cause
    assert core(note) == FIELDS


@pytest.mark.parametrize("form", ["lines", "list", "hl7", "csv"])
def test_memory_does_not_grow_with_the_number_of_notes(form, tmp_path):
    fields = FIELDS | {"text": "word " * 4000}
    content = {
        "lines": lambda: (json.dumps(fields) + "\n") * 500,
        "list": lambda: json.dumps([fields] * 500),
        "hl7": lambda: mdm("T02", fields["text"]) * 500,
        "csv": lambda: table([fields, *[fields.values()] * 500]),
    }[form]().encode()

    (tmp_path / "notes").write_bytes(content)
    tracemalloc.start()
    count = sum(isinstance(item, Note) for item in read_notes([tmp_path], ReadOptions()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500
    assert peak < len(content) / 3


@needs_shared
@pytest.mark.parametrize(
    ("pattern", "options", "expected"),
    [
        # Both are training messages, as are four of the next.
        ("hl7v2-linuxforhealth/*.hl7", {}, {PassedOver: 2}),
        ("hl7v2-microsoft/*.hl7", {}, {Note: 7, PassedOver: 12}),
        ("fhir-r4-examples/**/*.json", {}, {Note: 1, PassedOver: 17, Fault: 2}),
        ("fhir-r4-examples/*gingival*.json", {"patient_id": "p"}, {Note: 1}),
        # All but each patient's last note are superseded, and so are retractions with a remark.
        ("synthea-fhir-notes/*.ndjson", {}, {Note: 1215, PassedOver: 1202 + 13}),
        ("mtsamples/*.jsonl", FILLED, {Note: 2281}),
        ("mtsamples-fr/[0-9]*.txt", FILLED, {Note: 78}),
    ],
)
def test_public_samples(pattern, options, expected):
    assert Counter(map(type, from_paths(*(SHARED / "corpora").glob(pattern), **options))) == expected


def test_progress_adds_up_to_the_size_of_the_files(tmp_path):
    (tmp_path / "a.jsonl").write_text(f"{LINE}\n" * 2000)
    (tmp_path / "b.hl7").write_text(mdm())
    shares = []
    assert len(list(read_notes([tmp_path], ReadOptions(), shares.append))) == 2001
    assert len(shares) > 3
    assert sum(shares) == total_bytes([tmp_path]) == sum(file.stat().st_size for file in tmp_path.iterdir())
    assert total_bytes([tmp_path, Path("-")]) is None
