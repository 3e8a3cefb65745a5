"""The commands that read and correct a stored timeline. Labelled notes stand in the database, so no model runs."""

import csv
import io
import json
from datetime import date, timedelta

import pytest
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.records.errors import InputError
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import written

NOTES = [
    written(
        "2024-03-01",
        "{Asthma|P bo}. No {fever|P o neg}. {Left lumpectomy|R a left in:t} {March 28|date 2024-03-28 #t}.",
    ),
    written("2024-05-02", "{Prepped and draped|R o}. {Left lumpectomy|R o left} was performed. {Pulse|T o} {=72|V}."),
]


@pytest.fixture
def db(tmp_path):
    url = f"sqlite:///{tmp_path}/chartline.db"
    with open_store(url, load_vocabulary()) as store:
        store.save(NOTES)
    return url


@pytest.fixture
def run(db):
    def run(*arguments):
        result = CliRunner().invoke(app, list(arguments), env={"CHARTLINE_DB": db}, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run


def save(db, *documents):
    with open_store(db, load_vocabulary()) as store:
        store.save(documents)


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines() if line.strip(" ─")]


def entries(run, *options):
    return json.loads(run("timeline", "p", "--format", "json", *options).stdout)["entries"]


def test_the_table_shows_what_matters_and_says_what_it_leaves_out(run):
    assert lines(run("timeline", "p")) == [
        "Patient p: 2 notes",
        "Date Event Details Notes",
        "2024-05-02 lumpectomy (left) was planned for 2024-03-28 2",
        "Undated",
        "by 2024-03-01 asthma 1",
        "2 minor entries are not shown: add --detail.",
    ]
    detailed, everything = run("timeline", "p", "--detail").stdout, lines(run("timeline", "p", "--all"))
    assert "heart rate" in detailed
    assert "fever" not in detailed
    assert "2024-03-01 fever absent 1" in everything


def test_the_table_folds_a_series_and_marks_a_date_that_only_a_plan_gives(run, db):
    days = [str(date(2022, 1, 3) + timedelta(2 * step)) for step in range(40)]
    save(db, *(written(day, "{Hemodialysis|R o} session.") for day in days))
    save(db, written("2023-01-01", "{Colonoscopy|T a in:t} on {1/9/23|date 2023-01-09 #t}."))
    save(db, written("2023-03-01", "Her {colonoscopy|T b} went well."))
    shown = lines(run("timeline", "p"))
    assert f"2022-01-03 hemodialysis 40 times, until {days[-1]} 40" in shown
    assert "2023-01-09 colonoscopy date as planned, confirmed by 2023-03-01 2" in shown
    assert len(entries(run, "--concept", "dialysis")) == 40


def test_json_and_csv_hold_every_entry_and_no_formula(run):
    rows = list(csv.DictReader(io.StringIO(run("timeline", "p", "--format", "csv").stdout)))
    assert [row["id"] for row in rows] == [entry["id"] for entry in entries(run)]
    assert len(rows) == 4
    assert [row["value"] for row in rows if row["concept"] == "heart-rate"] == ["'=72"]


def test_words_from_a_note_are_not_markup_or_escapes(run, db):
    save(db, written("2024-06-01", "{[bold]\x1b[2Jxyzzy disease|P o}."))
    shown = run("timeline", "p", "--text", "XYZZY").stdout
    assert "[bold]" in shown
    assert "\x1b" not in shown


def test_a_decision_is_made_listed_and_undone(run):
    (operation,) = entries(run, "--concept", "surgery")
    assert operation["id"] in run("timeline", "p", "--ids").stdout
    made = run("decide", "correct", "p", "--entry", operation["id"], "--set", "date=2024-05-01", "--by", "ana")
    run("decide", "reject", "p", "--note", "2024-03-01", "--span", "0:6", "--by", "ana", "--reason", "her son's")
    assert [(e["date"], e["review"]) for e in entries(run, "--concept", "surgery")] == [("2024-05-01", "corrected")]
    assert not entries(run, "--text", "asthma")
    run("decisions", "undo", *made.stdout.split(), "--by", "bo")
    assert entries(run, "--concept", "surgery") == [operation]
    listed = json.loads(run("decisions", "list", "p", "--format", "json").stdout)
    assert [(d["state"], d["undone_by"]) for d in listed] == [("undone", "bo"), ("undone", "bo"), ("active", None)]
    assert '2024-03-01 0:6 "Asthma"' in run("decisions", "list").stdout


def test_erasing_takes_the_aliases_and_says_how_long_kafka_holds_the_text(run, db):
    save(db, written("2024-07-01", "{Gout|P o}.", patient_id="q"))
    assert "3 note(s), under 2 ids" in run("alias", "q", "p", "--by", "ana").stderr
    said = run("erase", "q").stderr
    assert "Erased 3 note revision(s) of 2 patient id(s)" in said
    assert "Kafka" in said
    save(db, *NOTES)
    with pytest.raises(InputError, match="no note of that patient"):
        run("timeline", "p")
    run("erase", "p", "--undo")
    save(db, *NOTES)
    assert len(entries(run)) == 4


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("timeline p --since March", "--since must be"),
        ("timeline p --since 2024 --until 2023", "--until is before"),
        ("timeline p --concept xyzzy", "no such concept"),
        ("timeline p --db sqlite:///no-such-file.db", "there is no database"),
        ("decide reject p", "either --entry"),
        ("decide reject p --entry 0", "no such entry"),
        ("decide reject p --note 2024-03-01 --span 5", "BEGIN:END"),
        ("decide correct p --note 2024-03-01 --span 0:6 --set date", "FIELD=VALUE"),
        ("decisions undo 99", "no decision 99"),
        ("erase p --undo", "has not been erased"),
    ],
)
def test_a_bad_command_names_its_cause(run, command, cause):
    with pytest.raises(InputError, match=cause):
        run(*command.split())
