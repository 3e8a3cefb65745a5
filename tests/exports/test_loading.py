"""Exports go into PostgreSQL under OHDSI's own types and keys."""

import subprocess

import psycopg
import pytest

from chartline.formats.timelines.omop.columns import COLUMNS
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from deploy.local.postgres import programs
from tests.cli.running import run
from tests.exports.support import cdm, read_csv, visit
from tests.feeds.support import deliver, doc, merge
from tests.support import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.postgres]


class Warehouse:
    def __init__(self, url):
        self.url = url.replace("+psycopg", "")
        fields = read_csv(SHARED / "terminologies/omop-cdm/fields.csv")
        for table in COLUMNS:
            self.sql(f"CREATE TABLE {table} ({', '.join(_column(f) for f in fields if f['cdmTableName'] == table)})")
        self.sql("ALTER TABLE note_nlp ADD FOREIGN KEY (note_id) REFERENCES note")

    def sql(self, statement):
        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def load(self, folder="cdm"):
        """What psql says, if it fails."""
        command = [programs() / "psql", "--no-psqlrc", "--file", "load.sql", self.url]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        return done.stderr if done.returncode else None

    def ids(self):
        return {table: sorted(number for (number,) in self.sql(f"SELECT {table}_id FROM {table}")) for table in COLUMNS}


def _column(field):
    name, kind = field["cdmFieldName"].strip('"'), field["cdmDatatype"].lower()
    words = [f'"{name}"', {"datetime": "timestamp", "varchar(max)": "text", "float": "numeric"}.get(kind, kind)]
    words += ["NOT NULL"] * (field["isRequired"] == "Yes") + ["PRIMARY KEY"] * (field["isPrimaryKey"] == "Yes")
    return " ".join(words + ["REFERENCES person"] * (field["fkTableName"] == "PERSON"))


def ids_in(export):
    return {table: sorted(int(row[f"{table}_id"]) for row in export[table]) for table in COLUMNS}


def export_all(*arguments):
    """Returns the time to give the next export."""
    return run("export", "--format", "omop-cdm", "-o", "cdm", *arguments).err.split()[-1]


@pytest.fixture
def warehouse(postgres_url, own_folder):
    return Warehouse(postgres_url)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_feed_loads_and_so_do_its_changes(warehouse, postgres_server, kind):
    url = "sqlite:///feed.db" if kind == "sqlite" else postgres_server.create_database("feed_for_omop")
    with open_store(url, load_vocabulary()) as store:
        names = ("amended", "cancelled", "merged", "kept", "erased", "still")
        deliver(
            store,
            *(doc("T02", 1, "Asthma. Gout.", patient=name, number=f"{name}.1", born="19610402") for name in names),
        )
        store.save([visit()])
        since = export_all("--db", url)
        assert (warehouse.load(), warehouse.load()) == (None, None)
        deliver(
            store,
            doc("T08", 2, "Anemia.", patient="amended", number="amended.1"),
            doc("T11", 2, patient="cancelled", number="cancelled.1"),
            merge(2, "merged", "kept"),
            doc("T02", 2, "Acne.", patient="new", number="new.1"),
        )
        store.erase("erased")
    changes = cdm("--db", url, "--changed-since", since)
    assert [row["person_source_value"] for row in changes["person"]] == ["amended", "kept", "new"]
    assert len(changes["removed_persons"]) == 3
    assert warehouse.load() is None
    assert warehouse.ids() == ids_in(cdm("--db", url, folder="whole"))
    whose = "SELECT person_source_value, condition_source_value FROM condition_occurrence JOIN person USING (person_id)"
    assert [row for row in warehouse.sql(whose) if row[0] == "amended"] == [("amended", "anemia")]


def test_the_warehouses_own_rows_are_never_changed(warehouse, store):
    person = "person (person_id, gender_concept_id, year_of_birth, race_concept_id, ethnicity_concept_id)"
    warehouse.sql(f"INSERT INTO {person} VALUES (9, 8532, 1961, 0, 0)")
    warehouse.sql("INSERT INTO note VALUES (71, 9, '2024-06-15', NULL, 0, 0, NULL, 'theirs', 0, 0)")
    warehouse.sql("INSERT INTO condition_occurrence VALUES (1, 9, 0, '2020-01-01', NULL, NULL, NULL, 32858)")
    before = warehouse.ids()
    store.save([visit("9", note_id="71")])
    export_all("--warehouse-ids")
    assert warehouse.load() is None
    assert len(warehouse.ids()["condition_occurrence"]) == 3
    store.erase("9")
    export_all("--warehouse-ids")
    assert warehouse.load() is None
    assert warehouse.ids() == before
    assert warehouse.sql("SELECT year_of_birth, note_text FROM person, note") == [(1961, "theirs")]

    warehouse.sql(f"INSERT INTO {person} VALUES (1500000001, 8532, 1961, 0, 0)")
    store.save([visit()])
    export_all()
    assert "an id that Chartline gave is in use" in warehouse.load()


def test_patients_whose_notes_people_wrote_load(warehouse, public_patients):
    found = cdm("--db", public_patients)
    assert warehouse.load() is None
    assert warehouse.ids() == ids_in(found)
    assert len(found["person"]) >= 35 and all(found[table] for table in COLUMNS)
