"""What goes in which table, and the ids."""

import csv
import io
import tomllib
from pathlib import Path

from chartline.formats.timelines.omop import concepts
from chartline.formats.timelines.omop.columns import COLUMNS
from tests.cli.running import run
from tests.exports.support import cdm, pick, read_csv, visit
from tests.feeds.support import deliver, doc
from tests.support import SHARED, needs_shared

NOTE_TABLE = "note_id,person_id,note_date,note_text\n71,9,2024-06-15,Asthma.\n"


def test_each_fact_is_in_its_table_and_nothing_else_is(store):
    store.save([visit(birth_date="1961-04-02")])
    found = cdm()
    assert pick(found["person"], "year_of_birth month_of_birth person_source_value") == [("1961", "4", "p")]
    assert set(pick(found["condition_occurrence"], "condition_source_value condition_start_date")) == {
        ("asthma", "2024-06-15"),
        ("pneumonia", "2021-03-01"),
    }
    assert pick(found["drug_exposure"], "drug_source_value sig route_concept_id drug_type_concept_id") == [
        ("influenza-vaccine", "", "", "32858"),
        ("metformin", "500 mg, oral, every 12 hours", "4132161", "32858"),
    ]
    assert set(
        pick(found["measurement"], "value_as_number operator_concept_id unit_concept_id value_source_value")
    ) == {
        ("1.4", "", "8840", "1.4"),
        ("5.0", "4171756", "8751", "<5"),
        ("", "", "8554", "35-40"),
    }
    assert found["procedure_occurrence"] == []
    assert set(pick(found["observation"], "observation_source_value observation_concept_id value_source_value")) == {
        ("appendectomy", "1340204", ""),
        ("ejection-fraction", "1340204", "60"),
        ("penicillin-allergy", "0", ""),
        ("smoking-status", "43054909", "former"),
        ("pack-years", "0", ""),
    }
    denied = {row["lexical_variant"] for row in found["note_nlp"] if row["term_exists"] == "N"}
    assert denied == {"fever", "COPD", "Colonoscopy"}


def test_the_crosswalk_says_how_vague_a_date_is(store):
    store.save([visit()])
    rows = [row for row in cdm()["crosswalk"] if row["omop_table"] == "condition_occurrence"]
    assert set(pick(rows, "concept date_precision earliest latest")) == {
        ("asthma", "by", "", "2024-06-15"),
        ("pneumonia", "month", "2021-03-01", "2021-03-31"),
    }


def test_a_line_of_therapy_is_an_episode_within_its_tumours(store):
    markup = """Stage {IIA|stage of:c} {left breast cancer|P bo left #c in:d} diagnosed in {2022|date 2022 #d}.
{Letrozole|R bo from:t} since {March 2023|date 2023-03 #t}."""
    store.save([visit(markup=markup)])
    found = cdm()
    columns = "episode_concept_id episode_source_value episode_start_date episode_number episode_parent_id"
    assert pick(found["episode"], columns) == [
        ("32533", "breast-cancer", "2022-01-01", "", ""),
        ("32531", "letrozole", "2023-03-01", "1", found["episode"][0]["episode_id"]),
    ]
    assert pick(found["measurement"], "measurement_source_value value_source_value") == [("tumour-stage", "IIA")]


def test_offsets_refer_to_the_text_of_the_note(store):
    store.save([visit(markup='- "Seen", today.\r\n{Asthma|P bo}.')])
    found = cdm()
    ((text,),), ((offset,),) = pick(found["note"], "note_text"), pick(found["note_nlp"], "offset")
    assert text[int(offset) :] == "Asthma."


def test_a_vocabulary_gives_the_concept_ids(store):
    store.save([visit()])
    Path("own.csv").write_text("concept,system,code\nasthma,omop,317009\nmetformin,omop,1503297\n")
    found = cdm("--vocabulary", "own.csv")
    assert ("317009",) in pick(found["condition_occurrence"], "condition_concept_id")
    assert ("1503297",) in pick(found["drug_exposure"], "drug_concept_id")


