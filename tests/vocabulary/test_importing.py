import csv
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.records.errors import InputError
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.store.test_notes import having

SNOMED = "http://snomed.info/sct"
# The layout is Athena's. The ids and the SNOMED codes are made up.
ATHENA = {
    "CONCEPT.csv": """\
concept_id|concept_name|domain_id|vocabulary_id|concept_class_id|standard_concept|\
concept_code|valid_start_date|valid_end_date|invalid_reason
1|Pain in left knee|Condition|ICD10CM|6-char billing code||M25.562|19700101|20991231|
2|Pain of left knee|Condition|SNOMED|Clinical Finding|S|1002|19700101|20991231|
3|atorvastatin|Drug|RxNorm|Ingredient|S|83367|19700101|20991231|
4|Douleur articulaire|Condition|CIM10|ICD10 code||M25.5|19700101|20991231|
5|atorvastatin|Drug|ATC|ATC 5th|C|C10AA05|19700101|20991231|
6|"Zorblax" syndrome|Condition|SNOMED|Disorder|S|1006|19700101|20991231|
7|Creatinine|Drug|MeSH|Main Heading||D003404|19700101|20991231|
8|creatinine|Drug|RxNorm|Ingredient|S|1008|19700101|20991231|
9|Former mapping|Condition|SNOMED|Clinical Finding|S|1009|19700101|20991231|
""",
    "CONCEPT_RELATIONSHIP.csv": """\
concept_id_1|concept_id_2|relationship_id|valid_start_date|valid_end_date|invalid_reason
1|2|Maps to|19700101|20991231|
1|9|Maps to|19700101|20991231|D
1|6|Is a|19700101|20991231|
7|8|Maps to|19700101|20991231|
""",
    "CONCEPT_SYNONYM.csv": "concept_id|concept_synonym_name|language_concept_id\n6|zorblaxose|0\n6|ZS|0\n",
}


def run(*arguments):
    return CliRunner().invoke(app, ["vocabulary", *map(str, arguments)], catch_exceptions=False)


def imported(source, *options):
    output = source.with_name("own.vocabulary")
    assert run("import", source, "-o", output, *options).exit_code == 0
    return load_vocabulary([output])


def codes(vocabulary, key, **details):
    return {(code["system"], code["code"], code["match"]) for code in vocabulary.codes(key, **details)}


def test_athena_gives_omop_snomed_and_national_codes_and_adds_concepts(tmp_path):
    with zipfile.ZipFile(tmp_path / "athena.zip", "w") as archive:
        for name, rows in ATHENA.items():
            archive.writestr(name, rows.replace("|", "\t"))
    vocabulary = imported(tmp_path / "athena.zip", "--add-concepts")
    assert codes(vocabulary, "knee-pain", side="left") == {
        ("http://hl7.org/fhir/sid/icd-10-cm", "M25.562", "exact"),
        ("omop", "2", "exact"),
        (SNOMED, "1002", "exact"),
        ("omop-source", "1", "exact"),
        ("https://smt.esante.gouv.fr/terminologie-cim-10", "M25.5", "broader"),
    }
    assert {("omop", "3", "exact"), ("http://www.whocc.no/atc", "C10AA05", "exact")} < codes(vocabulary, "atorvastatin")
    assert codes(vocabulary, "creatinine") == codes(load_vocabulary(), "creatinine")
    added = vocabulary.match("Zorblaxose", "fr", "problem")
    assert codes(vocabulary, added.key) == {("omop", "6", "exact"), (SNOMED, "1006", "exact")}
    assert vocabulary.match("ZS", "en", "problem") is vocabulary.match("zorblaxose", "fr", "test") is None
    assert vocabulary.match("left knee pain", "en").key == "knee-pain"


@pytest.mark.parametrize(
    ("separator", "quoting"), [(",", csv.QUOTE_MINIMAL), (";", csv.QUOTE_MINIMAL), ("\t", csv.QUOTE_ALL)]
)
def test_athenas_tables_as_a_database_or_r_exports_them(tmp_path, separator, quoting):
    for name, rows in ATHENA.items():
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file, delimiter=separator, quoting=quoting).writerows(r.split("|") for r in rows.splitlines())
    vocabulary = imported(tmp_path / "CONCEPT.csv", "--add-concepts")
    assert (SNOMED, "1002", "exact") in codes(vocabulary, "knee-pain", side="left")
    assert vocabulary.match("zorblaxose", "fr", "problem").key == "omop-6"


