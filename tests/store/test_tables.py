"""The five tables in the store, in SQL and in an export."""

import csv
import io
import re
from dataclasses import replace

import pyarrow.parquet
import pytest

from chartline import Chartline, InputError
from chartline.records.decision import Decision
from chartline.records.entry import Filters
from chartline.records.tables import ROW_FIELDS, TABLES
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.cli.running import run
from tests.stages.timeline.support import detailed
from tests.store.support import dump, rows
from tests.support import REPOSITORY

PAGE = (REPOSITORY / "docs" / "tables.md").read_text(encoding="utf-8")
RECORD = [
    detailed(
        "2024-01-10",
        "{Smoker|P bo}, {20 pack-years|packs}. Takes {metformin|R bo} {500 mg|dose} {PO|route} {b.i.d.|freq} and "
        "{glipizide|R bo} {5 mg|dose}. {HbA1c|T o} {9.1%|V}, {high|V}.",
    ),
    detailed(
        "2024-03-05",
        "{HbA1c|T o} {8.6%|V}. Stop {glipizide|R bo stop} for {=low sugars|reason}. Raise {metformin|R bo change} to "
        "{1000 mg|dose}. Start {Jardiance|R a start} {10 mg|dose} {daily|freq}.",
    ),
    detailed("2024-09-02", "{HbA1c|T o} {7.2%|V}. Quit {smoking|P b gone to:t} in {June|date 2024-06 #t}."),
]
ANSWERS = {
    "Who takes what on a given day": [("p", "empagliflozin", 10, "mg", 24), ("p", "metformin", 1000, "mg", 12)],
    "HbA1c before and after a drug": [("p", 8.6, 7.2)],
    "Each patient's latest smoking status": [("p", "former", None, "2024-06")],
    "The words behind a row": [("p", "=low sugars", day, "glipizide") for day in ("2024-01-10", "2024-03-05")],
}


def revised(document, **fields):
    return replace(document, note=replace(document.note, **fields))


def doses(store, drug="metformin"):
    return rows(store, f"SELECT patient_id, dose, status FROM medications WHERE concept = '{drug}' ORDER BY dose")


def test_every_documented_query_gives_its_answer(store):
    store.save(RECORD)
    queries = re.findall(r"^### (.*)\n(?s:.*?)```sql\n((?s:.*?))```", PAGE, re.MULTILINE)
    assert {title: rows(store, query) for title, query in queries} == ANSWERS


def test_the_views_have_the_fields_of_the_rows(store):
    with store.database.reading() as connection:
        for name, kind in TABLES.items():
            columns = connection.exec_driver_sql(f"SELECT * FROM {name}").keys()
            own = [column for column in columns if not column.endswith(("_earliest", "_latest"))]
            assert own == ["patient_id", *ROW_FIELDS[kind]]


def test_rows_follow_retractions_decisions_and_aliases(store):
    store.save([RECORD[0], revised(RECORD[1], patient_id="q")])
    assert doses(store) == [("p", 500, "active"), ("q", 1000, "active")]
    alias = store.alias("q", "p", "ana")
    assert doses(store) == [("p", 500, "changed"), ("p", 1000, "active")]
    event = next(event for event in RECORD[1].events if event.text == "metformin")
    place = {"patient_id": "q", "note_id": "2024-03-05", "begin": event.begin, "end": event.end}
    (rejection,) = store.decide([Decision(kind="reject", author="ana", **place)])
    assert doses(store) == [("p", 500, "active")]
    store.undo([rejection.id, alias.id], "ana")
    store.save([revised(RECORD[0], status="retracted", version=2)])
    assert doses(store) == [("q", 1000, "active")]


def test_a_course_runs_out_with_any_later_note_and_comes_back_without_it(store):
    later = detailed("2024-03-01", "Seen for a {rash|P o}.")
    store.save([detailed("2024-01-10", "Start {amoxicillin|R a start} {1 g|dose} for {7 days|lasts}.")])
    for note, status in ((later, "stopped"), (revised(later, status="retracted", version=2), "active")):
        store.save([note])
        assert doses(store, "amoxicillin") == [("p", 1, status)]


def test_a_restricted_note_gives_rows_only_to_a_reader_who_may_see_it(store, url):
    store.save([RECORD[0], revised(RECORD[1], confidentiality="restricted")])
    assert doses(store) == [("p", 500, "active")]
    with open_store(url, load_vocabulary(), allow_restricted=True) as allowed:
        assert 1000 in [row.dose for row in allowed.timeline("p").medications]


def test_erasure_leaves_no_row(store):
    store.save(RECORD)
    store.erase("p")
    assert {name for name, found in dump(store).items() if found} <= {
        "concept_ancestry",
        "erasures",
        "pipelines",
        "settings",
    }


def test_filters_apply_to_rows(store):
    store.save(RECORD)
    spring = store.timeline(
        "p", Filters(since=RECORD[1].note.day.replace(day=6), until=RECORD[1].note.day.replace(month=5))
    )
    assert ([row.dose for row in spring.medications], spring.measurements) == ([10, 1000], ())
    one = store.timeline("p", Filters(concept="hba1c"))
    assert (len(one.measurements), one.medications, one.smoking) == (3, (), ())


@pytest.fixture
def saved(own_folder):
    with open_store("sqlite:///chartline.db", load_vocabulary()) as store:
        store.save(RECORD)


def test_a_table_is_exported_and_read_from_python(saved):
    exported = list(csv.DictReader(io.StringIO(run("export", "--table", "medications").out)))
    assert [(row["dose"], row["reason"]) for row in exported if row["concept"] == "glipizide"] == [
        ("5", "'=low sugars")
    ]
    for name in TABLES:
        run("export", "--table", name, "-o", f"{name}.parquet")
    with Chartline() as chartline:
        found = chartline.table("measurements")
        assert [row["number"] for row in found] == pyarrow.parquet.read_table("measurements.parquet")[
            "number"
        ].to_pylist()
        assert found == [{"patient_id": "p"} | row for row in chartline.timeline("p")["measurements"]]
        with pytest.raises(InputError, match="must be one of medications"):
            chartline.table("drugs")


def test_the_terminal_shows_dose_route_and_frequency(saved, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    shown = run("timeline", "p", "--detail").out
    assert "500 mg oral twice a day, then 1000 mg oral twice a day from 2024-03-05" in shown
    assert "5 mg, stopped (=low sugars); until 2024-03-05" in shown
