import json
import re

import pytest
from typer.testing import CliRunner

from chartline.records.errors import InputError
from chartline.training.corpora.__main__ import app
from chartline.training.corpora.charts import read_charts
from chartline.training.corpora.splits import Corpora
from tests.support import REPOSITORY, SHARED, needs_shared

NOTE = {"note_id": "n", "created_at": "2024-06-15", "text": "Fièvre. Toux\nsèche, puis toux sèche."}
FACT = {"words": ["TOUX sèche", "fièvre"], "status": "happened", "value": []}
CHART = {"patient_id": "p", "notes": [NOTE], "facts": [FACT]}
OURS = sorted(REPOSITORY.glob("corpus/charts/*.jsonl"))


def written(path, *lines, **how):
    path.parent.mkdir(exist_ok=True)
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n\n" for line in lines)
    path.write_text(text, **{"encoding": "utf-8"} | how)
    return path


def test_words_are_whole_in_any_case_and_across_lines(tmp_path):
    (chart,) = read_charts([written(tmp_path / "c", CHART, encoding="utf-8-sig", newline="\r\n")])
    assert [place.text for place in chart.occurrences("TOUX sèche")] == ["Toux\nsèche", "toux sèche"]
    assert chart.occurrences("sèch") == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"facts": [FACT | {"words": ["fièvre", "asthme"]}]}, "facts 1: no note has item 2 of its words"),
        ({"facts": [FACT, {"status": "denied"}]}, "facts 2: it needs words"),
        ({"facts": [FACT | {"status": "asthme"}]}, "facts 1 status 1: Input should be 'happened'"),
        ({"facts": [FACT | {"when": "12/03/2024"}]}, "facts 1 when 1: write a year, month or day"),
        ({"facts": [FACT | {"stated": True}]}, "needs 'when'"),
        ({"facts": [FACT | {"mayor": True}]}, "facts 1 mayor: Extra"),
        ({"facts": [FACT | {"offsets": [[0, 30, 99]]}]}, "outside the notes"),
        ({"notes": [NOTE, NOTE]}, "notes 2: a chart holds each note once"),
        ({"notes": [NOTE | {"created_at": None}]}, "notes 1: the field 'created_at'"),
        ({"notes": [{"corpus": "parhaf", "note_id": "n"}]}, "--public"),
        ({"patient_id": "p"}, "would count twice"),
    ],
)
def test_a_bad_chart_is_refused_by_line_and_field_without_its_words(tmp_path, change, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}") as raised:
        read_charts([written(tmp_path / "c", CHART, CHART | {"patient_id": "q"} | change)])
    assert "asthme" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\n", "holds no chart"), (b"{\n}", "whole JSON"), (b"[]", "JSON object"), (b'"\xe9"', "not UTF-8")],
)
def test_a_file_that_holds_no_charts(tmp_path, content, cause):
    (tmp_path / "c").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_charts([tmp_path / "c"])


def test_offsets_stand_for_the_words_while_the_text_is_the_same(tmp_path):
    plain, short = written(tmp_path / "plain", CHART), tmp_path / "short"
    command = ["chart-offsets", str(plain), str(short), "--public", str(tmp_path)]
    assert "no public corpus has" in CliRunner().invoke(app, command).stderr
    written(tmp_path / "open" / "notes.jsonl", NOTE | {"note_id": "twin"}, NOTE)
    assert CliRunner().invoke(app, command).exit_code == 0
    assert not re.search("(?i)toux|vre", short.read_text(encoding="utf-8"))
    (before,), (after,) = read_charts([plain]), read_charts([short], tmp_path)
    assert after.notes == before.notes
    assert after.facts == [before.facts[0].model_copy(update={"words": ("Toux\nsèche", "Fièvre")})]
    written(tmp_path / "open" / "notes.jsonl", NOTE | {"text": " " + NOTE["text"]})
    with pytest.raises(InputError, match="does not have this sha256"):
        read_charts([short], tmp_path)


def test_our_charts_hold_no_text_and_are_kept_out_of_training():
    charts = [json.loads(line) for path in OURS for line in path.read_text(encoding="utf-8").splitlines()]
    notes = [note for chart in charts for note in chart["notes"]]
    assert len({note["sha256"] for note in notes}) == len(notes) >= 80
    assert not any("text" in note for note in notes)
    assert not any("words" in fact for chart in charts for fact in chart["facts"])
    # Training also reads the unlabelled notes that are in no other part.
    corpora = Corpora(REPOSITORY / "corpus")
    assert {corpora.part_of(note["note_id"]) for note in notes} == {"dev", "test"}
    files = REPOSITORY.glob("corpus/*/*.offsets")
    labelled = {name for path in files for name in re.findall(r" note=(\S+)", path.read_text(encoding="utf-8"))}
    assert labelled
    assert labelled & {note["note_id"] for note in notes} == set()


@needs_shared
def test_no_chart_note_is_trained_on_under_another_id():
    def phrases(text):
        words = text.lower().split()
        return {hash(tuple(words[at : at + 8])) for at in range(len(words) - 7)}

    examples = Corpora(REPOSITORY / "corpus", SHARED / "corpora").examples("train")
    trained = [phrases(example.document.note.text) for example in examples]
    notes = [note for chart in read_charts(OURS, SHARED / "corpora") for note in chart.notes]
    # Reports of one kind share their headings, but not half of their phrases.
    owns = ((note.note_id, phrases(note.text)) for note in notes)
    assert [name for name, own in owns if any(2 * len(own & other) > len(own) for other in trained)] == []