def test_a_table_of_cim_10_as_excel_saves_it_in_france(tmp_path):
    rows = "Code CIM;Libellé long\nJ459;Asthme\nR652;SRIS\nX00;Zorblaxose\nX009;Zorblaxose, sans précision\n"
    (tmp_path / "cim.csv").write_bytes(rows.encode("cp1252"))
    vocabulary = imported(tmp_path / "cim.csv", "--system", "CIM10", "--add-concepts")
    assert [code["code"] for code in vocabulary.codes("asthma")] == ["J45.90", "J459"]
    assert [code["code"] for code in vocabulary.codes("septic-shock")] == ["R65.21"]
    assert vocabulary.match("zorblaxoses", "fr", "problem").key == "cim-10-x00"


def test_added_concepts_have_ancestors_in_sql_and_win_over_a_general_word(tmp_path):
    (tmp_path / "own.csv").write_text("code,name\nD1,zorblaxine\nD2,zorblax medication\n")
    vocabulary = imported(tmp_path / "own.csv", "--system", "atc", "--add-concepts")
    assert vocabulary.match("zorblax medication", "en", "treatment").key == "atc-d2"
    assert vocabulary.match("quux medication", "en", "treatment").key == "medication"
    with open_store(f"sqlite:///{tmp_path / 'own.db'}", vocabulary) as store:
        store.save([having("Gout")])
    with closing(sqlite3.connect(tmp_path / "own.db")) as database:
        above = database.execute("SELECT ancestor FROM concept_ancestors WHERE concept = 'atc-d1'").fetchall()
    assert sorted(above) == [("atc-d1",), ("medication",)]


LOAD = """
import sys, time
from chartline.vocabulary import load_vocabulary
started = time.process_time()
assert load_vocabulary(sys.argv[1:]).match("zorblaxine", "en").key == "atc-d1"
print(time.process_time() - started)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
def test_half_a_million_names_load_within_5_seconds_and_300_mb(tmp_path):
    (tmp_path / "atc.csv").write_text("code,name\nD1,zorblaxine\n")
    imported(tmp_path / "atc.csv", "--system", "atc", "--add-concepts")
    with closing(sqlite3.connect(tmp_path / "own.vocabulary")) as database:
        database.executescript("""
            WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 500000)
            INSERT INTO concepts
            SELECT i, 'atc-' || i, 'drug', 'a made-up name that is as long as most, ' || i, 0, i, NULL FROM n;
            INSERT INTO names SELECT id << 40, id FROM concepts WHERE id > 1;
        """)
    printed = subprocess.check_output([sys.executable, "-c", LOAD, tmp_path / "own.vocabulary"])
    seconds, kilobytes = map(float, printed.split())
    assert seconds < 5 and kilobytes < 300_000


def test_a_drug_with_several_codes_gets_none(tmp_path):
    (tmp_path / "atc.csv").write_text("code,name\nA1,aspirin\nB1,aspirin\nC1,Tahor|atorvastatine\nD1,zorblaxine\n")
    vocabulary = imported(tmp_path / "atc.csv", "--system", "atc")
    assert vocabulary.codes("atorvastatin")[-1]["code"] == "C1"
    assert vocabulary.codes("aspirin") == load_vocabulary().codes("aspirin")
    assert vocabulary.match("zorblaxine", "fr") is None
    cut = tmp_path / "cut.vocabulary"
    cut.write_bytes((tmp_path / "own.vocabulary").read_bytes()[:5000])
    with pytest.raises(InputError, match="cut short"):
        load_vocabulary([cut])


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("t.csv", "code,name\nA,b\n", (), "--system"),
        ("t.csv", "a,b\n1,2\n", ("--system", "atc"), "'code' and 'name'"),
        ("t.csv", "code,name\nA,b\n,c\n", ("--system", "atc"), "line 3: the code is empty"),
        ("CONCEPT.csv", ATHENA["CONCEPT.csv"].replace("|", "\t"), (), "no CONCEPT_RELATIONSHIP.csv"),
        ("athena.zip", "not a zip", (), "cannot be read"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, name, content, options, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        imported(tmp_path / name, *options)
    assert not (tmp_path / "own.vocabulary").exists()


def test_unmapped_phrases_are_a_file_to_fill_in(tmp_path):
    url, listed = f"sqlite:///{tmp_path / 'own.db'}", tmp_path / "unmapped.csv"
    texts = ("Zorblax", "Gout", "zorblax", "Zorblax", "Quuxitis")
    with open_store(url, load_vocabulary()) as store:
        store.save([having(text, note_id=str(number)) for number, text in enumerate(texts)])
    run("unmapped", "--db", url, "-o", listed)
    lines = listed.read_text("utf-8-sig").splitlines()
    assert lines[1:] == [",Zorblax,problem,,3,1", ",Quuxitis,problem,,1,1"]
    listed.write_text("\n".join([lines[0], "asthma" + lines[1], lines[2]]))
    assert "Zorblax" not in run("unmapped", "--db", url, "--vocabulary", listed).stdout
    with pytest.raises(InputError, match="filled in"):
        run("unmapped", "--db", url, "-o", listed)
