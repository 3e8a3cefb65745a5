import csv
import re
from pathlib import Path

import pytest

from chartline.vocabulary import load_vocabulary
from chartline.vocabulary.coding import SYSTEMS, shipped_lines

VOCABULARY = load_vocabulary()
TERMINOLOGIES = Path(__file__).parents[3] / "shared" / "terminologies"
TABLES = {"icd-10-cm": "icd10cm", "loinc": "loinc-common"}


def rows(path):
    with (TERMINOLOGIES / path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def codes(phrase, language="en", category=None, side=None, unit=None):
    concept = VOCABULARY.match(phrase, language, category)
    return {code["code"]: code["match"] for code in VOCABULARY.codes(concept.key, side, unit, phrase)}


@pytest.mark.skipif(not TERMINOLOGIES.exists(), reason="needs the terminologies' tables in ../shared")
@pytest.mark.parametrize("system", SYSTEMS)
def test_every_code_is_in_its_table(system):
    names = {row["code"]: row["name"] for row in rows(f"{TABLES.get(system, system)}/terms.tsv")}
    if system == "rxnorm":
        for row in rows("pharmgkb-drug-xrefs/terms.tsv"):
            names |= dict.fromkeys(re.findall(r"rxnorm:(\d+)", row["xrefs"]), row["name"])
        samples = rows("omop-sample/CONCEPT.tsv")
        names |= {row["concept_code"]: row["concept_name"] for row in samples if row["vocabulary_id"] == "RxNorm"}
    lines = [line for own in shipped_lines().values() for line in own if line.system == system]
    assert lines
    assert not {code for line in lines for code in (line.code, *line.variants.values()) if code} - names.keys()
    words = {"mass": "mass", "moles": "moles", "count": "#", "fraction": "/100|/leuk|fraction|total"}
    for line in lines:
        for variant, code in line.variants.items():
            assert re.search(words.get(variant, variant), names[code], re.I), code


def test_every_line_is_of_a_concept_that_its_system_fits():
    fits = {"icd-10-cm": "problem", "loinc": "test", "rxnorm": "treatment", "cvx": "treatment"}
    for key, lines in shipped_lines().items():
        concept = VOCABULARY.get(key.partition(":")[0])
        assert all(fits.get(line.system, concept.category) == concept.category for line in lines), key


def test_the_side_chooses_the_code():
    assert codes("left knee pain", side="left") == {"M25.562": "exact"}
    assert codes("gonalgie droite", "fr", side="right") == {"M25.561": "exact"}
    assert codes("knee pain", side="bilateral").keys() == {"M25.561", "M25.562"}
    assert codes("knee pain") == {"M25.569": "exact"}


@pytest.mark.parametrize(
    ("phrase", "unit", "loinc"),
    [
        ("creatinine", "mg/dL", {"2160-0"}),
        ("creatinine", "µmol/L", {"14682-9"}),
        ("creatinine", None, set()),
        ("neutrophils", "G/L", {"26499-4"}),
        ("neutrophils", "%", {"26511-6"}),
        ("sodium", None, {"2951-2"}),
        ("hemoglobin", "mmol/L", set()),
        ("fingerstick", "mg/dL", {"2339-0"}),
    ],
)
def test_a_test_has_the_loinc_code_of_its_unit_or_none(phrase, unit, loinc):
    found = codes(phrase, category="test", unit=unit)
    assert {code for code in found if "-" in code} == loinc
    assert found


def test_a_code_that_says_less_is_broader():
    assert codes("lung adenocarcinoma")["C34.90"] == "broader"
    assert codes("nocturnal cough") == {"R05.9": "broader"}
    assert codes("Tahor", "fr") == {"83367": "exact"}


def test_the_code_of_a_bare_name_is_not_that_of_a_longer_one():
    assert "I10" in codes("hypertension")
    assert "I10" not in codes("renovascular hypertension")
    assert "J32.9" not in codes("fungal sinusitis")


def test_an_allergy_does_not_carry_its_drugs_code():
    allergies = [concept.key for concept in VOCABULARY.concepts if "allergy" in VOCABULARY.ancestors(concept.key)]
    assert codes("penicillin allergy") == {"Z88.0": "exact"}
    assert all(code["system"] != SYSTEMS["rxnorm"] for key in allergies for code in VOCABULARY.codes(key))


def test_a_qualifier_chooses_another_code():
    assert codes("acute sinusitis") == codes("sinusite aiguë", "fr") == {"J01.90": "exact"}
    assert codes("former smoker") == {"Z87.891": "exact"}
    assert "G47.33" not in codes("sleep apnea")