def test_ids_stay_when_other_patients_and_earlier_notes_come(store):
    store.save([visit()])
    before = cdm()
    store.save([visit("a"), visit(day="2020-01-01", markup="{Gout|P o}.")])
    after = cdm()
    kept = "omop_table omop_id person_id entry_id note_id"
    assert set(pick(before["crosswalk"], kept)) < set(pick(after["crosswalk"], kept))
    assert len(set(pick(after["crosswalk"], "omop_table omop_id"))) == len(after["crosswalk"])


def test_ids_from_the_warehouses_note_table_are_kept_and_a_record_number_is_not(store):
    Path("NOTE.csv").write_text(NOTE_TABLE)
    run("ingest", "NOTE.csv")
    deliver(store, doc("T02", 1, "Gout.", patient="12", number="71"))
    found = cdm()
    assert set(pick(found["note"], "note_id person_id")) == {("71", "9"), ("1500000001", "1500000001")}


def test_an_option_says_that_ids_are_the_warehouses(store):
    store.save([visit("9", note_id="71")])
    assert pick(cdm()["note"], "note_id person_id") == [("1500000001", "1500000001")]
    found = cdm("--warehouse-ids")
    assert pick(found["note"], "note_id person_id") == [("71", "9")]
    assert pick(found["removed_persons"], "person_id") == [("1500000001",)]


def test_a_warehouses_note_keeps_its_id_when_it_moves(store):
    store.save([visit("9", note_id="71")])
    cdm("--warehouse-ids")
    store.save([visit("10", note_id="71", moved_from="9")])
    found = cdm("--warehouse-ids")
    assert (pick(found["note"], "note_id person_id"), found["removed_persons"]) == (
        [("71", "10")],
        [{"person_id": "9"}],
    )


def test_a_warehouses_person_keeps_their_id_through_a_merge_and_its_undoing(store):
    def persons():
        found = cdm("--warehouse-ids")
        assert ("9",) not in pick(found["removed_persons"], "person_id")
        return dict(pick(found["person"], "person_source_value person_id"))

    store.save([visit(name, markup="{Gout|P o}.", note_id=f"of {name}") for name in ("9", "mrn")])
    assert persons()["9"] == "9"
    merged = store.alias("9", "mrn", "me")
    assert persons() == {"mrn": "9"}
    store.undo([merged.id], "me")
    assert [name for name, number in persons().items() if number == "9"] == ["9"]


def test_note_nlp_alone_has_whole_lasting_ids_and_keeps_two_patients_apart(store):
    def rows():
        return pick(csv.DictReader(io.StringIO(run("export", "--format", "omop").out)), "note_nlp_id note_id")

    store.save([visit(name, markup="{Gout|P o}.", note_id=n) for name, n in (("b", "7"), ("c", "7"), ("d", "D^1"))])
    first = rows()
    assert [note for _, note in first] == ["7", "1500000001", "1500000002"]
    store.save([visit("a", markup="{Gout|P o}.")])
    assert rows()[1:] == first


@needs_shared
def test_the_columns_and_units_are_ohdsis():
    fields = read_csv(SHARED / "terminologies/omop-cdm/fields.csv")
    for table, columns in COLUMNS.items():
        assert list(columns) == [row["cdmFieldName"].strip('"') for row in fields if row["cdmTableName"] == table]
    lines = (SHARED / "terminologies/omop-sample/CONCEPT.tsv").read_text().splitlines()
    codes = {cells[0]: cells[6] for cells in (line.split("\t") for line in lines) if cells[3] == "UCUM"}
    units = tomllib.loads(Path(concepts.__file__).with_suffix(".toml").read_text())["unit"]
    # OMOP spells these another way.
    respelled = {"meq/L", "U/L", "U/mL", "mU/L", "m[iU]/L", "m[iU]/mL", "u[iU]/mL", "mL/min/{1.73_m2}"}
    assert {unit for unit, number in units.items() if codes[str(number)] != unit} <= respelled
