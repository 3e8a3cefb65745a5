import json

import pytest
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.records.errors import InputError

NOTES = """\
=== patient=a note=1 date=2024-06-15 lang=en
{She} had a {CT|T b in:t} on {3/12/2024|date 2024-03-12 #t}. No {fever|P o neg}. {Xyzzy|P o}
=== patient=b note=1 date=2024-06-15 lang=fr
{Scanner|T b in:t} le {12/03/2024|date 2024-03-12 #t}. Pas de {toux|P o neg}.
=== patient=c note=1 date=2024-06-15 lang=en
{Cough|P o}.
"""


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "all.notes").write_text(NOTES)
    (tmp_path / "splits.toml").write_text('[dev]\nnotes = ["a"]\n[test]\nnotes = ["b"]\n')
    return tmp_path


def test_the_development_part_is_the_default(corpus):
    table = run("evaluate", "--corpus", corpus, "--errors", corpus / "errors.txt").stdout
    assert table.startswith("ours, en: 1 notes, model\n")
    assert "ours, fr" not in table
    assert "closest-time 1.00" in table
    assert (corpus / "errors.txt").read_text().startswith("Errors from raw text")


def test_the_network_alone_as_json(corpus):
    result = run("evaluate", "--corpus", corpus, "--part", "test", "--no-rules", "--format", "json")
    rows = json.loads(result.stdout)["scores"]
    assert {row["language"] for row in rows} == {"fr"}
    assert {row["system"] for row in rows if row["measure"] == "negation"} == {"network", "cues"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--only", "mimic"), "no set is named mimic"),
        (("--only", "negex"), "without --public"),
        (("--from", "xml"), "no format is named 'xml'"),
        (("--from", "brat"), "holds no file named"),
        (("--from", "brat", "--svm"), "give --train"),
        (("--labels", "map.toml"), "name its format with --from"),
    ],
)
def test_options_that_cannot_work(corpus, arguments, cause):
    with pytest.raises(InputError, match=cause):
        run("evaluate", "--corpus", corpus, *arguments)


def test_a_model_agrees_with_its_own_pre_annotations(tmp_path):
    text = "She had a colonoscopy on 3/12/2024. She denies fever. Her colonoscopy was normal."
    note = {"patient_id": "../p", "note_id": "1", "created_at": "2024-06-15", "text": text}
    (tmp_path / "notes.jsonl").write_text(json.dumps(note))
    annotate = ("annotate", tmp_path / "notes.jsonl", "--format", "brat", "--output", tmp_path / "brat")
    assert run(*annotate).exit_code == 0
    assert "exists already" in run(*annotate).stderr
    result = run("evaluate", "--corpus", tmp_path / "brat", "--from", "brat", "--format", "json")
    rows = [row for row in json.loads(result.stdout)["scores"] if (row["system"], row["mentions"]) == ("model", "text")]
    scores = {row["measure"]: row["value"] for row in rows}
    assert scores["events.exact"] == scores["times.value"] == scores["doc-time-rel"] == 1


def test_convert_then_score(tmp_path):
    (tmp_path / "n.txt").write_text("Ann said she fell.")
    (tmp_path / "n.ann").write_text("T1\tperson 0 3\tAnn\nT2\tperson 9 12\tshe\n*\tcoref T1 T2\nA1\tSure T1\n")
    result = run("convert", tmp_path / "n.ann", tmp_path / "out", "--from", "brat", "--to", "conll-2012")
    assert result.stderr.startswith("not kept: attributes named Sure: 1\nWrote 1 document")
    written = tmp_path / "out" / "n.conll"
    perfect = {name: {"recall": 1, "precision": 1, "f1": 1} for name in ("muc", "bcub", "ceafm", "ceafe", "blanc")}
    assert json.loads(run("score", written, written, "--format", "json").stdout) == perfect
    assert run("score", written, written).stdout.split()[-2:] == ["conll", "1.0000"]
