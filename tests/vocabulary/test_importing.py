import zipfile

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
concept_id|concept_name|domain_id|vocabulary_id|concept_class_id|standard_concept|concept_code|invalid_reason
1|Pain in left knee|Condition|ICD10CM|6-char billing code||M25.562|
2|Pain of left knee|Condition|SNOMED|Clinical Finding|S|1002|
3|atorvastatin|Drug|RxNorm|Ingredient|S|83367|
4|Douleur articulaire|Condition|CIM10|ICD10 code||M25.5|
5|atorvastatin|Drug|ATC|ATC 5th|C|C10AA05|
6|"Zorblax" syndrome|Condition|SNOMED|Disorder|S|1006|
7|Creatinine|Drug|MeSH|Main Heading||D003404|
8|creatinine|Drug|RxNorm|Ingredient|S|1008|
9|Former mapping|Condition|SNOMED|Clinical Finding|S|1009|
""",
    "CONCEPT_RELATIONSHIP.csv": """concept_id_1|concept_id_2|relationship_id|invalid_reason
1|2|Maps to|
1|9|Maps to|D
1|6|Is a|
7|8|Maps to|
""",
    "CONCEPT_SYNONYM.csv": "concept_id|concept_synonym_name\n6|zorblaxose\n6|ZS\n",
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


def test_a_table_of_cim_10_as_excel_saves_it_in_france(tmp_path):
    rows = "Code CIM;Libellé long\nJ459;Asthme\nR652;SRIS\nX00;Zorblaxose\nX009;Zorblaxose, sans précision\n"
    (tmp_path / "cim.csv").write_bytes(rows.encode("cp1252"))
    vocabulary = imported(tmp_path / "cim.csv", "--system", "CIM10", "--add-concepts")
    assert [code["code"] for code in vocabulary.codes("asthma")] == ["J45.90", "J459"]
    assert [code["code"] for code in vocabulary.codes("septic-shock")] == ["R65.21"]
    assert vocabulary.match("zorblaxoses", "fr", "problem").key == "cim-10-x00"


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
